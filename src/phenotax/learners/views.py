"""Views of relative abundance for additive models. Each keeps zero at zero, so it is built on non-zero cells alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from phenotax.features import Transform, curve
from phenotax.model.mix import Member
from phenotax.model.predictors import Curves, Linear, ramps
from phenotax.options import TransformName


@dataclass(frozen=True)
class View:
    """How a feature becomes inputs.

    Attributes:
        transform: The curve applied first.
        pieces: Above 1, the feature's range is cut into this many ramps, so that its effect can bend.
        damping: If set, each input is divided by its deviation plus this share of the median deviation.
    """

    transform: TransformName
    pieces: int = 1
    damping: float | None = None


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
    def of(cls, shares: sparse.csr_array, view: View, floor: float) -> "Inputs":
        (n, width), columns, starts = shares.shape, shares.indices, shares.indptr
        if view.transform == "unit-log":
            values, rows = curve(shares.data, "log", floor), np.repeat(np.arange(n), np.diff(starts))
            values /= np.sqrt(np.bincount(rows, values**2)).astype(np.float32)[rows]
        else:
            values = curve(shares.data, view.transform, floor)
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
        return cls(x, Transform.plain(np.arange(width), view.transform, floor), scale, step)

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
