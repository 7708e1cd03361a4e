"""Checking a user's options against a model, before any long work."""

import math
from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np

from phenotax.errors import InputError
from phenotax.learners.base import Learner
from phenotax.options import DropoutPlace, Rescale, Settings, TransformName, flag

# What every model takes, unless its own defaults say otherwise.
COMMON = {"augment": 0.0, "calibrate": False, "search": 0, "patience": 10}
CHOICES = {
    "normalise": get_args(TransformName),
    "rescale": get_args(Rescale),
    "dropout_at": get_args(DropoutPlace),
    "calibrate": (True, False),
}
LEAST_WHOLE = {"layers": 1, "units": 1, "batch_size": 1, "epochs": 1, "search": 0, "patience": 1}
RANGES = {
    "min_prevalence": (lambda value: 0 <= value <= 1, "from 0 to 1"),
    "min_abundance": (lambda value: 0 <= value < 1, "from 0 to below 1 (0.0003 is 0.03%)"),
    "augment": (lambda value: 0 <= value <= 100, "from 0 to 100 (1 doubles the training samples)"),
    "dropout": (lambda value: 0 <= value < 1, "from 0 to below 1"),
    "learning_rate": (lambda value: 0 < value < math.inf, "above 0"),
    "weight_decay": (lambda value: 0 <= value < math.inf, "of 0 or more"),
}


def open_settings(learner: Learner) -> list[str]:
    """The settings of a learner that users may give."""
    return [field.name for field in fields(Settings) if field.name in {**COMMON, **learner.defaults}]


def merge(model: str, learner: Learner, options: Mapping[str, Any], n_classes: int) -> dict[str, Any]:
    """The learner's defaults under the checked options, whose names are listed as `fixed`."""
    given = {name: value for name, value in options.items() if value is not None}
    allowed = open_settings(learner)
    if unused := [name for name in given if name not in allowed]:
        raise InputError(
            f"The model {model} doesn't use {', '.join(map(flag, unused))}. "
            f"It takes {', '.join(map(flag, allowed))}."
        )
    given = {name: check(name, value) for name, value in given.items()}
    if (layers := len(given.get("units", ()))) > 1 and given.setdefault("layers", layers) != layers:
        raise InputError(
            f"--units has {layers} numbers but --layers is {given['layers']}. "
            "Give one number for all layers, or one for each."
        )
    settings = {**COMMON, **learner.defaults, **given, "fixed": sorted(given)}
    if not settings["search"]:
        if "patience" in given:
            raise InputError("--patience ends a search early. Add --search N, or leave it out.")
        if "dropout_at" in given and "dropout" not in given and not settings["dropout"]:
            raise InputError(f"{model} has no dropout by default, so --dropout-at needs --dropout.")
    if not n_classes:
        if not learner.numeric:
            raise InputError(f"{model} predicts classes, but the label is numeric. Choose another model.")
        for name in ("augment", "calibrate"):
            if given.get(name):
                raise InputError(f"{flag(name)} needs classes, but the label is numeric. Leave it out.")
            settings[name] = COMMON[name]
    return settings


def check(name: str, value: Any) -> Any:
    """An option's value as a plain Python one, if it is in range."""
    if name == "units":
        widths = value if isinstance(value, list | tuple | np.ndarray) and len(value) else [value]
        return tuple(_check_one(name, width) for width in widths)
    return _check_one(name, value)


def _check_one(name: str, value: Any) -> Any:
    if name in CHOICES:
        if value in CHOICES[name]:
            return CHOICES[name][CHOICES[name].index(value)]
        rule = "one of " + ", ".join(map(str, CHOICES[name]))
    elif name in LEAST_WHOLE:
        if isinstance(value, Integral) and int(value) >= LEAST_WHOLE[name]:
            return int(value)
        rule = f"a whole number of {LEAST_WHOLE[name]} or more"
    else:
        holds, words = RANGES[name]
        if isinstance(value, Real) and holds(value):
            return float(value)
        rule = f"a number {words}"
    raise InputError(f"{flag(name)} must be {rule}, not {value!r}.")
