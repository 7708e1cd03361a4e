"""Principal coordinates of Bray-Curtis dissimilarity or, for values that are no shares, of Euclidean distance."""

from typing import NamedTuple

import numpy as np

from phenotax.data.table import Table

MAX_SAMPLES = 400


class Ordination(NamedTuple):
    """The rows that are shown, their (rows, 2) coordinates, and each axis's share of the variation."""

    rows: np.ndarray
    points: np.ndarray
    explained: np.ndarray


def ordinate(table: Table) -> Ordination:
    """Gower's classical scaling."""
    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(table.present()))[:MAX_SAMPLES])
    squares = table.kind.squared_distances(table.take(rows).profiles())
    squares -= squares.mean(axis=0)
    values, axes = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    values, axes = values[::-1].clip(0), axes[:, :-3:-1]
    axes *= np.copysign(1, (axes**3).sum(axis=0))  # Each axis's sign is otherwise arbitrary.
    return Ordination(rows, axes * np.sqrt(values[:2]), values[:2] / (values.sum() or 1))
