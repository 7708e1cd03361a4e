"""A whole run: split, fit and score."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from phenotax.data.cohort import Cohort
from phenotax.design.columns import with_source_files
from phenotax.learners.method import Method
from phenotax.options import Evaluating
from phenotax.run.assessment import Assessment
from phenotax.run.experiment import Experiment
from phenotax.run.outcome import Evaluation
from phenotax.run.provenance import Origin, versions
from phenotax.run.runner import Progress, run_tasks
from phenotax.scoring.significance import paired_differences


def evaluate(
    cohort: Cohort,
    methods: Sequence[Method],
    options: Evaluating,
    origin: Origin,
    folder: Path | None,
    progress: Progress | None,
) -> Evaluation:
    """Test methods on the same splits. A single one is then fitted on every sample, and several are compared."""
    for method in methods:
        method.check_table(cohort.table)
    cohort = with_source_files(cohort)
    experiment = Experiment.set_up(cohort, options)
    design, plan, seed = experiment.design, experiment.plan, options["seed"]
    schedules = [experiment.schedule(method, final=len(methods) == 1) for method in methods]
    # One batch for all methods keeps every core busy.
    tasks = [task for schedule in schedules for task in schedule]
    folds, resumed = run_tasks(experiment.examples, tasks, options, folder, progress)
    first, *others = (Assessment(experiment, schedule, folds).outcome() for schedule in schedules)
    paired = partial(
        paired_differences, b=first.held_out, splits=plan.splits, groups=design.groups, seed=seed
    )
    others = [replace(other, differences=paired(other.held_out)) for other in others]
    return Evaluation(
        cohort,
        design,
        plan,
        (first, *others),
        seed,
        origin.command,
        versions(),
        origin.folders,
        resumed,
        options,
    )
