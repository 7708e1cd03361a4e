"""Fitting a cohort's tables: each by itself, and then their weights or all of them side by side."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from phenotax.data.matrices import dense
from phenotax.data.target import softmax
from phenotax.learners.calibration import calibration_of
from phenotax.learners.contract import Fit
from phenotax.learners.inner import out_of_fold
from phenotax.learners.training_set import TrainingSet
from phenotax.model.ensemble import Ensemble
from phenotax.model.fusion import Fusion, Weighting, has_data, sample_weights

Fitter = Callable[[TrainingSet, np.random.Generator, TrainingSet | None], Fit[Ensemble]]
# A table with fewer training samples than this is not fitted, and gives neutral logits.
MINIMUM = 4
# The weights are the mean of this many candidates, each counted by how well it predicts the held-out samples.
CANDIDATES, MAX_WEIGHED = 400, 1000
# Held-out log-likelihoods are divided by this, since each table's own fit was tuned on the same samples.
TEMPERATURE = 2
# The chance, before any evidence, that the first table or another adds nothing.
IDLE_FIRST, IDLE_OTHER = 0.2, 0.7
MIN_WEIGHT = 1e-3
# Twice the log-likelihood that a fitted slope gains by chance once in twenty times.
CHANCE_EVIDENCE = 3.84
DRAWN = 300


def fit_tables(
    fit: Fitter,
    side_by_side: bool,
    training: TrainingSet,
    rng: np.random.Generator,
    validation: TrainingSet | None,
) -> Fit[Fusion]:
    """Fit each table to the samples that have it. Settings and history are the joint fit's, or the first table's."""
    tables, neutral = training.apart(), training.neutral()
    widths = tuple(len(one.table.features) for one in tables)
    if len(tables) == 1:
        only = fit(training, rng, validation)
        return Fit(Fusion.of_one(only.model, widths[0], neutral), only.settings, only.history, only.trials)
    present = np.column_stack([has_data(table.profiles) for table in tables])
    watched: list[TrainingSet | None] = [None] * len(tables) if validation is None else [*validation.apart()]
    seed = rng.integers(2**63)  # With one seed, the tables' inner folds are the same.

    def fit_part(part: TrainingSet, has: np.ndarray, watch: TrainingSet | None) -> Fit | None:
        own = part.complete()
        if len(own.y) < MINIMUM or len(own.target.seen(own.y)) < own.target.outputs:
            return None
        watch = watch and watch.complete()
        fitted = fit(own, np.random.default_rng(seed), watch if watch and len(watch.y) else None)
        if side_by_side and present.all():  # There is nothing to weigh or to centre.
            return fitted
        if (held_out := fitted.held_out) is None:
            held_out = out_of_fold(lambda some: fit(some, rng, None), own, np.random.default_rng(seed))
        if not present.all() and (known := np.isfinite(held_out[:, 0])).any():
            centre, slope, offset, trust = _calibration_for_all(held_out[known], own.y[known], training)
            level = trust * centre + (1 - trust) * _level_without_signal(fitted.model, own, rng)
            fitted = replace(fitted, model=fitted.model.rescaled(level, slope, offset))
            held_out = (held_out - centre) * slope + offset
        everyone = np.full((len(has), held_out.shape[1]), np.nan)
        everyone[has] = held_out
        return replace(fitted, held_out=everyone)

    fits = [
        fit_part(*each) or Fit(Ensemble((), neutral)) for each in zip(tables, present.T, watched, strict=True)
    ]
    if side_by_side:
        joint = fit_part(training, np.asarray(present.all(axis=1)), validation)
        weighting = Weighting(np.full(len(fits), 1 / len(fits)), neutral, joint.model if joint else None)
    else:
        joint, weighting = None, Weighting(_weights(fits, present, training, rng), neutral)
    fusion = Fusion(tuple(one.model for one in fits), widths, weighting)
    shown = joint or next((one for one in fits if one.settings), fits[0])
    return Fit(fusion, shown.settings, shown.history, shown.trials)


def _calibration_for_all(
    logits: np.ndarray, y: np.ndarray, everyone: TrainingSet
) -> tuple[np.ndarray, float, np.ndarray, float]:
    """The rescaling that calibrates a table's held-out logits as if every sample had that table.

    A table that mostly controls have would otherwise lean toward them, and having it would give the label away.
    Last comes how far the logits can be trusted to hold a signal, from 0 to 1.
    """
    neutral = everyone.neutral()
    if everyone.target.classes:
        if len(sizes := np.bincount(y)) < len(neutral) or not sizes.all():
            return logits.mean(axis=0), 1.0, neutral, 0
        centre, slope, offset = calibration_of(logits, y)
        # Scores with a signal rightly average toward the class that most of their samples are of. One that chance
        # could have given must not move them.
        chances = softmax((logits - centre) * slope + offset)[np.arange(len(y)), y]
        trust = _trust(2 * np.log(chances * len(y) / sizes[y]).sum())
        return centre, slope, neutral + trust * (offset - np.log(sizes / len(y))), trust
    values, labels = logits[:, 0] - logits.mean(), y - y.mean()
    slope = max(float(values @ labels / (values @ values + 1e-12)), 0.01)
    explained = min(slope**2 * values.var() / (labels.var() + 1e-12), 1)
    offset = y.mean() + (1 - explained) * (neutral - y.mean())
    return logits.mean(axis=0), slope, offset, _trust(len(y) * explained)


def _trust(evidence: float) -> float:
    return 1 - CHANCE_EVIDENCE / max(evidence, CHANCE_EVIDENCE)


def _level_without_signal(ensemble: Ensemble, training: TrainingSet, rng: np.random.Generator) -> np.ndarray:
    """The mean score of samples that are drawn feature by feature.

    Inner fits had fewer samples, so their level can differ from this fit's by more than weak scores vary.
    """
    n, width = training.profiles.shape
    drawn = rng.integers(n, size=(DRAWN, width))
    return ensemble.logits(np.take_along_axis(dense(training.profiles), drawn, axis=0)).mean(axis=0)


def _weights(
    fits: list[Fit], present: np.ndarray, training: TrainingSet, rng: np.random.Generator
) -> np.ndarray:
    """The posterior mean of the tables' weights. Picking the best would follow the noise of a small cohort."""
    neutral = training.neutral()
    nothing = np.tile(neutral, (len(present), 1))
    held_out = np.stack([nothing if fit.held_out is None else fit.held_out for fit in fits], axis=1) - neutral
    # In a large cohort, a learner leaves only some of the samples out.
    present = present & np.isfinite(held_out[:, :, 0])
    rows = rng.permutation(np.flatnonzero(present.sum(axis=1) > 1))[:MAX_WEIGHED]
    candidates = _candidates(len(fits), rng)
    logits = neutral + np.einsum(
        "cit,itk->cik", sample_weights(candidates, present[rows]), np.nan_to_num(held_out[rows])
    )
    likelihood = training.target.log_likelihood(logits, training.y[rows], training.subject_weights()[rows])
    return np.maximum(softmax(likelihood / TEMPERATURE) @ candidates, MIN_WEIGHT)


def _candidates(tables: int, rng: np.random.Generator) -> np.ndarray:
    """Weights drawn from the prior: a table may add nothing, or anything up to its whole score."""
    idle = np.array([IDLE_FIRST, *[IDLE_OTHER] * (tables - 1)])
    weights = rng.uniform(0.2, 1.1, (CANDIDATES, tables)) * (rng.random((CANDIDATES, tables)) > idle)
    return np.maximum(weights[weights.any(axis=1)], MIN_WEIGHT)
