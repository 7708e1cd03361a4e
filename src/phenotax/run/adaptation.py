"""A saved model, remade for one laboratory from a table of its samples."""

from dataclasses import replace

import numpy as np

from phenotax.data.known_labels import KnownLabels
from phenotax.data.sheet import Sheet
from phenotax.data.table import Matrix, Table, dense, membership
from phenotax.data.target import Classes
from phenotax.design.lookalikes import link_profiles
from phenotax.errors import InputError, counted, some
from phenotax.learners.adapting import adapt_adjustment, adapt_mix
from phenotax.learners.levelling import (
    Basis,
    Laboratory,
    call_weights,
    controls_needed,
    estimate_mix,
    level,
)
from phenotax.learners.screening import MOST_CELLS
from phenotax.model.explain import typical_inputs
from phenotax.model.fitted import FittedModel, Scored, read_covariates
from phenotax.model.guard import Guard
from phenotax.model.unsure import OTHER_WEIGHTS
from phenotax.options import PANEL
from phenotax.run.adapted_record import record
from phenotax.taxa.names import short_name

# Summaries of fewer people than these would come close to describing one of them.
FEWEST_SAMPLES, FEWEST_SUBJECTS, FEWEST_WITH_TAXON = 10, 5, 3
# The model must know this share of a sample's reads, and the table must show this share of a training sample's taxa.
LEAST_COVERAGE, LEAST_SHOWN = 0.25, 0.15
# The cosine between mean profiles of fourth roots. Another laboratory's stools reach 0.4, and other body sites not 0.2.
LEAST_LIKENESS = 0.25


def adapted(
    model: FittedModel,
    table: Table,
    labels: KnownLabels | None,
    prevalence: float | None,
    sheet: Sheet | None = None,
) -> tuple[FittedModel, tuple[str, ...]]:
    """The new model, and notes that name samples or taxa, which its file therefore doesn't hold.

    `sheet` has any covariates that the model needs.
    """
    scored = model.score(table, guarded=False)
    covered = np.asarray(scored.shares.sum(axis=1)) >= LEAST_COVERAGE
    shown = np.asarray((scored.shares > 0).sum(axis=0)) > 0
    _refuse_little_overlap(model, table, scored.shares, covered, shown)
    rows = _rows_to_use(covered, labels, len(model.features))
    own, covariates, notes = scored.scores[rows], None, list(scored.notes)
    if model.adjustment:
        covariates, codes = read_covariates(table.take(rows), sheet, model.adjustment.encoding)
        own, notes = model.adjustment.apply(own, covariates), notes + codes
    lab = _laboratory(model, scored, rows, own, labels, prevalence, table.source)
    specificity = _specificity(model, lab, table.source)

    is_panel, adjustment = model.about.get("model") == PANEL, None
    mix, scores = adapt_mix(model.mix, scored.scores[rows], model.lineages, lab, is_panel)
    if model.adjustment:
        adjusted = model.adjustment.apply(scores, covariates)
        adjustment, scores = adapt_adjustment(model.adjustment, adjusted, lab)
    weights, about = model.call_weights, record(model, table, lab)
    if isinstance(model.target, Classes):
        weights = call_weights(scores, lab, specificity)
        others = lab.extremes() if lab.rests_on_guess else []
        about[OTHER_WEIGHTS] = [call_weights(scores, other, specificity).tolist() for other in others]
    likely = mix.scores(lab.shares).argmax(axis=1)
    guard = Guard.learn(lab.shares, likely, lab.groups, placed=table.placed_shares()[rows])
    new = replace(
        model,
        mix=mix,
        call_weights=weights,
        typical=typical_inputs(mix, lab.shares),
        guard=replace(guard, repairs=model.guard.repairs),  # Those that gave the shares it was adapted to
        adjustment=adjustment,
        usual=level(scores, lab)[1],
        companion=None,
        about=about,
    )
    return new, (*notes, *_note_left_out(table, covered), *_note_unreported(model, shown))


def _laboratory(
    model: FittedModel,
    scored: Scored,
    rows: np.ndarray,
    own: np.ndarray,
    labels: KnownLabels | None,
    prevalence: float | None,
    source: str,
) -> Laboratory:
    """What is known of these rows of a table. `own` is the model's scores for them, with any covariates' part."""
    shares = dense(scored.shares[rows])
    labelled = np.flatnonzero(labels.known[rows]) if labels else rows[:0]
    y = labels.y[rows][labelled] if labels else rows[:0]
    groups = _subjects(shares, scored.scores[rows], source)
    by_subject = membership(groups, np.arange(len(rows)), (groups.max() + 1, len(rows))).astype(np.float32)
    shares[:, (by_subject @ shares > 0).sum(axis=0) < FEWEST_WITH_TAXON] = 0
    before, is_shifted = model.guard.usual.prevalence, scored.verdict.shift is not None
    lost = float(1 - np.minimum(before, (shares > 0).mean(axis=0)).sum() / before.sum())
    rest = np.delete(own, labelled, axis=0) if len(y) < len(own) else own
    usual, assumed, basis = _assume(model, rest, prevalence, is_shifted)
    return Laboratory(shares, model.target, labelled, y, groups, usual, assumed, basis, lost, is_shifted)


