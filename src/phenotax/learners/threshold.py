"""The threshold that gives a wanted specificity."""

import numpy as np

from phenotax.data.target import softmax
from phenotax.learners.training_set import TrainingSet


def weights_for(specificity: float, logits: np.ndarray, training: TrainingSet) -> np.ndarray:
    """decision weights under which a new control is called positive in 1 − `specificity` of cases.

    `logits` are the examples' own, each from a fit that left it out. A subject counts once.
    """
    controls = training.y == 0
    return weights_for_controls(
        specificity, softmax(logits[controls])[:, 1], training.subject_weights()[controls]
    )


def weights_for_controls(specificity: float, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The same, from controls' probabilities of being positive, and how much of a subject each counts as."""
    order = np.argsort(p)
    # A new control falls below the kth of n others with a chance of k / (n + 1).
    below = (weights[order].cumsum() + (1 - weights[order]) / 2) / (weights.sum() + 1)
    threshold = np.clip(np.interp(specificity, below, p[order]), 1e-9, 1 - 1e-9)
    return np.array([threshold, 1 - threshold])
