"""Principal coordinates of Bray-Curtis dissimilarity or, for values that are no shares, of Euclidean distance."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform

from phenotax.data.scaling import as_deviations
from phenotax.data.table import Table, dense

MOST_SAMPLES, MOST_FEATURES = 400, 1000


class Ordination(NamedTuple):
    """The rows that are shown, their (rows, 2) coordinates, and each axis's share of the variation."""

    rows: np.ndarray
    points: np.ndarray
    explained: np.ndarray


def ordinate(table: Table) -> Ordination:
    """Gower's classical scaling. In a wide table, the least abundant features count as one."""
    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(table.present()))[:MOST_SAMPLES])
    shares = table.take(rows).profiles()
    if table.kind == "shares":
        major = dense(shares[:, np.argsort(-shares.sum(axis=0), kind="stable")[:MOST_FEATURES]])
        # Between shares that sum to one, Bray-Curtis is half the city-block distance.
        squares = squareform(pdist(np.column_stack([major, 1 - major.sum(axis=1)]), "cityblock") / 2) ** 2
    else:
        squares = squareform(pdist(as_deviations(shares), "sqeuclidean"))
    squares -= squares.mean(axis=0)
    values, axes = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    values, axes = values[::-1].clip(0), axes[:, :-3:-1]
    axes *= np.copysign(1, (axes**3).sum(axis=0))  # Each axis's sign is otherwise arbitrary.
    return Ordination(rows, axes * np.sqrt(values[:2]), values[:2] / (values.sum() or 1))
