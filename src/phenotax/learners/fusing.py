"""Fitting several tables: each by itself, and then their weights or all of them side by side."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from phenotax.data.table import dense
from phenotax.data.target import Classes, softmax
from phenotax.learners.calibration import calibration_of
from phenotax.learners.contract import Fit
from phenotax.learners.examples import Examples
from phenotax.learners.inner import out_of_fold
from phenotax.model.fusion import Fusion, Weighing, has_data, sample_weights
from phenotax.model.mix import Mix

Fitter = Callable[[Examples, np.random.Generator, Examples | None], Fit]
# A table with fewer training samples than this is not fitted, and gives neutral scores.
FEWEST = 4
# The weights are the mean of this many candidates, each counted by how well it predicts the held-out samples.
CANDIDATES, MOST_WEIGHED = 400, 1000
# Held-out log-likelihoods are divided by this, since each table's own fit was tuned on the same samples.
TEMPERATURE = 2
# The chance, before any evidence, that the first table or another adds nothing.
IDLE_FIRST, IDLE_OTHER = 0.2, 0.7
LEAST_WEIGHT = 1e-3
# Twice the log-likelihood that a fitted slope gains by chance once in twenty times.
CHANCE_EVIDENCE = 3.84
DRAWN = 300


def fit_tables(
    fit: Fitter, side_by_side: bool, examples: Examples, rng: np.random.Generator, validation: Examples | None
) -> Fit:
    """Fit each table to the samples that have it. Settings and history are the joint fit's, or the first table's."""
    tables = examples.each()
    present = np.column_stack([has_data(table.shares) for table in tables])
    watched: list[Examples | None] = [None] * len(tables) if validation is None else [*validation.each()]
    seed = rng.integers(2**63)  # With one seed, the tables' inner folds are the same.

    def fit_part(part: Examples, has: np.ndarray, watch: Examples | None) -> Fit | None:
        own = _complete(part)
        if len(own.y) < FEWEST or len(own.target.seen(own.y)) < own.target.outputs:
            return None
        watch = watch and _complete(watch)
        fitted = fit(own, np.random.default_rng(seed), watch if watch and len(watch.y) else None)
        if side_by_side and present.all():  # There is nothing to weigh or to centre.
            return fitted
        if (held_out := fitted.held_out) is None:
            held_out = out_of_fold(lambda some: fit(some, rng, None), own, np.random.default_rng(seed))
        if not present.all() and (known := np.isfinite(held_out[:, 0])).any():
            centre, slope, offset, trust = _calibration_for_all(held_out[known], own.y[known], examples)
            level = trust * centre + (1 - trust) * _level_without_signal(_mix_of(fitted), own, rng)
            fitted = replace(fitted, mix=fitted.mix.rescaled(level, slope, offset))
            held_out = (held_out - centre) * slope + offset
        everyone = np.full((len(has), held_out.shape[1]), np.nan)
        everyone[has] = held_out
        return replace(fitted, held_out=everyone)

    neutral = _neutral(examples)
    fits = [fit_part(*each) or Fit(Mix((), neutral)) for each in zip(tables, present.T, watched, strict=True)]
    if side_by_side:
        joint = fit_part(examples, np.asarray(present.all(axis=1)), validation)
        weighing = Weighing(np.full(len(fits), 1 / len(fits)), neutral, _mix_of(joint) if joint else None)
    else:
        joint, weighing = None, Weighing(_weights(fits, present, examples, rng), neutral)
    fusion = Fusion(tuple(map(_mix_of, fits)), tuple(len(table.features) for table in tables), weighing)
    shown = joint or next((one for one in fits if one.settings), fits[0])
    return Fit(fusion, shown.settings, shown.history, shown.trials)


def _mix_of(fit: Fit) -> Mix:
    assert isinstance(fit.mix, Mix)
    return fit.mix


def _complete(examples: Examples) -> Examples:
    """The samples that have every table of these examples."""
    has = np.all([has_data(examples.shares[:, span]) for span in examples.spans()], axis=0)
    return examples if has.all() else examples.take(np.flatnonzero(has))


def _neutral(examples: Examples) -> np.ndarray:
    return (
        np.log(examples.prior()) if isinstance(examples.target, Classes) else examples.y.mean(keepdims=True)
    )


def _calibration_for_all(
    scores: np.ndarray, y: np.ndarray, everyone: Examples
) -> tuple[np.ndarray, float, np.ndarray, float]:
    """The rescaling that calibrates a table's held-out scores as if every sample had that table.

    A table that mostly controls have would otherwise lean toward them, and having it would give the label away.
    Last comes how far the scores can be trusted to hold a signal, from 0 to 1.
    """
    neutral = _neutral(everyone)
    if isinstance(everyone.target, Classes):
        if len(sizes := np.bincount(y)) < len(neutral) or not sizes.all():
            return scores.mean(axis=0), 1.0, neutral, 0
        centre, slope, offset = calibration_of(scores, y)
        # Scores with a signal rightly average toward the class that most of their samples are of. One that chance
        # could have given must not move them.
        chances = softmax((scores - centre) * slope + offset)[np.arange(len(y)), y]
        trust = _trust(2 * np.log(chances * len(y) / sizes[y]).sum())
        return centre, slope, neutral + trust * (offset - np.log(sizes / len(y))), trust
    values, labels = scores[:, 0] - scores.mean(), y - y.mean()
    slope = max(float(values @ labels / (values @ values + 1e-12)), 0.01)
    explained = min(slope**2 * values.var() / (labels.var() + 1e-12), 1)
    offset = y.mean() + (1 - explained) * (neutral - y.mean())
    return scores.mean(axis=0), slope, offset, _trust(len(y) * explained)


def _trust(evidence: float) -> float:
    return 1 - CHANCE_EVIDENCE / max(evidence, CHANCE_EVIDENCE)


def _level_without_signal(mix: Mix, examples: Examples, rng: np.random.Generator) -> np.ndarray:
    """The mean score of samples that are drawn feature by feature.

    Inner fits had fewer samples, so their level can differ from this fit's by more than weak scores vary.
    """
    n, width = examples.shares.shape
    drawn = rng.integers(n, size=(DRAWN, width))
    return mix.scores(np.take_along_axis(dense(examples.shares), drawn, axis=0)).mean(axis=0)


def _weights(
    fits: list[Fit], present: np.ndarray, examples: Examples, rng: np.random.Generator
) -> np.ndarray:
    """The posterior mean of the tables' weights. Picking the best would follow the noise of a small cohort."""
    neutral = _neutral(examples)
    nothing = np.tile(neutral, (len(present), 1))
    held_out = np.stack([nothing if fit.held_out is None else fit.held_out for fit in fits], axis=1) - neutral
    # In a large cohort, a learner leaves only some of the samples out.
    present = present & np.isfinite(held_out[:, :, 0])
    rows = rng.permutation(np.flatnonzero(present.sum(axis=1) > 1))[:MOST_WEIGHED]
    candidates = _candidates(len(fits), rng)
    scores = neutral + np.einsum(
        "cit,itk->cik", sample_weights(candidates, present[rows]), np.nan_to_num(held_out[rows])
    )
    y, counts = examples.y[rows], examples.subject_weights()[rows]
    if isinstance(examples.target, Classes):
        likelihood = np.log(softmax(scores)[:, np.arange(len(y)), y] + 1e-3) @ counts
    else:
        likelihood = -counts.sum() / 2 * np.log((scores[:, :, 0] - y) ** 2 @ counts + 1e-12)
    return np.maximum(softmax(likelihood / TEMPERATURE) @ candidates, LEAST_WEIGHT)


def _candidates(tables: int, rng: np.random.Generator) -> np.ndarray:
    """Weights drawn from the prior: a table may add nothing, or anything up to its whole score."""
    idle = np.array([IDLE_FIRST, *[IDLE_OTHER] * (tables - 1)])
    weights = rng.uniform(0.2, 1.1, (CANDIDATES, tables)) * (rng.random((CANDIDATES, tables)) > idle)
    return np.maximum(weights[weights.any(axis=1)], LEAST_WEIGHT)
