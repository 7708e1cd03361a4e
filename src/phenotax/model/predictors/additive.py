"""Predictors that add up one term for each input.

Any predictor's scores are a number or log-odds: one column for each class, or just one for the second of two.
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


@dataclass(frozen=True, eq=False)
class Curves:
    """One piecewise linear curve for each input, added up.

    Attributes:
        step: (inputs,) the width of a piece. A curve starts at zero and is flat after its last piece.
        weights: (pieces, inputs, outputs), the rise of each piece.
        intercept: (outputs,).
    """

    step: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray

    def scores(self, x: np.ndarray) -> np.ndarray:
        return (ramps(x, self.step, len(self.weights)) @ self.weights).sum(axis=0) + self.intercept

    def pushes(self, x: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """As `explain.input_pushes`."""
        pieces = len(self.weights)
        risen = ramps(x, self.step, pieces) - ramps(typical[None], self.step, pieces)
        return np.einsum("rij,rjk->ijk", risen, self.weights)


@dataclass(frozen=True, eq=False)
class Steps:
    """One staircase for each input, added up.

    Attributes:
        cuts: (steps, inputs). An input above a cut adds that step's rise.
        weights: (steps, inputs, outputs), the rise of each step.
        intercept: (outputs,).
    """

    cuts: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray

    def scores(self, x: np.ndarray) -> np.ndarray:
        return ((x > self.cuts[:, None]).astype(np.float32) @ self.weights).sum(axis=0) + self.intercept

    def pushes(self, x: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """As `explain.input_pushes`."""
        risen = (x > self.cuts[:, None]).astype(np.float32) - (typical > self.cuts)[:, None]
        return np.einsum("rij,rjk->ijk", risen, self.weights)


def ramps(x: np.ndarray, step: np.ndarray, pieces: int) -> np.ndarray:
    """(pieces, samples, inputs): how much of each piece an input has climbed, from 0 to 1."""
    climbed = x / step - np.arange(pieces, dtype=np.float32)[:, None, None]
    return climbed.clip(0, 1, out=climbed)
