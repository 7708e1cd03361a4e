"""The same validation with fewer subjects to train on, or with panels of other sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.design.plan import Split
from phenotax.learners.folds import assign_folds
from phenotax.learners.method import Method
from phenotax.run.tasks import Task
from phenotax.scoring.scores import Difference, Score

PARTS = 4
PANEL_SIZES = (1, 2, 3, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Curve:
    """The headline score at each size, in rising order.

    Attributes:
        sizes: The subjects that a split trains on, on average; or a panel's taxa.
        gain: For subjects, the score with all of them minus that with half. For taxa, the panel's minus `full`.
        full: For taxa, the score of the default model, which uses them all.
    """

    sizes: tuple[int, ...]
    scores: tuple[Score, ...]
    gain: Difference | None
    full: Score | None = None


def with_fewer_subjects(tasks: Sequence[Task], cohort: Cohort, groups: np.ndarray) -> list[list[Task]]:
    """The tasks with a quarter, a half and three quarters of their training subjects, each part within the next."""
    smaller: list[list[Task]] = [[] for _ in range(1, PARTS)]
    for number, task in enumerate(tasks):
        assert task.split
        train, rng = task.split.train, np.random.default_rng([task.seed, number])
        part = assign_folds(cohort.target, cohort.y[train], groups[train], PARTS, rng)
        for last, own in enumerate(smaller):
            own.append(replace(task, split=replace(task.split, train=train[part <= last])))
    return smaller


def subjects_trained_on(splits: Sequence[Split | None], groups: np.ndarray) -> int:
    return round(np.mean([len(np.unique(groups[split.train])) for split in splits if split]))


def with_other_panels(tasks: Sequence[Task], cohort: Cohort) -> list[list[Task]]:
    """The tasks with panels of other sizes, up to twice theirs or twenty taxa, and last with the default model."""
    panel = tasks[0].method
    size = panel.settings["panel"]
    most = min(max(2 * size, 20), len(cohort.table.features))
    methods = [panel.sized(other) for other in PANEL_SIZES if other != size and other <= most]
    methods.append(Method.of("ensemble", {}, cohort.target))
    return [[replace(task, method=method) for task in tasks] for method in methods]
