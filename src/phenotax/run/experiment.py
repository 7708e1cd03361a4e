"""A cohort with its splits, and the fits that test a method on it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.folds import merge_groups
from phenotax.data.table import Tables
from phenotax.data.target import need_two_classes
from phenotax.design.ahead import later_labels, with_later_labels
from phenotax.design.covariates import covariate_columns
from phenotax.design.groups import codes_of
from phenotax.design.likeness import Space
from phenotax.design.plan import Plan
from phenotax.design.roles import Design, find_design
from phenotax.design.splits import make_splits
from phenotax.design.studies import study_codes
from phenotax.errors import InputError, some
from phenotax.learners.method import Method
from phenotax.learners.training_set import TrainingSet
from phenotax.options import Evaluating
from phenotax.run.tasks import Task

# The share of samples with look-alikes from which each fit looks for them among its own.
SEARCH_AGAIN = 0.1


@dataclass(frozen=True, eq=False)
class Experiment:
    """Everything about a run that is the same for each method.

    Attributes:
        space: The profiles as points, for the checks of the design.
        search_again: Whether each fit looks for look-alikes among its own training samples.
    """

    cohort: Cohort
    space: Space
    design: Design
    plan: Plan
    training_set: TrainingSet
    search_again: bool
    options: Evaluating

    @classmethod
    def set_up(cls, cohort: Cohort, options: Evaluating) -> "Experiment":
        """Find the subjects and make the splits, checking the options against the cohort."""
        need_two_classes(cohort.target, specificity=options["specificity"], prevalence=options["prevalence"])
        if steps := options["ahead"]:
            cohort, space, design = _looking_ahead(cohort, options, steps)
        else:
            design = find_design(cohort, space := Space.of(cohort.tables), options)
        covariates = covariate_columns(cohort, design, options)
        plan = make_splits(cohort, design, options, options["seed"])
        column = design.study_or_batch
        batches = None if column is None else study_codes(cohort.metadata[column])[0]
        # Given splits may hold out a batch that the design would mix.
        studies = batches if batches is not None and batches.max() > 1 and not plan.leak(batches) else None
        # A few pairs of look-alikes hardly sway inner validation, so they aren't worth a search in every fit.
        again = design.source == "profiles" and len(design.lookalikes) >= SEARCH_AGAIN * len(cohort.y)
        # Look-alikes were found with the test samples' help, so no fit is told of them.
        groups = codes_of(pd.Series(design.groups).mask(np.isin(np.arange(len(cohort.y)), design.lookalikes)))
        training_set = TrainingSet.of(cohort.tables, cohort.target, cohort.y, groups)
        training_set = replace(training_set, studies=studies, covariates=covariates, batches=batches)
        return cls(cohort, space, design, plan, training_set, bool(again), options)

    def tasks(self, method: Method) -> list[Task]:
        """The method on each split, with nothing extra. Checks vary these."""
        keep = self.options["keep_covariates"]
        return [
            Task(method, self.options["seed"], split, self.search_again, keep) for split in self.plan.splits
        ]

    def scored_tasks(self, method: Method) -> list[Task]:
        """The fits that give a method's scores."""
        explain, covariates = self.options["report"], self.training_set.covariates is not None
        others = self._others()
        return [
            replace(self._with_threshold(task), explain=explain, covariates=covariates, others=others)
            for task in self.tasks(method)
        ]

    def final_task(self, method: Method) -> Task:
        """The fit on every sample."""
        return replace(self._with_threshold(self.tasks(method)[0]), split=None)

    def _others(self) -> TrainingSet | None:
        """The samples to --cross-check, with the cohort's own features."""
        if not (others := self.cohort.others):
            return None
        if list(others.tables) != list(self.cohort.tables):
            raise InputError(
                "With --also, --cross-check needs all the samples in one sheet. Stack the sheets."
            )
        tables = Tables(
            (name, table.select(pd.Index(table.features).get_indexer(self.cohort.tables[name].features)))
            for name, table in others.tables.items()
        )
        samples = TrainingSet.of(tables, others.target, others.y, np.arange(len(others.y)))
        columns = self.training_set.covariates if self.options["keep_covariates"] else None
        return samples if columns is None else replace(samples, covariates=others.metadata[list(columns)])

    def _with_threshold(self, task: Task) -> Task:
        return replace(
            task, specificity=self.options["specificity"], adjusted=self.options["keep_covariates"]
        )


def _looking_ahead(cohort: Cohort, options: Evaluating, steps: int) -> tuple[Cohort, Space, Design]:
    """The cohort with later labels. Its subjects stay whole, even if fewer samples no longer show who they are."""
    if cohort.others:
        raise InputError("--cross-check scores samples as they are now, so it can't go with --ahead.")
    whole = find_design(cohort, Space.of(cohort.tables), options)
    cohort, rows = with_later_labels(cohort, later := later_labels(cohort, whole, options, steps))
    if later.nunique() < max(len(cohort.target.classes), 2):
        raise InputError(
            f"The later samples have only {some(later.dropna().unique())} as {cohort.present!r}. Choose"
            " classes that occur after a subject's first sample, or a smaller --ahead."
        )
    design = find_design(cohort, space := Space.of(cohort.tables), options)
    if (groups := merge_groups(design.groups, whole.groups[rows])).max() < design.groups.max():
        design = replace(design, groups=groups, source=whole.source, columns=whole.columns, individuals=None)
    return cohort, space, design
