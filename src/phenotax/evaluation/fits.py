"""One fit and its test: the task that runs alike in a thread and on a cluster."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from phenotax import learners
from phenotax.cohort import Cohort
from phenotax.errors import InputError
from phenotax.evaluation.importance import Effects, measure_effects
from phenotax.evaluation.lookalikes import link_profiles
from phenotax.evaluation.plan import Split
from phenotax.evaluation.subjects import Design
from phenotax.learners.base import Examples
from phenotax.model.adjustment import Adjustment
from phenotax.model.calls import answers, call_weights
from phenotax.model.explain import typical_inputs
from phenotax.model.guard import Guard
from phenotax.model.mix import Mix
from phenotax.model.model import Model
from phenotax.model.network import Network
from phenotax.ranks import read_totals
from phenotax.screening import screen
from phenotax.table import Matrix, dense
from phenotax.taxonomy import Lineage

# The log-odds, below the least likely known class, of a class that training never saw.
UNSEEN = 10.0
# The share of samples with look-alikes from which each fit looks for them among its own.
SEARCH_AGAIN = 0.1


@dataclass(frozen=True, eq=False)
class Data:
    """What all the tasks of a run share. It holds no sample IDs.

    Attributes:
        groups: Each sample's subject; None if each fit must find look-alikes among its own training samples,
            which keeps test profiles from shaping even the inner validation.
        studies: Each sample's study, if the model is meant for new studies.
        listings: How many times each sample's total counts a read.
    """

    shares: Matrix
    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    rank: str | None
    label: str
    classes: tuple[str, ...]
    y: np.ndarray
    groups: np.ndarray | None
    studies: np.ndarray | None
    depths: np.ndarray | None
    listings: np.ndarray
    covariates: pd.DataFrame

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        design: Design | None,
        studies: np.ndarray | None = None,
        covariates: Sequence[str] = (),
    ) -> "Data":
        """With no design, the subjects are unknown."""
        table, groups = cohort.table, None if design is None else design.groups
        if design and design.source == "profiles":
            # A few pairs hardly sway inner validation, so they aren't worth a search in every fit.
            alike = (np.bincount(design.groups)[design.groups] > 1).mean()
            groups = None if alike >= SEARCH_AGAIN else np.arange(len(cohort.y))
        totals, once = table.totals(), read_totals(table)
        return cls(
            table.shares(), table.features, table.lineages, table.rank, cohort.label, cohort.classes, cohort.y,
            groups=groups,
            studies=studies,
            depths=totals if table.unit == "counts" else None,
            listings=np.divide(totals, once, out=np.ones(len(once)), where=once > 0),
            covariates=cohort.metadata[list(covariates)].reset_index(drop=True),
        )  # fmt: skip


@dataclass(frozen=True, eq=False)
class Task:
    """A model to fit on a split's training samples. With no test samples, the model itself is wanted.

    Attributes:
        labels: Shuffled labels to use in place of the true ones.
        explain: Also measure each feature's effect on the test samples.
        covariates: Also fit the covariates, alone and beside the microbiome.
    """

    model: str
    settings: dict[str, Any]
    split: Split
    seed: int
    labels: np.ndarray | None = None
    explain: bool = False
    covariates: bool = False


@dataclass(frozen=True, eq=False)
class Fold:
    """What a task gives.

    Attributes:
        answers: For the test samples, from the microbiome; then, if asked, from covariates and from both.
    """

    answers: tuple[np.ndarray, ...]
    call_weights: np.ndarray
    settings: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)
    trials: list[dict[str, Any]] = field(default_factory=list)
    effects: Effects | None = None
    hidden: np.ndarray | None = None
    model: Model | None = None


def run_task(data: Data, task: Task) -> Fold:
    """Fit and test. Everything is learned from the training samples, and the seed decides the rest."""
    split, y = task.split, data.y if task.labels is None else task.labels
    rng = np.random.default_rng([task.seed, zlib.crc32(split.name.encode())])
    weights = call_weights(y[split.train], len(data.classes))
    seen = np.unique(y[split.train]) if data.classes else np.zeros(0, int)
    if len(seen) == 1:  # Shuffled labels can leave one class to train on.
        flat = answers(_with_unseen(np.zeros((len(split.test), 1)), seen, len(data.classes)))
        return Fold((flat,) * (3 if task.covariates else 1), weights)
    most_present = learners.find(task.model).most_present
    columns = screen(data.shares[split.train], y[split.train], len(data.classes), most_present)
    examples = _examples(data, y, split.train, seen, columns)
    validation = None
    if split.validation is not None:
        rows = split.validation[np.isin(y[split.validation], seen)] if data.classes else split.validation
        validation = _examples(data, y, rows, seen, columns) if len(rows) else None
    fit = learners.fit(task.model, examples, task.settings, rng, validation)
    fold = Fold((), weights, fit.settings, fit.history, fit.trials)
    both, known = None, data.covariates.iloc[split.train]
    if task.covariates:
        inner = learners.inner_scores(task.model, examples, task.settings, rng)
        both = Adjustment.learn(inner, known, examples.y, examples.n_classes)
    if not len(split.test):
        return replace(fold, model=_model(data, columns, examples, fit.mix, weights, both))

    test = _cells(data.shares, split.test, columns)
    scores = [fit.mix.scores(test)]
    if not np.isfinite(scores[0]).all():
        raise InputError(f"{task.model} diverged in split {split.name!r}. Lower --learning-rate.")
    if both:
        alone = Adjustment.learn(inner[:, :0], known, examples.y, examples.n_classes)
        new = data.covariates.iloc[split.test]
        scores += [alone.apply(scores[0][:, :0], new), both.apply(scores[0], new)]
    fold = replace(fold, answers=tuple(answers(_with_unseen(s, seen, len(data.classes))) for s in scores))
    if task.explain:
        effects = measure_effects(fit.mix, examples, test, y[split.test], columns, seen)
        fold = replace(fold, effects=effects, hidden=_hidden(fit.mix, test))
    return fold


def final_split(samples: int) -> Split:
    """Every sample to train on and none to test."""
    return Split("all", np.arange(samples), np.arange(0))


def _examples(data: Data, y: np.ndarray, rows: np.ndarray, seen: np.ndarray, columns: np.ndarray) -> Examples:
    shares, y = _cells(data.shares, rows, columns), np.searchsorted(seen, y[rows]) if len(seen) else y[rows]
    groups = link_profiles(shares, y if len(seen) else None) if data.groups is None else data.groups[rows]
    studies, depths = (None if values is None else values[rows] for values in (data.studies, data.depths))
    lineages, listings = tuple(data.lineages[j] for j in columns), float(np.median(data.listings[rows]))
    return Examples(shares, y, len(seen), groups, studies, depths, lineages, listings=listings)


def _cells(shares: Matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return (
        shares[rows].take(columns, axis=1)
        if isinstance(shares, np.ndarray)
        else dense(shares[rows][:, columns])
    )


def _with_unseen(scores: np.ndarray, seen: np.ndarray, n_classes: int) -> np.ndarray:
    if len(seen) == n_classes:
        return scores
    full = np.repeat(scores.min(axis=1, keepdims=True) - UNSEEN, n_classes, axis=1)
    full[:, seen] = scores
    return full


def _hidden(mix: Mix, shares: np.ndarray) -> np.ndarray | None:
    only, *others = mix.members
    if others or not isinstance(only.predictor, Network):
        return None
    return only.predictor.hidden(only.transform.apply(shares))


def _model(
    data: Data,
    columns: np.ndarray,
    examples: Examples,
    mix: Mix,
    weights: np.ndarray,
    both: Adjustment | None,
) -> Model:
    classes = examples.y if data.classes else np.zeros(len(examples.y), int)
    return Model(
        label=data.label,
        classes=data.classes,
        features=tuple(data.features[j] for j in columns),
        lineages=examples.lineages,
        rank=data.rank,
        keep_host=False,
        mix=mix,
        call_weights=weights,
        typical=typical_inputs(mix, examples.shares),
        guard=Guard.learn(examples.shares, classes),
        adjustment=both,
    )
