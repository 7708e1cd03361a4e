"""An outside cohort's labels, read against the classes that a model knows."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.cohort import described
from phenotax.data.cross_check import check_against, other_classes
from phenotax.data.metadata import Metadata, column, note_missing_words
from phenotax.data.numerals import to_floats
from phenotax.data.table import Table, Tables
from phenotax.data.target import Classes, Target
from phenotax.errors import InputError, counted, some
from phenotax.notices.notice import Notice, left_out
from phenotax.options import Choosing, pick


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
        others: Any classes to --cross-check, whose samples count as having no label.
    """

    target: Target
    metadata: pd.DataFrame
    y: np.ndarray
    known: np.ndarray
    notices: tuple[Notice, ...]
    wanted: np.ndarray
    others: Classes

    def of_wanted(self, tables: Tables) -> tuple[Tables, "KnownLabels"]:
        """The tables and their labels, without the samples that --where leaves out."""
        if self.wanted.all():
            return tables, self
        rows = np.flatnonzero(self.wanted)
        kept = {name: getattr(self, name)[rows] for name in ("y", "known", "wanted")}
        return tables.take(rows), replace(self, metadata=self.metadata.iloc[rows], **kept)


def known_labels(
    target: Target, table: Table, sheet: Metadata, label: str, options: Mapping[str, Any]
) -> KnownLabels:
    """Read a column as a model's target, after any --relabel. A class that the model doesn't know is refused."""
    frame, sheet, notices = described(table, sheet, label, pick(options, Choosing), target.classes)
    label = column(frame, label, "--label", sheet.source)
    others, codes = other_classes(frame[label], options.get("cross_check") or ())
    check_against(target, others)
    where, given = f"Column {label!r} of {sheet.source}", frame[label][codes < 0].dropna()
    if given.empty and others.classes:
        raise InputError(
            f"{where} has only classes to --cross-check. Add some controls, or use `phenotax predict`."
        )
    taken = note_missing_words(sheet, list(frame.index), label)
    if given.empty:
        raise InputError(f"{where} is empty for every sample of the table.{taken} Choose another --label.")
    if len(strangers := given[~target.encode(given)[1]]):
        if target.classes:
            raise _unknown_classes(where, strangers, target, can_cross_check="cross_check" in options)
        text = given[~np.isfinite(to_floats(given.tolist()))]
        raise InputError(
            f"{where} holds {some(text.unique())}, but the model predicts a number. Check --label, or give such "
            "cells a number with --relabel OLD=NEW."
        )
    notices += left_out("no-label", frame.index[frame[label].isna()], missing=taken)
    notices += left_out("cross-check", frame.index[codes >= 0])
    wanted = pd.Index(table.samples).isin(frame.index) | (not options.get("where"))
    frame = frame.reindex(table.samples)
    y, known = target.encode(frame[label])
    metadata = frame.where(frame.notna(), None)
    return KnownLabels(replace(target, label=label), metadata, y, known, notices, wanted, others)


def _unknown_classes(where: str, strangers: pd.Series, target: Target, can_cross_check: bool) -> InputError:
    names = list(strangers.value_counts().index)
    other = f" If it is another disease, --cross-check {shlex.quote(names[0])} shows how often it is called a case."
    return InputError(
        f"{where} has {some(names, 8)} in {counted(len(strangers), 'sample')}, but the model knows only "
        f"{some(target.classes, 12)}. Say which class each is, with --relabel {shlex.quote(f'{names[0]}=CLASS')}, "
        f"or leave its samples out with --relabel {shlex.quote(f'{names[0]}=')}"
        + (f".{other}" if can_cross_check and target.positive else "")
    )
