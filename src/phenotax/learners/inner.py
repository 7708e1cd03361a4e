"""Validation inside the training samples."""

from collections.abc import Callable

import numpy as np

from phenotax.data.folds import assign_folds, merge_groups
from phenotax.learners.contract import Fit
from phenotax.learners.training_set import TrainingSet

INNER_FOLDS = 3


def inner_splits(training: TrainingSet, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and held-out positions that keep subjects whole, and studies too if there are enough.

    There are no splits if every sample is from one subject. A training part may lack a small class.
    """
    fold = inner_folds(training, INNER_FOLDS, rng)
    folds = range(fold.max() + 1) if fold.any() else ()
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in folds]


def inner_folds(training: TrainingSet, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each sample's inner fold, of at most `folds`. A subject in two studies joins them."""
    blocks = training.groups
    if (
        training.studies is not None
        and (joined := merge_groups(training.studies, blocks)).max() + 1 >= INNER_FOLDS
    ):
        blocks = joined
    return assign_folds(training.target, training.y, blocks, folds, rng)


def out_of_fold(
    train: Callable[[TrainingSet], Fit], training: TrainingSet, rng: np.random.Generator
) -> np.ndarray:
    """Each sample's (samples, outputs) logits from the inner fit that left it out.

    A class that a fit never saw gets that fit's lowest score. Where nothing can be fitted, the
    scores are the same for every sample.
    """
    target = training.target
    logits = np.full((len(training.y), target.outputs), target.scale(training.y)[0])
    for kept, held in inner_splits(training, rng):
        seen = target.seen(training.y[kept])
        if not (part := training.take(kept).with_classes(seen)).has_one_class:
            known = train(part).model.logits(training.profiles[held])
            logits[held] = known.min(axis=1, keepdims=True)
            logits[np.ix_(held, seen)] = known
    return logits
