"""Profiles joined to their labels: what training and evaluation start from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phenotax.errors import InputError, counted, some
from phenotax.labels import Task, interpret
from phenotax.metadata import Sheet, align, column, folded
from phenotax.table import Matrix, Table


@dataclass(frozen=True, eq=False)
class Cohort:
    """Labelled samples that have reads, with samples and features sorted by name.

    Attributes:
        table: The profiles.
        metadata: Every column but the ID, as text with None for missing; its index is `table.samples`.
        label: The metadata column to predict.
        y: Each sample's position in `classes`, or its number (float64) for a numeric label.
        classes: Empty for a numeric label. Of two classes, the second is the positive one.
        notes: What joining assumed or left out, in sentences for the user.
    """

    table: Table
    metadata: pd.DataFrame
    label: str
    y: np.ndarray
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()


def join(
    table: Table,
    sheet: Sheet,
    label: str,
    *,
    classes: Sequence[str] | None = None,
    positive: str | None = None,
    task: Task = "auto",
) -> Cohort:
    """Join profiles to their metadata by sample ID, leaving out and naming the samples that can't be used."""
    frame, notes = align(sheet, sorted(table.samples))
    label = column(frame, label, "--label", sheet.source)
    table = _without_metadata(table, frame, label)
    place = {sample: i for i, sample in enumerate(table.samples)}
    empty = table.totals()[[place[sample] for sample in frame.index]] == 0
    if empty.all():
        raise InputError(f"No sample of {table.source} that is in {sheet.source} has any reads.")
    if empty.any():
        notes += (f"Left out {counted(empty.sum(), 'sample')} with no reads: {some(frame.index[empty])}.",)
    if task == "auto" and label in sheet.categorical:
        task = "classification"
    frame = frame[~empty]
    where = f"Column {label!r} of {sheet.source}"
    labels = interpret(frame[label], where, classes=classes, positive=positive, task=task)
    frame = frame[labels.known]
    order = sorted(range(len(table.features)), key=table.features.__getitem__)
    table = replace(
        table,
        values=_arranged(table.values, np.array([place[sample] for sample in frame.index]), np.array(order)),
        samples=tuple(frame.index),
        features=tuple(table.features[i] for i in order),
        lineages=tuple(table.lineages[i] for i in order),
    )
    return Cohort(table, frame, label, labels.y, labels.classes, notes + labels.notes)


def _without_metadata(table: Table, frame: pd.DataFrame, label: str) -> Table:
    """Drop numeric metadata that was stored among the features, where it would give the label away."""
    headers = {folded(header) for header in frame}
    shared = [name for name, lineage in zip(table.features, table.lineages, strict=True) if not lineage]
    shared = [name for name in shared if folded(name) in headers]
    if len(shared) == len(table.features) or 2 * len(shared) > len(headers) > 20:  # One file is both.
        shared = [name for name in shared if folded(name) == folded(label)]
    if not shared:
        return table
    kept = table.select(np.flatnonzero(~np.isin(table.features, shared)))
    return kept.noting(f"Set aside as metadata, not abundances: {some(shared)}.")


def _arranged(values: Matrix, rows: np.ndarray, columns: np.ndarray) -> Matrix:
    if not isinstance(values, np.ndarray):
        arranged = values[rows][:, columns]
        arranged.sort_indices()
        return arranged
    # In blocks, so that a large table is copied only once.
    arranged = np.empty((len(rows), len(columns)), values.dtype)
    for start in range(0, len(columns), 256):
        arranged[:, start : start + 256] = values[:, columns[start : start + 256]][rows]
    return arranged
