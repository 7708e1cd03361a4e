"""The score at each time, and each subject's predictions over time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from phenotax.checks.subgroups import Subgroup, as_rows, scored
from phenotax.data.target import quantile_bins
from phenotax.data.times import Times
from phenotax.design.ahead import times_of
from phenotax.learners.method import Method
from phenotax.report.focus import Focus
from phenotax.report.pieces import Drawn, Figure, Line, Listing, cell, lazily
from phenotax.run.check import Check, Tested
from phenotax.run.experiment import Experiment
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More times than this are pooled into periods of about equal size.
MAX_TIMES, PERIODS, MIN_IN_PERIOD = 12, 6, 20


@dataclass(frozen=True, eq=False)
class OverTime(Check):
    """`periods` has each sample's position in `each`, or -1 if it has no time."""

    FIGURES = ("by-time", "trajectories")

    times: Times
    periods: np.ndarray
    each: tuple[Subgroup, ...]

    @classmethod
    def tasks(cls, experiment: Experiment, method: Method) -> list[list[Task]]:
        """It needs no fits, but a wrong column must be refused before the others'."""
        times_of(experiment.cohort, experiment.design, experiment.options)
        return []

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        if not (times := times_of(tested.cohort, tested.design, tested.options)):
            return None
        held_out, periods = tested.held_out, np.full(len(times.values), -1)
        known = np.intersect1d(np.flatnonzero(~np.isnan(times.values)), held_out.rows)
        distinct, periods[known] = np.unique(times.values[known], return_inverse=True)
        if len(distinct) > MAX_TIMES:
            periods[known] = quantile_bins(times.values[known], min(PERIODS, 1 + len(known) // MIN_IN_PERIOD))
        each = []
        for period in range(periods.max() + 1):
            own = times.values[periods == period]
            name = " to ".join(dict.fromkeys(map(times.name, (own.min(), own.max()))))
            each.append(scored("", name, held_out.take(periods[held_out.rows] == period), tested))
        return cls(times, periods, tuple(each)) if each else None

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        headline = evaluation.cohort.target.headline
        rows = ({"time": one.name} | one.scores[headline].to_dict() | one.to_dict() for one in self.each)
        return {"by_time": list(rows)}

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield "At each time:"
        yield as_rows(self.times.title, self.each, format)

    def listings(self, focus: Focus) -> Iterator[Listing]:
        head, *rows = as_rows(self.times.title, self.each, cell)
        title = "Scores at each time (those of fewer than five subjects are withheld)"
        yield Listing("time", title, head, rows, open=True)

    def figures(self, focus: Focus) -> dict[str, Figure]:
        draw = lazily("trajectories:over_time", times=self.times, periods=self.periods)
        figures = {"trajectories": Figure("time", "Each subject over time", draw)}
        # Within one time, a label that is itself the time has nothing left to explain.
        is_label = self.times.column == (focus.cohort.present or focus.cohort.target.label)
        if not is_label and any(one.scores[focus.metric].interval for one in self.each):
            figures["by-time"] = Figure("time", "The score at each time", self._draw)
        return figures

    def methods(self, focus: Focus) -> list[str]:
        return [
            f"The same predictions were also scored at each time, or span of times, in “{self.times.column}”. No"
            " model was fitted to one time alone."
        ]

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.canvas import literal
        from phenotax.report.figures.scores import BARS, Row, draw_scores

        numbers = draw_scores(
            ax, [Row(one.name, one.scores[focus.metric]) for one in self.each], focus.metric
        )
        ax.set_ylabel(literal([self.times.title], 40)[0])
        return Drawn(f"One model scored every time. {BARS}", numbers)
