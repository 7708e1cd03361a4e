"""Lasso and ridge: logistic or linear regression, with the penalty chosen by inner validation.

They reach the optimum that scikit-learn's solvers do, but along a whole path of penalties at about
the cost of one fit. Its quick L1 solver, liblinear, also shares one random state between threads.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from phenotax.data.target import Target, softmax
from phenotax.learners.contract import Fit, Learner, alone
from phenotax.learners.inner import inner_splits
from phenotax.learners.inputs import FILTERED, learn_inputs
from phenotax.learners.search import draw_features
from phenotax.learners.training_set import TrainingSet
from phenotax.model.predictors.additive import Linear

PENALTIES = 16
# Solving ends when the gradient is this small beside the penalty's: rough while choosing, then close.
ROUGH, CLOSE = 1e-2, 1e-3
MAX_STEPS = 2000


def fit(
    lasso: bool,
    training: TrainingSet,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    validation: TrainingSet | None,
) -> Fit:
    """Minimise the mean log loss or half squared error, plus penalty × (Σ|w| for lasso, Σw²/2 for ridge)."""
    transform, target = learn_inputs(training, settings), training.target
    centre, spread = target.scale(training.y)
    x = transform.apply(training.profiles)
    # One scale for all inputs lets the same path and tolerances serve any transform.
    means, scale = x.mean(axis=0), float(np.sqrt(x.var(axis=0).mean())) or 1.0
    x = (x - means) / np.float32(scale)
    targets = target.contrasts(training.scaled_y()).astype(np.float32)

    # The lasso's path starts where its first weight leaves zero.
    pull = float(np.abs(x.T @ targets).max()) / len(x) or 1.0
    path = np.geomspace(pull, pull / 300, PENALTIES) if lasso else np.geomspace(100, 1e-3, PENALTIES)
    if settings["penalty"] is None:
        # Real samples come first, so their positions hold among all the examples.
        penalty = _choose(x, targets, target, lasso, path, inner_splits(training.real(), rng))
    else:
        penalty = settings["penalty"] / scale ** (1 if lasso else 2)
    *_, fitted = solve_path(x, targets, target, lasso, np.append(path[path > penalty], penalty), CLOSE)
    weights = fitted.weights.astype(np.float64) * spread / scale
    predictor = Linear(weights, fitted.intercept.astype(np.float64) * spread + centre - means @ weights)
    return Fit(
        alone(transform, predictor, target), {"penalty": float(penalty * scale ** (1 if lasso else 2))}
    )


def _choose(
    x: np.ndarray,
    targets: np.ndarray,
    target: Target,
    lasso: bool,
    path: np.ndarray,
    splits: list[tuple[np.ndarray, np.ndarray]],
) -> float:
    """The penalty with the least held-out loss. The path is left once it has gone three steps past it."""
    if not splits:
        return path[len(path) // 2]
    paths = [solve_path(x[kept], targets[kept], target, lasso, path, ROUGH) for kept, _ in splits]
    held, losses = np.concatenate([rows for _, rows in splits]), []
    for fits in zip(*paths, strict=True):
        logits = np.vstack([fitted.logits(x[rows]) for fitted, (_, rows) in zip(fits, splits, strict=True)])
        expected, wanted = _expected(logits, target), targets[held]
        if target.classes:
            right = 1 - np.abs(expected - wanted) if target.outputs == 2 else (expected * wanted).sum(axis=1)
            # The floor stops a class that a fold never saw from deciding.
            losses.append(-np.log(right + 1e-3).mean())
        else:
            losses.append(((expected - wanted) ** 2).mean())
        if len(losses) - np.argmin(losses) > 3:
            break
    return path[np.argmin(losses)]


def _expected(logits: np.ndarray, target: Target) -> np.ndarray:
    if not target.classes:
        return logits
    return (1 + np.tanh(logits / 2)) / 2 if target.outputs == 2 else softmax(logits)


def solve_path(
    x: np.ndarray, targets: np.ndarray, target: Target, lasso: bool, path: np.ndarray, tolerance: float
) -> Iterator[Linear]:
    """Fit each penalty from the last one's solution, by accelerated proximal gradient steps (FISTA)."""
    x = np.column_stack([x, np.ones(len(x), x.dtype)])
    fitted, step = np.zeros((x.shape[1], targets.shape[1]), x.dtype), 1.0
    for penalty in map(float, path):
        ahead, momentum = fitted, 0
        for _ in range(MAX_STEPS):
            logits = x @ ahead
            expected = _expected(logits, target)
            gradient = x.T @ (expected - targets) / len(x)
            step *= 1.2
            while True:
                new = ahead - step * gradient
                if lasso:
                    new[:-1] -= new[:-1].clip(-step * penalty, step * penalty)
                else:
                    new[:-1] /= 1 + step * penalty
                move = new - ahead
                change = x @ move
                # A step is short enough if the curvature along it is at most its inverse.
                curvature = np.vdot(_expected(logits + change, target) - expected, change) / len(x)
                if not step * curvature > np.vdot(move, move):
                    break
                step /= 2
            momentum = 0 if np.vdot(move, new - fitted) < 0 else momentum + 1
            ahead, fitted = new + momentum / (momentum + 3) * (new - fitted), new
            pull = penalty * (1 if lasso else np.abs(fitted[:-1]).max())
            if np.abs(move).max() <= step * (tolerance * pull + 1e-7):
                break
        yield Linear(fitted[:-1], fitted[-1])


DEFAULTS = FILTERED | {"normalise": "log", "rescale": "standard", "penalty": None}
LASSO = Learner("a regression with an L1 (lasso) penalty", partial(fit, True), DEFAULTS, draw_features)
RIDGE = Learner("a regression with an L2 (ridge) penalty", partial(fit, False), DEFAULTS, draw_features)
