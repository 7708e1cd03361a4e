"""Finding the header, the names and the numbers in a table that a person laid out."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from phenotax.data.cells import is_gap
from phenotax.data.identifiers import ID_HEADER, PEOPLE
from phenotax.data.numerals import NUMBER
from phenotax.errors import InputError
from phenotax.io.orientation import FEATURE_HEADER, is_feature, is_known
from phenotax.io.text.grid import Grid, clean, filled, usual
from phenotax.io.text.opening import NotATable
from phenotax.io.text.values import read_columns
from phenotax.taxa.names import parse_lineage
from phenotax.taxa.ranks import RANK_NAMES

LINEAGE_HEADER = re.compile(
    r"#?(?:taxon|(?:consensus[ _.]?)?(?:taxonomy|lineage)|classification)", re.IGNORECASE
)
_ANNOTATION = re.compile(
    r"(?:ncbi|clade)?[ _.]?tax(?:onomy)?[ _.]?id|confidence|length|identity", re.IGNORECASE
)
_NAMES_IDS = re.compile(r"id|otu|sv|name|feature|cluster|num|row|^#|^(?:x|no\.?|unnamed: 0)$", re.IGNORECASE)
_NO_HEADING = re.compile(r"#?$|# |#q2:")
_NOTE = re.compile(r"\*|(?:notes?|source)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where things are in a grid.

    Attributes:
        header: A name for each column; all empty if the file has no header.
        body: The rows of data.
        names: The column that names the rows.
        numeric: The columns of values.
        text: The other columns that hold anything.
        about: Rows above the data that say something of each column, such as its class.
        unnamed: "rows" or "columns" if those are samples that have no IDs.
    """

    header: list[str]
    body: Grid
    names: int
    numeric: list[int]
    text: list[int]
    about: list[list[str]]
    unnamed: str = ""


