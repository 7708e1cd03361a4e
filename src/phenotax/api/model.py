"""A model as users hold it: it reads their files, and saves itself."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import pandas as pd

from phenotax.api.assay import as_assay, assay_size
from phenotax.api.inputs import sheet_for
from phenotax.data.summing import LacksRank
from phenotax.data.table import ASSAY, Table
from phenotax.data.target import class_names, threshold
from phenotax.errors import InputError
from phenotax.files import StrPath
from phenotax.io.read import read_table
from phenotax.io.request import Roles
from phenotax.model.file.storage import read_model, write_model
from phenotax.model.fitted import FittedModel
from phenotax.options import Reading
from phenotax.taxa.matching import reading_rank


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts a label from profiles. `fitted` holds its arrays."""

    fitted: FittedModel

    def __repr__(self) -> str:
        label = self.fitted.target.label
        return f"<phenotax {self.about.get('model')} model of {label!r} on {len(self.features):,} features>"

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a numeric label. Of two, the second is the positive one."""
        return class_names(self.fitted.target)

    @property
    def features(self) -> tuple[str, ...]:
        """The features that it knows."""
        return self.fitted.features

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability above which the positive one is called."""
        return threshold(self.fitted.call_weights)

    @property
    def about(self) -> dict[str, Any]:
        """Its name, settings, cross-validated scores and provenance."""
        return self.fitted.about

    def predict(
        self, table: Any, metadata: Any = None, *, explain: bool = False, **options: Unpack[Reading]
    ) -> pd.DataFrame:
        """Score each sample of anything that `read_table` takes. `metadata` gives any covariates.

        Returns:
            `sample_id`, `predicted`, `p_<class>` for each class, `coverage` and `flag`, and with `explain` the
            `taxa_for` and `taxa_against` each call. A sample that matches too poorly has no prediction, and its
            flag says why. A table that matches poorly as a whole raises `InputError`.
        """
        profiles = read_for(self.fitted, table, options, metadata)
        return self.fitted.predict(profiles, sheet_for(profiles, table, metadata), explain)

    def save(self, path: StrPath, *, keep_support_vectors: bool = False) -> None:
        """Write the model file. A model that holds training profiles needs `keep_support_vectors`."""
        if self.fitted.holds_profiles and not keep_support_vectors:
            raise InputError(
                "An svm's support vectors are training profiles, which can identify their donors. "
                "To save it all the same, pass --keep-support-vectors (keep_support_vectors=True)."
            )
        write_model(self.fitted, path)


def load(path: StrPath) -> Model:
    """Open a model file, checking that it is whole. No code in it is run."""
    return Model(read_model(path))


def read_for(
    model: FittedModel, table: Any, options: Reading, metadata: Any = None, label: str | None = None
) -> Table:
    """Read a table as the model's training table was read, whatever was asked of the table before."""
    if isinstance(table, Table) and table.format == ASSAY:
        return table
    if isinstance(table, Table) and table.host == "kept":
        table = replace(table, host="as found")
    own: Any = {
        "rank": reading_rank(model.features, model.lineages, model.rank),
        "keep_host": model.keep_host,
    }
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    covariates = model.adjustment.encoding.columns if model.adjustment else ()
    aside = (*model.about.get("set_aside", ()), *covariates, model.target.label, *([label] if label else ()))
    roles = Roles(
        label or "",
        aside,
        frozenset([*model.features, *model.about.get("kept_features", ())]),
        each_alone=True,
        assay_size=assay_size(model),
    )
    read = partial(read_table, table, feature_hint=model.features, ignore=[metadata], roles=roles)
    try:
        profiles = as_assay(model, read(**own | given))
        if profiles.format != ASSAY and len(profiles.features) <= roles.assay_size:
            # It was left at its own rank, in case it was an assay's.
            return read_table(profiles, feature_hint=model.features, rank=(own | given)["rank"])
        return profiles
    except LacksRank:
        if not model.companion or "rank" in given:
            raise
        return read(**own | given | {"rank": model.companion.rank})
