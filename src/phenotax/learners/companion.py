"""The small model of genera that goes with a model of species or OTUs, whatever its learner."""

from dataclasses import replace

import numpy as np

from phenotax.data.table import membership
from phenotax.learners.calibration import calibrator
from phenotax.learners.ensemble.ridge import Problem, ridge_path
from phenotax.learners.ensemble.views import Inputs, Profiles, View
from phenotax.learners.examples import Examples
from phenotax.model.genera import Genera, is_finer
from phenotax.model.mix import Mix
from phenotax.taxa.ranks import ALL, GENUS, Lineage

FEWEST_GENERA = 5
# It is meant for other laboratories, where the strongest effects hold and fine contrasts between taxa don't.
# So its penalty is fixed, and heavier than validation inside one cohort would choose.
PENALTY = 20
ROOTS = View("unit-root4", clades=True, damping=1)


def by_genus(examples: Examples) -> Examples | None:
    """The examples summed to genus, if most of their features are finer and their lineages allow it."""
    if examples.rank == ALL or examples.kind != "shares" or examples.parts:  # These have no sums by genus.
        return None
    features, lineages, homes = Genera.of(examples.lineages)
    if sum(len(lineage) > GENUS for lineage in lineages) < FEWEST_GENERA:
        return None
    if 2 * sum(map(is_finer, examples.features, examples.lineages)) < len(homes):
        return None
    placed = np.flatnonzero(homes >= 0)
    onto = membership(placed, homes[placed], (len(homes), len(features))).astype(np.float32)
    shares = examples.shares @ onto
    return replace(
        examples,
        shares=shares,
        features=features,
        lineages=lineages,
        rank="genus",
        covariates=None,
        taxa=None,
    )


def family_inputs(shares: np.ndarray, lineages: tuple[Lineage, ...]) -> Inputs:
    """Fourth roots of each feature and of the sum of each genus and family. Higher sums carry over poorly."""
    near = [lineage[GENUS - 1 : GENUS + 1] for lineage in lineages]
    return Inputs.of(Profiles.of(shares, near, floor=1.0), ROOTS)


def fit_companion(examples: Examples, rng: np.random.Generator) -> Mix:
    """One ridge regression that stresses the telling taxa, calibrated on subjects or studies that it didn't see."""
    examples = examples.blurred()
    centre, spread = examples.target.scale(examples.y)
    inputs, problem = family_inputs(examples.shares, examples.lineages), Problem.of(examples, rng)
    path = ridge_path(inputs.x, problem, [PENALTY], focus=1)
    slope, offset, _ = calibrator(examples, problem.held)(path.held_out)
    member = inputs.member(path.coefficients[0], path.intercepts[0], float(slope[0] * spread))
    return Mix((member,), centre + spread * offset[0])
