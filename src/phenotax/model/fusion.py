"""One score from several tables of the same samples, any of which a sample may lack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from phenotax.model.mix import Mix


def spans(widths: Sequence[int]) -> list[slice]:
    """Where each table lies when they are side by side."""
    return [slice(start, stop) for start, stop in pairwise(accumulate(widths, initial=0))]


def has_data(shares: np.ndarray) -> np.ndarray:
    """Which samples have any of a table's features. Shares and levels alike are all zero for the rest."""
    return np.asarray(shares.any(axis=1))


def sample_weights(weights: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Each table's weight in each sample's score: (..., samples, tables) from (..., tables) weights.

    A sample that lacks a table gets the weighted mean of the rest.
    """
    own = weights[..., None, :] * present
    return np.where(present.all(axis=1, keepdims=True), own, own / (own.sum(axis=-1, keepdims=True) + 1e-12))


@dataclass(frozen=True, eq=False)
class Weighing:
    """How the tables' own scores become one.

    Attributes:
        weights: One for each table, all above zero.
        neutral: The scores that say nothing, from which each table's are measured: the classes' log shares, or
            the mean label. Having a table or not therefore moves no score by itself.
        joint: A mix of all the tables' features, if the learner takes them side by side. It then scores the
            samples that have every table. `typical` has its members' median inputs.
    """

    weights: np.ndarray
    neutral: np.ndarray
    joint: Mix | None = None
    typical: tuple[np.ndarray, ...] = ()

    def of_parts(self, present: np.ndarray) -> np.ndarray:
        """(samples, parts) weights of each table and then any joint mix, given which tables each sample has."""
        weights = sample_weights(self.weights, present)
        if not self.joint:
            return weights
        complete = present.all(axis=1, keepdims=True)
        return np.hstack([weights * ~complete, complete])

    def combine(self, present: np.ndarray, score: Callable[[int, np.ndarray], np.ndarray]) -> np.ndarray:
        """Each sample's scores. `score` takes a part's number and some of its samples, and gives its own scores."""
        total = np.tile(self.neutral, (len(present), 1))
        for part, weights in enumerate(self.of_parts(present).T):
            if len(rows := np.flatnonzero(weights)):
                total[rows] += weights[rows, None] * (score(part, rows) - self.neutral)
        return total


@dataclass(frozen=True, eq=False)
class Fusion:
    """Scores tables that lie side by side, as a mix scores one."""

    mixes: tuple[Mix, ...]
    widths: tuple[int, ...]
    weighing: Weighing

    def parts(self) -> list[tuple[Mix, slice]]:
        """Each table's mix with its columns, then any joint mix."""
        joint = [(self.weighing.joint, slice(None))] if self.weighing.joint else []
        return [*zip(self.mixes, spans(self.widths), strict=True), *joint]

    def present(self, shares: np.ndarray) -> np.ndarray:
        """(samples, tables): which tables each sample has."""
        return np.column_stack([has_data(shares[:, span]) for span in spans(self.widths)])

    def scores(self, shares: np.ndarray) -> np.ndarray:
        mixes, columns = zip(*self.parts(), strict=True)
        return self.weighing.combine(
            self.present(shares), lambda part, rows: mixes[part].scores(shares[rows, columns[part]])
        )

    def alone(self, shares: np.ndarray) -> list[np.ndarray]:
        """Each table's own scores, which are neutral for a sample that lacks it."""
        return [
            np.where(has[:, None], mix.scores(shares[:, span]), self.weighing.neutral)
            for (mix, span), has in zip(self.parts(), self.present(shares).T, strict=False)
        ]

    def rescaled(self, centre: np.ndarray, slope: float, offset: np.ndarray) -> "Fusion":
        """As `Mix.rescaled`."""
        joint = self.weighing.joint and self.weighing.joint.rescaled(centre, slope, offset)
        weighing = replace(
            self.weighing, neutral=(self.weighing.neutral - centre) * slope + offset, joint=joint
        )
        return Fusion(tuple(mix.rescaled(centre, slope, offset) for mix in self.mixes), self.widths, weighing)
