"""Whether a model is specific to its disease: what it makes of people who have another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.notices.notice import Notice
from phenotax.report.focus import Focus
from phenotax.report.pieces import LONGEST, Drawn, Figure, Line, Listing, cell
from phenotax.report.wording import listed, percent, shorten
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess, auc_between
from phenotax.scoring.scores import Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Reaction(NamedTuple):
    """The share of another class that is `called` positive, and its `auc` against the controls of its own studies."""

    name: str
    samples: int
    called: Score
    auc: Score


@dataclass(frozen=True)
class CrossCheck(Check):
    """`by_study` says whether the studies were known. If not, all the controls are taken for one study's."""

    FIGURES = ("cross-check",)

    reactions: tuple[Reaction, ...]
    by_study: bool

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        if not (others := tested.cohort.others) or not (predicted := tested.others):
            return None
        n, design = len(tested.cohort.y), tested.design
        studies = _codes(
            tested.cohort, others, design.study_or_batch, otherwise=np.zeros(n + len(others.y), int)
        )
        subjects = _codes(tested.cohort, others, design.subject_column, otherwise=np.arange(len(studies)))
        subjects = np.unique(subjects * len(studies) + studies, return_inverse=True)[
            1
        ]  # Studies number theirs apart.
        predicted = predicted.take(_are_fair(tested, predicted, studies, subjects))
        controls = tested.held_out.take(tested.held_out.truth == 0)
        reactions = []
        for code, name in enumerate(others.target.classes):
            own = predicted.take(others.y[predicted.rows] == code)
            called = auc = Score("auc")
            if own.samples:
                called = assess(own, subjects[n:], tested.seed).per_class[1]["sensitivity"]
                auc = _auc(own, controls, n, studies, subjects)
            reactions.append(Reaction(name, own.samples, called, auc))
        return cls(tuple(reactions), bool(design.study_or_batch))

    def notices(self) -> Sequence[Notice]:
        names = [one.name for one in self.reactions if one.auc.interval and one.auc.interval[0] > 0.5]
        return [Notice("not-specific", names=names)] * bool(names)

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        rows = [
            {
                "class": name,
                "samples": samples,
                "called": called.value,
                "auc": auc.value,
                "intervals": {
                    key: list(one.interval) for key, one in (("called", called), ("auc", auc)) if one.interval
                },
            }
            for name, samples, called, auc in self.reactions
        ]
        return {"cross_checks": rows}

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield "On other classes:"
        rows = (
            [name, f"{samples:,}", f"{called}", f"{auc}"] for name, samples, called, auc in self.reactions
        )
        yield [self._head(focus), *rows]

    def listings(self, focus: Focus) -> Iterator[Listing]:
        rows = [
            [shorten(name, LONGEST), f"{samples:,}", cell(called), cell(auc)]
            for name, samples, called, auc in self.reactions
        ]
        yield Listing("checks", "On other classes", self._head(focus), rows, open=True)

    def figures(self, focus: Focus) -> dict[str, Figure]:
        return {"cross-check": Figure("checks", "Is it specific?", self._draw)}

    def methods(self, focus: Focus) -> list[str]:
        names = listed([f"“{one.name}”" for one in self.reactions])
        return [
            f"To test its specificity, the model was also applied to the samples of {names}."
            f" Their AUC is against {self._controls}, scored by the same model."
        ]

    @property
    def _controls(self) -> str:
        return "the controls of the same study" if self.by_study else "the controls"

    def _head(self, focus: Focus) -> list[str]:
        return ["Class", "Samples", f"Called {shorten(focus.classes[1], 24)}", "AUC against controls"]

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.scores import BARS, RED, Row, draw_scores

        performance, rows = focus.lead.performance, []
        if focus.has_headline:
            found = percent(performance.per_class[1]["sensitivity"].value)
            rows.append(Row(focus.classes[1], performance.overall["auc"], RED, "D", found))
        rows += [Row(one.name, one.auc, remark=percent(one.called.value)) for one in self.reactions]
        numbers = draw_scores(ax, rows, "auc")
        caption = (
            f"Each class against {self._controls}. A specific model leaves the other classes at chance. The percentage"
            f" is the share that it calls “{shorten(focus.classes[1], 40)}”. {BARS}"
        )
        return Drawn(caption, numbers)


def _codes(cohort: Cohort, others: Cohort, column: str | None, otherwise: np.ndarray) -> np.ndarray:
    """A code for the value of a column, for the cohort's samples and then the others."""
    if column is None or column not in others.metadata:
        return otherwise
    codes = pd.factorize(pd.concat([cohort.metadata[column], others.metadata[column]]))[0]
    return np.where(codes < 0, codes.max() + 1 + otherwise, codes)


def _are_fair(tested: Tested, predicted: HeldOut, studies: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Which predictions come from a split that tests the sample's study and subject, if the cohort has them."""
    n, fair = len(tested.cohort.y), np.ones(len(predicted.rows), bool)
    for number, split in enumerate(tested.fits.experiment.plan.splits if tested.fits else ()):
        for codes in (studies, subjects):
            untested = np.setdiff1d(codes[:n], codes[split.test])
            fair &= (predicted.split != number) | ~np.isin(codes[n + predicted.rows], untested)
    return fair


def _auc(own: HeldOut, controls: HeldOut, n: int, studies: np.ndarray, subjects: np.ndarray) -> Score:
    """The mean over the splits and studies that have both."""
    rows, split = np.append(n + own.rows, controls.rows), np.append(own.split, controls.split)
    is_other, cells = rows >= n, split * len(studies) + studies[rows]
    kept = np.isin(cells, np.intersect1d(cells[is_other], cells[~is_other]))
    scores = np.append(own.probabilities[:, 1], controls.probabilities[:, 1])
    return auc_between(scores[kept], is_other[kept], cells[kept], subjects[rows[kept]], split[kept])
