"""Dealing samples into folds that are alike in their labels and keep groups whole."""

import numpy as np

QUANTILES = 10


def assign_folds(
    y: np.ndarray, n_classes: int, groups: np.ndarray | None, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Give each sample a fold, numbered from zero. No fold is empty and no group is divided.

    Args:
        y: Class positions, or numbers.
        n_classes: 0 for a numeric label, which is stratified by quantile.
        groups: Any integer codes; None if every sample stands alone.
        folds: Lowered to the number of groups if there are fewer.
        rng: Decides between equally good assignments.
    """
    n = len(y)
    strata = np.asarray(y, np.intp) if n_classes else quantile_bins(y, min(QUANTILES, max(1, n // folds)))
    _, first, codes = np.unique(
        np.arange(n) if groups is None else groups, return_index=True, return_inverse=True
    )
    n_groups = len(first)
    folds = min(folds, n_groups)
    if n_groups > 0.9 * n:
        # A few duplicates just follow their first sample, so that finding one doesn't redraw every fold.
        dealt = np.empty(n, np.intp)
        dealt[np.lexsort((rng.random(n), strata))] = np.arange(n) % folds
        fold = dealt[first][codes]
        even = cross_count(strata, dealt, folds)
        if (np.abs(cross_count(strata, fold, folds) - even) <= even / 4).all():
            return fold
    return _pack(cross_count(codes, strata), folds, rng)[codes]


def quantile_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """Number each value's quantile from zero. Equal values share a bin, so there may be fewer."""
    ordered = np.sort(values)
    middle = (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2
    return np.unique((middle * bins / len(values)).astype(np.intp), return_inverse=True)[1]


def cross_count(rows: np.ndarray, columns: np.ndarray, width: int = 0) -> np.ndarray:
    """How often each pair of codes occurs, as a matrix of at least `width` columns."""
    width = max(width, int(columns.max()) + 1)
    return np.bincount(rows * width + columns, minlength=(int(rows.max()) + 1) * width).reshape(-1, width)


def _pack(counts: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Put each group, a row of counts by stratum, in the fold that holds least of its strata."""
    sizes = counts.sum(axis=1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    # The last column is tiny: it only settles ties, in favour of the smaller fold.
    shares = np.column_stack([shares, 1e-3 * sizes / sizes.sum()])
    # Large groups go first, while small ones remain to even things out. The jitter makes repeats differ.
    order = np.argsort(-shares.max(axis=1) * rng.uniform(1, 3, len(sizes)))
    load = np.zeros((folds, shares.shape[1]))
    fold = np.empty(len(sizes), np.intp)
    for group in order:
        fold[group] = lightest = (load @ shares[group]).argmin()
        load[lightest] += shares[group]
    return fold
