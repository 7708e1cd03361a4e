"""Scores of held-out predictions, with intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phenotax.errors import Finding
from phenotax.evaluation.intervals import Resampler
from phenotax.evaluation.ranking import average, average_precision, by_split, class_aucs
from phenotax.evaluation.subjects import Design

# What guessing scores.
CHANCE = {"auc": 0.5, "r2": 0.0}
SMALLEST_PROBABILITY = 1e-15
# Turns (predictions, columns) into (1 + resamples, columns) of sums.
Totals = Callable[[np.ndarray], np.ndarray]
# Each metric as observed, then in each resample.
Series = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The held-out predictions of every split, stacked.

    Attributes:
        rows: Each prediction's sample, as a position in the cohort.
        split: Each prediction's split, as a position in the plan.
        values: (predictions, classes) probabilities, or one number each.
        calls: The positions of the called classes; None for a numeric label.
    """

    rows: np.ndarray
    split: np.ndarray
    values: np.ndarray
    calls: np.ndarray | None = None

    def take(self, chosen: np.ndarray) -> "HeldOut":
        """The predictions that a mask or positions choose."""
        calls = None if self.calls is None else self.calls[chosen]
        return HeldOut(self.rows[chosen], self.split[chosen], self.values[chosen], calls)


def score(
    held_out: HeldOut, y: np.ndarray, classes: Sequence[str], groups: np.ndarray, seed: int = 0
) -> dict[str, Any]:
    """Every score, ready for JSON. One that the data leaves undefined is None, and has no interval.

    AUC is the mean over splits. The others are taken over all predictions together.

    Args:
        held_out: The predictions.
        y: Every sample's class position or number.
        classes: Empty for a numeric label.
        groups: Every sample's subject.
        seed: Decides the resamples.
    """
    truth = y[held_out.rows]
    resampler = Resampler(groups[held_out.rows], held_out.split, seed)
    overall, each_class = measure(held_out, y, resampler.totals)
    subjects = int(resampler.subjects.max()) + 1
    support = [resampler.count(truth == k) for k in range(len(classes))]
    # An average over classes is about as sure as the harmonic mean of their sizes allows.
    balanced = (
        round(np.count_nonzero(support) ** 2 / sum(1 / n for n in support if n)) if classes else subjects
    )

    def report(series: Series, usual: int, **supports: int) -> dict[str, Any]:
        intervals = {
            name: resampler.interval(
                name, float(values[0]), float(values[1:].std()), supports.get(name, usual)
            )
            for name, values in series.items()
            if not np.isnan(values[0])
        }
        return {**_observed(series), "intervals": intervals}

    metrics = report(overall, balanced, accuracy=subjects, f1_micro=subjects)
    metrics |= {"samples": len(np.unique(held_out.rows)), "subjects": subjects}
    if held_out.calls is None:
        guess = np.full(len(truth), truth.mean())
        baseline = HeldOut(held_out.rows, held_out.split, guess)
        metrics["baseline"] = {"mean": float(guess[0]), **point_scores(baseline, y)}
    else:
        shares = np.bincount(truth, minlength=len(classes)) / len(truth)
        values, calls = np.tile(shares, (len(truth), 1)), np.full(len(truth), shares.argmax())
        baseline = HeldOut(held_out.rows, held_out.split, values, calls)
        metrics["baseline"] = {"class": classes[calls[0]], **point_scores(baseline, y)}
        metrics["auc_basis"] = "mean over splits" if by_split(truth, held_out.split) else "pooled"
        samples = np.bincount(y[np.unique(held_out.rows)], minlength=len(classes))
        metrics["per_class"] = {
            name: {
                "samples": int(samples[k]),
                **report(each_class[k], support[k], specificity=resampler.count(truth != k)),
            }
            for k, name in enumerate(classes)
        }
        confusion = np.bincount(truth * len(classes) + held_out.calls, minlength=len(classes) ** 2)
        metrics["confusion"] = confusion.reshape(len(classes), -1).tolist()
    metrics["per_split"] = [
        {"split": number, **scores} for number, scores in scores_by(held_out, y, held_out.split).items()
    ]
    return metrics


