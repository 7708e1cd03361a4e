"""The numbers and the text in some columns of a grid or a DataFrame."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.cells import UNDETECTED
from phenotax.data.matrices import Matrix, dense, to_sparse
from phenotax.data.numerals import AmbiguousNumber, to_floats
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.text.grid import Grid, clean, cleaned_cells

Body: TypeAlias = Grid | pd.DataFrame

BLOCK = 1 << 20  # Cells parsed at once
# A table of more cells than this is held sparse, if under a third of them are filled.
MAX_DENSE = 20_000_000


class Written(NamedTuple):
    """Cells as text: each one's position in `texts`, and a column or a row of line numbers, with 0 for none."""

    codes: np.ndarray
    texts: np.ndarray
    lines: np.ndarray

    def turned(self) -> "Written":
        return Written(self.codes.T, self.texts, self.lines.T)

    def take(self, rows: np.ndarray) -> "Written":
        return Written(self.codes[rows], self.texts, self.lines[rows] if len(self.lines) > 1 else self.lines)

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """A mask of the cells whose text passes a test."""
        return np.array([bool(test(text)) for text in self.texts])[self.codes]

    def cell(self, row: int, column: int) -> tuple[str, int]:
        """A cell's text and its line."""
        return self.texts[self.codes[row, column]], np.broadcast_to(self.lines, self.codes.shape)[row, column]


def as_text(value: object) -> str:
    """A cell or name from Python as it would be typed: 7 for 7.0, which pandas makes of integers with gaps."""
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value) is True:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def read_columns(body: Body, columns: Sequence[int]) -> list[list[str]]:
    """The cleaned text of these columns, without splitting more of each row than that takes."""
    if isinstance(body, pd.DataFrame):
        return [list(map(as_text, body.iloc[:, j].tolist())) for j in columns]
    reach = max(columns, default=0) + 1
    if body.columns and reach <= len(body.columns):
        return [cleaned_cells(body.columns[j]) for j in columns]
    rows = (body.split(line, reach) for line in body.lines)
    picked = [[cells[j] if j < len(cells) else "" for j in columns] for cells in rows]
    return [cleaned_cells([cells[k] for cells in picked]) for k in range(len(columns))]


def read_numbers(body: Body, width: int, columns: Sequence[int]) -> tuple[Matrix, Written | None]:
    """These columns as (rows, columns), and their text if any cell isn't a plain number.

    They are float32 where that is exact, as for most counts. A cell below a limit of detection is zero, and any
    other that holds no number is NaN.
    """
    if isinstance(body, pd.DataFrame):
        return _of_frame(body if len(columns) == width else body.iloc[:, list(columns)])
    limits.check(body.source, "values", len(body) * len(columns))
    for i, line in enumerate(body.lines[:1] if body.columns else body.lines):
        if line.count(body.delimiter) != width - 1:
            body.fitted(i, width, max(columns) + 1)
    with suppress(ValueError):
        values = _plain(body, columns)
        if np.isfinite(values.sum(dtype=np.float64)) and not _may_be_grouped(values):
            return values, None
    distinct: dict[str, int] = {}
    codes = np.empty((len(body), len(columns)), np.int32)
    for i in range(len(body)):
        cells = body.fitted(i, width)
        codes[i] = [distinct.setdefault(cells[j], len(distinct)) for j in columns]
    texts = list(map(clean, distinct))
    try:
        numbers = _typed(texts, body.delimiter)
    except AmbiguousNumber as error:
        line = next((n for n, line in zip(body.numbers, body.lines, strict=True) if str(error) in line), 1)
        raise InputError(
            f"{body.source}, line {line}, has '{error}', which may be a decimal or thousands. Save the table with no"
            " thousands separators."
        ) from None
    return numbers[codes], Written(codes, np.array(texts, object), np.array(body.numbers)[:, None])


def read_values(
    body: Grid, header: Sequence[str], columns: Sequence[int], name_column: int = 0, zero: str | None = None
) -> np.ndarray:
    """`read_numbers` for a profiler's file, in which each cell is a number, or what the tool writes for `zero`."""
    values, written = read_numbers(body, len(header), columns)
    if written:
        values[written.where(lambda text: text == zero)] = 0
        for i, j in np.argwhere(np.isnan(values))[:1].tolist():
            (text, line), name = written.cell(i, j), clean(body.fitted(i, len(header))[name_column])
            raise InputError(
                f"{body.source}, line {line}: the cell of row {name[-80:]!r} and column"
                f" {header[columns[j]][-80:]!r} is {text[:40]!r}, not a number. Give the file as the tool wrote it."
            )
    return dense(values)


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
            mark = delimiter.strip(" ") or None
            block: np.ndarray = np.loadtxt(lines, kind, None, mark, usecols=columns, quotechar='"', ndmin=2)
    except Warning as warning:
        raise ValueError from warning
    if len(block) != len(lines):
        raise ValueError("A stray quote mark joined two rows.")
    return block


