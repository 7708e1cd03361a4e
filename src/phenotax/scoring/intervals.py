"""95% intervals from resampling subjects."""

import numpy as np
from scipy.special import stdtrit

from phenotax.data.matrices import sum_by
from phenotax.data.target import Metric
from phenotax.scoring.scores import Interval, Score

RESAMPLES = 1000
# More subjects than this are resampled in random bundles, which have the same variance at less cost.
MAX_UNITS = 1000
# In cross-validation a sample is tested and also trains the models that test the others. Resampling
# predictions sees only the first role. With a weak signal the second adds as much variance again.
CROSS_VALIDATION_INFLATION = 2.0
# Fewer subjects than this, as with a class of two, often agree by luck, so their spread is not believed.
MIN_FOR_SPREAD = 12
# At chance, each subject tells as much about an AUC as this many coin tosses do about a coin (Hanley and McNeil 1982).
# With a rare class, luck often narrows the interval, so this caps its precision. The cap fades past AMPLE subjects.
TOSSES, AMPLE = 0.75, 100


class Resampler:
    """Reweights whole subjects at random (the Bayesian bootstrap), so no resample loses a class.

    Attributes:
        subjects: Each prediction's subject, numbered from zero.
        degrees_of_freedom: Degrees of freedom.
        widening: The factor on standard errors that allows for cross-validation.
        reach: Standard errors on each side of a 95% interval.
    """

    def __init__(self, groups: np.ndarray, split: np.ndarray, seed: int = 0) -> None:
        self.subjects = np.unique(groups, return_inverse=True)[1]
        self.seed = seed
        self.degrees_of_freedom = max(int(self.subjects.max()), 1)
        self.widening = CROSS_VALIDATION_INFLATION**0.5 if split.min() < split.max() else 1.0
        self.reach = float(stdtrit(self.degrees_of_freedom, 0.975)) * self.widening

    def totals(self, terms: np.ndarray) -> np.ndarray:
        """Column sums of (predictions, columns): the first row as observed, then one row a resample."""
        rng = np.random.default_rng(self.seed)
        sums = sum_by(rng.permutation(self.subjects.max() + 1)[self.subjects] % MAX_UNITS, terms)
        weights = rng.standard_exponential((1 + RESAMPLES, len(sums)))
        weights[0] = 1
        return weights / weights.mean(axis=1, keepdims=True) @ sums

    def error(self, influence: np.ndarray) -> float:
        """The standard error that resampling gives a score with these influences."""
        return float(np.linalg.norm(np.bincount(self.subjects, influence)))

    def count(self, chosen: np.ndarray) -> int:
        """How many subjects the chosen predictions come from."""
        return len(np.unique(self.subjects[chosen]))

    def score(self, metric: Metric, value: float, error: float, support: int) -> Score:
        """An estimate with its interval, given its standard error and the number of subjects behind it."""
        if np.isnan(value):
            return Score(metric)
        low, high = self._interval(metric, value, error, support)
        if metric == "auc" and value < 0.5 and self.widening > 1:
            # With a weak signal, cross-validation often lands far under chance. That says no more than chance does.
            high = self._interval(metric, 0.5, error, support)[1]
        return Score(metric, value, (low, high))

    def _interval(self, metric: Metric, value: float, error: float, support: int) -> Interval:
        """Within the metric's range. A perfect score has no spread, but is no surer than its subjects allow."""
        if metric == "r2":
            low, high = self._interval("rmse", 1 - value, error, support)
            return 1 - high, 1 - low
        if metric in ("mcc", "spearman"):
            low, high = self._interval("accuracy", (1 + value) / 2, error / 2, support)
            return 2 * low - 1, 2 * high - 1
        if metric in ("log_loss", "brier", "mae", "rmse"):
            factor = float(np.exp(min(self.reach * error / max(value, 1e-12), 10)))
            return value / factor, value * factor
        # Wilson's interval, at the number of independent trials that would give this standard error.
        spread = value * (1 - value)
        trials = spread / error**2 if spread > 1e-9 and error > 1e-9 else max(support, 1)
        if support < MIN_FOR_SPREAD:
            trials = min(trials, max(support, 1))
        if metric == "auc":
            trials = min(trials, TOSSES * max(support, 1) * (1 + (support / AMPLE) ** 2))
        pull = self.reach**2 / trials
        centre, half = value + pull / 2, float(np.sqrt(max(pull * spread, 0) + pull**2 / 4))
        low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
        return max(0.0, min(value, low)), min(1.0, max(value, high))
