"""Whether shuffled labels score as well as the real ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from phenotax.design.roles import Design
from phenotax.errors import counted
from phenotax.learners.method import Method
from phenotax.notices.notice import Notice
from phenotax.report.focus import Focus
from phenotax.report.pieces import Drawn, Figure, Line
from phenotax.report.wording import p_value
from phenotax.run.check import Check, Tested
from phenotax.run.experiment import Experiment
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.performance import point_scores
from phenotax.scoring.scores import TITLES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The shuffles of one task, which share the work that needs no label. A stopped run loses its unfinished tasks.
BATCH = 50


@dataclass(frozen=True)
class Permutation(Check):
    """The headline score under each shuffle of the labels, and how often chance does as well as the real ones."""

    FIGURES = ("permutation",)

    scores: tuple[float | None, ...]
    p_value: float

    @classmethod
    def tasks(cls, experiment: Experiment, method: Method) -> list[list[Task]]:
        seed, count = experiment.options["seed"], experiment.options["permutations"]
        shuffles = [
            permuted_labels(experiment.cohort.y, experiment.design, np.random.default_rng([seed, n]))
            for n in range(count)
        ]
        batches = (np.array(shuffles[start : start + BATCH]) for start in range(0, count, BATCH))
        return [[replace(task, shuffles=batch) for task in experiment.tasks(method)] for batch in batches]

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        if not tasks or not tested.fits:
            return None
        metric = tested.cohort.target.headline
        observed = point_scores(tested.held_out)[metric].value
        scores = [point_scores(one)[metric].value for batch in tasks for one in tested.fits.shuffled(batch)]
        as_good = sum(observed is None or score is None or score >= observed for score in scores)
        return cls(tuple(scores), (1 + as_good) / (1 + len(scores)))

    def notices(self) -> Sequence[Notice]:
        is_clear = self.p_value <= max(0.05, 1 / (1 + len(self.scores)))
        return () if is_clear else (Notice("permutation", p=self.p_value),)

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        return {
            "permutation": {
                "permutations": len(self.scores),
                "p_value": self.p_value,
                "scores": list(self.scores),
            }
        }

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield f"Permutation test: p = {self.p_value:.3g} from {counted(len(self.scores), 'shuffle')}."

    def methods(self, focus: Focus) -> list[str]:
        return [
            f"The {TITLES[focus.cohort.target.headline]} was tested against {counted(len(self.scores), 'permutation')}"
            f" of the labels that respected subjects and studies ({p_value(self.p_value)})."
        ]

    def figures(self, focus: Focus) -> dict[str, Figure]:
        return {"permutation": Figure("checks", "Shuffled labels", self._draw)} if focus.has_headline else {}

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures import canvas

        observed = focus.lead[focus.metric].value
        assert observed is not None
        values = [value for value in self.scores if value is not None]
        counts, edges = np.histogram(values, np.histogram_bin_edges([*values, observed], 25))
        shuffled = ax.stairs(counts, edges, fill=True, color=canvas.GREY)
        real = ax.axvline(observed, color=canvas.BLUE, lw=2)
        ax.set(xlabel=TITLES[focus.metric], ylabel="Permutations")
        ax.locator_params(axis="y", integer=True)
        canvas.legend(ax, {"Shuffled labels": shuffled, f"Real labels ({p_value(self.p_value)})": real})
        canvas.reserve(ax, 130)
        numbers = pd.DataFrame(
            {"from": edges[:-1], "to": edges[1:], "permutations": counts, "real": observed}
        )
        caption = (
            f"The whole validation was repeated {len(self.scores):,} times with the labels shuffled, respecting"
            " subjects and studies. The p-value estimates how often chance does as well as the real labels."
        )
        return Drawn(caption, numbers)


def permuted_labels(y: np.ndarray, design: Design, rng: np.random.Generator) -> np.ndarray:
    """Shuffle labels as chance could have dealt them, within each study.

    Subjects with one label swap it with each other, whole. A subject whose label varies has its own shuffled.
    """
    studies = np.zeros_like(design.groups) if design.studies is None else design.studies
    _, first, subject = np.unique(design.groups, return_index=True, return_inverse=True)
    varies = np.bincount(subject, y != y[first][subject]) > 0
    swapped = y[first]
    swapped[~varies] = _shuffle_within(swapped[~varies], studies[first][~varies], rng)
    within = _shuffle_within(y, subject * (studies.max() + 1) + studies, rng)
    return np.where(varies[subject], within, swapped[subject])


def _shuffle_within(values: np.ndarray, blocks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shuffled = np.empty_like(values)
    shuffled[np.argsort(blocks, kind="stable")] = values[np.lexsort((rng.random(len(values)), blocks))]
    return shuffled
