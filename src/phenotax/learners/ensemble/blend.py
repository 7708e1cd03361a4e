"""The default model: ridge regressions on several views, and two that stress the telling taxa."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from phenotax.data.scaling import as_deviations
from phenotax.data.target import softmax
from phenotax.learners.calibration import Calibrator, calibrator
from phenotax.learners.contract import Fit, Learner
from phenotax.learners.ensemble.markers import pooled_markers
from phenotax.learners.ensemble.ridge import Path, Problem, ridge_path
from phenotax.learners.ensemble.views import Inputs, Profiles, Thresholds, View
from phenotax.learners.inputs import learn_transform
from phenotax.learners.training_set import FeatureSet, TrainingSet
from phenotax.model.ensemble import Ensemble, Member, widen
from phenotax.model.transform import Transform

# Presence and fourth roots suit shotgun disease cohorts; square roots and logs suit 16S sites and subjects.
PRESENCE, ROOTS = View("presence"), View("unit-root4", pieces=2, clades=True, damping=1)
SQUARE_ROOTS, LOGS = View("sqrt", pieces=3), View("unit-log")
# The views that earn their time, by the number of outputs: one for a number, two for two classes, or more.
VIEWS = {
    1: (PRESENCE, SQUARE_ROOTS, LOGS),
    2: (PRESENCE, SQUARE_ROOTS, ROOTS),
    3: (PRESENCE, SQUARE_ROOTS, LOGS, ROOTS),
}
# Scaled values are already logarithms or the like, and have no zeros.
SCALED, BENT_SCALED = View("relative", damping=1), View("relative", pieces=3)
PENALTIES, FOCUSED_PENALTIES, THRESHOLD_PENALTIES = (0.1, 0.3, 1, 3, 10, 30), (1, 3, 6), (0.3, 1, 3)
# Held-out log-likelihoods are divided by this before they weigh the views, as they are noisy.
TEMPERATURE = 3
# For new studies, the temperature and the focused ridges' penalties are this many times larger: a few held-out studies
# are noisier evidence than their samples suggest, and fine contrasts don't carry over.
CAUTION = 3
# A focused ridge's slope in a typical cohort, by number of outputs. A small cohort often underrates it.
USUAL_SLOPES = {1: 1, 2: 6, 3: 4, 4: 4}
# The share of their weight that the focused ridges keep, by number of outputs. With five classes or more they keep
# none, as most taxa then tell some class apart.
FOCUS_SHARES = {1: 1 / 2, 2: 1, 3: 1 / 2, 4: 1 / 3}
# Picking out the telling taxa takes samples. With this many, the focused ridge has half its full weight.
HALF_FOCUSED = 200
# Thresholds steady a small cohort's fit, and one for new studies. Within one study they fade out by this many samples.
STEPS, MAX_FOR_THRESHOLDS = 8, 500
# A table with more non-zero cells than this gets fewer thresholds for each taxon.
AMPLE_CELLS = 100_000


class Component(NamedTuple):
    """Some members, their calibrated offset, and their logits without it for the samples that inner folds left out."""

    members: list[Member]
    offset: np.ndarray
    held_out: np.ndarray


def fit_ensemble(
    training: TrainingSet, settings: Mapping[str, Any], rng: np.random.Generator, watched: TrainingSet | None
) -> Fit:
    """Fit each member, calibrate it on subjects that it didn't see, and average their log-odds."""
    target, k = training.target, training.target.outputs
    table, filters = training.table, (settings["min_prevalence"], settings["min_abundance"])
    kind, is_relative = table.kind, table.kind.is_relative
    kept, profiles, bendable = table.derived("profiles", filters, lambda: _profiles(training, settings))
    chosen, finest = (VIEWS[min(k, 3)], ROOTS) if is_relative else ((BENT_SCALED, SCALED), SCALED)
    centre, spread = target.scale(training.y)
    problem = Problem.of(training, rng)
    calibrate = calibrator(training, problem.held)
    is_for_new_studies = problem.studies is not None
    caution = CAUTION if is_for_new_studies else 1
    temperature = caution * TEMPERATURE

    def inputs(view: View) -> Inputs:
        return table.derived(
            repr(view), filters, lambda: Inputs.of(profiles if view is finest else bendable, view)
        )

    def focused(seen: Inputs | Thresholds, penalties: tuple[float, ...], focus: int) -> Component:
        path = ridge_path(seen.x, problem, [caution * penalty for penalty in penalties], focus)
        return _focused(seen, path, calibrate, USUAL_SLOPES[k], temperature)

    parts = [(1.0, _views(list(map(inputs, chosen)), problem, calibrate, temperature))]
    share, n = FOCUS_SHARES.get(k, 0), len(training.y)
    if weight := settings["focused_weight"] * share * n / (n + HALF_FOCUSED):
        parts.append((weight, focused(inputs(finest), FOCUSED_PENALTIES, focus=2 if k == 2 else 1)))
    fading = 1 if is_for_new_studies else max(1 - n / MAX_FOR_THRESHOLDS, 0)
    weight = settings["threshold_weight"] * share * fading
    steps = min(STEPS, max(STEPS * AMPLE_CELLS // max(profiles.abundances.nnz, 1), 2))
    cut = partial(Thresholds.of, bendable, steps, kind.cuts_per_doubling)
    if weight and (thresholds := table.derived("thresholds", filters, cut)).used.any():
        parts.append((weight, focused(thresholds, THRESHOLD_PENALTIES, focus=1)))
    scale = spread / sum(weight for weight, _ in parts)
    members = tuple(member.within(kept, weight * scale) for weight, part in parts for member in part.members)
    offset = centre + scale * np.sum([weight * part.offset for weight, part in parts], axis=0)
    held_out = np.full((len(training.real().y), k), np.nan)
    held_out[problem.held] = offset + scale * widen(
        np.sum([weight * part.held_out for weight, part in parts], axis=0), k
    )
    if (
        is_relative
        and is_for_new_studies
        and (pools := pooled_markers(profiles, target.matrix(training.y), problem))
    ):
        members += (pools.within(kept),)
    return Fit(Ensemble(members, offset), held_out=held_out)


def _profiles(training: TrainingSet, settings: Mapping[str, Any]) -> tuple[Transform, Profiles, Profiles]:
    """The filter, the profiles that pass it, and those for the members that are no straight lines.

    A missing cell stands at the mean. A line gives that no weight, but a curve could learn whose cells are missing,
    so for curves the features with missing cells are blank.
    """
    kept, table = learn_transform(training, settings), training.table
    values = kept.apply(table.values)
    if table.kind.is_relative:
        profiles = Profiles.of(values, [table.lineages[j] for j in kept.columns], kept.floor)
        return kept, profiles, profiles
    return (
        kept,
        Profiles.of(values, (), kept.floor),
        Profiles.of(values * as_deviations(values).all(axis=0), (), 1.0),
    )


def _views(
    inputs: Sequence[Inputs], problem: Problem, calibrate: Calibrator, temperature: float
) -> Component:
    """Weigh every view and penalty by its held-out likelihood, then calibrate the blend."""
    paths = [ridge_path(seen.x, problem, PENALTIES) for seen in inputs]
    held_out = np.concatenate([path.held_out for path in paths])
    alone = calibrate(held_out)
    weights = softmax(alone.likelihood / temperature) * alone.slope
    blended = np.tensordot(weights, held_out, 1)
    blend = calibrate(blended[None])
    members = [
        seen.member(np.tensordot(own, path.coefficients, 1), own @ path.intercepts, float(blend.slope[0]))
        for seen, path, own in zip(inputs, paths, weights.reshape(len(paths), -1), strict=True)
    ]
    return Component(members, blend.offset[0], blend.slope[0] * blended)


def _focused(
    seen: Inputs | Thresholds, path: Path, calibrate: Calibrator, usual: float, temperature: float
) -> Component:
    """Weigh the penalties by their held-out likelihood. A slope below the `usual` one is raised halfway to it."""
    fitted = calibrate(path.held_out)
    chance = softmax(fitted.likelihood / temperature)
    weights = chance * np.maximum(fitted.slope, (fitted.slope + usual) / 2)
    member = seen.member(np.tensordot(weights, path.coefficients, 1), weights @ path.intercepts, 1)
    return Component([member], chance @ fitted.offset, np.tensordot(weights, path.held_out, 1))


def _max_present(table: FeatureSet) -> float:
    """Where a sample has many thousand shares, they are of gene families, and a draw of those predicts as well."""
    return np.clip(4_000 * table.values.shape[0], 1e6, 6e6) if table.kind.is_relative else 6e6


ENSEMBLE = Learner(
    "an average of ridge regressions on several transforms of the features, weighted by inner validation",
    fit_ensemble,
    defaults={"min_prevalence": 0.0, "min_abundance": 0.0, "focused_weight": 2.0, "threshold_weight": 0.75},
    max_present=_max_present,
    side_by_side=False,
    draw=lambda rng: {
        "min_prevalence": float(rng.choice([0, 0.02, 0.05, 0.1, 0.2])),
        "focused_weight": float(rng.choice([0, 1, 2, 6])),
        "threshold_weight": float(rng.choice([0, 0.75, 2])),
    },
)
