"""The one splitter: dealing samples into sets that are alike in their labels and keep groups whole."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from phenotax.data.target import QUANTILES, Target


def assign_folds(
    target: Target, y: np.ndarray, groups: np.ndarray, sizes: int | Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """Give each sample a set, numbered from zero. No set is empty and no group is divided.

    Args:
        groups: Any integer codes.
        sizes: A number of equal folds, lowered if there are fewer groups; or each set's share of the samples.
        rng: Decides between equally good assignments.
    """
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    n, parts = len(y), sizes if isinstance(sizes, int) else round(1 / min(sizes))
    strata = target.strata(y, min(QUANTILES, max(1, n // parts)))
    if not isinstance(sizes, int):
        return _pack(cross_count(codes, strata), np.array(sizes), rng)[codes]
    folds = min(sizes, len(first))
    if len(first) > 0.9 * n:
        # A few duplicates just follow their first sample, so that finding one doesn't redraw every fold.
        dealt = np.empty(n, np.intp)
        dealt[np.lexsort((rng.random(n), strata))] = np.arange(n) % folds
        fold = dealt[first][codes]
        even = cross_count(strata, dealt, folds)
        if (np.abs(cross_count(strata, fold, folds) - even) <= even / 4).all():
            return fold
    return _pack(cross_count(codes, strata), np.ones(folds), rng)[codes]


def merge_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The finest groups that keep whole the groups of both. Codes are not negative."""
    from scipy.sparse.csgraph import connected_components

    offset = int(first.max()) + 1
    size = offset + int(second.max()) + 1
    graph = sparse.csr_array((np.ones(len(first)), (first, second + offset)), shape=(size, size))
    return np.unique(connected_components(graph, directed=False)[1][first], return_inverse=True)[1]


def cross_count(rows: np.ndarray, columns: np.ndarray, width: int = 0, height: int = 0) -> np.ndarray:
    """How often each pair of codes occurs, as a matrix of at least this width and height."""
    width, height = max(width, int(columns.max()) + 1), max(height, int(rows.max()) + 1)
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def _pack(counts: np.ndarray, room: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Put each group, a row of counts by stratum, in the set that holds least of its strata for its `room`."""
    sizes = counts.sum(axis=1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    # The last column is tiny: it only settles ties, in favour of the smaller fold.
    shares = np.column_stack([shares, 1e-3 * sizes / sizes.sum()])
    # Large groups go first, while small ones remain to even things out. The jitter makes repeats differ.
    order = np.argsort(-shares.max(axis=1) * rng.uniform(1, 3, len(sizes)))
    load = np.zeros((len(room), shares.shape[1]))
    fold = np.empty(len(sizes), np.intp)
    for group in order:
        fold[group] = lightest = (load @ shares[group] / room).argmin()
        load[lightest] += shares[group]
    return fold
