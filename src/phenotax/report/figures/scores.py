"""Figures that set scores side by side, each with its interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phenotax.data.target import CHANCE, Metric
from phenotax.report.figures import canvas
from phenotax.report.figures.canvas import BLUE, DASHED, FAINT, GREY, MUTED, RED
from phenotax.report.focus import Focus
from phenotax.report.pieces import Drawn
from phenotax.report.wording import number, p_value
from phenotax.scoring.scores import TITLES, Score

__all__ = ["BARS", "LOWEST", "MUTED", "RED", "Row", "differences", "draw_scores", "forest", "models"]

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


def forest(
    ax: Axes, entries: Sequence[Row], title: str, mark: float | None, lowest: float = -np.inf
) -> pd.DataFrame:
    """One row for each score. A score below the `lowest` is drawn there, as an arrowhead."""
    ax.hlines(range(len(entries)), 0, 1, FAINT, lw=0.6, transform=ax.get_yaxis_transform(), zorder=0)
    if mark is not None:
        ax.axvline(mark, **DASHED)
    for y, row in enumerate(entries):
        if (value := row.score.value) is not None:
            ends = np.maximum(row.score.interval or [value] * 2, lowest)
            ax.plot(ends, [y, y], color=row.colour, solid_capstyle="butt")
            ax.plot(max(value, lowest), y, row.marker if value >= lowest else "<", color=row.colour)
        canvas.beside(ax, y, row.remark or number(value))
    canvas.rows(ax, [row.name for row in entries], 22 if len(entries) > 6 else 28)
    ax.set_xlabel(title)
    numbers = [
        (row.name, row.score.value, *(row.score.interval or (None, None)), row.remark) for row in entries
    ]
    return pd.DataFrame(numbers, columns=["name", "score", "low", "high", "remark"]).dropna(axis=1, how="all")


def draw_scores(ax: Axes, entries: Sequence[Row], metric: Metric) -> pd.DataFrame:
    """Draw the rows, and give their numbers."""
    numbers = forest(ax, entries, TITLES[metric], CHANCE.get(metric), LOWEST)
    if metric == "auc":
        ax.set_xlim(right=1.01)
    return numbers


def models(ax: Axes, focus: Focus) -> Drawn:
    """Each model's headline score."""
    numbers = draw_scores(ax, [Row(each.name, each[focus.metric]) for each in focus.outcomes], focus.metric)
    return Drawn((f"Every model was trained and tested on the same splits. {BARS}"), numbers)


def differences(ax: Axes, focus: Focus) -> Drawn:
    """Each model's score minus the reference's."""
    entries = []
    for outcome in focus.outcomes:
        if gap := next((gap for gap in outcome.differences if gap.metric == focus.metric), None):
            entries.append(
                Row(outcome.name, gap.score, MUTED if gap.low <= 0 <= gap.high else BLUE, "o", p_value(gap.p))
            )
        else:
            entries.append(Row(outcome.name, Score(focus.metric, 0), GREY, "D", "reference"))
    numbers = forest(ax, entries, f"Difference in {TITLES[focus.metric]}", 0, LOWEST)
    ax.locator_params(axis="x", nbins=4)
    caption = (
        f"Each model minus {focus.evaluation.outcomes[0].name}, with 95% intervals that allow for overlapping splits."
        " Where a bar crosses the dashed line, the two can't be told apart."
    )
    return Drawn(caption, numbers)
