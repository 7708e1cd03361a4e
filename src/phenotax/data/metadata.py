"""A sheet of metadata, and finding each sample's row in it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from phenotax.data.cells import folded, missing_codes, missing_words, one_spelling
from phenotax.data.identifiers import ID_HEADER, SAMPLE_HEADER, Pairing, pair
from phenotax.data.numerals import to_floats
from phenotax.errors import InputError, counted, some
from phenotax.notices.notice import Notice


@dataclass(frozen=True, eq=False)
class Metadata:
    """Metadata as it was written.

    Attributes:
        cells: Stripped text, with "" for an empty cell. The IDs are one of the columns.
        source: The file or object, as messages name it.
        categorical: Columns declared to hold categories, even if they are digits.
        numeric: Columns declared to hold amounts, even if they look like codes.
        schemes: For columns that declare how a missing value is written, a key of `cells.SCHEMES`.
    """

    cells: pd.DataFrame
    source: str = "the metadata"
    categorical: frozenset[str] = frozenset()
    numeric: frozenset[str] = frozenset()
    schemes: Mapping[str, str] = field(default_factory=dict)

    def values(self) -> set[str]:
        """Every distinct cell."""
        return set(self.cells.to_numpy().ravel()) - {""}

    def codes(self, name: str) -> set[str]:
        """The numbers that stand for a missing value in a column, unless the sheet declares otherwise."""
        return set() if name in self.schemes or name in self.categorical else missing_codes(self.cells[name])

    def cleaned(
        self, name: str, rows: Sequence[int] | None = None, known: Collection[str] = ()
    ) -> list[str | None]:
        """A column, or these rows of it, with None for missing values and one spelling for each category."""
        cells = (self.cells[name] if rows is None else self.cells[name].iloc[list(rows)]).tolist()
        missing = (missing_words(cells, self.schemes.get(name)) | self.codes(name)).difference(known)
        spellings = one_spelling((cell for cell in cells if cell not in missing), known)
        return [spellings.get(cell) for cell in cells]


def align(
    sheet: Metadata, samples: Sequence[str], known: Collection[str] = (), heading: str = ""
) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """The rows of the samples that the sheet lists, in the samples' order, and notes on the rest.

    The frame is indexed by sample and has every column but the ID, as text with None for missing.

    Args:
        sheet: The metadata.
        samples: The table's sample IDs.
        known: A model's categories, which are taken as written.
        heading: What the table calls its sample IDs.
    """
    sheet = upright(sheet, samples)
    name, pairing = _id_column(sheet, samples, heading)
    ids = sheet.cells[name].tolist()
    uses = Counter(ids)
    if repeated := sorted(found for found in pairing.pairs.values() if uses[found] > 1):
        raise InputError(
            f"{sheet.source} has duplicate sample IDs in column {name!r}: {some(repeated)}. "
            "Keep one row for each sample."
        )
    row_of = {found: row for row, found in enumerate(ids)}
    matched = [sample for sample in samples if sample in pairing.pairs]
    rows = [row_of[pairing.pairs[sample]] for sample in matched]
    columns = {other: sheet.cleaned(other, rows, known) for other in sheet.cells if other and other != name}
    frame = pd.DataFrame(columns, index=pd.Index(matched, dtype=object), dtype=object)
    notes = [*pairing.notes, *note_codes(sheet, columns)]
    if absent := sorted(set(samples) - set(matched)):
        notes.append(Notice("left-out/no-row", samples=absent, source=sheet.source))
    if unused := sorted(set(ids) - set(pairing.pairs.values()) - {""}):
        notes.append(Notice("no-profile", samples=unused))
    return frame, tuple(notes)


def note_codes(sheet: Metadata, names: Iterable[str]) -> list[Notice]:
    """A note on the numbers that were taken as missing in these columns, if any were."""
    codes = [f"{some(sorted(found))} in {name!r}" for name in names if (found := sheet.codes(name))]
    return [Notice("missing-codes", codes="; ".join(codes))] if codes else []


def note_missing_words(sheet: Metadata, samples: Sequence[str], name: str) -> Notice | str:
    """A sentence to add to another, on any words of a column that were taken as missing, in whichever row."""
    sheet = upright(sheet, samples)
    cells = zip(sheet.cells[name], sheet.cleaned(name), strict=True) if name in sheet.cells else ()
    words = list(dict.fromkeys(cell for cell, kept in cells if cell and kept is None))
    return Notice("missing-words", words=words) if words else ""


def upright(sheet: Metadata, samples: Sequence[str]) -> Metadata:
    """The sheet with a row for each sample, if it has a column for each."""
    wanted, (corner, *headers) = set(samples), sheet.cells.columns
    if len(found := wanted.intersection(headers)) < 2 or len(found) <= len(wanted & sheet.values()):
        return sheet
    names = distinct([corner, *sheet.cells[corner]])
    return replace(sheet, cells=sheet.cells[headers].T.reset_index().set_axis(names, axis=1))


def distinct(names: list[str]) -> list[str]:
    """Headers with any repeats numbered, as in 'age (2)'."""
    uses: Counter[str] = Counter()
    numbered = []
    for name in names:
        uses[name] += 1
        numbered.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return numbered


def likely_id_column(sheet: Metadata) -> str:
    """The column that looks most like the IDs, for when there are no samples to match."""
    return max(sheet.cells, key=lambda name: (bool(ID_HEADER.fullmatch(name)), sheet.cells[name].is_unique))


def _id_column(sheet: Metadata, samples: Sequence[str], heading: str) -> tuple[str, Pairing]:
    wanted = set(samples)
    columns = {name: sheet.cells[name].tolist() for name in sheet.cells}
    exact = {name: len(wanted.intersection(cells)) for name, cells in columns.items()}
    maximum = max(exact.values())
    # Repairs are tried only where they could win: on a column named as the ID, or if nothing fits well.
    pairings = {
        name: pair(samples, cells, within=True)
        for name, cells in columns.items()
        if 2 * exact[name] > maximum
        or ID_HEADER.fullmatch(name)
        or 2 * maximum < min(len(wanted), 2 * len(set(cells)))
    }

    def counts_rows(name: str) -> bool:
        """Row numbers can match more numeric IDs than the real column does."""
        return name.lower() in ("", "index") and all(map(str.isdigit, columns[name]))

    def merit(name: str) -> tuple[int, int, bool]:
        found, unique = len(pairings[name].pairs), sheet.cells[name].is_unique
        standing = 0 if counts_rows(name) else 2 if name and ID_HEADER.fullmatch(name) else int(unique)
        return standing * (2 * found > min(len(wanted), len(sheet.cells))), found, unique

    def samples_by_row(name: str) -> list[str | None]:
        sample_of = {found: sample for sample, found in pairings[name].pairs.items()}
        return [sample_of.get(found) for found in columns[name]]

    def is_rival(name: str, best: str) -> bool:
        """Whether a column names nearly as many samples, each about once, but in other rows."""
        theirs, ours, found = samples_by_row(name), samples_by_row(best), len(pairings[name].pairs)
        if merit(name) == merit(best):
            return theirs != ours
        fits = found >= 0.8 * max(len(pairings[best].pairs), sum(map(bool, theirs)))
        return (
            fits
            and not counts_rows(name)
            and any(a and b and a != b for a, b in zip(theirs, ours, strict=True))
        )

    ranked = sorted(pairings, key=merit, reverse=True)
    if not ranked or not pairings[ranked[0]].pairs:
        name = likely_id_column(sheet)
        causes = "".join(f" {note}" for pairing in pairings.values() for note in pairing.notes)
        raise InputError(
            f"No sample IDs match. The table has {counted(len(samples), 'sample')} ({some(samples, 3)}), and "
            f"{sheet.source} has {counted(len(sheet.cells), 'row')} ({some(columns[name], 3)}).{causes} "
            "One column of the metadata must hold the table's sample IDs."
        )
    fitting = [ranked[0], *(name for name in ranked[1:] if is_rival(name, ranked[0]))]
    if len(fitting) == 1:
        return ranked[0], pairings[ranked[0]]
    best = _settled(fitting, heading, all(map(str.isdigit, samples)), sheet.source)
    others = [name for name in fitting if name != best]
    pairings[best].notes.append(Notice("id-column", column=best, others=others))
    return best, pairings[best]


def _settled(fitting: list[str], heading: str, are_numbers: bool, source: str) -> str:
    """Which of the columns that hold the sample IDs, each in other rows, is the samples' own."""
    as_in_table = [name for name in fitting if heading and folded(name) == folded(heading)]
    # A sheet can number its patients as the table numbers its samples, so then a bare 'ID' settles nothing.
    as_ids = list(filter((SAMPLE_HEADER if are_numbers else ID_HEADER).fullmatch, fitting))
    for found in (as_in_table, as_ids):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"Columns {fitting[0]!r} and {fitting[1]!r} of {source} both hold the sample IDs, in different rows. "
        "Name only the right one sample_id, or remove the other."
    )


