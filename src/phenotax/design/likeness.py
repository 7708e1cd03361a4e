"""How alike the profiles within a column's levels are, beyond what the label explains."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import fdtrc

from phenotax.data.cohort import Cohort
from phenotax.data.matrices import sum_by
from phenotax.design.association import orthonormal
from phenotax.design.groups import cells_of
from phenotax.design.lookalikes import blocks, telling_table
from phenotax.design.points import standard_points, unit_length

WIDTH = 384
# Samples are put with this many others, on average, to see whether a score depends on near neighbours.
NEIGHBOURS = 2


class Icc(NamedTuple):
    """The intraclass correlation of profiles, from 0 for strangers to 1 for copies, and its p-value."""

    share: float = 0.0
    p: float = 1.0


@dataclass(frozen=True, eq=False)
class Space:
    """A cohort's profiles as points.

    Attributes:
        points: (samples, axes), on their principal axes with the widest first.
        labels: The label's matrix.
    """

    points: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, cohort: Cohort) -> "Space":
        table = cohort.tables[telling_table(cohort.tables)]
        profiles, width = table.profiles(), WIDTH if len(cohort.y) > WIDTH else 8 * WIDTH
        if (present := table.present()).all():
            points = standard_points(profiles, width)
        else:  # Samples that lack the table must not look alike, so each gets a direction of its own.
            known = standard_points(profiles[np.flatnonzero(present)], width)
            points = unit_length(
                np.random.default_rng(0).standard_normal((len(present), known.shape[1]), np.float32)
            )
            points[present] = known
        if len(points) > points.shape[1]:
            points = points @ np.linalg.eigh(points.T @ points)[1]
        else:
            variances, axes = np.linalg.eigh(points @ points.T)
            points = axes * np.sqrt(np.maximum(variances, 0))
        return cls(np.ascontiguousarray(points[:, ::-1]), cohort.target.matrix(cohort.y))

    @cached_property
    def lengths(self) -> np.ndarray:
        """The spread along each axis."""
        return np.linalg.norm(self.points, axis=0)

    def within(self, studies: np.ndarray) -> "Space":
        """The points less their own study's mean, so that being of one study makes no two samples alike."""
        return Space(self.points - _means(studies, self.points)[studies], self.labels)

    def icc(self, codes: np.ndarray, subjects: np.ndarray, beyond: np.ndarray | None = None) -> Icc:
        """An analysis of variance of the subjects' mean points, after the label and any inputs in `beyond`.

        Samples whose code is -1 are left out.
        """
        known = np.flatnonzero(codes >= 0)
        if not len(known):
            return Icc()
        first, cells = cells_of(codes[known], subjects[known])
        inputs = self.labels if beyond is None else np.hstack([self.labels, beyond])
        points, inputs = (_means(cells, values[known]) for values in (self.points, inputs))
        levels = np.unique(codes[known][first], return_inverse=True)[1]
        (total, degrees_of_freedom), (within, df_within) = (
            _unexplained(points, inputs, by) for by in (0 * levels, levels)
        )
        df_between = degrees_of_freedom - df_within
        if min(df_within, df_between) < 1 or total < 1e-6:
            return Icc()
        ratio = (total - within) / df_between / max(within / df_within, 1e-9)
        sizes = np.bincount(levels)
        size = (len(levels) - sizes @ sizes / len(levels)) / (len(sizes) - 1)
        p = fdtrc(df_between * self._dimensions, df_within * self._dimensions, max(ratio, 0))
        return Icc(float(max(ratio - 1, 0) / max(ratio - 1 + size, 1e-9)), float(p))

    @cached_property
    def _dimensions(self) -> float:
        """How many independent axes would make two points' cosine vary as much as it does (Box 1954)."""
        n = len(self.points)
        mean_square = ((self.lengths.astype(np.float64) ** 4).sum() - n) / max(n * (n - 1), 1)
        variance = mean_square - 1 / max(n - 1, 1) ** 2
        return float(np.clip(1 / max(variance, 1e-9), 1, max(self.points.shape[1], 1)))

    def neighbourhoods(self, subjects: np.ndarray) -> np.ndarray:
        """Codes that put each subject with those most like it.

        The widest axes follow the label or community types, which strangers share too. They are shrunk, so that
        what decides is the oddities that cage mates or relatives have in common.
        """
        widest = self.lengths[min(len(self.lengths) - 1, (subjects.max() + 1) // 8)]
        points = unit_length(_means(subjects, self.points * np.minimum(1, widest / (self.lengths + 1e-9))))
        codes = np.zeros(len(points), int)
        for rows in blocks(points, np.arange(len(points)), np.random.default_rng(0)):
            distances = np.sqrt(np.maximum(2 - 2 * points[rows] @ points[rows].T, 0))
            tree = linkage(distances[np.triu_indices(len(rows), 1)], "average")
            codes[rows] = codes.max() + fcluster(tree, len(rows) // (1 + NEIGHBOURS), "maxclust")
        return codes[subjects] - 1


def _means(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return sum_by(codes, values) / np.bincount(codes)[:, None]


def _unexplained(points: np.ndarray, inputs: np.ndarray, levels: np.ndarray) -> tuple[float, int]:
    """The sum of squares that the levels' means and the inputs leave, and its degrees of freedom."""
    sizes = np.bincount(levels)
    basis = orthonormal(inputs - _means(levels, inputs)[levels])
    explained = (sum_by(levels, points) ** 2).sum(axis=1) @ (1 / sizes) + ((basis.T @ points) ** 2).sum()
    return float(np.vdot(points, points) - explained), len(levels) - len(sizes) - basis.shape[1]
