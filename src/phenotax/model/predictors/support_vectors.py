"""A support vector machine with a Gaussian kernel."""

from dataclasses import dataclass

import numpy as np

# Samples scored at once, which bounds the kernel's memory.
CHUNK = 1024


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between each row of `a` and each row of `b`, as float64."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    return ((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * (a @ b.T)).clip(min=0)


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """Scores `exp(-gamma × squared distance to each vector) @ weights + intercept`.

    Attributes:
        vectors: (vectors, inputs). These are training profiles, so they identify their donors.
        weights: (vectors, outputs).
        intercept: (outputs,).
        gamma: The kernel's inverse width.
    """

    vectors: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray
    gamma: float

    def scores(self, x: np.ndarray) -> np.ndarray:
        chunks = np.split(x, range(CHUNK, len(x), CHUNK))
        kernels = (np.exp(-self.gamma * squared_distances(chunk, self.vectors)) for chunk in chunks)
        return np.vstack([kernel @ self.weights for kernel in kernels]) + self.intercept
