"""Telling which side of a plain table holds the samples."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from phenotax.data.identifiers import ID_HEADER, loosely
from phenotax.data.matrices import Matrix
from phenotax.data.metadata import heading_key
from phenotax.io.request import Request
from phenotax.taxa.names import is_opaque, parse_lineage
from phenotax.taxa.ncbi import spelling
from phenotax.taxa.resolver import levels_of

FEATURE_HEADER = re.compile(
    r"#?\s*(?:features?|z?otus?|asvs?|taxon|taxa|taxonomy|tax|clade|lineage|species|genus|seq|sequence|pathway"
    r"|gene[ _]family|reaction|classification)(?:[ _.-]?(?:ids?|names?)| HUMAnN .*)?",
    re.IGNORECASE,
)
# As in tax.ASV1 and New.ReferenceOTU7
NUMBERED = re.compile(r"(?:OTU|ASV|(?<![a-z])(?:[Oo]tu|[Aa]sv))[ _.-]?\d")
_LATIN = re.compile(
    r"[A-Z][a-z]+(?:aceae|ales|ella|bacter|coccus|bacillus|monas|oides|ium|spira|myces|vibrio|ia)(?![a-z])"
)
MIN_LEVELS = 5


def samples_are_rows(
    rows: Sequence[str],
    columns: Sequence[str],
    corner: str,
    values: Matrix,
    request: Request,
    text: Sequence[str] = (),
) -> bool | None:
    """Whether the rows are samples, by the surest evidence there is; None if there is none.

    `text` names the columns that hold words.
    """
    if request.samples_in:
        return request.samples_in == "rows"

    def hinted(hint: Collection[str], key: Callable[[str], str]) -> list[float]:
        if (memo := (id(hint), key)) not in request.memo:
            request.memo[memo] = set(map(key, hint))
        return [_share(names, lambda name: key(name) in request.memo[memo]) for names in (rows, columns)]

    for hint, repair, is_samples in (
        (request.sample_hint, loosely, True),
        (request.feature_hint, spelling, False),
    ):
        for key in (str, repair):
            in_rows, in_columns = hinted(hint, key)
            if abs(in_rows - in_columns) > 0.5 and max(in_rows, in_columns) > 5 * min(in_rows, in_columns):
                return (in_rows > in_columns) == is_samples
    if abs(lead := _share(columns, is_feature) - _share(rows, is_feature)) > 0.2:
        return lead > 0
    if FEATURE_HEADER.fullmatch(corner):
        return False
    named = set(map(heading_key, request.roles.aside))  # The label stands on the same side as the taxa.
    sides = [not named.isdisjoint(map(heading_key, names)) for names in (rows, [*columns, *text])]
    if sides[0] != sides[1]:
        return sides[1]
    in_rows, in_columns = hinted(request.sample_hint, loosely)
    # Rows that are only numbered also match the metadata's ages.
    is_chance = in_rows > 0 == in_columns and all(map(str.isdigit, rows)) and _by_levels(values) is False
    if (in_rows > 0) != (in_columns > 0):
        return in_rows > 0 and not is_chance
    closed = [_is_closed(np.asarray(values.sum(axis=axis))) for axis in (1, 0)]
    if closed[0] != closed[1]:
        return closed[0]
    if abs(in_rows - in_columns) > 0.3:
        return in_rows > in_columns
    by_levels = _by_levels(values)
    if "sample" in corner.lower() and ID_HEADER.fullmatch(corner):
        return by_levels is not False  # MetaboAnalyst heads its tables so, either way round.
    known = [_share(names, is_known) for names in (rows, columns)]
    return known[1] > known[0] if abs(known[1] - known[0]) > 0.3 else by_levels


def _by_levels(values: Matrix) -> bool | None:
    """Whether the rows are samples, in a table of measurements. Features differ in size far more than samples do."""
    if not isinstance(values, np.ndarray) or min(values.shape) < MIN_LEVELS:
        return None
    cells = values[:: 1 + len(values) // 200, :: 1 + values.shape[1] // 200]
    if (cells > 0).mean() < 0.7 or (cells < 0).any():
        return None
    logs = np.ma.log(np.ma.masked_invalid(cells))
    # Quartiles, so that a blank or a column of masses counts for nothing.
    rows, columns = (np.ptp(np.quantile(logs.mean(axis=k).compressed(), [0.25, 0.75])) for k in (1, 0))
    return bool(columns > rows) if max(rows, columns) > max(1, 3 * min(rows, columns)) else None


def is_feature(name: str) -> bool:
    """Whether a name is surely a taxon's or an OTU's."""
    lineage = parse_lineage(name)
    written = "__" in name or (len(lineage) > 1 and all(lineage[:2]))  # 'Control mouse' reads as a species.
    return bool(
        is_opaque(name)
        or NUMBERED.search(name)
        or (lineage and written)
        or _LATIN.match(lineage[-1] if lineage else name)
    )


def is_known(name: str) -> bool:
    """Whether a name is a feature's, or starts with a taxon that the resolver knows. This may load its table."""
    return is_feature(name) or bool(levels_of(re.split("[ _.]", name)[0]))


def _share(names: Sequence[str], test: Callable[[str], bool]) -> float:
    spread = names[:: max(1, len(names) // 200)]
    return sum(map(test, spread)) / max(1, len(spread))


def _is_closed(totals: np.ndarray) -> bool:
    return len(totals) > 1 and any(np.allclose(totals, whole, rtol=0.01) for whole in (1, 100))
