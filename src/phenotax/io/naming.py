"""Which of the columns along a table's side names it, and the features' names and lineages."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from phenotax.data.cells import folded, is_gap
from phenotax.data.identifiers import PEOPLE
from phenotax.data.metadata import heading_key
from phenotax.data.numerals import NUMBER, to_floats
from phenotax.io.headings import (
    FEATURE_HEADER,
    NAME_HEADER,
    PLACE_HEADERS,
    SAMPLE_FIGURE,
    is_header,
    is_taxonomic,
)
from phenotax.io.organisms import are_taxa, spread
from phenotax.io.parts import Column, text_columns
from phenotax.io.request import Request, taken_apart
from phenotax.io.taxonomies import lineages_in
from phenotax.io.text.values import as_text
from phenotax.notices.notice import Notice
from phenotax.taxa.names import spell
from phenotax.taxa.ranks import GENUS, LETTERS, RANK_NAMES, RANKS, Lineage

_ID = re.compile(r"(?<![a-z])id(?![a-z])", re.IGNORECASE)
# A spreadsheet may save fewer decimals than the instrument wrote.
DECIMALS = {"m/z": 4, "RT": 2}


def keyed(columns: Sequence[Column], size: int, request: Request, are_peaks: bool = False) -> pd.DataFrame:
    """One side of a draft: these columns, indexed by the one that names it best."""
    label = heading_key(request.roles.label) or None
    # A feature's number says less than its name does, and can be added to a name that repeats.
    are_numbered = any(FEATURE_HEADER.fullmatch(name) and "".join(x).isdigit() for name, x in columns[1:])

    def merit(k: int) -> tuple[bool, ...]:
        heading, cells = columns[k]
        different, some = len(set(cells) - {"", "NA"}), spread(cells)
        is_text = 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in some) < len(some)
        is_counted = not is_text and not is_header(heading) and (not heading or _counts_rows(cells))
        is_name = bool(NAME_HEADER.fullmatch(heading)) and not all(map(NUMBER.fullmatch, some))
        is_headed = is_header(heading) or is_name or bool(PEOPLE.search(heading)) or (is_text and not heading)
        listed = {cell for cell in some if cell in request.sample_hint or request.lists_feature(cell)}
        # Among peaks, names repeat and spectra don't, and a number means nothing in another export.
        is_unique = different == size and (not are_peaks or is_name or (is_text and not k))
        is_usable = 2 * different > size or (are_peaks and is_name)
        is_figure = SAMPLE_FIGURE.fullmatch(heading) or heading_key(heading) == label
        return (
            2 * len(listed) > len(some) and not is_counted,
            is_usable and not (is_figure and not is_text),
            not is_counted,
            not is_taxonomic(heading) or not k,
            is_unique or (is_name and are_numbered),
            is_name and are_peaks,
            is_headed,
            is_text,
        )

    best = max(range(len(columns)), key=merit) if columns[1:] else 0 if columns else None
    heading, names = ("", [""] * size) if best is None else columns[best]
    others = [column for k, column in enumerate(columns) if k != best]
    return text_columns(others, pd.Index(names, object, name=heading))


def _counts_rows(cells: list[str]) -> bool:
    return 10 * len(set(cells).difference(map(str, range(len(cells) + 1)))) < len(cells)


def feature_names(
    side: pd.DataFrame, request: Request
) -> tuple[list[str], list[Lineage], tuple[Notice, ...]]:
    """Each feature's name and lineage, from all that a draft says of it. With a note if names were made up."""
    names, heading = list(side.index), as_text(side.index.name)
    if ranked := _with_stated_ranks(side):
        names, found = ranked, None
    elif heading.lower() in RANK_NAMES and any(str(name).lower() in RANK_NAMES for name in side):
        found = lineages_in(side.assign(**{heading: names}))
        names = [spell(lineage) or "unclassified" for lineage in found] if found else names
    else:
        found = lineages_in(side)
    own, names = (list(x) for x in zip(*map(taken_apart, names), strict=True)) if names else ([], [])
    given = zip(map(request.taxonomy.get, names), found or own, own, strict=True)
    lineages = [one or other or written for one, other, written in given]
    if (not (places := places_of(side)) and len(set(names)) == len(names)) or are_taxa(names, lineages):
        return names, lineages, ()
    placed = _with_places(list(side.index), places, set(request.feature_hint)) if places else names
    changed = [new for old, new in zip(side.index, placed, strict=True) if old != new and places]
    notes = [Notice("peaks-named", places=" and ".join(places), example=name) for name in changed[:1]]
    return _with_ids(placed, side), lineages, () if request.feature_hint else tuple(notes)


def _with_stated_ranks(side: pd.DataFrame) -> list[str] | None:
    """Plain names with a prefix such as g__, if a column gives each one's rank."""
    columns = [list(map(as_text, side[name].head(200))) for name in side]
    holding = [j for j, cells in enumerate(columns) if len({*map(folded, cells)} & {*RANKS[: GENUS + 1]}) > 2]
    names = next((list(side[name]) for name in side if is_taxonomic(str(name))), list(side.index))
    if not holding or any(";" in str(name) or "__" in str(name) for name in spread(names)):
        return None
    stated = [folded(rank).rstrip(".") for rank in side.iloc[:, holding[0]]]
    letters = {rank: LETTERS[level] for rank, level in RANK_NAMES.items()}
    if "domain" in stated or "superkingdom" in stated:  # NCBI's kingdoms are below its domains.
        del letters["kingdom"]
    return [f"{letters.get(rank, 'x')}__{name}" for rank, name in zip(stated, names, strict=True)]


def places_of(side: pd.DataFrame) -> dict[str, np.ndarray]:
    """The m/z and retention times of a mass spectrometer's peaks, if the features have them."""
    places: dict[str, np.ndarray] = {}
    for heading, cells in [(side.index.name, side.index), *side.items()]:
        for what, pattern in PLACE_HEADERS.items():
            if what not in places and pattern.fullmatch(str(heading)):
                values = to_floats(list(map(as_text, cells))).round(DECIMALS[what])
                places |= {what: values} if 2 * np.count_nonzero(values > 0) > len(values) else {}
    is_in_index = any(pattern.fullmatch(str(side.index.name)) for pattern in PLACE_HEADERS.values())
    are_the_names = is_in_index and len(places) == 1
    return {} if are_the_names else {what: places[what] for what in PLACE_HEADERS if what in places}


def _with_places(names: list[str], places: dict[str, np.ndarray], known: set[str]) -> list[str]:
    """A peak goes by its own name if no other has it, and else by its place, which a later export will repeat."""
    names = ["" if NUMBER.fullmatch(name) else name for name in names]
    uses, placed = Counter(names), []
    for i, name in enumerate(names):
        place = ", ".join(f"{what} {x[i]:.10g}" for what, x in places.items() if np.isfinite(x[i]))
        full = f"{name} ({place})" if name and place else name or place
        placed.append(full if uses[name] > 1 or is_gap(name) or full in known else name)
    return placed


def _with_ids(names: list[str], side: pd.DataFrame) -> list[str]:
    """Names that repeat, each with its ID if the table has a column of those. Row numbers won't do."""
    uses, columns = Counter(names), [(side.index.name, side.index), *side.items()]
    found = (list(map(as_text, cells)) for heading, cells in columns if _ID.search(str(heading)))
    ids = next((cells for cells in found if cells != names and not _counts_rows(cells)), [""] * len(names))
    pairs = zip(names, ids, strict=True)
    return [
        f"{name} (ID {own})".strip() if uses[name] > 1 and not is_gap(own) else name for name, own in pairs
    ]
