"""What is predicted: classes or a number. Both kinds answer the same questions, so callers need not ask which.

Labels are held as `y`: each sample's position among the classes, or its number.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from phenotax.data.sheet import encode, numbers
from phenotax.errors import InputError, some

Metric = Literal[
    "auc", "pr_auc", "accuracy", "balanced_accuracy", "f1_macro", "f1_micro", "precision", "recall", "f1", "mcc",
    "brier", "log_loss", "sensitivity", "specificity", "ppv", "npv", "r2", "mae", "rmse", "spearman",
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

    @property
    def outputs(self) -> int:
        """The columns of a model's scores."""
        return len(self.classes)

    @property
    def positive(self) -> str | None:
        """The positive class, if there are just two."""
        return self.classes[1] if self.outputs == 2 else None

    def matrix(self, y: np.ndarray) -> np.ndarray:
        """The labels as (samples, outputs)."""
        return np.eye(self.outputs)[y]

    def contrasts(self, y: np.ndarray) -> np.ndarray:
        """`matrix` without the first of two classes, which only mirrors the second."""
        return self.matrix(y)[:, 1:] if self.outputs == 2 else self.matrix(y)

    def scale(self, y: np.ndarray) -> tuple[float, float]:
        """The centre and spread that bring `matrix` to a size that suits a solver."""
        return 0.0, 1.0

    def strata(self, y: np.ndarray, bins: int = QUANTILES) -> np.ndarray:
        """Codes for the kinds of sample that every split should hold in proportion."""
        return y

    def class_codes(self, y: np.ndarray) -> np.ndarray | None:
        """Each sample's class, where there are classes."""
        return y

    def seen(self, y: np.ndarray) -> np.ndarray:
        """The outputs that these labels can teach."""
        return np.unique(y)

    def answers(self, scores: np.ndarray) -> np.ndarray:
        """A model's scores as users read them."""
        return softmax(scores)

    def call_weights(self, y: np.ndarray) -> np.ndarray:
        """Each class's share to the power −2/3. 0 would be best for accuracy and −1 for balanced accuracy."""
        return (len(y) / np.bincount(y, minlength=self.outputs).clip(1)) ** (2 / 3)

    def call(self, answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The predicted `y`: the class with the largest weighted probability."""
        return (answers * weights).argmax(axis=1)

    def encode(self, column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """A column of text as `y`, and which of its cells are labels of this target."""
        y = encode(column, self.classes)
        return y, y >= 0

    def decode(self, y: np.ndarray) -> np.ndarray:
        """Labels as users wrote them."""
        return np.array(self.classes, object)[y]

    def columns(self, answers: np.ndarray, calls: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of a table of predictions."""
        return {"predicted": self.decode(calls)} | {
            f"p_{c}": answers[:, k] for k, c in enumerate(self.classes)
        }


@dataclass(frozen=True)
class Number:
    """A label that is an amount. `Classes` documents the methods."""

    label: str

    headline: ClassVar[Metric] = "r2"
    spare: ClassVar[Metric] = "mae"
    key_metrics: ClassVar[tuple[Metric, ...]] = ("r2", "spearman", "mae", "rmse")
    outputs: ClassVar[int] = 1
    positive: ClassVar[None] = None

    def matrix(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    contrasts = matrix

    def scale(self, y: np.ndarray) -> tuple[float, float]:
        return float(y.mean()), float(y.std()) or 1.0

    def strata(self, y: np.ndarray, bins: int = QUANTILES) -> np.ndarray:
        return quantile_bins(y, bins)

    def class_codes(self, y: np.ndarray) -> np.ndarray | None:
        return None

    def seen(self, y: np.ndarray) -> np.ndarray:
        return np.arange(1)

    def answers(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0]

    def call_weights(self, y: np.ndarray) -> np.ndarray:
        return np.ones(0)

    def call(self, answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return answers

    def encode(self, column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        y = numbers(column)
        y = np.full(len(column), np.nan) if y is None else y
        return y, ~np.isnan(y)

    def decode(self, y: np.ndarray) -> np.ndarray:
        return y

    def columns(self, answers: np.ndarray, calls: np.ndarray) -> dict[str, np.ndarray]:
        return {"predicted": answers}


Target = Classes | Number


def class_names(target: Target) -> tuple[str, ...]:
    """The classes as files and users see them, where a number has none."""
    return target.classes if isinstance(target, Classes) else ()


def need_two_classes(target: Target, **options: float | None) -> None:
    """Refuse any of these options that has a value, unless the target has a positive class."""
    given = [name for name, value in options.items() if value is not None]
    if given and target.positive is None:
        kind = f"has the classes {some(class_names(target), 10)}" if class_names(target) else "is a number"
        remedy = ", or choose two with --classes or --relabel" if class_names(target) else ""
        raise InputError(
            f"--{given[0]} needs two classes, but {target.label!r} {kind}. Leave it out{remedy}."
        )


def threshold(call_weights: np.ndarray) -> float | None:
    """The probability above which the second of two classes is called."""
    return float(call_weights[0] / call_weights.sum()) if len(call_weights) == 2 else None


def softmax(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    """Log-odds to probabilities."""
    odds = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


def quantile_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """Number each value's quantile from zero. Equal values share a bin, so there may be fewer."""
    ordered = np.sort(values)
    middle = (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2
    return np.unique((middle * bins / len(values)).astype(np.intp), return_inverse=True)[1]
