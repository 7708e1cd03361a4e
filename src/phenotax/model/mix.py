"""Predictors with their transforms, added up into one score."""

from dataclasses import dataclass, replace

import numpy as np

from phenotax.model.predictors.additive import Predictor
from phenotax.model.transform import Joined, Transform


@dataclass(frozen=True, eq=False)
class Member:
    """A predictor, the transform that feeds it, and its weight in the sum."""

    transform: Transform | Joined
    predictor: Predictor
    weight: float = 1.0

    def within(self, kept: Transform, weight: float = 1.0) -> "Member":
        """This member of the features that `kept` selects, as one of all features, with its weight multiplied."""
        assert isinstance(self.transform, Transform)
        return Member(self.transform.within(kept), self.predictor, self.weight * weight)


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
        return sum(parts, start=np.tile(self.offset.astype(np.float64), (len(shares), 1)))

    def rescaled(self, centre: np.ndarray, slope: float, offset: np.ndarray) -> "Mix":
        """The mix that scores (this one's scores − centre) × slope + offset."""
        members = tuple(replace(member, weight=member.weight * slope) for member in self.members)
        return Mix(members, (self.offset - centre) * slope + offset)


def widen(scores: np.ndarray, outputs: int) -> np.ndarray:
    """Give one column of log-odds a column for each of its two classes."""
    return scores * np.array([-0.5, 0.5], scores.dtype) if scores.shape[-1] < outputs else scores
