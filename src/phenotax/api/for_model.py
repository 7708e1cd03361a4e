"""Reading tables as a saved model's training tables were read."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from phenotax.api.assay import PanelTaxa, as_assay
from phenotax.api.tables import MAX_TABLES, named_tables, stated_kinds, stated_whole
from phenotax.data.align import aligned
from phenotax.data.summing import LacksRank, in_genera_of
from phenotax.data.table import Table, Tables, Unit
from phenotax.errors import InputError, some
from phenotax.io.read import ranked, read_table
from phenotax.io.request import Roles
from phenotax.model.abundance_model import AbundanceModel
from phenotax.model.fitted import FittedModel
from phenotax.model.measurement_model import MeasurementModel
from phenotax.model.table_model import TableModel
from phenotax.notices.notice import Notice
from phenotax.options import Reading, pick
from phenotax.taxa.classification import ModelGenera
from phenotax.taxa.matching import reading_rank
from phenotax.taxa.names import written_depths
from phenotax.taxa.ranks import ALL, RANKS


def read_for(
    model: FittedModel, table: Any, options: Mapping[str, Any], metadata: Any = None, label: str | None = None
) -> Tables:
    """Each of a model's tables. One that is not given is empty."""
    sources, first = named_tables(table, options.get("also")), next(iter(model.tables))
    if "" in sources and first in sources:
        raise InputError(f"The model's first table, {first!r}, was given twice. Leave out its --also.")
    sources = {name or first: source for name, source in sources.items()}
    if unknown := [name for name in sources if name not in model.tables]:
        raise InputError(
            f"The model has no table called {some(unknown)}. It takes {some(model.tables, MAX_TABLES)}."
        )
    for name, stated in stated_kinds(options.get("values"), model.tables).items():
        if stated != (kind := model.tables[name].kind.name):
            raise InputError(
                f"The model learned from {kind} as {name!r}, so it can't take --values {stated}."
            )
    (name, given), *rest = sources.items()
    main = _read_one(model, model.tables[name], given, options, metadata, label)
    others = {own: one for own, one in main.companions.items() if own in model.tables} | dict(rest)
    tables = {name: main} | {
        own: _read_one(model, model.tables[own], one, {}, metadata, label) for own, one in others.items()
    }
    source = main.source
    return aligned(
        {name: tables.get(name) or _not_given(name, part, source) for name, part in model.tables.items()}
    )


def _not_given(name: str, part: TableModel, source: str) -> Table:
    unit: Unit = "other" if part.kind.name == "shares" else part.kind.name
    notes = (Notice("table-not-given", table=name),)
    return Table(
        np.zeros((0, len(part.features))), (), part.features, part.lineages, unit, source=source, notes=notes
    )


def _read_one(
    model: FittedModel,
    part: TableModel,
    table: Any,
    options: Mapping[str, Any],
    metadata: Any,
    label: str | None,
) -> Table:
    """Whatever was asked of a `Table` before has no effect."""
    if isinstance(table, Table) and table.is_assay:
        return table
    if isinstance(table, Table) and table.host == "kept":
        table = replace(table, host="as found")
    keep_host = options.get("keep_host") or (isinstance(part, AbundanceModel) and part.keep_host)
    reading = pick({**options, "keep_host": keep_host, "values": part.kind.name}, Reading)
    covariates = model.adjustment.encoding.columns if model.adjustment else ()
    panel = PanelTaxa(part.features, part.lineages, model.panel, part.find) if model.card.is_panel else None
    roles = Roles(
        label or "",
        aside=(*model.card.set_aside, *covariates, model.target.label, *([label] if label else ())),
        kept=frozenset([*part.features, *model.card.kept_features, *(panel.printed if panel else ())]),
    )
    step = _last_step(part, panel, bool(model.genus_model), options)
    sheets = metadata if isinstance(metadata, list | tuple) else [metadata]
    return read_table(table, feature_hint=part.features, ignore=sheets, roles=roles, each=step, **reading)


def _summed_to(part: MeasurementModel, table: Table) -> str | None:
    """The rank that a model's absolute abundances were summed to, if a new table's taxa are finer."""
    if not part.kind.takes_logarithm or not all(
        lineage[:1] != ("",) and lineage for lineage in part.lineages
    ):
        return None
    ours, theirs = (max(written_depths(x.features, x.lineages), default=0) for x in (part, table))
    return RANKS[ours - 1] if ours < theirs and any(table.lineages) else None


def _last_step(
    part: TableModel, panel: PanelTaxa | None, takes_genera: bool, options: Mapping[str, Any]
) -> Callable[[Table], Table]:
    """What gives one file's table the rank and the names that a model needs."""
    if isinstance(part, MeasurementModel):
        return lambda table: part.with_its_names(
            ranked(table, options.get("rank") or _summed_to(part, table))
        )
    assert isinstance(part, AbundanceModel)
    asked = options.get("rank")
    rank = asked or reading_rank(part.features, part.lineages, part.rank)
    by_genera = partial(in_genera_of, ModelGenera(part.features, part.lineages))

    def at_its_rank(table: Table) -> Table:
        try:
            return ranked(by_genera(table) if rank == "genus" else table, rank)
        except LacksRank:
            if asked or not takes_genera:
                raise
            return ranked(by_genera(table), "genus")

    def as_panel(table: Table) -> Table:
        return as_assay(panel, table, stated_whole(options.get("values"))) if panel else table

    def step(table: Table) -> Table:
        if table.rank == ALL:
            return as_panel(at_its_rank(table))
        table = as_panel(table)  # Summing to a rank would drop an assay's total.
        return table if table.is_assay else at_its_rank(table)

    return step
