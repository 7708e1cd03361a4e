"""A mass spectrometer's list of peaks, whose names repeat and whose row numbers mean nothing in another export."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np

from phenotax.data.cells import is_gap
from phenotax.data.identifiers import SAMPLE_HEADER
from phenotax.data.numerals import NUMBER, to_floats
from phenotax.io.audit.samples import not_samples
from phenotax.io.layout import Layout, names_taxa
from phenotax.io.orientation import is_known
from phenotax.io.request import Request
from phenotax.io.text.values import read_columns

# A heading with a digit is likelier a sample's, as RT_1 is.
_PLACES = {
    "m/z": re.compile(r"(?:\D*[\W_])?(?:m[/._ ]?z(?:med)?|mass)(?:[\W_]\D*)?", re.IGNORECASE),
    "RT": re.compile(r"(?:\D*[\W_])?(?:rt(?:med)?|retention)(?:[\W_]\D*)?", re.IGNORECASE),
}
_NAME = re.compile(r"(?!.*sample).*(?:name|identity).*|metabolite|compound|biochemical", re.IGNORECASE)
_ID = re.compile(r"(?<![a-z])id(?![a-z])", re.IGNORECASE)
# A spreadsheet may save fewer decimals than the instrument wrote.
DECIMALS = {"m/z": 4, "RT": 2}


def may_list_peaks(header: list[str]) -> bool:
    """Whether a heading is that of masses or retention times."""
    return any(place.fullmatch(name) for name in header for place in _PLACES.values())


def read_peaks(layout: Layout, request: Request) -> tuple[Layout, list[str], list[str]] | None:
    """The layout with only samples for its numbers, each peak's name, and notes; None if the rows aren't peaks.

    A peak goes by its own name if no other has it. Any other goes by its m/z and retention time as well, which
    a different peak in a later table can't share by chance, as it would a row number.
    """
    header, body = layout.header, layout.body
    if not (places := _places(layout, request)):
        return None
    column = _name_column(layout)
    names = [""] * len(body) if column is None else read_columns(body, [column])[0]
    if column is None and [j for j, _ in places.values()] == [layout.names]:
        return None  # The masses are the names already.
    uses, known = Counter(names), set(request.feature_hint)
    placed = []
    for i, name in enumerate(names):
        place = ", ".join(f"{what} {x[i]:.10g}" for what, (_, x) in places.items() if np.isfinite(x[i]))
        full = f"{name} ({place})" if name and place else name or place
        placed.append(full if uses[name] > 1 or is_gap(name) or full in known else name)
    notes = []
    changed = [new for old, new in zip(names, placed, strict=True) if old != new]
    if changed and not request.roles.each_alone:
        notes.append(
            f"Features with no name of their own go by {' and '.join(places)}, as {changed[0]!r} does. A table to"
            " predict must give them the same, so export it from the same alignment."
        )
    numeric = _samples(layout, {column, *(j for j, _ in places.values())}, request)
    if not numeric:
        return None
    if others := [header[j] for j in layout.numeric if j not in numeric and j != column]:
        notes.append(not_samples(others))
    text = [j for j in layout.text if j != column]
    return replace(layout, numeric=numeric, text=text), placed, notes


def _places(layout: Layout, request: Request) -> dict[str, tuple[int, np.ndarray]]:
    """The position and values of the columns of m/z and of retention times, where a table has them."""
    header, body, found = layout.header, layout.body, {}
    if layout.unnamed or request.samples_in == "rows" or not may_list_peaks(header) or names_taxa(body):
        return {}
    for what, heading in _PLACES.items():
        for j in sorted({layout.names, *layout.numeric}):
            name = header[j]
            if heading.fullmatch(name) and name not in request.sample_hint and name not in request.roles.kept:
                values = to_floats(read_columns(body, [j])[0]).round(DECIMALS[what])
                if 2 * np.count_nonzero(values > 0) > len(values):
                    found[what] = j, values
                    break
    if any(re.search("m[/.]?z", header[j].lower()) for j, _ in found.values()):
        return found
    # With samples in rows, such headings may be a body mass and a reaction time.
    may_be_peaks = len(found) == 2 or _NAME.fullmatch(header[layout.names])
    return found if may_be_peaks and not _lists_samples(layout, request) else {}


def _lists_samples(layout: Layout, request: Request) -> bool:
    """Whether the rows are named as samples, or the columns as features. Row numbers could match any ID or age."""
    rows = [row[layout.names] for row in layout.body.head if layout.names < len(row)]
    columns = [layout.header[j] for j in layout.numeric[:: 1 + len(layout.numeric) // 50]]
    return (
        bool(SAMPLE_HEADER.fullmatch(layout.header[layout.names]))
        or 2 * sum(name in request.sample_hint and not name.isdigit() for name in rows) >= len(rows)
        or 2 * sum(name in request.feature_hint or is_known(name) for name in columns) > len(columns)
    )


def _name_column(layout: Layout) -> int | None:
    """The column of the peaks' names, if they have any. IDs in words count, if they come first and never repeat."""

    def is_worded(j: int) -> bool:
        return 2 * sum(bool(NUMBER.fullmatch(x)) for x in read_columns(layout.body, [j])[0]) < len(
            layout.body
        )

    named = [j for j, name in enumerate(layout.header) if _NAME.fullmatch(name) and is_worded(j)][:1]
    if not is_worded(layout.names):
        return next(iter(named), None)
    are_ids = len(set(read_columns(layout.body, [layout.names])[0])) == len(layout.body)
    return min([*named, layout.names]) if are_ids or not named else named[0]


def _samples(layout: Layout, about: set[int | None], request: Request) -> list[int]:
    """The columns of samples. They stand together, so numbers among the descriptions before them are no samples."""
    numeric = set(layout.numeric) - about
    used = sorted({layout.names, *layout.text, *layout.numeric})
    runs = [list(run) for are_numbers, run in groupby(used, numeric.__contains__) if are_numbers]
    start = max(runs, key=len, default=[0])[0]
    return [j for j in sorted(numeric) if j >= start or layout.header[j] in request.sample_hint]


def with_own_ids(names: list[str], layout: Layout) -> list[str]:
    """Names that repeat, each with its row's ID if the table has a column of those. Row numbers won't do."""
    uses = Counter(names)
    for j in (j for j, heading in enumerate(layout.header) if j != layout.names and _ID.search(heading)):
        ids = read_columns(layout.body, [j])[0]
        if not set(ids) <= set(map(str, range(len(ids) + 1))):
            return [
                f"{name} (ID {own})".strip() if uses[name] > 1 and not is_gap(own) else name
                for name, own in zip(names, ids, strict=True)
            ]
    return names
