"""Predictors with their transforms, added up into one score."""

from dataclasses import dataclass

import numpy as np

from phenotax.model.predictors.additive import Predictor
from phenotax.model.transform import Transform


@dataclass(frozen=True, eq=False)
class Member:
    """A predictor, the transform that feeds it, and its weight in the sum."""

    transform: Transform
    predictor: Predictor
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Mix:
    """What a learner gives: scores from relative abundances.

    Attributes:
        members: Their scores are weighted and added.
        offset: Added last. It has one value for each class, or a single one for a numeric label.
    """

    members: tuple[Member, ...]
    offset: np.ndarray

    def scores(self, shares: np.ndarray) -> np.ndarray:
        """(samples, features) shares to (samples, classes) log-odds, or (samples, 1) numbers."""
        k = len(self.offset)
        parts = (m.weight * widen(m.predictor.scores(m.transform.apply(shares)), k) for m in self.members)
        return sum(parts, start=self.offset.astype(np.float64))


def widen(scores: np.ndarray, outputs: int) -> np.ndarray:
    """Give one column of log-odds a column for each of its two classes."""
    return scores * np.array([-0.5, 0.5], scores.dtype) if scores.shape[-1] < outputs else scores
