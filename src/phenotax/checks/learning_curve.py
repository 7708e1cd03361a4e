"""Whether more subjects would help: the same validation with fewer to train on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from phenotax.checks.curves import Curve
from phenotax.data.folds import assign_folds
from phenotax.learners.method import Method
from phenotax.report.focus import Focus
from phenotax.report.pieces import Drawn, Figure, Line
from phenotax.report.wording import shown, span
from phenotax.run.check import Check, Tested
from phenotax.run.experiment import Experiment
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.scores import TITLES, Difference

if TYPE_CHECKING:
    from matplotlib.axes import Axes

QUARTERS = 4
# A gain from twice the subjects that is too small to plan a study for.
SLIGHT = 0.03


@dataclass(frozen=True)
class LearningCurve(Check):
    """Its sizes are the subjects that a split trains on, on average. Its gain is from half of them to all."""

    FIGURES = ("learning-curve",)

    curve: Curve

    @classmethod
    def tasks(cls, experiment: Experiment, method: Method) -> list[list[Task]]:
        """A quarter, a half and three quarters of each split's training subjects, each part within the next."""
        if not experiment.options["learning_curve"]:
            return []
        cohort, groups = experiment.cohort, experiment.design.groups
        smaller: list[list[Task]] = [[] for _ in range(1, QUARTERS)]
        for number, (task, split) in enumerate(
            zip(experiment.tasks(method), experiment.plan.splits, strict=True)
        ):
            train, rng = split.train, np.random.default_rng([task.seed, number])
            quarter = assign_folds(cohort.target, cohort.y[train], groups[train], QUARTERS, rng)
            for last, own in enumerate(smaller):
                own.append(replace(task, split=replace(split, train=train[quarter <= last])))
        return smaller

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        if not tasks or not (fits := tested.fits):
            return None
        steps, groups = [*tasks, fits.scored], tested.design.groups
        sizes = (
            round(np.mean([len(set(groups[task.split.train])) for task in own if task.split]))
            for own in steps
        )
        held_out = list(map(fits.held_out, steps))
        return cls(
            Curve(tuple(sizes), tuple(map(tested.headline, held_out)), fits.gain(held_out[-1], held_out[1]))
        )

    def differences(self) -> Sequence[Difference | None]:
        return [self.curve.gain]

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        return {"learning_curve": self.curve.to_dict("subjects")}

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield self._conclusion()

    def methods(self, focus: Focus) -> list[str]:
        return [
            "For a learning curve, each split was fitted again on 25%, 50% and 75% of its training subjects."
        ]

    def figures(self, focus: Focus) -> dict[str, Figure]:
        return {"learning-curve": Figure("checks", "Would more samples help?", self._draw)}

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        numbers = self.curve.draw(ax, np.array(self.curve.sizes), "subjects")
        ax.set_xlabel("Subjects trained on")
        caption = (
            f"Every point is tested on the same samples; the band is its 95% interval. {self._conclusion()}"
        )
        return Drawn(caption, numbers)

    def _conclusion(self) -> str:
        curve = self.curve
        if not (gain := curve.gain):
            return "There are too few samples to tell whether more would help."
        if gain.low > 0:
            verdict = "so more samples would probably help"
        elif gain.high < SLIGHT:
            verdict = "so more samples of this kind would add little"
        else:
            verdict = "which is too unsure to tell whether more samples would help"
        return (
            f"Going from {curve.sizes[1]:,} subjects to {curve.sizes[-1]:,} changed {TITLES[gain.metric]} by"
            f" {shown(gain.score)} ({span(gain.score)}), {verdict}."
        )
