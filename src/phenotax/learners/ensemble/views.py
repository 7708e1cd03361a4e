"""Views of relative abundance for additive models. Each keeps zero at zero, so it is built on non-zero cells alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from phenotax.data.matrices import to_sparse
from phenotax.data.privacy import MIN_CARRIERS, MIN_SUBJECTS, coarse, upper_end
from phenotax.learners.ensemble.matrix import Blocks
from phenotax.model.ensemble import Member
from phenotax.model.predictors.additive import Curves, Linear, Steps
from phenotax.model.transform import UNIT_LENGTH, Transform, adder, curve, flatten
from phenotax.options import TransformName
from phenotax.taxa.ranks import Lineage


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
    """The training samples' shares, by column, so that the work on one feature is on one run of cells.

    Attributes:
        abundances: (samples, sums).
        features: How many columns are single features. They come first.
        clades: The features behind each further column, as `flatten` gives them.
        floor: The pseudocount of the logarithms.
    """

    abundances: sparse.csc_array
    features: int
    clades: tuple[np.ndarray, np.ndarray]
    floor: float

    @classmethod
    def of(cls, abundances: np.ndarray, lineages: Sequence[Lineage], floor: float) -> "Profiles":
        width, groups, by_feature = abundances.shape[1], flatten(clades(lineages)), _transposed(abundances)
        own = to_sparse(by_feature).T
        if len(groups[0]):
            own = sparse.hstack([own, to_sparse(adder(*groups, width).T @ by_feature).T], "csc")
        return cls(own, width, groups, floor)

    def transform(self, name: TransformName, with_clades: bool) -> Transform:
        """What gives a curve of these columns for any samples."""
        own, (members, starts) = np.arange(self.features, dtype=np.int32), self.clades
        if not (with_clades and len(members)):
            return Transform.plain(own, name, self.floor)
        return Transform.summing(
            np.append(own, members), np.append(own, self.features + starts), name, self.floor
        )


def _transposed(values: np.ndarray) -> np.ndarray:
    """A copy of `values.T`. In strips that fit the cache, it takes a tenth of NumPy's time for a tall table."""
    result = np.empty(values.shape[::-1], values.dtype)
    for start in range(0, len(values), 256):
        result[:, start : start + 256] = values[start : start + 256].T
    return result


def clades(lineages: Sequence[Lineage]) -> list[list[int]]:
    """The distinct sets of two or more features that share a taxon, unless that is nearly all of them."""
    below = defaultdict(list)
    for position, lineage in enumerate(lineages):
        for ancestor in lineage and _ancestors(lineage):
            below[ancestor].append(position)
    return [list(c) for c in sorted({tuple(c) for c in below.values() if 1 < len(c) < 0.9 * len(lineages)})]


@lru_cache(maxsize=1 << 16)
def _ancestors(lineage: Lineage) -> tuple[str, ...]:
    """As text, whose hash is kept, since every fit looks up the same ones."""
    return tuple("\n".join(lineage[:depth]) for depth, name in enumerate(lineage, 1) if name)


@dataclass(frozen=True, eq=False)
class Inputs:
    """A view of the training samples.

    Attributes:
        x: (samples, pieces × features), already multiplied by `scale`.
        step: The width of each feature's ramps, if it has any.
    """

    x: Blocks
    transform: Transform
    scale: np.ndarray
    step: np.ndarray | None

    @classmethod
    def of(cls, profiles: Profiles, view: View) -> "Inputs":
        x = _curved(profiles, view)
        n, width = x.shape
        step, scale = None, np.ones(width, np.float32)
        if view.pieces > 1:
            step = upper_end(_highest(x)).clip(1e-6) / view.pieces
            x = _ramps(x, step, view.pieces)
            # With this scale a feature's influence grows with its range, but less than in proportion.
            scale = np.tile(np.sqrt(step), view.pieces) * (np.diff(x.indptr) > 0)
        if view.damping is not None:
            means, squares = (column_sums(part, x.indptr) / n for part in (x.data, x.data**2))
            deviations = scale * np.sqrt(np.maximum(squares - means**2, 0))
            scale /= deviations + view.damping * np.median(deviations) + 1e-6
        x.data *= np.repeat(scale, np.diff(x.indptr))
        return cls(Blocks(x), profiles.transform(view.transform, view.clades), scale, step)

    def member(self, coefficients: np.ndarray, intercept: np.ndarray, weight: float) -> Member:
        """The member that scores as `x @ coefficients + intercept` does."""
        weights = (coefficients * self.scale[:, None]).astype(np.float32)
        if self.step is None:
            return Member(self.transform, Linear(weights, intercept), weight)
        by_piece = weights.reshape(-1, len(self.step), weights.shape[1])
        return Member(self.transform, Curves(self.step, by_piece, intercept), weight)


