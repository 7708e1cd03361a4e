"""The one place that splits text into rows and cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, repeat

from phenotax.data.numerals import NUMBER
from phenotax.errors import InputError

# What a spreadsheet would run as a formula. An apostrophe before it keeps it as text.
FORMULA = re.compile(r"'*[=+\-@\t\r].", re.DOTALL)
HEAD = 60
NARROW = 12  # Columns of one sample's profile, of which a folder may hold thousands
PADDING = " \t\n\0"


def clean(cell: str) -> str:
    """A cell without padding, or the apostrophe that guards a formula."""
    cell = cell.strip(PADDING)
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def cleaned_cells(cells: list[str]) -> list[str]:
    """`clean` for many cells. Without an apostrophe it is only stripping, which is far quicker."""
    return list(map(clean, cells) if "'" in "".join(cells) else map(str.strip, cells, repeat(PADDING)))


def filled(cells: list[str]) -> list[str]:
    """A row without the empty cells at its end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def usual(numbers: Iterable[int]) -> int:
    """The commonest number, and the largest of those that tie."""
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=0)


@dataclass(frozen=True)
class Grid:
    """The rows of a text file or spreadsheet, left as lines until a reader asks for cells.

    Attributes:
        source: The file, as messages name it.
        lines: The rows that aren't empty.
        numbers: The line number of each.
        delimiter: What separates cells.
        name: The sheet's name, in a workbook of several.
    """

    source: str
    lines: list[str]
    numbers: list[int] | range
    delimiter: str
    name: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, i: int) -> list[str]:
        """One row's cleaned cells."""
        return cleaned_cells(self.split(self.lines[i]))

    def split(self, line: str, maximum: int = -1) -> list[str]:
        """A line's cells as written. After `maximum` of them, the rest may be left unsplit."""
        return _split(line, self.delimiter, maximum)

    @cached_property
    def head(self) -> list[list[str]]:
        """The first rows, without empty cells at their ends: enough to recognise a format."""
        maximum = HEAD if len(self.lines[-1]) < 20_000 else 12
        return [filled(self.row(i)) for i in range(min(len(self), maximum))]

    def find(self, *names: str) -> int | None:
        """The first row of the head that has all these cells, ignoring case, spacing and a leading #."""
        # Every reader looks for its header, so rows are split only if their text has the names.
        if not all(name in self._head_text for name in names):
            return None
        rows = enumerate(self.head)
        return next(
            (i for i, cells in rows if set(map(heading, cells[:20] + cells[-20:])) >= set(names)), None
        )

    @cached_property
    def _head_text(self) -> str:
        return heading(
            "\n".join(
                line if len(line) < 20_000 else line[:10_000] + line[-10_000:] for line in self.lines[:HEAD]
            )
        )

    @cached_property
    def columns(self) -> list[list[str]] | None:
        """Every column as written, from one split, if the grid is small and even and has no quotes."""
        width = self.lines[0].count(self.delimiter) + 1 if self.lines else 0
        if not 0 < width <= NARROW or len(self) > 100_000 or self.delimiter == " ":
            return None
        text = f"{self.delimiter}\n{self.delimiter}".join(self.lines)
        cells = [] if '"' in text else text.split(self.delimiter)
        # A line break is now a cell between rows, and is in its place only if they all have one width.
        if (
            len(cells) != len(self) * (width + 1) - 1
            or cells[width :: width + 1].count("\n") != len(self) - 1
        ):
            return None
        return [cells[j :: width + 1] for j in range(width)]

    def places(self, row: int, *names: str) -> list[int]:
        """The columns that have these names in a row given by `find`."""
        header = list(map(heading, self.head[row]))
        return [header.index(name) for name in names]

    def only(self, rows: Iterable[int]) -> "Grid":
        """These rows."""
        rows = list(rows)
        return replace(self, lines=[self.lines[i] for i in rows], numbers=[self.numbers[i] for i in rows])

    def below(self, row: int) -> "Grid":
        """The rows after this one."""
        if row not in self._bodies:  # Kept, so that a reader that looks twice splits the rows once.
            self._bodies[row] = replace(self, lines=self.lines[row + 1 :], numbers=self.numbers[row + 1 :])
        return self._bodies[row]

    @cached_property
    def _bodies(self) -> dict[int, "Grid"]:
        return {}

    def fitted(self, i: int, width: int, minimum: int = 0) -> list[str]:
        """A row's cells as written, padded to the width. It must have `minimum` cells, and none beyond."""
        cells = self.split(self.lines[i])
        if len(cells) == width:
            return cells
        if len(cells) < minimum or any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{self.source}, line {self.numbers[i]}: the row {clean(cells[0])[:60]!r} has {len(cells):,} cells "
                f"where {width:,} are expected. The file may be cut short, or a name may hold the separator."
            )
        return cells[:width] + [""] * (width - len(cells))


