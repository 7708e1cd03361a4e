"""From a verb's table, metadata and label to a cohort."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from phenotax.api.tables import files_of, named_tables, stated_kinds
from phenotax.data.align import aligned
from phenotax.data.cohort import Cohort, in_order, join
from phenotax.data.metadata import Metadata, has_column
from phenotax.data.table import TAXA, Table, Tables
from phenotax.data.targets_table import TARGETS, with_label_from
from phenotax.errors import InputError, counted, some
from phenotax.io.audit.label import against_label
from phenotax.io.read import read_table
from phenotax.io.request import Roles
from phenotax.io.sheets import read_metadata
from phenotax.notices.notice import Notice
from phenotax.options import Labelling, Option, Reading, pick

Read = TypeVar("Read", Table, Metadata)
# More files than this for each sheet are single samples' profiles, which are read together, a study's folder at a time.
MAX_BATCHES = 5
MIN_WITH_TABLE = 2
# The first table's name if another is called taxa.
MAIN = "main"


class Inputs(NamedTuple):
    """Tables on the same samples, the sheet that describes them, and any table of --targets."""

    tables: Tables
    sheet: Metadata
    targets: Table | None


def read_cohort(table: Any, metadata: Any, label: str | None, options: Mapping[str, Any]) -> Cohort:
    """Read profiles and metadata, and join them by sample ID. The table may hold the metadata itself."""
    if label is None:
        raise no_label("to predict", table, metadata)
    label = Option("It names the metadata column to predict.", kind=str).checked("label", label)
    roles = Roles(label, named_columns([label], options))
    if isinstance(metadata, list | tuple) and len(metadata) > 1:
        if options.get("targets") is not None:
            raise InputError("--targets needs all the samples in one sheet. Stack the sheets.")
        sources = _Sources.of(table, metadata, options)
        cohort = _read_studies(sources.first, metadata, roles, sources.options)
        tables = sources.beside(cohort.table, (), replace(roles, headings=tuple(cohort.metadata)), False)
        tables = tables.each(lambda one: in_order(one, np.arange(len(cohort.y))))
        return _with_gaps_noted(against_label(replace(cohort, tables=tables)))
    tables, sheet, targets = read_inputs(table, metadata, roles, options)
    if targets:
        if has_column(sheet, label):
            raise InputError(f"{label!r} is a column of {sheet.source}, so leave out --targets.")
        tables[next(iter(tables))] = with_label_from(tables.first, targets, label)
    return _with_gaps_noted(against_label(join(tables, sheet, label, pick(options, Labelling))))


def named_columns(labels: Sequence[str], options: Mapping[str, Any]) -> tuple[str, ...]:
    """The columns that a run was told of, which are metadata wherever they stand."""
    columns = [*labels, *(options.get(name) for name in ("subject", "study", "time"))]
    columns += [column for name in ("covariate", "by", "ignore") for column in options.get(name) or ()]
    return tuple(name for name in columns if name and name != "none")


def read_inputs(table: Any, metadata: Any, roles: Roles, options: Mapping[str, Any]) -> Inputs:
    """The tables and one sheet, which must have any label of the `roles`."""
    metadata = next(iter(metadata), None) if isinstance(metadata, list | tuple) else metadata
    sources = _Sources.of(table, [metadata], options)
    table, label = sources.first, "" if options.get("targets") is not None else roles.label

    def read(sheet: Metadata | None) -> Table:
        hint, own = (
            sheet.values() if sheet else (),
            replace(roles, headings=tuple(sheet.cells) if sheet else ()),
        )
        ignore = [metadata, *files_of(sources.others)]
        return read_table(table, sample_hint=hint, ignore=ignore, roles=own, **pick(sources.options, Reading))

    if metadata is not None and not is_same(table, metadata):
        profiles = read(sheet := read_metadata(metadata))
    elif (own := (profiles := read(None)).sheet) and (not label or has_column(own, label)):
        sheet = own
    elif label:
        profiles = read(sheet := other_sheet(table, profiles, label))
    else:
        sheet = Metadata(pd.DataFrame({"sample_id": profiles.samples}, dtype=object), profiles.source)
    ids = sheet.values() if sources.others else ()
    tables = sources.beside(profiles, ids, replace(roles, headings=tuple(sheet.cells)), True)
    return Inputs(tables, sheet, tables.pop(TARGETS) if options.get("targets") is not None else None)


@dataclass(frozen=True)
class _Sources:
    """Where a verb's tables are.

    Attributes:
        options: The verb's, with the kind of `values` of the first table alone. `kinds` has that option whole.
    """

    name: str
    first: Any
    others: dict[str, Any]
    sheets: Sequence[Any]
    options: Mapping[str, Any]
    kinds: Sequence[str]

    @classmethod
    def of(cls, table: Any, sheets: Sequence[Any], options: Mapping[str, Any]) -> "_Sources":
        (name, first), *others = (sources := named_tables(table, options.get("also"))).items()
        name = name or (MAIN if TAXA in sources else TAXA)
        others += [] if options.get("targets") is None else [(TARGETS, options["targets"])]
        # The first table's file may hold further tables, whose names are not known before it is read.
        kinds = options.get("values") or ()
        own = [entry for entry in kinds if entry.rpartition("=")[0].strip() in ("", name)]
        options = {**options, "values": stated_kinds(own, [name]).get(name)}
        return cls(name, first, dict(others), sheets, options, kinds)

    def beside(self, profiles: Table, ids: Collection[str], roles: Roles, widen: bool) -> Tables:
        """The first table, which has been read, lined up with the others."""
        ignore = [*self.sheets, *files_of({"": self.first})]
        read = partial(read_table, sample_hint={*ids, *profiles.samples}, ignore=ignore)
        sources = named_tables({self.name: self.first}, {**profiles.companions, **self.others})
        stated, tables = stated_kinds(self.kinds, sources), {self.name: profiles}
        for name, source in list(sources.items())[1:]:
            # A label is metadata among the features of any table, except the one that it is to be taken from.
            own = Roles() if name == TARGETS else roles
            tables[name] = read(source, values=stated.get(name), roles=replace(own, table=name))
        return aligned(tables, widen)


def no_label(purpose: str, table: Any, metadata: Any) -> InputError:
    """Ask for the label, and list the columns to choose from."""
    first = metadata[0] if isinstance(metadata, list | tuple) and metadata else metadata
    sheet = None
    with suppress(InputError):
        sheet = read_table(table).sheet if first is None else read_metadata(first)
    choices = f" {sheet.source} has {some(sheet.cells.columns, 30)}." if sheet else ""
    return InputError(f"Name the column {purpose}, with --label COLUMN (label=...).{choices}")


def _with_gaps_noted(cohort: Cohort) -> Cohort:
    """Say which samples lack each table, and refuse a table that has too few of some class to learn from."""
    notes, classes = [], cohort.target.classes
    for name, table in cohort.tables.items() if len(cohort.tables) > 1 else ():
        present = table.present()
        sizes = np.bincount(cohort.y[present], minlength=len(classes)) if classes else [present.sum()]
        if min(sizes) < MIN_WITH_TABLE:
            among = f" of the class {classes[np.argmin(sizes)]!r}" if classes else " with a label"
            raise InputError(
                f"{table.source} has {counted(int(min(sizes)), 'sample')}{among}, so nothing can be learned from it."
                " Leave the table out, or leave the class out with --classes."
            )
        if not present.all():
            absent = [table.samples[i] for i in np.flatnonzero(~present)]
            by_class = Counter(cohort.target.decode(cohort.y[~present])).most_common(5) if classes else ()
            split = f" ({', '.join(f'{size:,} {name!r}' for name, size in by_class)})" if classes else ""
            notes.append(Notice("table-lacks-samples", table=name, samples=absent, by_class=split))
    return replace(cohort, notices=(*cohort.notices, *notes))


def _read_studies(table: Any, metadata: Sequence[Any], roles: Roles, options: Mapping[str, Any]) -> Cohort:
    """A cohort from several sheets. Each table is read by itself, since each may be another profiler's."""
    from phenotax.io.studies import join_studies

    sheets = read_sheets(metadata)
    # A row to set aside or keep need not be in every table.
    roles = replace(
        roles,
        aside=(*roles.aside, *roles.label.split(","), *(options.get("set_aside") or ())),
        kept=frozenset(options.get("keep_feature") or ()),
        headings=tuple(name for sheet in sheets for name in sheet.cells),
    )
    reading = pick({**options, "set_aside": None, "keep_feature": None}, Reading)
    hint = set().union(*(sheet.values() for sheet in sheets))
    read = partial(read_table, sample_hint=hint, ignore=metadata, roles=roles, **reading)
    tables = read_each(table, len(sheets), read)
    set_aside = options.get("set_aside") or ()
    if absent := [
        name for name in set_aside if not any(t.sheet and has_column(t.sheet, name) for t in tables)
    ]:
        raise InputError(f"No table has a row or column {some(absent)} for --set-aside. Check the name.")
    return join_studies(tables, sheets, roles.label, options)


