"""The areas under the ROC and precision-recall curves, and R², with each prediction's influence on them.

An influence is the derivative of the score by that prediction's weight. Summed over a subject, it tells how
the score moves when subjects are resampled, with no need to sort again.
"""

from typing import NamedTuple

import numpy as np

from phenotax.data.folds import cross_count


class Estimate(NamedTuple):
    """A score, and the influence of each prediction."""

    value: float
    influence: np.ndarray

    def minus(self, other: "Estimate") -> "Estimate":
        """The paired difference from another score of the same predictions."""
        return Estimate(self.value - other.value, self.influence - other.influence)


def class_aucs(
    values: np.ndarray, truth: np.ndarray, split: np.ndarray
) -> tuple[Estimate, dict[int, Estimate]] | None:
    """The macro AUC, and each class's against the rest; None if the truth has one class.

    Samples are compared within a split, because the scores of two models are not on one scale: pooling
    them gives less than 0.5 on average when there is no signal. They are pooled only if most
    predictions lie in splits of one class, as with leave-one-out.
    """
    split = np.unique(split, return_inverse=True)[1] if by_split(truth, split) else np.zeros_like(split)
    present = cross_count(split, truth) > 0
    present &= present.sum(axis=1, keepdims=True) > 1
    if not present.any():
        return None
    # Each split counts equally, and within it each class that it holds.
    weights = present / np.maximum(present.sum(axis=1, keepdims=True), 1)
    weights /= weights.sum()
    if values.shape[1] == 2:
        both = _auc(values[:, 1], truth == 1, split, weights[:, 1])
        return both, {0: both, 1: both}
    each = {
        int(k): _auc(values[:, k], truth == k, split, weights[:, k])
        for k in np.flatnonzero(present.any(axis=0))
    }
    return average(list(each.values()), weights.sum(axis=0)[list(each)]), each


def by_split(truth: np.ndarray, split: np.ndarray) -> bool:
    """Whether enough predictions lie in splits that have an AUC of their own."""
    return bool(((cross_count(split, truth) > 0).sum(axis=1) > 1)[split].mean() >= 0.5)


def average(estimates: list[Estimate], weights: np.ndarray | None = None) -> Estimate:
    """The weighted mean of estimates on the same predictions."""
    values, influences = zip(*estimates, strict=True)
    return Estimate(
        float(np.average(values, weights=weights)), np.average(influences, axis=0, weights=weights)
    )


def average_precision(scores: np.ndarray, positive: np.ndarray) -> Estimate:
    """The area under the precision-recall curve, as a step function over all predictions."""
    level = np.unique(-scores, return_inverse=True)[1]
    hits, called = np.bincount(level, positive), np.bincount(level).cumsum()
    precision = hits.cumsum() / called
    value = hits @ precision / hits.sum()
    # A prediction also counts in the precision of every positive that scores no higher.
    gain, loss = ((hits * part / called)[::-1].cumsum()[::-1][level] for part in (1, precision))
    return Estimate(float(value), (positive * (precision[level] - value + gain) - loss) / hits.sum())


def r_squared(truth: np.ndarray, predicted: np.ndarray) -> Estimate:
    """The share of the truth's variance that is explained. The truth must vary."""
    errors, deviations = (truth - predicted) ** 2, (truth - truth.mean()) ** 2
    unexplained = errors.sum() / deviations.sum()
    return Estimate(float(1 - unexplained), (unexplained * deviations - errors) / deviations.sum())


def _auc(scores: np.ndarray, positive: np.ndarray, split: np.ndarray, weights: np.ndarray) -> Estimate:
    """The mean AUC over splits, from each sample's share of pairs in the right order (DeLong)."""
    n = len(scores)
    keys, level = np.unique(split * n + np.unique(scores, return_inverse=True)[1], return_inverse=True)
    side = positive.astype(np.intp)
    sizes, tied = cross_count(split, side, 2), cross_count(level, side, 2)
    below = tied.cumsum(axis=0) - tied / 2 - (sizes.cumsum(axis=0) - sizes)[keys // n]
    beaten = below[level, 1 - side] / np.maximum(sizes[split, 1 - side], 1)
    placement = np.where(positive, beaten, 1 - beaten)
    share = weights[split] / weights.sum() / sizes[split, side]
    value = share @ placement / 2
    return Estimate(float(np.clip(value, 0, 1)), share * (placement - value))
