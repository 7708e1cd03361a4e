"""Profiles as points, few enough in dimension to compare quickly."""

import numpy as np
from scipy import sparse

from phenotax.data.table import Matrix, dense

TINY = 1e-3


def root_points(shares: Matrix, width: int) -> np.ndarray:
    """Each sample's fourth roots at unit length, folded into at most `width` columns."""
    return unit_length(_folded(_roots(shares), width))


def standard_points(shares: Matrix, width: int) -> np.ndarray:
    """Centred points in which a rare taxon counts nearly as much as a common one.

    Two strangers share the common taxa, so it is the rare ones that show a common source.
    """
    roots = _roots(shares[:, np.flatnonzero((shares > 0).sum(axis=0) >= 2)])
    roots = roots * (1 / np.maximum(np.sqrt((roots**2).sum(axis=1)), TINY))[:, None]
    spread = np.sqrt(np.maximum((roots**2).mean(axis=0) - roots.mean(axis=0) ** 2, 0))
    scale = spread + 0.2 * np.median(spread if spread.size else 0) + 1e-6
    points = _folded(roots * (1 / scale), width)
    return unit_length(points - points.mean(axis=0))


def unit_length(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), TINY)


def _roots(shares: Matrix) -> Matrix:
    return np.sqrt(np.sqrt(shares)) if isinstance(shares, np.ndarray) else shares.sqrt().sqrt()


def _folded(values: Matrix, width: int) -> np.ndarray:
    """A count sketch, which keeps distances. Dealing features out by weight keeps the heavy ones apart."""
    if (d := values.shape[1]) > width:
        place = np.argsort(np.argsort(-values.sum(axis=0), kind="stable"))
        signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), d)
        values = values @ sparse.csr_array((signs, (np.arange(d), place % width)), shape=(d, width))
    return np.ascontiguousarray(dense(values), np.float32)
