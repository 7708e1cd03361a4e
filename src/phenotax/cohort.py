"""Profiles joined to their labels: what training and evaluation start from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phenotax.errors import InputError, counted, some
from phenotax.labels import Task, interpret
from phenotax.metadata import Sheet, align, column, folded
from phenotax.ranks import rank_to_record
from phenotax.table import Matrix, Table
from phenotax.taxonomy import is_opaque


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
    table, frame = _apart(table, frame, label)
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
        rank=rank_to_record(table),
    )
    return Cohort(table, frame, label, labels.y, labels.classes, notes + labels.notes)


def _apart(table: Table, frame: pd.DataFrame, label: str) -> tuple[Table, pd.DataFrame]:
    """Give each name that is both a feature and a column to one side, since a label among features leaks."""
    headers = {folded(header) for header in frame}
    others = [name for name, lineage in zip(table.features, table.lineages, strict=True) if not lineage]
    shared = [name for name in others if name.casefold() in headers and not is_opaque(name)]
    if 2 * len(shared) > len(table.features):  # One file is both, and its names don't show which are taxa.
        shared = [name for name in shared if folded(name) == folded(label)]
    if shared:
        table = table.select(np.flatnonzero([name not in shared for name in table.features]))
        table = table.noting(f"Set aside as metadata, not abundances: {some(shared)}.")
    taxa = set(frame.columns).intersection(table.features) - {label}
    return table, frame.drop(columns=list(taxa)) if 2 * len(taxa) > len(table.features) else frame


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
