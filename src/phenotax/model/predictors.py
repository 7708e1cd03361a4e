"""The plain-array predictors that every learner ends in.

A predictor is a frozen dataclass whose fields are arrays, tuples of arrays, numbers or text, which is
what lets the model file store it. Its scores are a number to predict or log-odds, with one column for
each class, or a single column for the second of two classes.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Predictor(Protocol):
    def scores(self, x: np.ndarray) -> np.ndarray:
        """(samples, inputs) float32 to (samples, outputs)."""
        ...


@dataclass(frozen=True, eq=False)
class Linear:
    """Scores `x @ weights + intercept`, with weights of shape (inputs, outputs)."""

    weights: np.ndarray
    intercept: np.ndarray

    def scores(self, x: np.ndarray) -> np.ndarray:
        return x @ self.weights + self.intercept
