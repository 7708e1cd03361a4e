"""One fit and its test: the task that runs alike in a thread and on a cluster."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from phenotax.design.lookalikes import link_profiles, table_to_compare
from phenotax.design.plan import Split
from phenotax.errors import InputError
from phenotax.learners.adjusting import learn_adjustment
from phenotax.learners.genus_model import by_genus
from phenotax.learners.method import Method
from phenotax.learners.preparing import as_prepared, prepare
from phenotax.learners.threshold import weights_for
from phenotax.learners.training_set import TrainingSet
from phenotax.model.fitted import FittedModel
from phenotax.model.fusion import Fusion, has_data
from phenotax.model.predictors.network import Network
from phenotax.options import PANEL
from phenotax.run.final import final_genus_model, final_model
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
        shuffles: (shuffles, samples) labels to use in turn, in place of the true ones.
        specificity: Set the threshold for this, on the logits that the model is to give.
        adjusted: Whether those scores are the ones that take the covariates in.
        others: Further samples to score, with the model that would be saved.
    """

    method: Method
    seed: int
    split: Split | None = None
    regroup: bool = False
    covariates: bool = False
    explain: bool = False
    shuffles: np.ndarray | None = None
    specificity: float | None = None
    adjusted: bool = False
    others: TrainingSet | None = None

    @property
    def fits(self) -> int:
        return 1 if self.shuffles is None else len(self.shuffles)


@dataclass(frozen=True, eq=False)
class Fold:
    """What a task gives.

    Attributes:
        microbiome: The answers for the test samples, from their profiles. `covariates` has those from the
            covariates alone, and `both` those from the two together.
        chosen: For a panel, the positions of its taxa in the cohort's table.
        hidden: For a network, the test samples' values in its last hidden layer.
        alone: With several tables, each one's own answers. `table_weights` has any weights that they were given.
        shuffled: What each of a task's shuffles gave.
    """

    decision_weights: np.ndarray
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
    others: np.ndarray | None = None
    shuffled: tuple["Fold", ...] = ()


def run_task(cohort: TrainingSet, task: Task) -> Fold:
    """Fit and test. Everything is learned from the training samples, and the seed decides the rest."""
    everyone, split = np.arange(len(cohort.y)), task.split
    train, test = (split.train, split.test) if split else (everyone, everyone[:0])
    training, tested = cohort.take(train), cohort.take(test)
    if task.shuffles is None:
        return _fit_and_test(cohort, task, training, tested)
    folds = (
        _fit_and_test(replace(cohort, y=y), task, replace(training, y=y[train]), tested)
        for y in task.shuffles
    )
    return Fold(
        np.empty(0),
        shuffled=tuple(Fold(one.decision_weights, one.microbiome, both=one.both) for one in folds),
    )


def _fit_and_test(cohort: TrainingSet, task: Task, training: TrainingSet, tested: TrainingSet) -> Fold:
    split, method, target = task.split, task.method, cohort.target
    rng = np.random.default_rng([task.seed, zlib.crc32((split.name if split else FINAL).encode())])
    weights, seen = target.decision_weights(training.y), target.seen(training.y)
    prepared = prepare(training, method.learner.max_present)
    starts = (span.start for span in cohort.spans())
    columns = np.concatenate(
        [start + one.columns for start, one in zip(starts, prepared.values(), strict=True)]
    )
    training = as_prepared(training, prepared).with_classes(seen)

    def probabilities(logits: np.ndarray) -> np.ndarray:
        full = np.repeat(logits.min(axis=1, keepdims=True) - UNSEEN, target.outputs, axis=1)
        full[:, seen] = logits
        return target.probabilities(full)

    if split and training.has_one_class:  # Shuffled labels can leave one class to train on.
        flat = probabilities(np.zeros((len(split.test), 1)))
        others = probabilities(np.zeros((len(task.others.y), 1))) if task.others else None
        return Fold(weights, flat, flat, flat, alone=(flat,) * len(cohort.tables), others=others)
    if task.regroup:
        training = _regrouped(training)
    watched = None
    if split and split.validation is not None:
        watched = as_prepared(cohort.take(split.validation), prepared).with_classes(seen)
    fit = method.fit(training, rng, watched if watched and len(watched.y) else None)
    fusion, both = fit.model, None
    if task.covariates or task.specificity:
        inner = method.inner_scores(training, rng)
        both = learn_adjustment(inner, training) if task.covariates else None
        if task.specificity:
            inner = both.apply(inner, training.covariates) if both and task.adjusted else inner
            weights = weights_for(task.specificity, inner, training)
    fold = Fold(weights, settings=fit.settings, history=fit.history, trials=fit.trials)
    if method.model == PANEL:
        fold = replace(fold, chosen=columns[fusion.ensembles[0].members[0].transform.columns])
    if not method.learner.side_by_side:
        fold = replace(fold, table_weights=fusion.weighting.weights)

    if split is None:
        model = final_model(training, fusion, prepared, weights, both)
        if method.model != PANEL and (genera := by_genus(training)):
            model = replace(model, genus_model=final_genus_model(genera, weights, task.specificity, rng))
        return replace(fold, model=model)

    tested = as_prepared(tested, prepared)
    logits = fusion.logits(tested.profiles)
    if not np.isfinite(logits).all():
        raise InputError(f"{method.name} diverged in split {split.name!r}. Lower --learning-rate.")
    fold = replace(fold, microbiome=probabilities(logits))
    if len(cohort.tables) > 1:
        fold = replace(fold, alone=tuple(map(probabilities, fusion.alone(tested.profiles))))
    if both:
        covariates_only = learn_adjustment(np.empty((len(training.y), 0)), training)
        alone = covariates_only.apply(logits[:, :0], tested.covariates)
        fold = replace(
            fold, covariates=probabilities(alone), both=probabilities(both.apply(logits, tested.covariates))
        )
    if task.others:
        logits = fusion.logits(as_prepared(task.others, prepared).profiles)
        logits = both.apply(logits, task.others.covariates) if both and task.adjusted else logits
        fold = replace(fold, others=probabilities(logits))
    if task.explain:
        effects = measure_effects(fusion, training, tested, columns, seen)
        fold = replace(fold, effects=effects, hidden=_hidden(fusion, tested.profiles))
    return fold


def _regrouped(training: TrainingSet) -> TrainingSet:
    """The samples with the look-alikes among them as subjects."""
    tables = [table.values for table in training.tables.values()]
    telling = tables[table_to_compare([has_data(values).sum() for values in tables])]
    return replace(training, groups=link_profiles(telling))


def _hidden(fusion: Fusion, abundances: np.ndarray) -> np.ndarray | None:
    """The samples in the last hidden layer, if one network scores them all."""
    ensemble, _ = fusion.parts()[-1]
    is_whole = len(fusion.ensembles) == 1 or (fusion.weighting.joint and fusion.present(abundances).all())
    if (
        not is_whole
        or len(ensemble.members) != 1
        or not isinstance(network := ensemble.members[0].predictor, Network)
    ):
        return None
    return network.hidden(ensemble.members[0].transform.apply(abundances))
