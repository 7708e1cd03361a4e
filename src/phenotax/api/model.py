"""A model as users hold it: it reads their files, and saves itself."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from phenotax.api.assay import as_assay, assay_size
from phenotax.api.inputs import sheet_for
from phenotax.api.tables import named_tables, stated_kinds, stated_whole
from phenotax.data.beside import beside
from phenotax.data.summing import LacksRank
from phenotax.data.table import ASSAY, Table, Unit
from phenotax.data.target import class_names, threshold
from phenotax.errors import InputError, some
from phenotax.files import StrPath
from phenotax.io.read import ranked, read_table
from phenotax.io.request import Roles
from phenotax.model.file.storage import read_model, write_model
from phenotax.model.fitted import FittedModel
from phenotax.model.measured import named_as
from phenotax.options import Reading, check_options, pick
from phenotax.taxa.matching import reading_rank
from phenotax.taxa.ranks import ALL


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
        """The features that it knows, table by table."""
        return tuple(feature for model in self.fitted.each for feature in model.features)

    @property
    def tables(self) -> dict[str, str]:
        """The name of each table that it takes, with the kind of values that it expects."""
        return {model.name: model.kind for model in self.fitted.each}

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability above which the positive one is called."""
        return threshold(self.fitted.call_weights)

    @property
    def about(self) -> dict[str, Any]:
        """Its name, settings, cross-validated scores and provenance."""
        return self.fitted.about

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
        profiles = read_for(self.fitted, table, {**check_options(options, Reading), "also": also}, metadata)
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


def fitted_of(model: Model | StrPath) -> FittedModel:
    """The arrays of a verb's first argument."""
    if not isinstance(model, Model | str | os.PathLike):
        raise InputError(
            f"Give a model or its file first, not a {type(model).__name__}. That of a training result is result.model."
        )
    return (model if isinstance(model, Model) else load(model)).fitted


def read_for(
    model: FittedModel, table: Any, options: Mapping[str, Any], metadata: Any = None, label: str | None = None
) -> Table:
    """Read each of a model's tables as it was read in training. One that is not given is empty."""
    sources, parts = named_tables(table, options.get("also")), {part.name: part for part in model.each}
    if "" in sources and model.name in sources:
        raise InputError(f"The model's first table, {model.name!r}, was given twice. Leave out its --also.")
    sources = {name or model.name: source for name, source in sources.items()}
    if unknown := [name for name in sources if name not in parts]:
        raise InputError(
            f"The model has no table called {some(unknown)}. It takes {some(parts, len(parts))}."
        )
    for name, kind in stated_kinds(options.get("values"), parts).items():
        if kind != parts[name].kind:
            raise InputError(
                f"The model learned from {parts[name].kind} as {name!r}, so it can't take --values {kind}."
            )
    reading = pick({**options, "values": None}, Reading)
    if not model.also:
        return _read_one(
            model, sources[model.name], reading, metadata, label, stated_whole(options.get("values"))
        )
    tables = {
        name: _read_one(
            replace(parts[name], about=model.about), source, reading if k == 0 else {}, metadata, label
        )
        for k, (name, source) in enumerate(sources.items())
    }
    some_source = next(iter(tables.values())).source
    for name, part in parts.items():
        if name not in tables:
            unit: Unit = "other" if part.kind == "shares" else part.kind
            nothing = np.zeros((0, len(part.features)))
            note = f"The model's table {name!r} was not given, so every sample is scored without it, and less well."
            tables[name] = Table(
                nothing, (), part.features, part.lineages, unit, source=some_source, notes=(note,)
            )
    first, *others = (replace(tables[name], name=name) for name in parts)
    return beside(first, others)


def _read_one(
    model: FittedModel,
    table: Any,
    options: Reading,
    metadata: Any,
    label: str | None,
    whole: int | None = None,
) -> Table:
    """Whatever was asked of a `Table` before has no effect."""
    if isinstance(table, Table) and table.format == ASSAY:
        return table
    if isinstance(table, Table) and table.host == "kept":
        table = replace(table, host="as found")
    own: Any = {
        "keep_host": model.keep_host,
        "values": model.kind,
    }
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    covariates = model.adjustment.encoding.columns if model.adjustment else ()
    aside = (*model.about.get("set_aside", ()), *covariates, model.target.label, *([label] if label else ()))
    roles = Roles(
        label or "",
        aside,
        frozenset([*model.features, *model.about.get("kept_features", ())]),
        for_model=_last_step(model, options.get("rank"), whole),
        assay_size=assay_size(model),
    )
    sheets = metadata if isinstance(metadata, list | tuple) else [metadata]
    profiles = read_table(table, feature_hint=model.features, ignore=sheets, roles=roles, **own | given)
    if profiles.format != ASSAY and ASSAY in profiles.format.split(", "):
        raise InputError(
            f"Some of {profiles.source} hold only the panel's taxa, and others whole profiles. Give them apart."
        )
    return profiles


def _last_step(model: FittedModel, asked: str | None, whole: int | None) -> Callable[[Table], Table]:
    """What gives one file's table the rank and the names that a model needs. `asked` is the user's own rank."""
    if model.scaling:
        return partial(named_as, features=model.features, lineages=model.lineages)
    rank = asked or reading_rank(model.features, model.lineages, model.rank)

    def at_its_rank(table: Table) -> Table:
        try:
            return ranked(table, rank, model.features)
        except LacksRank:
            if asked or not model.companion:
                raise
            return ranked(table, model.companion.rank, model.features)

    def step(table: Table) -> Table:
        if table.rank == ALL:
            return as_assay(model, at_its_rank(table), whole)
        table = as_assay(model, table, whole)  # Summing to a rank would drop an assay's total.
        return table if table.format == ASSAY else at_its_rank(table)

    return step
