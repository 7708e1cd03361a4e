"""One fit and its test: the task that runs alike in a thread and on a cluster."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from phenotax.design.lookalikes import link_profiles, table_to_compare
from phenotax.design.plan import Split
from phenotax.errors import InputError
from phenotax.learners.adjusting import learn_adjustment
from phenotax.learners.companion import by_genus
from phenotax.learners.examples import Examples
from phenotax.learners.method import Method
from phenotax.learners.preparing import Preparation
from phenotax.learners.threshold import weights_for
from phenotax.model.fitted import FittedModel
from phenotax.model.fusion import Fusion, has_data
from phenotax.model.mix import Mix
from phenotax.model.predictors.network import Network
from phenotax.options import PANEL
from phenotax.run.final import final_companion, final_model
from phenotax.scoring.importance import Effects, measure_effects

# The log-odds, below the least likely known class, of a class that training never saw.
UNSEEN = 10.0
FINAL = "all"


@dataclass(frozen=True, eq=False)
class Task:
    """A method to fit on a split's training samples. With no split it fits them all, and gives the model.

    Attributes:
        regroup: Look for repeated subjects among the training samples alone. Groups that were found in the whole
            cohort's profiles would let test samples shape the inner validation.
        covariates: Also fit the covariates, alone and beside the microbiome.
        explain: Also measure each feature's effect on the test samples.
        labels: Shuffled labels to use in place of the true ones.
        specificity: Set the threshold for this, on the scores that the model is to give.
        adjusted: Whether those scores are the ones that take the covariates in.
    """

    method: Method
    seed: int
    split: Split | None = None
    regroup: bool = False
    covariates: bool = False
    explain: bool = False
    labels: np.ndarray | None = None
    specificity: float | None = None
    adjusted: bool = False


@dataclass(frozen=True, eq=False)
class Fold:
    """What a task gives.

    Attributes:
        microbiome: The answers for the test samples, from their profiles. `covariates` has those from the
            covariates alone, and `both` those from the two together.
        chosen: For a panel, the positions of its taxa in the cohort's table.
        hidden: For a network, the test samples' values in its last hidden layer.
        alone: With several tables, each one's own answers. `table_weights` has any weights that they were given.
    """

    call_weights: np.ndarray
    microbiome: np.ndarray | None = None
    covariates: np.ndarray | None = None
    both: np.ndarray | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)
    trials: list[dict[str, Any]] = field(default_factory=list)
    effects: Effects | None = None
    chosen: np.ndarray | None = None
    hidden: np.ndarray | None = None
    model: FittedModel | None = None
    alone: tuple[np.ndarray, ...] = ()
    table_weights: np.ndarray | None = None


def run_task(cohort: Examples, task: Task) -> Fold:
    """Fit and test. Everything is learned from the training samples, and the seed decides the rest."""
    cohort = cohort if task.labels is None else replace(cohort, y=task.labels)
    split, method, target = task.split, task.method, cohort.target
    rng = np.random.default_rng([task.seed, zlib.crc32((split.name if split else FINAL).encode())])
    training = cohort.take(split.train) if split else cohort
    weights, seen = target.call_weights(training.y), target.seen(training.y)
    prepared = Preparation.learn(training, method.learner.most_present)
    columns, training = prepared.columns, prepared.apply(training).with_classes(seen)

    def answers(scores: np.ndarray) -> np.ndarray:
        full = np.repeat(scores.min(axis=1, keepdims=True) - UNSEEN, target.outputs, axis=1)
        full[:, seen] = scores
        return target.answers(full)

    if split and training.has_one_class:  # Shuffled labels can leave one class to train on.
        flat = answers(np.zeros((len(split.test), 1)))
        return Fold(weights, flat, flat, flat, alone=(flat,) * len(cohort.parts))
    if task.regroup:
        tables = [table.shares for table in training.each()]
        telling = tables[table_to_compare([has_data(shares).sum() for shares in tables])]
        groups = link_profiles(telling, target.class_codes(training.y))
        training = replace(training, groups=groups)
    watched = None
    if split and split.validation is not None:
        watched = prepared.apply(cohort.take(split.validation)).with_classes(seen)
    fit = method.fit(training, rng, watched if watched and len(watched.y) else None)
    both = None
    if task.covariates or task.specificity:
        inner = method.inner_scores(training, rng)
        both = learn_adjustment(inner, training) if task.covariates else None
        if task.specificity:
            inner = both.apply(inner, training.covariates) if both and task.adjusted else inner
            weights = weights_for(task.specificity, inner, training)
    fold = Fold(weights, settings=fit.settings, history=fit.history, trials=fit.trials)
    if method.model == PANEL and isinstance(fit.mix, Mix):
        fold = replace(fold, chosen=columns[fit.mix.members[0].transform.columns])
    if isinstance(fit.mix, Fusion) and not method.learner.side_by_side:
        fold = replace(fold, table_weights=fit.mix.weighing.weights)
    if split is None:
        model = final_model(training, fit.mix, prepared.scalings, weights, both)
        if method.model != PANEL and (genera := by_genus(training)):
            model = replace(model, companion=final_companion(genera, weights, task.specificity, rng))
        return replace(fold, model=model)

    tested = prepared.apply(cohort.take(split.test))
    scores = fit.mix.scores(tested.shares)
    if not np.isfinite(scores).all():
        raise InputError(f"{method.name} diverged in split {split.name!r}. Lower --learning-rate.")
    fold = replace(fold, microbiome=answers(scores))
    if isinstance(fit.mix, Fusion):
        fold = replace(fold, alone=tuple(answers(one) for one in fit.mix.alone(tested.shares)))
    if both:
        covariates_only = learn_adjustment(np.empty((len(training.y), 0)), training)
        alone = covariates_only.apply(scores[:, :0], tested.covariates)
        fold = replace(fold, covariates=answers(alone), both=answers(both.apply(scores, tested.covariates)))
    if task.explain:
        effects = measure_effects(fit.mix, training, tested, columns, seen)
        fold = replace(fold, effects=effects, hidden=_hidden(fit.mix, tested.shares))
    return fold


def _hidden(mix: Mix | Fusion, shares: np.ndarray) -> np.ndarray | None:
    if isinstance(mix, Fusion):
        joint = mix.weighing.joint
        return _hidden(joint, shares) if joint and mix.present(shares).all() else None
    only, *others = mix.members
    if others or not isinstance(only.predictor, Network):
        return None
    return only.predictor.hidden(only.transform.apply(shares))
