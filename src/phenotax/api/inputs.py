"""From a verb's table, metadata and label to a cohort."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from phenotax.data.cohort import Cohort, join
from phenotax.data.sheet import Sheet, has_column
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io.audit.label import against_metadata
from phenotax.io.read import read_table
from phenotax.io.request import Roles
from phenotax.io.sheets import read_metadata
from phenotax.options import Labelling, Option, Reading, pick

Read = TypeVar("Read", Table, Sheet)
# More files than this for each sheet are single samples' profiles, which are read together, a study's folder at a time.
MOST_BATCHES = 5


def read_cohort(table: Any, metadata: Any, label: str | None, options: Mapping[str, Any]) -> Cohort:
    """Read profiles and metadata, and join them by sample ID. The table may hold the metadata itself."""
    if label is None:
        raise InputError("Name the column to predict, with --label COLUMN (label=...).")
    label = Option("It names the metadata column to predict.", kind=str).checked("label", label)

    columns = (label, options.get("subject"), options.get("study"), *(options.get("covariate") or ()))
    aside = tuple(name for name in columns if name and name != "none")

    given = list(metadata) if isinstance(metadata, list | tuple) else [metadata]
    if len(given) > 1:
        return against_metadata(_read_studies(table, given, Roles(label, aside), options))
    metadata = given[0] if given else None

    def read(sheet: Sheet | None) -> Table:
        hint = sheet.values() if sheet else ()
        roles = Roles(label, aside, headings=tuple(sheet.cells) if sheet else ())
        return read_table(table, sample_hint=hint, ignore=[metadata], roles=roles, **pick(options, Reading))

    if metadata is not None and not is_same(table, metadata):
        profiles = read(sheet := read_metadata(metadata))
    elif (own := (profiles := read(None)).sheet) and has_column(own, label):
        sheet = own
    else:
        profiles = read(sheet := other_sheet(table, profiles, label))
    return against_metadata(join(profiles, sheet, label, pick(options, Labelling)))


def _read_studies(table: Any, metadata: Sequence[Any], roles: Roles, options: Mapping[str, Any]) -> Cohort:
    """A cohort from several sheets. Each table is read by itself, since each may be another profiler's."""
    from phenotax.io.studies import join_studies

    sheets = [_numbered(read_metadata(one), one, f"sheet {n}") for n, one in enumerate(metadata, 1)]
    sources = list(table) if isinstance(table, list | tuple) else [table]
    if len(sources) > MOST_BATCHES * len(sheets) and all(map(_only_file, sources)):
        by_folder = [list(files) for _, files in groupby(sources, lambda file: Path(file).parent)]
        sources = by_folder if len(by_folder) == len(sheets) else [sources]
    # A row to set aside or keep need not be in every table.
    roles = replace(
        roles,
        aside=(*roles.aside, *roles.label.split(","), *(options.get("set_aside") or ())),
        kept=frozenset(options.get("keep_feature") or ()),
        headings=tuple(name for sheet in sheets for name in sheet.cells),
    )
    reading = pick({**options, "set_aside": None, "keep_feature": None}, Reading)
    hint = set().union(*(sheet.values() for sheet in sheets))
    tables = [
        _numbered(
            read_table(one, sample_hint=hint, ignore=metadata, roles=roles, **reading), one, f"table {n}"
        )
        for n, one in enumerate(sources, 1)
    ]
    set_aside = options.get("set_aside") or ()
    if absent := [
        name for name in set_aside if not any(t.sheet and has_column(t.sheet, name) for t in tables)
    ]:
        raise InputError(f"No table has a row or column {some(absent)} for --set-aside. Check the name.")
    return join_studies(tables, sheets, roles.label, options)


def _numbered(read: Read, source: Any, name: str) -> Read:
    """What was read from an object has no file to be named by."""
    return read if isinstance(source, str | os.PathLike | list) else replace(read, source=name)


def sheet_for(profiles: Table, table: Any, metadata: Any) -> Sheet | None:
    """The metadata of a table that is to be scored: any that was given apart, or else its own."""
    is_own = metadata is None or (profiles.sheet and is_same(table, metadata))
    return profiles.sheet if is_own else read_metadata(metadata)


def label_sheet(profiles: Table, table: Any, metadata: Any, label: str) -> Sheet:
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


def other_sheet(source: Any, table: Table, label: str) -> Sheet:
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
    source = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    return Path(source).resolve() if isinstance(source, str | os.PathLike) else None
