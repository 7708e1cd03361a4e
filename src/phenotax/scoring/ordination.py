"""Principal coordinates of Bray-Curtis dissimilarity or, for values that are no shares, of Euclidean distance."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform

from phenotax.data.scaling import as_deviations
from phenotax.data.table import Matrix, Table, dense

MOST_SAMPLES, BLOCK_FEATURES = 400, 20_000


class Ordination(NamedTuple):
    """The rows that are shown, their (rows, 2) coordinates, and each axis's share of the variation."""

    rows: np.ndarray
    points: np.ndarray
    explained: np.ndarray


def ordinate(table: Table) -> Ordination:
    """Gower's classical scaling."""
    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(table.present()))[:MOST_SAMPLES])
    shares = table.take(rows).profiles()
    if table.kind == "shares":
        squares = bray_curtis(shares) ** 2
    else:
        squares = squareform(pdist(as_deviations(shares), "sqeuclidean"))
    squares -= squares.mean(axis=0)
    values, axes = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    values, axes = values[::-1].clip(0), axes[:, :-3:-1]
    axes *= np.copysign(1, (axes**3).sum(axis=0))  # Each axis's sign is otherwise arbitrary.
    return Ordination(rows, axes * np.sqrt(values[:2]), values[:2] / (values.sum() or 1))


def bray_curtis(shares: Matrix) -> np.ndarray:
    """Between rows that sum to one, it is 1 − Σ min(a, b). Only a sample's own taxa add to that sum."""
    n, width = shares.shape
    common = np.zeros((n, n))
    for start in range(0, width, BLOCK_FEATURES):
        by_feature = np.ascontiguousarray(dense(shares[:, start : start + BLOCK_FEATURES]).T)
        for i in range(n):
            own = by_feature[np.flatnonzero(by_feature[:, i]), i:]
            common[i, i:] += np.minimum(own, own[:, :1]).sum(axis=0)
    return (1 - common - np.triu(common, 1).T).clip(0)
