"""A table that measures only a panel's taxa, as qPCR does."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phenotax.data.matrices import dense
from phenotax.data.numerals import to_floats
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io.headings import PERCENT
from phenotax.notices.notice import Notice
from phenotax.options import WHOLES
from phenotax.taxa.names import short_name
from phenotax.taxa.ranks import Lineage

REST = "the rest of the sample"
SLACK = 1.02
# An assay may measure as many taxa again as the panel has, or this many, beside the panel's own.
SPARE = 5
_REST = re.compile(r"(?<![a-z])(?:others?|rest|remain[a-z]*)(?![a-z])", re.IGNORECASE)
_TOTAL = re.compile(
    r"(?:.*[ _.])?(?:depth|(?:totals?|sum)(?:[ _.].*)?)|(?:n|num|number)?[ _.]?(?:of )?reads|16s.*",
    re.IGNORECASE,
)


class PanelTaxa(NamedTuple):
    """A model's features and lineages, the positions of its panel's among them, and what matches a table to them."""

    features: Sequence[str]
    lineages: Sequence[Lineage]
    columns: np.ndarray
    find: Callable[[Table], np.ndarray]

    @property
    def printed(self) -> dict[str, int]:
        """The panel's taxa by their names in the report, which an assay's table is likely to use."""
        return {short_name(self.features[j], self.lineages[j]): j for j in self.columns}

    @property
    def assay_size(self) -> int:
        """The most features that a table can have and be an assay, not a whole profile."""
        size = len(self.columns)
        if size == len(self.features):
            return 0
        return max(size + 1, min(size + max(size, SPARE), len(self.features) // 2))


def as_assay(model: PanelTaxa, table: Table, whole: int | None) -> Table:
    """A short table of a panel's taxa, as shares beside the rest of each sample. Any other is left as it is.

    `whole` is what the user says that the values are out of. Their size never says: 0.4 may be 40% or 0.4%.
    """
    if len(table.features) > model.assay_size or table.only_taxa:
        return table
    names = tuple(PERCENT.sub("", name) for name in table.features)
    panel, found = model.columns, model.find(replace(table, features=names))
    if len(printed := model.printed) == len(panel):
        found = np.array([printed.get(name, j) for name, j in zip(names, found, strict=True)])
    if not _is_assay(found, panel):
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
    measured = np.flatnonzero(np.isin(found, panel))
    taxa = table.select(measured)
    values = dense(taxa.values).astype(np.float64) @ (found[measured, None] == panel)
    whole = whole or (WHOLES["percent"] if _is_in_percent(taxa) else None)
    totals, how = _totals(table, found, values, whole)
    _check_totals(table, values.sum(axis=1), totals)
    shares = np.divide(values, totals[:, None], out=np.zeros_like(values), where=totals[:, None] > 0)
    rest = np.maximum(1 - shares.sum(axis=1), 0) * (totals > 0)
    return replace(
        taxa,
        values=np.column_stack([shares, rest]),
        features=(*(model.features[j] for j in panel), REST),
        lineages=(*(model.lineages[j] for j in panel), ()),
        unit="fraction",
        format="assay",
        is_assay=True,
        placed={},
    ).noting(how)


def _is_assay(found: np.ndarray, panel: np.ndarray) -> bool:
    """Whether a short table has all the panel's taxa, or some and only a total. A shallow profile has neither."""
    others = found[~np.isin(found, panel)]
    has_only_those = len(others) < len(found) and len(others) <= 1 and (others < 0).all()
    return bool(has_only_those or np.isin(panel, found).all())


def _is_in_percent(taxa: Table) -> bool:
    """Whether the table marks the taxa as percentages. One that was never found needs no mark."""
    marked = np.array([name in taxa.in_percent or bool(PERCENT.search(name)) for name in taxa.features])
    return bool(marked.any() and not dense(taxa.values)[:, ~marked].any())


def _totals(
    table: Table, found: np.ndarray, values: np.ndarray, whole: int | None
) -> tuple[np.ndarray, Notice]:
    """Each sample's total, from a row for it or for the remainder or else from the unit, with a note of that."""
    given = {table.features[j]: dense(table.values[:, [j]])[:, 0] for j in np.flatnonzero(found < 0)}
    if table.sheet:
        cells = table.sheet.cells.set_index("sample_id").reindex(table.samples).fillna("")
        given |= {name: to_floats(cells[name].to_numpy()) for name in table.aside if name in cells}
    rests = [name for name in given if _REST.search(name)]
    wholes = [name for name in given if name not in rests and _TOTAL.fullmatch(name)]
    wholes = [name for name in wholes if name.strip().lower() == "total"] or wholes
    if len(wholes or rests) > 1:
        raise InputError(
            f"{table.source} holds the panel's taxa with {some(wholes or rests)}. Keep only the one that gives each"
            " sample's total, or its rest."
        )
    if wholes:
        totals = given[wholes[0]].astype(np.float64)
        may_be_shares = whole or ((values % 1).any() and values.sum(axis=1).max() <= 100 * SLACK)
        if may_be_shares and np.nanmax(totals) > (whole or 100) * SLACK:
            raise InputError(
                f"In {table.source}, the panel's taxa seem to be shares already, while {wholes[0]!r} is an amount."
                " Leave it out, or give the taxa in its unit."
            )
        return totals, Notice("assay/total", name=wholes[0])
    unknown = [name for name in given if name in table.features and name not in rests]
    if rests and not unknown:
        taxa = table.select(np.flatnonzero(found >= 0)).totals()
        return taxa + given[rests[0]], Notice("assay/rest", name=rests[0])
    if whole:
        return np.full(len(values), float(whole)), Notice("assay/unit", whole=whole)
    if rests:
        raise InputError(
            f"{table.source} holds the panel's taxa and {some(unknown)}. Count that in {rests[0]!r} if it is a part of"
            " each sample, and leave it out."
        )
    raise InputError(
        f"{table.source} holds only a few taxa, and doesn't say what they are shares of. For shares of the whole"
        " sample, add --values percent or --values fraction. For counts or copies, add a row or column called 'total',"
        " with each sample's total in the same unit."
    )


def _check_totals(table: Table, sums: np.ndarray, totals: np.ndarray) -> None:
    if len(over := np.flatnonzero(~(sums <= SLACK * totals))):
        raise InputError(
            f"In {table.source}, the panel's taxa in {table.samples[over[0]]!r} add up to more than its total, or it"
            " has none. Check their unit."
        )
    if sums.any() and (SLACK * sums >= totals)[sums > 0].all():
        raise InputError(
            f"In {table.source}, the panel's taxa add up to the whole of each sample. Give their shares of all its"
            " microbes, or a 'total' that counts all of those."
        )
