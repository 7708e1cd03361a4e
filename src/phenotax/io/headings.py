"""What a column's heading says, and which row of a file holds the headings."""

import re
from collections.abc import Sequence
from itertools import takewhile, zip_longest

import pandas as pd

from phenotax.data.identifiers import ID_HEADER
from phenotax.data.metadata import distinct
from phenotax.data.numerals import NUMBER
from phenotax.errors import InputError
from phenotax.io.text.grid import Grid, filled, usual
from phenotax.taxa.ranks import RANK_NAMES


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_FUNCTIONS = r"pathway|gene(?:[ _]family)?|reaction|function|ko|subsystem(?: \d)?"
_OF_IDS = r"(?:[ _.-]?(?:ids?|names?)| HUMAnN .*)?"
FUNCTION_HEADER = _any_case(rf"#?\s*(?:{_FUNCTIONS}){_OF_IDS}")
FEATURE_HEADER = _any_case(
    r"#?\s*(?:features?|z?otus?|asvs?|taxon|taxa|taxonomy|tax|clade|lineage|species|genus|seq|sequence"
    rf"|classification|metabolites?|compounds?|analytes?|biochemical|{_FUNCTIONS}){_OF_IDS}"
)
LINEAGE_HEADER = _any_case(r"#?(?:taxon|(?:consensus[ _.]?)?(?:taxonomy|lineage)|classification)")
NAME_HEADER = _any_case(r"(?!.*(?:sample|file)).*(?:name|identity).*|metabolite|compound|biochemical")
# A heading with a digit is likelier a sample's, as RT_1 is.
PLACE_HEADERS = {
    "m/z": _any_case(r"(?:\D*[\W_])?(?:m[/._ ]?z(?:med)?|mass)(?:[\W_]\D*)?"),
    "RT": _any_case(r"(?:\D*[\W_])?(?:rt(?:med)?|retention)(?:[\W_]\D*)?"),
}
# A heading's unit, as in 'abundance (%)'. After a number it is part of a name, such as 'DSS 2%'.
PERCENT = _any_case(r"[ _]*[(\[]?(?:(?<!\d)(?<!\d )%|(?<![a-z])percent(?:ages?)?)[)\]]?$")
# Says what the numbers are, and not whose they are.
VALUE_HEADER = _any_case(
    r"(?:(?:read[ _.]?)?counts?|reads|(?:rel(?:ative)?[ _.]?)?abund(?:ance)?|value|percent(?:age)?|fraction"
    r"|freq(?:uency)?|proportion|(?:peak[ _.]?)?area|intensity|concentration|results?)[ _]*(?:[(\[]?%[)\]]?)?"
)
# A number that is recorded of each sample, in any field
SAMPLE_FIGURE = _any_case(
    r"#?(?:age|sex|gender|bmi|weight|height|group|class|label|status|disease|diagnosis|treatment|condition|batch"
    r"|time(?:point)?|day|week|visit|shannon|simpson|chao1|richness|(?:sequencing.)?depth|library.size|sum(?: of .*)?"
    r"|(?:grand.)?total(?:.(?:reads|counts?|abundance))?|mean|average)"
)
_FEATURE_FIGURE = _any_case(
    r"(?<![a-z])(?:totals?|sum|mean|average|avg|median|sd|se|sem|std(?:ev)?|variance|cv|rsd|min|max|percent(?:age)?"
    r"|prevalence|[pq].?val(?:ue)?|p.?adj|fdr|fc|fold|score|length|size|identity|confidence|consensus|completeness"
    r"|contamination|mass|m.?z(?:med|min|max)?|rt(?:med|min|max)?|retention|mw|charge|ppm|npeaks|(?:tax)?id)(?![a-z])"
)
# Some headings of a true header may be alike.
MIN_DISTINCT = 0.8