def _plain(body: Grid, columns: Sequence[int]) -> Matrix:
    if body.columns and len(columns) == 1 and "_" not in "".join(cells := body.columns[columns[0]]):
        return _narrowed(np.array(cells, np.float64)[:, None])  # It would take 1_000 for a number.
    shape, step = (len(body), len(columns)), max(1, BLOCK // len(columns))

    def block(lines: list[str]) -> np.ndarray:
        with suppress(ValueError):  # Integers parse faster.
            return _narrowed(_parse(lines, body.delimiter, columns, np.int64))
        return _narrowed(_parse(lines, body.delimiter, columns, np.float64))

    blocks = ((start, block(body.lines[start : start + step])) for start in range(0, len(body), step))
    if shape[0] * shape[1] > MAX_DENSE and (block(body.lines[:: 1 + len(body) // step]) != 0).mean() < 1 / 3:
        return _stacked((to_sparse(part) for _, part in blocks), shape)
    values = np.empty(shape, np.float32)
    for start, part in blocks:
        if part.dtype.itemsize > values.dtype.itemsize:
            values, done = np.empty(shape, np.float64), values[:start]
            values[:start] = done
        values[start : start + step] = part
    return values


def _stacked(parts: Iterable[sparse.csr_array], shape: tuple[int, int]) -> sparse.csr_array:
    """As `sparse.vstack`, in buffers that grow, so that the parts and the whole are never both held."""
    data, indices, sizes, kind = bytearray(), bytearray(), [0], np.dtype(np.float32)
    for part in parts:
        if part.dtype.itemsize > kind.itemsize:
            data, kind = bytearray(np.frombuffer(data, kind).astype(part.dtype).data), part.dtype
        data += part.data.astype(kind).data
        indices += part.indices.data
        sizes += np.diff(part.indptr).tolist()
    starts = np.cumsum(sizes, dtype=np.int32)
    return sparse.csr_array((np.frombuffer(data, kind), np.frombuffer(indices, np.int32), starts), shape)


def _narrowed(values: np.ndarray) -> np.ndarray:
    is_whole = values.dtype.kind == "i" or (values == values.round()).all()
    is_exact = is_whole and max(values.max(), -values.min()) < 1 << 24
    return values.astype(np.float32 if is_exact else np.float64, copy=False)


def _may_be_grouped(values: Matrix) -> bool:
    """Whether these could be counts with points between thousands, as 1.234 beside 56."""
    cells = values if isinstance(values, np.ndarray) else values.data
    if cells.dtype == np.float32 or cells.max() >= 1000 or ((cells != 0) & (cells < 1)).any():
        return False
    return bool(((cells >= 10) & (cells == cells.round())).any() and (cells == cells.round(3)).all())


def _typed(texts: list[str], delimiter: str) -> np.ndarray:
    has_commas = any("," in text for text in texts)
    has_counts = any(text.isdigit() and len(text) > 1 for text in texts)
    default = None if has_counts or (has_commas and delimiter != ";") else "," if has_commas else "."
    numbers = to_floats(texts, default)
    for k in np.flatnonzero(~np.isfinite(numbers)).tolist():
        numbers[k] = 0 if UNDETECTED.fullmatch(texts[k]) else np.nan
    return numbers


def _of_frame(frame: pd.DataFrame) -> tuple[Matrix, Written | None]:
    kinds = set(frame.dtypes)
    if kinds and all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in kinds):
        return sparse.csr_array(frame.sparse.to_coo(), dtype=np.float64), None
    if all(map(pd.api.types.is_numeric_dtype, kinds)):
        return frame.to_numpy(np.float32 if kinds == {np.dtype("f4")} else np.float64, na_value=np.nan), None
    is_typed = ~frame.dtypes.map(pd.api.types.is_numeric_dtype).to_numpy(bool)
    found, texts = pd.factorize(
        np.array(read_columns(frame, np.flatnonzero(is_typed).tolist()), object).ravel()
    )
    codes, values = np.zeros(frame.shape, np.int32), np.empty(frame.shape)
    codes[:, is_typed] = 1 + found.reshape(-1, len(frame)).T
    values[:, ~is_typed] = frame.loc[:, ~is_typed].to_numpy(np.float64, na_value=np.nan)
    numbers = _typed(["", "0.5", *texts], "\t")  # Python writes decimals with a point.
    values[:, is_typed] = numbers[1 + codes[:, is_typed]]
    return values, Written(codes, np.array(["", *texts], object), np.zeros((1, 1), int))
