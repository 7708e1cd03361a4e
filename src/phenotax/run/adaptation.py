"""A saved model, remade for one laboratory from a table of its samples."""

from dataclasses import replace

import numpy as np

from phenotax.data.known_labels import KnownLabels
from phenotax.data.sheet import Sheet
from phenotax.data.table import Table, count_taxa
from phenotax.data.target import Classes
from phenotax.errors import InputError, some
from phenotax.learners.adapting import adapt_adjustment, adapt_mix
from phenotax.learners.folds import merge_groups
from phenotax.learners.levelling import (
    Laboratory,
    call_weights,
    controls_needed,
    recalibration,
)
from phenotax.model.explain import typical_inputs
from phenotax.model.fitted import FittedModel, read_covariates
from phenotax.model.fusion import Weighing
from phenotax.model.guard import Guard
from phenotax.model.guard.levels import LevelGuard
from phenotax.options import PANEL
from phenotax.run.adapted_record import record
from phenotax.run.laboratory import Survey, survey
from phenotax.scoring.ranking import class_aucs

# An AUC this many standard errors below chance comes about once in a thousand times from a useless model.
REVERSED = 3.1


def adapted(
    model: FittedModel,
    table: Table,
    labels: KnownLabels | None,
    prevalence: float | None,
    sheet: Sheet | None = None,
) -> tuple[FittedModel, tuple[str, ...]]:
    """The new model, and notes for the user. These name samples and taxa, so they stay out of the model's file.

    `sheet` has any covariates that the model needs.
    """
    if absent := [one.name for one in table.each if model.also and not one.present().any()]:
        raise InputError(
            f"Adapting needs samples of every table of the model. Add {some(absent)} with --also NAME=FILE."
        )
    surveys = [survey(part, one, labels) for part, one in zip(model.each, table.each, strict=True)]
    whole = _together(model, surveys) if model.also else surveys[0]
    own, covariates, notes = whole.scores, None, [note for one in surveys for note in one.notes]
    if model.adjustment:
        covariates, codes = read_covariates(table.take(whole.rows), sheet, model.adjustment.encoding)
        own, notes = model.adjustment.apply(own, covariates), notes + codes
    lab = whole.laboratory(own, labels, prevalence)
    _refuse_reversed(lab, own, table.source)
    specificity = _specificity(model, lab, table.source)

    if model.also:
        labs = [one.laboratory(one.scores, labels, prevalence) for one in surveys]
        new, scores = _adapt_tables(model, table, surveys, labs, whole.rows, lab)
        if model.weighing and model.weighing.joint:
            notes.append(
                "The new model averages its models of each table, since one of them all can't be adapted."
            )
    else:
        new, scores = _adapt_table(whole, table, lab)
    adjustment = None
    if model.adjustment:
        adjusted = model.adjustment.apply(scores, covariates)
        adjustment, scores = adapt_adjustment(model.adjustment, adjusted, lab)
    weights, usual = model.call_weights, scores.mean(axis=0)
    if isinstance(model.target, Classes):
        weights, usual = call_weights(scores, lab, specificity), lab.prior
    about = record(model, table, lab)
    return replace(new, call_weights=weights, adjustment=adjustment, usual=usual, about=about), tuple(notes)


def _adapt_table(found: Survey, table: Table, lab: Laboratory) -> tuple[FittedModel, np.ndarray]:
    """The model of one table with a new mix and guard, and its scores."""
    model, is_panel = found.model, found.model.about.get("model") == PANEL
    mix, scores = adapt_mix(model.mix, found.scores, model.lineages, lab, is_panel)
    likely, guard = mix.scores(lab.shares).argmax(axis=1), model.guard
    if isinstance(guard, LevelGuard):
        guard = LevelGuard.learn(lab.shares, likely, lab.groups, None)
    else:  # It keeps the repairs that gave the shares it was adapted to.
        placed, taxa = table.placed_shares()[found.rows], count_taxa(table.values)[found.rows]
        own = Guard.learn(lab.shares, likely, lab.groups, placed=placed, taxa=taxa)
        # Summed to genus, a shotgun profile can pass for a 16S one, though the new threshold doesn't suit it.
        species = min(round(float(np.quantile(table.species_shares()[found.rows], 0.9)), 1) + 0.5, 1)
        guard = replace(own, repairs=guard.repairs, limits=replace(own.limits, most_species=species))
    typical = typical_inputs(mix, lab.shares)
    return replace(model, mix=mix, typical=typical, guard=guard, companion=None), scores


