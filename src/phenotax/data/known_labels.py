"""An outside cohort's labels, read against the classes that a model knows."""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phenotax.data.cohort import described
from phenotax.data.left_out import LeftOut, left_out
from phenotax.data.numerals import to_floats
from phenotax.data.sheet import Sheet, column, words_for_missing
from phenotax.data.table import Table
from phenotax.data.target import Classes, Target, class_names
from phenotax.errors import InputError, counted, some
from phenotax.options import Choosing


@dataclass(frozen=True, eq=False)
class KnownLabels:
    """The labels of a table's samples, in the table's order.

    Attributes:
        target: The model's, under the name of this cohort's column.
        metadata: Every column of the sheet, as text.
        y: Each sample's label, as `target` encodes it. It means nothing where `known` is false.
        known: Which samples have a label. At least one has.
        left_out: The others, by the reason.
        wanted: Which samples meet any --where.
    """

    target: Target
    metadata: pd.DataFrame
    y: np.ndarray
    known: np.ndarray
    notes: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    wanted: np.ndarray

    def of_wanted(self, table: Table) -> tuple[Table, "KnownLabels"]:
        """The table and its labels, without the samples that --where leaves out."""
        if self.wanted.all():
            return table, self
        rows = np.flatnonzero(self.wanted)
        kept = {name: getattr(self, name)[rows] for name in ("y", "known", "wanted")}
        return table.take(rows), replace(self, metadata=self.metadata.iloc[rows], **kept)


def known_labels(target: Target, table: Table, sheet: Sheet, label: str, options: Choosing) -> KnownLabels:
    """Read a column as a model's target, after any --relabel. A class that the model doesn't know is refused."""
    frame, sheet, notes, steps = described(table, sheet, label, options, class_names(target))
    label = column(frame, label, "--label", sheet.source)
    where, given = f"Column {label!r} of {sheet.source}", frame[label].dropna()
    words = words_for_missing(sheet, list(frame.index), label)
    taken = f" The column's {some(words, 8)} counted as missing." if words else ""
    if given.empty:
        raise InputError(f"{where} is empty for every sample of the table.{taken} Choose another --label.")
    if len(strangers := given[~target.encode(given)[1]]):
        if isinstance(target, Classes):
            raise _unknown_classes(where, strangers, target)
        text = given[~np.isfinite(to_floats(given.tolist()))]
        raise InputError(
            f"{where} holds {some(text.unique())}, but the model predicts a number. Check --label, or give such "
            "cells a number with --relabel OLD=NEW."
        )
    blank = left_out("with no label", frame.index.difference(given.index))
    notes += tuple(step.note + taken for step in blank)
    wanted = pd.Index(table.samples).isin(frame.index) | (not options.get("where"))
    frame = frame.reindex(table.samples)
    y, known = target.encode(frame[label])
    metadata = frame.where(frame.notna(), None)
    return KnownLabels(replace(target, label=label), metadata, y, known, notes, steps + blank, wanted)


def _unknown_classes(where: str, strangers: pd.Series, target: Classes) -> InputError:
    names = list(strangers.value_counts().index)
    return InputError(
        f"{where} has {some(names, 8)} in {counted(len(strangers), 'sample')}, but the model knows only "
        f"{some(target.classes, 12)}. Say which class each is, with --relabel {shlex.quote(f'{names[0]}=CLASS')}, "
        f"or leave its samples out with --relabel {shlex.quote(f'{names[0]}=')}"
    )
