"""A saved model, remade for one laboratory from a table of its samples."""

from dataclasses import replace

import numpy as np

from phenotax.adaptation.local_ridge import adapt_adjustment, adapt_ensemble
from phenotax.adaptation.recalibration import (
    Basis,
    Laboratory,
    controls_needed,
    decision_weights,
    estimate_mix,
    recalibration,
)
from phenotax.adaptation.record import record
from phenotax.adaptation.survey import Survey, survey
from phenotax.data.folds import merge_groups
from phenotax.data.known_labels import KnownLabels
from phenotax.data.metadata import Metadata
from phenotax.data.table import Tables
from phenotax.errors import InputError, some
from phenotax.model.covariates import read_covariates
from phenotax.model.fitted import FittedModel
from phenotax.model.fusion import Weighting
from phenotax.notices.notice import Notice
from phenotax.scoring.ranking import class_aucs

# An AUC this many standard errors below chance comes about once in a thousand times from a useless model.
REVERSED = 3.1


def adapted(
    model: FittedModel,
    tables: Tables,
    labels: KnownLabels | None,
    prevalence: float | None,
    sheet: Metadata | None,
) -> tuple[FittedModel, tuple[Notice, ...]]:
    """The new model, and notes for the user. These name samples and taxa, so they stay out of the model's file.

    `sheet` has any covariates that the model needs.
    """
    if absent := [name for name, table in tables.items() if not table.present().any()]:
        raise InputError(
            f"Adapting needs samples of every table of the model. Add {some(absent)} with --also NAME=FILE."
        )
    surveys = [survey(part, tables[name], labels) for name, part in model.tables.items()]
    whole, source = _together(model.weighting, surveys), tables.first.source
    logits, covariates, notices = whole.logits, None, [notice for one in surveys for notice in one.notices]
    if model.adjustment:
        covariates, codes = read_covariates(tables.first.take(whole.rows), sheet, model.adjustment.encoding)
        logits, notices = model.adjustment.apply(logits, covariates), notices + codes
    lab = _laboratory(model, whole._replace(logits=logits), labels, prevalence)
    _refuse_reversed(lab, logits, source)
    specificity = _specificity(model, lab, source)

    labs = [lab if one is whole else _laboratory(model, one, labels, prevalence) for one in surveys]
    new, logits = _with_adapted_tables(model, surveys, labs, whole.rows)
    if len(surveys) > 1:  # Each table is calibrated by itself, but their sum is not yet.
        slope, added = recalibration(logits, lab)
        new, logits = new.with_fusion(new.fusion.rescaled(0 * added, slope, added)), slope * logits + added
    if model.weighting.joint:
        notices.append(Notice("joint-model-dropped"))
    if model.adjustment:
        adjustment, logits = adapt_adjustment(
            model.adjustment, model.adjustment.apply(logits, covariates), lab
        )
        new = replace(new, adjustment=adjustment)

    if model.target.classes:
        new = replace(new, decision_weights=decision_weights(logits, lab, specificity), prior=lab.prior)
    else:
        new = replace(new, prior=logits.mean(axis=0))
    card = replace(model.card, adapted=record(lab, tables.first.unit, specificity))
    return replace(new, genus_model=None, card=card), tuple(notices)


def _laboratory(
    model: FittedModel, found: Survey, labels: KnownLabels | None, prevalence: float | None
) -> Laboratory:
    """What is known of a survey's samples, and what is assumed of those with no label.

    A table that isn't flagged differs from the training one only as a mixture of classes could, so the model's
    probabilities hold there. A number always keeps its level, since cohorts' means differ by more than it is off.
    """
    labelled = np.flatnonzero(labels.known[found.rows]) if labels else found.rows[:0]
    y = labels.y[found.rows][labelled] if labels else found.rows[:0]
    rest = np.delete(found.logits, labelled, axis=0) if len(y) < len(found.rows) else found.logits
    basis = Basis.GUESSED if found.is_shifted else Basis.ESTIMATED
    if not model.target.classes:
        assumed = rest.mean(axis=0)
    elif prevalence is not None:
        assumed, basis = np.array([1 - prevalence, prevalence]), Basis.STATED
    else:
        assumed = model.prior if found.is_shifted else estimate_mix(rest - np.log(model.prior), model.prior)
    return Laboratory(
        found.abundances,
        model.target,
        labelled,
        y,
        found.groups,
        assumed,
        basis,
        found.lost,
        found.is_shifted,
    )


