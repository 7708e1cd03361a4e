"""A support vector machine with a Gaussian kernel."""

from dataclasses import dataclass

import numpy as np

from phenotax.data.matrices import squared_euclidean

# Samples scored at once, which bounds the kernel's memory.
CHUNK = 1024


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

    def logits(self, x: np.ndarray) -> np.ndarray:
        chunks = np.split(x, range(CHUNK, len(x), CHUNK))
        kernels = (np.exp(-self.gamma * squared_euclidean(chunk, self.vectors)) for chunk in chunks)
        return np.vstack([kernel @ self.weights for kernel in kernels]) + self.intercept
