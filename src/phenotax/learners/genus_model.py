"""The small model of genera that goes with a model of species or OTUs, whatever its learner."""

from dataclasses import replace

import numpy as np

from phenotax.data.matrices import membership
from phenotax.learners.calibration import calibrator
from phenotax.learners.ensemble.ridge import Problem, ridge_path
from phenotax.learners.ensemble.views import Inputs, Profiles, View
from phenotax.learners.training_set import TrainingSet
from phenotax.model.ensemble import Ensemble
from phenotax.model.genera import Genera, is_finer
from phenotax.taxa.ranks import ALL, GENUS, Lineage

MIN_GENERA = 5
# It is meant for other laboratories, where the strongest effects hold and fine contrasts between taxa don't.
# So its penalty is fixed, and heavier than validation inside one cohort would choose.
PENALTY = 20
ROOTS = View("unit-root4", clades=True, damping=1)


def by_genus(training: TrainingSet) -> TrainingSet | None:
    """The examples summed to genus, if most of their features are finer and their lineages allow it."""
    (name, table), *others = training.tables.items()
    if others or table.rank == ALL or not table.kind.is_relative:  # These have no sums by genus.
        return None
    features, lineages, homes = Genera.of(table.lineages)
    if sum(len(lineage) > GENUS for lineage in lineages) < MIN_GENERA:
        return None
    if 2 * sum(map(is_finer, table.features, table.lineages)) < len(homes):
        return None
    placed = np.flatnonzero(homes >= 0)
    onto = membership(placed, homes[placed], (len(homes), len(features))).astype(np.float32)
    genera = replace(
        table, values=table.values @ onto, features=features, lineages=lineages, rank="genus", taxa=None
    )
    return replace(training, tables={name: genera}, covariates=None)


def family_inputs(abundances: np.ndarray, lineages: tuple[Lineage, ...]) -> Inputs:
    """Fourth roots of each feature and of the sum of each genus and family. Higher sums carry over poorly."""
    near = [lineage[GENUS - 1 : GENUS + 1] for lineage in lineages]
    return Inputs.of(Profiles.of(abundances, near, floor=1.0), ROOTS)


def fit_genus_model(training: TrainingSet, rng: np.random.Generator) -> Ensemble:
    """One ridge regression that stresses the telling taxa, calibrated on subjects or studies that it didn't see."""
    training = training.blurred()
    centre, spread = training.target.scale(training.y)
    inputs, problem = family_inputs(training.profiles, training.lineages), Problem.of(training, rng)
    path = ridge_path(inputs.x, problem, [PENALTY], focus=1)
    slope, offset, _ = calibrator(training, problem.held)(path.held_out)
    member = inputs.member(path.coefficients[0], path.intercepts[0], float(slope[0] * spread))
    return Ensemble((member,), centre + spread * offset[0])
