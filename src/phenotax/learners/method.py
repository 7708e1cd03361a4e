"""A model with its settings, checked before any long work, and fitting it."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from phenotax.data.table import Tables
from phenotax.data.target import Target
from phenotax.errors import InputError
from phenotax.learners.calibration import calibration_of
from phenotax.learners.contract import Fit, Learner
from phenotax.learners.fusing import fit_tables
from phenotax.learners.inner import out_of_fold
from phenotax.learners.search import random_search
from phenotax.learners.training_set import TrainingSet
from phenotax.model.fusion import Fusion
from phenotax.options import FOR_ABUNDANCES, MODELS, PANEL, Settings, check_options, described, flag, pick
from phenotax.synthetic.augmentation import augment_abundances, augment_scaled

# What every model takes, unless its own defaults say otherwise.
COMMON = {"augment": 0.0, "calibrate": False, "search": 0, "patience": 10}


def find_learner(model: str) -> Learner:
    """Import a model's learner."""
    if model == PANEL:
        return pkgutil.resolve_name("phenotax.learners.panel:PANEL")
    if model not in MODELS:
        raise InputError(f"There is no model {model!r}. Choose a --model from {', '.join(MODELS)}.")
    return pkgutil.resolve_name(f"phenotax.learners.{MODELS[model]}")


def open_settings(model: str) -> list[str]:
    """The settings of a model that users may give."""
    return [name for name in described(Settings) if name in COMMON or name in find_learner(model).defaults]


@dataclass(frozen=True)
class Method:
    """A way to fit.

    Attributes:
        name: What the user calls it, such as 'svm+A'.
        model: A name in `MODELS`.
        settings: The model's defaults under the user's options.
        fixed: The names of those options, which a search leaves alone.
    """

    name: str
    model: str
    settings: Mapping[str, Any]
    fixed: tuple[str, ...]

    @classmethod
    def of(cls, model: str, options: Mapping[str, Any], target: Target) -> "Method":
        """Check that the options suit the model and the label."""
        learner, allowed = find_learner(model), open_settings(model)
        if learner.needs_jax and not (find_spec("jax") and find_spec("optax")):
            raise InputError(
                f"{model} is trained with JAX, which is not installed here: there is none for a Mac with an Intel chip"
                " or for Windows on ARM. Choose another --model, or train on another machine."
                " A saved network predicts anywhere."
            )
        given: dict[str, Any] = dict(pick(check_options(options, Settings), Settings))
        if unused := [name for name in given if name not in allowed]:
            raise InputError(
                f"The model {model} doesn't use {', '.join(map(flag, unused))}. "
                f"It takes {', '.join(map(flag, allowed))}."
            )
        if (layers := len(given.get("units", ()))) > 1 and given.setdefault("layers", layers) != layers:
            raise InputError(
                f"--units has {layers} numbers but --layers is {given['layers']}. "
                "Give one number for all layers, or one for each."
            )
        settings = {**COMMON, **learner.defaults, **given}
        if not settings["search"]:
            if "patience" in given:
                raise InputError("--patience ends a search early. Add --search N, or leave it out.")
            if "dropout_at" in given and "dropout" not in given and not settings["dropout"]:
                raise InputError(f"{model} has no dropout by default, so --dropout-at needs --dropout.")
        if not target.classes:
            if not learner.numeric:
                raise InputError(f"{model} predicts classes, but the label is numeric. Choose another model.")
            for name in ("augment", "calibrate"):
                if given.get(name):
                    raise InputError(f"{flag(name)} needs classes, but the label is numeric. Leave it out.")
                settings[name] = COMMON[name]
        return cls(model, model, settings, tuple(sorted(given)))

    def check_tables(self, tables: Tables) -> None:
        """Refuse an option that would do nothing to these values."""
        unused = [name for name in self.fixed if name in FOR_ABUNDANCES]
        if unused and not any(table.kind.is_relative for table in tables.values()):
            raise InputError(
                f"{flag(unused[0])} is for shares, and these values are {tables.first.kind.name}. Leave it out."
            )

    def sized(self, taxa: int) -> "Method":
        """A panel of this many taxa."""
        return replace(self, name=f"panel of {taxa}", settings={**self.settings, "panel": taxa})

    @property
    def learner(self) -> Learner:
        return find_learner(self.model)

    def fit(
        self, training: TrainingSet, rng: np.random.Generator, validation: TrainingSet | None = None
    ) -> Fit[Fusion]:
        """Fit to real training samples, with the search, augmentation and calibration that the settings ask for.

        A search chooses on any `validation` samples, in place of inner folds, and a network's history follows
        them. They are never trained on.
        """
        return fit_tables(self._fit_one, self.learner.side_by_side, training.blurred(), rng, validation)

    def _fit_one(
        self, training: TrainingSet, rng: np.random.Generator, validation: TrainingSet | None
    ) -> Fit:
        # With one seed for all fits, trials differ only in settings, and the winner is refitted as it won.
        train = partial(self._fit_augmented, int(rng.integers(2**63)))
        settings, trials = dict(self.settings), list[dict[str, Any]]()
        if settings["search"]:
            settings, trials = random_search(
                train, self.learner.draw, settings, self.fixed, training, validation, rng
            )
        fitted = train(settings, training, validation)
        ensemble, settings = fitted.model, settings | fitted.settings
        if settings["calibrate"]:
            held_out = out_of_fold(partial(train, settings), training, rng)
            ensemble = ensemble.rescaled(*calibration_of(held_out, training.y))
        plain = {name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()}
        return Fit(
            ensemble, plain, fitted.history, trials, None if settings["calibrate"] else fitted.held_out
        )

    def inner_scores(self, training: TrainingSet, rng: np.random.Generator) -> np.ndarray:
        """Each sample's (samples, outputs) logits from a fit that saw neither it, its subject nor its study."""
        return out_of_fold(partial(self.fit, rng=rng), training, rng)

    def _fit_augmented(
        self,
        seed: int,
        settings: Mapping[str, Any],
        training: TrainingSet,
        validation: TrainingSet | None = None,
    ) -> Fit:
        rng = np.random.default_rng(seed)
        if settings["augment"]:
            training = _augmented(training, settings["augment"], rng)
        return self.learner.fit(training, settings, rng, validation)


def _augmented(training: TrainingSet, amount: float, rng: np.random.Generator) -> TrainingSet:
    """The real samples, then synthetic ones. Every table draws them in one order of classes."""
    drawn = [
        augment_abundances(table.values, training.y, table.depths, amount, rng)
        if table.kind.is_relative
        else augment_scaled(table.values, training.y, amount, rng)
        for table in training.tables.values()
    ]
    n, like = len(training.y), drawn[0][1]
    enlarged = training.take(np.concatenate([np.arange(n), like]))
    for table, (values, _) in zip(enlarged.tables.values(), drawn, strict=True):
        table.values[n:] = values
    enlarged.groups[n:] = enlarged.groups.max() + 1 + np.arange(len(like))
    return replace(enlarged, synthetic=np.arange(len(enlarged.y)) >= n)
