"""Validation inside the training samples."""

from collections.abc import Callable

import numpy as np

from phenotax.learners.contract import Fit
from phenotax.learners.examples import Examples
from phenotax.learners.folds import assign_folds, merge_groups

INNER_FOLDS = 3


def inner_splits(examples: Examples, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and held-out positions that keep subjects whole, and studies too if there are enough.

    There are no splits if every sample is from one subject. A training part may lack a small class.
    """
    fold = inner_folds(examples, INNER_FOLDS, rng)
    folds = range(fold.max() + 1) if fold.any() else ()
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in folds]


def inner_folds(examples: Examples, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each sample's inner fold, of at most `folds`. A subject in two studies joins them."""
    blocks = examples.groups
    if (
        examples.studies is not None
        and (joined := merge_groups(examples.studies, blocks)).max() + 1 >= INNER_FOLDS
    ):
        blocks = joined
    return assign_folds(examples.target, examples.y, blocks, folds, rng)


def out_of_fold(train: Callable[[Examples], Fit], examples: Examples, rng: np.random.Generator) -> np.ndarray:
    """Each sample's (samples, outputs) scores from the inner fit that left it out.

    A class that a fit never saw gets that fit's lowest score. Where nothing can be fitted, the
    scores are the same for every sample.
    """
    target = examples.target
    scores = np.full((len(examples.y), target.outputs), target.scale(examples.y)[0])
    for kept, held in inner_splits(examples, rng):
        seen = target.seen(examples.y[kept])
        if not (part := examples.take(kept).with_classes(seen)).has_one_class:
            known = train(part).mix.scores(examples.shares[held])
            scores[held] = known.min(axis=1, keepdims=True)
            scores[np.ix_(held, seen)] = known
    return scores
