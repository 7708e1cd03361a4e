"""A table that measures only a panel's taxa, as qPCR does."""

import re
from dataclasses import replace

import numpy as np

from phenotax.data.numerals import to_floats
from phenotax.data.table import ASSAY, Table, dense
from phenotax.errors import InputError, some
from phenotax.io.audit.sums import is_closed, names_a_total
from phenotax.model.fitted import FittedModel
from phenotax.options import PANEL
from phenotax.taxa.names import short_name

REST = "the rest of the sample"
SLACK = 1.02
# Percentages read as fractions are a hundred times too large. Halfway there, the unit is in doubt.
DOUBTFUL = 10
# An assay may measure as many taxa again as the panel has, or this many, beside the panel's own.
SPARE = 5
_REST = re.compile(r"(?<![a-z])(?:others?|rest|remain[a-z]*)(?![a-z])", re.IGNORECASE)
_DEPTH = re.compile(r"(?:.*[ _.])?depth|(?:n|num|number)?[ _.]?(?:of )?reads|16s.*", re.IGNORECASE)
_ADD_TOTAL = "Add a row or column called 'total', with each sample's total in the same unit."


def as_assay(model: FittedModel, table: Table) -> Table:
    """A short table of a panel's taxa, as shares beside the rest of each sample. Any other is left as it is."""
    if len(table.features) > assay_size(model):
        return table
    panel, found = model.mix.members[0].transform.columns, model.find(table)
    # An assay's table is likely to use the names in the report, which aren't always the features' own.
    printed = {short_name(model.features[j], model.lineages[j]): j for j in panel}
    if len(printed) == len(panel):
        found = np.array([printed.get(name, j) for name, j in zip(table.features, found, strict=True)])
    measured = np.flatnonzero(np.isin(found, panel))
    if not _is_assay(table, found, panel):
        return table
    if missing := [short_name(model.features[j], model.lineages[j]) for j in np.setdiff1d(panel, found)]:
        raise InputError(
            f"{table.source} lacks the panel's {some(missing)}. Add them, with 0 where none was found."
        )
    if (table.placed_shares() < 1).any():
        raise InputError(
            f"{table.source} holds the panel's taxa and unclassified reads, but the model needs shares of the"
            " classified ones. Call those 'other' if they are all the rest of each sample; or leave them out, of the"
            " table and of its totals."
        )
    taxa, usual = table.select(measured), model.share_guard.usual
    values = dense(taxa.values).astype(np.float64) @ (found[measured, None] == panel)
    expected = ((values > 0) @ (usual.centre[panel] / usual.prevalence[panel].clip(1e-9))).sum()
    totals, how = _totals(table, found, values, expected) or _whole(table, values, expected)
    if len(over := np.flatnonzero(~(values.sum(axis=1) <= SLACK * totals))):
        raise InputError(
            f"In {table.source}, the panel's taxa in {table.samples[over[0]]!r} add up to more than its total, or it"
            " has none. Give them in one unit."
        )
    shares = _shares(values, totals)
    rest = np.maximum(1 - shares.sum(axis=1), 0) * (totals > 0)
    return replace(
        taxa,
        values=np.column_stack([shares, rest]),
        features=(*(model.features[j] for j in panel), REST),
        lineages=(*(model.lineages[j] for j in panel), ()),
        unit="fraction",
        format=ASSAY,
        placed={},
    ).noting(
        f"The table was taken for an assay of the panel's taxa, {how}. So few taxa can't show whether a sample is"
        " unusual, or was among those that the model was trained on."
    )


