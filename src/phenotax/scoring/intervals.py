"""95% intervals from resampling subjects."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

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
Z, SUREST = 1.959964, 1 - 1e-9


class Resampler:
    """Reweights whole subjects at random (the Bayesian bootstrap), so no resample loses a class.

    Attributes:
        subjects: Each prediction's subject, numbered from zero.
        unshrinking: The factor by which the bootstrap understates the spread of a few subjects.
        widening: The factor on standard errors that allows for cross-validation.
        reach: Standard errors on each side of a 95% interval.
    """

    def __init__(self, groups: np.ndarray, split: np.ndarray, seed: int = 0) -> None:
        self.subjects = np.unique(groups, return_inverse=True)[1]
        self.seed = seed
        self.degrees_of_freedom = max(int(self.subjects.max()), 1)
        self.widening = CROSS_VALIDATION_INFLATION**0.5 if split.min() < split.max() else 1.0
        self.unshrinking = (1 + 2 / self.degrees_of_freedom) ** 0.5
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

    def support(self, classes: np.ndarray) -> int:
        """An average over classes is about as sure as the harmonic mean of their numbers of subjects allows."""
        sizes = np.array([self.count(classes == k) for k in np.unique(classes)])
        return round(len(sizes) ** 2 / (1 / sizes).sum())

    def p_value(self, score: Score, chance: float) -> float:
        """The p-value that a score's interval implies: 0.05 if its lower end is just at chance, and 1 below chance."""
        assert score.value is not None and score.interval
        halves = max(score.value - chance, 0) / max(score.value - score.interval[0], 1e-9)
        return float(2 * stdtr(self.degrees_of_freedom, -halves * self.reach / self.widening))

    def score(self, metric: Metric, value: float, error: float, support: int) -> Score:
        """An estimate with its interval, given its standard error and the number of independent labels behind it."""
        return (
            Score(metric)
            if np.isnan(value)
            else Score(metric, value, self._interval(metric, value, error, support))
        )

    def unbounded(self, metric: Metric, value: float, error: float) -> Score:
        """An estimate that may take any value, with its t interval."""
        return Score(metric, value, (value - self.reach * error, value + self.reach * error))

    def _interval(self, metric: Metric, value: float, error: float, support: int) -> Interval:
        """Within the metric's range."""
        if metric == "r2":
            low, high = self._interval("rmse", 1 - value, error, support)
            return 1 - high, 1 - low
        if metric == "mcc":
            low, high = self._wilson(metric, (1 + value) / 2, error / 2, support)
            return 2 * low - 1, 2 * high - 1
        if metric in ("log_loss", "brier", "mae", "rmse"):
            factor = float(np.exp(min(self.reach * self.unshrinking * error / max(value, 1e-12), 10)))
            return value / factor, value * factor
        return (
            self._fisher(value, error, support)
            if metric == "spearman"
            else self._wilson(metric, value, error, support)
        )

    def _fisher(self, value: float, error: float, support: int) -> Interval:
        """A correlation's, on Fisher's scale, and no narrower than for independent samples."""

        def around(centre: float) -> Interval:
            centre = float(np.clip(centre, -SUREST, SUREST))
            half = max(
                self.reach * self.unshrinking * error / (1 - centre**2), Z / max(support - 3, 0.1) ** 0.5
            )
            return float(np.tanh(np.arctanh(centre) - half)), float(np.tanh(np.arctanh(centre) + half))

        # Each split predicts about its training mean, which is low where its test samples are high. So with a weak
        # signal, cross-validation gives a correlation far under zero. That says no more than zero does.
        high = around(max(value, 0) if self.widening > 1 else value)[1]
        return min(value, around(value)[0]), max(value, high)

    def _wilson(self, metric: Metric, value: float, error: float, support: int) -> Interval:
        """A rate's or an area's, at the number of independent trials that would give this standard error."""
        spread, trials = value * (1 - value), float(max(support, 1))
        if (
            spread < 1e-9 or error < 1e-9
        ):  # A perfect score has no spread, but is no surer than its subjects allow.
            pull = (Z * self.widening) ** 2 / trials
        else:
            if metric == "auc":
                trials *= TOSSES * (1 + (support / AMPLE) ** 2)
            elif support >= MIN_FOR_SPREAD:
                trials = np.inf
            pull = max((self.reach * error) ** 2 / spread, (Z * self.widening) ** 2 / trials)
        centre, half = value + pull / 2, float(np.sqrt(max(pull * spread, 0) + pull**2 / 4))
        low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
        return max(0.0, min(value, low)), min(1.0, max(value, high))


def mean_of(metric: Metric, scores: Sequence[Score]) -> Score:
    """The mean of independent scores, with an interval made from theirs (Newcombe's method)."""
    values = np.array([score.value for score in scores])
    down, up = np.linalg.norm(np.array([score.interval for score in scores]).T - values, axis=1) / len(scores)
    mean = float(values.mean())
    return Score(metric, mean, (mean - float(down), mean + float(up)))
