"""MetaNN's two networks (Lo and Marculescu 2019), with dropout and augmentation as in its best setting."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phenotax.learners.contract import Fit, Learner
from phenotax.learners.inputs import FILTERED, learn_inputs
from phenotax.learners.networks.shared import fit_network, widths
from phenotax.learners.search import log_uniform
from phenotax.learners.training_set import TrainingSet

SHARED = FILTERED | {
    "augment": 1.0,
    "dropout": 0.5,
    "dropout_at": "first",
    "weight_decay": 0.0,
    "batch_size": 32,
}
WIDE_TABLE = 1000
CHANNELS = (8, 8)


def fit_mlp(
    training: TrainingSet,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    validation: TrainingSet | None,
) -> Fit:
    """Unless units are given, the first layer has 512, or 1,024 for a wide table, and each next one half."""
    transform = learn_inputs(training, settings)
    first = 1024 if len(transform.columns) > WIDE_TABLE else 512
    halving = tuple(max(first >> layer, 32) for layer in range(settings["layers"]))
    units = widths(settings) if settings["units"] else halving
    return fit_network(training, transform, settings, rng, validation, units=units)


def fit_cnn(
    training: TrainingSet,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    validation: TrainingSet | None,
) -> Fit:
    """Features go in order of lineage, so that a convolution spans relatives."""
    transform = learn_inputs(training, settings).ordered_by(training.lineages)
    return fit_network(training, transform, settings, rng, validation, units=CHANNELS, convolutional=True)


def draw_rates(rng: np.random.Generator) -> dict[str, Any]:
    """Settings around the paper's, which has no search for its networks."""
    return {
        "normalise": str(rng.choice(["relative", "sqrt", "root4"])),
        "dropout": round(rng.uniform(0.1, 0.7), 2),
        "dropout_at": str(rng.choice(["input", "first", "all"])),
        "learning_rate": log_uniform(rng, 3e-4, 1e-2),
        "weight_decay": log_uniform(rng, 1e-7, 1e-3),
    }


def draw_mlp(rng: np.random.Generator) -> dict[str, Any]:
    """Two or three layers, as in the paper."""
    return draw_rates(rng) | {"layers": int(rng.integers(2, 4))}


MLP = Learner(
    "MetaNN's multilayer perceptron (Lo and Marculescu 2019)",
    fit_mlp,
    SHARED | {"layers": 2, "units": None, "learning_rate": 0.001, "epochs": 100},
    draw_mlp,
    needs_jax=True,
)
# The CNN has few weights for each feature, and needs the rare ones to reach its published scores.
CNN = Learner(
    "MetaNN's convolutional network on features in taxonomic order (Lo and Marculescu 2019)",
    fit_cnn,
    SHARED | {"min_prevalence": 0.0, "learning_rate": 0.005, "epochs": 200},
    draw_rates,
    needs_jax=True,
)
