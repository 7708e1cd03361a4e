"""Metadata sheets: text, a workbook, QIIME 2's form, a container's own, or a DataFrame."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from phenotax.data.cells import SCHEMES
from phenotax.data.identifiers import ID_HEADER
from phenotax.data.metadata import Metadata, distinct
from phenotax.data.numerals import NUMBER
from phenotax.errors import InputError, some
from phenotax.io.audit.kinds import is_word
from phenotax.io.containers.contents import by_sample_id, metadata_in
from phenotax.io.layout import is_header, is_preamble, names_taxa
from phenotax.io.text.grid import Grid, filled, usual
from phenotax.io.text.opening import open_file


def read_metadata(source: Any) -> Metadata:
    """Read a sheet from a path, a DataFrame or a Series. Every cell is kept as text."""
    if isinstance(source, Metadata):
        return source
    if isinstance(source, pd.DataFrame | pd.Series):
        return frame_sheet(source)
    if not isinstance(source, str) and not hasattr(source, "__fspath__"):
        raise InputError(
            f"The metadata must be a path, a DataFrame or a Series, not {type(source).__name__}."
        )
    file = open_file(Path(source), _like_metadata)
    if isinstance(file, Grid):
        return grid_sheet(file)
    return replace(frame_sheet(metadata_in(file)), source=file.source)


def holds_profiles(path: Path) -> bool:
    """Whether a path is plainly a table, and no sheet. A pipe is never looked at, since it can be read only once."""
    if not path.is_file():
        return path.is_dir()
    file = open_file(path, _like_metadata)
    if isinstance(file, Grid):
        return names_taxa(file)
    try:
        metadata_in(file)
    except InputError:
        return True
    return False


def own_sheet(about: pd.DataFrame, source: str) -> Metadata | None:
    """What a table's file says of its samples, from a frame indexed by them; None if it says nothing."""
    return None if about.empty else replace(frame_sheet(by_sample_id(about)), source=source)


def _like_metadata(grid: Grid) -> tuple[bool, float]:
    """Ranks a workbook's sheets: those without taxa, and then any with an ID column, or else the longest."""
    width = usual(map(len, grid.head))
    header = grid.head[_header_row(grid, width)]
    has_ids = width > 1 and any(name and ID_HEADER.fullmatch(name) for name in header)
    return not names_taxa(grid), math.inf if has_ids else len(grid) * (width > 1)


def as_text(value: object) -> str:
    """A cell or name from Python as it would be typed: 7 for 7.0, which pandas makes of integers with gaps."""
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value) is True:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def frame_sheet(source: pd.DataFrame | pd.Series) -> Metadata:
    """A sheet whose first columns are the index, since that may hold the IDs."""
    is_series = isinstance(source, pd.Series)
    frame = source.to_frame("label" if source.name is None else source.name) if is_series else source
    if frame.empty:
        raise InputError("The metadata is empty.")
    columns = [(as_text(name), frame.index.get_level_values(i)) for i, name in enumerate(frame.index.names)]
    columns = [(name, cells) for name, cells in columns if name not in frame.columns]
    if isinstance(frame.index, pd.RangeIndex) and any(ID_HEADER.fullmatch(str(name)) for name in frame):
        columns = []
    columns += [(as_text(name), cells) for name, cells in frame.items()]
    names = distinct([name for name, _ in columns])
    cells = {name: list(map(as_text, cells)) for name, (_, cells) in zip(names, columns, strict=True)}
    categorical = frozenset(name for name, cells in columns if isinstance(cells.dtype, pd.CategoricalDtype))
    return Metadata(pd.DataFrame(cells, dtype=object), categorical=categorical)


