"""A cohort with its splits, and the fits that test a method on it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.target import need_two_classes
from phenotax.design.batches import batch_codes, studies_held_out
from phenotax.design.covariates import covariate_columns
from phenotax.design.likeness import Space
from phenotax.design.plan import Plan, Split
from phenotax.design.roles import Design, find_design
from phenotax.design.splits import make_splits
from phenotax.learners.examples import Examples
from phenotax.learners.method import Method
from phenotax.options import PANEL, Evaluating
from phenotax.run.curves import with_fewer_subjects, with_other_panels
from phenotax.run.tasks import Task
from phenotax.run.transfer import transfer_splits
from phenotax.scoring.significance import permuted_labels

# The share of samples with look-alikes from which each fit looks for them among its own.
SEARCH_AGAIN = 0.1


@dataclass(frozen=True)
class Schedule:
    """One method's tasks, by their purpose. Each shuffle of the labels has a task for every split."""

    splits: Sequence[Task]
    shuffles: Sequence[Sequence[Task]]
    studies: Sequence[Task]
    final: Task | None
    fewer_subjects: Sequence[Sequence[Task]] = ()
    other_panels: Sequence[Sequence[Task]] = ()

    def __iter__(self) -> Iterator[Task]:
        return chain(
            self.splits,
            *self.shuffles,
            *self.fewer_subjects,
            *self.other_panels,
            self.studies,
            [self.final] if self.final else [],
        )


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
    examples: Examples
    search_again: bool
    options: Evaluating

    @classmethod
    def set_up(cls, cohort: Cohort, options: Evaluating) -> "Experiment":
        """Find the subjects and make the splits, checking the options against the cohort."""
        need_two_classes(cohort.target, specificity=options["specificity"], prevalence=options["prevalence"])
        space = Space.of(cohort)
        design = find_design(cohort, space, options["subject"], options["study"])
        covariates = covariate_columns(cohort, design, options)
        plan = make_splits(cohort, design, options, options["seed"])
        studies = studies_held_out(cohort, design, plan)
        if options["splits"] is not None and studies is not None:
            design = replace(design, study_findings=())  # The given splits already do what those advise.
        # A few pairs of look-alikes hardly sway inner validation, so they aren't worth a search in every fit.
        by_profiles = design.source == "profiles"
        again = by_profiles and (np.bincount(design.groups)[design.groups] > 1).mean() >= SEARCH_AGAIN
        groups = np.arange(len(cohort.y)) if by_profiles else design.groups
        examples = Examples.of(cohort.table, cohort.target, cohort.y, groups)
        batches = batch_codes(cohort, design, studies)
        examples = replace(examples, studies=studies, covariates=covariates, batches=batches)
        return cls(cohort, space, design, plan, examples, bool(again), options)

    def schedule(self, method: Method, final: bool) -> Schedule:
        """The fits that test a method and, if `final`, the one on every sample."""
        options, splits = self.options, self.plan.splits
        task = Task(method, options["seed"], regroup=self.search_again, covariates=options["keep_covariates"])
        called = replace(task, specificity=options["specificity"], adjusted=options["keep_covariates"])
        scored = replace(called, explain=options["report"], covariates=bool(options["covariate"]))
        plain = [replace(task, split=split) for split in splits]
        shuffles = (np.random.default_rng([task.seed, n]) for n in range(options["permutations"]))
        labels = (permuted_labels(self.cohort.y, self.design, rng) for rng in shuffles)
        return Schedule(
            splits=[replace(scored, split=split) for split in splits],
            shuffles=[[replace(task, split=split, labels=y) for split in splits] for y in labels],
            studies=[replace(task, split=split) for split in self._single_studies()],
            final=called if final else None,
            fewer_subjects=with_fewer_subjects(plain, self.cohort, self.design.groups)
            if options["learning_curve"]
            else (),
            other_panels=with_other_panels(plain, self.cohort)
            if method.model == PANEL and options["report"]
            else (),
        )

    def _single_studies(self) -> Iterable[Split]:
        """The transfer matrix's splits, when the user named the studies or gave each a sheet."""
        is_asked = self.options["study"] or self.design.study_column == self.cohort.study_column
        return transfer_splits(self.cohort, self.design, self.options["seed"]) if is_asked else ()
