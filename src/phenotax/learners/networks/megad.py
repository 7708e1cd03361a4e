"""MegaD's deep, narrow network and the ranges of its random search (Mreyoud et al. 2022)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phenotax.learners.contract import Fit, Learner
from phenotax.learners.inputs import UNTRANSFORMED, learn_inputs
from phenotax.learners.networks.recipe import round_up
from phenotax.learners.networks.shared import fit_network, widths
from phenotax.learners.training_set import TrainingSet

MINIMUM, MAXIMUM = 5, 75
# Finer steps would waste less arithmetic on padding, but each size takes as long to compile as several fits do.
DEPTH_STEP, WIDTH_STEP = 25, 16
DEFAULTS = UNTRANSFORMED | {
    "normalise": "css",
    "min_abundance": 0.0003,
    "layers": 10,
    "units": (25,),
    "dropout": 0.0,
    "dropout_at": "all",
    # The paper's 0.00003 is too slow for its 20 epochs.
    "learning_rate": 0.001,
    "weight_decay": 0.0,
    "batch_size": 50,
    "epochs": 20,
}


def fit(
    training: TrainingSet,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    validation: TrainingSet | None,
) -> Fit:
    """A search's random trials are padded to a few sizes, and the default network is not."""
    units = widths(settings)
    is_drawn = settings["search"] and units != widths(DEFAULTS)
    room = (round_up(len(units), DEPTH_STEP), round_up(max(units), WIDTH_STEP)) if is_drawn else (0, 0)
    transform = learn_inputs(training, settings)
    return fit_network(
        training, transform, settings, rng, validation, units=units, activation="elu", room=room
    )


def draw(rng: np.random.Generator) -> dict[str, Any]:
    """The paper's ranges. Half of the trials have no dropout."""
    layers, units = rng.integers(MINIMUM, MAXIMUM + 1, 2).tolist()
    return {
        "layers": layers,
        "units": (units,),
        "dropout": round(rng.uniform(0.1, 0.9), 2) * int(rng.integers(2)),
        "learning_rate": round(rng.uniform(5e-6, 5e-4), 6),
        "weight_decay": round(rng.uniform(0, 0.1), 4),
    }


MEGAD = Learner("MegaD's deep network (Mreyoud et al. 2022)", fit, DEFAULTS, draw, needs_jax=True)