def read_sheets(metadata: Sequence[Any]) -> list[Metadata]:
    """Each study's sheet."""
    return [_numbered(read_metadata(one), one, f"sheet {n}") for n, one in enumerate(metadata, 1)]


def read_each(table: Any, studies: int, read: Callable[[Any], Table]) -> list[Table]:
    """The tables of so many studies."""
    sources = list(table) if isinstance(table, list | tuple) else [table]
    if len(sources) > MAX_BATCHES * studies and all(map(_only_file, sources)):
        by_folder = [list(files) for _, files in groupby(sources, lambda file: Path(file).parent)]
        sources = by_folder if len(by_folder) == studies else [sources]
    return [_numbered(read(one), one, f"table {n}") for n, one in enumerate(sources, 1)]


def _numbered(read: Read, source: Any, name: str) -> Read:
    """What was read from an object has no file to be named by."""
    return read if isinstance(source, str | os.PathLike | list) else replace(read, source=name)


def sheet_for(profiles: Table, table: Any, metadata: Any) -> Metadata | None:
    """The metadata of a table that is to be scored: any that was given apart, or else its own."""
    is_own = metadata is None or (profiles.sheet and is_same(table, metadata))
    return profiles.sheet if is_own else read_metadata(metadata)


def label_sheet(profiles: Table, table: Any, metadata: Any, label: str) -> Metadata:
    """The sheet to find the labels of a table in, when a saved model is to be set against them."""
    sheet = sheet_for(profiles, table, metadata)
    is_apart = metadata is not None and not is_same(table, metadata)
    if sheet and (is_apart or has_column(sheet, label)):
        return sheet
    return other_sheet(table, profiles, label)


def is_same(table: Any, metadata: Any) -> bool:
    """Whether one file or object was given as both the table and the metadata."""
    file = _only_file(table)
    return table is metadata or (file is not None and file == _only_file(metadata))


def other_sheet(source: Any, table: Table, label: str) -> Metadata:
    """The sheet with the label that a table's file holds apart from the table, as a workbook can."""
    if file := _only_file(source):
        with suppress(InputError):
            if has_column(sheet := read_metadata(file), label):
                return sheet
    held = f" Besides abundances, it has {some(table.sheet.cells.columns[1:], 30)}." if table.sheet else ""
    raise InputError(
        f"{table.source} has no column {label!r} for --label.{held} If the label is in another file, "
        "give that with --metadata FILE."
    )


def _only_file(source: Any) -> Path | None:
    source = next(iter(source.values()), None) if isinstance(source, Mapping) else source
    source = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    return Path(source).resolve() if isinstance(source, str | os.PathLike) else None
