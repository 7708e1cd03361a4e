"""Finding the header, the names and the numbers in a table that a person laid out."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from phenotax.errors import InputError
from phenotax.formats.grid import Grid, filled, usual
from phenotax.formats.opening import NotATable
from phenotax.formats.orientation import FEATURE_HEADER
from phenotax.identifiers import ID_HEADER
from phenotax.metadata import MISSING
from phenotax.numerals import NUMBER
from phenotax.taxonomy import RANK_NAMES, parse_lineage

LINEAGE_HEADER = re.compile(r"#?(?:taxonomy|taxon|(?:consensus[ _.]?)?lineage|classification)", re.IGNORECASE)
_ANNOTATION = re.compile(r"(?:ncbi|clade)?[ _.]?tax(?:onomy)?[ _.]?id|confidence", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where things are in a grid.

    Attributes:
        header: A name for each column; all empty if the file has no header.
        body: The rows of data.
        names: The column that names the rows.
        numeric: The columns of values.
        text: The other columns that hold anything.
        skipped: The names of rows of text that stand between the header and the data.
    """

    header: list[str]
    body: Grid
    names: int
    numeric: list[int]
    text: list[int]
    skipped: list[str]


def find_layout(grid: Grid, sample_hint: Collection[str] = ()) -> Layout:
    """Look past titles, comments and rows of units, and sort the columns into names, numbers and text."""
    spread = sorted({*range(len(grid) - 1, 0, -max(1, len(grid) // 12)), len(grid) - 1})
    rows = [row for row in (filled(grid.row(i)) for i in spread) if len(row) > 1]
    counts = [sum(map(_is_number, row)) for row in rows]
    if not any(counts):
        raise NotATable(
            f"{grid.source} has no rows of numbers, so it isn't a table of abundances. A metadata sheet goes "
            "after --metadata, and a taxonomy after --taxonomy."
        )
    width = usual(len(row) for row, count in zip(rows, counts, strict=True) if count)
    header, start, skipped = _header(grid, width, usual(filter(None, counts)), sample_hint)
    body = grid.below(start - 1)
    # In the body, # starts a comment only on a line that isn't a row of the table.
    body = body.only(
        i for i, line in enumerate(body.lines) if line[0] != "#" or len(filled(body.row(i))) >= width
    )
    if not body:
        raise NotATable(f"{grid.source} has a header but no rows of data.")
    rows = [body.row(i) for i in range(0, len(body), max(1, len(body) // (8 if width > 500 else 40)))]
    width = max(len(header), width)
    header += [""] * (width - len(header))
    cells = [[row[j] for row in rows if j < len(row) and row[j]] for j in range(width)]
    used = [j for j in range(width) if header[j] or cells[j]]
    text = [j for j in used if _is_annotation(header[j]) or _is_text(cells[j])]
    names = _name_column(header, cells, text)
    numeric = [j for j in used if j != names and j not in text]
    if not numeric:
        raise NotATable(f"{grid.source} has no columns of numbers, so it isn't a table of abundances.")
    return Layout(header, body, names, numeric, [j for j in text if j != names], skipped)


def _is_number(cell: str) -> bool:
    return cell.isdigit() or bool(NUMBER.fullmatch(cell))


def _is_text(cells: list[str]) -> bool:
    """Whether a column holds words. One with some numbers is a damaged column of values."""
    if not cells or (cells[0].isdigit() and cells[-1].isdigit()):
        return False
    words = sum(not _is_number(cell) and not MISSING.fullmatch(cell) for cell in cells)
    return words > 3 * sum(map(_is_number, cells))


def _is_annotation(name: str) -> bool:
    return name.lower() in RANK_NAMES or bool(LINEAGE_HEADER.fullmatch(name) or _ANNOTATION.fullmatch(name))


def is_preamble(grid: Grid, i: int) -> bool:
    """Whether a row reads as a detail of the export, such as 'Date:' and its value."""
    return grid.head[i][0].endswith(":") if grid.head[i] else True


def _header(grid: Grid, width: int, numbers: int, hint: Collection[str]) -> tuple[list[str], int, list[str]]:
    """The header's cells, the first row of data, and the names of the rows between them."""
    head = grid.head
    wide = [
        i
        for i, row in enumerate(head)
        if sum(map(bool, row)) >= max(numbers - 1, 1) and not is_preamble(grid, i)
    ]
    wide = [i for i in wide if len(head[i]) >= min(width, max(2, numbers))]

    def holds_values(row: list[str]) -> bool:
        cells = row[1:] if width == 2 and not _is_number(row[0]) else row
        return any(_is_number(cell) or (width == 2 and cell and MISSING.fullmatch(cell)) for cell in cells)

    first = next((i for i in wide if holds_values(head[i])), None)
    if first is None:
        raise NotATable(f"{grid.source} has no header with rows of numbers below it.")
    above = [i for i in wide if i < first]
    # Of a narrow table, comments and titles can be as wide as the header, but stand apart from the data.
    while (
        len(above) > 1
        and width <= 3
        and (head[above[0]][0].startswith("# ") or grid.numbers[above[0] + 1] > grid.numbers[above[0]] + 1)
    ):
        del above[0]
    if len(above) == 1 and FEATURE_HEADER.fullmatch(head[first][0]):
        above = []  # The sample IDs are numbers, under a row of group names.
    if not above and width == 2 and first and len(head[first - 1]) == 1 and head[first - 1][0][0] != "#":
        above = [first - 1] if " " not in head[first - 1][0] and not _is_header(head[first][0]) else []
    if not above and (parse_lineage(head[first][0]) or (width == 2 and not _is_header(head[first][0]))):
        return [], first, []

    def merit(i: int) -> tuple[bool, int]:
        names = set(head[i][1:])
        return len(names) == len(head[i]) - 1, len(names.intersection(hint))

    chosen = max(above, key=merit, default=first)
    header = list(head[chosen])
    start = max(first, chosen + 1) if width > 2 else chosen + 1
    while start < len(head) and head[start][:1] == ["#SampleID"]:  # MetaPhlAn 2's second header line
        start += 1
    if len(header) == width - 1 == len(grid.split(grid.lines[chosen])) and not _is_header(header[0]):
        header.insert(0, "")  # R's write.table has no cell above the row names.
    elif len(header) == width - 1 and header[0] and not _is_header(header[0]):
        raise InputError(
            f"{grid.source}: the header has {len(header):,} names for {width:,} columns. Name every column."
        )
    return header, start, [head[i][0] for i in range(chosen + 1, start) if head[i] and head[i][0][:1] != "#"]


def _is_header(name: str) -> bool:
    return bool(name) and bool(FEATURE_HEADER.fullmatch(name) or ID_HEADER.fullmatch(name))


def _name_column(header: list[str], cells: list[list[str]], text: list[int]) -> int:
    distinct = [j for j in text if len(set(cells[j])) == len(cells[j]) and not _is_annotation(header[j])]
    named = [
        j for j in (0, *text, len(header) - 1) if _is_header(header[j]) and not _is_annotation(header[j])
    ]
    if named or distinct:
        return (named or distinct)[0]
    return text[-1] if text and 0 not in text and header[0] and len(set(cells[0])) < len(cells[0]) else 0
