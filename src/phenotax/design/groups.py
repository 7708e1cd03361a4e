"""Samples in groups, given as one code a sample."""

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.folds import cross_count

# One grouping lies within another if this share of the samples agree. Real sheets have slips, and mice change cages.
NESTED = 0.85
# Groups count as holding one value each if this little of the disagreement that chance gives is left within them.
STRAYS = 0.1


def codes_of(values: pd.Series) -> np.ndarray:
    """Number a column's values from zero. Each missing value gets a number of its own."""
    codes = pd.factorize(values)[0]
    missing = codes < 0
    codes[missing] = codes.max() + 1 + np.arange(missing.sum())
    return codes


def cells_of(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first sample of each pair of codes that occurs, and each sample's pair."""
    _, first, cells = np.unique(one * (other.max() + 1) + other, return_index=True, return_inverse=True)
    return first, cells


def groups_per_class(cohort: Cohort, groups: np.ndarray) -> np.ndarray:
    """How many groups hold samples of each class. A numeric label counts as one class."""
    return (cross_count(groups, cohort.target.strata(cohort.y, bins=1)) > 0).sum(axis=0)


def can_split(cohort: Cohort, groups: np.ndarray) -> bool:
    """Whether any one group can be held out and leave every class to train on."""
    return bool(groups_per_class(cohort, groups).min() >= 2)


def lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether nearly all samples are in the same outer group as most of their inner group."""
    first, cells = cells_of(inner, outer)
    return bool(pd.Series(np.bincount(cells)).groupby(inner[first]).max().sum() >= NESTED * len(inner))


def chance_of_agreement(groups: np.ndarray, values: np.ndarray) -> float:
    """How likely chance is to give each group just one value; 1 if they hold several. Both are codes from zero."""
    sharing, agreeing = _pairs(groups), _pairs(cells_of(groups, values)[1])
    by_chance = _pairs(values) / max(_pairs(0 * values), 1)
    if not sharing or 1 - agreeing / sharing > STRAYS * (1 - by_chance):
        return 1.0
    return float(by_chance ** (len(groups) - len(np.unique(groups))))


def _pairs(codes: np.ndarray) -> float:
    """How many pairs of samples share a code."""
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1.0) / 2)