def _rows_to_use(covered: np.ndarray, labels: KnownLabels | None, width: int) -> np.ndarray:
    """The samples that the model covers or, of too many to hold, the labelled ones and a fixed random choice."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(covered))
    rows = rows[np.argsort(~labels.known[rows], kind="stable")] if labels else rows
    return np.sort(rows[: MOST_CELLS // width])


def _assume(
    model: FittedModel, scores: np.ndarray, prevalence: float | None, is_shifted: bool
) -> tuple[np.ndarray, np.ndarray, Basis]:
    """The training samples' class shares, those of the samples with these scores, and where the latter come from.

    A table that the guard accepts differs from the training one only as a mix of classes could, so the model's answers
    hold there. A number always keeps their level, since cohorts' means differ by more than the model is off.
    """
    basis = Basis.GUESSED if is_shifted else Basis.ESTIMATED
    if not isinstance(model.target, Classes):
        return scores.mean(axis=0), scores.mean(axis=0), basis
    # Format 1 has no class shares, but its call weights are those to the power −2/3.
    usual = (
        model.call_weights**-1.5 / (model.call_weights**-1.5).sum() if model.usual is None else model.usual
    )
    if prevalence is not None:
        return usual, np.array([1 - prevalence, prevalence]), Basis.STATED
    return usual, usual if is_shifted else estimate_mix(scores - np.log(usual), usual), basis


def _specificity(model: FittedModel, lab: Laboratory, source: str) -> float | None:
    """Any that the model was trained for, unless too few samples could be controls to show where it lies."""
    if not (wanted := model.about.get("wanted_specificity")):
        return None
    subjects = len(set(np.delete(lab.groups, lab.labelled[lab.y == 1])))
    if subjects < controls_needed(wanted):
        raise InputError(
            f"The model's threshold is for {100 * wanted:g}% specificity. Setting it anew takes "
            f"{controls_needed(wanted)} subjects who may be controls, and {source} has {subjects}. Add samples."
        )
    return wanted


def _refuse_little_overlap(
    model: FittedModel, table: Table, shares: Matrix, covered: np.ndarray, shown: np.ndarray
) -> None:
    usual, profile = model.guard.usual, np.asarray((shares**0.25).sum(axis=0))
    likeness = profile @ usual.centre / (np.linalg.norm(profile) * np.linalg.norm(usual.centre) + 1e-12)
    if 2 * covered.sum() <= np.count_nonzero(table.totals()):
        sign = f"most of its samples have under {LEAST_COVERAGE:.0%} of their reads in the model's taxa"
    elif (share := usual.prevalence[shown].sum() / usual.prevalence.sum()) < LEAST_SHOWN:
        sign = f"it shows only {share:.0%} of a training sample's taxa"
    elif likeness < LEAST_LIKENESS:
        sign = "its common taxa are not those of the training samples, as if it came from another body site"
    else:
        return
    by_genus = " If it names few species, as with 16S, add --rank genus." if model.companion else ""
    raise InputError(
        f"{table.source} shares too little with the model to adapt it: {sign}. Its features are such as "
        f"{some(table.features, 2)}, and the model's such as {some(model.features, 2)}. Give an unfiltered table "
        f"from the same body site, and add any missing lineages with --taxonomy.{by_genus}"
    )


def _subjects(shares: np.ndarray, scores: np.ndarray, source: str) -> np.ndarray:
    """A code for each sample, which look-alikes share. Its likely class keeps a class from passing for one subject."""
    groups = np.unique(shares.round(5), axis=0, return_inverse=True)[1]
    if (different := groups.max() + 1) >= FEWEST_SAMPLES:
        likely = np.unique((scores - scores.mean(axis=0)).argmax(axis=1), return_inverse=True)[1]
        groups = link_profiles(shares, likely)
    if different < FEWEST_SAMPLES or groups.max() + 1 < FEWEST_SUBJECTS:
        raise InputError(
            f"{source} has {counted(different, 'different sample')}, as if from "
            f"{counted(groups.max() + 1, 'subject')}. "
            f"Adapting needs {FEWEST_SAMPLES} samples of {FEWEST_SUBJECTS} subjects or more, so that the new file "
            "describes none of them. Add more samples, which need no labels."
        )
    return groups


def _note_left_out(table: Table, covered: np.ndarray) -> list[str]:
    left = [table.samples[i] for i in np.flatnonzero(~covered)]
    return [
        f"Left out {counted(len(left), 'sample')} with few reads in the model's taxa: {some(left)}."
    ] * bool(left)


def _note_unreported(model: FittedModel, shown: np.ndarray) -> list[str]:
    prevalence = np.where(shown, 0, model.guard.usual.prevalence)
    common = [j for j in np.argsort(-prevalence) if prevalence[j] > 1 / 2]
    if not common:
        return []
    names = [short_name(model.features[j], model.lineages[j]) for j in common]
    return [
        f"The table never shows {counted(len(names), 'feature')} that most training samples had, so their absence "
        f"no longer counts as evidence: {some(names)}."
    ]