def has_column(sheet: Metadata, name: str) -> bool:
    """Whether a sheet has this column, however its words are joined."""
    return heading_key(name) in map(heading_key, sheet.cells.columns)


@lru_cache(maxsize=1 << 16)
def heading_key(name: str) -> str:
    """One key for 'Disease status', 'disease_status' and R's 'disease.status'."""
    return re.sub("[ _.-]", " ", folded(name))


def column(frame: pd.DataFrame, name: str, option: str, source: str = "The metadata") -> str:
    """The column that an option names, ignoring case and what stands between words."""
    key = heading_key(name)
    found = [name] if name in frame.columns else [header for header in frame if heading_key(header) == key]
    if not found:
        raise InputError(
            f"{source} has no column {name!r} for {option}. Besides the sample IDs, it has "
            f"{some(frame.columns, 30) or 'none'}."
        )
    if len(found) > 1 or f"{found[0]} (2)" in frame.columns:
        raise InputError(f"{source} has two columns called {name!r}, so {option} is unclear. Rename one.")
    return found[0]


def numbers(series: pd.Series) -> np.ndarray | None:
    """A column as floats with NaN for missing, or None if it holds anything but numbers."""
    present = series.notna().to_numpy()
    cells = [str(cell).strip() for cell in series[present]]
    values = np.full(len(series), np.nan)
    # Beside 987, 12,345 is thousands; beside 9,870 it is a decimal.
    has_points = any("." in cell or (cell.isdigit() and len(cell) > 2) for cell in cells)
    values[present] = to_floats(cells, default="." if has_points else ",")
    return values if present.any() and np.isfinite(values[present]).all() else None


def encode(series: pd.Series, classes: Sequence[str]) -> np.ndarray:
    """Each label's position among the classes; -1 where it is missing or another class."""
    codes, distinct = pd.factorize(series.to_numpy(dtype=object))
    exact = {name: i for i, name in enumerate(classes)}
    # Case is ignored, except where it is all that tells two classes apart.
    uses = Counter(map(class_key, classes))
    alike = {class_key(name): i for name, i in exact.items() if uses[class_key(name)] == 1}
    found = [exact.get(str(value), alike.get(class_key(value), -1)) for value in distinct]
    return np.array([*found, -1], dtype=np.int64)[codes]


def class_key(value: object) -> str:
    """One key for 'Case' and 'case', and for 1 and 1.0."""
    text = folded(value)
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)
