"""Workbooks (xlsx, xls and ods) as tab-separated text, with merged cells filled."""

import csv
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from phenotax.io import limits

Merge = tuple[tuple[int, int], tuple[int, int]]  # The row and column of its first cell and of its last
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')


def is_workbook(archive: zipfile.ZipFile) -> bool:
    """Whether a zip file is a workbook."""
    names = set(archive.namelist())
    return bool(names & {"xl/workbook.xml", "xl/workbook.bin"}) or {"mimetype", "content.xml"} <= names


def sheets(data: bytes, source: str, archive: zipfile.ZipFile | None = None) -> Iterator[tuple[str, str]]:
    """Each visible sheet's name and its text. `archive` is the same data, unless it is an xls."""
    import python_calamine as calamine

    is_ods = archive is not None and "content.xml" in archive.namelist()
    if archive:
        _check_size(archive, source, len(data))
    merges = _ods_merges(archive.read("content.xml")) if archive and is_ods else {}
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        found = [x for x in book.sheets_metadata if x.typ == calamine.SheetTypeEnum.WorkSheet]
        for name in (x.name for x in found if x.visible == calamine.SheetVisibleEnum.Visible):
            sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            limits.check(source, "spreadsheet cells", (sheet.total_height + 1) * (sheet.total_width + 1))
            rows = [list(map(_text, row)) for row in sheet.to_python(False, preserve_errors=True)]
            _fill(rows, merges.get(name, []) if is_ods else sheet.merged_cell_ranges)
            text = io.StringIO()
            csv.writer(text, delimiter="\t").writerows(rows)
            yield name, text.getvalue()
    except BaseException as error:
        # Rust's, on some damage. It is no Exception, and has no import.
        if type(error).__name__ == "PanicException":
            raise ValueError(str(error)) from None
        raise


def _check_size(archive: zipfile.ZipFile, source: str, packed: int) -> None:
    """The library holds the whole rectangle, so one cell in a far corner would exhaust the memory."""
    limits.check_unpacked(source, "spreadsheet bytes", sum(x.file_size for x in archive.infolist()), packed)
    for name in archive.namelist():
        if name.startswith("xl/") and name.endswith(".xml"):
            letters, height = set(), 0
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                letters.add(cell[1])
                height = max(height, int(cell[2]))
            widths = (sum((code - 64) * 26**i for i, code in enumerate(column[::-1])) for column in letters)
            limits.check(source, "spreadsheet cells", height * max(widths, default=0))


def _text(cell: Any) -> str:
    """A cell as it was typed. A workbook holds 7 as 7.0, and a date as its midnight."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return cell if isinstance(cell, str) else str(getattr(cell, "value", cell)).removesuffix(" 00:00:00")


def _fill(rows: list[list[str]], merges: list[Merge]) -> None:
    """Give every cell of a merge its value, except in titles and in headings above the header."""
    merges = [merge for merge in merges if merge[0][0] < len(rows) and merge[0][1] < len(rows[0])]
    if not merges:
        return
    counts = [sum(map(bool, row)) for row in rows]
    first = next((i for i, count in enumerate(counts) if count > 1), 0)
    shapes = {(bottom > top, right > left) for (top, left), (bottom, right) in merges if top == first}
    # In a header of two rows, some cells span both, and the others head groups of columns.
    has_tiers = {(True, False), (False, True)} <= shapes
    # Last first, and only into empty cells, because pandas states spans in an ods that run into the next merge.
    for (top, left), (bottom, right) in sorted(merges, reverse=True):
        value = rows[top][left]
        if has_tiers and top == first:
            if bottom > top:
                rows[top][left], rows[min(bottom, len(rows) - 1)][left] = "", value
        elif right == left or counts[top] > 1:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [cell or value for cell in row[left : right + 1]]


def _ods_merges(content: bytes) -> dict[str, list[Merge]]:
    """Each sheet's merged cells, which the library reports for every format but this."""
    merges = defaultdict(list)
    if b"-spanned" in content:
        for sheet in ElementTree.fromstring(content).iter(f"{_TABLE}table"):
            i = 0
            for row in sheet.iter(f"{_TABLE}table-row"):
                j = 0
                for cell in row:
                    height, width = (_number(cell, f"{side}-spanned") for side in ("rows", "columns"))
                    if height * width > 1:
                        merges[sheet.get(f"{_TABLE}name", "")].append(
                            ((i, j), (i + height - 1, j + width - 1))
                        )
                    j += _number(cell, "columns-repeated")
                i += _number(row, "rows-repeated")
    return merges


def _number(element: ElementTree.Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}", 1)))
