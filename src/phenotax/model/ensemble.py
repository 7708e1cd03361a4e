"""Predictors with their transforms, added up into one score."""

from dataclasses import dataclass, replace

import numpy as np

from phenotax.data.privacy import median
from phenotax.model.predictors.additive import Predictor
from phenotax.model.transform import Joined, Transform

MEDIAN_OF = 201


@dataclass(frozen=True, eq=False)
class Member:
    """A predictor, the transform that feeds it, and its weight in the sum.

    `typical` is its median input in training, which explanations start from. It is set only where one is needed.
    """

    transform: Transform | Joined
    predictor: Predictor
    weight: float = 1.0
    typical: np.ndarray | None = None

    def within(self, kept: Transform, weight: float = 1.0) -> "Member":
        """This member of the features that `kept` selects, as one of all features, with its weight multiplied."""
        assert isinstance(self.transform, Transform)
        return Member(self.transform.within(kept), self.predictor, self.weight * weight)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """What a learner gives: logits from relative abundances.

    Attributes:
        members: Their scores are weighted and added.
        offset: Added last. It has one value for each class, or a single one for a numeric label.
    """

    members: tuple[Member, ...]
    offset: np.ndarray

    def logits(self, abundances: np.ndarray) -> np.ndarray:
        """(samples, features) abundances to (samples, classes) log-odds, or (samples, 1) numbers."""
        k = len(self.offset)
        parts = (m.weight * widen(m.predictor.logits(m.transform.apply(abundances)), k) for m in self.members)
        return sum(parts, start=np.tile(self.offset.astype(np.float64), (len(abundances), 1)))

    def explainable(self, training: np.ndarray) -> "Ensemble":
        """The same, with each member's typical input in these profiles, of which a few hundred are enough."""
        sample = training[:: 1 + len(training) // MEDIAN_OF]
        members = (replace(member, typical=median(member.transform.apply(sample))) for member in self.members)
        return replace(self, members=tuple(members))

    def rescaled(self, centre: np.ndarray, slope: float, offset: np.ndarray) -> "Ensemble":
        """The ensemble that scores (this one's scores − centre) × slope + offset."""
        members = tuple(replace(member, weight=member.weight * slope) for member in self.members)
        return Ensemble(members, (self.offset - centre) * slope + offset)


def widen(logits: np.ndarray, outputs: int) -> np.ndarray:
    """Give one column of log-odds a column for each of its two classes."""
    return logits * np.array([-0.5, 0.5], logits.dtype) if logits.shape[-1] < outputs else logits
