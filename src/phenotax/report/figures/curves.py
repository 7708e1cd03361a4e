"""Figures of held-out predictions: ROC, precision-recall, calibration, and numbers against their truth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from phenotax.data.target import Metric
from phenotax.report.figures.canvas import (
    BLUE,
    COLOURS,
    DASHED,
    GREY,
    INK,
    RED,
    cloud,
    diagonal,
    legend,
    literal,
    points_of,
)
from phenotax.report.focus import Focus, thin
from phenotax.report.pieces import Drawn
from phenotax.report.wording import amount, number, percent, shorten
from phenotax.run.outcome import Outcome
from phenotax.scoring.calibration import stated_and_true
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.ranking import by_split

GRID = np.linspace(0, 1, 201)
STYLES = ("-", (0, (4, 1.5)), (0, (1, 1.2)))
MAX_NAMED, MAX_LINES, MAX_POINTS = 6, 30, 1500
MIN_FOR_BAND, RESAMPLES = 3, 100


def counts_above(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The true and false positives at each distinct threshold, from the highest down."""
    level = np.unique(-scores, return_inverse=True)[1]
    return np.bincount(level, positive).cumsum(), np.bincount(level, ~positive).cumsum()


def sensitivities(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The ROC curve at each false positive rate of the grid, at the top of any step."""
    true, false = (np.append(0, count) / count[-1] for count in counts_above(scores, positive))
    return np.interp(GRID + 1e-9, false, true)


def precisions(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The precision at the first threshold that reaches each recall of the grid."""
    true, false = counts_above(scores, positive)
    return (true / (true + false))[np.searchsorted(true, np.maximum(GRID * true[-1] - 1e-9, 0.5))]


def _targets(values: np.ndarray, truth: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each class that can be set against the rest, with its scores and members. Of two, only the positive."""
    present = np.unique(truth).tolist()
    if len(present) > 1:
        yield from ((k, values[:, k], truth == k) for k in ([1] if values.shape[1] == 2 else present))


def roc_curves(held_out: HeldOut) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Each split's curve and each class's, averaged as the AUC is, so that their areas agree with it."""
    truth = held_out.truth
    split = held_out.split * by_split(truth, held_out.split)
    parts = [_targets(held_out.probabilities[split == s], truth[split == s]) for s in np.unique(split)]
    curves = [{k: sensitivities(*target) for k, *target in part} for part in parts]
    of_splits = np.array([np.mean(list(each.values()), axis=0) for each in curves if each])
    present = sorted({k for each in curves for k in each})
    return of_splits, {k: np.mean([each[k] for each in curves if k in each], axis=0) for k in present}


def _precision_curves(outcome: Outcome) -> dict[int, np.ndarray]:
    targets = _targets(outcome.held_out.probabilities, outcome.held_out.truth)
    return {k: precisions(*target) for k, *target in targets}


def _lines(
    ax: Axes, focus: Focus, means: list[np.ndarray], each: dict[int, np.ndarray], metric: Metric
) -> dict:
    """Draw each model's curve, or one model's and its classes'. Returns the lines by their names."""
    start = 0 if metric == "auc" else None
    word = "AUC" if metric == "auc" else "area"

    def line(curve: np.ndarray, **style: Any) -> Line2D:
        return ax.plot(np.append(0, GRID), np.append(curve[0] if start is None else start, curve), **style)[0]

    if len(means) > 1:
        names = literal([outcome.name for outcome in focus.outcomes], 22)
        lines = {}
        for i, (name, outcome, mean) in enumerate(zip(names, focus.outcomes, means, strict=True)):
            look = {"color": COLOURS[i % len(COLOURS)], "ls": STYLES[i // len(COLOURS) % 3]}
            lines[f"{name} ({number(outcome[metric].value)})"] = line(
                mean, lw=1.3, zorder=3 - i / 100, **look
            )
        return lines
    value = f"{word} {number(focus.lead[metric].value)}"
    if len(focus.classes) == 2:
        return {value[0].upper() + value[1:]: line(means[0], color=BLUE, lw=2, zorder=3)}
    # A class has the colour that it has in every other figure, so the mean takes none of theirs.
    lines = {f"Mean {value}": line(means[0], color=INK, lw=2, zorder=3)}
    names = literal(focus.classes, 22)
    for k in thin(np.array(list(each)), MAX_LINES):
        if len(names) <= MAX_NAMED:
            lines[names[k]] = line(each[k], color=COLOURS[k], lw=1)
        else:
            lines[names[k]] = line(each[k], color=GREY, lw=0.6)
    return lines


def _key(lines: dict) -> dict:
    """The grey lines of many classes get one entry."""
    return {"Single classes" if line.get_color() == GREY else name: line for name, line in lines.items()}


def _operating_point(ax: Axes, focus: Focus, x: float | None, curve: np.ndarray) -> dict:
    if focus.compares or len(focus.classes) != 2 or x is None:
        return {}
    dot = ax.plot(x, np.interp(x, GRID, curve), "o", color=RED, mec="white", ms=7, zorder=4, clip_on=False)[0]
    return {f"Threshold {number(focus.evaluation.threshold)}": dot}


def roc(ax: Axes, focus: Focus) -> Drawn:
    """The mean ROC curve with a band, or one curve for each model."""
    curves = [roc_curves(outcome.held_out) for outcome in focus.outcomes]
    of_splits, each = curves[0]
    diagonal(ax)
    key = _lines(ax, focus, [splits.mean(axis=0) for splits, _ in curves], each, "auc")
    band: dict[str, Line2D] = {}
    caption = "The closer to the top left, the better; the dashed line is chance."
    if focus.compares:
        caption += " Each curve is one model's mean, with its AUC in brackets."
    else:
        spread, source = of_splits, f"the {len(of_splits)} splits' curves, and the line is their mean"
        if len(of_splits) < MIN_FOR_BAND:
            spread, source = np.array(_resampled(focus)), "the curves of resampled predictions"
        colour = BLUE if len(focus.classes) == 2 else GREY
        low, high = np.quantile(spread, [0.1, 0.9], axis=0)
        ax.fill_between(GRID, low, high, color=colour, alpha=0.15, lw=0)
        band = {"Band, lower edge": Line2D(GRID, low), "Band, upper edge": Line2D(GRID, high)}
        caption += f" The band holds the middle 80% of {source}."
    positive = focus.lead.performance.per_class[1]
    key |= _operating_point(ax, focus, 1 - (positive["specificity"].value or 0), of_splits.mean(axis=0))
    ax.set(xlabel="False positive rate (1 − specificity)", ylabel="True positive rate (sensitivity)")
    legend(ax, _key(key))
    if len(focus.classes) > 2:
        caption += " Each class is set against the rest."
    elif not focus.compares:
        caption += " The dot is at the specificity of the calls that were made."
    return Drawn(caption, points_of(key | band, "false_positive_rate", "sensitivity"))


def roc_side_by_side(ax: Axes, focus: Focus, named: dict[str, HeldOut]) -> Drawn:
    """One mean curve for each set of predictions."""
    diagonal(ax)
    key = {
        name: ax.plot(
            np.append(0, GRID), np.append(0, roc_curves(own)[0].mean(axis=0)), color=colour, ls=style
        )[0]
        for (name, own), colour, style in zip(named.items(), COLOURS, STYLES, strict=False)
    }
    ax.set(xlabel="False positive rate (1 − specificity)", ylabel="True positive rate (sensitivity)")
    legend(ax, key)
    caption = "Each curve is the mean over the same splits, with its AUC in brackets. The dashed diagonal is chance."
    return Drawn(caption, points_of(key, "false_positive_rate", "sensitivity"))


def _resampled(focus: Focus) -> list[np.ndarray]:
    """Curves of bootstrap samples, drawn within classes so that none is lost."""
    rng, truth, values = (
        np.random.default_rng(0),
        focus.lead.held_out.truth,
        focus.lead.held_out.probabilities,
    )
    members = [np.flatnonzero(truth == k) for k in np.unique(truth)]
    draws = (np.concatenate([rng.choice(rows, len(rows)) for rows in members]) for _ in range(RESAMPLES))
    return [np.mean([sensitivities(*t) for _, *t in _targets(values[d], truth[d])], axis=0) for d in draws]


def precision_recall(ax: Axes, focus: Focus) -> Drawn:
    """Precision against recall, over all predictions together."""
    curves = [_precision_curves(outcome) for outcome in focus.outcomes]
    chance = float(np.mean([np.mean(focus.lead.held_out.truth == k) for k in curves[0]]))
    ax.axhline(chance, **DASHED)
    key = _lines(ax, focus, [np.mean(list(each.values()), axis=0) for each in curves], curves[0], "pr_auc")
    positive = focus.lead.performance.per_class[1]
    key |= _operating_point(ax, focus, positive["sensitivity"].value, next(iter(curves[0].values())))
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="Recall (sensitivity)", ylabel="Precision")
    legend(ax, _key(key))
    called = f"“{shorten(focus.classes[1], 40)}”" if len(focus.classes) == 2 else "as a class"
    caption = (
        f"Of the samples called {called}, the share that truly are, as the threshold is lowered to find more."
        f" The dashed line is chance ({percent(chance)}). Precision would be lower where a class is rarer than here."
    )
    return Drawn(caption, points_of(key, "recall", "precision"))


def calibration(ax: Axes, focus: Focus) -> Drawn:
    """Observed frequency against predicted probability, in bins of equal size."""
    stated, happened = stated_and_true(focus.lead.held_out)
    bins = int(np.clip(focus.lead.held_out.samples // 25, 2, 10))
    edges = np.quantile(stated, np.arange(1, bins) / bins)
    codes = np.unique(np.searchsorted(edges, stated), return_inverse=True)[1]
    sizes = np.bincount(codes)
    diagonal(ax)
    points = np.bincount(codes, stated) / sizes, np.bincount(codes, happened) / sizes
    line = ax.plot(*points, "o-", color=BLUE, mec="white", ms=6.5, clip_on=False)[0]
    legend(ax, key := {f"Brier score {number(focus.lead['brier'].value)}": line})
    subject = literal(focus.classes, 26)[1] if len(focus.classes) == 2 else "the likeliest class"
    ax.set(xlabel=f"Predicted probability of {subject}", ylabel="Share that truly are")
    caption = (
        "Predictions are grouped by probability. On the dashed line, a probability can be taken at its word:"
        " of the samples given 80%, 80% belong to the class."
    )
    return Drawn(caption, points_of(key, "predicted", "observed").assign(predictions=sizes))


def _numbers(focus: Focus) -> tuple[np.ndarray, np.ndarray, str]:
    """The truth and mean prediction of each sample shown, and a sentence on what they are."""
    held_out = focus.lead.held_out
    samples, codes = np.unique(held_out.rows, return_inverse=True)
    means, truth = np.bincount(codes, held_out.probabilities) / np.bincount(codes), focus.cohort.y[samples]
    shown = thin(np.argsort(truth, kind="stable"), MAX_POINTS)
    caption = "Each point is a held-out sample"
    caption += ", at the mean of its predictions." if len(samples) < len(codes) else "."
    caption += f" {len(shown):,} of {len(samples):,} are shown." if len(shown) < len(samples) else ""
    return truth[shown], means[shown], caption


def predicted(ax: Axes, focus: Focus) -> Drawn:
    """Predicted against true values."""
    truth, means, caption = _numbers(focus)
    diagonal(ax, min(truth.min(), means.min()), max(truth.max(), means.max()))
    name = f"R² {number(focus.lead['r2'].value)}, mean absolute error {amount(focus.lead['mae'].value)}"
    legend(ax, key := {name: cloud(ax, truth, means, color=BLUE)})
    (label,) = literal([focus.cohort.target.label])
    ax.set(xlabel=f"True {label}", ylabel=f"Predicted {label}")
    caption = f"{caption} A perfect prediction lies on the dashed line."
    return Drawn(caption, points_of(key, "true", "predicted"))


def errors(ax: Axes, focus: Focus) -> Drawn:
    """Errors against predicted values."""
    truth, means, caption = _numbers(focus)
    ax.axhline(0, **DASHED)
    points = cloud(ax, means, truth - means, color=BLUE)
    legend(ax, key := {f"Root mean squared error {amount(focus.lead['rmse'].value)}": points})
    ax.set(xlabel=f"Predicted {literal([focus.cohort.target.label])[0]}", ylabel="True minus predicted")
    caption = f"{caption} The spread above and below a predicted value shows how far it may be trusted."
    return Drawn(caption, points_of(key, "predicted", "error"))


def decision(ax: Axes, focus: Focus, benefits: pd.DataFrame, prevalence: float) -> Drawn:
    """The net benefit of acting on each model's calls, beside that of acting on everyone or on no one."""
    x, (*models, everyone) = benefits["threshold"], benefits.columns[1:]
    key = {
        name.capitalize(): ax.plot(x, benefits[name], color=colour, ls=style)[0]
        for name, colour, style in zip(models, COLOURS, STYLES, strict=False)
    }
    key["Everyone"] = ax.plot(x, benefits[everyone], color=GREY, lw=1)[0]
    key["No one"] = ax.axhline(0, **DASHED)
    ax.set(xlim=(0, x.max()), ylim=(-0.2 * prevalence, 1.05 * prevalence))
    ax.set(xlabel="Risk at which one would act", ylabel="Net benefit")
    legend(ax, key)
    caption = (
        f"True cases found for each person tested, less the false alarms, weighed by how sure one must be to act. The"
        f" model is worth using where its line is highest. This assumes that {amount(100 * prevalence)}% of people are"
        f" “{shorten(focus.classes[1], 40)}”"
    )
    is_given = focus.evaluation.options.get("prevalence")
    return Drawn(caption + ("." if is_given else ", as here; --prevalence sets another share."), benefits)
