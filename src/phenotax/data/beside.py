"""Lining up several kinds of data on the same samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from phenotax.data.identifiers import pair
from phenotax.data.table import Table
from phenotax.errors import InputError, counted, some


def beside(first: Table, others: Sequence[Table], widen: bool = True) -> Table:
    """The first table with the others as its `also`. Where a table lacks a sample, it gets an empty row.

    With `widen`, the samples are those of any table, and otherwise those of the first.
    """
    samples, renamed = list(first.samples), []
    for other in others:
        pairing = pair(other.samples, samples, within=True)
        if samples and other.samples and not pairing.pairs:
            raise InputError(
                f"{other.source} shares no sample with {first.source}: it has {some(other.samples, 2)}, against"
                f" {some(samples, 2)}. Give each sample the same ID in both."
            )
        ids = {sample: pairing.pairs.get(sample, sample) for sample in other.samples}
        notes = pairing.notes
        new = [sample for sample in other.samples if sample not in pairing.pairs]
        if widen:
            samples += new
        elif new:
            notes.append(f"Left out {counted(len(new), 'sample')} that only {other.source} has: {some(new)}.")
        renamed.append(replace(other.renamed(ids), sheet=None).noting(*notes))
    return replace(_padded(first, samples), also=tuple(_padded(other, samples) for other in renamed))


def _padded(table: Table, samples: Sequence[str]) -> Table:
    """The table with exactly these samples."""
    if table.samples == tuple(samples):
        return table
    place, shape = {sample: i for i, sample in enumerate(table.samples)}, (1, len(table.features))
    if isinstance(table.values, np.ndarray):
        values = np.vstack(
            [table.values, np.full(shape, 0 if table.kind == "shares" else np.nan, np.float32)]
        )
    else:
        values = sparse.vstack([table.values, sparse.csr_array(shape)], format="csr")
    padded = replace(
        table, values=values, samples=(*table.samples, ""), files=table.files and (*table.files, "")
    )
    return replace(
        padded.take(np.array([place.get(s, len(place)) for s in samples], int)), samples=tuple(samples)
    )


def lacking(names: Sequence[str], present: np.ndarray) -> np.ndarray:
    """For each row of (samples, tables), the tables that it lacks, as text."""
    patterns, which = np.unique(present, axis=0, return_inverse=True)
    texts = [", ".join(name for name, has in zip(names, row, strict=True) if not has) for row in patterns]
    return np.array(texts, object)[which]
