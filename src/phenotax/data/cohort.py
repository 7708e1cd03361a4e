"""Profiles joined to their labels: what training and evaluation start from."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.labels import interpret
from phenotax.data.left_out import LeftOut, left_out
from phenotax.data.sheet import CATEGORICAL, Sheet, align, column, has_column, upright
from phenotax.data.summing import rank_to_record
from phenotax.data.table import Matrix, Table
from phenotax.data.target import Target
from phenotax.errors import Finding, InputError
from phenotax.options import Choosing, Labelling

# The column that says which of several files a sample came from.
FILE = "source file"


@dataclass(frozen=True, eq=False)
class Cohort:
    """Labelled samples that have reads or values, with samples and features sorted by name.

    Attributes:
        table: The profiles, with any other kinds of data on these samples.
        metadata: Every column but the ID, as text with None for missing; its index is the samples.
        y: Each sample's label, as `target` encodes it.
        notes: What joining assumed or left out, in sentences for the user.
        findings: What joining saw that could explain a score.
        left_out: The table's other samples, by the step that left them out.
        study_column: With several sheets, the column of their studies, which are held out unasked.
    """

    table: Table
    metadata: pd.DataFrame
    target: Target
    y: np.ndarray
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    study_column: str | None = None

    def take(self, rows: np.ndarray) -> "Cohort":
        """The samples at these positions."""
        return replace(self, table=self.table.take(rows), metadata=self.metadata.iloc[rows], y=self.y[rows])


class Described(NamedTuple):
    """The chosen samples' metadata as `align` gives it, the sheet with the label, notes, and who was left out."""

    frame: pd.DataFrame
    sheet: Sheet
    notes: tuple[str, ...]
    left_out: tuple[LeftOut, ...]


def join(table: Table, sheet: Sheet, label: str, options: Labelling) -> Cohort:
    """Join profiles to their metadata by sample ID, leaving out and naming the samples that can't be used."""
    frame, sheet, notes, steps = described(table, sheet, label, options)
    label = column(frame, label, "--label", sheet.source)
    if 2 * len(taxa := set(frame.columns).intersection(table.features) - {label}) > len(table.features):
        frame = frame.drop(columns=list(taxa))  # The sheet is a copy of the table, with more columns.
    place = {sample: i for i, sample in enumerate(table.samples)}
    empty = ~table.present_in_any()[[place[sample] for sample in frame.index]]
    if empty.all():
        raise InputError(f"No sample of {table.source} that is in {sheet.source} has any reads.")
    no_reads = left_out("with no reads", frame.index[empty])
    notes += tuple(step.note for step in no_reads)
    frame = frame[~empty]
    target, assumed = interpret(frame[label], sheet, options)
    y, known = target.encode(frame[label])
    blank = frame[label].isna().to_numpy()
    steps += no_reads + left_out("with no label", frame.index[blank])
    steps += left_out("of other classes", frame.index[~known & ~blank])
    frame = frame[known]
    frame.attrs[CATEGORICAL] = sheet.categorical
    table = in_order(table, np.array([place[sample] for sample in frame.index]))
    return Cohort(table, frame, target, y[known], notes + assumed, left_out=steps)


def in_order(table: Table, rows: np.ndarray) -> Table:
    """The samples at these positions, with the features sorted by name, so that no file's order sways a result."""
    order = sorted(range(len(table.features)), key=table.features.__getitem__)
    return replace(
        table,
        values=_arranged(table.values, rows, np.array(order)),
        samples=tuple(table.samples[i] for i in rows),
        files=tuple(table.files[i] for i in rows) if table.files else (),
        features=tuple(table.features[i] for i in order),
        lineages=tuple(table.lineages[i] for i in order),
        rank=rank_to_record(table),
        also=tuple(in_order(other, rows) for other in table.also),
    )


def described(
    table: Table, sheet: Sheet, label: str, options: Choosing, known: Collection[str] = ()
) -> Described:
    """What a sheet and the table itself say of the samples, after any --relabel and then any --where."""
    samples = sorted(table.samples)
    _refuse_unnamed(table, sheet)
    sheets = [upright(sheet, samples), *([table.sheet] if table.sheet and table.sheet is not sheet else [])]
    holder = next((k for k, each in enumerate(sheets) if has_column(each, label)), 0)
    changes: tuple[str, ...] = ()
    if rules := options.get("relabel"):
        from phenotax.data.relabelling import relabel

        renamed, changes = relabel({"": sheets[holder]}, label, rules)
        sheets[holder] = renamed[""]
    frame, notes = align(sheets[0], samples, known, table.id_heading)
    if sheets[1:]:
        own, _ = align(sheets[1], list(frame.index), known)
        own = own.reindex(frame.index)[[name for name in own if not has_column(sheets[0], name)]]
        frame = pd.concat([frame, own.where(own.notna(), None)], axis=1)
    unlisted = left_out("with no row in the metadata", sorted(set(samples).difference(frame.index)))
    unmet: tuple[LeftOut, ...] = ()
    if conditions := options.get("where"):
        from phenotax.data.conditions import choose

        frame, unmet = choose(frame, conditions, sheet.source)
    notes += changes + tuple(step.note for step in unmet)
    return Described(frame, sheets[holder], notes, unlisted + unmet)


def _refuse_unnamed(table: Table, sheet: Sheet) -> None:
    """A bare matrix's samples are numbered from 0, and must not be paired with ages or with IDs that start at 1."""
    if table.format != "matrix" or table.samples != tuple(map(str, range(len(table.samples)))):
        return
    if not any(cells.is_unique and cells.isin(table.samples).all() for _, cells in sheet.cells.items()):
        raise InputError(
            f"The matrix has no sample names to find in {sheet.source}. Give a DataFrame, or name them with"
            " read_table(matrix, samples=...). From R, which drops a matrix's names on the way, save it with saveRDS"
            " and give that file."
        )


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
