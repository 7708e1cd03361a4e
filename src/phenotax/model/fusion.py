"""One score from several tables of the same samples, any of which a sample may lack."""

from collections.abc import Iterator, Sequence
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


def says(weights: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Each table's say in each sample's score: (..., samples, tables) from (..., tables) weights.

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

    def says(self, shares: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each of the `parts`, the samples that it scores and its say in each."""
        present = self.present(shares)
        each = says(self.weighing.weights, present)
        if self.weighing.joint:
            complete = present.all(axis=1, keepdims=True)
            each = np.hstack([each * ~complete, complete])
        return ((np.flatnonzero(say), say[say > 0]) for say in each.T)

    def scores(self, shares: np.ndarray) -> np.ndarray:
        neutral = self.weighing.neutral
        total = np.tile(neutral, (len(shares), 1))
        for (mix, span), (rows, say) in zip(self.parts(), self.says(shares), strict=True):
            if len(rows):
                total[rows] += say[:, None] * (mix.scores(shares[rows, span]) - neutral)
        return total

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
