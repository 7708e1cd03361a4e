"""What one table from another laboratory shows, and whether it is enough to adapt a model with."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phenotax.data.known_labels import KnownLabels
from phenotax.data.matrices import Matrix, count_taxa, dense
from phenotax.data.privacy import MIN_CARRIERS, MIN_SUBJECTS, has_carriers
from phenotax.data.scaling import Scaling
from phenotax.data.table import Table
from phenotax.design.lookalikes import link_profiles
from phenotax.errors import InputError, counted, some
from phenotax.learners.screening import MAX_CELLS
from phenotax.model.abundance_model import AbundanceModel
from phenotax.model.ensemble import Ensemble
from phenotax.model.measurement_model import MeasurementModel
from phenotax.model.shift.abundances import AbundanceDetector
from phenotax.model.shift.causes import MIN_TO_ADAPT
from phenotax.model.shift.measurements import MeasurementDetector, refusal
from phenotax.model.table_model import TableModel
from phenotax.notices.notice import Notice, notes_of
from phenotax.taxa.names import short_name

# Summaries of fewer people than these would come close to describing one of them.
MIN_SAMPLES = 10
# The table must show this share of a training sample's taxa.
MIN_SHOWN = 0.15
# The cosine between mean profiles of fourth roots. Another laboratory's stools reach 0.4, and other body sites not 0.2.
MIN_SIMILARITY = 0.25
# A spread beside which every value lies at the mean. A model file can't hold infinity.
ENDLESS = 1e30


class Survey(NamedTuple):
    """The usable samples of one table, as its model sees them.

    Attributes:
        rows: The samples' positions in the table. `abundances`, `logits` and `groups` have a row for each.
        lost: The share of a training sample's features that these samples lack.
        relearned: Gives the table's model with a new ensemble, and with these samples as the ones that are usual.
    """

    rows: np.ndarray
    abundances: np.ndarray
    logits: np.ndarray
    groups: np.ndarray
    lost: float
    is_shifted: bool
    notices: tuple[Notice, ...]
    relearned: Callable[[Ensemble], TableModel]


def survey(model: TableModel, table: Table, labels: KnownLabels | None) -> Survey:
    """Score one table with the model of that table alone, refusing one that has too little in common with it."""
    if isinstance(model, MeasurementModel):
        return _of_measurements(model, table, labels)
    assert isinstance(model, AbundanceModel)
    return _of_abundances(model, table, labels)


def _of_abundances(model: AbundanceModel, table: Table, labels: KnownLabels | None) -> Survey:
    examined = model.examine(table)
    covered = np.asarray(examined.profiles.sum(axis=1)) >= MIN_TO_ADAPT
    shown = np.asarray((examined.profiles > 0).sum(axis=0)) > 0
    _refuse_little_overlap(model, table, examined.profiles, covered, shown)
    rows = _rows_to_use(covered, labels, len(model.features))
    abundances = dense(examined.profiles[rows])
    groups = _subjects(abundances, table.source)
    abundances[:, ~has_carriers(abundances > 0, groups, MIN_CARRIERS)] = 0
    before = model.detector.usual.prevalence
    lost = float(1 - np.minimum(before, (abundances > 0).mean(axis=0)).sum() / before.sum())

    def relearned(ensemble: Ensemble) -> TableModel:
        likely, own = ensemble.logits(abundances).argmax(axis=1), table.take(rows)
        detector = AbundanceDetector.learn(
            abundances, likely, groups, placed=own.placed_shares(), taxa=count_taxa(own.values)
        )
        # Summed to genus, a shotgun profile can pass for a 16S one, though the new threshold doesn't suit it.
        species = min(round(float(np.quantile(own.species_shares(), 0.9)), 1) + 0.5, 1)
        # It keeps the repairs that gave the profiles it was adapted to.
        detector = replace(
            detector, repairs=model.detector.repairs, limits=replace(detector.limits, max_species=species)
        )
        return replace(model, ensemble=ensemble.explainable(abundances), detector=detector)

    notices = (*notes_of(examined.notices), *_note_left_out(table, covered), *_note_unreported(model, shown))
    is_shifted = examined.verdict.shift is not None
    return Survey(rows, abundances, examined.logits[rows], groups, lost, is_shifted, notices, relearned)


def _of_measurements(model: MeasurementModel, table: Table, labels: KnownLabels | None) -> Survey:
    """Another instrument moves and stretches each feature, so a shifted table is standardised on itself."""
    verdict, values = model.examine(table).verdict, model.values(table)
    covered = verdict.coverage >= MIN_TO_ADAPT
    if 2 * covered.sum() <= table.present().sum():
        raise InputError(str(refusal(table, verdict, model.features, values)))
    rows = _rows_to_use(covered, labels, len(model.features))
    values, lost = values[rows], 1 - float(verdict.coverage[rows].mean())
    is_shifted = bool((verdict.poor | verdict.unusual)[rows].mean() > 1 / 2)
    scaling = _own_scaling(values, model.kind.takes_logarithm) if is_shifted else model.scaling
    scaled = scaling.apply(values)
    logits = model.ensemble.logits(scaled)
    groups = _subjects(scaled, table.source)

    def relearned(ensemble: Ensemble) -> TableModel:
        detector = MeasurementDetector.learn(scaled, ensemble.logits(scaled).argmax(axis=1), groups, None)
        return replace(model, ensemble=ensemble.explainable(scaled), detector=detector, scaling=scaling)

    notices = _note_left_out(table, covered)
    if absent := [model.features[j] for j in np.flatnonzero(np.isnan(values).all(axis=0))]:
        notices.append(Notice("adapted-without", source=table.source, features=absent))
    return Survey(rows, scaled, logits, groups, lost, is_shifted, tuple(notices), relearned)


def _own_scaling(values: np.ndarray, logarithm: bool) -> Scaling:
    """A scaling from these samples. A feature that few of them have can't be scaled, so it always counts as missing."""
    is_rare = np.count_nonzero(np.nan_to_num(values), axis=0) < MIN_SUBJECTS
    scaling = Scaling.learn(np.where(is_rare, np.nan, values), logarithm)
    return replace(scaling, spread=np.where(is_rare, ENDLESS, scaling.spread))