def grid_sheet(grid: Grid) -> Metadata:
    """The sheet in a file, without its titles and comments."""
    rows = [filled(grid.row(i)) for i in range(len(grid))]
    width = usual(len(row) for row in rows if len(row) > 1 and not row[0].startswith("#"))
    start = _header_row(grid, width) if rows else 0
    if start >= len(rows) - 1:
        raise InputError(f"{grid.source} has no rows of data. It needs a header, then a row for each sample.")
    header = rows[start]
    body = [i for i in range(start + 1, len(rows)) if rows[i] and not _is_comment(rows[i], len(header))]
    if body and (tiered := _with_lower_tier(header, [rows[i] for i in body])):
        header, body = tiered, body[1:]
    written = usual(len(grid.split(grid.lines[i])) for i in body[:50])
    if len(grid.split(grid.lines[start])) == written - 1 == width - 1 and not is_header(header[0]):
        header = ["", *header]  # R's write.table has no cell above the row names.
    # A cell beyond the header may have pushed its neighbours along, unless the whole sheet is that wide.
    header = distinct(header + [""] * (written - len(header)))
    for i in body:
        if len(rows[i]) > len(header):
            grid.fitted(i, len(header))  # Refuses the row.
    padded = [(rows[i] + [""] * len(header))[: len(header)] for i in body]
    cells = pd.DataFrame(padded, columns=header, dtype=object)
    if cells.empty:
        raise InputError(f"{grid.source} has a header but no rows of data.")
    unnamed = [name for name in header if not name.split(" (")[0] and not cells[name].any()]
    declared = {row[0].lower(): row for row in rows[start:] if row and row[0].lower().startswith("#q2:")}
    types = _directive(declared.get("#q2:types", []), header, ("categorical", "numeric"), grid.source)
    categorical = frozenset(name for name in types if types[name] == "categorical")
    schemes = _directive(declared.get("#q2:missing", []), header, SCHEMES, grid.source)
    return Metadata(
        cells.drop(columns=unnamed), grid.source, categorical, frozenset(types) - categorical, schemes
    )


def _directive(row: list[str], header: list[str], allowed: Collection[str], source: str) -> dict[str, str]:
    """What one of QIIME 2's #q2: rows declares for each column, in lower case."""
    declared = {name: cell for name, cell in zip(header[1:], row[1:], strict=False) if cell}
    for name, cell in declared.items():
        if cell.lower() not in allowed:
            raise InputError(
                f"{source}: the row {row[0]} has {cell!r} for column {name!r}. Use one of {some(allowed)}, or "
                "leave the cell empty."
            )
    return {name: cell.lower() for name, cell in declared.items()}


def _is_comment(row: list[str], width: int) -> bool:
    """An ID may start with #, as in #12, if its row is complete."""
    return row[0].startswith("#") and (len(row) < width or bool(re.match(r"#(?:$|[ #]|q2:)", row[0].lower())))


def _is_plain_header(row: list[str], width: int) -> bool:
    """Whether a row heads IDs and then mostly words, unlike the accessions in a sheet with samples in columns."""
    is_worded = 2 * sum(map(is_word, row[1:])) > len(row[1:])
    return len(set(row)) == len(row) >= width > 1 and is_header(row[0]) and is_worded


def _with_lower_tier(header: list[str], rows: list[list[str]]) -> list[str] | None:
    """The names of a header in two rows, whose merged cells leave gaps that only the lower one fills."""
    below, *rest = rows
    tiers = list(zip_longest(header, below, fillvalue=""))
    fills_a_gap = any(lower and not upper for upper, lower in tiers)
    if below[0] or not header[0] or not fills_a_gap or any(map(NUMBER.fullmatch, below)):
        return None
    # A sample that lacks its ID shares some value with the others.
    is_data = any(lower and lower == cell for row in rest for lower, cell in zip(below, row, strict=False))
    return None if is_data else [lower or upper for upper, lower in tiers]


def _header_row(grid: Grid, width: int) -> int:
    """The first row that names every column, where titles and rows of group names don't."""
    head = grid.head
    for i, row in enumerate(head[:-1]):
        names = [cell for cell in row if cell]
        if not names or is_preamble(row):
            continue
        if any(map(is_header, names)) and len(row) >= width and len(names) > 1:
            return i
        if _is_comment(row, width):
            continue
        apart = grid.numbers[i + 1] > grid.numbers[i] + 1 or len(names) < width
        if apart and any(is_header(cell) for later in head[i + 1 : i + 6] for cell in later[:1]):
            continue
        if " " in names[0] and _is_plain_header(head[i + 1], width):  # A title's commas can make it as wide.
            continue
        if len(set(names)) == len(names) >= width - 1 and (len(names) > 1 or " " not in names[0]):
            return i
    return next((i for i, row in enumerate(head) if len(row) >= width), 0)
