"""What every learner takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.summing import read_totals
from phenotax.data.table import Matrix, Table, dense
from phenotax.data.target import Classes, Target
from phenotax.model.mix import Member, Mix
from phenotax.model.predictors.additive import Predictor
from phenotax.model.transform import Transform
from phenotax.taxa.ranks import ALL, Lineage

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
    """Labelled samples without their IDs: all that a fit may learn from.

    Attributes:
        shares: (samples, features) float32 relative abundance. A learner gets them dense, without the rarest
            features, so its rows may sum to less than one.
        y: The labels. A learner's examples hold every class of their target.
        groups: A code for each sample's subject. Inner validation keeps these whole.
        features: Sorted by name. `lineages`, `rank` and `keep_host` say more of them, as a Table does.
        studies: A code for each sample's study, if the model is meant for new studies.
        batches: A code for each sample's study or likely study, whether or not those are held out.
        placed: Each sample's share of reads that were not set aside for having no taxon.
        depths: Each sample's reads, if the table holds counts.
        listings: How many times each sample's total counts a read, if every rank is listed.
        covariates: Metadata columns that are scored beside the microbiome.
        synthetic: Which samples augmentation made up, or None if all are real. They come last, each in a
            group of its own. They were drawn from the real samples, so validate on `real()` alone.
    """

    shares: Matrix
    target: Target
    y: np.ndarray
    groups: np.ndarray
    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    rank: str | None = None
    keep_host: bool = False
    studies: np.ndarray | None = None
    depths: np.ndarray | None = None
    listings: np.ndarray | None = None
    covariates: pd.DataFrame | None = None
    synthetic: np.ndarray | None = None
    batches: np.ndarray | None = None
    placed: np.ndarray | None = None

    @classmethod
    def of(cls, table: Table, target: Target, y: np.ndarray, groups: np.ndarray) -> "Examples":
        """The samples of a table."""
        totals, listings = table.totals(), None
        if table.rank == ALL:
            once = read_totals(table)
            listings = np.divide(totals, once, out=np.ones(len(once)), where=once > 0)
        about = table.features, table.lineages, table.rank, table.host == "kept"
        depths = totals if table.unit == "counts" else None
        return cls(
            table.shares(),
            target,
            y,
            groups,
            *about,
            depths=depths,
            listings=listings,
            placed=table.placed_shares(),
        )

    @property
    def has_one_class(self) -> bool:
        """Whether there is nothing to tell apart."""
        return isinstance(self.target, Classes) and self.target.outputs == 1

    def subject_weights(self) -> np.ndarray:
        """Weights under which a subject with twenty samples counts once."""
        return 1 / np.bincount(self.groups)[self.groups]

    def prior(self) -> np.ndarray:
        """Each class's share of the subjects. It is empty for a number."""
        weights = self.subject_weights()
        return (
            np.bincount(self.y, weights) / weights.sum() if isinstance(self.target, Classes) else np.zeros(0)
        )

    def take(self, rows: np.ndarray) -> "Examples":
        """The samples at these positions."""
        names = ("shares", "y", "groups", "studies", "depths", "listings", "synthetic", "batches", "placed")
        taken = {name: getattr(self, name)[rows] for name in names if getattr(self, name) is not None}
        return replace(
            self, covariates=None if self.covariates is None else self.covariates.iloc[rows], **taken
        )

    def select(self, columns: np.ndarray) -> "Examples":
        """The features at these positions, with dense shares."""
        is_dense = isinstance(self.shares, np.ndarray)
        shares = self.shares.take(columns, axis=1) if is_dense else dense(self.shares[:, columns])
        features = tuple(self.features[j] for j in columns)
        lineages = tuple(self.lineages[j] for j in columns)
        return replace(self, shares=shares, features=features, lineages=lineages)

    def with_classes(self, seen: np.ndarray) -> "Examples":
        """The samples of the classes at these positions, as examples of those classes alone."""
        if len(seen) == self.target.outputs:
            return self
        kept = self.take(np.flatnonzero(np.isin(self.y, seen)))
        target = Classes(self.target.label, tuple(self.target.decode(seen)))
        return replace(kept, target=target, y=np.searchsorted(seen, kept.y))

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
        needs_jax: Whether it is one of the networks.
        most_present: The non-zero cells that it takes, if those set its cost. Minor features make way.
    """

    summary: str
    fit: Callable[[Examples, Mapping[str, Any], np.random.Generator, Examples | None], Fit]
    defaults: Mapping[str, Any]
    draw: Callable[[np.random.Generator], dict[str, Any]]
    numeric: bool = True
    needs_jax: bool = False
    most_present: float = float("inf")


def learn_transform(examples: Examples, settings: Mapping[str, Any]) -> Transform:
    """The filter and transform that the settings ask for, learned from the real samples."""
    chosen = {name: settings.get(name, unchanged) for name, unchanged in UNTRANSFORMED.items()}
    real = examples.real()
    if (
        real.listings is not None
    ):  # The threshold is a share of the reads, which every rank then counts again.
        chosen["min_abundance"] /= float(np.median(real.listings))
    return Transform.learn(real.shares, **chosen)


def alone(transform: Transform, predictor: Predictor, target: Target) -> Mix:
    """A mix of one predictor."""
    return Mix((Member(transform, predictor),), np.zeros(target.outputs))
