"""Which of several sheets lists the samples of which table."""

import operator
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from phenotax.data.identifiers import without_suffixes
from phenotax.data.metadata import Metadata, align, class_key, column, has_column
from phenotax.data.table import Table
from phenotax.errors import InputError, counted, some
from phenotax.files import distinct_names
from phenotax.notices.notice import Notice


class Listing(NamedTuple):
    """The rows that a sheet has for the table at one position, as `align` gives them."""

    table: int
    study: str
    sheet: Metadata
    frame: pd.DataFrame
    notes: tuple[Notice, ...] = ()


def named(sheets: Sequence[Metadata]) -> dict[str, Metadata]:
    """Each sheet under its study's name: that of its file or, where the files have one name, of its folder."""
    names = distinct_names([sheet.source for sheet in sheets])
    if repeated := [sheet.source for sheet, name in zip(sheets, names, strict=True) if names.count(name) > 1]:
        raise InputError(f"--metadata has {repeated[0]} twice. Give each sheet once.")
    stems = [without_suffixes(Path(name).name) for name in names]
    folders = [Path(name).parent.as_posix() for name in names]
    best = next(each for each in (stems, folders, names) if len(set(each)) == len(sheets))
    return dict(zip(best, sheets, strict=True))


def with_label(
    sheets: Mapping[str, Metadata], label: str
) -> tuple[str, dict[str, Metadata], dict[str, Metadata]]:
    """The label's heading, the sheets that have it under that heading, and the others.

    Where sheets call it different things, `label` lists those with commas between them.
    """
    is_one = any(has_column(sheet, label) for sheet in sheets.values())
    headings = [label] if is_one else [heading.strip() for heading in label.split(",")]
    labelled, unlabelled, first = {}, {}, ""
    for study, sheet in sheets.items():
        if (found := next((heading for heading in headings if has_column(sheet, heading)), None)) is None:
            unlabelled[study] = sheet
            continue
        own = column(sheet.cells, found, "--label", sheet.source)
        first = first or own
        cells = sheet.cells.drop(columns=[first] if first != own else [], errors="ignore")
        # Under the common heading, the column keeps whatever its own sheet declared of it.
        labelled[study] = replace(
            sheet,
            cells=cells.rename(columns={own: first}),
            categorical=sheet.categorical | ({first} if own in sheet.categorical else set()),
            schemes={**sheet.schemes, **({first: sheet.schemes[own]} if own in sheet.schemes else {})},
        )
    if not labelled:
        raise _no_label(next(iter(sheets.values())), label, [])
    return first, labelled, unlabelled


def list_samples(
    tables: Sequence[Table], sheets: Mapping[str, Metadata], unlabelled: Mapping[str, Metadata], label: str
) -> tuple[list[Listing], list[Metadata]]:
    """What each sheet with the label lists, and the other sheets, which only add columns for the same samples."""
    found, errors = [], {}
    for number, table in enumerate(tables):
        for study, sheet in sheets.items():
            try:
                found.append(
                    Listing(number, study, sheet, align(sheet, table.samples, (), table.id_heading)[0])
                )
            except InputError as error:
                errors[number, study] = error
    found = [listing for listing in found if not _is_accident(listing, found, tables)]
    uses = Counter(sample for table in tables for sample in table.samples)
    are_reused = max(uses.values()) > 1
    for sheet in unlabelled.values():
        labelled = sorted({sample for listing in found for sample in listing.frame.index})
        if are_reused or not _adds_columns(sheet, list(uses), labelled):
            raise _no_label(sheet, label, list(sheets.values()))
    for position, study in enumerate(sheets):
        if study not in {listing.study for listing in found}:
            raise errors[min(position, len(tables) - 1), study]
    if are_reused:
        found = _one_sheet_each(tables, sheets, found)
    for number, table in enumerate(tables):
        if len(table.samples) > 1 and number not in {listing.table for listing in found}:
            raise InputError(
                f"No sheet lists the samples of {table.source}, such as {some(table.samples, 3)}. Add its sheet to "
                "--metadata, or leave the table out."
            )
    return _with_notes(found), list(unlabelled.values())


