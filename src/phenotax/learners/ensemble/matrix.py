"""A matrix of inputs, held in the form that multiplies fastest."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_info

# BLAS multiplies a cell about this many times faster than SciPy does a stored one.
DENSE_SPEED = 8
# Up to this many samples, their inner products cost less than a fit's passes over the inputs.
FEW_SAMPLES = 800
BLOCK_CELLS = 250_000
# With narrow weights, a product mostly waits for memory. It then goes slab by slab, so that its second pass finds each
# in the cache, and so that each fits OpenBLAS's quick routine for up to this many multiplications.
NARROW, SLAB_CELLS, SLAB_WORK = 12, 200_000, 1_000_000
# Only its AVX-512 kernels have that routine. With any other, the many calls cost more than the cache saves.
HAS_QUICK_ROUTINE = any(
    library.get("architecture") in ("SkylakeX", "Cooperlake", "SapphireRapids")
    for library in threadpool_info()
)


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
        self.transposed = self.sparse.T

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """x.T @ weights."""
        return np.concatenate([*(sums.T for _, sums in self._slabs(weights)), self.transposed @ weights])

    def inner(self, weights: np.ndarray, emphasis: np.ndarray | None = None) -> np.ndarray:
        """x @ (emphasis * (x.T @ weights)), with any emphasis as (inputs, columns of weights)."""
        sums = self.transposed @ weights
        total = self.sparse @ (sums if emphasis is None else sums * emphasis[self.cut :])
        if emphasis is None and len(weights) <= min(FEW_SAMPLES, self.cut):
            return total + self._products @ weights
        scores = np.zeros(total.shape[::-1], total.dtype)
        for span, sums in self._slabs(weights):
            scores += (sums if emphasis is None else sums * emphasis[span].T) @ self.dense[:, span].T
        return total + scores.T

    def _slabs(self, weights: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Each run of dense columns, and weights.T @ those. BLAS is quicker with the narrow matrix on the left."""
        (n, columns), turned = weights.shape, np.ascontiguousarray(weights.T)
        by_slab = HAS_QUICK_ROUTINE and columns <= NARROW
        step = max(min(SLAB_CELLS, SLAB_WORK // columns) // n, 8) if by_slab else self.cut + 1
        for start in range(0, self.cut, step):
            span = slice(start, min(start + step, self.cut))
            yield span, turned @ self.dense[:, span]

    @cached_property
    def _products(self) -> np.ndarray:
        return self.dense @ self.dense.T

    def sums_of_squares(self, weights: np.ndarray) -> np.ndarray:
        """(x ** 2).T @ weights."""
        blocks = np.array_split(self.dense.T, 1 + self.dense.size // BLOCK_CELLS)  # No whole copy is made.
        return np.concatenate(
            [*(np.square(block) @ weights for block in blocks), self.transposed.power(2) @ weights]
        )
