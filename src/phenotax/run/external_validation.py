"""Scoring a saved model's predictions on a cohort that it was not trained on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.known_labels import KnownLabels
from phenotax.data.target import Metric, need_two_classes
from phenotax.design.ahead import later_labels, with_later_labels
from phenotax.design.likeness import Space
from phenotax.design.roles import Design, find_design
from phenotax.errors import InputError, some
from phenotax.learners.method import Method
from phenotax.model.card import Card
from phenotax.model.fitted import FittedModel
from phenotax.model.predictions import Predictions
from phenotax.notices.notice import Notice, findings_of, left_out
from phenotax.notices.wording import Gravity
from phenotax.run.check import Check, Tested, run_checks
from phenotax.run.external_findings import of_origin, of_predictions, of_scores
from phenotax.run.outcome import Evaluation, Outcome
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess
from phenotax.scoring.scores import Performance, Score, Scores, own_score

# The others set classes against each other, and flatter a model that is tested on one.
FOR_ONE_CLASS = ("accuracy", "sensitivity", "specificity", "brier", "log_loss")
ADVISE_ADAPTING = ("shifted-table", "poor-match", "not-adapted")
# Of a design's findings, those that don't speak of splits.
ABOUT_THE_COHORT = ("inseparable", "subject-missing", "few-subjects")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ExternalValidation(Evaluation):
    """A saved model's evaluation. Its cohort holds the samples that have both a label and a prediction.

    Attributes:
        predicted: What the model made of the whole table, and `labels` what the sheet says of it.
        gaps: For a number, how far the prediction of each of the cohort's samples lies from the usual one.
    """

    model: FittedModel
    predicted: Predictions
    labels: KnownLabels
    gaps: np.ndarray | None = None

    @property
    def validation(self) -> str:
        return "applying it, unchanged, to this cohort"

    @property
    def split_names(self) -> list[str]:
        return ["outside"]

    @property
    def flags(self) -> dict[str, int]:
        """How many of the scored samples have each flag, commonest first."""
        flags = self.predicted.flag_texts()[self.labels.known & self.predicted.is_called]
        return dict(Counter(filter(None, flags)).most_common())

    @property
    def uncalled(self) -> int:
        return int((~self.predicted.is_called).sum())

    def own(self, metric: Metric) -> Score:
        """A score from the model's own cross-validation, if its file has it."""
        return own_score(self.model.card, metric)

    def predictions(self) -> pd.DataFrame:
        """A row for every sample, as `predict` gives it, with its label as `true`."""
        samples, frame = list(self.predicted.tables.samples), self.predicted.to_frame()
        sheet = self.cohort.metadata if self.cohort.present else self.labels.metadata
        frame["true"] = sheet[self.cohort.target.label].reindex(samples).to_numpy()
        if self.gaps is not None:
            frame["gap"] = pd.Series(self.gaps, self.cohort.metadata.index).reindex(samples).to_numpy()
        return frame


