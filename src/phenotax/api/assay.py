"""A table that measures only a panel's taxa, as qPCR does."""

from dataclasses import replace

import numpy as np

from phenotax.data.numerals import to_floats
from phenotax.data.table import ASSAY, Table, dense
from phenotax.errors import InputError, some
from phenotax.io.audit.sums import names_a_total
from phenotax.model.fitted import FittedModel
from phenotax.options import PANEL
from phenotax.taxa.names import short_name

REST = "the rest of the sample"
SLACK = 1.02
# Percentages read as fractions are a hundred times too large. Halfway there, the unit is in doubt.
DOUBTFUL = 10


def as_assay(model: FittedModel, table: Table) -> Table:
    """A table of just a panel's taxa, as shares beside the rest of each sample. Any other table is left as it is."""
    if model.about.get("model") != PANEL:
        return table
    panel, found = model.mix.members[0].transform.columns, model.find(table)
    measured, others = np.flatnonzero(np.isin(found, panel)), np.flatnonzero(~np.isin(found, panel))
    if len(panel) == len(model.features) or not len(measured):
        return table
    if (found[others] >= 0).any() or len(others) > 1:
        return table
    if missing := [short_name(model.features[j], model.lineages[j]) for j in np.setdiff1d(panel, found)]:
        raise InputError(
            f"{table.source} lacks the panel's {some(missing)}. Add them, with 0 where none was found."
        )
    taxa = table.select(measured)
    values = dense(taxa.values).astype(np.float64)
    totals, how = _totals(table, values, others)
    if totals is None:
        totals, how = _whole(model, table, values, found[measured])
    if len(over := np.flatnonzero(~(values.sum(axis=1) <= SLACK * totals))):
        raise InputError(
            f"In {table.source}, the panel's taxa in {table.samples[over[0]]!r} add up to more than its total, or it"
            " has none. Give them in one unit."
        )
    shares = np.divide(values, totals[:, None], out=np.zeros_like(values), where=totals[:, None] > 0)
    rest = np.maximum(1 - shares.sum(axis=1), 0) * (totals > 0)
    return replace(
        taxa,
        values=np.column_stack([shares, rest]),
        features=(*taxa.features, REST),
        lineages=(*taxa.lineages, ()),
        unit="fraction",
        format=ASSAY,
        placed={},
    ).noting(
        f"The table holds just the panel's taxa, {how}. So few taxa can't show whether a sample is unusual."
    )


def _totals(table: Table, values: np.ndarray, others: np.ndarray) -> tuple[np.ndarray | None, str]:
    """Each sample's total, if the table has a row for it or for the remainder, and where it came from."""
    given = {table.features[j]: dense(table.values[:, [j]])[:, 0] for j in others}
    if table.sheet:
        cells = table.sheet.cells.set_index("sample_id").reindex(table.samples).fillna("")
        given |= {name: to_floats(cells[name].to_numpy()) for name in table.aside if name in cells}
    for name, numbers in given.items():
        if names_a_total(name) or any(word in name.lower() for word in ("depth", "reads", "16s")):
            return numbers.astype(np.float64), f"and {name!r} was taken as each sample's total"
    if len(others):
        name = table.features[others[0]]
        if not any(word in name.lower() for word in ("other", "rest", "remain")):
            raise InputError(
                f"{table.source} holds the panel's taxa and {name!r}. Call that 'total' if it counts them too, or"
                " 'other' if it is the rest of each sample; or leave it out."
            )
        return values.sum(axis=1) + given[name], f"and {name!r} was taken as the rest of each sample"
    return None, ""


def _whole(
    model: FittedModel, table: Table, values: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, str]:
    """What shares with no total are shares of: 1 or 100."""
    remedy = "Add a row or column called 'total', with each sample's total in the same unit."
    largest, usual, present = values.sum(axis=1).max(), model.guard.usual, values > 0
    if largest > 100 * SLACK or (largest > 0 and table.unit == "counts"):
        raise InputError(
            f"{table.source} holds amounts of just the panel's taxa, but the model needs shares. {remedy}"
        )
    whole = 1 if largest <= SLACK else 100
    expected = present @ (usual.centre[columns] / usual.prevalence[columns])
    if ((values / whole) ** 0.25).sum() > DOUBTFUL**0.25 * expected.sum():
        raise InputError(
            f"{table.source} holds just the panel's taxa, at shares over {DOUBTFUL} times those in training."
            f" They may be in another unit, or shares of each other and not of the whole sample. {remedy}"
        )
    if largest and np.allclose(values.sum(axis=1)[present.any(axis=1)], whole, rtol=SLACK - 1):
        raise InputError(f"In {table.source} the panel's taxa add up to the whole of each sample. {remedy}")
    return np.full(
        len(values), float(whole)
    ), f"read as {'fractions' if whole == 1 else 'percentages'} of each sample"
