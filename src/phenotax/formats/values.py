"""Reading the numbers of a grid quickly, and saying which cell is wrong when one is."""

import warnings
from collections.abc import Sequence

import numpy as np

from phenotax.errors import InputError
from phenotax.formats import limits
from phenotax.formats.grid import Grid, clean
from phenotax.numerals import AmbiguousNumber, to_floats

BLOCK = 1 << 20  # Cells parsed at once


def read_values(
    body: Grid, header: Sequence[str], columns: Sequence[int], name_column: int = 0
) -> np.ndarray:
    """These columns as (rows, columns): float32 where that is exact, as for most counts, else float64."""
    limits.check(body.source, "values", len(body) * len(columns))
    for i, line in enumerate(body.lines):
        if line.count(body.delimiter) != len(header) - 1:
            body.fitted(i, len(header), max(columns) + 1)
    try:
        values = _plain(body, columns)
        # With semicolons, 1.234 may well be a thousand and more.
        if np.isfinite(values.sum(dtype=np.float64)) and not (
            body.delimiter == ";" and _may_be_grouped(values)
        ):
            return values
    except ValueError:
        pass
    return _as_typed(body, header, columns, name_column)


def _plain(body: Grid, columns: Sequence[int]) -> np.ndarray:
    values = np.empty((len(body), len(columns)), np.float32)
    step = max(1, BLOCK // len(columns))
    kinds: list[type] = [np.int64, np.float64]  # Integers parse several times faster.
    start = 0
    while start < len(body):
        lines = body.lines[start : start + step]
        try:
            with warnings.catch_warnings(action="error"):  # Older NumPy truncates 1.5 with only a warning.
                block: np.ndarray = np.loadtxt(
                    lines,
                    kinds[0],
                    comments=None,
                    delimiter=body.delimiter,
                    usecols=columns,
                    quotechar='"',
                    ndmin=2,
                )
        except (ValueError, Warning) as error:
            if len(kinds) == 1:
                raise ValueError from error
            del kinds[0]
            continue
        if len(block) != len(lines):
            raise ValueError("A stray quote mark joined two rows.")
        if values.dtype == np.float32 and not (
            np.abs(block).max() < 1 << 24 and (block == block.round()).all()
        ):
            values, done = np.empty(values.shape, np.float64), values[:start]
            values[:start] = done
        values[start : start + step] = block
        start += step
    return values


def _may_be_grouped(values: np.ndarray) -> bool:
    return values.dtype == np.float64 and not ((values > 0) & (values < 1)).any()


def _as_typed(body: Grid, header: Sequence[str], columns: Sequence[int], name_column: int) -> np.ndarray:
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

    commas = body.delimiter == ";" and any("," in text for text in texts)
    points = body.delimiter != ";" and not any("," in text for text in texts)
    try:
        values = to_floats(texts, default="," if commas else "." if points else None)
    except AmbiguousNumber as error:
        problem = f"is '{error}', which may be a decimal or thousands. Save it with no thousands separators"
        raise refuse(texts.index(str(error)) if str(error) in texts else 0, problem) from None
    if not (finite := np.isfinite(values)).all():
        code = int(np.argmin(finite))
        problem = f"is {texts[code][:40]!r}, not a number" if texts[code] else "is missing"
        raise refuse(code, f"{problem}. Every cell needs a number, with 0 for an absent taxon")
    return values[codes]


def read_columns(body: Grid, columns: Sequence[int]) -> list[list[str]]:
    """The cleaned text of these columns, without splitting more of each row than that takes."""
    reach = max(columns) + 1
    rows = ([*body.split(line, reach), *[""] * reach] for line in body.lines)
    picked = [[clean(cells[j]) for j in columns] for cells in rows]
    return [[row[k] for row in picked] for k in range(len(columns))]