def validate_externally(
    model: FittedModel,
    predicted: Predictions,
    labels: KnownLabels,
    checks: Sequence[type[Check]],
    options: Mapping[str, Any],
) -> ExternalValidation:
    """Set a model's predictions against their labels. `options` may have a subject, a study and a seed."""
    seed = options.get("seed") or 0
    need_two_classes(labels.target, prevalence=options.get("prevalence"))
    cohort, rows = _scored_cohort(predicted, labels)
    if steps := model.card.ahead:
        if not options.get("time"):
            raise InputError(
                f"The model predicts {model.target.label!r}, which is the label of a subject's later sample. Give"
                " --time COLUMN, so that each sample can be set against that."
            )
        cohort, kept = with_later_labels(
            cohort, later_labels(cohort, _design(cohort, options), options, steps)
        )
        rows = rows[kept]
    target, design = cohort.target, _design(cohort, options)
    everyone = np.arange(len(rows))
    held_out = HeldOut(
        target, everyone, 0 * everyone, cohort.y, predicted.probabilities[rows], predicted.predictions[rows]
    )
    performance = assess(held_out, design.groups, seed, model.decision_weights, options.get("prevalence"))
    if len(target.narrowed(cohort.y)[0].classes) == 1:
        performance = _of_one_class(performance)

    origin = of_origin(model, predicted.tables, cohort.tables)
    is_advised = any(notice.code in ADVISE_ADAPTING for notice in predicted.notices)
    notices = (
        *origin,
        *of_scores(target, performance, own_score(model.card, target.headline), is_advised, bool(origin)),
        *of_predictions(predicted.is_called[labels.known], held_out, predicted.flag_texts()[rows] != ""),
        # Doubts from training get codes of their own, since they are not about these scores.
        *(
            one.having(original=f"trained-{one.code}") if one.key == "trained" else one
            for one in predicted.notices
        ),
        *cohort.notices,
        *(one for one in design.notices if one.gravity is Gravity.NOTE or one.code in ABOUT_THE_COHORT),
    )
    cohort, others = _with_others(cohort, predicted, labels)
    gaps = _gaps(model.card, held_out, predicted.by_genus[rows])
    notices += (Notice("no-gap"),) * (gaps is None and not target.classes)
    tested = Tested(
        cohort, design, held_out, model.decision_weights, options, notices, None, others, model.prior, gaps
    )
    answers, notices = run_checks(tested, {check: [] for check in checks})
    method = Method(model.card.model, model.card.model, model.card.settings, ())
    outcome = Outcome(
        method, method.settings, held_out, performance, notices, answers, model.decision_weights
    )
    return ExternalValidation(
        cohort, design, (outcome,), options, None, model=model, predicted=predicted, labels=labels, gaps=gaps
    )


def _design(cohort: Cohort, options: Mapping[str, Any]) -> Design:
    target, y = cohort.target.narrowed(cohort.y)  # Finding subjects takes every class to be there.
    options = {**options, "study": options.get("study") or "none"}
    return find_design(replace(cohort, target=target, y=y), Space.of(cohort.tables), options)


def _gaps(card: Card, held_out: HeldOut, by_genus: np.ndarray) -> np.ndarray | None:
    """What is usual was learned for the model as it was trained, so neither adapting nor the genus model has it."""
    if card.usual is None or card.adapted or by_genus.all():
        return None
    return np.where(by_genus, np.nan, card.usual.gaps(held_out.truth, held_out.probabilities))


def _scored_cohort(predicted: Predictions, labels: KnownLabels) -> tuple[Cohort, np.ndarray]:
    """The samples with a label and a prediction, sorted by name as any cohort is, and their rows in the table."""
    samples, uncalled = np.array(predicted.tables.samples, object), labels.known & ~predicted.is_called
    flags = sorted(map(str, set(predicted.flags[uncalled])))
    if uncalled.sum() == labels.known.sum():
        causes = "".join(f" {finding}" for finding in findings_of(predicted.notices))
        raise InputError(f"No sample with a label got a call ({some(flags)}).{causes}")
    notices = labels.notices
    for flag in flags:
        notices += left_out("no-call", samples[uncalled & (predicted.flags == flag)], flag=flag)
    rows = np.flatnonzero(labels.known & predicted.is_called)
    rows = rows[np.argsort(samples[rows])]
    return Cohort(predicted.tables, labels.metadata, labels.target, labels.y, notices).take(rows), rows


def _with_others(
    cohort: Cohort, predicted: Predictions, labels: KnownLabels
) -> tuple[Cohort, HeldOut | None]:
    """The cohort with the samples to --cross-check, and their predictions."""
    y, is_other = labels.others.encode(labels.metadata[labels.target.label])
    if not len(rows := np.flatnonzero(is_other & predicted.is_called)):
        return cohort, None
    others, each = (
        Cohort(predicted.tables, labels.metadata, labels.others, y).take(rows),
        np.arange(len(rows)),
    )
    held_out = HeldOut(
        labels.target,
        each,
        0 * each,
        np.ones_like(each),
        predicted.probabilities[rows],
        predicted.predictions[rows],
    )
    return replace(cohort, others=others), held_out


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