def _is_accident(listing: Listing, found: Sequence[Listing], tables: Sequence[Table]) -> bool:
    """IDs that are numbers also match some of a stranger's ages or doses, but never as well as their own sheet."""
    size = len(listing.frame)
    is_slight = 2 * size < min(len(tables[listing.table].samples), len(listing.sheet.cells))
    has_better = any(other.study == listing.study and len(other.frame) > size for other in found)
    return is_slight and has_better and all(map(str.isdigit, listing.frame.index))


def _adds_columns(sheet: Metadata, samples: Sequence[str], labelled: Sequence[str]) -> bool:
    """Whether most samples of a sheet have their label in another."""
    try:
        return bool(align(sheet, samples)[0].index.isin(labelled).mean() > 0.5)
    except InputError:
        return False


def _one_sheet_each(
    tables: Sequence[Table], sheets: Mapping[str, Metadata], found: list[Listing]
) -> list[Listing]:
    """Where IDs can't tell which sheet is whose, the files' folders or names do, or else their order."""
    if len(tables) != len(sheets):
        raise InputError(
            f"Some sample IDs are in several tables, so each table needs a sheet of its own, but there are "
            f"{counted(len(tables), 'table')} and {counted(len(sheets), 'sheet')}. Merge each study's tables first, "
            "with `phenotax convert`."
        )
    studies = list(sheets)
    nearest = [_nearest(table.source, sheets) for table in tables]
    chosen = nearest if set(nearest) == set(studies) else studies
    by_pair = {(listing.table, listing.study): listing for listing in found}
    # If each table has a sheet of exactly its samples, no other sheet is its own.
    exact = {
        pair
        for pair, own in by_pair.items()
        if len(own.frame) == len(tables[own.table].samples) == len(own.sheet.cells)
    }
    allowed = exact if len({number for number, _ in exact}) == len(tables) else by_pair.keys()
    for number, study in enumerate(chosen):
        if (number, study) not in allowed:
            raise InputError(
                f"{tables[number].source} doesn't seem to go with {sheets[str(study)].source}. Some sample IDs are in "
                "several tables, so give the sheets in the same order as the tables."
            )
    return [by_pair[number, str(study)] for number, study in enumerate(chosen)]


def _nearest(source: str, sheets: Mapping[str, Metadata]) -> str | None:
    """The study whose sheet's path starts most like a table's, if one does."""
    table, common = str(Path(source).absolute()), {}
    for study, sheet in sheets.items():
        same = map(operator.eq, table, str(Path(sheet.source).absolute()))
        common[study] = len(list(takewhile(bool, same)))
    best = [study for study, length in common.items() if length == max(common.values())]
    return best[0] if len(best) == 1 else None


def _with_notes(listings: list[Listing]) -> list[Listing]:
    """Give each sheet's first listing the notes on its repaired IDs, and on its rows that have no profile."""
    samples: dict[str, list[str]] = {}
    for listing in listings:
        samples.setdefault(listing.study, []).extend(listing.frame.index)
    noted = []
    for listing in listings:
        notes = align(listing.sheet, own)[1] if (own := samples.pop(listing.study, None)) else ()
        noted.append(
            listing._replace(notes=tuple(Notice("in-study", study=listing.study, note=x) for x in notes))
        )
    return noted


def _no_label(sheet: Metadata, label: str, others: Sequence[Metadata]) -> InputError:
    """Suggest the column that holds the most of the other sheets' classes."""
    classes = {class_key(cell) for other in others for cell in other.cells[label] if cell}
    likely = max(sheet.cells, key=lambda name: len(classes.intersection(map(class_key, sheet.cells[name]))))
    heading = likely if classes.intersection(map(class_key, sheet.cells[likely])) else "OTHER"
    return InputError(
        f"{sheet.source} has no column {label!r} for --label. It has {some(sheet.cells.columns, 30)}. If the sheets "
        f"call the label different things, list them all: --label {shlex.quote(f'{label},{heading}')}."
    )
