"""From a verb's table, metadata and label to a cohort."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from phenotax.data.cohort import Cohort, join
from phenotax.data.sheet import Sheet, has_column
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io.audit.label import against_metadata
from phenotax.io.read import read_table
from phenotax.io.request import Roles
from phenotax.io.sheets import read_metadata
from phenotax.options import Labelling, Option, Reading, pick


def read_cohort(table: Any, metadata: Any, label: str | None, options: Mapping[str, Any]) -> Cohort:
    """Read profiles and metadata, and join them by sample ID. The table may hold the metadata itself."""
    if label is None:
        raise InputError("Name the column to predict, with --label COLUMN (label=...).")
    label = Option("It names the metadata column to predict.", kind=str).checked("label", label)

    columns = (label, options.get("subject"), options.get("study"), *(options.get("covariate") or ()))
    aside = tuple(name for name in columns if name and name != "none")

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
