"""The formats that tools write."""

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from phenotax.data.table import Table
from phenotax.io.profilers import (
    bracken,
    cami,
    coverm,
    emu,
    kaiju,
    kraken,
    metaphlan,
    mothur,
    motus,
    picrust,
    singlem,
    sourmash,
    taxpasta,
)
from phenotax.io.request import Request, sample_name
from phenotax.io.text.grid import Grid

# Each gives None for a grid that isn't in its format. What none of them knows is read as a plain table.
READERS: tuple[Callable[[Grid, Request], Table | None], ...] = (
    kraken.read,
    bracken.read,
    taxpasta.read,
    mothur.read,
    mothur.read_summary,
    motus.read,
    cami.read,
    kaiju.read,
    emu.read,
    sourmash.read,
    singlem.read,
    coverm.read,
    picrust.refuse_stratified,
    metaphlan.read,
)
# What mOTUs 4 and Emu add to a profile's name for the other forms of it that they write.
_OTHER_FORM = re.compile(r"\.relab$|(?<=rel-abundance)-(?:threshold-[\d.e-]+|[a-z]+)(?=\.tsv$)")
# One run of HUMAnN writes all of these to one folder, and they must not be merged as samples.
_HUMANN = {"# Pathway": "pathways", "# Gene Family": "gene families", "# Reaction": "reactions"}


def repeats_a_profile(name: str, names: Collection[str]) -> bool:
    """Whether a file is only another form of one among these names, or Emu's table of them all."""
    if name.startswith("emu-combined-"):
        return any(other.endswith("rel-abundance.tsv") for other in names)
    return (first := _OTHER_FORM.sub("", name)) != name and first in names


def recognised(grid: Grid, request: Request) -> Table | None:
    """A file's table if it is in a known format, with every rank and row that it lists."""
    if not grid:  # A profiler that finds nothing may write nothing.
        return Table(np.zeros((1, 0)), (sample_name(grid.source),), (), (), source=grid.source, format="")
    return next(filter(None, (reader(grid, request) for reader in READERS)), None)


def merged_by(grid: Grid) -> dict[str, Any]:
    """For a plain table that HUMAnN, MetaPhlAn or Kraken's tools wrote, the fields of Table that say so."""
    for cells in filter(None, grid.head):
        for corner in filter(cells[0].startswith, _HUMANN):
            kind = "pathway coverage" if cells[-1].endswith("_Coverage") else _HUMANN[corner]
            return {"tool": f"HUMAnN {kind}", "format": f"HUMAnN {kind}"}
    return metaphlan.merged(grid)
