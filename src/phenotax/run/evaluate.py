"""A whole run: split, fit and score."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.design.columns import with_source_files
from phenotax.design.roles import Design
from phenotax.learners.method import Method
from phenotax.model.threads import one_thread
from phenotax.notices.notice import Notice
from phenotax.options import Evaluating
from phenotax.run.check import Check, Fits, Tested, run_checks
from phenotax.run.experiment import Experiment
from phenotax.run.outcome import CrossValidation, Outcome
from phenotax.run.provenance import Command
from phenotax.run.runner import Progress, run_tasks
from phenotax.run.tasks import Task
from phenotax.scoring.importance import importance_table
from phenotax.scoring.performance import assess, chance_findings


@one_thread()
def evaluate(
    cohort: Cohort,
    methods: Sequence[Method],
    checks: Sequence[type[Check]],
    options: Evaluating,
    command: Command,
    folder: Path | None,
    progress: Progress | None,
) -> CrossValidation:
    """Test methods on the same splits. A single one is then fitted on every sample, and several are compared."""
    for method in methods:
        method.check_tables(cohort.tables)
    experiment = Experiment.set_up(with_source_files(cohort), options)
    for notice in experiment.design.notices:
        if notice.code == "few-subjects":  # It changes what the score means, so it can't wait for the result.
            logging.getLogger("phenotax").warning("%s", notice)
    scored = [experiment.scored_tasks(method) for method in methods]
    extra = [{check: check.tasks(experiment, method) for check in checks} for method in methods]
    final = [experiment.final_task(methods[0])] if len(methods) == 1 else []
    # One batch for all methods keeps every core busy.
    sets = chain(scored, *(tasks for own in extra for tasks in own.values()), [final])
    folds, resumed = run_tasks(
        experiment.training_set, list(chain.from_iterable(sets)), options, folder, progress
    )

    fits = [Fits(experiment, folds, tasks, folds[final[0]] if final else None) for tasks in scored]
    first, *others = map(_outcome, fits, extra)
    others = [replace(one, differences=fits[0].differences(one.held_out, first.held_out)) for one in others]
    covariates = experiment.training_set.covariates
    return CrossValidation(
        experiment.cohort,
        experiment.design,
        (first, *others),
        options,
        command,
        plan=experiment.plan,
        covariates=() if covariates is None else tuple(covariates),
        resumed=resumed,
        for_new_studies=experiment.training_set.studies is not None,
    )


def _outcome(fits: Fits, checks: dict[type[Check], list[list[Task]]]) -> Outcome:
    experiment, own, final = fits.experiment, fits.own, fits.final
    cohort, design, options = experiment.cohort, experiment.design, experiment.options
    held_out, weights = fits.held_out(), cohort.target.decision_weights(cohort.y)
    if options["specificity"]:
        weights = np.mean([fold.decision_weights for fold in own], axis=0)
    performance = assess(held_out, design.groups, options["seed"], weights, options["prevalence"])
    notices = (
        *chance_findings(performance.overall[cohort.target.headline]),
        *cohort.tables.notes,
        *cohort.notices,
        *design.notices,
        *experiment.plan.notices,
        *_too_few_controls(cohort, design, options["specificity"]),
    )
    probabilities, notices = run_checks(
        Tested(cohort, design, held_out, weights, options, notices, fits, fits.others()), checks
    )
    effects = [fold.effects for fold in own if fold.effects]
    return Outcome(
        fits.scored[0].method,
        settings=(final or own[0]).settings,
        held_out=held_out,
        performance=performance,
        notices=notices,
        checks=probabilities,
        decision_weights=final.decision_weights if final else weights,
        importance=importance_table(cohort, effects, final.chosen if final else None) if effects else None,
        model=final.model if final else None,
    )


def _too_few_controls(cohort: Cohort, design: Design, wanted: float | None) -> list[Notice]:
    controls = len(np.unique(design.groups[cohort.y == 0]))
    reachable = controls / (controls + 1)
    if not wanted or wanted <= reachable:
        return []
    return [Notice("too-few-controls", controls=controls, reachable=reachable, wanted=wanted)]
