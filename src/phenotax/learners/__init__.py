"""Ways to get a fitted model, by name. Any of them can be augmented, searched and calibrated."""

import pkgutil
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from phenotax.errors import InputError
from phenotax.learners.base import Examples, Fit, Learner
from phenotax.learners.calibration import calibrate
from phenotax.learners.search import search
from phenotax.learners.settings import merge, open_settings
from phenotax.learners.validation import out_of_fold
from phenotax.options import MODELS
from phenotax.synthetic import augment_shares


def find(model: str) -> Learner:
    """Import a model's learner."""
    if not isinstance(model, str) or model not in MODELS:
        raise InputError(f"There is no model {model!r}. Choose a --model from {', '.join(MODELS)}.")
    return pkgutil.resolve_name(MODELS[model])


def accepts(model: str, option: str) -> bool:
    """Whether a user may give this option with this model."""
    return option in open_settings(find(model))


def resolve(model: str, options: Mapping[str, Any], n_classes: int) -> dict[str, Any]:
    """Check a user's options and merge them with the model's defaults.

    The result lists the user's own under `fixed`, which a search leaves alone. Resolving it again
    changes nothing, so `fit` and `inner_scores` take either form.
    """
    return dict(options) if "fixed" in options else merge(model, find(model), options, n_classes)


def fit(
    model: str,
    examples: Examples,
    options: Mapping[str, Any],
    rng: np.random.Generator,
    validation: Examples | None = None,
) -> Fit:
    """Fit a model, with the search, augmentation and calibration that its options ask for.

    Args:
        model: A name in `MODELS`.
        examples: Real training samples.
        options: The user's options, or what `resolve` made of them.
        rng: The only source of randomness.
        validation: Samples on which a search chooses, in place of inner folds, and which a network's
            history follows. They are never trained on.
    """
    learner, settings = find(model), resolve(model, options, examples.n_classes)
    fixed = settings.pop("fixed")
    # With one seed for all fits, trials differ only in settings, and the winner is refitted as it won.
    train = partial(_fit_augmented, learner, int(rng.integers(2**63)))
    trials: list[dict[str, Any]] = []
    if settings["search"]:
        settings, trials = search(train, learner.draw, settings, fixed, examples, validation, rng)
    fitted = train(settings, examples, validation)
    mix, settings = fitted.mix, settings | fitted.settings
    if settings["calibrate"]:
        mix = calibrate(mix, out_of_fold(partial(train, settings), examples, rng), examples.y)
    plain = {name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()}
    return Fit(mix, plain, fitted.history, trials)


def inner_scores(
    model: str, examples: Examples, options: Mapping[str, Any], rng: np.random.Generator
) -> np.ndarray:
    """Each sample's (samples, outputs) scores from a fit that saw neither it, its subject nor its study."""
    return out_of_fold(lambda part: fit(model, part, options, rng), examples, rng)


def _fit_augmented(
    learner: Learner,
    seed: int,
    settings: Mapping[str, Any],
    examples: Examples,
    validation: Examples | None = None,
) -> Fit:
    rng = np.random.default_rng(seed)
    if settings["augment"]:
        shares, like = augment_shares(examples.shares, examples.y, examples.depths, settings["augment"], rng)
        n = len(examples.y)
        examples = examples.take(np.concatenate([np.arange(n), like]))
        examples.shares[n:] = shares
        examples.groups[n:] = examples.groups.max() + 1 + np.arange(len(like))
        examples = replace(examples, synthetic=np.arange(len(examples.y)) >= n)
    return learner.fit(examples, settings, rng, validation)