def _together(model: FittedModel, surveys: list[Survey]) -> Survey:
    """The samples that any table can use. Those that look alike in any table are one subject's."""
    assert model.weighing
    rows = np.unique(np.concatenate([one.rows for one in surveys]))
    groups = np.arange(len(rows))
    for one in surveys:
        own = len(rows) + np.arange(len(rows))
        own[np.searchsorted(rows, one.rows)] = one.groups
        groups = merge_groups(groups, own)
    scores = _combined(model.weighing, surveys, [one.scores for one in surveys], rows)
    return Survey(
        model, rows, np.empty((len(rows), 0)), scores, groups, 0, any(s.is_shifted for s in surveys), ()
    )


def _combined(
    weighing: Weighing, surveys: list[Survey], scores: list[np.ndarray], rows: np.ndarray
) -> np.ndarray:
    """The scores of the samples at `rows`, from each table's `scores` for the samples in its survey."""
    present = np.column_stack([np.isin(rows, one.rows) for one in surveys])
    return replace(weighing, joint=None).combine(present, lambda table, _: scores[table])


def _adapt_tables(
    model: FittedModel,
    table: Table,
    surveys: list[Survey],
    labs: list[Laboratory],
    rows: np.ndarray,
    whole: Laboratory,
) -> tuple[FittedModel, np.ndarray]:
    """Adapt each table's model, then calibrate their sum. A few labels could not improve the weights, so those stay."""
    assert model.weighing
    neutral, parts, scores = model.weighing.neutral, [], []
    for found, one, lab in zip(surveys, table.each, labs, strict=True):
        part, own = _adapt_table(found, one, lab)
        # Each table's scores are measured from the neutral ones, or having a table would move a score.
        shift = neutral - np.log(lab.prior) if isinstance(model.target, Classes) else 0 * neutral
        parts.append(replace(part, mix=part.mix.rescaled(0 * shift, 1, shift)))
        scores.append(own + shift)
    weighing = Weighing(model.weighing.weights / model.weighing.weights.sum(), neutral)
    new = replace(parts[0], also=tuple(parts[1:]), weighing=weighing)
    total = _combined(weighing, surveys, scores, rows)
    slope, added = recalibration(total, whole)
    return new.scored_by(new.scorer.rescaled(0 * added, slope, added)), slope * total + added


def _refuse_reversed(lab: Laboratory, scores: np.ndarray, source: str) -> None:
    """Labels that run against the model would turn it round, and are far likelier to have been swapped."""
    if not isinstance(lab.target, Classes) or lab.target.outputs != 2 or len(set(lab.y)) < 2:
        return
    # Each subject counts once, so that one person's many samples prove nothing.
    first = np.unique(2 * lab.groups[lab.labelled] + lab.y, return_index=True)[1]
    own, y = scores[lab.labelled[first]], lab.y[first]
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
    if not (wanted := model.about.get("wanted_specificity")):
        return None
    subjects = len(set(np.delete(lab.groups, lab.labelled[lab.y == 1])))
    if subjects < controls_needed(wanted):
        raise InputError(
            f"The model's threshold is for {100 * wanted:g}% specificity. Setting it anew takes "
            f"{controls_needed(wanted)} subjects who may be controls, and {source} has {subjects}. Add samples."
        )
    return wanted
