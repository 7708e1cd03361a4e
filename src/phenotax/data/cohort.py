"""Profiles joined to their labels: what training and evaluation start from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.conditions import choose
from phenotax.data.cross_check import check_against, other_classes
from phenotax.data.labels import interpret
from phenotax.data.matrices import Matrix
from phenotax.data.metadata import Metadata, align, column, has_column, heading_key, upright
from phenotax.data.relabelling import relabel
from phenotax.data.summing import rank_to_record
from phenotax.data.table import Table, Tables
from phenotax.data.target import Continuous, Target
from phenotax.errors import InputError
from phenotax.notices.notice import Notice, left_out
from phenotax.options import Choosing, Labelling

# The column that says which of several files a sample came from.
FILE = "source file"
# A sample has almost no reads if it has under a hundredth of the median, and fewer than this.
FEW_READS = 1000


@dataclass(frozen=True, eq=False)
class Cohort:
    """Labelled samples that have reads or values, with samples and features sorted by name.

    Attributes:
        tables: The profiles, and any other kinds of data on these samples.
        metadata: Every column but the ID, as text with None for missing; its index is the samples.
        y: Each sample's label, as `target` encodes it.
        notices: What joining assumed, left out or saw.
        categorical: The columns that are declared to hold categories, even if they are digits.
        study_column: With several sheets, the column of their studies, which are held out unasked.
        others: The samples of any classes to --cross-check. Nothing learns from them.
        present: If the label is that of a later sample, the column of each sample's own.
    """

    tables: Tables
    metadata: pd.DataFrame
    target: Target
    y: np.ndarray
    notices: tuple[Notice, ...] = ()
    categorical: frozenset[str] = frozenset()
    study_column: str | None = None
    others: "Cohort | None" = None
    present: str | None = None

    @property
    def table(self) -> Table:
        """The first table."""
        return self.tables.first

    @property
    def is_microbiome(self) -> bool:
        """Whether it has one table of abundances and no other data."""
        return len(self.tables) == 1 and self.table.kind.is_relative

    def columns(self, names: Sequence[str]) -> pd.DataFrame:
        """Some of the metadata, with the columns that are declared to hold categories typed as such."""
        return self.metadata[list(names)].astype(
            dict.fromkeys(self.categorical.intersection(names), "category")
        )

    def take(self, rows: np.ndarray) -> "Cohort":
        """The samples at these positions."""
        return replace(self, tables=self.tables.take(rows), metadata=self.metadata.iloc[rows], y=self.y[rows])


class Described(NamedTuple):
    """The chosen samples' metadata as `align` gives it, the sheet with the label, and who was left out."""

    frame: pd.DataFrame
    sheet: Metadata
    notices: tuple[Notice, ...]


def join(tables: Tables, sheet: Metadata, label: str, options: Labelling) -> Cohort:
    """Join profiles to their metadata by sample ID, leaving out and naming the samples that can't be used."""
    frame, sheet, notices = _with_data(tables, sheet, label, options)
    label = column(frame, label, "--label", sheet.source)
    rows = pd.Index(tables.samples).get_indexer(frame.index)
    others = None
    if names := options.get("cross_check"):
        classes, y = other_classes(frame[label], names)
        others = Cohort(
            tables.each(lambda one: in_order(one, rows[y >= 0])), frame[y >= 0], classes, y[y >= 0]
        )
        notices += left_out("cross-check", frame.index[y >= 0])
        frame, rows = frame[y < 0], rows[y < 0]
    target, assumed = interpret(frame[label], sheet, options)
    if others:
        check_against(target, classes)
    y, known = target.encode(frame[label])
    tables = tables.each(lambda one: in_order(one, rows[known]))
    notices += assumed + _few_reads(tables.first)
    return Cohort(tables, frame[known], target, y[known], notices, sheet.categorical, others=others)


def join_unlabelled(tables: Tables, sheet: Metadata, options: Choosing) -> Cohort:
    """A cohort whose label is the same for everyone, so that its design and splits suit any label."""
    frame, sheet, notices = _with_data(tables, sheet, "", options)
    rows = pd.Index(tables.samples).get_indexer(frame.index)
    tables = tables.each(lambda one: in_order(one, rows))
    notices += _few_reads(tables.first)
    return Cohort(tables, frame, Continuous(""), np.zeros(len(frame)), notices, sheet.categorical)


def _with_data(tables: Tables, sheet: Metadata, label: str, options: Choosing) -> Described:
    """What is `described`, of the samples that have reads or values."""
    table = tables.first
    frame, sheet, notices = described(table, sheet, label, options)
    taxa = {
        name
        for name in set(frame.columns).intersection(table.features)
        if heading_key(name) != heading_key(label)
    }
    if 2 * len(taxa) > len(table.features):  # The sheet is a copy of the table, with more columns.
        frame = frame.drop(columns=list(taxa))
    has_data = tables.present()[pd.Index(table.samples).get_indexer(frame.index)].any(axis=1)
    if not has_data.any():
        raise InputError(f"No sample of {table.source} that is in {sheet.source} has any reads.")
    return Described(frame[has_data], sheet, notices + left_out("no-reads", frame.index[~has_data]))


def _few_reads(table: Table) -> tuple[Notice, ...]:
    """A note on any samples whose sequencing seems to have failed."""
    reads, present = table.totals(), table.present()
    if table.unit != "counts" or not present.any():
        return ()
    median = np.median(reads[present])
    if not len(rows := np.flatnonzero(present & (reads < min(median / 100, FEW_READS)))):
        return ()
    return (
        Notice("few-reads", samples=[table.samples[i] for i in rows], most=reads[rows].max(), median=median),
    )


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
    )


def described(
    table: Table, sheet: Metadata, label: str, options: Choosing, known: Collection[str] = ()
) -> Described:
    """What a sheet and the table itself say of the samples, after any --relabel and then any --where."""
    samples = sorted(table.samples)
    _refuse_unnamed(table, sheet)
    sheets = [upright(sheet, samples), *([table.sheet] if table.sheet and table.sheet is not sheet else [])]
    holder = next((k for k, each in enumerate(sheets) if has_column(each, label)), 0)
    renamed, changes = relabel({"": sheets[holder]}, label, options.get("relabel") or ())
    sheets[holder] = renamed[""]
    frame, notices = align(sheets[0], samples, known, table.id_heading)
    if sheets[1:]:
        own, _ = align(sheets[1], list(frame.index), known)
        own = own.reindex(frame.index)[[name for name in own if not has_column(sheets[0], name)]]
        frame = pd.concat([frame, own.where(own.notna(), None)], axis=1)
    frame, unmet = choose(frame, options.get("where") or (), sheet.source)
    return Described(frame, sheets[holder], notices + changes + unmet)


def _refuse_unnamed(table: Table, sheet: Metadata) -> None:
    """A bare matrix's samples are numbered from 0, and must not be paired with ages or with IDs that start at 1."""
    if not table.is_bare:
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
