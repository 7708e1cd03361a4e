"""Figures that set scores side by side: of models, studies, confounders, covariates and shuffled labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from phenotax.evaluation.metrics import CHANCE
from phenotax.report.canvas import BLUE, DASHED, FAINT, GREY, MUTED, RED, beside, legend, reserve, rows
from phenotax.report.run import Run
from phenotax.report.wording import METRICS, listed, number, p_value, shorten

MOST_STUDIES, MOST_COLUMNS = 40, 10
# R² has no lower bound, and one wild score must not squeeze the rest together.
LOWEST = -1.0
BARS = "Bars are 95% intervals, and the dashed line is chance."


class Row(NamedTuple):
    """A score and its interval, with what to write beside them if not the score."""

    name: str
    value: float | None
    interval: Sequence[float] | None
    colour: str = BLUE
    marker: str = "o"
    remark: str | None = None


def _forest(ax: Axes, entries: Sequence[Row], title: str, mark: float | None) -> None:
    """One row for each score. A score below the axis is drawn as an arrowhead at its end."""
    ax.hlines(range(len(entries)), 0, 1, FAINT, lw=0.6, transform=ax.get_yaxis_transform(), zorder=0)
    if mark is not None:
        ax.axvline(mark, **DASHED)
    for y, row in enumerate(entries):
        if row.value is not None:
            ends = np.maximum(row.interval or [row.value] * 2, LOWEST)
            ax.plot(ends, [y, y], color=row.colour, solid_capstyle="butt")
            ax.plot(max(row.value, LOWEST), y, row.marker if row.value >= LOWEST else "<", color=row.colour)
        beside(ax, y, row.remark or number(row.value))
    rows(ax, [row.name for row in entries], 22 if len(entries) > 6 else 28)
    ax.set_xlabel(title)


def _scores(ax: Axes, entries: Sequence[Row], metric: str) -> None:
    _forest(ax, entries, METRICS[metric], CHANCE.get(metric))
    if metric == "auc":
        ax.set_xlim(right=1.01)


def _row(name: str, metrics: dict[str, Any], metric: str, colour: str = BLUE, marker: str = "o") -> Row:
    return Row(name, metrics.get(metric), metrics["intervals"].get(metric), colour, marker)


def models(ax: Axes, run: Run) -> str:
    """Each model's headline score."""
    _scores(ax, [_row(each.metrics["name"], each.metrics, run.metric) for each in run.outcomes], run.metric)
    return f"Every model was trained and tested on the same splits. {BARS}"


def differences(ax: Axes, run: Run) -> str:
    """Each model's score minus the reference's."""
    assert run.comparison is not None
    gaps = {gap["model"]: gap for gap in run.comparison["differences"] if gap["metric"] == run.metric}
    entries = []
    for name in (outcome.metrics["name"] for outcome in run.outcomes):
        if gap := gaps.get(name):
            colour = MUTED if gap["low"] <= 0 <= gap["high"] else BLUE
            entries.append(
                Row(name, gap["difference"], (gap["low"], gap["high"]), colour, "o", p_value(gap["p"]))
            )
        else:
            entries.append(Row(name, 0, None, GREY, "D", "reference"))
    _forest(ax, entries, f"Difference in {METRICS[run.metric]}", 0)
    ax.locator_params(axis="x", nbins=4)
    return (
        f"Each model minus {run.comparison['reference']}, with 95% intervals that allow for overlapping splits."
        " Where a bar crosses the dashed line, the two can't be told apart."
    )


def studies(ax: Axes, run: Run) -> str:
    """The score in each study, under the overall one."""
    every = run.metrics["studies"]
    largest = sorted(every, key=lambda study: -study["samples"])[:MOST_STUDIES]
    entries = [
        _row(f"{shorten(study['study'], 36)} ({study['samples']:,})", study, run.metric)
        for study in sorted(largest, key=lambda study: study["study"])
    ]
    _scores(ax, [_row("Overall", run.metrics, run.metric, RED, "D"), *entries], run.metric)
    caption = f"The score on each study's held-out samples, whose number is in brackets. {BARS}"
    if any(row.value is None for row in entries):
        caption += " A study whose samples all have one label has no score."
    return caption + (
        f" The {len(largest)} largest of {len(every)} are shown." if len(largest) < len(every) else ""
    )


def confounders(ax: Axes, run: Run) -> str:
    """The microbiome's score, each column's alone, and the microbiome's within a rival's levels."""
    every, model = run.metrics["confounders"], "Model" if run.with_covariates else "Microbiome"
    entries = [_row(model, run.metrics, run.metric)]
    for column in sorted(every, key=lambda column: not column["rivals"])[:MOST_COLUMNS]:
        look = (RED, "s") if column["rivals"] else (MUTED, "o")
        entries.append(Row(column["name"], column["score"], column["interval"], *look))
        if within := column.get("within"):
            entries.append(
                Row(f"{model} within {shorten(column['name'], 24)}", within["score"], within["interval"])
            )
    _scores(ax, entries, run.metric)
    caption = f"What each column predicts alone, on the same splits. {BARS}"
    if any(column["rivals"] for column in every):
        caption += (
            " An orange square rivals the microbiome, whose score among samples alike in that column follows."
        )
    else:
        caption += " None was found to rival the microbiome."
    return caption + (
        f" The best {MOST_COLUMNS} of {len(every)} are shown." if len(every) > MOST_COLUMNS else ""
    )


def covariates(ax: Axes, run: Run) -> str:
    """The scores of the covariates, the microbiome and both."""
    checked = run.metrics["covariates"]
    entries = [
        Row(name.capitalize(), each["score"], each["interval"], MUTED if name == "covariates" else BLUE)
        for name, each in checked["scores"].items()
    ]
    _scores(ax, entries, run.metric)
    return (
        f"Covariates: {listed(checked['columns'])}. The microbiome adds to them as far as both together"
        f" outscore the covariates alone. {BARS}"
    )


def permutation(ax: Axes, run: Run) -> str:
    """The scores of shuffled labels, against the real one."""
    test = run.metrics["permutation"]
    values, observed = [value for value in test["scores"] if value is not None], run.metrics[run.metric]
    counts, edges = np.histogram(values, np.histogram_bin_edges([*values, observed], 25))
    shuffled = ax.stairs(counts, edges, fill=True, color=GREY)
    real = ax.axvline(observed, color=BLUE, lw=2)
    ax.set(xlabel=METRICS[run.metric], ylabel="Permutations")
    ax.locator_params(axis="y", integer=True)
    legend(ax, {"Shuffled labels": shuffled, f"Real labels ({p_value(test['p_value'])})": real})
    reserve(ax, 130)
    return (
        f"The whole validation was repeated {test['permutations']:,} times with the labels shuffled, respecting"
        " subjects and studies. The p-value estimates how often chance does as well as the real labels."
    )
