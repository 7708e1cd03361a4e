"""What qualifies a saved model's score on an outside cohort."""

import numpy as np
import pandas as pd

from phenotax.data.table import Table
from phenotax.data.target import CHANCE, Classes, Target
from phenotax.errors import Finding, counted
from phenotax.model.fitted import FittedModel
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import chance_findings, point_scores
from phenotax.scoring.scores import TITLES, Performance, Score

# The share of samples with no call or a flag from which a count is not enough, and a finding is due.
MANY = 0.1
ADAPT = "`phenotax adapt` fits the model to this laboratory. Validate the new model on samples that it has not seen."


def of_origin(model: FittedModel, table: Table, scored: Table) -> tuple[Finding, ...]:
    """Whether the model has seen a table's samples before. Either all of them or those scored may show that."""
    parts = [table] if len(table.samples) == len(scored.samples) else [table, scored]
    if not any(map(model.resembles_training, parts)):
        return ()
    if not (adapted := model.about.get("adapted")):
        message = (
            "These samples, or most of them, seem to be those that the model was trained on: their mean profile is"
            " closer to the training mean than that of other samples would be. The scores are then far too good, and"
            " validate nothing. Quote the model's cross-validated scores, or give samples that it has not seen."
        )
        return (Finding("training-samples", message),)
    labelled = adapted["labelled"]
    count = sum(labelled.values()) if isinstance(labelled, dict) else labelled
    # The file doesn't say whose labels it was given, so only the numbers can show that some are among these.
    if count and len(scored.samples) > adapted["samples"] - count:
        message = (
            f"These seem to be the samples that the model was adapted with, of which {count:,} had a label. It has"
            " learned from those labels, so the scores are too good. Leave those samples out."
        )
        return (Finding("adapted-samples", message),)
    if count:
        message = (
            f"These seem to be among the samples that the model was adapted with. The scores are fair for this batch"
            f" if none is one of the {count:,} whose labels it was given. It may do less well on the next batch."
        )
        return (Finding("adapted-batch", message),)
    message = (
        "These seem to be the samples that the model was adapted with. It saw none of their labels, so the scores are"
        " fair for this batch, but it was centred on them, and may do less well on the next."
    )
    return (Finding("adapted-batch", message),)


def of_scores(
    target: Target, performance: Performance, own: Score, advised: bool, seen: bool
) -> tuple[Finding, ...]:
    """What the scores show, beside the model's `own` cross-validated one.

    Other findings may have `advised` adapting, or said that the model has `seen` these samples.
    """
    headline = performance.overall[target.headline]
    if headline.interval is None:
        return (_one_label(target, performance),)
    title, high = TITLES[headline.metric], headline.interval[1]
    if isinstance(target, Classes) and high < CHANCE["auc"]:
        message = (
            f"The model ranks these samples the wrong way round: its AUC is {headline.value:.2f}. Check that the"
            " classes mean what they did in training, and that no --relabel swaps them."
        )
        return (Finding("reversed", message), *chance_findings(headline))
    findings = chance_findings(headline) + _off_centre(target, performance, "" if advised else f" {ADAPT}")
    if own.value is not None and high < own.value:
        message = (
            f"The model does worse here than in its own cohort: {title} is {headline.value:.2f}, against"
            f" {own.value:.2f} in cross-validation. Report both, since only this one was measured on another cohort."
        )
        findings += (Finding("lower-outside", message),)
    if own.value is not None and headline.interval[0] > own.value and not seen:
        message = (
            f"The model does better here than in its own cohort: {title} is {headline.value:.2f}, against"
            f" {own.value:.2f} in cross-validation. An easier cohort can do that, and so can samples or subjects that"
            " it was trained on. Check that there are none."
        )
        findings += (Finding("higher-outside", message),)
    return findings


def _one_label(target: Target, performance: Performance) -> Finding:
    if not isinstance(target, Classes):
        message = (
            f"Every sample has the same {target.label!r}, so only the size of the errors can be measured."
        )
        return Finding("one-class", message)
    message = (
        f"Every scored sample is {performance.guess!r}, so there is no AUC, only the share that were called so."
        " A model that gave everyone that call would do as well. Add samples of another class."
    )
    return Finding("one-class", message)


def _off_centre(target: Target, performance: Performance, advice: str) -> tuple[Finding, ...]:
    """Another laboratory often moves every answer one way, which spoils the calls and leaves their order."""
    overall = performance.overall
    if not isinstance(target, Classes):
        order, fit = overall["spearman"], overall["r2"]
        if not order.interval or order.interval[0] <= 0 or (fit.value or 0) > 0:
            return ()
        message = (
            f"The predictions are in a useful order (Spearman correlation {order.value:.2f}) but off in level or"
            f" scale (R² {fit.value:.2f}). Check that {target.label!r} is in the unit that it had in training.{advice}"
        )
        return (Finding("off-centre", message),)
    rates = [(one["sensitivity"], one.name) for one in performance.per_class if one.samples]
    rate, name = min(rates, key=lambda pair: pair[0].value or 0)
    if not rate.interval or rate.interval[1] >= 1 / target.outputs or chance_findings(overall["auc"]):
        return ()
    message = (
        f"The model ranks these samples better than chance, but calls only {rate.value:.0%} of {name!r} right, so"
        f" its saved threshold doesn't suit this cohort.{advice}"
    )
    return (Finding("off-centre", message),)


def of_calls(labelled: pd.DataFrame, held_out: HeldOut, flagged: np.ndarray) -> tuple[Finding, ...]:
    """Say so if many of the labelled samples' predictions were withheld, or many of those scored are flagged."""
    findings = []
    if (withheld := labelled["predicted"].isna()).mean() >= MANY:
        message = (
            f"{withheld.sum():,} of {counted(len(labelled), 'labelled sample')} got no call, so the scores describe"
            " only the rest, which may be the easier ones. The column `flag` of the predictions says why."
        )
        findings.append(Finding("no-call", message))
    if MANY <= flagged.mean() < 1:  # If all are, the guard has its own finding on the table.
        metric = held_out.target.headline
        rest = point_scores(held_out.take(~flagged))[metric].value
        message = f"{flagged.sum():,} of {counted(len(flagged), 'scored sample')} have a flag, and count in the scores."
        without = "" if rest is None else f" Without them, {TITLES[metric]} is {rest:.2f}."
        findings.append(Finding("flagged", message + without))
    return tuple(findings)