def heading(cell: str) -> str:
    """A header cell as profilers spell theirs."""
    return cell.lstrip("# ").lower().replace(" ", "_")


def to_grid(text: str, source: str) -> Grid:
    """Split text into rows, and find what separates their cells."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.rstrip("\n").split("\n")
    delimiter = _delimiter(lines)
    numbers: list[int] | range = range(1, len(lines) + 1)
    if '"' in text and any(line.count('"') % 2 for line in lines):
        lines, numbers = _join_quoted(lines, delimiter)
    padding = f' \t\0"`{delimiter}'
    grid = Grid(source, lines, numbers, delimiter)
    if "`" not in text and all(map(str.rstrip, lines, repeat(padding))):
        return grid
    return grid.only(i for i, line in enumerate(lines) if line.rstrip(padding) and line[:3] != "```")


def _split(line: str, delimiter: str, maximum: int = -1) -> list[str]:
    separator = None if delimiter == " " else delimiter
    if '"' in line:
        # R quotes only the name that starts a row, and the numbers after it split far faster without csv.
        end = line.find(delimiter, line.rfind('"'))
        quoted, rest = (line, []) if end < 0 else (line[:end], line[end + 1 :].split(separator, maximum))
        with suppress(csv.Error):  # A quote mark that encloses no cell is part of a name.
            reader = csv.reader(
                [quoted], delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True
            )
            return next(reader) + rest
    return line.split(separator, maximum) or [""]


def _join_quoted(lines: list[str], delimiter: str) -> tuple[list[str], list[int]]:
    """Rejoin rows that have a line break inside a quoted cell."""
    opens = re.compile(rf'(?:^|{delimiter})"(?:[^"]|"")*+$')
    closes = re.compile(rf'(?:[^"]|"")*+"(?:{delimiter}|$)')
    rows, numbers = [], []
    start = 0
    while start < len(lines):
        end = start
        while opens.search("\n".join(lines[start : end + 1])):
            ahead = range(end + 1, min(end + 20, len(lines)))
            last = next((i for i in ahead if '"' in lines[i].replace('""', "")), None)
            if last is None or not closes.match(lines[last]):
                break
            end = last
        rows.append("\n".join(lines[start : end + 1]))
        numbers.append(start + 1)
        start = end + 1
    return rows, numbers


def _delimiter(lines: list[str]) -> str:
    """The separator that gives the most rows one width. Lineages hold semicolons, and numbers commas."""
    sample = [line for line in lines[:HEAD] if line.strip(" \t,;")]
    sample = [line for line in sample if not line.startswith("#") or line is sample[-1]][:25]
    tabbed = sum("\t" in line for line in sample)
    if 2 * tabbed > len(sample):
        return "\t"

    def merit(delimiter: str) -> tuple[int, int, float]:
        rows = [_split(line, delimiter) for line in sample]
        width = usual(len(row) for row in rows if len(row) > 1)
        even = [
            row for i, row in enumerate(rows) if len(row) == width or (i == 0 and len(row) == width - 1 > 1)
        ]
        cells = [cell.strip() for row in even for cell in row[-20:]]
        # A title's comma can make up for a header that has none, but leaves a gap among the rows.
        breaks = sum(len(one) == width != len(other) for one, other in pairwise(rows))
        return len(even), -breaks, sum(bool(NUMBER.fullmatch(cell)) for cell in cells) / max(1, len(cells))

    merits = {delimiter: merit(delimiter) for delimiter in "\t;,"}
    best = max(merits, key=merits.__getitem__)
    # R's write.table separates with spaces. Names hold spaces too, so they win only if nothing else gives numbers.
    (even, _, numeric), (even_by_spaces, _, numeric_by_spaces) = merits[best], merit(" ")
    only_spaces_work = even == 0 or (numeric == 0 and numeric_by_spaces > 0)
    return " " if even_by_spaces > even and only_spaces_work else best