def words_of(heading: str) -> str:
    """A heading with its camel case parted, and without the digits of terms such as log2 and MS2."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:log[ _]?(?:2|10)|(?<![a-z])ms[12]\b)", " ", heading)


def is_feature_figure(heading: str) -> bool:
    """Whether a heading names a number that is worked out or recorded for each feature, such as a mean or a mass."""
    return bool(_FEATURE_FIGURE.search(words_of(heading)))


def is_header(cell: str) -> bool:
    """Whether a cell is a usual heading for a column of sample or feature IDs."""
    bare = cell.strip("# ")
    return bool(
        bare and (FEATURE_HEADER.fullmatch(cell) or ID_HEADER.fullmatch(cell) or bare.lower() == "name")
    )


def heads_samples(heading: str) -> bool:
    """Whether a sheet's column is likely to hold sample IDs."""
    return bool(heading and ID_HEADER.fullmatch(heading)) or "sample" in heading.lower()


def is_taxonomic(heading: str) -> bool:
    """Whether a heading is that of a rank or of lineages."""
    return heading.lower() in RANK_NAMES or bool(LINEAGE_HEADER.fullmatch(heading))


def wide_rows(grid: Grid, width: int) -> list[int]:
    """The first rows that have about so many cells, as titles, comments and details such as 'Date:' don't."""

    def is_wide(row: list[str]) -> bool:
        if not row or row[0].endswith(":") or len(row) < width - 1:
            return False
        is_remark = row[0].startswith("# ") or (len(row) == 1 and bool(re.search("[# ]", row[0])))
        return is_header(row[0]) or not is_remark

    return [i for i, row in enumerate(grid.head) if is_wide(row)]


def find_header(grid: Grid, rows: Sequence[int], width: int) -> tuple[int, list[str]]:
    """Of these rows, the first that starts with a heading of IDs, or else names every column. With its cells."""

    def merit(i: int) -> tuple[float, ...]:
        names = [cell for cell in grid.head[i] if cell]
        is_headed = len(names) > 1 and is_header(grid.head[i][0])
        different = min(len(set(names)), max(2, MIN_DISTINCT * width))
        stands_apart = i + 1 < len(grid) and grid.numbers[i + 1] > grid.numbers[i] + 1
        return is_headed, min(len(names), width - 1), different, not (stands_apart and i + 1 in rows)

    row = max(rows, key=merit)
    header = grid.head[row]
    written = usual(len(grid.split(line)) for line in grid.lines[row + 1 : row + 6])
    if len(grid.split(grid.lines[row])) == len(header) == written - 1 and not is_header(header[0]):
        return row, ["", *header]  # R's write.table has no cell above the row names.
    return row, header + [""] * (written - len(header))


def text_frame(grid: Grid) -> pd.DataFrame:
    """The cells of a sheet or a taxonomy below their headings, without titles and comments."""
    rows = [filled(grid.row(i)) for i in range(len(grid))]
    width = usual(len(row) for row in rows if len(row) > 1 and not row[0].startswith("#"))
    first, *later = (wide_rows(grid, width) if grid else []) or [0]
    if first >= len(rows) - 1:
        raise InputError(f"{grid.source} has no rows of data. It needs a header, then a row for each sample.")
    # The first row with a number in it is data, and so is whatever follows one that is headed as IDs.
    worded = takewhile(lambda i: i + 1 < len(rows) and not any(map(NUMBER.fullmatch, rows[i])), later)
    rivals = [i for i in worded if is_header(rows[i][0]) or not _is_complete(rows[first], width)]
    start, header = find_header(grid, [first, *rivals], width)
    body = [i for i in range(start + 1, len(rows)) if rows[i] and not _is_comment(rows[i], len(rows[start]))]
    if body and (tiered := _with_lower_tier(header, [rows[i] for i in body])):
        header, body = tiered, body[1:]
    if not body:
        raise InputError(f"{grid.source} has a header but no rows of data.")
    for i in body:
        if len(rows[i]) > len(header):
            grid.fitted(i, len(header))  # Refuses the row.
    padded = [rows[i] + [""] * (len(header) - len(rows[i])) for i in body]
    return pd.DataFrame(padded, columns=distinct(header), dtype=object)


def _is_complete(row: list[str], width: int) -> bool:
    names = [cell for cell in row if cell]
    return any(map(is_header, names)) or len(set(names)) == len(names) >= max(2, width - 1)


def _is_comment(row: list[str], width: int) -> bool:
    """An ID may start with #, as in #12, if its row is complete."""
    return row[0].startswith("#") and (len(row) < width or bool(re.match(r"#(?:$|[ #]|q2:)", row[0].lower())))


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
