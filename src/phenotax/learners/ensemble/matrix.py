"""A matrix of inputs, held in the form that multiplies fastest."""

from functools import cached_property

import numpy as np
from scipy import sparse

# BLAS multiplies a cell about this many times faster than SciPy does a stored one.
DENSE_SPEED = 8
# A product with a few columns takes about as long, for each of them, as one with this many of a square matrix's.
NARROW_COST = 3
BLOCK_CELLS = 250_000


class Blocks:
    """The well-filled columns as a dense block and the rest as a sparse one.

    Common taxa and clades are few but hold most of the non-zero cells. Products take and give the inputs in
    `order`, with the dense ones first.
    """

    def __init__(self, x: sparse.csc_array) -> None:
        is_full = np.diff(x.indptr) * DENSE_SPEED > x.shape[0]
        self.order, self.cut = np.argsort(~is_full, kind="stable"), int(is_full.sum())
        self.sparse = x[:, self.order[self.cut :]]
        self.dense = np.empty((x.shape[0], self.cut), np.float32, "F")
        step = 1 + 8 * BLOCK_CELLS // x.shape[0]
        for start in range(0, self.cut, step):  # In steps, as selecting columns copies them.
            x[:, self.order[start : min(start + step, self.cut)]].toarray(
                out=self.dense[:, start : start + step]
            )
        self.transposed, self.places = self.sparse.T, np.argsort(self.order)
        self._expected, self._gram = 0, np.empty(0)

    def expect(self, columns: int) -> None:
        """Prepare for `inner` on this many more columns. Once all so far would repay it, x @ x.T is worked out."""
        self._expected += columns
        n, cells = len(self.dense), self.dense.size + DENSE_SPEED * self.sparse.nnz
        if not self._gram.size and NARROW_COST * self._expected * (cells - n * n / 2) > n * n * len(
            self.order
        ):
            self._gram = self.dense @ self.dense.T
            for start in range(0, self.sparse.shape[1], step := 1 + 2 * BLOCK_CELLS // n):
                block = self.sparse[:, start : start + step].toarray()
                self._gram += block @ block.T

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """x.T @ weights."""
        return np.concatenate([self._dense_sums(weights).T, self.transposed @ weights])

    def inner(self, weights: np.ndarray, emphasis: np.ndarray | None = None) -> np.ndarray:
        """x @ (emphasis * (x.T @ weights)), with any emphasis as (inputs, columns of weights)."""
        if emphasis is None and self._gram.size:
            return self._gram @ weights
        sums = self.transposed @ weights
        total = self.sparse @ (sums if emphasis is None else sums * emphasis[self.cut :])
        sums = self._dense_sums(weights)
        return total + ((sums if emphasis is None else sums * emphasis[: self.cut].T) @ self.dense.T).T

    def _dense_sums(self, weights: np.ndarray) -> np.ndarray:
        """weights.T @ the dense block. BLAS is quicker with the narrow matrix on the left."""
        return np.ascontiguousarray(weights.T) @ self.dense

    @cached_property
    def squared_lengths(self) -> np.ndarray:
        """Each sample's sum of squares."""
        ones = np.ones(self.sparse.shape[1], np.float32)
        return np.einsum("ij,ij->i", self.dense, self.dense) + self.sparse.power(2) @ ones

    def sums_of_squares(self, weights: np.ndarray) -> np.ndarray:
        """(x ** 2).T @ weights."""
        blocks = np.array_split(self.dense.T, 1 + self.dense.size // BLOCK_CELLS)  # No whole copy is made.
        return np.concatenate(
            [*(np.square(block) @ weights for block in blocks), self.transposed.power(2) @ weights]
        )
