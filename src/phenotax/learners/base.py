"""What every learner takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from phenotax.features import Transform
from phenotax.model.mix import Member, Mix
from phenotax.model.predictors import Predictor
from phenotax.taxonomy import Lineage

# The settings of `Transform.learn`, at the values that leave relative abundances as they are.
UNTRANSFORMED: dict[str, Any] = {
    "normalise": "relative",
    "min_prevalence": 0.0,
    "min_abundance": 0.0,
    "rescale": "none",
}
# MetaNN drops the features that are in fewer than a tenth of the samples.
FILTERED = UNTRANSFORMED | {"min_prevalence": 0.1}


@dataclass(frozen=True, eq=False)
class Examples:
    """Training samples. Every class is present.

    Attributes:
        shares: (samples, features) float32 relative abundance. Rows sum to one or, as the rarest features
            of a very wide table are left out, to less.
        y: Class positions, or numbers.
        n_classes: 0 for a numeric label.
        groups: A code for each sample's subject. Inner validation keeps these whole.
        studies: A code for each sample's study, if known.
        depths: Each sample's reads, if the table holds counts.
        lineages: One for each feature. Features are sorted by name.
        synthetic: Which samples augmentation made up, or None if all are real. They come last, each in a
            group of its own. They were drawn from the real samples, so validate on `real()` alone.
        listings: How many times a read is typically counted: more than once if every rank is listed.
    """

    shares: np.ndarray
    y: np.ndarray
    n_classes: int
    groups: np.ndarray
    studies: np.ndarray | None
    depths: np.ndarray | None
    lineages: tuple[Lineage, ...]
    synthetic: np.ndarray | None = None
    listings: float = 1.0

    def subject_weights(self) -> np.ndarray:
        """Weights under which a subject with twenty samples counts once."""
        return 1 / np.bincount(self.groups)[self.groups]

    def take(self, rows: np.ndarray) -> "Examples":
        """The samples at these positions."""
        columns = ("shares", "y", "groups", "studies", "depths", "synthetic")
        return replace(self, **{c: getattr(self, c)[rows] for c in columns if getattr(self, c) is not None})

    def real(self) -> "Examples":
        """The samples that augmentation didn't make up."""
        if self.synthetic is None:
            return self
        return replace(self.take(np.flatnonzero(~self.synthetic)), synthetic=None)


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted mix, with a record of how it came about.

    Attributes:
        mix: The predictors.
        settings: The settings that were really used, chosen ones included, as plain JSON values.
        history: For a network, one row an epoch: `epoch`, `loss` and `accuracy` on the training samples,
            and `validation_loss` and `validation_accuracy` where there are validation samples.
        trials: For a search, one row a trial: `trial`, `score`, `chosen` and its settings.
    """

    mix: Mix
    settings: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)
    trials: list[dict[str, Any]] = field(default_factory=list)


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
        most_present: The non-zero cells that it takes, if those set its cost. Minor features make way.
    """

    summary: str
    fit: Callable[[Examples, Mapping[str, Any], np.random.Generator, Examples | None], Fit]
    defaults: Mapping[str, Any]
    draw: Callable[[np.random.Generator], dict[str, Any]]
    numeric: bool = True
    most_present: float = float("inf")


def learn_transform(examples: Examples, settings: Mapping[str, Any]) -> Transform:
    """The filter and transform that the settings ask for, learned from the real samples."""
    chosen = {name: settings.get(name, unchanged) for name, unchanged in UNTRANSFORMED.items()}
    # The threshold is a share of the reads, so it shrinks as much as the shares do when all ranks are listed.
    chosen["min_abundance"] /= examples.listings
    return Transform.learn(examples.real().shares, **chosen)


def alone(transform: Transform, predictor: Predictor, n_classes: int) -> Mix:
    """A mix of one predictor."""
    return Mix((Member(transform, predictor),), np.zeros(max(n_classes, 1)))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Draw a setting that matters by its order of magnitude, to three digits."""
    return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.3g}")


def draw_features(rng: np.random.Generator) -> dict[str, Any]:
    """A search trial for a model that tunes itself: only its inputs are left to choose."""
    return {
        "normalise": str(rng.choice(["log", "clr", "sqrt", "root4", "presence"])),
        "min_prevalence": round(rng.uniform(0, 0.2), 2),
    }


def standardise(y: np.ndarray, n_classes: int) -> tuple[float, float]:
    """The centre and spread of a numeric label; 0 and 1 for classes."""
    return (0.0, 1.0) if n_classes else (float(y.mean()), float(y.std()) or 1.0)
