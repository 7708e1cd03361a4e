"""Learning what covariates add to a model's logits."""

import numpy as np

from phenotax.data.target import Target
from phenotax.learners.newton import fit_softmax
from phenotax.learners.training_set import TrainingSet
from phenotax.model.covariates import Adjustment, Encoding
from phenotax.model.predictors.additive import Linear

# Keeps the intercept finite when a class has no samples, and too small to matter otherwise.
INTERCEPT_PENALTY = 1e-4
# Each fit sets the penalties of the next, and they have settled by then.
REWEIGHTINGS = 6


def learn_adjustment(logits: np.ndarray, training: TrainingSet) -> Adjustment:
    """Fit to scores that were held out from their own fit. With no score columns, the covariates stand alone."""
    encoding = Encoding.learn(training.covariates, training.groups)
    (_, spread) = training.target.scale(training.y)
    linear = fit_glm(
        np.hstack([logits / spread, encoding.apply(training.covariates)]), training.target, training.y
    )
    linear.weights[: logits.shape[1]] /= spread
    return Adjustment(encoding, linear)


def fit_glm(x: np.ndarray, target: Target, y: np.ndarray) -> Linear:
    """Least squares with a ridge penalty or, for classes, logistic regression under a Cauchy prior.

    That prior (Gelman et al. 2008) shrinks a weak effect as the ridge does, and leaves a strong one nearly whole.
    A ridge would make a good clinical test's probabilities too timid.
    """
    inputs, targets, ridge = np.vstack([x.T, np.ones(len(y))]), target.matrix(y), np.ones(x.shape[1])
    if not target.classes:
        fitted = np.linalg.solve(inputs @ inputs.T + np.diag([*ridge, 0]), inputs @ targets)
        return Linear(fitted[:-1], fitted[-1])
    no_scores, start = np.zeros((1, *targets.T.shape)), np.zeros((target.outputs, len(inputs)))
    for _ in range(REWEIGHTINGS):
        penalties = np.append(ridge, INTERCEPT_PENALTY)
        fitted = fit_softmax(no_scores, inputs, targets.T, np.ones(len(y)), start, penalties, 1e-6)[1][0].T
        ridge = 1 / (1 + np.square(fitted[:-1]).sum(axis=1) / 2)
    return Linear(fitted[:-1], fitted[-1])