def _rows_to_use(covered: np.ndarray, labels: KnownLabels | None, width: int) -> np.ndarray:
    """The samples that the model covers or, of too many to hold, the labelled ones and a fixed random choice."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(covered))
    rows = rows[np.argsort(~labels.known[rows], kind="stable")] if labels else rows
    return np.sort(rows[: MAX_CELLS // width])


def _refuse_little_overlap(
    model: AbundanceModel, table: Table, abundances: Matrix, covered: np.ndarray, shown: np.ndarray
) -> None:
    usual, profile = model.detector.usual, np.asarray((abundances**0.25).sum(axis=0))
    similarity = profile @ usual.centre / (np.linalg.norm(profile) * np.linalg.norm(usual.centre) + 1e-12)
    if 2 * covered.sum() <= np.count_nonzero(table.totals()):
        sign = f"most of its samples have under {MIN_TO_ADAPT:.0%} of their reads in the model's taxa"
    elif (share := usual.prevalence[shown].sum() / usual.prevalence.sum()) < MIN_SHOWN:
        sign = f"it shows only {share:.0%} of a training sample's taxa"
    elif similarity < MIN_SIMILARITY:
        sign = "its common taxa are not those of the training samples, as if it came from another body site"
    else:
        return
    raise InputError(
        f"{table.source} shares too little with the model to adapt it: {sign}. Its features are such as "
        f"{some(table.features, 2)}, and the model's such as {some(model.features, 2)}. Give an unfiltered table "
        "from the same body site, and add any missing lineages with --taxonomy."
    )


def _subjects(abundances: np.ndarray, source: str) -> np.ndarray:
    """A subject's code for each sample."""
    groups = np.unique(abundances.round(5), axis=0, return_inverse=True)[1]
    if (different := groups.max() + 1) >= MIN_SAMPLES:
        groups = link_profiles(abundances)
    if different < MIN_SAMPLES or groups.max() + 1 < MIN_SUBJECTS:
        raise InputError(
            f"{source} has {counted(different, 'different sample')}, as if from "
            f"{counted(groups.max() + 1, 'subject')}. "
            f"Adapting needs {MIN_SAMPLES} samples of {MIN_SUBJECTS} subjects or more, so that the new file "
            "describes none of them. Add more samples, which need no labels."
        )
    return groups


def _note_left_out(table: Table, covered: np.ndarray) -> list[Notice]:
    left = [table.samples[i] for i in np.flatnonzero(~covered & table.present())]
    return [Notice("not-adapted-to", samples=left)] if left else []


def _note_unreported(model: AbundanceModel, shown: np.ndarray) -> list[Notice]:
    prevalence = np.where(shown, 0, model.detector.usual.prevalence)
    common = [j for j in np.argsort(-prevalence) if prevalence[j] > 1 / 2]
    names = [short_name(model.features[j], model.lineages[j]) for j in common]
    return [Notice("never-reported", features=names)] if names else []
