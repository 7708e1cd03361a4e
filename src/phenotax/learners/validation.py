"""Validation inside the training samples."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from phenotax.folds import assign_folds
from phenotax.learners.base import Examples, Fit

INNER_FOLDS = 3


def inner_splits(examples: Examples, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and held-out positions that keep subjects whole, and studies too if there are enough.

    There are no splits if every sample is from one subject. A training part may lack a small class.
    """
    fold = inner_folds(examples, INNER_FOLDS, rng)
    folds = range(fold.max() + 1) if fold.any() else ()
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in folds]


def inner_folds(examples: Examples, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each sample's inner fold, of at most `folds`."""
    return assign_folds(examples.y, examples.n_classes, _blocks(examples), folds, rng)


def _blocks(examples: Examples) -> np.ndarray:
    """A code for each set of samples that must stay together. A subject in two studies joins them."""
    if examples.studies is None:
        return examples.groups
    from scipy.sparse.csgraph import connected_components

    subjects, studies = (np.unique(c, return_inverse=True)[1] for c in (examples.groups, examples.studies))
    attends = sparse.csr_array((np.ones(len(studies)), (studies, subjects)))
    count, joined = connected_components(attends @ attends.T, directed=False)
    return joined[studies] if count >= INNER_FOLDS else examples.groups


def out_of_fold(train: Callable[[Examples], Fit], examples: Examples, rng: np.random.Generator) -> np.ndarray:
    """Each sample's (samples, outputs) scores from the inner fit that left it out.

    A class that a fit never saw gets that fit's lowest score. Where nothing can be fitted, the
    scores are the same for every sample.
    """
    k = examples.n_classes
    scores = np.full((len(examples.y), max(k, 1)), 0.0 if k else examples.y.mean())
    for kept, held in inner_splits(examples, rng):
        part, seen = examples.take(kept), np.arange(1)
        if k:
            seen, y = np.unique(part.y, return_inverse=True)
            part = replace(part, y=y, n_classes=len(seen))
        if part.n_classes != 1:
            known = train(part).mix.scores(examples.shares[held])
            scores[held] = known.min(axis=1, keepdims=True)
            scores[np.ix_(held, seen)] = known
    return scores
