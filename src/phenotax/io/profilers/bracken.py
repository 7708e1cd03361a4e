"""Bracken's estimates at one rank, for one sample or combined."""

from dataclasses import replace

from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io.profilers import described
from phenotax.io.profilers.described import Format
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid
from phenotax.io.text.values import read_columns
from phenotax.taxa.names import clade_name
from phenotax.taxa.ranks import LETTERS, RANKS

_LEVELS = {letter.upper(): level for level, letter in enumerate(LETTERS)} | {"S1": len(RANKS) - 1, "K": 0}


def _taxon(name: str, taxid: str, code: str) -> str:
    return clade_name(("",) * _LEVELS[code] + (name,), taxid.removesuffix(".0"))


# The fractions are rounded, so they are used only if they stand alone.
BRACKEN = Format(
    "Bracken",
    about=("name", "taxonomy_id", "taxonomy_lvl"),
    values={"new_est_reads|(?P<sample>.+)_num": "other", "(?P<sample>.+)_frac": "other"},
    taxon=_taxon,
)


def read(grid: Grid, request: Request) -> Table | None:
    """Re-estimated reads."""
    if (row := grid.find(*BRACKEN.about)) is None:
        return None
    codes = set(read_columns(grid.below(row), grid.places(row, "taxonomy_lvl"))[0])
    if len(codes) > 1 or not _LEVELS.keys() >= codes:
        raise InputError(
            f"{grid.source} has the levels {some(sorted(codes), 8)} in taxonomy_lvl. Give Bracken's output for "
            "one of D, P, C, O, F, G, S or S1."
        )
    table = described.read(grid, row, BRACKEN)
    rank = RANKS[_LEVELS[codes.pop()]] if codes else None
    return replace(table, format=f"Bracken {rank}", tool=f"Bracken {rank}", rank=rank) if rank else table
