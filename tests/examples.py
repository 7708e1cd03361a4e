"""Small training sets for the learners' tests."""

import numpy as np

from phenotax.learners.base import Examples
from phenotax.table import close


def make_examples(n=60, width=20, n_classes=2, seed=0, signal=4.0, groups=None, studies=None):
    """Counts in which class c has more of feature c or, for a numeric label, the first feature follows it."""
    rng = np.random.default_rng(seed)
    means = np.full((n, width), 20.0)
    if n_classes:
        y = np.arange(n) % n_classes
        means[np.arange(n), y] *= signal
    else:
        y = rng.uniform(1000, 1100, n)
        means[:, 0] *= 1 + (signal - 1) * (y - 1000) / 25
    counts = rng.poisson(means * rng.gamma(8, 1 / 8, means.shape))
    groups = np.arange(n) if groups is None else groups
    return Examples(close(counts), y, n_classes, groups, studies, counts.sum(axis=1), ((),) * width)
