"""Scoring a saved model's predictions on a cohort that it was not trained on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.known_labels import KnownLabels
from phenotax.data.left_out import left_out
from phenotax.data.table import Table
from phenotax.data.target import Classes, Metric, class_names, need_two_classes, threshold
from phenotax.design.likeness import Space
from phenotax.design.plan import Plan, Split
from phenotax.design.roles import Design, find_design
from phenotax.errors import Finding, InputError, some
from phenotax.learners.method import Method
from phenotax.model.fitted import FittedModel
from phenotax.model.guard.causes import ADAPT
from phenotax.run.outcome import Evaluation, Outcome
from phenotax.run.outside_findings import of_calls, of_origin, of_scores
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess, by_study
from phenotax.scoring.scores import Performance, Score, Scores

# The others set classes against each other, and flatter a model that is tested on one.
FOR_ONE_CLASS = ("accuracy", "sensitivity", "specificity", "brier", "log_loss")
# Of a design's findings, those that don't speak of splits.
ABOUT_THE_COHORT = ("inseparable", "subject-missing")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Outside(Evaluation):
    """A saved model's evaluation. Its cohort holds the samples that have both a label and a call.

    Attributes:
        calls: The model's predictions for the whole table, with each sample's label as `true`.
    """

    model: FittedModel
    calls: pd.DataFrame

    @property
    def outcome(self) -> Outcome:
        return self.outcomes[0]

    @property
    def threshold(self) -> float | None:
        return threshold(self.model.call_weights)

    @property
    def basis(self) -> str | None:
        return None if self.design.studies is None else "The overall scores pool the samples of all studies."

    @property
    def flags(self) -> dict[str, int]:
        """How many of the scored samples have each flag."""
        flags = self.calls["flag"][self.calls["sample_id"].isin(self.cohort.table.samples)]
        return {str(flag): int(count) for flag, count in flags[flags != ""].value_counts().items()}

    @property
    def training(self) -> Mapping[str, Any]:
        return self.model.training

    def own(self, metric: Metric) -> Score:
        """A score from the model's own cross-validation, if its file has it."""
        return _own_score(self.model, metric)

    def predictions(self, outcome: Outcome) -> pd.DataFrame:
        return self.calls.copy()


def score_outside(
    model: FittedModel, table: Table, calls: pd.DataFrame, labels: KnownLabels, options: Mapping[str, Any]
) -> Outside:
    """Set a model's predictions for a table against its labels. `options` may have a subject, a study and a seed."""
    target, seed = labels.target, options.get("seed") or 0
    need_two_classes(target, prevalence=options.get("prevalence"))
    cohort, rows = _scored_cohort(table, calls, labels)
    design = _design(cohort, options.get("subject"), options.get("study") or "none")
    everyone = np.arange(len(rows))
    answers = calls[[f"p_{name}" for name in class_names(target)] or "predicted"].to_numpy(float)[rows]
    called = target.encode(calls["predicted"])[0][rows] if isinstance(target, Classes) else answers
    held_out = HeldOut(target, everyone, 0 * everyone, cohort.y, answers, called)
    performance = assess(held_out, design.groups, seed, model.call_weights, options.get("prevalence"))
    if isinstance(target, Classes) and not np.ptp(cohort.y):
        performance = _of_one_class(performance)
    advised = any(ADAPT in finding["message"] for finding in calls.attrs["findings"])
    origin = of_origin(model, table, cohort.table)
    findings = (
        *origin,
        *of_scores(target, performance, _own_score(model, target.headline), advised, bool(origin)),
        *of_calls(calls[labels.known], held_out, calls["flag"].to_numpy()[rows] != ""),
        *(finding for finding in design.findings if finding.code in ABOUT_THE_COHORT),
    )
    name, settings = model.about.get("model", "model"), model.about.get("settings", {})
    method = Method(name, name, settings, ())
    outcome = Outcome(method, settings, held_out, performance, findings, studies=by_study(held_out, design))
    plan = Plan((Split("outside", everyone[:0], everyone),), "applying it, unchanged, to this cohort")
    calls = calls.assign(true=labels.metadata[target.label].to_numpy())
    return Outside(cohort, design, plan, (outcome,), seed, "", (), options=options, model=model, calls=calls)


def _own_score(model: FittedModel, metric: Metric) -> Score:
    interval = model.training.get("intervals", {}).get(metric)
    return Score(metric, model.training.get("scores", {}).get(metric), interval and tuple(interval))


def _scored_cohort(table: Table, calls: pd.DataFrame, labels: KnownLabels) -> tuple[Cohort, np.ndarray]:
    """The samples with a label and a call, sorted by name as any cohort is, and their rows in the table."""
    uncalled = calls[labels.known & calls["predicted"].isna()]
    if len(uncalled) == labels.known.sum():
        causes = "".join(f" {Finding(**finding).message}" for finding in calls.attrs["findings"])
        raise InputError(f"No sample with a label got a call ({some(uncalled['flag'].unique())}).{causes}")
    steps = tuple(
        step
        for flag, part in uncalled.groupby("flag")
        for step in left_out(f"with {flag}", part["sample_id"])
    )
    rows = np.array(
        sorted(np.flatnonzero(labels.known & calls["predicted"].notna()), key=table.samples.__getitem__)
    )
    notes = (*calls.attrs["notes"], *labels.notes, *(step.note for step in steps))
    cohort = Cohort(table, labels.metadata, labels.target, labels.y, notes, left_out=labels.left_out + steps)
    return cohort.take(rows), rows


def _design(cohort: Cohort, subject: str | None, study: str) -> Design:
    """Subjects as training finds them, which takes every class to be there."""
    if isinstance(cohort.target, Classes):
        present, y = np.unique(cohort.y, return_inverse=True)
        cohort = replace(
            cohort, target=replace(cohort.target, classes=tuple(cohort.target.decode(present))), y=y
        )
    return find_design(cohort, Space.of(cohort), subject, study)


def _of_one_class(performance: Performance) -> Performance:
    def defined(scores: Scores) -> Scores:
        each = (score if score.metric in FOR_ONE_CLASS else Score(score.metric) for score in scores.each)
        return replace(scores, each=tuple(each))

    return replace(
        performance,
        overall=defined(performance.overall),
        baseline=defined(performance.baseline),
        per_split=tuple(map(defined, performance.per_split)),
        per_class=tuple(map(defined, performance.per_class)),
    )