def _together(weighting: Weighting, surveys: list[Survey]) -> Survey:
    """The samples that any table can use. Those that look alike in any table are one subject's."""
    if len(surveys) == 1:
        return surveys[0]
    rows = np.unique(np.concatenate([one.rows for one in surveys]))
    groups = np.arange(len(rows))
    for one in surveys:
        own = len(rows) + np.arange(len(rows))
        own[np.searchsorted(rows, one.rows)] = one.groups
        groups = merge_groups(groups, own)
    return surveys[0]._replace(
        rows=rows,
        abundances=np.empty((len(rows), 0)),
        logits=_combined(weighting, surveys, [one.logits for one in surveys], rows),
        groups=groups,
        is_shifted=any(one.is_shifted for one in surveys),
    )


def _combined(
    weighting: Weighting, surveys: list[Survey], logits: list[np.ndarray], rows: np.ndarray
) -> np.ndarray:
    """The logits of the samples at `rows`, from each table's for the samples in its survey."""
    present = np.column_stack([np.isin(rows, one.rows) for one in surveys])
    return replace(weighting, joint=None).combine(present, lambda table, _: logits[table])


def _with_adapted_tables(
    model: FittedModel, surveys: list[Survey], labs: list[Laboratory], rows: np.ndarray
) -> tuple[FittedModel, np.ndarray]:
    """The model with each table adapted, and its logits. A few labels could not improve the tables' weights."""
    parts, logits = {}, []
    for (name, part), found, lab in zip(model.tables.items(), surveys, labs, strict=True):
        ensemble, own = adapt_ensemble(part.ensemble, found.logits, part.lineages, lab, model.card.is_panel)
        parts[name] = found.relearned(ensemble)
        logits.append(own)
    # Each table's logits are measured from what it now takes as neutral, so that having it moves none.
    neutral = np.log(labs[0].prior) if model.target.classes else model.weighting.neutral
    weighting = Weighting(model.weighting.weights / model.weighting.weights.sum(), neutral)
    return replace(model, tables=parts, weighting=weighting), _combined(weighting, surveys, logits, rows)


def _refuse_reversed(lab: Laboratory, logits: np.ndarray, source: str) -> None:
    """Labels that run against the model would turn it round, and are far likelier to have been swapped."""
    if lab.target.positive is None or len(set(lab.y)) < 2:
        return
    # Each subject counts once, so that one person's many samples prove nothing.
    first = np.unique(2 * lab.groups[lab.labelled] + lab.y, return_index=True)[1]
    own, y = logits[lab.labelled[first]], lab.y[first]
    aucs = class_aucs(own - own[:, :1], y, np.zeros_like(y))
    assert aucs
    if (auc := aucs[0].value) < 0.5 - REVERSED * np.sqrt((len(y) + 1) / (12 * np.bincount(y).prod())):
        raise InputError(
            f"The model ranks the labelled samples of {source} the wrong way round: its AUC is {auc:.2f}. Check that"
            " the classes mean what they did in training, and that no --relabel swaps them. If they are right, train a"
            " model on these samples instead."
        )


def _specificity(model: FittedModel, lab: Laboratory, source: str) -> float | None:
    """The specificity that the model was trained for, if any. Refuses a table with too few possible controls."""
    if not (wanted := model.card.wanted_specificity):
        return None
    subjects = len(set(np.delete(lab.groups, lab.labelled[lab.y == 1])))
    if subjects < controls_needed(wanted):
        raise InputError(
            f"The model's threshold is for {100 * wanted:g}% specificity. Setting it anew takes "
            f"{controls_needed(wanted)} subjects who may be controls, and {source} has {subjects}. Add samples."
        )
    return wanted
