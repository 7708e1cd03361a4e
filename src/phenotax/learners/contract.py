"""What a learner is, and what it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from phenotax.data.target import Target
from phenotax.learners.training_set import FeatureSet, TrainingSet
from phenotax.model.ensemble import Ensemble, Member
from phenotax.model.fusion import Fusion
from phenotax.model.predictors.additive import Predictor
from phenotax.model.transform import Joined, Transform

Fitted = TypeVar("Fitted", Ensemble, Fusion)


@dataclass(frozen=True, eq=False)
class Fit(Generic[Fitted]):
    """What was fitted, with a record of how it came about.

    Attributes:
        model: What a learner gives for one table, or what a method gives for all of them.
        settings: The settings that were really used, chosen ones included, as plain JSON values.
        history: For a network, one row an epoch: `epoch`, `loss` and `accuracy` on the training samples,
            and `validation_loss` and `validation_accuracy` where there are validation samples.
        trials: For a search, one row a trial: `trial`, `score`, `chosen` and its settings.
        held_out: If the learner validates itself, the logits that it gave each real sample that it left out, or NaN.
    """

    model: Fitted
    settings: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)
    trials: list[dict[str, Any]] = field(default_factory=list)
    held_out: np.ndarray | None = None


@dataclass(frozen=True)
class Learner:
    """One way to get a fitted model.

    Attributes:
        summary: What it is, as a report's methods say it.
        fit: Takes training samples, every setting, a random generator, and samples to watch (or None),
            which may feed the history and nothing else.
        defaults: The settings it takes. Those that `options.Settings` names are open to users.
        draw: Draws the settings of one search trial.
        numeric: Whether it can predict a number.
        needs_jax: Whether it is one of the networks.
        max_present: How many non-zero cells it takes of a table, if those set its cost. Minor features make way.
        side_by_side: Whether it takes several tables as one. Otherwise it is fitted to each, and those are weighed.
    """

    summary: str
    fit: Callable[[TrainingSet, Mapping[str, Any], np.random.Generator, TrainingSet | None], Fit[Ensemble]]
    defaults: Mapping[str, Any]
    draw: Callable[[np.random.Generator], dict[str, Any]]
    numeric: bool = True
    needs_jax: bool = False
    max_present: Callable[[FeatureSet], float] = lambda table: np.inf
    side_by_side: bool = True


def alone(transform: Transform | Joined, predictor: Predictor, target: Target) -> Ensemble:
    """An ensemble of one predictor."""
    return Ensemble((Member(transform, predictor),), np.zeros(target.outputs))
