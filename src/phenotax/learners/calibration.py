"""The slope and offsets that turn held-out logits into calibrated log-odds, or into unbiased numbers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from phenotax.data.target import softmax
from phenotax.learners.newton import fit_softmax
from phenotax.learners.training_set import TrainingSet
from phenotax.model.ensemble import widen

# Holds the offsets near the classes' log shares, about as firmly as one more sample would.
OFFSET_PENALTY = 0.3
# The smallest slope that a ridge regression or a panel is given.
MIN_SLOPE = 0.2


class Calibration(NamedTuple):
    """For each set of logits: `slope` × scores + `offset` (sets, outputs) has this log-`likelihood`."""

    slope: np.ndarray
    offset: np.ndarray
    likelihood: np.ndarray


Calibrator = Callable[[np.ndarray], Calibration]


def calibrator(training: TrainingSet, rows: np.ndarray) -> Calibrator:
    """`fit_slopes` for held-out logits of these rows, against the scaled labels. A subject counts once."""
    y, weights = training.scaled_y()[rows], training.subject_weights()[rows]
    return partial(
        fit_slopes,
        y=y,
        weights=weights,
        prior=training.target.prior(training.y, training.subject_weights()),
        minimum=MIN_SLOPE,
    )


def calibration_of(logits: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """The arguments of `Ensemble.rescaled` that best fit an ensemble's (samples, classes) held-out logits."""
    centre = logits.mean(axis=0)
    spread = float((logits - centre).std(axis=1).mean()) or 1.0
    fitted = fit_slopes(
        (logits - centre)[None] / spread, y, np.ones(len(y)), np.bincount(y) / len(y), minimum=0.01
    )
    return centre, float(fitted.slope[0] / spread), fitted.offset[0]


def fit_slopes(
    logits: np.ndarray, y: np.ndarray, weights: np.ndarray, prior: np.ndarray, minimum: float
) -> Calibration:
    """Calibrate several sets of centred (sets, samples, outputs) logits at once.

    Args:
        logits: Held out from their own fit. Two classes may share one column, as log-odds do.
        y: Class positions, or centred numbers.
        weights: Each sample's weight.
        prior: Each class's share; empty for a numeric label.
        least: The smallest slope. Scores with no signal are flattened, but keep their order.
    """
    sets, total, k = len(logits), weights.sum(), len(prior)
    if not k:
        values = logits[:, :, 0]
        slope = np.maximum(values @ (weights * y) / (values**2 @ weights + 1e-12), minimum)
        errors = (y - slope[:, None] * values) ** 2 @ weights
        return Calibration(slope, np.zeros((sets, 1)), -total / 2 * np.log(errors + 1e-12))
    logits, usual = np.ascontiguousarray(widen(logits, k).transpose(0, 2, 1)), np.log(prior)
    # As in Platt's scaling, slightly soft targets keep the slope finite when classes separate perfectly.
    targets = (np.eye(k)[:, y] * total + prior[:, None]) / (total + 1)
    ones, penalty = np.ones((1, len(y))), np.array([OFFSET_PENALTY])
    slope, coefficients = fit_softmax(logits, ones, targets, weights, usual[:, None], penalty, 0.01)
    offset = coefficients[:, :, 0]
    offset[slope < minimum], slope = usual, np.maximum(slope, minimum)
    p = softmax(slope[:, None, None] * logits + offset[:, :, None], axis=1)
    return Calibration(slope, offset, np.log(p[:, y, np.arange(len(y))] + 1e-12) @ weights)
