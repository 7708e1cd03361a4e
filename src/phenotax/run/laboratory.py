"""What one table from another laboratory shows, and whether it is enough to adapt a model with."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phenotax.data.known_labels import KnownLabels
from phenotax.data.privacy import MIN_CARRIERS, MIN_SUBJECTS, has_carriers
from phenotax.data.scaling import Scaling
from phenotax.data.table import Matrix, Table, dense
from phenotax.data.target import Classes
from phenotax.design.lookalikes import link_profiles
from phenotax.errors import InputError, counted, some
from phenotax.learners.levelling import Basis, Laboratory, estimate_mix
from phenotax.learners.screening import MOST_CELLS
from phenotax.model.fitted import FittedModel
from phenotax.model.guard.causes import LEAST_TO_ADAPT
from phenotax.model.guard.levels import refusal
from phenotax.model.measured import values_of
from phenotax.taxa.names import short_name

# Summaries of fewer people than these would come close to describing one of them.
FEWEST_SAMPLES, FEWEST_SUBJECTS = 10, MIN_SUBJECTS
# The table must show this share of a training sample's taxa.
LEAST_SHOWN = 0.15
# The cosine between mean profiles of fourth roots. Another laboratory's stools reach 0.4, and other body sites not 0.2.
LEAST_LIKENESS = 0.25
# A spread beside which every value lies at the mean. A model file can't hold infinity.
ENDLESS = 1e30


class Survey(NamedTuple):
    """The usable samples of one table, as its model sees them.

    Attributes:
        model: That model, with its scaling learned anew if the values have another level or unit here.
        rows: The samples' positions in the table. `shares`, `scores` and `groups` have a row for each.
        lost: The share of a training sample's features that these samples lack.
    """

    model: FittedModel
    rows: np.ndarray
    shares: np.ndarray
    scores: np.ndarray
    groups: np.ndarray
    lost: float
    is_shifted: bool
    notes: tuple[str, ...]

    def laboratory(self, own: np.ndarray, labels: KnownLabels | None, prevalence: float | None) -> Laboratory:
        """What is known of the samples. `own` is the model's scores for them, with any covariates' part."""
        labelled = np.flatnonzero(labels.known[self.rows]) if labels else self.rows[:0]
        y = labels.y[self.rows][labelled] if labels else self.rows[:0]
        rest = np.delete(own, labelled, axis=0) if len(y) < len(own) else own
        assumptions = _assumed_mix(self.model, rest, prevalence, self.is_shifted)
        return Laboratory(
            self.shares, self.model.target, labelled, y, self.groups, *assumptions, self.lost, self.is_shifted
        )


def survey(model: FittedModel, table: Table, labels: KnownLabels | None) -> Survey:
    """Score one table with the model of that table alone, refusing one that has too little in common with it."""
    return (_of_levels if model.scaling else _of_shares)(model, table, labels)


def _of_shares(model: FittedModel, table: Table, labels: KnownLabels | None) -> Survey:
    scored = model.score(table, guarded=False)
    covered = np.asarray(scored.shares.sum(axis=1)) >= LEAST_TO_ADAPT
    shown = np.asarray((scored.shares > 0).sum(axis=0)) > 0
    _refuse_little_overlap(model, table, scored.shares, covered, shown)
    rows = _rows_to_use(covered, labels, len(model.features))
    shares = dense(scored.shares[rows])
    groups = _subjects(shares, scored.scores[rows], table.source)
    shares[:, ~has_carriers(shares > 0, groups, MIN_CARRIERS)] = 0
    before = model.share_guard.usual.prevalence
    lost = float(1 - np.minimum(before, (shares > 0).mean(axis=0)).sum() / before.sum())
    notes = (*scored.notes, *_note_left_out(table, covered), *_note_unreported(model, shown))
    return Survey(
        model, rows, shares, scored.scores[rows], groups, lost, scored.verdict.shift is not None, notes
    )


def _of_levels(model: FittedModel, table: Table, labels: KnownLabels | None) -> Survey:
    """Another instrument moves and stretches each feature, so a shifted table is standardised on itself."""
    scored, values = model.score(table, guarded=False), values_of(table, model.features, model.lineages)
    covered, present = scored.verdict.coverage >= LEAST_TO_ADAPT, table.present()
    if 2 * covered.sum() <= present.sum():
        raise refusal(table, scored.verdict, model.features, values)
    rows = _rows_to_use(covered, labels, len(model.features))
    values, lost = values[rows], 1 - float(scored.verdict.coverage[rows].mean())
    unlike = scored.verdict.poor | scored.verdict.unusual
    if is_shifted := bool(unlike[rows].mean() > 1 / 2):
        model = replace(model, scaling=_own_scaling(values, model.kind == "intensities"))
    assert model.scaling
    scores = model.mix.scores(levels := model.scaling.levels(values))
    absent = [model.features[j] for j in np.flatnonzero(np.isnan(values).all(axis=0))]
    groups = _subjects(levels, scores, table.source)
    notes = (*_note_left_out(table, covered), *_note_absent(table, absent))
    return Survey(model, rows, levels, scores, groups, lost, is_shifted, notes)


def _own_scaling(values: np.ndarray, logarithm: bool) -> Scaling:
    """A scaling from these samples. A feature that few of them have can't be scaled, so it always counts as missing."""
    is_rare = np.count_nonzero(np.nan_to_num(values), axis=0) < MIN_SUBJECTS
    scaling = Scaling.learn(np.where(is_rare, np.nan, values), logarithm)
    return replace(scaling, spread=np.where(is_rare, ENDLESS, scaling.spread))


