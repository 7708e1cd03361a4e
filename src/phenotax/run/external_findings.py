"""What qualifies a saved model's score on an outside cohort."""

import numpy as np

from phenotax.data.table import Tables
from phenotax.data.target import CHANCE, Target
from phenotax.model.fitted import FittedModel
from phenotax.notices.notice import Notice
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import chance_findings, point_scores
from phenotax.scoring.scores import Performance, Score

# The share of samples with no call or a flag from which a count is not enough, and a finding is due.
MANY = 0.1


def of_origin(model: FittedModel, given: Tables, scored: Tables) -> tuple[Notice, ...]:
    """Whether the model has seen some samples before. Either all that were given or those scored may show that."""
    choices = [given] if len(given.samples) == len(scored.samples) else [given, scored]
    if not any(
        tables[name].present().any() and part.resembles_training(tables[name])
        for tables in choices
        for name, part in model.tables.items()
    ):
        return ()
    if not (adapted := model.card.adapted):
        return (Notice("training-samples"),)
    if not adapted.labels:
        return (Notice("adapted-batch"),)
    # The file doesn't say whose labels it was given, so only the numbers can show that some are among these.
    must_overlap = len(scored.samples) > adapted.samples - adapted.labels
    return (Notice("adapted-samples" if must_overlap else "adapted-batch/labelled", labelled=adapted.labels),)


def of_scores(
    target: Target, performance: Performance, own: Score, advised: bool, seen: bool
) -> tuple[Notice, ...]:
    """What the scores show, beside the model's `own` cross-validated one.

    Other findings may have `advised` adapting, or said that the model has `seen` these samples.
    """
    headline = performance.overall[target.headline]
    if headline.interval is None:
        return (
            Notice(
                "one-class" if target.classes else "one-class/number",
                name=performance.guess,
                label=target.label,
            ),
        )
    low, high = headline.interval
    if target.classes and high < CHANCE["auc"]:
        return (Notice("reversed", auc=headline.value), *chance_findings(headline))
    findings = chance_findings(headline) + _off_centre(
        target, performance, "" if advised else Notice("try-adapting")
    )
    if own.value is not None and high < own.value:
        findings += (Notice("lower-outside", score=headline, own=own.value),)
    if own.value is not None and low > own.value and not seen:
        findings += (Notice("higher-outside", score=headline, own=own.value),)
    return findings


def _off_centre(target: Target, performance: Performance, advice: Notice | str) -> tuple[Notice, ...]:
    """Another laboratory often moves every prediction one way, which spoils the calls and leaves their order."""
    overall = performance.overall
    if not target.classes:
        order, fit = overall["spearman"], overall["r2"]
        if not order.interval or order.interval[0] <= 0 or (fit.value or 0) > 0:
            return ()
        return (
            Notice(
                "off-centre/number", spearman=order.value, r2=fit.value, label=target.label, advice=advice
            ),
        )
    rates = [(one["sensitivity"], one.name) for one in performance.per_class if one.samples]
    rate, name = min(rates, key=lambda pair: pair[0].value or 0)
    if not rate.interval or rate.interval[1] >= 1 / target.outputs or chance_findings(overall["auc"]):
        return ()
    return (Notice("off-centre", rate=rate.value, name=name, advice=advice),)


def of_predictions(is_called: np.ndarray, held_out: HeldOut, is_flagged: np.ndarray) -> list[Notice]:
    """Say so if many of the labelled samples' predictions were withheld, or many of those scored are flagged."""
    findings = []
    if (~is_called).mean() >= MANY:
        findings.append(Notice("no-call", withheld=int((~is_called).sum()), labelled=len(is_called)))
    if MANY <= is_flagged.mean() < 1:  # If all are, the shift detector has its own finding on the table.
        score = point_scores(held_out.take(~is_flagged))[held_out.target.headline]
        rest = "" if score.value is None else Notice("without-flagged", score=score)
        findings.append(Notice("flagged", flagged=int(is_flagged.sum()), scored=len(is_flagged), rest=rest))
    return findings
