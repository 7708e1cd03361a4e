"""The score in each study, and that of a model of one study in each other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.folds import assign_folds, cross_count
from phenotax.data.target import CHANCE
from phenotax.design.plan import Split
from phenotax.design.roles import Design
from phenotax.learners.method import Method
from phenotax.report.focus import Focus
from phenotax.report.pieces import Drawn, Figure, Line
from phenotax.report.wording import number, shorten
from phenotax.run.check import Check, Tested
from phenotax.run.experiment import Experiment
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess, point_scores
from phenotax.scoring.scores import TITLES, Scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A study trains a model of its own only with this many samples, and two of each of two classes.
MIN_TO_TRAIN = 10
OWN_FOLDS = 5
MAX_PRINTED, MAX_ROWS, MAX_IN_MATRIX = 4, 40, 25


@dataclass(frozen=True)
class Studies(Check):
    """A study of one class has no AUC.

    Attributes:
        each: The scores of each study that was tested.
        transfer: For each study that a model was trained on alone, its headline score in each of the design's
            studies. That in its own is cross-validated.
    """

    FIGURES = ("studies", "transfer")

    each: tuple[Scores, ...]
    transfer: dict[str, list[float | None]]

    @classmethod
    def tasks(cls, experiment: Experiment, method: Method) -> list[list[Task]]:
        """The transfer matrix is made only when the user named the studies, or gave each a sheet."""
        cohort, design, options = experiment.cohort, experiment.design, experiment.options
        if not options["study"] and design.study_column != cohort.study_column:
            return []
        task, splits = experiment.tasks(method)[0], transfer_splits(cohort, design, options["seed"])
        return [
            [replace(task, split=split) for split in own] for _, own in groupby(splits, attrgetter("name"))
        ]

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        design, metric = tested.design, tested.cohort.target.headline
        if (studies := design.studies) is None:
            return None

        def by_study(held_out: HeldOut) -> Iterator[tuple[str, HeldOut]]:
            return (
                (name, held_out.take(studies[held_out.rows] == n))
                for n, name in enumerate(design.study_names)
            )

        each = (
            replace(
                assess(part, design.groups).overall,
                name=name,
                subjects=len(np.unique(design.subject_codes[part.rows])),
            )
            for name, part in by_study(tested.held_out)
            if part.samples
        )
        transfer = {}
        for own in tasks:
            assert tested.fits and own[0].split
            parts = by_study(tested.fits.held_out(own))
            transfer[own[0].split.name] = [
                point_scores(part)[metric].value if part.samples else None for _, part in parts
            ]
        return cls(tuple(each), transfer)

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        names = evaluation.design.study_names
        return {
            "studies_basis": evaluation.basis,
            "studies": [
                {"study": one.name} | one.to_dict() | {"samples": one.samples, "subjects": one.subjects}
                for one in self.each
            ],
            "transfer": {
                name: dict(zip(names, scores, strict=True)) for name, scores in self.transfer.items()
            },
        }

    def lines(self, focus: Focus) -> Iterator[Line]:
        metric = focus.cohort.target.headline
        scored = sorted(
            (one for one in self.each if one[metric].interval), key=lambda one: one[metric].value or 0
        )
        if len(scored) > MAX_PRINTED:
            ends = (f"{one[metric].value:.2f} in {one.name}" for one in (scored[0], scored[-1]))
            yield f"In {len(scored)} studies, {TITLES[metric]} runs from {' to '.join(ends)}."
        elif scored:
            yield f"{TITLES[metric]} by study:"
            yield [[study.name, f"{study[metric]}"] for study in scored]

    def figures(self, focus: Focus) -> dict[str, Figure]:
        figures = {"studies": Figure("checks", "Scores by study", self._draw_each)}
        if self.transfer:
            figures["transfer"] = Figure("checks", "From one study to another", self._draw_transfer)
        return figures if focus.has_headline else {}

    def _draw_each(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.canvas import RED
        from phenotax.report.figures.scores import BARS, Row, draw_scores

        largest = sorted(self.each, key=lambda study: -study.samples)[:MAX_ROWS]
        rows = [
            Row(f"{shorten(study.name, 36)} ({study.samples:,})", study[focus.metric])
            for study in sorted(largest, key=lambda study: study.name)
        ]
        numbers = draw_scores(ax, [Row("Overall", focus.lead[focus.metric], RED, "D"), *rows], focus.metric)
        caption = f"The score on each study's held-out samples, whose number is in brackets. {BARS}"
        if any(row.score.value is None for row in rows):
            caption += " A study whose samples all have one label has no score."
        if len(largest) < len(self.each):
            caption += f" The {len(largest)} largest of {len(self.each)} are shown."
        return Drawn((caption), numbers)

    def _draw_transfer(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.matrices import draw_grid

        every = focus.evaluation.design.study_names
        names, chance = every[:MAX_IN_MATRIX], CHANCE[focus.metric]
        scores = np.array(
            [self.transfer.get(name, [None] * len(every))[: len(names)] for name in names], float
        )
        draw_grid(
            ax, names, ((scores - chance) / (1 - chance)).clip(0, 1), lambda *place: number(scores[place])
        )
        numbers = pd.DataFrame(scores, names, names).stack().rename_axis(["trained_on", "tested_on"])
        ax.set(xlabel="Tested on", ylabel="Trained on")
        caption = (
            f"{TITLES[focus.metric]} of a model trained on one study alone and tested on another. The diagonal has"
            " each study's own cross-validated score. The darker, the further above chance; a blank has no score."
        )
        if len(names) < len(every):
            caption += f" The first {len(names)} of {len(every)} studies are shown."
        return Drawn((caption), numbers.reset_index(name="score"))


def transfer_splits(cohort: Cohort, design: Design, seed: int) -> Iterator[Split]:
    """For each study, one split that tests the others' subjects, then its own folds. All have the study's name."""
    for code, name in enumerate(design.study_names):
        own = np.flatnonzero(design.studies == code)
        others = np.flatnonzero(~np.isin(design.groups, design.groups[own]))
        if len(own) < MIN_TO_TRAIN or not _can_train(cohort, own) or not len(others):
            continue
        yield Split(name, own, others)
        subjects = np.unique(design.groups[own], return_inverse=True)[1]
        # A fold needs two classes to have an AUC, so there are no more folds than the second class has subjects.
        sizes = (cross_count(subjects, cohort.target.strata(cohort.y[own], bins=1)) > 0).sum(axis=0)
        if (folds := min(OWN_FOLDS, int(np.sort(sizes)[-2:].min()))) > 1:
            fold = assign_folds(cohort.target, cohort.y[own], subjects, folds, np.random.default_rng(seed))
            splits = [Split(name, own[fold != k], own[fold == k]) for k in np.unique(fold)]
            yield from splits if all(_can_train(cohort, split.train) for split in splits) else ()


def _can_train(cohort: Cohort, rows: np.ndarray) -> bool:
    classes = cohort.target.class_codes(cohort.y[rows])
    return len(rows) > 1 if classes is None else (np.bincount(classes) >= 2).sum() >= 2
