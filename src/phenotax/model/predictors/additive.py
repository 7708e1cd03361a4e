"""Predictors that add up one term for each input.

Any predictor's scores are a number or log-odds: one column for each class, or just one for the second of two.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Predictor(Protocol):
    def logits(self, x: np.ndarray) -> np.ndarray:
        """(samples, inputs) float32 to (samples, outputs)."""
        ...


def _weighted_sums(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`x @ weights`. One output goes row by row, as BLAS would round a sample by its place among the others."""
    return np.vecdot(x, weights.mT)[..., None] if weights.shape[-1] == 1 else x @ weights


@dataclass(frozen=True, eq=False)
class Linear:
    """Scores `x @ weights + intercept`, with weights of shape (inputs, outputs)."""

    weights: np.ndarray
    intercept: np.ndarray

    def logits(self, x: np.ndarray) -> np.ndarray:
        return _weighted_sums(x, self.weights) + self.intercept


class Piecewise(ABC):
    """A function of each input that rises or falls piece by piece, added up.

    Attributes:
        weights: (pieces, inputs, outputs), the rise of each piece.
        intercept: (outputs,).
    """

    weights: np.ndarray
    intercept: np.ndarray

    @abstractmethod
    def climbed(self, x: np.ndarray) -> np.ndarray:
        """(pieces, samples, inputs): how much of each piece an input has climbed, from 0 to 1."""

    def logits(self, x: np.ndarray) -> np.ndarray:
        return _weighted_sums(self.climbed(x), self.weights).sum(axis=0) + self.intercept

    def contributions(self, x: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """As `explain.input_pushes`."""
        return np.einsum("rij,rjk->ijk", self.climbed(x) - self.climbed(typical[None]), self.weights)


@dataclass(frozen=True, eq=False)
class Curves(Piecewise):
    """Straight pieces, each as wide as its input's `step`. A curve starts at zero and is flat after its last piece."""

    step: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray

    def climbed(self, x: np.ndarray) -> np.ndarray:
        climbed = x / self.step - np.arange(len(self.weights), dtype=np.float32)[:, None, None]
        return climbed.clip(0, 1, out=climbed)


@dataclass(frozen=True, eq=False)
class Steps(Piecewise):
    """Stairs. An input above one of its (pieces, inputs) `cuts` adds the whole of that piece's rise."""

    cuts: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray

    def climbed(self, x: np.ndarray) -> np.ndarray:
        return (x > self.cuts[:, None]).astype(np.float32)
