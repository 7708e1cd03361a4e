"""Reading the numbers of a grid quickly, and saying which cell is wrong when one is."""

import warnings
from collections.abc import Sequence

import numpy as np

from phenotax.data.cells import UNDETECTED, is_gap
from phenotax.data.numerals import AmbiguousNumber, to_floats
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.text.grid import Grid, clean, cleaned_cells

BLOCK = 1 << 20  # Cells parsed at once
# With this share of negative cells the values are logarithms or the like, and zero is not the least of them.
SIGNED = 0.05
NO_ZERO = (
    "which can't count as zero among negative values. Write the limit of detection on this table's scale, or give the"
    " values from before their transform"
)


def read_values(
    body: Grid, header: Sequence[str], columns: Sequence[int], name_column: int = 0
) -> np.ndarray:
    """These columns as (rows, columns): float32 where that is exact, as for most counts, else float64."""
    limits.check(body.source, "values", len(body) * len(columns))
    for i, line in enumerate(body.lines[:1] if body.columns else body.lines):
        if line.count(body.delimiter) != len(header) - 1:
            body.fitted(i, len(header), max(columns) + 1)
    try:
        values = _plain(body, columns)
        if np.isfinite(values.sum(dtype=np.float64)) and not _may_be_grouped(values):
            return values
    except ValueError:
        pass
    return _as_typed(body, header, columns, name_column)


def read_with_gaps(body: Grid, header: Sequence[str], columns: Sequence[int], name_column: int) -> np.ndarray:
    """As `read_values`, with NaN for a cell that is missing, and zero for one below a limit of detection."""
    return _as_typed(body, header, columns, name_column, gaps=True)


def read_integers(body: Grid, header: Sequence[str], columns: Sequence[int], name_column: int) -> np.ndarray:
    """These columns of a profiler's own file as (rows, columns) of int64, by the quickest route."""
    try:
        values = _parse(body.lines, body.delimiter, columns, np.int64)
    except ValueError:
        read = read_values(body, header, columns, name_column)
        values = np.where((read == read.round()) & (read < 2**62), read, -1).astype(np.int64)
    if not len(values) or values.min() < 0:
        where = f", line {body.numbers[values.min(axis=1).argmin()]}," if len(values) else ""
        raise InputError(f"{body.source}{where} lacks a whole number of reads. Copy or export it again.")
    return values


def _parse(lines: list[str], delimiter: str, columns: Sequence[int], kind: type) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="error"):  # Older NumPy truncates 1.5 with only a warning.
            block: np.ndarray = np.loadtxt(
                lines,
                kind,
                comments=None,
                delimiter=delimiter.strip(" ") or None,
                usecols=columns,
                quotechar='"',
                ndmin=2,
            )
    except Warning as warning:
        raise ValueError from warning
    if len(block) != len(lines):
        raise ValueError("A stray quote mark joined two rows.")
    return block


def _plain(body: Grid, columns: Sequence[int]) -> np.ndarray:
    if body.columns and len(columns) == 1 and "_" not in "".join(cells := body.columns[columns[0]]):
        one = np.array(cells, np.float64)[:, None]  # It would take 1_000 for a number.
        return one.astype(np.float32) if _fits_float32(one) else one
    values = np.empty((len(body), len(columns)), np.float32)
    step = max(1, BLOCK // len(columns))
    kind: type = np.int64  # Integers parse faster.
    for start in range(0, len(body), step):
        lines = body.lines[start : start + step]
        try:
            block = _parse(lines, body.delimiter, columns, kind)
        except ValueError:
            kind = np.float64
            block = _parse(lines, body.delimiter, columns, kind)
        if values.dtype == np.float32 and not _fits_float32(block):
            values, done = np.empty(values.shape, np.float64), values[:start]
            values[:start] = done
        values[start : start + step] = block
    return values


def _fits_float32(values: np.ndarray) -> bool:
    return bool(np.abs(values).max() < 1 << 24 and (values == values.round()).all())


def _may_be_grouped(values: np.ndarray) -> bool:
    """Whether these could be counts with points between thousands, as 1.234 beside 56."""
    if values.dtype == np.float32 or values.max() >= 1000 or ((values > 0) & (values < 1)).any():
        return False
    return bool(((values >= 10) & (values == values.round())).any() and (values == values.round(3)).all())


def _as_typed(
    body: Grid, header: Sequence[str], columns: Sequence[int], name_column: int, gaps: bool = False
) -> np.ndarray:
    distinct: dict[str, int] = {}
    codes = np.empty((len(body), len(columns)), np.int32)
    for i in range(len(body)):
        cells = body.fitted(i, len(header))
        codes[i] = [distinct.setdefault(cells[j], len(distinct)) for j in columns]
    texts = [clean(text) for text in distinct]

    def refuse(code: int, problem: str) -> InputError:
        i, j = divmod(int(np.argmax(codes == code)), len(columns))
        row = clean(body.fitted(i, len(header))[name_column])
        return InputError(
            f"{body.source}, line {body.numbers[i]}: the cell of row {row[-80:]!r} and column "
            f"{header[columns[j]][-80:]!r} {problem}."
        )

    has_commas = any("," in text for text in texts)
    has_counts = any(text.isdigit() and len(text) > 1 for text in texts)
    default = None if has_counts or (has_commas and body.delimiter != ";") else "," if has_commas else "."
    try:
        values = to_floats(texts, default)
    except AmbiguousNumber as error:
        problem = f"is '{error}', which may be a decimal or thousands. Save it with no thousands separators"
        raise refuse(texts.index(str(error)) if str(error) in texts else 0, problem) from None
    readable = np.isfinite(values)
    are_signed = gaps and (values < 0)[codes].mean() > SIGNED
    for code in np.flatnonzero(~readable).tolist() if gaps else ():
        if UNDETECTED.fullmatch(texts[code]):
            if are_signed:
                raise refuse(code, f"is {texts[code][:40]!r}, {NO_ZERO}")
            values[code] = 0
        readable[code] = is_gap(texts[code])
    if not readable.all():
        code = int(np.argmin(readable))
        problem = f"is {texts[code][:40]!r}, not a number" if texts[code] else "is missing"
        raise refuse(code, f"{problem}. Every cell needs a number, with 0 for an absent taxon")
    return values[codes]


def read_columns(body: Grid, columns: Sequence[int]) -> list[list[str]]:
    """The cleaned text of these columns, without splitting more of each row than that takes."""
    reach = max(columns) + 1
    if body.columns and reach <= len(body.columns):
        return [cleaned_cells(body.columns[j]) for j in columns]
    rows = [body.split(line, reach) for line in body.lines]
    return [cleaned_cells([cells[j] if j < len(cells) else "" for cells in rows]) for j in columns]
