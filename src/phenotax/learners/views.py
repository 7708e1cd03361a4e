"""Views of relative abundance for additive models. Each keeps zero at zero, so it is built on non-zero cells alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from phenotax.features import UNIT_LENGTH, Transform, adder, curve, flatten
from phenotax.model.mix import Member
from phenotax.model.predictors import Curves, Linear, ramps
from phenotax.options import TransformName
from phenotax.taxonomy import Lineage


@dataclass(frozen=True)
class View:
    """How a feature becomes inputs.

    Attributes:
        transform: The curve applied first.
        pieces: Above 1, the feature's range is cut into this many ramps, so that its effect can bend.
        clades: Whether the sum of each clade is one more feature.
        damping: If set, each input is divided by its deviation plus this share of the median deviation.
    """

    transform: TransformName
    pieces: int = 1
    clades: bool = False
    damping: float | None = None


@dataclass(frozen=True, eq=False)
class Profiles:
    """The training samples' shares, alone and with their clades.

    Attributes:
        sums: The features behind each column of `summed`: each by itself, then each clade's.
        floor: The pseudocount of the logarithms.
    """

    shares: sparse.csr_array
    summed: sparse.csr_array
    sums: list[list[int]]
    floor: float

    @classmethod
    def of(cls, shares: np.ndarray, lineages: Sequence[Lineage], floor: float) -> "Profiles":
        cells = np.flatnonzero(shares.ravel() > 0)
        n, width = shares.shape
        starts = np.searchsorted(cells, width * np.arange(n + 1)).astype(np.int32)
        x = sparse.csr_array((shares.take(cells), (cells % width).astype(np.int32), starts), (n, width))
        sums = [[j] for j in range(width)] + clades(lineages)
        return cls(x, x @ adder(*flatten(sums), width) if len(sums) > width else x, sums, floor)


def clades(lineages: Sequence[Lineage]) -> list[list[int]]:
    """The distinct sets of two or more features that share a taxon, unless that is nearly all of them."""
    below = defaultdict(list)
    for position, lineage in enumerate(lineages):
        for depth, name in enumerate(lineage, 1):
            if name:
                below[lineage[:depth]].append(position)
    return [list(c) for c in sorted(set(map(tuple, below.values()))) if 1 < len(c) < 0.9 * len(lineages)]


@dataclass(frozen=True, eq=False)
class Inputs:
    """A view of the training samples.

    Attributes:
        x: (samples, pieces × features), already multiplied by `scale`.
        step: The width of each feature's ramps, if it has any.
    """

    x: sparse.csr_array
    transform: Transform
    scale: np.ndarray
    step: np.ndarray | None

    @classmethod
    def of(cls, profiles: Profiles, view: View) -> "Inputs":
        shares, floor = profiles.summed if view.clades else profiles.shares, profiles.floor
        (n, width), columns, starts = shares.shape, shares.indices, shares.indptr
        values = curve(shares.data, UNIT_LENGTH.get(view.transform, view.transform), floor)
        if view.transform in UNIT_LENGTH:
            rows = np.repeat(np.arange(n), np.diff(starts))
            values /= np.sqrt(np.bincount(rows, values**2)).astype(np.float32)[rows]
        step, scale = None, np.ones(width, np.float32)
        if view.pieces > 1:
            step = column_maxima(values, columns, width) / view.pieces
            # With this scale a feature's influence grows with its range, but less than in proportion.
            scale = np.tile(np.sqrt(step), view.pieces)
            climbed = ramps(values[None], step[columns], view.pieces)[:, 0]
            x = sparse.hstack(
                [sparse.csr_array((part, columns, starts), (n, width)) for part in climbed], "csr"
            )
            x.eliminate_zeros()
            values, columns, starts = x.data * scale[x.indices], x.indices, x.indptr
        if view.damping is not None:
            means, squares = (np.bincount(columns, part, len(scale)) / n for part in (values, values**2))
            deviations = np.sqrt(np.maximum(squares - means**2, 0))
            damped = (deviations + view.damping * np.median(deviations) + 1e-6).astype(np.float32)
            values, scale = values / damped[columns], scale / damped
        x = sparse.csr_array((values, columns, starts), (n, len(scale)))
        return cls(x, Transform.summing(profiles.sums[:width], view.transform, floor), scale, step)

    def member(self, coefficients: np.ndarray, intercept: np.ndarray, weight: float) -> Member:
        """The member that scores as `x @ coefficients + intercept` does."""
        weights = (coefficients * self.scale[:, None]).astype(np.float32)
        if self.step is None:
            return Member(self.transform, Linear(weights, intercept), weight)
        by_piece = weights.reshape(-1, len(self.step), weights.shape[1])
        return Member(self.transform, Curves(self.step, by_piece, intercept), weight)


def column_maxima(values: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
    """The largest value in each column of a sparse matrix, or a tiny one where it has none."""
    maxima = np.full(width, 1e-6, np.float32)
    np.maximum.at(maxima, columns, values)
    return maxima
