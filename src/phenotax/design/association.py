"""A quick test of whether a metadata column goes with the label."""

import numpy as np
from scipy.special import chdtrc

from phenotax.data.matrices import sum_by

MAX_LEVELS = 40
# The chance of naming any column at all, however many there are, when none is related to the label or the profiles.
FALSE_ALARMS = 0.01


def indicators(codes: np.ndarray, minimum: int = 2) -> np.ndarray:
    """One column for each of the commonest levels that has enough samples. Code -1 is missing."""
    sizes = np.bincount(codes[codes >= 0])
    common = np.argsort(-sizes, kind="stable")[:MAX_LEVELS]
    return (codes[:, None] == common[sizes[common] >= minimum]).astype(np.float64)


def association(inputs: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The share of the targets' variance that the inputs explain beyond chance, and its p-value.

    The statistic is n times Pillai's trace, which is Pearson's chi-squared for two sets of indicators.
    It is divided by the design effect of the groups (Rao and Scott), so repeats are no extra evidence.
    """
    left, right = orthonormal(inputs), orthonormal(targets)
    n, degrees_of_freedom = len(left), left.shape[1] * right.shape[1]
    if not degrees_of_freedom:
        return 0.0, 1.0
    trace = ((left.T @ right) ** 2).sum()
    effect = 1.0
    if len(np.unique(groups)) < n:
        grouped = sum((sum_by(groups, left * column[:, None]) ** 2).sum() for column in right.T)
        effect = max(1.0, grouped / max((left**2).sum(axis=1) @ (right**2).sum(axis=1), 1e-12))
    explained = (trace - effect * degrees_of_freedom / n) / right.shape[1]
    return float(explained), float(chdtrc(degrees_of_freedom, n * trace / effect))


def orthonormal(columns: np.ndarray) -> np.ndarray:
    """A basis for what the columns hold beyond their means."""
    centred = columns - columns.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    kept = variances > 1e-9 * variances.max(initial=1e-9)
    return centred @ (axes[:, kept] / np.sqrt(variances[kept]))
