"""A sheet of metadata, and finding each sample's row in it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phenotax.data.identifiers import ID_HEADER, Pairing, pair
from phenotax.data.numerals import to_floats
from phenotax.errors import InputError, counted, some

# 'None' and 'no' are absent on purpose: they are often real classes.
MISSING = re.compile(
    r"|#?n/?a|<na>|n\.a\.|na[nt]|null|\?|\.|--+|-999+|unknown|unspecified|missing(?::.*)?"
    r"|restricted access|#[a-z/0]+[!?]"
    r"|not[ _](?:applicable|available|collected|determined|known|provided|recorded|reported)",
    re.IGNORECASE,
)
PEOPLE = re.compile(r"subject|patient|participant|donor|individual|(?:\b|_)id\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Sheet:
    """Metadata as it was written.

    Attributes:
        cells: Stripped text, with "" for an empty cell. The IDs are one of the columns.
        source: The file or object, as messages name it.
        categorical: Columns declared to hold categories, even if they are digits.
        literal: Columns declared to have no words for a missing value.
    """

    cells: pd.DataFrame
    source: str = "the metadata"
    categorical: frozenset[str] = frozenset()
    literal: frozenset[str] = frozenset()

    def values(self) -> set[str]:
        """Every distinct cell."""
        return set(self.cells.to_numpy().ravel()) - {""}


def align(sheet: Sheet, samples: Sequence[str]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The rows of the samples that the sheet lists, in the samples' order, and notes on the rest.

    The frame is indexed by sample and has every column but the ID, as text with None for missing.
    """
    sheet = _upright(sheet, samples)
    name, pairing = _id_column(sheet, samples)
    ids = sheet.cells[name].tolist()
    uses = Counter(ids)
    if repeated := sorted(found for found in pairing.pairs.values() if uses[found] > 1):
        raise InputError(
            f"{sheet.source} has duplicate sample IDs in column {name!r}: {some(repeated)}. "
            "Keep one row for each sample."
        )
    row_of = {found: row for row, found in enumerate(ids)}
    matched = [sample for sample in samples if sample in pairing.pairs]
    rows = sheet.cells.iloc[[row_of[pairing.pairs[sample]] for sample in matched]].drop(columns=name)
    columns = {name: cleaned(rows[name].tolist(), name, name in sheet.literal) for name in rows if name}
    frame = pd.DataFrame(columns, index=pd.Index(matched, dtype=object), dtype=object)
    notes = list(pairing.notes)
    if absent := sorted(set(samples) - set(matched)):
        notes.append(
            f"Left out {counted(len(absent), 'sample')} with no row in {sheet.source}: {some(absent)}."
        )
    if unused := sorted(set(ids) - set(pairing.pairs.values()) - {""}):
        notes.append(f"Left out {counted(len(unused), 'sample')} with no profile: {some(unused)}.")
    return frame, tuple(notes)


def _upright(sheet: Sheet, samples: Sequence[str]) -> Sheet:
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


def likely_id_column(sheet: Sheet) -> str:
    """The column that looks most like the IDs, for when there are no samples to match."""
    return max(sheet.cells, key=lambda name: (bool(ID_HEADER.fullmatch(name)), sheet.cells[name].is_unique))


def _id_column(sheet: Sheet, samples: Sequence[str]) -> tuple[str, Pairing]:
    wanted = set(samples)
    columns = {name: sheet.cells[name].tolist() for name in sheet.cells}
    exact = {name: len(wanted.intersection(cells)) for name, cells in columns.items()}
    most = max(exact.values())
    # Repairs are tried only where they could win: on a column named as the ID, or if nothing fits well.
    pairings = {
        name: pair(samples, cells)
        for name, cells in columns.items()
        if 2 * exact[name] > most
        or ID_HEADER.fullmatch(name)
        or 2 * most < min(len(wanted), 2 * len(set(cells)))
    }

    def merit(name: str) -> tuple[int, int, bool]:
        found, unique = len(pairings[name].pairs), sheet.cells[name].is_unique
        if name.lower() in ("", "index") and all(map(str.isdigit, columns[name])):
            standing = 0  # Row numbers can match more numeric IDs than the real column does.
        else:
            standing = 2 if name and ID_HEADER.fullmatch(name) else int(unique)
        return standing * (2 * found > min(len(wanted), len(sheet.cells))), found, unique

    def samples_by_row(name: str) -> list[str | None]:
        sample_of = {found: sample for sample, found in pairings[name].pairs.items()}
        return [sample_of.get(found) for found in columns[name]]

    ranked = sorted(pairings, key=merit, reverse=True)
    if not ranked or not pairings[ranked[0]].pairs:
        name = likely_id_column(sheet)
        causes = "".join(f" {note}" for pairing in pairings.values() for note in pairing.notes)
        raise InputError(
            f"No sample IDs match. The table has {counted(len(samples), 'sample')} ({some(samples, 3)}), and "
            f"{sheet.source} has {counted(len(sheet.cells), 'row')} ({some(columns[name], 3)}).{causes} "
            "One column of the metadata must hold the table's sample IDs."
        )
    best = ranked[0]
    for rival in ranked[1:]:
        if merit(rival) == merit(best) and samples_by_row(rival) != samples_by_row(best):
            raise InputError(
                f"Columns {best!r} and {rival!r} of {sheet.source} both hold the sample IDs, in different "
                "rows. Name the right one sample_id."
            )
    return best, pairings[best]


def cleaned(cells: list[str], header: str, literal: bool = False) -> list[str | None]:
    """A column with None for missing values, and one spelling for each category."""
    counts = Counter(cells)
    missing = {""} if literal else {cell for cell in counts if MISSING.fullmatch(cell)}
    if "+" not in counts and not literal:
        missing.add("-")
    spellings = one_spelling(cell for cell in cells if cell not in missing)
    kinds = len(set(spellings.values()))
    # A few variants among IDs are slips, which would split a subject. Many mean that case tells IDs apart.
    if (kinds > 20 or PEOPLE.search(header)) and len(spellings) - kinds > max(1, kinds / 4):
        spellings = {cell: cell for cell in spellings}
    return [spellings.get(cell) for cell in cells]


def folded(text: object) -> str:
    """Text without the case and spacing that people vary."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).split()).casefold()


def one_spelling(cells: Iterable[str]) -> dict[str, str]:
    """Map each value to the commonest of those that differ from it only in case or spacing."""
    counts = Counter(cells)
    chosen: dict[str, str] = {}
    return {
        cell: chosen.setdefault(folded(cell), cell)
        for cell in sorted(counts, key=lambda c: (-counts[c], c.swapcase()))
    }


def column(frame: pd.DataFrame, name: str, option: str, source: str = "The metadata") -> str:
    """The column that an option names, ignoring case and what stands between words."""

    def words(header: str) -> list[str]:
        return re.split("[ _.-]", folded(header))

    found = [name] if name in frame.columns else [header for header in frame if words(header) == words(name)]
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
    """Each label's position among the classes, ignoring case; -1 where it is missing or another class."""
    places = {key(name): i for key in (class_key, str) for i, name in enumerate(classes)}
    codes, distinct = pd.factorize(series.to_numpy(dtype=object))
    found = [places.get(str(value), places.get(class_key(value), -1)) for value in distinct]
    return np.array([*found, -1], dtype=np.int64)[codes]


def class_key(value: object) -> str:
    """One key for 'Case' and 'case', and for 1 and 1.0."""
    text = folded(value)
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)
