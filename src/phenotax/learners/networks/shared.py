"""What the papers' networks share: from a user's settings to a fitted ensemble."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phenotax.learners.contract import Fit, alone
from phenotax.learners.networks.recipe import Recipe
from phenotax.learners.training_set import TrainingSet
from phenotax.model.transform import Joined, Transform


def widths(settings: Mapping[str, Any]) -> tuple[int, ...]:
    """Each hidden layer's units, where the user may have given one number for all."""
    units = tuple(settings["units"])
    return units * settings["layers"] if len(units) == 1 else units


def fit_network(
    training: TrainingSet,
    transform: Transform | Joined,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    validation: TrainingSet | None,
    **design: Any,
) -> Fit:
    """Train the network whose `Recipe` is `design` completed by the settings."""
    from phenotax.learners.networks.training import train_network

    rate = settings["dropout"]
    dropout = {"input": (rate, 0, 0), "first": (0, rate, 0), "all": (0, rate, rate)}[settings["dropout_at"]]
    rates = {name: settings[name] for name in ("learning_rate", "weight_decay", "batch_size", "epochs")}
    recipe = Recipe(dropout=dropout, **rates, **design)
    watched = None if validation is None else (transform.apply(validation.profiles), validation.y)
    x, target = transform.apply(training.profiles), training.target
    network, history = train_network(x, training.y, target, recipe, rng, validation=watched)
    return Fit(alone(transform, network, target), {"units": recipe.units}, history)