def _curved(profiles: Profiles, view: View) -> sparse.csc_array:
    """The view's curve of each feature, and of each clade if it takes them."""
    n, width = profiles.abundances.shape
    width = width if view.clades else profiles.features
    starts = profiles.abundances.indptr[: width + 1]
    abundances, rows = profiles.abundances.data[: starts[-1]], profiles.abundances.indices[: starts[-1]]
    values = curve(abundances, UNIT_LENGTH.get(view.transform, view.transform), profiles.floor)
    # The caller changes them in place, and the next view needs the profiles as they were.
    if values is abundances:
        values = values.copy()
    if view.transform in UNIT_LENGTH:
        squares = sparse.csc_array((values**2, rows, starts), (n, width))
        values /= np.sqrt(squares @ np.ones(width, np.float32))[rows]
    return sparse.csc_array((values, rows, starts), (n, width))


def column_sums(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Add up each column of a sparse matrix's values. An empty column gives zero."""
    result, filled = np.zeros(len(starts) - 1, np.float32), np.diff(starts) > 0
    result[filled] = np.add.reduceat(values, starts[:-1][filled])
    return result


def _highest(x: sparse.csc_array) -> np.ndarray:
    """The (MIN_SUBJECTS, columns) highest values, of which none is above 1. Zeros fill a short column."""
    columns = np.arange(x.shape[1])
    # With its column's number added, one sort puts each value in order within its column.
    ordered = np.sort(np.append(x.data + np.repeat(2.0 * columns, np.diff(x.indptr)), np.inf))
    places = x.indptr[1:] - 1 - np.arange(MIN_SUBJECTS)[:, None]
    return np.where(places >= x.indptr[:-1], ordered[places.clip(0)] - 2.0 * columns, 0)


def _ramps(x: sparse.csc_array, step: np.ndarray, pieces: int) -> sparse.csc_array:
    """`Curves.climbed` for a sparse matrix, with the pieces side by side. It overwrites `x`."""
    x.data /= np.repeat(step, np.diff(x.indptr))
    parts = [x]
    for _ in range(1, pieces):
        x = _where(x, x.data > 1)
        # The weight of a piece that only one or two samples reach would solve for their values.
        if ((sizes := np.diff(x.indptr)) < MIN_CARRIERS).any():
            x = _where(x, np.repeat(sizes >= MIN_CARRIERS, sizes))
        x.data -= 1
        parts.append(x)
    stacked = sparse.hstack(parts, "csc")
    np.minimum(stacked.data, 1, out=stacked.data)
    return stacked


def _where(x: sparse.csc_array, is_kept: np.ndarray) -> sparse.csc_array:
    """A copy with only some of the stored cells."""
    cells = np.flatnonzero(is_kept)
    starts = np.searchsorted(cells, x.indptr).astype(x.indptr.dtype)
    return sparse.csc_array((x.data.take(cells), x.indices.take(cells), starts), x.shape)


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Whether each taxon and clade is present, and whether it passes each of a few quantiles.

    Attributes:
        x: (samples, used cuts), already multiplied by `scale`.
        cuts: (steps, sums), of which `used` are above the one before.
    """

    x: Blocks
    transform: Transform
    cuts: np.ndarray
    used: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, profiles: Profiles, steps: int, grid: int = 2) -> "Thresholds":
        """`grid` is the number of possible cuts in each doubling of a value."""
        x, n = profiles.abundances, profiles.abundances.shape[0]
        ordered = x.T.toarray()
        ordered.sort(axis=1)
        # Just above the grid, which blurred and rounded values lie on, so that no rounding error decides a side.
        cuts = coarse(ordered[:, np.arange(steps) * n // steps].T, grid) * np.float32(1.001)
        cuts[0] = 0
        used = (np.diff(cuts, axis=0, prepend=-1) > 0) & (cuts >= ordered[:, 0]) & (cuts < ordered[:, -1])
        limits = np.where(used, cuts, np.float32(np.inf))
        x = sparse.hstack([_where(x, x.data > np.repeat(one, np.diff(x.indptr))) for one in limits], "csc")
        counts = np.diff(x.indptr)[used.ravel()]
        deviations = np.sqrt(counts * (n - counts.astype(float))) / n
        scale = (1 / (deviations + np.median(deviations if counts.size else 1))).astype(np.float32)
        starts = np.append(0, counts.cumsum()).astype(x.indptr.dtype)
        x = sparse.csc_array((np.repeat(scale, counts), x.indices, starts), (n, len(counts)))
        return cls(Blocks(x), profiles.transform("relative", with_clades=True), cuts, used, scale)

    def member(self, coefficients: np.ndarray, intercept: np.ndarray, weight: float) -> Member:
        """The member that scores as `x @ coefficients + intercept` does."""
        weights = np.zeros((*self.cuts.shape, coefficients.shape[1]), np.float32)
        weights[self.used] = coefficients * self.scale[:, None]
        return Member(self.transform, Steps(self.cuts, weights, intercept), weight)