def _rows_to_use(covered: np.ndarray, labels: KnownLabels | None, width: int) -> np.ndarray:
    """The samples that the model covers or, of too many to hold, the labelled ones and a fixed random choice."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(covered))
    rows = rows[np.argsort(~labels.known[rows], kind="stable")] if labels else rows
    return np.sort(rows[: MOST_CELLS // width])


def _assumed_mix(
    model: FittedModel, scores: np.ndarray, prevalence: float | None, is_shifted: bool
) -> tuple[np.ndarray, Basis]:
    """The class shares, or the mean, of the samples with these scores, and where that comes from.

    A table that the guard accepts differs from the training one only as a mix of classes could, so the model's answers
    hold there. A number always keeps their level, since cohorts' means differ by more than the model is off.
    """
    basis = Basis.GUESSED if is_shifted else Basis.ESTIMATED
    if not isinstance(model.target, Classes):
        return scores.mean(axis=0), basis
    # Format 1 has no class shares, but its call weights are those to the power −2/3.
    usual = (
        model.call_weights**-1.5 / (model.call_weights**-1.5).sum() if model.usual is None else model.usual
    )
    if prevalence is not None:
        return np.array([1 - prevalence, prevalence]), Basis.STATED
    return usual if is_shifted else estimate_mix(scores - np.log(usual), usual), basis


def _refuse_little_overlap(
    model: FittedModel, table: Table, shares: Matrix, covered: np.ndarray, shown: np.ndarray
) -> None:
    usual, profile = model.share_guard.usual, np.asarray((shares**0.25).sum(axis=0))
    likeness = profile @ usual.centre / (np.linalg.norm(profile) * np.linalg.norm(usual.centre) + 1e-12)
    if 2 * covered.sum() <= np.count_nonzero(table.totals()):
        sign = f"most of its samples have under {LEAST_TO_ADAPT:.0%} of their reads in the model's taxa"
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
    """A subject's code for each sample. The likely classes are passed on, so that no class is taken for one subject."""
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
    left = [table.samples[i] for i in np.flatnonzero(~covered & table.present())]
    reason = "few reads in the model's taxa" if table.kind == "shares" else "few of the model's features"
    return [f"Left out {counted(len(left), 'sample')} with {reason}: {some(left)}."] if left else []


def _note_absent(table: Table, names: list[str]) -> list[str]:
    said = (
        f"{table.source} has no value for {counted(len(names), 'feature')}, which the new model does without"
    )
    return [f"{said}: {some(names)}. Expect it to be less accurate."] if names else []


def _note_unreported(model: FittedModel, shown: np.ndarray) -> list[str]:
    prevalence = np.where(shown, 0, model.share_guard.usual.prevalence)
    common = [j for j in np.argsort(-prevalence) if prevalence[j] > 1 / 2]
    if not common:
        return []
    names = [short_name(model.features[j], model.lineages[j]) for j in common]
    return [
        f"The table never shows {counted(len(names), 'feature')} that most training samples had, so their absence "
        f"no longer counts as evidence: {some(names)}."
    ]
