"""kaiju2table's reads at one rank, for one sample or several."""

import re
from functools import cache, partial

from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io.profilers import described
from phenotax.io.profilers.described import UNCLASSIFIED, Format, clade, named_by_files
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid
from phenotax.taxa.names import clade_name, parse_lineage

# Only this row of remainders tells which rank was asked for.
_RANK = re.compile(r"cannot be assigned to a (?:\(non-viral\) )?(\w+)")


def _taxon(rank: str, name: str, taxid: str) -> str | None:
    if taxid in ("NA", ""):  # Unclassified, above the rank, or below a threshold
        return UNCLASSIFIED
    path = ["" if step == "NA" else step for step in name.rstrip("; ").split(";")]
    taxid = taxid.removesuffix(".0")
    if rank and path != ["Viruses"]:  # Viruses are one row at any rank.
        return clade(path, rank, taxid)
    lineage = parse_lineage(";".join(path))
    return clade_name(lineage, taxid) if lineage else name


@cache
def _format(rank: str) -> Format:
    about = ("taxon_name", "taxon_id")
    return Format(
        f"Kaiju {rank}".strip(), about, {"reads": "counts"}, partial(_taxon, rank), ("file",), "flat"
    )


def read(grid: Grid, request: Request) -> Table | None:
    """Reads, with each sample named after the file that Kaiju wrote for it."""
    if (row := grid.find("file", "percent", "reads", "taxon_id", "taxon_name")) is None:
        return None
    ranks = sorted(set(_RANK.findall("\n".join(grid.lines))))
    if len(ranks) > 1:
        raise InputError(f"{grid.source} holds Kaiju's tables for {some(ranks)}. Give those of one rank.")
    return named_by_files(described.read(grid, row, _format("".join(ranks))))
