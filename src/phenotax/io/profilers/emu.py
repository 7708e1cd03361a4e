"""Emu's abundances: one sample's, those collapsed to a rank, and combined tables."""

from dataclasses import replace

from phenotax.data.table import Table
from phenotax.io.profilers import described
from phenotax.io.profilers.described import OTHER_COLUMNS, UNCLASSIFIED, Format
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid, heading
from phenotax.taxa.names import clade_name
from phenotax.taxa.ranks import RANKS, SPECIES, cut

_RANKS = ("superkingdom", *RANKS[: SPECIES + 1])
_NOT_USED = ("kingdom", "clade", "subspecies", "species_subgroup", "species_group", "strain")
_NO_TAXON = {"unassigned", "unmapped", "mapped_filtered", "mapped_unclassified"}


def _taxon(taxid: str, lineage: str, superkingdom: str, domain: str, *below: str) -> str:
    """Combined tables may lack the taxid, so a taxon is known by its names in every kind of file."""
    if _NO_TAXON.intersection((taxid, superkingdom, *below)):
        return UNCLASSIFIED
    names = cut((superkingdom or domain, *below), SPECIES + 1)
    return clade_name(names, "") or lineage.rstrip(";") or clade_name((), taxid) or UNCLASSIFIED


ONE = Format(
    "Emu", ("tax_id", "lineage", *_RANKS, *_NOT_USED), {"abundance": "fraction"}, _taxon, pooled=True
)
COMBINED = replace(ONE, values={OTHER_COLUMNS: "other"}, zero="")


def read(grid: Grid, request: Request) -> Table | None:
    """Relative abundances, or a combined table's counts."""
    for row, cells in enumerate(grid.head[:5]):
        if not cells or heading(cells[0]) not in ONE.about:
            continue
        headings = list(map(heading, cells))
        levels = [_RANKS.index(name) for name in headings if name in _RANKS]
        others = [name for name in headings if name not in ONE.about]
        # Other tables list their ranks from the top down.
        upwards = len(levels) > 1 and levels == sorted(levels, reverse=True) and levels[-1] <= 1
        if others in (["abundance"], ["abundance", "estimated_counts"]):
            return described.read(grid, row, ONE) if upwards or headings[0] == "tax_id" else None
        # With --split-tables there is one column of names, and only the file's name shows whose it is.
        is_combined = upwards or "emu-combined-abundance" in grid.source
        if is_combined and others and "abundance" not in others and headings[-len(others) :] == others:
            return described.read(grid, row, COMBINED)
    return None
