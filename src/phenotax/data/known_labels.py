"""An outside cohort's labels, read against the classes that a model knows."""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phenotax.data.cohort import described
from phenotax.data.metadata import Metadata, column, note_missing_words
from phenotax.data.numerals import to_floats
from phenotax.data.table import Table, Tables
from phenotax.data.target import Target
from phenotax.errors import InputError, counted, some
from phenotax.notices.notice import Notice, left_out
from phenotax.options import Choosing


@dataclass(frozen=True, eq=False)
class KnownLabels:
    """The labels of a table's samples, in the table's order.

    Attributes:
        target: The model's, under the name of this cohort's column.
        metadata: Every column of the sheet, as text.
        y: Each sample's label, as `target` encodes it. It means nothing where `known` is false.
        known: Which samples have a label. At least one has.
        notices: Why the others have none, and what was assumed.
        wanted: Which samples meet any --where.
    """

    target: Target
    metadata: pd.DataFrame
    y: np.ndarray
    known: np.ndarray
    notices: tuple[Notice, ...]
    wanted: np.ndarray

    def of_wanted(self, tables: Tables) -> tuple[Tables, "KnownLabels"]:
        """The tables and their labels, without the samples that --where leaves out."""
        if self.wanted.all():
            return tables, self
        rows = np.flatnonzero(self.wanted)
        kept = {name: getattr(self, name)[rows] for name in ("y", "known", "wanted")}
        return tables.take(rows), replace(self, metadata=self.metadata.iloc[rows], **kept)


def known_labels(target: Target, table: Table, sheet: Metadata, label: str, options: Choosing) -> KnownLabels:
    """Read a column as a model's target, after any --relabel. A class that the model doesn't know is refused."""
    frame, sheet, notices = described(table, sheet, label, options, target.classes)
    label = column(frame, label, "--label", sheet.source)
    where, given = f"Column {label!r} of {sheet.source}", frame[label].dropna()
    taken = note_missing_words(sheet, list(frame.index), label)
    if given.empty:
        raise InputError(f"{where} is empty for every sample of the table.{taken} Choose another --label.")
    if len(strangers := given[~target.encode(given)[1]]):
        if target.classes:
            raise _unknown_classes(where, strangers, target)
        text = given[~np.isfinite(to_floats(given.tolist()))]
        raise InputError(
            f"{where} holds {some(text.unique())}, but the model predicts a number. Check --label, or give such "
            "cells a number with --relabel OLD=NEW."
        )
    notices += left_out("no-label", frame.index.difference(given.index), missing=taken)
    wanted = pd.Index(table.samples).isin(frame.index) | (not options.get("where"))
    frame = frame.reindex(table.samples)
    y, known = target.encode(frame[label])
    metadata = frame.where(frame.notna(), None)
    return KnownLabels(replace(target, label=label), metadata, y, known, notices, wanted)


def _unknown_classes(where: str, strangers: pd.Series, target: Target) -> InputError:
    names = list(strangers.value_counts().index)
    return InputError(
        f"{where} has {some(names, 8)} in {counted(len(strangers), 'sample')}, but the model knows only "
        f"{some(target.classes, 12)}. Say which class each is, with --relabel {shlex.quote(f'{names[0]}=CLASS')}, "
        f"or leave its samples out with --relabel {shlex.quote(f'{names[0]}=')}"
    )
