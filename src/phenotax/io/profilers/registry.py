"""The formats that tools write."""

import re
from collections.abc import Callable, Collection

import numpy as np

from phenotax.data.table import Table
from phenotax.io.profilers import (
    biom,
    bracken,
    cami,
    coverm,
    emu,
    humann,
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
from phenotax.io.text.opening import Blob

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
    humann.read,
    metaphlan.read,
)
# What mOTUs 4 and Emu add to a profile's name for the second form of it that they write.
_SECOND_FORM = re.compile(r"\.relab$|-threshold-[\d.e-]+(?=\.tsv$)")


def repeats_a_profile(name: str, names: Collection[str]) -> bool:
    """Whether a file is only another form of one among these names."""
    first = _SECOND_FORM.sub("", name)
    return first != name and first in names


def recognised(file: Grid | Blob, request: Request) -> Table | None:
    """A file's table if it is in a known format, with every rank and row that it lists."""
    if isinstance(file, Blob):
        return biom.read(file, request)
    if not file:  # A profiler that finds nothing may write nothing.
        return Table(np.zeros((1, 0)), (sample_name(file.source),), (), (), source=file.source, format="")
    return next(filter(None, (reader(file, request) for reader in READERS)), None)