def assay_size(model: FittedModel) -> int:
    """The most features that a table can have and be an assay for the model's panel, not a whole profile."""
    size = len(model.mix.members[0].transform.columns) if model.about.get("model") == PANEL else 0
    if size in (0, len(model.features)):
        return 0
    return max(size + 1, min(size + max(size, SPARE), len(model.features) // 2))


def _is_assay(table: Table, found: np.ndarray, panel: np.ndarray) -> bool:
    """Whether a short table is an assay's. It may also be the whole profile of a sample that has few taxa."""
    others = found[~np.isin(found, panel)]
    if len(others) == len(found) or table.only_taxa:
        return False
    if len(others) <= 1 and (others < 0).all():
        return True
    has_sum = any(_REST.search(name) or _names_the_whole(name) for name in (*table.features, *table.aside))
    may_be_whole = table.unit == "counts" or is_closed(
        table.totals() / table.placed_shares().clip(1e-9), SLACK - 1
    )
    return bool(np.isin(panel, found).all()) and (has_sum or not may_be_whole)


def _names_the_whole(name: str) -> bool:
    return names_a_total(name) or bool(_DEPTH.fullmatch(name))


def _shares(values: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return np.divide(values, totals[:, None], out=np.zeros_like(values), where=totals[:, None] > 0)


def _times_usual(values: np.ndarray, totals: np.ndarray, expected: float) -> float:
    """How many times their level in training the taxa are at. `expected` is the sum of their fourth roots there."""
    return float(((_shares(values, totals) ** 0.25).sum() / expected) ** 4) if expected else 1.0


def _totals(
    table: Table, found: np.ndarray, values: np.ndarray, expected: float
) -> tuple[np.ndarray, str] | None:
    """Each sample's total, if the table has a row for it or for the remainder, and where it came from."""
    given = {table.features[j]: dense(table.values[:, [j]])[:, 0] for j in np.flatnonzero(found < 0)}
    if table.sheet:
        cells = table.sheet.cells.set_index("sample_id").reindex(table.samples).fillna("")
        given |= {name: to_floats(cells[name].to_numpy()) for name in table.aside if name in cells}
    rests = [name for name in given if _REST.search(name)]
    wholes = [name for name in given if name not in rests and _names_the_whole(name)]
    wholes = [name for name in wholes if name.strip().lower() == "total"] or wholes
    if len(wholes or rests) > 1:
        raise InputError(
            f"{table.source} holds the panel's taxa with {some(wholes or rests)}. Keep only the one that gives each"
            " sample's total, or its rest."
        )
    unknown = [name for name in given if name in table.features and name not in rests]
    if wholes:
        totals = given[wholes[0]].astype(np.float64)
        may_be_shares = (values % 1).any() and values.sum(axis=1).max() <= 100 * SLACK < np.nanmax(totals)
        if may_be_shares and _times_usual(values, totals, expected) < 1 / DOUBTFUL:
            raise InputError(
                f"In {table.source}, the panel's taxa seem to be shares already, while {wholes[0]!r} is an amount."
                " Leave it out, or give the taxa in its unit."
            )
        return totals, f"and {wholes[0]!r} was taken as each sample's total"
    if unknown and (rests or not (values % 1).any()):
        raise InputError(
            f"{table.source} holds the panel's taxa and {some(unknown)}. Call that 'total' if it counts them too, or"
            " 'other' if it is the rest of each sample; or leave it out."
        )
    if rests:
        taxa = table.select(np.flatnonzero(found >= 0)).totals()
        return taxa + given[rests[0]], f"and {rests[0]!r} was taken as the rest of each sample"
    return None


def _whole(table: Table, values: np.ndarray, expected: float) -> tuple[np.ndarray, str]:
    """What shares with no total are shares of: 1 or 100."""
    sums = values.sum(axis=1)
    if sums.max() > 100 * SLACK or (sums.any() and not (values % 1).any()):
        raise InputError(
            f"{table.source} holds amounts of a few taxa, but the model needs shares. {_ADD_TOTAL}"
        )
    whole = 1 if sums.max() <= SLACK else 100
    totals = np.full(len(values), float(whole))
    if _times_usual(values, totals, expected) > DOUBTFUL:
        raise InputError(
            f"{table.source} holds the panel's taxa at shares over {DOUBTFUL} times those in training."
            f" They may be in another unit, or shares of each other and not of the whole sample. {_ADD_TOTAL}"
        )
    if is_closed(sums, SLACK - 1):
        raise InputError(
            f"In {table.source}, the panel's taxa add up to the whole of each sample. {_ADD_TOTAL}"
        )
    return totals, f"read as {'fractions' if whole == 1 else 'percentages'} of each sample"
