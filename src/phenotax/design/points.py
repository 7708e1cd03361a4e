"""Profiles as points, few enough in dimension to compare quickly."""

import numpy as np
from scipy import sparse

from phenotax.data.matrices import Matrix, dense

TINY = 1e-3
ROWS = 256


def root_points(abundances: Matrix, width: int) -> np.ndarray:
    """Each sample's fourth roots at unit length, folded into at most `width` columns."""
    roots = abundances**0.5
    roots **= 0.5
    return unit_length(folded(roots, width, roots.sum(axis=0), np.ones(roots.shape[1], np.float32)))


def standard_points(abundances: Matrix, width: int) -> np.ndarray:
    """Centred points in which a rare taxon counts nearly as much as a common one.

    Two strangers share the common taxa, so it is the rare ones that show a common source.
    """
    n, shared = abundances.shape[0], np.flatnonzero((abundances > 0).sum(axis=0) >= 2)
    halves = abundances[:, shared] if sparse.issparse(abundances) else abundances.take(shared, axis=1)
    halves **= 0.5
    # Each sample is scaled to unit length and each taxon by its spread, with no scaled copy of a large table.
    lengths = np.maximum(np.sqrt(halves.sum(axis=1)), TINY)
    squares = lengths**-2 @ halves / n
    halves **= 0.5
    roots, means = halves, lengths**-1 @ halves / n
    spread = np.sqrt(np.maximum(squares - means**2, 0))
    scale = spread + 0.2 * np.median(spread if spread.size else 0) + 1e-6
    points = folded(roots, width, means, 1 / scale) / lengths[:, None]
    return unit_length(points - points.mean(axis=0))


def unit_length(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), TINY)


def folded(values: Matrix, width: int, sizes: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """A count sketch of the scaled columns, which keeps distances. Dealing them by size keeps heavy ones apart."""
    if (d := values.shape[1]) <= width:
        return np.ascontiguousarray(dense(values) * scales, np.float32)
    place = np.argsort(np.argsort(-sizes * scales, kind="stable"))
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), d)
    sketch = sparse.csr_array((signs * scales, (np.arange(d), place % width)), shape=(d, width))
    # SciPy copies what it multiplies, so a few rows go at a time.
    return np.vstack(
        [dense(values[start : start + ROWS] @ sketch) for start in range(0, values.shape[0], ROWS)]
    )
