"""Bracken's estimates at one rank, for one sample or combined."""

import re

from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.request import Request, checked, sample_name
from phenotax.io.text.grid import Grid, heading
from phenotax.io.text.values import read_columns, read_values
from phenotax.taxa.names import clade_name
from phenotax.taxa.ranks import LETTERS, RANKS

_LEVELS = {letter.upper(): level for level, letter in enumerate(LETTERS)} | {"S1": len(RANKS) - 1, "K": 0}


def read(grid: Grid, request: Request) -> Table | None:
    """Re-estimated reads. The fractions beside them are rounded, and would double the samples."""
    keys = ("name", "taxonomy_id", "taxonomy_lvl")
    if (row := grid.find(*keys)) is None:
        return None
    header, body = grid.head[row], grid.below(row)
    lowered = list(map(heading, header))
    counts = [j for j, name in enumerate(lowered) if name == "new_est_reads" or name.endswith("_num")]
    counts = counts or [j for j, name in enumerate(lowered) if name.endswith("_frac")]
    if not counts:
        raise InputError(f"{grid.source} is from Bracken, but has no new_est_reads or _num columns.")
    samples = [re.sub(r"(?i)[ _](?:num|frac)$", "", header[j]) for j in counts]
    samples = [sample_name(grid.source) if heading(name) == "new_est_reads" else name for name in samples]
    names, taxids, codes = read_columns(body, grid.places(row, *keys))
    values = read_values(body, header, counts, grid.places(row, "name")[0]).T
    if len(set(codes)) > 1 or not _LEVELS.keys() >= set(codes):
        raise InputError(
            f"{grid.source} has the levels {', '.join(sorted(set(codes))[:8])!r} in taxonomy_lvl. Give Bracken's "
            "output for one of D, P, C, O, F, G, S or S1."
        )
    if not codes:
        return checked(values, samples, [], source=grid.source, format="")
    level = _LEVELS[codes[0]]
    features = [
        clade_name(("",) * level + (name,), taxid.removesuffix(".0"))
        for name, taxid in zip(names, taxids, strict=True)
    ]
    return checked(
        values, samples, features, source=grid.source, format=f"Bracken {RANKS[level]}", rank=RANKS[level]
    )
