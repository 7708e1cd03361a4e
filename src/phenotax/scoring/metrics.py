"""Each metric's formula, written over sums so that it serves the predictions and every resample of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from phenotax.data.target import Metric, Target
from phenotax.scoring.ranking import average, average_precision, class_aucs

SMALLEST_PROBABILITY = 1e-15
# Turns (predictions, columns) into (1 + resamples, columns) of sums.
Totals = Callable[[np.ndarray], np.ndarray]
# Each metric as observed, then in each resample.
Series = dict[Metric, np.ndarray]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The held-out predictions of every split, stacked.

    Attributes:
        rows: Each prediction's sample, as a position in the cohort.
        split: Each prediction's split, as a position in the plan.
        truth: Each prediction's true label, as `target` encodes it. `predictions` has the predicted ones.
        probabilities: (predictions, classes) probabilities, or one number each.
    """

    target: Target
    rows: np.ndarray
    split: np.ndarray
    truth: np.ndarray
    probabilities: np.ndarray
    predictions: np.ndarray

    @property
    def samples(self) -> int:
        """How many samples were tested at least once."""
        return len(np.unique(self.rows))

    def take(self, chosen: np.ndarray) -> "HeldOut":
        """The predictions that a mask or positions choose."""
        arrays = (self.rows, self.split, self.truth, self.probabilities, self.predictions)
        return HeldOut(self.target, *(array[chosen] for array in arrays))


def measure(held_out: HeldOut, totals: Totals) -> tuple[Series, list[Series]]:
    """The overall metrics and each class's."""
    probabilities = np.asarray(held_out.probabilities, np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        if not held_out.target.classes:
            return _of_numbers(held_out.truth, probabilities, totals), []
        return _of_classes(held_out.truth, probabilities, held_out.predictions, held_out.split, totals)


def _of_numbers(truth: np.ndarray, values: np.ndarray, totals: Totals) -> Series:
    errors, deviations = values - truth, truth - truth.mean()
    a, b = _centred_ranks(truth), _centred_ranks(values)
    terms = [np.ones(len(truth)), np.abs(errors), errors**2, deviations, deviations**2]
    sums = totals(np.column_stack([*terms, a, b, a * a, b * b, a * b])).T
    mae, mse, shift, square, a, b, aa, bb, ab = sums[1:] / sums[0]
    return {
        "r2": 1 - mse / (square - shift**2 if np.ptp(truth) else np.nan),
        "mae": mae,
        "rmse": np.sqrt(mse),
        "spearman": np.clip((ab - a * b) / np.sqrt((aa - a * a) * (bb - b * b)), -1, 1),
    }


def _of_classes(
    truth: np.ndarray, values: np.ndarray, predictions: np.ndarray, split: np.ndarray, totals: Totals
) -> tuple[Series, list[Series]]:
    k = values.shape[1]
    true, call = np.eye(k)[truth], np.eye(k)[predictions]
    present = true.any(axis=0)
    headline = np.array([False, True]) if k == 2 else present
    ranked = {}
    if aucs := class_aucs(values, truth, split):
        areas = [average_precision(values[:, c], truth == c) for c in np.flatnonzero(headline)]
        ranked = {"auc": aucs[0], "pr_auc": average(areas)} | {f"auc{c}": auc for c, auc in aucs[1].items()}
    brier = ((values - true) ** 2).sum(axis=1) / (2 if k == 2 else 1)
    loss = -np.log(np.clip(values[np.arange(len(truth)), truth], SMALLEST_PROBABILITY, 1))
    terms = [true, call, true * call, brier, loss, *(estimate.influence for estimate in ranked.values())]
    actual, called, right, losses, shifts = np.split(
        totals(np.column_stack(terms)), [k, 2 * k, 3 * k, 3 * k + 2], 1
    )
    areas_of = {
        name: ranked[name].value + shift - shift[0] for name, shift in zip(ranked, shifts.T, strict=True)
    }
    n, hits = actual.sum(axis=1), right.sum(axis=1)
    undefined = np.full(len(n), np.nan)
    recall, precision, f1 = right / actual, np.nan_to_num(right / called), 2 * right / (actual + called)
    others = actual @ (1 - np.eye(k))
    specificity = np.clip(1 - (called - right) / np.where(others > 0, others, np.nan), 0, 1)
    spread = (actual * others).sum(axis=1) * (called * (called @ (1 - np.eye(k)))).sum(axis=1)
    seen = present | call.any(axis=0)
    overall: Series = {
        "auc": areas_of.get("auc", undefined),
        "pr_auc": areas_of.get("pr_auc", undefined),
        "accuracy": hits / n,
        "balanced_accuracy": recall[:, present].mean(axis=1),
        "f1_macro": f1[:, seen].mean(axis=1),
        "f1_micro": hits / n,
        "precision": precision[:, 1] if k == 2 else precision[:, seen].mean(axis=1),
        "recall": recall[:, headline].mean(axis=1),
        "f1": f1[:, 1] if k == 2 else f1[:, seen].mean(axis=1),
        "mcc": np.where(spread > 0, (hits * n - (actual * called).sum(axis=1)) / np.sqrt(spread), 0).clip(
            -1, 1
        ),
        "brier": losses[:, 0] / n,
        "log_loss": losses[:, 1] / n,
    }
    return overall, [
        {
            "sensitivity": recall[:, c],
            "specificity": specificity[:, c],
            "precision": right[:, c] / called[:, c],
            "auc": areas_of.get(f"auc{c}", undefined),
        }
        for c in range(k)
    ]


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    _, level, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (ties.cumsum() - ties / 2)[level] - len(values) / 2
