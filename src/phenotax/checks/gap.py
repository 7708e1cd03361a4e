"""The gap between a prediction and the usual one at that true value, such as a microbiome's age gap."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from scipy.special import stdtr

from phenotax.checks.subgroups import subgroups
from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.report.focus import Focus
from phenotax.report.pieces import LONGEST, Drawn, Figure, Line, Listing, cell
from phenotax.report.wording import probability, shorten
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.intervals import Resampler
from phenotax.scoring.ranking import Estimate
from phenotax.scoring.scores import Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class MeanGap(NamedTuple):
    """That of a --by group, or with no `column` of everyone. It may have a `difference` from its column's first."""

    column: str
    value: str
    samples: int
    mean: Score
    difference: Score | None = None
    p: float | None = None

    @property
    def name(self) -> str:
        return f"{self.column}: {self.value}" if self.column else self.value


@dataclass(frozen=True)
class Gaps(Check):
    FIGURES = ("gap",)

    each: tuple[MeanGap, ...]

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        if (gaps := tested.gaps) is None:
            return None
        subjects, known, one_split = tested.design.groups, ~np.isnan(gaps), 0 * tested.held_out.split

        def bounded(estimate: Estimate, rows: np.ndarray) -> tuple[Score, float]:
            resampler = Resampler(subjects[rows], one_split)
            error = resampler.error(estimate.influence[rows]) * resampler.unshrinking
            p = 2 * stdtr(resampler.degrees_of_freedom, -abs(estimate.value) / max(error, 1e-12))
            return resampler.unbounded("gap", estimate.value, error), float(p)

        each, firsts = [], dict[str, np.ndarray]()
        groups = {("", "Everyone"): known} | subgroups(tested.cohort, subjects, tested.options)
        for (column, value), members in groups.items():
            if len(np.unique(subjects[rows := members & known])) < MIN_SUBJECTS:
                continue
            own, first = _mean(gaps, rows), firsts.setdefault(column, rows)
            row = MeanGap(column, value, int(rows.sum()), bounded(own, rows)[0])
            if first is not rows:
                difference, p = bounded(own.minus(_mean(gaps, first)), rows | first)
                row = row._replace(difference=difference, p=p)
            each.append(row)
        return cls(tuple(each)) if each else None

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        everyone, *groups = self.each
        rows = [
            {"column": one.column, "value": one.value, "samples": one.samples}
            | one.mean.to_dict()
            | {"difference": one.difference and one.difference.to_dict(), "p": one.p}
            for one in groups
        ]
        return {"gap": everyone.mean.to_dict() | {"groups": rows}}

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield "Gap from the usual prediction at the true value, in standard deviations:"
        yield self._rows(format)

    def introductions(self, focus: Focus) -> dict[str, str]:
        return {
            "gap": "A sample's gap is how far its prediction lies above the one that was usual at its true value in"
            " training, in standard deviations. Another laboratory can move every gap, so compare groups that were"
            " processed together."
        }

    def listings(self, focus: Focus) -> Iterator[Listing]:
        head, *rows = self._rows(cell)
        yield Listing("gap", "Mean gaps", head, rows, open=True)

    def figures(self, focus: Focus) -> dict[str, Figure]:
        return {"gap": Figure("gap", "The gap in each group", self._draw)} if self.each[1:] else {}

    def methods(self, focus: Focus) -> list[str]:
        return [
            "Each sample's gap was its prediction minus the mean held-out prediction at its true value in the training"
            " cohort, by a piecewise linear fit, over the standard deviation around that fit. Mean gaps were compared"
            " by t tests that counted subjects."
        ]

    def _rows(self, show: Any) -> list[list[Any]]:
        rows = [["Group", "Samples", "Mean gap", "Minus the first group", "p"]]
        for one in self.each:
            compared = [show(one.difference), probability(one.p or 0)] if one.difference else ["", ""]
            rows.append([shorten(one.name, LONGEST), f"{one.samples:,}", show(one.mean), *compared])
        return rows if self.each[1:] else [row[:3] for row in rows]

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.scores import Row, forest

        numbers = forest(
            ax, [Row(one.name, one.mean) for one in self.each], "Mean gap (standard deviations)", 0
        )
        return Drawn("Bars are 95% intervals. The dashed line is what was usual in training.", numbers)


def _mean(gaps: np.ndarray, rows: np.ndarray) -> Estimate:
    mean = float(gaps[rows].mean())
    return Estimate(mean, np.where(rows, gaps - mean, 0) / rows.sum())
