"""The default model: ridge regressions on several views, one that stresses telling taxa, and trees."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from phenotax.data.target import Number, softmax
from phenotax.learners.calibration import Calibration, fit_slopes
from phenotax.learners.contract import Examples, Fit, Learner, learn_transform
from phenotax.learners.ensemble.boosted import boosted_trees
from phenotax.learners.ensemble.ridge import Problem, ridge_path
from phenotax.learners.ensemble.views import Inputs, Profiles, View
from phenotax.model.mix import Member, Mix

# Presence and fourth roots suit shotgun disease cohorts; square roots and logs suit 16S sites and subjects.
FOCUSED = View("unit-root4", pieces=2, clades=True, damping=1)
VIEWS = (View("presence"), FOCUSED, View("sqrt", pieces=3), View("unit-log"))
PENALTIES = (0.1, 0.3, 1, 3, 10, 30)
# Held-out log-likelihoods are divided by this before they weigh the views, as they are noisy.
TEMPERATURE = 3
FOCUSED_PENALTIES = (1, 3, 6)
# The focused ridge's slope in a typical cohort, by number of outputs. A small cohort often underrates it.
USUAL_SLOPES = {1: 1, 2: 6, 3: 4, 4: 4}
# With more classes, most taxa tell some class apart and each class has few samples, so only the views help.
MOST_CLASSES_FOR_ALL = 4
# Trees need many subjects: with this many they get half their weight.
HALF_TREES = 250
LEAST_SLOPE = 0.2

Calibrator = Callable[[np.ndarray], Calibration]


def fit_ensemble(
    examples: Examples, settings: Mapping[str, Any], rng: np.random.Generator, watched: Examples | None
) -> Fit:
    """Fit each member, calibrate it on subjects that it didn't see, and average their log-odds."""
    target, y, k = examples.target, examples.y, examples.target.outputs
    numeric = isinstance(target, Number)
    kept = learn_transform(examples, settings)
    profiles = Profiles.of(
        kept.apply(examples.shares), [examples.lineages[j] for j in kept.columns], kept.floor
    )
    focused = Inputs.of(profiles, FOCUSED)
    centre, spread = target.scale(y)
    y = (y - centre) / spread if numeric else y
    problem = Problem.of(examples, target.contrasts(y), rng)
    weights, held = examples.subject_weights(), problem.held
    prior = np.zeros(0) if numeric else np.bincount(y, weights) / weights.sum()
    calibrate = partial(fit_slopes, y=y[held], weights=weights[held], prior=prior, least=LEAST_SLOPE)

    # For a numeric label, the focused ridge's view adds nothing when it is also used unweighted.
    views = (
        focused if v is FOCUSED else Inputs.of(profiles, v) for v in VIEWS if not (numeric and v is FOCUSED)
    )
    parts = [(1.0, *_views(views, problem, calibrate))]
    if k <= MOST_CLASSES_FOR_ALL:
        share = 1 / max(k - 1, 1)
        if weight := settings["focused_weight"] * share:
            parts.append((weight, *_focused(focused, problem, calibrate, USUAL_SLOPES[k])))
        if weight := settings["tree_weight"] * share * weights.sum() / (weights.sum() + HALF_TREES):
            parts.append((weight, [boosted_trees(profiles, examples, y, rng)], np.zeros(k)))
    scale = spread / sum(weight for weight, _, _ in parts)
    members = tuple(
        Member(member.transform.within(kept), member.predictor, member.weight * weight * scale)
        for weight, part, _ in parts
        for member in part
    )
    offset = np.sum([weight * offset for weight, _, offset in parts], axis=0)
    return Fit(Mix(members, centre + scale * offset))


def _views(
    views: Iterable[Inputs], problem: Problem, calibrate: Calibrator
) -> tuple[list[Member], np.ndarray]:
    """Weigh every view and penalty by its held-out likelihood, then calibrate the blend."""
    inputs, paths = [], []
    for seen in views:
        paths.append(ridge_path(seen.x, problem, PENALTIES))
        inputs.append(replace(seen, x=seen.x[:, :0]))  # Only one view's matrix is in memory at a time.
    held_out = np.concatenate([path.held_out for path in paths])
    alone = calibrate(held_out)
    weights = softmax(alone.likelihood / TEMPERATURE) * alone.slope
    blend = calibrate(np.tensordot(weights, held_out, 1)[None])
    members = [
        seen.member(np.tensordot(own, path.coefficients, 1), own @ path.intercepts, float(blend.slope[0]))
        for seen, path, own in zip(inputs, paths, weights.reshape(len(paths), -1), strict=True)
    ]
    return members, blend.offset[0]


def _focused(
    seen: Inputs, problem: Problem, calibrate: Calibrator, usual: float
) -> tuple[list[Member], np.ndarray]:
    path = ridge_path(seen.x, problem, FOCUSED_PENALTIES, weighted=True)
    fitted = calibrate(path.held_out)
    chance = softmax(fitted.likelihood / TEMPERATURE)
    weights = chance * np.maximum(fitted.slope, (fitted.slope + usual) / 2)
    member = seen.member(np.tensordot(weights, path.coefficients, 1), weights @ path.intercepts, 1)
    return [member], chance @ fitted.offset


ENSEMBLE = Learner(
    "a calibrated average of ridge regressions on several transforms of relative abundance",
    fit_ensemble,
    defaults={"min_prevalence": 0.0, "min_abundance": 0.0, "focused_weight": 1.0, "tree_weight": 1.0},
    most_present=6_000_000,
    draw=lambda rng: {
        "min_prevalence": float(rng.choice([0, 0.02, 0.05, 0.1, 0.2])),
        "focused_weight": float(rng.choice([0, 0.5, 1, 3])),
        "tree_weight": float(rng.choice([0, 0.5, 1, 3])),
    },
)
