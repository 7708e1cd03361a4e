"""How alike the profiles within groups of samples are."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import fdtrc

from phenotax.data.matrices import sum_by
from phenotax.data.table import Tables
from phenotax.design.association import FALSE_ALARMS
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

    def reaches(self, share: float) -> bool:
        """Whether it is this high and beyond chance, even among ten columns."""
        return self.share >= share and self.p < FALSE_ALARMS / 10


@dataclass(frozen=True, eq=False)
class Space:
    """Profiles as (samples, axes) `points`, on their principal axes with the widest first."""

    points: np.ndarray

    @classmethod
    def of(cls, tables: Tables) -> "Space":
        table = tables[telling_table(tables)]
        present, width = table.present(), WIDTH if len(table.samples) > WIDTH else 8 * WIDTH
        points = standard_points(table.profiles()[np.flatnonzero(present)], width)
        if (
            not present.all()
        ):  # Samples that lack the table must not look alike, so each gets its own direction.
            known, shape = points, (len(present), points.shape[1])
            points = unit_length(np.random.default_rng(0).standard_normal(shape, np.float32))
            points[present] = known
        if len(points) > points.shape[1]:
            points = points @ np.linalg.eigh(points.T @ points)[1]
        else:
            variances, axes = np.linalg.eigh(points @ points.T)
            points = axes * np.sqrt(np.maximum(variances, 0))
        return cls(np.ascontiguousarray(points[:, ::-1]))

    @cached_property
    def lengths(self) -> np.ndarray:
        """The spread along each axis."""
        return np.linalg.norm(self.points, axis=0)

    def icc(self, codes: np.ndarray, subjects: np.ndarray | None = None) -> Icc:
        """A one-way analysis of variance of the points, or of the subjects' mean ones. Code -1 leaves a sample out."""
        known = np.flatnonzero(codes >= 0)
        first, cells = cells_of(codes[known], known if subjects is None else subjects[known])
        points = _means(cells, self.points[known])
        points -= points.mean(axis=0)
        _, levels, sizes = np.unique(codes[known][first], return_inverse=True, return_counts=True)
        total, between = np.vdot(points, points), (_means(levels, points) ** 2).sum(axis=1) @ sizes
        df_between, df_within = len(sizes) - 1, len(levels) - len(sizes)
        if min(df_within, df_between) < 1 or total < 1e-6:
            return Icc()
        ratio = between / df_between / max((total - between) / df_within, 1e-9)
        size = (len(levels) - sizes @ sizes / len(levels)) / df_between
        p = fdtrc(df_between * self._dimensions, df_within * self._dimensions, ratio)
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
