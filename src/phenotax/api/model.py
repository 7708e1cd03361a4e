"""A model as users hold it: it reads their files, and saves itself."""

import os
from dataclasses import dataclass
from typing import Any, Unpack

import pandas as pd

from phenotax.api.for_model import read_for
from phenotax.api.inputs import sheet_for
from phenotax.errors import InputError
from phenotax.files import StrPath
from phenotax.model.file.storage import read_model, write_model
from phenotax.model.fitted import FittedModel
from phenotax.model.predictions import Predictions, predict
from phenotax.notices.notice import findings_of, notes_of
from phenotax.options import Reading, check_options


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts a label from profiles. `fitted` holds its arrays."""

    fitted: FittedModel

    def __repr__(self) -> str:
        label = self.fitted.target.label
        return f"<phenotax {self.fitted.card.model} model of {label!r} on {len(self.features):,} features>"

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a numeric label. Of two, the second is the positive one."""
        return self.fitted.target.classes

    @property
    def features(self) -> tuple[str, ...]:
        """The features that it knows, table by table."""
        return tuple(feature for part in self.fitted.tables.values() for feature in part.features)

    @property
    def tables(self) -> dict[str, str]:
        """The name of each table that it takes, with the kind of values that it expects."""
        return {name: part.kind.name for name, part in self.fitted.tables.items()}

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability above which the positive one is called."""
        return self.fitted.threshold

    @property
    def about(self) -> dict[str, Any]:
        """Its name, settings, cross-validated scores and provenance."""
        return self.fitted.card.to_dict()

    def predict(
        self,
        table: Any,
        metadata: Any = None,
        *,
        explain: bool = False,
        also: Any = None,
        **options: Unpack[Reading],
    ) -> pd.DataFrame:
        """Score each sample of anything that `read_table` takes. `metadata` gives any covariates.

        A model of several tables takes a mapping of their names to tables, or the later ones as `also`.

        Returns:
            `sample_id`, `predicted`, `p_<class>` for each class, `coverage` and `flag`, and with `explain` the
            `taxa_for` and `taxa_against` each call. A sample that matches too poorly has no prediction, and its
            flag says why. A table that matches poorly as a whole raises `InputError`.
        """
        tables = read_for(self.fitted, table, {**check_options(options, Reading), "also": also}, metadata)
        sheet = sheet_for(tables.first, table, metadata)
        return with_notices(predict(self.fitted, tables, sheet, explain).accepted())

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


def fitted_of(model: Model | StrPath) -> FittedModel:
    """The arrays of a verb's first argument."""
    if not isinstance(model, Model | str | os.PathLike):
        raise InputError(
            f"Give a model or its file first, not a {type(model).__name__}. That of a training result is result.model."
        )
    return (model if isinstance(model, Model) else load(model)).fitted


def with_notices(predicted: Predictions) -> pd.DataFrame:
    """The predictions as users get them, with the notes and findings in the frame's `attrs`."""
    frame = predicted.to_frame()
    frame.attrs["notes"] = list(map(str, notes_of(predicted.notices)))
    frame.attrs["findings"] = [finding.to_dict() for finding in findings_of(predicted.notices)]
    return frame
