"""The splits behind the transfer matrix: each study alone, against the others and against itself."""

from collections.abc import Iterator

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.design.plan import Split
from phenotax.design.roles import Design
from phenotax.learners.folds import assign_folds, cross_count

# A study trains a model of its own only with this many samples, and two of each of two classes.
FEWEST_TO_TRAIN = 10
OWN_FOLDS = 5


def transfer_splits(cohort: Cohort, design: Design, seed: int) -> Iterator[Split]:
    """For each study, one split that tests the others' subjects, then its own folds. All have the study's name."""
    for number, name in enumerate(design.study_names):
        own = np.flatnonzero(design.studies == number)
        others = np.flatnonzero(~np.isin(design.groups, design.groups[own]))
        if len(own) < FEWEST_TO_TRAIN or not _can_train(cohort, own) or not len(others):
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
