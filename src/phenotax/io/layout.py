"""Finding the numbers and their margins in a table that a person laid out, whichever way round it is."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import pandas as pd

from phenotax.data.cells import is_gap
from phenotax.data.identifiers import PEOPLE
from phenotax.data.metadata import heading_key
from phenotax.data.numerals import NUMBER
from phenotax.errors import InputError
from phenotax.io.headings import (
    PLACE_HEADERS,
    find_header,
    is_feature_figure,
    is_header,
    is_taxonomic,
    wide_rows,
    words_of,
)
from phenotax.io.naming import keyed
from phenotax.io.organisms import Sign, is_word, pattern_of, sign_of, spread
from phenotax.io.parts import Column, Draft, Frame
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid, filled, usual
from phenotax.io.text.opening import NotATable
from phenotax.io.text.values import Body, as_text, read_columns, read_numbers
from phenotax.notices.notice import Notice

# So many rows show what each column holds. Fewer do where lines are long, and slow to split.
SAMPLED, SAMPLED_IF_LONG, LONG_LINE = 40, 8, 2000
# A run of columns is the table's main block if it has this share of the numbers.
MAIN_BLOCK = 2 / 3
_ROW_NUMBERS = re.compile(r"|#|x|no\.?|unnamed: 0|row.*|.*num(?:ber)?|.*(?<![a-z])id|cluster", re.IGNORECASE)
_REMARK = re.compile(r"\*|(?:notes?|source)\b", re.IGNORECASE)


class Layout(NamedTuple):
    """Where things are in a part.

    Attributes:
        header: A heading for each column.
        body: The rows of data.
        text: The columns that hold words.
        numeric: The other columns that hold anything.
        above: Rows that say something of each column, such as its class.
        index: A frame's row names.
    """

    part: Grid | Frame
    header: list[str]
    body: Body
    text: list[int]
    numeric: list[int]
    above: Sequence[list[str]] = ()
    index: Sequence[Column] = ()  # type: ignore[assignment]

    def columns(self, places: Sequence[int]) -> list[Column]:
        """Any row names, and the text of these columns."""
        return [
            *self.index,
            *zip([self.header[j] for j in places], read_columns(self.body, places), strict=True),
        ]


def layout_of(part: Grid | Frame) -> Layout:
    """Find the header, and sort the columns into words and numbers."""
    return _of_grid(part) if isinstance(part, Grid) else _of_frame(part)


def draft_of(layout: Layout, request: Request) -> Draft:
    """The numbers, with the names and remarks along their two sides."""
    part, header = layout.part, layout.header
    margin, notes = _margin(layout, request)
    if not (block := sorted(set(layout.numeric).difference(margin))):
        raise no_numbers(part.source)
    values, written = read_numbers(layout.body, len(header), block)
    are_peaks = any(place.fullmatch(name) for name in header[:100] for place in PLACE_HEADERS.values())
    rows = keyed(layout.columns(margin), len(layout.body), request, are_peaks)
    tiers = [(rows.index.name, [header[j] for j in block])]
    tiers += [_tier(row, len(header), margin, block) for row in layout.above]
    columns = keyed([tier for tier in tiers if any(tier[1])] or tiers[:1], len(block), request)
    apart = frozenset(columns.index[_apart(list(columns.index), block, layout.text)])
    draft = Draft(
        part.source, "table", values, rows, columns, is_oriented=False, written=written, apart=apart
    )
    if isinstance(part, Frame):
        return replace(draft, format=part.format, usually_rows=part.usually_rows).noting(*notes)
    return replace(draft, format="OTU table" if header[0] == "#OTU ID" else "table").noting(*notes)


def no_numbers(source: str) -> NotATable:
    return NotATable(
        f"{source} has no columns of abundances. If it is a metadata sheet or a taxonomy,"
        " give it as --metadata or --taxonomy."
    )


def _of_frame(part: Frame) -> Layout:
    frame, header = part.cells, list(map(as_text, part.cells.columns))
    others = [j for j, kind in enumerate(frame.dtypes) if not pd.api.types.is_numeric_dtype(kind)]
    cells = zip(others, read_columns(frame.iloc[:: 1 + len(frame) // SAMPLED], others), strict=True)
    text = [j for j, own in cells if _is_text(own) or isinstance(frame.dtypes.iloc[j], pd.CategoricalDtype)]
    names = [] if isinstance(frame.index, pd.RangeIndex) else part.row_names()
    return Layout(part, header, frame, text, sorted(set(range(len(header))).difference(text)), index=names)


def _of_grid(grid: Grid) -> Layout:
    count = SAMPLED if len(grid.lines[-1]) < LONG_LINE else SAMPLED_IF_LONG
    rows = [filled(grid.row(i)) for i in spread(range(len(grid) - 1, -1, -1), count)]
    rows = [row for row in rows if len(row) > 1 and any(map(_is_number, row))]
    width = usual(map(len, rows))
    cells = [
        [row[j] for row in rows if j < len(row) and row[j]] for j in range(max(map(len, rows), default=0))
    ]
    text = [j for j, own in enumerate(cells) if _is_text(own)]
    numbers = [j for j, own in enumerate(cells) if any(map(_is_number, own)) and not _is_text(own)]
    if not numbers or not (wide := wide_rows(grid, min(width, numbers[-1] + 1))):
        raise no_numbers(grid.source)
    # The first column may number the rows.
    judged = spread([j for j in numbers if j] or numbers)
    over = [[row[j] for j in judged if j < len(row)] for row in grid.head]
    worded = [i for i, row in enumerate(grid.head) if _is_text(over[i]) and not _is_taxon(row[0])]
    rivals = [i for i in wide if any(map(_is_word, over[i])) and grid.head[i][0]][:1]
    rivals += [i for i in wide if i in worded or is_header(grid.head[i][0])]
    # Instruments' exports describe the samples in rows that start further right, and then comes the header.
    first = next((i for i, row in enumerate(grid.head) if any(row[:2])), 0)
    is_below_tiers = first > wide[0] and not any(map(_is_number, over[first]))
    start, header = find_header(grid, [first] if is_below_tiers else sorted({wide[0], *rivals}), width)
    if _is_data(header, width):
        if width > 2:
            raise InputError(
                f"{grid.source} has no header. Add a first line that names its {width:,} columns."
            )
        start, header = start - 1, ["", "value"]
    if len(header) < width:
        raise InputError(
            f"{grid.source}: the header has {len(header):,} names for {width:,} columns. Name each."
        )
    # Below the header, a row of classes has one name and a row of units none. Any other is data, however faulty.
    names = [sum(bool(row[j]) for j in text if j < len(row)) for row in grid.head]
    later = {i for i in range(start + 1, len(over)) if not names[i] and not any(map(_is_number, over[i]))}
    later |= {i for i in worded if i > start and (names[i] < 2 or grid.head[i][0][:1] == "#")}
    tiers = {i for i in wide if i < start} | later
    body = _data(grid.only(i for i in range(start + 1, len(grid)) if i not in tiers), width)
    above = [grid.head[i] for i in sorted(tiers) if any(grid.head[i])]
    above = [row for row in above if not row[0].startswith(("# ", "#q2:"))]
    used = {j for j, name in enumerate(header) if name or any(cells[j : j + 1])}
    return Layout(grid, header, body, sorted(used.intersection(text)), sorted(used.difference(text)), above)


def _is_data(row: list[str], width: int) -> bool:
    """Whether the first row holds numbers as those below it do. Samples may be numbered, but under a heading."""
    cells = filled(row)
    if is_header(cells[0]) or not cells[0] or len(cells) < 2 or any(map(_is_word, cells[1:])):
        return False
    return width == 2 or _is_number(cells[0]) or _is_taxon(cells[0])


def _data(body: Grid, width: int) -> Grid:
    """The rows without comments and footnotes. A last row that merely lacks its numbers is damaged, and stays."""
    end = len(body)
    for i in range(len(body) - 1, 0, -1):
        if len(cells := [cell for cell in body.row(i) if cell]) > 2 or any(map(_is_number, cells)):
            break
        if body.numbers[i] > body.numbers[i - 1] + 1 or any(map(_REMARK.match, cells)):
            end = i
    comments = {i for i, line in enumerate(body.lines) if line.lstrip(' "').startswith("#")}
    body = body.only(i for i in range(end) if i not in comments or len(filled(body.row(i))) >= width)
    if not body:
        raise NotATable(f"{body.source} has a header but no rows of data.")
    return body


def _margin(layout: Layout, request: Request) -> tuple[list[int], tuple[Notice, ...]]:
    """The columns that describe the rows: those of words, and those of numbers that serve as names."""
    header, numeric = layout.header, layout.numeric
    headed = [j for j in numeric if is_taxonomic(header[j]) or (len(numeric) > 1 and is_header(header[j]))]
    # A row above the header may have its own name in the last column before the samples.
    last = min((next(j for j, cell in enumerate(row) if cell) for row in layout.above), default=0)
    before = range(last + 1 if last and (last in layout.text or is_feature_figure(header[last])) else 0)
    margin, heading = sorted({*layout.text, *headed, *set(numeric).intersection(before)}), header[0]
    is_named = heading_key(heading) in map(heading_key, request.roles.aside) and not PEOPLE.search(heading)
    if 0 in margin or 0 not in numeric or is_named or _is_taxon(heading) or request.lists_feature(heading):
        return margin, ()
    is_key = _ROW_NUMBERS.fullmatch(words_of(heading)) or PEOPLE.search(heading)
    if is_key or PLACE_HEADERS["m/z"].fullmatch(heading):
        return [0, *margin], ()
    *others, (_, cells) = layout.columns([*margin, 0])
    is_one_more = request.lists_sample(heading) or _is_in_series(heading, set(map(pattern_of, header[1:2])))
    are_ids = len(set(cells)) == len(cells) and all(cell.isdigit() or _is_word(cell) for cell in cells)
    if is_one_more or not are_ids or any(len(set(other)) == len(other) for _, other in others):
        return margin, ()
    return [0, *margin], (Notice("names-are-numbers", column=heading),)


def _tier(row: list[str], width: int, margin: list[int], block: list[int]) -> Column:
    """A row's name, which stands in the corner or just before the samples, and its cells over the numbers."""
    row = row + [""] * (width - len(row))
    return next((row[j] for j in margin if row[j]), ""), [row[j] for j in block]


