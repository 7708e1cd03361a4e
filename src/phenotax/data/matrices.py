"""Matrices with a row for each sample, which may be dense or sparse."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array
BLOCK_FEATURES = 20_000
BLOCK_CELLS = 1_000_000


def by_blocks(function: Callable[[Matrix], np.ndarray], values: Matrix) -> np.ndarray:
    """A function of each row, applied to a few rows at a time so that it copies little of a large table."""
    n = values.shape[0]
    if values.size <= BLOCK_CELLS:
        return function(values)
    step = 1 + BLOCK_CELLS * n // values.size
    return np.concatenate([function(values[start : start + step]) for start in range(0, n, step)])


def row_sums(values: Matrix) -> np.ndarray:
    """Each row's sum, as float64."""
    return by_blocks(lambda rows: np.asarray(rows.sum(axis=1, dtype=np.float64)), values)


def close(values: Matrix) -> Matrix:
    """Scale each row to sum to one, as float32. A row of zeros stays zero."""
    totals = row_sums(values)
    totals[totals == 0] = 1
    if isinstance(values, np.ndarray):
        return np.divide(values, totals[:, None], out=np.empty(values.shape, np.float32))
    data = np.empty(values.nnz, np.float32)
    for total, start, end in zip(totals, values.indptr[:-1], values.indptr[1:], strict=True):
        data[start:end] = values.data[start:end] / total
    return sparse.csr_array((data, values.indices, values.indptr), shape=values.shape)


def count_taxa(values: Matrix) -> np.ndarray:
    """How many features each sample has."""
    return by_blocks(lambda rows: np.asarray((rows > 0).sum(axis=1)), values)


def count_down(present: Matrix) -> np.ndarray:
    """How many cells of each column are true. Adding in the smallest type that will do is several times quicker."""
    return np.asarray(present.sum(axis=0, dtype=np.min_scalar_type(present.shape[0])), np.int64)


def some_rows(values: Matrix) -> Matrix:
    """A few hundred rows from all through a matrix, which are enough to judge its values by."""
    return values[:: 1 + values.shape[0] // 200]


def dense(values: Matrix) -> np.ndarray:
    """The values as an array. Select columns or rows of a large sparse matrix first."""
    return values if isinstance(values, np.ndarray) else values.toarray()


def to_sparse(values: np.ndarray) -> sparse.csr_array:
    """The reverse of `dense`. Several times quicker than SciPy's own conversion."""
    cells, firsts = np.flatnonzero(values != 0), values.shape[1] * np.arange(len(values) + 1)
    data, starts = values.take(cells), np.searchsorted(cells, firsts).astype(np.int32)
    cells -= np.repeat(firsts[:-1], np.diff(starts))
    return sparse.csr_array((data, cells.astype(np.int32), starts), values.shape)


def side_by_side(blocks: Sequence[Matrix]) -> Matrix:
    """Matrices of the same samples as one, which is sparse if any is."""
    if len(blocks) == 1:
        return blocks[0]
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack(blocks)
    return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")


def membership(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """A 0/1 matrix with ones at these places. Multiplying values by it sums features into groups."""
    places = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    return sparse.csr_array((np.ones(len(rows)), places), shape=shape)


def sum_by(groups: np.ndarray, values: Matrix) -> np.ndarray:
    """Add up the rows of each group."""
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ values


def squared_euclidean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The squared distance between each row of `a` and each row of `b`, as float64."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    return ((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * (a @ b.T)).clip(min=0)


def bray_curtis(abundances: Matrix) -> np.ndarray:
    """Between rows that sum to one, it is 1 − Σ min(a, b). Only a sample's own taxa add to that sum."""
    n, width = abundances.shape
    common = np.zeros((n, n))
    for start in range(0, width, BLOCK_FEATURES):
        by_feature = np.ascontiguousarray(dense(abundances[:, start : start + BLOCK_FEATURES]).T)
        for i in range(n):
            own = by_feature[np.flatnonzero(by_feature[:, i]), i:]
            common[i, i:] += np.minimum(own, own[:, :1]).sum(axis=0)
    return (1 - common - np.triu(common, 1).T).clip(0)
