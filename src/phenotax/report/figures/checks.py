"""Figures that set scores side by side: of models, studies, confounders, covariates and shuffled labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from phenotax.data.target import CHANCE, Metric
from phenotax.report.figures import canvas
from phenotax.report.figures.canvas import BLUE, DASHED, FAINT, GREY, MUTED, RED
from phenotax.report.focus import Focus
from phenotax.report.wording import listed, number, p_value, shorten
from phenotax.scoring.scores import TITLES, Score

MOST_STUDIES, MOST_COLUMNS = 40, 10
# R² has no lower bound, and one wild score must not squeeze the rest together.
LOWEST = -1.0
BARS = "Bars are 95% intervals, and the dashed line is chance."


class Row(NamedTuple):
    """A score and its interval, with what to write beside them if not the score."""

    name: str
    score: Score
    colour: str = BLUE
    marker: str = "o"
    remark: str | None = None


def _forest(ax: Axes, entries: Sequence[Row], title: str, mark: float | None) -> None:
    """One row for each score. A score below the axis is drawn as an arrowhead at its end."""
    ax.hlines(range(len(entries)), 0, 1, FAINT, lw=0.6, transform=ax.get_yaxis_transform(), zorder=0)
    if mark is not None:
        ax.axvline(mark, **DASHED)
    for y, row in enumerate(entries):
        if (value := row.score.value) is not None:
            ends = np.maximum(row.score.interval or [value] * 2, LOWEST)
            ax.plot(ends, [y, y], color=row.colour, solid_capstyle="butt")
            ax.plot(max(value, LOWEST), y, row.marker if value >= LOWEST else "<", color=row.colour)
        canvas.beside(ax, y, row.remark or number(value))
    canvas.rows(ax, [row.name for row in entries], 22 if len(entries) > 6 else 28)
    ax.set_xlabel(title)


def _scores(ax: Axes, entries: Sequence[Row], metric: Metric) -> None:
    _forest(ax, entries, TITLES[metric], CHANCE.get(metric))
    if metric == "auc":
        ax.set_xlim(right=1.01)


def models(ax: Axes, focus: Focus) -> str:
    """Each model's headline score."""
    _scores(ax, [Row(each.name, each[focus.metric]) for each in focus.outcomes], focus.metric)
    return f"Every model was trained and tested on the same splits. {BARS}"


def differences(ax: Axes, focus: Focus) -> str:
    """Each model's score minus the reference's."""
    entries = []
    for outcome in focus.outcomes:
        if gap := next((gap for gap in outcome.differences if gap.metric == focus.metric), None):
            entries.append(
                Row(outcome.name, gap.score, MUTED if gap.low <= 0 <= gap.high else BLUE, "o", p_value(gap.p))
            )
        else:
            entries.append(Row(outcome.name, Score(focus.metric, 0), GREY, "D", "reference"))
    _forest(ax, entries, f"Difference in {TITLES[focus.metric]}", 0)
    ax.locator_params(axis="x", nbins=4)
    return (
        f"Each model minus {focus.evaluation.outcomes[0].name}, with 95% intervals that allow for overlapping splits."
        " Where a bar crosses the dashed line, the two can't be told apart."
    )


def studies(ax: Axes, focus: Focus) -> str:
    """The score in each study, under the overall one."""
    every = focus.lead.studies
    largest = sorted(every, key=lambda study: -study.samples)[:MOST_STUDIES]
    entries = [
        Row(f"{shorten(study.name, 36)} ({study.samples:,})", study[focus.metric])
        for study in sorted(largest, key=lambda study: study.name)
    ]
    _scores(ax, [Row("Overall", focus.lead[focus.metric], RED, "D"), *entries], focus.metric)
    caption = f"The score on each study's held-out samples, whose number is in brackets. {BARS}"
    if any(row.score.value is None for row in entries):
        caption += " A study whose samples all have one label has no score."
    return caption + (
        f" The {len(largest)} largest of {len(every)} are shown." if len(largest) < len(every) else ""
    )


def confounders(ax: Axes, focus: Focus) -> str:
    """The microbiome's score, each column's alone, and the microbiome's within a rival's levels."""
    every = focus.lead.confounders
    model = "Model" if focus.with_covariates else focus.worded("Microbiome")
    entries = [Row(model, focus.lead[focus.metric])]
    for column in sorted(every, key=lambda column: not column.within)[:MOST_COLUMNS]:
        look = (RED, "s") if column.within else (MUTED, "o")
        entries.append(Row(column.name, column.score, *look))
        if column.within:
            entries.append(Row(f"{model} within {shorten(column.name, 24)}", column.within))
    _scores(ax, entries, focus.metric)
    caption = f"What each column predicts alone, on the same splits. {BARS}"
    if any(column.within for column in every):
        caption += (
            " An orange square rivals the microbiome, whose score among samples alike in that column follows."
        )
    else:
        caption += " None was found to rival the microbiome."
    return focus.worded(caption) + (
        f" The best {MOST_COLUMNS} of {len(every)} are shown." if len(every) > MOST_COLUMNS else ""
    )


def covariates(ax: Axes, focus: Focus) -> str:
    """The scores of the covariates, the microbiome and both."""
    checked = focus.lead.covariates
    assert checked
    entries = [
        Row(focus.worded(name.capitalize()), each, MUTED if name == "covariates" else BLUE)
        for name, each in checked.by_source().items()
    ]
    _scores(ax, entries, focus.metric)
    return (
        f"Covariates: {listed(checked.columns)}. The {focus.worded('microbiome')} adds to them as far as both together"
        f" outscore the covariates alone. {BARS}"
    )


def permutation(ax: Axes, focus: Focus) -> str:
    """The scores of shuffled labels, against the real one."""
    test, observed = focus.lead.permutation, focus.lead[focus.metric].value
    assert test and observed is not None
    values = [value for value in test.scores if value is not None]
    counts, edges = np.histogram(values, np.histogram_bin_edges([*values, observed], 25))
    shuffled = ax.stairs(counts, edges, fill=True, color=GREY)
    real = ax.axvline(observed, color=BLUE, lw=2)
    ax.set(xlabel=TITLES[focus.metric], ylabel="Permutations")
    ax.locator_params(axis="y", integer=True)
    canvas.legend(ax, {"Shuffled labels": shuffled, f"Real labels ({p_value(test.p_value)})": real})
    canvas.reserve(ax, 130)
    return (
        f"The whole validation was repeated {len(test.scores):,} times with the labels shuffled, respecting"
        " subjects and studies. The p-value estimates how often chance does as well as the real labels."
    )


def tables(ax: Axes, focus: Focus) -> str:
    """The score of all the tables together, and of each alone."""
    alone = [Row(table.name, table.score, MUTED) for table in focus.lead.tables]
    covariates = focus.lead.covariates
    _scores(
        ax,
        [Row("Together", covariates.microbiome if covariates else focus.lead[focus.metric]), *alone],
        focus.metric,
    )
    return f"Each table alone and all together, on the same splits. {BARS} The paired gains below are more exact."
