"""A ridge regression that is quick enough to validate again under other groupings."""

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.folds import assign_folds
from phenotax.design.likeness import Space

PENALTY, FOLDS = 0.5, 5
# Small cohorts are validated several times, until about this many predictions steady the score.
PREDICTIONS = 600


def quick_predictions(
    cohort: Cohort, space: Space, groups: np.ndarray, subjects: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each held-out prediction's sample, split and (outputs,) estimate of the label's matrix, with groups whole.

    As in the real splits, none of the `subjects` is both tested and trained on, even if it is in two groups.
    """
    x, rng = np.column_stack([space.points, np.ones(len(groups))]), np.random.default_rng(0)
    gram = x.T @ x + np.diag([PENALTY] * space.points.shape[1] + [1e-9])
    labels = cohort.target.matrix(cohort.y)
    moments, tested, estimates = x.T @ labels, [], []
    for _ in range(int(np.clip(PREDICTIONS // len(groups), 1, 4))):
        fold = assign_folds(cohort.target, cohort.y, groups, FOLDS, rng)
        for rows in (np.flatnonzero(fold == number) for number in range(fold.max() + 1)):
            out = np.isin(subjects, subjects[rows])
            weights = np.linalg.solve(gram - x[out].T @ x[out], moments - x[out].T @ labels[out])
            estimates.append(x[rows] @ weights)
            tested.append(rows)
    split = np.repeat(np.arange(len(tested)), list(map(len, tested)))
    return np.concatenate(tested), split, np.vstack(estimates)
