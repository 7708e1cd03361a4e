"""Telling which side of a plain table holds the samples."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from phenotax.formats.request import Request
from phenotax.identifiers import ID_HEADER, loosely
from phenotax.matching import spelling
from phenotax.table import Matrix
from phenotax.taxonomy import is_opaque, parse_name

FEATURE_HEADER = re.compile(
    r"#?\s*(?:features?|z?otus?|asvs?|taxon|taxa|taxonomy|tax|clade|lineage|species|genus|seq|sequence|pathway"
    r"|gene[ _]family|classification)(?:[ _.-]?(?:ids?|names?))?",
    re.IGNORECASE,
)
_LATIN = re.compile(
    r"[A-Z][a-z]+(?:aceae|ales|ella|bacter|bacterium|coccus|bacillus|monas|oides|ium|spira|ia)\b"
)


def samples_are_rows(
    rows: Sequence[str], columns: Sequence[str], corner: str, values: Matrix, request: Request
) -> bool | None:
    """Whether the rows are samples, by the surest evidence there is; None if there is none."""
    if request.samples_in:
        return request.samples_in == "rows"
    for hint, repair, sign in ((request.sample_hint, loosely, 1), (request.feature_hint, spelling, -1)):
        for key in (str, repair):
            if abs(lead := sign * _lead(rows, columns, hint, key)) > 0.5:
                return lead > 0
    if abs(lead := _taxon_share(columns) - _taxon_share(rows)) > 0.2:
        return lead > 0
    if FEATURE_HEADER.fullmatch(corner):
        return False
    if lead := _lead(rows, columns, request.sample_hint, loosely):
        return lead > 0
    closed = [_is_closed(np.asarray(values.sum(axis=axis))) for axis in (1, 0)]
    if closed[0] != closed[1]:
        return closed[0]
    return True if ID_HEADER.fullmatch(corner) and "sample" in corner.lower() else None


def _lead(
    rows: Sequence[str], columns: Sequence[str], hint: Collection[str], key: Callable[[str], str]
) -> float:
    """The share of the row names that are in the hint, less the share of the column names."""
    known = set(map(key, hint))
    return _share(rows, lambda name: key(name) in known) - _share(columns, lambda name: key(name) in known)


def _taxon_share(names: Sequence[str]) -> float:
    return _share(names, lambda name: bool(is_opaque(name) or parse_name(name).lineage or _LATIN.match(name)))


def _share(names: Sequence[str], test: Callable[[str], bool]) -> float:
    spread = names[:: max(1, len(names) // 200)]
    return sum(map(test, spread)) / max(1, len(spread))


def _is_closed(totals: np.ndarray) -> bool:
    return len(totals) > 1 and any(np.allclose(totals, whole, rtol=0.01) for whole in (1, 100))
