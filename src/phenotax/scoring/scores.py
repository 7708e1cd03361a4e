"""Scores as a result holds them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:  # The terminal imports this module, and `--help` must not wait for NumPy.
    from phenotax.data.target import Metric
    from phenotax.model.card import Card

Interval = tuple[float, float]
TITLES: dict[Metric, str] = {
    "auc": "AUC", "pr_auc": "Precision-recall area", "balanced_accuracy": "Balanced accuracy", "accuracy": "Accuracy",
    "f1_macro": "F1-macro", "mcc": "Matthews correlation", "brier": "Brier score", "precision": "Precision",
    "recall": "Recall", "f1": "F1", "sensitivity": "Sensitivity", "specificity": "Specificity", "r2": "R²",
    "mae": "Mean absolute error", "rmse": "Root mean squared error", "spearman": "Spearman correlation",
    "ppv": "Positive predictive value", "npv": "Negative predictive value", "slope": "Calibration slope",
    "intercept": "Calibration intercept", "gap": "Mean gap",
}  # fmt: skip


@dataclass(frozen=True)
class Score:
    """A metric's value and its 95% interval. The value is None where the data leaves it undefined."""

    metric: Metric
    value: float | None = None
    interval: Interval | None = None

    @property
    def title(self) -> str:
        return TITLES[self.metric]

    def __format__(self, _: str) -> str:
        """As the terminal shows it."""
        if self.interval is None:
            return "undefined"
        return f"{self.value:.3f} ({self.interval[0]:.3f} to {self.interval[1]:.3f})"

    def to_dict(self) -> dict[str, Any]:
        return {"score": self.value, "interval": self.interval and list(self.interval)}


@dataclass(frozen=True)
class Scores:
    """Every metric of some predictions, which may be those of one named class, split or study."""

    each: tuple[Score, ...]
    samples: int
    subjects: int | None = None
    name: str = ""

    def __getitem__(self, metric: Metric) -> Score:
        return next((score for score in self.each if score.metric == metric), Score(metric))

    def values(self) -> dict[str, Any]:
        return {score.metric: score.value for score in self.each}

    def to_dict(self) -> dict[str, Any]:
        return self.values() | {
            "intervals": {one.metric: list(one.interval) for one in self.each if one.interval}
        }


@dataclass(frozen=True)
class OperatingPoint:
    """The sensitivity at the lowest threshold that reaches a specificity."""

    specificity: float
    threshold: float
    sensitivity: Score

    def to_dict(self) -> dict[str, Any]:
        return {
            "specificity": self.specificity,
            "sensitivity": self.sensitivity.value,
            "interval": list(self.sensitivity.interval or ()),
            "threshold": self.threshold,
        }


@dataclass(frozen=True)
class PredictiveValues:
    """How often a positive and a negative call are right, where this share of people has the positive class."""

    prevalence: float
    positive: Score
    negative: Score


@dataclass(frozen=True)
class Performance:
    """How well held-out samples were predicted.

    Attributes:
        guess: The commonest class, or the mean. `baseline` scores always answering that.
        confusion: Counts of predictions, with a row for each true class. Like `per_class`, empty for a number.
        confusion_by_subject: The same with each subject counted once, under each class that it has.
        pooled: Whether the AUC is over all predictions together, and not the mean over splits.
    """

    overall: Scores
    guess: str | float
    baseline: Scores
    per_split: tuple[Scores, ...]
    per_class: tuple[Scores, ...] = ()
    confusion: tuple[tuple[int, ...], ...] = ()
    pooled: bool = False
    confusion_by_subject: tuple[tuple[int, ...], ...] = ()
    operating_points: tuple[OperatingPoint, ...] = ()
    predictive_values: PredictiveValues | None = None


@dataclass(frozen=True)
class Difference:
    """One set of predictions' score minus another's, with its 95% interval and p-value.

    `basis` says what the standard error came from: the differences in each split, or resampled subjects.
    """

    metric: Metric
    difference: float
    low: float
    high: float
    p: float
    basis: Literal["splits", "subjects"] = "splits"

    @property
    def score(self) -> Score:
        return Score(self.metric, self.difference, (self.low, self.high))


def own_score(card: Card, metric: Metric) -> Score:
    """A saved model's score in its own cross-validation, if its file has it."""
    interval = card.intervals.get(metric)
    return Score(metric, card.scores.get(metric), (interval[0], interval[1]) if interval else None)
