"""One score from a model's tables, any of which a sample may lack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from phenotax.model.ensemble import Ensemble


def spans(widths: Sequence[int]) -> list[slice]:
    """Where each table lies when they are side by side."""
    return [slice(start, stop) for start, stop in pairwise(accumulate(widths, initial=0))]


def has_data(abundances: np.ndarray) -> np.ndarray:
    """Which samples have any of a table's features. Shares and scaled values alike are all zero for the rest."""
    return np.asarray(abundances.any(axis=1))


def sample_weights(weights: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Each table's weight in each sample's score: (..., samples, tables) from (..., tables) weights.

    A sample that lacks a table gets the weighted mean of the rest.
    """
    own = weights[..., None, :] * present
    return np.where(present.all(axis=1, keepdims=True), own, own / (own.sum(axis=-1, keepdims=True) + 1e-12))


@dataclass(frozen=True, eq=False)
class Weighting:
    """How the tables' own logits become one.

    Attributes:
        weights: One for each table, all above zero.
        neutral: The scores that say nothing, from which each table's are measured: the classes' log shares, or
            the mean label. Having a table or not therefore moves no score by itself.
        joint: An ensemble of all the tables' features, if the learner takes them side by side. It then scores the
            samples that have every table.
    """

    weights: np.ndarray
    neutral: np.ndarray
    joint: Ensemble | None = None

    def of_parts(self, present: np.ndarray) -> np.ndarray:
        """(samples, parts) weights of each table and then any joint ensemble, given which tables each sample has."""
        weights = sample_weights(self.weights, present)
        if not self.joint:
            return weights
        complete = present.all(axis=1, keepdims=True)
        return np.hstack([weights * ~complete, complete])

    def combine(self, present: np.ndarray, score: Callable[[int, np.ndarray], np.ndarray]) -> np.ndarray:
        """Each sample's scores. `score` takes a part's number and some of its samples, and gives its own logits."""
        total = np.tile(self.neutral, (len(present), 1))
        for part, weights in enumerate(self.of_parts(present).T):
            if len(rows := np.flatnonzero(weights)):
                total[rows] += weights[rows, None] * (score(part, rows) - self.neutral)
        return total


@dataclass(frozen=True, eq=False)
class Fusion:
    """Scores tables that lie side by side, as an ensemble scores one."""

    ensembles: tuple[Ensemble, ...]
    widths: tuple[int, ...]
    weighting: Weighting

    @classmethod
    def of_one(cls, ensemble: Ensemble, width: int, neutral: np.ndarray) -> "Fusion":
        """For a single table, whose logits it leaves as they are."""
        return cls((ensemble,), (width,), Weighting(np.ones(1), neutral))

    def parts(self) -> list[tuple[Ensemble, slice]]:
        """Each table's ensemble with its columns, then any joint ensemble."""
        joint = [(self.weighting.joint, slice(None))] if self.weighting.joint else []
        return [*zip(self.ensembles, spans(self.widths), strict=True), *joint]

    def present(self, abundances: np.ndarray) -> np.ndarray:
        """(samples, tables): which tables each sample has. A lone one counts for all, as an assay may find nothing."""
        if len(self.widths) == 1:
            return np.ones((len(abundances), 1), bool)
        return np.column_stack([has_data(abundances[:, span]) for span in spans(self.widths)])

    def logits(self, abundances: np.ndarray) -> np.ndarray:
        ensembles, columns = zip(*self.parts(), strict=True)
        return self.weighting.combine(
            self.present(abundances),
            lambda part, rows: ensembles[part].logits(abundances[rows, columns[part]]),
        )

    def alone(self, abundances: np.ndarray) -> list[np.ndarray]:
        """Each table's own logits, which are neutral for a sample that lacks it."""
        return [
            np.where(has[:, None], ensemble.logits(abundances[:, span]), self.weighting.neutral)
            for (ensemble, span), has in zip(self.parts(), self.present(abundances).T, strict=False)
        ]

    def explainable(self, training: np.ndarray) -> "Fusion":
        """As `Ensemble.explainable`, each part from the samples that it can score."""
        present = self.present(training)
        own = zip(self.ensembles, spans(self.widths), present.T, strict=True)
        ensembles = tuple(ensemble.explainable(training[has, span]) for ensemble, span, has in own)
        joint = self.weighting.joint and self.weighting.joint.explainable(training[present.all(axis=1)])
        return Fusion(ensembles, self.widths, replace(self.weighting, joint=joint))

    def rescaled(self, centre: np.ndarray, slope: float, offset: np.ndarray) -> "Fusion":
        """As `Ensemble.rescaled`."""
        joint = self.weighting.joint and self.weighting.joint.rescaled(centre, slope, offset)
        weighting = replace(
            self.weighting, neutral=(self.weighting.neutral - centre) * slope + offset, joint=joint
        )
        return Fusion(
            tuple(ensemble.rescaled(centre, slope, offset) for ensemble in self.ensembles),
            self.widths,
            weighting,
        )
