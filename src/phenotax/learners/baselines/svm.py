"""MetaNN's support vector machine: one class against the rest, with its kernel chosen by inner validation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sklearn
from sklearn.svm import SVC, SVR

from phenotax.data.matrices import squared_euclidean
from phenotax.data.target import Target
from phenotax.learners.contract import Fit, Learner, alone
from phenotax.learners.inner import inner_splits
from phenotax.learners.inputs import FILTERED, learn_inputs
from phenotax.learners.search import draw_features
from phenotax.learners.training_set import TrainingSet
from phenotax.model.predictors.additive import Linear, Predictor
from phenotax.model.predictors.support_vectors import SupportVectors

COSTS = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
# Zero stands for the linear kernel.
GAMMAS = (0.0, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0)
# The grid is tried on at most this many samples, and a whole kernel is held for at most that many.
MAX_TRIED, MAX_HELD = 1500, 6000


def fit(
    training: TrainingSet,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    validation: TrainingSet | None,
) -> Fit:
    """A linear machine ends in plain weights; a Gaussian one must keep its support vectors."""
    transform, target = learn_inputs(training, settings), training.target
    centre, spread = target.scale(training.y)
    cost, gamma = settings["cost"], settings["gamma"]
    x, targets = transform.apply(training.profiles), _targets(training)
    if cost is None:
        real = training.real()
        # Real samples come first, so their positions hold among all the examples.
        tried = rng.permutation(len(real.y))[:MAX_TRIED]
        cost, gamma = _choose(x[tried], targets[tried], target, inner_splits(real.take(tried), rng))
    if len(x) <= MAX_HELD:
        weights, intercept = _solve(_kernel(x, gamma), targets, target, C=cost, kernel="precomputed")
    else:
        weights, intercept = _solve(
            x, targets, target, C=cost, kernel="rbf" if gamma else "linear", gamma=gamma
        )
    used, weights, intercept = weights.any(axis=1), weights * spread, intercept * spread + centre
    predictor: Predictor = (
        SupportVectors(x[used], weights[used], intercept, gamma)
        if gamma
        else Linear(x.T @ weights, intercept)
    )
    chosen = {"cost": cost, "gamma": gamma, "kernel": "rbf" if gamma else "linear"}
    return Fit(alone(transform, predictor, target), chosen)


def _targets(training: TrainingSet) -> np.ndarray:
    """A column for each machine: ±1 for its class (the second of two), or the standardised label."""
    columns = training.target.contrasts(training.scaled_y())
    return 2 * columns - 1 if training.target.classes else columns


def _kernel(x: np.ndarray, gamma: float) -> np.ndarray:
    x = x.astype(np.float64)
    return np.exp(-gamma * squared_euclidean(x, x)) if gamma else x @ x.T


def _solve(
    x: np.ndarray, targets: np.ndarray, target: Target, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's weight in each machine, and the machines' intercepts."""
    weights, intercept = np.zeros(targets.shape), targets[0].copy()
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        # An inner fold may lack a class, whose machine then gives one answer.
        for column in np.flatnonzero(np.ptp(targets, axis=0)):
            machine = SVC(random_state=0, **options) if target.classes else SVR(**options)
            machine.fit(x, targets[:, column])
            weights[machine.support_, column] = machine.dual_coef_[0]
            intercept[column] = machine.intercept_[0]
    return weights, intercept


def _choose(
    x: np.ndarray, targets: np.ndarray, target: Target, splits: list[tuple[np.ndarray, np.ndarray]]
) -> tuple[float, float]:
    """The cost and gamma with the fewest held-out errors, and then the least hinge or squared loss."""
    if not splits:
        return 1.0, 0.0
    tried = []
    for gamma in GAMMAS:
        kernel, logits = _kernel(x, gamma), np.zeros((len(COSTS), *targets.shape))
        for kept, held in splits:
            among, across = kernel[np.ix_(kept, kept)], kernel[np.ix_(held, kept)]
            bounded = np.ones(targets.shape[1], bool)
            weights, intercept = np.zeros(targets[kept].shape), np.zeros(len(bounded))
            for row, cost in zip(logits, COSTS, strict=True):
                weights[:, bounded], intercept[bounded] = _solve(
                    among, targets[kept][:, bounded], target, C=cost, kernel="precomputed"
                )
                row[held] = across @ weights + intercept
                # Once no weight reaches the cost, a higher one gives the same machine.
                bounded = np.abs(weights).max(axis=0) >= cost
        tried += [(_losses(s, targets, target), c, gamma) for s, c in zip(logits, COSTS, strict=True)]
    return min(tried)[1:]


def _losses(logits: np.ndarray, targets: np.ndarray, target: Target) -> tuple[int, float]:
    if not target.classes:
        return 0, ((logits - targets) ** 2).sum()
    wrong = logits * targets <= 0 if target.outputs == 2 else logits.argmax(axis=1) != targets.argmax(axis=1)
    return wrong.sum(), (1 - logits * targets).clip(min=0).sum()


DEFAULTS = FILTERED | {"calibrate": True, "cost": None, "gamma": None}
SVM = Learner("a support vector machine", fit, DEFAULTS, draw_features)
