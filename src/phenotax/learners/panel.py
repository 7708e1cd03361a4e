"""A formula of a few taxa, for a targeted assay."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from phenotax.learners.calibration import calibrator
from phenotax.learners.contract import Fit, Learner
from phenotax.learners.inner import out_of_fold
from phenotax.learners.inputs import learn_transform
from phenotax.learners.training_set import TrainingSet
from phenotax.model.ensemble import Ensemble, Member
from phenotax.model.predictors.additive import Linear
from phenotax.model.transform import Transform

# A heavy penalty chooses taxa that each follow the label, and not ones that cancel each other's noise. The fourth
# roots are divided by their deviation plus this share of the median one, which keeps out taxa that few people have.
PENALTY, DAMPING = 5.0, 0.5


def fit_panel(
    training: TrainingSet, settings: Mapping[str, Any], rng: np.random.Generator, watched: TrainingSet | None
) -> Fit:
    """Choose and weigh the taxa, then scale the formula on inner folds that each choose their own."""
    (member,) = _formula(training, settings).members
    centre, spread = training.target.scale(training.y)
    held_out = out_of_fold(lambda part: Fit(_formula(part, settings)), training, rng)
    slope, offset, _ = calibrator(training, np.arange(len(held_out)))((held_out[None] - centre) / spread)
    return Fit(Ensemble((replace(member, weight=float(slope[0])),), centre + spread * offset[0]))


def _formula(training: TrainingSet, settings: Mapping[str, Any]) -> Ensemble:
    """Ridge regression on the chosen taxa's fourth roots, which depend on no other taxon's share."""
    target, weights = training.target, training.subject_weights()
    weights = (weights / weights.sum()).astype(np.float32)
    roots = replace(learn_transform(training, settings), name="root4")
    x, y = roots.apply(training.profiles), target.contrasts(training.y)
    means = weights @ x
    x -= means
    deviations = np.sqrt(weights @ x**2)
    scale = deviations + DAMPING * np.median(deviations) + 1e-9
    x *= np.sqrt(weights)[:, None] / scale
    y = (y - weights @ y) * np.sqrt(weights)[:, None]
    chosen = _forward(x, y, settings["panel"])
    kept = x[:, chosen].astype(np.float64)
    slopes = np.linalg.solve(kept.T @ kept + PENALTY * np.eye(len(chosen)), kept.T @ y) / scale[chosen, None]
    transform = replace(Transform.plain(roots.columns[chosen], "root4"), min_abundance=roots.min_abundance)
    member = Member(transform, Linear(slopes, -means[chosen] @ slopes))
    return Ensemble((member,), np.full(target.outputs, target.scale(training.y)[0]))


def _forward(x: np.ndarray, y: np.ndarray, size: int) -> list[int]:
    """Add, one at a time, the column that most lowers the penalised squared error."""
    products, squares = (x.T @ y.astype(np.float32)).astype(np.float64), np.square(x).sum(axis=0) + PENALTY
    # Rows of a Cholesky factor, which take each chosen column's part out of the others.
    factor, chosen = np.zeros((min(size, x.shape[1]), x.shape[1])), list[int]()
    for row in factor:
        gains = (products**2).sum(axis=1) / squares
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        row[:] = (x.T @ x[:, best] - factor[:, best] @ factor) / np.sqrt(squares[best])
        products -= np.outer(row, products[best] / np.sqrt(squares[best]))
        squares -= row**2
    return chosen


PANEL = Learner(
    "a linear formula of the fourth roots of a few taxa's shares, which forward selection chose under a ridge penalty",
    fit_panel,
    defaults={"min_prevalence": 0.0, "min_abundance": 0.0},
    draw=lambda rng: {"min_prevalence": float(rng.choice([0, 0.05, 0.1, 0.2]))},
)