def _apart(names: list[str], block: list[int], text: list[int]) -> list[int]:
    """The numbers that text parts from the main block, unless they are named as the block's are."""
    if not text or text[-1] < block[0] or block[-1] < text[0]:
        return []
    runs = [list(run) for _, run in groupby(range(len(block)), lambda k: sum(j < block[k] for j in text))]
    sizes = [sum(not is_feature_figure(names[k]) for k in run) for run in runs]
    main = runs.pop(sizes.index(max(sizes)))
    patterns = {pattern_of(names[k]) for k in spread(main)}
    others = [k for run in runs for k in run if not _is_in_series(names[k], patterns)]
    return others if max(sizes) >= MAIN_BLOCK * sum(sizes) else []


def _is_in_series(name: str, patterns: set[str]) -> bool:
    return not is_word(name) and pattern_of(name) in patterns


def _is_taxon(name: str) -> bool:
    return sign_of(name) <= Sign.MICROBE


def _is_number(cell: str) -> bool:
    return cell.isdigit() or bool(NUMBER.fullmatch(cell))


def _is_word(cell: str) -> bool:
    return not _is_number(cell) and not is_gap(cell)


def _is_text(cells: list[str]) -> bool:
    """Whether cells are mostly words. Numbers with a few words among them are damaged values."""
    return not all(map(str.isdigit, cells)) and sum(map(_is_word, cells)) > sum(map(_is_number, cells))
