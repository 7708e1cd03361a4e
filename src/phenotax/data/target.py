"""What is predicted: classes or a number. Both kinds answer the same questions, so callers need not ask which.

Labels are held as `y`: each sample's position among the classes, or its number.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from phenotax.data.metadata import encode, numbers
from phenotax.data.privacy import to_precision
from phenotax.errors import InputError, some
from phenotax.options import flag

Metric = Literal[
    "auc", "pr_auc", "accuracy", "balanced_accuracy", "f1_macro", "f1_micro", "precision", "recall", "f1", "mcc",
    "brier", "log_loss", "sensitivity", "specificity", "ppv", "npv", "r2", "mae", "rmse", "spearman",
    "slope", "intercept", "gap",
]  # fmt: skip
# What guessing scores.
CHANCE: dict[Metric, float] = {"auc": 0.5, "r2": 0.0}
QUANTILES = 10


@dataclass(frozen=True)
class Classes:
    """A label with classes. Of two, the second is the positive one."""

    label: str
    classes: tuple[str, ...]

    headline: ClassVar[Metric] = "auc"
    # Stands in for the headline, which is undefined if all tested samples have one label.
    spare: ClassVar[Metric] = "accuracy"
    key_metrics: ClassVar[tuple[Metric, ...]] = ("auc", "balanced_accuracy", "f1_macro", "accuracy")
    # What goes before an output's name, for a feature that rises and for one that falls.
    directions: ClassVar[tuple[str, str]] = ("higher in", "lower in")

    @property
    def outputs(self) -> int:
        """The columns of a model's logits."""
        return len(self.classes)

    @property
    def positive(self) -> str | None:
        """The positive class, if there are just two."""
        return self.classes[1] if self.outputs == 2 else None

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.classes

    def matrix(self, y: np.ndarray) -> np.ndarray:
        """The labels as (samples, outputs)."""
        return np.eye(self.outputs)[y]

    def from_matrix(self, estimates: np.ndarray) -> np.ndarray:
        """Estimates of `matrix` in the form of `probabilities`."""
        return estimates

    def contrasts(self, y: np.ndarray) -> np.ndarray:
        """`matrix` without the first of two classes, which only mirrors the second."""
        return self.matrix(y)[:, 1:] if self.outputs == 2 else self.matrix(y)

    def scale(self, y: np.ndarray) -> tuple[float, float]:
        """The centre and spread that bring `matrix` to a size that suits a solver."""
        return 0.0, 1.0

    def scaled(self, y: np.ndarray) -> np.ndarray:
        """The labels at that size."""
        return y

    def rounded(self, y: np.ndarray) -> np.ndarray:
        """The labels on a grid that is too coarse to identify anyone."""
        return y

    def class_sizes(self, y: np.ndarray) -> np.ndarray:
        """For each sample, how many have its class."""
        return np.bincount(y)[y]

    def prior(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each class's weighted share."""
        return np.bincount(y, weights) / weights.sum()

    def neutral(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The logits of a model that knows nothing of a sample."""
        return np.log(self.prior(y, weights))

    def log_likelihood(self, logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of each set of (sets, samples, outputs) logits. No one sample can decide it."""
        return np.log(softmax(logits)[:, np.arange(len(y)), y] + 1e-3) @ weights

    def merit(self, logits: np.ndarray, y: np.ndarray) -> float:
        """What a search maximises: balanced accuracy, or R² for a number."""
        return float(np.average(logits.argmax(axis=1) == y, weights=1 / self.class_sizes(y)))

    def toward(self, logits: np.ndarray, call: Any) -> np.ndarray:
        """Weights on one sample's logits that measure the support for its prediction, against the runner-up."""
        rival = next(c for c in np.argsort(-logits) if c != call)
        return np.eye(self.outputs)[call] - np.eye(self.outputs)[rival]

    def strata(self, y: np.ndarray, bins: int = QUANTILES) -> np.ndarray:
        """Codes for the kinds of sample that every split should hold in proportion."""
        return y

    def class_codes(self, y: np.ndarray) -> np.ndarray | None:
        """Each sample's class, where there are classes."""
        return y

    def seen(self, y: np.ndarray) -> np.ndarray:
        """The outputs that these labels can teach."""
        return np.unique(y)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """A model's logits as users read them."""
        return softmax(logits)

    def decision_weights(self, y: np.ndarray) -> np.ndarray:
        """Each class's share to the power −2/3. 0 would be best for accuracy and −1 for balanced accuracy."""
        return (len(y) / np.bincount(y, minlength=self.outputs).clip(1)) ** (2 / 3)

    def predict(self, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The predicted `y`: the class with the largest weighted probability."""
        return (probabilities * weights).argmax(axis=1)

    def narrowed(self, y: np.ndarray) -> tuple["Target", np.ndarray]:
        """The target of just the classes among these labels, and the labels as it encodes them."""
        seen, positions = np.unique(y, return_inverse=True)
        return Classes(self.label, tuple(self.decode(seen))), positions

    def encode(self, column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """A column of text as `y`, and which of its cells are labels of this target."""
        y = encode(column, self.classes)
        return y, y >= 0

    def decode(self, y: np.ndarray) -> np.ndarray:
        """Labels as users wrote them."""
        return np.array(self.classes, object)[y]

    def columns(self, probabilities: np.ndarray, predictions: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of a table of predictions."""
        return {"predicted": self.decode(predictions)} | {
            f"p_{c}": probabilities[:, k] for k, c in enumerate(self.classes)
        }


@dataclass(frozen=True)
class Continuous:
    """A label that is an amount. `Classes` documents the methods."""

    label: str

    headline: ClassVar[Metric] = "r2"
    spare: ClassVar[Metric] = "mae"
    key_metrics: ClassVar[tuple[Metric, ...]] = ("r2", "spearman", "mae", "rmse")
    directions: ClassVar[tuple[str, str]] = ("rises with", "falls with")
    classes: ClassVar[tuple[str, ...]] = ()
    outputs: ClassVar[int] = 1
    positive: ClassVar[None] = None

    @property
    def output_names(self) -> tuple[str, ...]:
        return (self.label,)

    def matrix(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    contrasts = matrix

    def from_matrix(self, estimates: np.ndarray) -> np.ndarray:
        return estimates[:, 0]

    def scaled(self, y: np.ndarray) -> np.ndarray:
        centre, spread = self.scale(y)
        return (y - centre) / spread

    def rounded(self, y: np.ndarray) -> np.ndarray:
        return to_precision(y, y.std() / 4)

    def class_sizes(self, y: np.ndarray) -> np.ndarray:
        return np.ones(len(y))

    def prior(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.zeros(0)

    def neutral(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return y.mean(keepdims=True)

    def log_likelihood(self, logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return -weights.sum() / 2 * np.log((logits[:, :, 0] - y) ** 2 @ weights + 1e-12)

    def merit(self, logits: np.ndarray, y: np.ndarray) -> float:
        return float(1 - np.mean((logits[:, 0] - y) ** 2) / (y.var() or 1))

    def toward(self, logits: np.ndarray, call: Any) -> np.ndarray:
        return np.ones(1)

    def scale(self, y: np.ndarray) -> tuple[float, float]:
        return float(y.mean()), float(y.std()) or 1.0

    def strata(self, y: np.ndarray, bins: int = QUANTILES) -> np.ndarray:
        return quantile_bins(y, bins)

    def class_codes(self, y: np.ndarray) -> np.ndarray | None:
        return None

    def seen(self, y: np.ndarray) -> np.ndarray:
        return np.arange(1)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return logits[:, 0]

    def decision_weights(self, y: np.ndarray) -> np.ndarray:
        return np.ones(0)

    def predict(self, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return probabilities

    def narrowed(self, y: np.ndarray) -> tuple["Target", np.ndarray]:
        return self, y

    def encode(self, column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        y = numbers(column)
        y = np.full(len(column), np.nan) if y is None else y
        return y, ~np.isnan(y)

    def decode(self, y: np.ndarray) -> np.ndarray:
        return y

    def columns(self, probabilities: np.ndarray, predictions: np.ndarray) -> dict[str, np.ndarray]:
        return {"predicted": probabilities}


Target = Classes | Continuous


def need_two_classes(target: Target, **options: float | None) -> None:
    """Refuse any of these options that has a value, unless the target has a positive class."""
    given = [name for name, value in options.items() if value is not None]
    if given and target.positive is None:
        kind = f"has the classes {some(target.classes, 10)}" if target.classes else "is a number"
        remedy = ", or choose two with --classes or --relabel" if target.classes else ""
        raise InputError(
            f"{flag(given[0])} needs two classes, but {target.label!r} {kind}. Leave it out{remedy}."
        )


def threshold(decision_weights: np.ndarray) -> float | None:
    """The probability above which the second of two classes is called."""
    return float(decision_weights[0] / decision_weights.sum()) if len(decision_weights) == 2 else None


def softmax(logits: np.ndarray, axis: int = -1) -> np.ndarray:
    """Log-odds to probabilities."""
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


def quantile_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """Number each value's quantile from zero. Equal values share a bin, so there may be fewer."""
    ordered = np.sort(values)
    middle = (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2
    return np.unique((middle * bins / len(values)).astype(np.intp), return_inverse=True)[1]
