"""A matrix of inputs, held in the form that multiplies fastest."""

import numpy as np
from scipy import sparse

# BLAS multiplies a cell about this many times faster than SciPy does a stored one.
DENSE_SPEED = 8


class Blocks:
    """The well-filled columns as a dense block and the rest as a sparse one.

    Common taxa and clades are few but hold most of the non-zero cells. Products take and give the inputs in
    `order`, with the dense ones first.
    """

    def __init__(self, x: sparse.csc_array) -> None:
        is_full = np.diff(x.indptr) * DENSE_SPEED > x.shape[0]
        self.order, self.cut = np.argsort(~is_full, kind="stable"), int(is_full.sum())
        self.dense, self.sparse = x[:, self.order[: self.cut]].toarray(), x[:, self.order[self.cut :]]
        self.transposed = self.sparse.T

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        """x @ coefficients."""
        return self.dense @ coefficients[: self.cut] + self.sparse @ coefficients[self.cut :]

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """x.T @ weights."""
        return np.concatenate([self.dense.T @ weights, self.transposed @ weights])

    def sums_of_squares(self, weights: np.ndarray) -> np.ndarray:
        """(x ** 2).T @ weights."""
        return np.concatenate([np.square(self.dense).T @ weights, self.transposed.power(2) @ weights])