def find_layout(grid: Grid, sample_hint: Collection[str] = ()) -> Layout:
    """Look past titles, comments and rows of units, and sort the columns into names, numbers and text."""
    spread = sorted({*range(len(grid) - 1, 0, -max(1, len(grid) // 12)), len(grid) - 1})
    rows = [row for row in (filled(grid.row(i)) for i in spread) if len(row) > 1]
    counts = [len(list(filter(NUMBER.fullmatch, row))) for row in rows]
    if not any(counts):
        raise NotATable(
            f"{grid.source} has no rows of numbers, so it isn't a table of abundances. A metadata sheet goes "
            "after --metadata, and a taxonomy after --taxonomy."
        )
    width = usual(len(row) for row, count in zip(rows, counts, strict=True) if count)
    header, about, body, unnamed = _top(grid, width, usual(filter(None, counts)), sample_hint)
    # In the body, # starts a comment only on a line that isn't a row of the table.
    comments = {i for i, line in enumerate(body.lines) if line.lstrip(' "').startswith("#")}
    body = body.only(i for i in range(len(body)) if i not in comments or len(filled(body.row(i))) >= width)
    body = _without_footnotes(body)
    if not body:
        raise NotATable(f"{grid.source} has a header but no rows of data.")
    rows = [body.row(i) for i in range(0, len(body), max(1, len(body) // (8 if width > 500 else 40)))]
    width = max(len(header), width)
    header += [""] * (width - len(header))
    cells = [[row[j] for row in rows if j < len(row) and row[j]] for j in range(width)]
    used = [j for j in range(width) if header[j] or cells[j]]
    text = [j for j in used if is_annotation(header[j]) or _is_text(cells[j])]
    names = _name_column(header, cells, text)
    if names and {0, names} <= set(text) and _groups_the_rows(header, body, names):
        names = 0
    row_numbers = [0] if header[0].lower() in ("", "#", "x", "no", "no.", "unnamed: 0") else []
    numeric = sorted(set(used) - {names, *text, *row_numbers})
    if not numeric:
        raise NotATable(f"{grid.source} has no columns of numbers, so it isn't a table of abundances.")
    if _lacks_ids(header, cells, names, numeric):
        numeric = numeric if names in text else sorted([names, *numeric])
        return Layout(header, body, names, numeric, text, about, "rows")
    return Layout(header, body, names, numeric, [j for j in text if j != names], about, unnamed)


def _top(
    grid: Grid, width: int, numbers: int, hint: Collection[str]
) -> tuple[list[str], list[list[str]], Grid, str]:
    """The header, the rows of metadata around it, the body, and "columns" if no row holds their IDs."""
    rows = _rows_above_taxa(grid, width)
    if len(rows) > 1:
        row, end = max(rows, key=lambda i: _merit(grid, i, rows[i], hint)), max(rows)
        header = _header(grid, row, rows[row], width)
    else:
        row, headed = _header_row(grid, width, numbers, hint)
        header = _header(grid, row, grid.head[row], width) if headed else []
        last = grid.row(len(grid) - 1)
        below = takewhile(
            lambda x: _is_about_columns(x) and not _is_unmeasured(x, last), grid.head[row + 1 :]
        )
        end = row + len(list(below))
        rows = {i: cells for i, cells in enumerate(grid.head[: end + 1]) if i >= row or len(cells) == width}
    is_classes = len(header) > 4 and 2 * len(set(header[1:])) < len(header) and all(header)
    unnamed = is_classes and not is_header(header[0]) and names_taxa(grid.below(end))
    about = [
        cells
        for i, cells in rows.items()
        if (unnamed or i != row) and not is_preamble(cells) and not _NO_HEADING.match(cells[0])
    ]
    return header, about, grid.below(end), "columns" if unnamed else ""


def _rows_above_taxa(grid: Grid, width: int) -> dict[int, list[str]]:
    """The rows down to the last one of words, in a table that has taxa down its side. MetAML has over 200."""
    firsts = (clean(grid.split(line, 1)[0]) for line in grid.lines[:1000])
    start = next((i for i, name in enumerate(firsts) if i and is_feature(name) and name[:1] != "#"), 0)
    if start < 2 or not names_taxa(grid.below(start - 1)):
        return {}
    rows = {i: cells for i in range(start) if len(cells := filled(grid.row(i))) > width / 2}
    rows = {i: cells for i, cells in rows.items() if not is_preamble(cells)}
    worded = [
        i
        for i, cells in rows.items()
        if _is_text(cells[1:])
        or all(map(is_gap, cells[1:]))
        or is_header(cells[0])
        or PEOPLE.search(cells[0])
    ]
    # Below the last of those, only the audit can tell a taxon with an odd name from an age.
    return {i: cells for i, cells in rows.items() if worded and i <= worded[-1]}


def _merit(grid: Grid, i: int, row: list[str], hint: Collection[str]) -> tuple[int, ...]:
    """How well a row would serve as the header."""
    names = set(row[1:])
    says_samples = "sample" in row[0].lower() and is_header(row[0]) and 2 * len(names) >= len(row)
    # In a narrow table, a title can be as wide as the header, but stands apart from the data.
    adjoins = grid.numbers[i + 1] == grid.numbers[i] + 1 and not row[0].startswith("# ")
    worded = not any(map(_is_number, row[1:3]))
    unique, known = len(names) == len(row) - 1, len(names.intersection(hint))
    return says_samples, unique, known, is_header(row[0]), bool(PEOPLE.search(row[0])), worded, adjoins


def _lacks_ids(header: list[str], cells: list[list[str]], names: int, numeric: list[int]) -> bool:
    """Whether taxa head the columns, and the one that would name the rows is a taxon too, or the classes."""
    is_taxon = all(map(_is_number, cells[names])) and not is_header(header[names]) and is_known(header[names])
    is_classes = len(cells[names]) >= max(4, 2 * len(set(cells[names]))) and not is_header(header[names])
    spread = numeric[:: 1 + len(numeric) // 50]
    return (is_taxon or is_classes) and 2 * sum(is_known(header[j]) for j in spread) > len(spread)


def like_a_table(grid: Grid) -> float:
    """Ranks a workbook's sheets: any that has taxa and several numbers a row, then by how many numbers."""
    numbers = sum(_is_number(cell) for row in grid.head for cell in row[1:]) / len(grid.head)
    return math.inf if numbers > 1 and names_taxa(grid) else numbers * len(grid)


def names_taxa(grid: Grid) -> bool:
    """Whether taxa or OTUs stand along the side or the top."""
    sides = [[cell for row in grid.head for cell in row[j : j + 1]] for j in (0, 1)]
    return any(4 * sum(map(is_feature, names)) > len(names) for names in sides + grid.head[:3])


def _without_footnotes(body: Grid) -> Grid:
    """Drop remarks below the table. A last row that merely lacks its numbers is damaged data, and stays."""
    end = len(body)
    for i in range(len(body) - 1, 0, -1):
        if len(cells := [cell for cell in body.row(i) if cell]) > 2 or any(map(_is_number, cells)):
            break
        if body.numbers[i] > body.numbers[i - 1] + 1 or any(map(_NOTE.match, cells)):
            end = i
    return body.only(range(end))


def _is_number(cell: str) -> bool:
    return cell.isdigit() or bool(NUMBER.fullmatch(cell))


def _is_text(cells: list[str]) -> bool:
    """Whether a column holds words. One with some numbers is a damaged column of values."""
    if not cells or (_is_number(cells[0]) and _is_number(cells[-1])):
        return False
    words = sum(not _is_number(cell) and not is_gap(cell) for cell in cells)
    return words > 3 * sum(map(_is_number, cells))


def is_annotation(name: str) -> bool:
    """Whether a heading names a column that describes features, even if it holds numbers."""
    return name.lower() in RANK_NAMES or bool(LINEAGE_HEADER.fullmatch(name) or _ANNOTATION.fullmatch(name))


def is_preamble(row: list[str]) -> bool:
    """Whether a row reads as a detail of the export, such as 'Date:' and its value."""
    return not row or row[0].endswith(":")


def _header_row(grid: Grid, width: int, numbers: int, hint: Collection[str]) -> tuple[int, bool]:
    """The header's row, or the row before the data and False where there is no header."""
    head = grid.head
    full = [i for i, row in enumerate(head) if sum(map(bool, row)) >= numbers - 1 and not is_preamble(row)]
    wide = [i for i in full if len(head[i]) >= min(width, max(2, numbers))]
    first = next((i for i in wide if any(map(_is_number, head[i]))), None)
    if first is None:
        raise NotATable(f"{grid.source} has no header with rows of numbers below it.")
    above = [i for i in wide if i < first and (width > 2 or not _lacks_values(head[i]))]
    if FEATURE_HEADER.fullmatch(head[first][0]):  # The sample IDs are numbers.
        return first, True
    if not above and width == 2 and first and re.fullmatch(r"[^#\s]+", "\t".join(head[first - 1])):
        return (first, True) if is_header(head[first][0]) else (first - 1, True)  # R's header of one name
    if not above:
        is_data = parse_lineage(head[first][0]) or (width == 2 and not is_header(head[first][0]))
        return (wide[0] - 1, False) if is_data else (first, True)
    return max(above, key=lambda i: _merit(grid, i, head[i], hint)), True


def _lacks_values(row: list[str]) -> bool:
    return all(map(is_gap, row[1:]))


def _header(grid: Grid, row: int, cells: list[str], width: int) -> list[str]:
    header = list(cells)
    if len(header) == width > 2 and all(map(_is_number, header)):
        raise InputError(
            f"{grid.source} has no header: its first line is all numbers. Add a first line that names its "
            f"{width:,} columns, and a first column that names the rows."
        )
    if len(header) != width - 1 or is_header(header[0]):
        return header
    if len(grid.split(grid.lines[row])) < len(grid.split(grid.lines[-1])):
        return ["", *header]  # R's write.table has no cell above the row names.
    if header[0]:
        raise InputError(
            f"{grid.source}: the header has {len(header):,} names for {width:,} columns. Name every column."
        )
    return header


def _is_about_columns(row: list[str]) -> bool:
    """Whether a row below the header gives units or groups. One of missing values is damaged data."""
    if any(map(_is_number, row[1:])) or not row:
        return False
    if row[0][:1] in ("", "#"):
        return True
    # Beside one sample, a single word could be a slip in a taxon's cell, so the row's name has to be plain too.
    is_telling = len(row) > 2 or (row[0].isalpha() and not is_known(row[0]))
    return is_telling and not _lacks_values(row) and not parse_lineage(row[0])


def _is_unmeasured(row: list[str], usual: list[str]) -> bool:
    """Whether a row has ND or NA wherever a usual one has numbers, as the first of a long table may."""
    cells = [row[j] if j < len(row) else "" for j in range(1, len(usual)) if _is_number(usual[j])]
    return bool(cells) and row[0][:1] not in ("", "#") and all(cell and is_gap(cell) for cell in cells)


def is_header(cell: str) -> bool:
    """Whether a cell is a usual heading for a column of sample or feature IDs."""
    return bool(cell.strip("# ")) and bool(FEATURE_HEADER.fullmatch(cell) or ID_HEADER.fullmatch(cell))


def _only_describes(cells: list[str], first: list[str]) -> bool:
    """Whether a column groups the rows that the first one names, or has gaps, as pathways and HMDB's IDs do."""
    is_coarse = 2 * len(set(cells)) <= len(set(first)) or len(cells) < 0.9 * len(set(first))
    return is_coarse and not any(map(is_known, cells))


def _groups_the_rows(header: list[str], body: Grid, column: int) -> bool:
    """Whether a column of features repeats where the first doesn't, as pathways do beside KOs."""
    if not FEATURE_HEADER.fullmatch(header[column]) or is_annotation(header[0]):
        return False
    first, own = read_columns(body, [0, column])
    return len(set(own)) < len(set(first)) == len(first) and not any(map(is_known, own[:50]))


def _name_column(header: list[str], cells: list[list[str]], text: list[int]) -> int:
    """The column that names the rows: one headed as IDs, or else the first of distinct words."""
    # A database's IDs, which only some of the rows have, can't name them.
    rows = max(map(len, cells))
    distinct = [j for j in text if len(set(cells[j])) == len(cells[j]) >= (0.9 * rows if j else 0)]
    # Further in, numbers under a bare 'sample' are that sample's values, unless nothing else names the rows.
    ends = [
        j for j in (*range(len(header))[1:3], len(header) - 1) if not distinct or "id" in header[j].lower()
    ]
    named = [j for j in (0, *text, *ends) if is_header(header[j]) and cells[j]]
    if 0 in text and len(cells[0]) == rows:
        named = [j for j in named if not _only_describes(cells[j], cells[0])]
    if PEOPLE.search(header[0]) and len(set(cells[0])) == len(cells[0]):
        named.append(0)
    if found := [j for j in named + distinct if not is_annotation(header[j])]:
        return found[0]
    if text == [1] == distinct and not header[0] and cells[0][:1] in (["0"], ["1"]):
        return 1  # After R's or pandas' row numbers
    if text and not cells[0]:
        return text[-1]
    if not text or 0 in text or not header[0]:
        return 0
    # Lineages stand last, and the numbers in the first column are either IDs or a sample's.
    is_sample = len({re.sub(r"\d+", "0", name) for name in header[:2]}) == 1
    are_ids = len(set(cells[0])) == len(cells[0]) and (
        _NAMES_IDS.search(header[0]) or (text[-1] not in distinct and not is_sample)
    )
    return 0 if are_ids else text[-1]
