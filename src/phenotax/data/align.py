"""Lining up several kinds of data on the same samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from phenotax.data.identifiers import pair
from phenotax.data.table import Table, Tables
from phenotax.errors import InputError, some
from phenotax.notices.notice import Notice


def aligned(tables: Mapping[str, Table], widen: bool = True) -> Tables:
    """The tables with the same samples in the same order: those of any table with `widen`, or else the first's."""
    (name, first), *others = tables.items()
    samples, renamed = list(first.samples), {name: first}
    for name, other in others:
        pairing = pair(other.samples, samples, within=True)
        if samples and other.samples and not pairing.pairs:
            raise InputError(
                f"{other.source} shares no sample with {first.source}: it has {some(other.samples, 2)}, against"
                f" {some(samples, 2)}. Give each sample the same ID in both."
            )
        new = [sample for sample in other.samples if sample not in pairing.pairs]
        if widen:
            samples += new
        elif new:
            pairing.notes.append(Notice("only-in-other-table", samples=new, source=other.source))
        ids = {sample: pairing.pairs.get(sample, sample) for sample in other.samples}
        renamed[name] = replace(other.renamed(ids), sheet=None).noting(*pairing.notes)
    return Tables(renamed).each(lambda table: _padded(table, samples))


def _padded(table: Table, samples: Sequence[str]) -> Table:
    """The table with exactly these samples."""
    if table.samples == tuple(samples):
        return table
    place, shape = {sample: i for i, sample in enumerate(table.samples)}, (1, len(table.features))
    if isinstance(table.values, np.ndarray):
        values = np.vstack(
            [table.values, np.full(shape, 0 if table.kind.is_relative else np.nan, np.float32)]
        )
    else:
        values = sparse.vstack([table.values, sparse.csr_array(shape)], format="csr")
    padded = replace(
        table, values=values, samples=(*table.samples, ""), files=table.files and (*table.files, "")
    )
    return replace(
        padded.take(np.array([place.get(s, len(place)) for s in samples], int)), samples=tuple(samples)
    )