def point_scores(held_out: HeldOut, y: np.ndarray) -> dict[str, Any]:
    """The top-level scores alone, without intervals: quick enough for each permutation."""
    return _observed(measure(held_out, y, lambda terms: terms.sum(axis=0, keepdims=True))[0])


def scores_by(held_out: HeldOut, y: np.ndarray, parts: np.ndarray) -> dict[int, dict[str, Any]]:
    """The number of samples and the scores in each part, given one code a prediction."""
    subsets = {int(part): held_out.take(parts == part) for part in np.unique(parts)}
    return {
        part: {"samples": len(np.unique(few.rows)), **point_scores(few, y)} for part, few in subsets.items()
    }


def by_study(
    held_out: HeldOut, y: np.ndarray, classes: Sequence[str], design: Design
) -> list[dict[str, Any]]:
    """Each tested study's name, size, scores and intervals. A study of one class has no AUC."""
    if design.studies is None:
        return []
    studies, rows = design.studies[held_out.rows], []
    for study in np.unique(studies):
        scores = score(held_out.take(studies == study), y, classes, design.groups)
        details = ("per_class", "per_split", "baseline", "confusion", "auc_basis")
        rows.append(
            {"study": design.study_names[study]} | {k: v for k, v in scores.items() if k not in details}
        )
    return rows


def chance_finding(metrics: dict[str, Any]) -> Finding | None:
    """Say so if the interval of the headline score reaches down to chance."""
    metric, name = ("auc", "AUC") if "auc" in metrics else ("r2", "R²")
    chance = CHANCE[metric]
    if metrics[metric] is None or metrics["intervals"][metric][0] > chance:
        return None
    low, high = metrics["intervals"][metric]
    message = (
        f"This result can't be told from chance: {name} is {metrics[metric]:.2f} (95% interval {low:.2f} to"
        f" {high:.2f}) where guessing gives {chance:g}, so don't rely on the model or its taxa without more"
        " subjects."
    )
    return Finding("chance", message)


def measure(held_out: HeldOut, y: np.ndarray, totals: Totals) -> tuple[Series, list[Series]]:
    """The overall metrics and each class's, written over sums so that one formula serves every resample."""
    truth, values = y[held_out.rows], np.asarray(held_out.values, np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        if held_out.calls is None:
            return _of_numbers(truth, values, totals), []
        return _of_classes(truth, values, held_out.calls, held_out.split, totals)


def _of_numbers(truth: np.ndarray, values: np.ndarray, totals: Totals) -> Series:
    errors, deviations = values - truth, truth - truth.mean()
    a, b = _centred_ranks(truth), _centred_ranks(values)
    terms = [
        np.ones(len(truth)),
        np.abs(errors),
        errors**2,
        deviations,
        deviations**2,
        a,
        b,
        a * a,
        b * b,
        a * b,
    ]
    sums = totals(np.column_stack(terms)).T
    mae, mse, shift, square, a, b, aa, bb, ab = sums[1:] / sums[0]
    return {
        "r2": 1 - mse / (square - shift**2 if np.ptp(truth) else np.nan),
        "mae": mae,
        "rmse": np.sqrt(mse),
        "spearman": np.clip((ab - a * b) / np.sqrt((aa - a * a) * (bb - b * b)), -1, 1),
    }


def _of_classes(
    truth: np.ndarray, values: np.ndarray, calls: np.ndarray, split: np.ndarray, totals: Totals
) -> tuple[Series, list[Series]]:
    k = values.shape[1]
    true, call = np.eye(k)[truth], np.eye(k)[calls]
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
    overall = {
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


def _observed(series: Series) -> dict[str, Any]:
    return {name: None if np.isnan(values[0]) else float(values[0]) for name, values in series.items()}


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    _, level, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (ties.cumsum() - ties / 2)[level] - len(values) / 2
