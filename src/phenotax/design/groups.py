"""Samples in groups, given as one code a sample."""

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.folds import cross_count


def codes_of(values: pd.Series) -> np.ndarray:
    """Number a column's values from zero. Each missing value gets a number of its own."""
    codes = pd.factorize(values)[0]
    missing = codes < 0
    codes[missing] = codes.max() + 1 + np.arange(missing.sum())
    return codes


def groups_per_class(cohort: Cohort, groups: np.ndarray) -> np.ndarray:
    """How many groups hold samples of each class. A numeric label counts as one class."""
    return (cross_count(groups, cohort.target.strata(cohort.y, bins=1)) > 0).sum(axis=0)


def can_split(cohort: Cohort, groups: np.ndarray) -> bool:
    """Whether any one group can be held out and leave every class to train on."""
    return bool(groups_per_class(cohort, groups).min() >= 2)


def commonest(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each sample, the commonest value among the samples that share its code."""
    width = values.max() + 1
    pairs, counts = np.unique(codes * width + values, return_counts=True)
    ranked = pairs[np.argsort(-counts, kind="stable")]
    present, first = np.unique(ranked // width, return_index=True)
    return (ranked % width)[first][np.searchsorted(present, codes)]


def are_small(codes: np.ndarray) -> bool:
    """Whether groups are many and small, as people are, and not few and large, as batches or body sites are."""
    sizes = np.bincount(codes)
    return bool((sizes**2).sum() / len(codes) <= np.count_nonzero(sizes))


def nesting(inner: np.ndarray, outer: np.ndarray) -> float:
    """The share of samples that lie in the same outer group as most of their inner group."""
    return float((commonest(inner, outer) == outer).mean())


def cells_of(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first sample of each pair of codes that occurs, and each sample's pair."""
    _, first, cells = np.unique(one * (other.max() + 1) + other, return_index=True, return_inverse=True)
    return first, cells


def can_hold_out(cohort: Cohort, groups: np.ndarray) -> bool:
    """`can_split`, but a stray sample is not enough: a tenth of each class must be left."""
    counts = cross_count(groups, cohort.target.strata(cohort.y, bins=1))
    return bool((counts.max(axis=0) <= 0.9 * counts.sum(axis=0)).all())
