"""What every learner takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.summing import read_totals
from phenotax.data.table import TAXA, Matrix, Table, dense, side_by_side
from phenotax.data.target import Classes, Target
from phenotax.model.fusion import Fusion, has_data, spans
from phenotax.model.mix import Member, Mix
from phenotax.model.predictors.additive import Predictor
from phenotax.model.transform import Joined, Transform
from phenotax.options import Values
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
class Source:
    """One of several tables that lie side by side: how many features it has, and what else `Examples` says of one."""

    name: str
    width: int
    kind: Values
    rank: str | None
    keep_host: bool
    depths: np.ndarray | None
    listings: np.ndarray | None
    placed: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Source":
        return replace(self, **_taken(self, ("depths", "listings", "placed"), rows))


def _taken(holder: object, names: Sequence[str], rows: np.ndarray) -> dict[str, Any]:
    return {name: getattr(holder, name)[rows] for name in names if getattr(holder, name) is not None}


# The fields that Examples and Source share.
OF_A_TABLE = ("name", "kind", "rank", "keep_host", "depths", "listings", "placed")


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled samples without their IDs: all that a fit may learn from.

    Attributes:
        shares: (samples, features) float32 relative abundance. A learner gets them dense, without the rarest
            features, so its rows may sum to less than one. It gets another `kind` of values as their levels.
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
        sources: With several tables, each one's part of the features. A sample that lacks a table has zeros there.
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
    name: str = TAXA
    kind: Values = "shares"
    sources: tuple[Source, ...] = ()

    @classmethod
    def of(cls, table: Table, target: Target, y: np.ndarray, groups: np.ndarray) -> "Examples":
        """The samples of a table, and of any that lie beside it."""
        if table.also:
            each = [cls.of(one, target, y, groups) for one in table.each]
            return cls(
                side_by_side([one.shares for one in each]),
                target,
                y,
                groups,
                tuple(chain.from_iterable(one.features for one in each)),
                tuple(chain.from_iterable(one.lineages for one in each)),
                sources=tuple(
                    Source(width=len(one.features), **{name: getattr(one, name) for name in OF_A_TABLE})
                    for one in each
                ),
            )
        totals, listings = table.totals(), None
        if table.rank == ALL:
            once = read_totals(table)
            listings = np.divide(totals, once, out=np.ones(len(once)), where=once > 0)
        about = table.features, table.lineages, table.rank, table.host == "kept"
        depths = totals if table.unit == "counts" else None
        return cls(
            table.shares() if table.kind == "shares" else table.values.astype(np.float32),
            target,
            y,
            groups,
            *about,
            depths=depths,
            listings=listings,
            placed=table.placed_shares(),
            name=table.name,
            kind=table.kind,
        )

    def spans(self) -> list[slice]:
        """Where each table's features are."""
        return spans([source.width for source in self.sources] or [len(self.features)])

    def each(self) -> list["Examples"]:
        """These samples in each table by itself."""
        return [
            replace(
                self,
                shares=self.shares[:, span],
                features=self.features[span],
                lineages=self.lineages[span],
                sources=(),
                **{name: getattr(source, name) for name in OF_A_TABLE},
            )
            for source, span in zip(self.sources, self.spans(), strict=False)
        ] or [self]

    def with_data(self) -> "Examples":
        """The samples that this table has."""
        return self.take(np.flatnonzero(has_data(self.shares)))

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
        covariates = None if self.covariates is None else self.covariates.iloc[rows]
        sources = tuple(source.take(rows) for source in self.sources)
        return replace(self, covariates=covariates, sources=sources, **_taken(self, names, rows))

    def select(self, columns: np.ndarray) -> "Examples":
        """The features at these rising positions, with dense shares."""
        is_dense = isinstance(self.shares, np.ndarray)
        shares = self.shares.take(columns, axis=1) if is_dense else dense(self.shares[:, columns])
        features = tuple(self.features[j] for j in columns)
        lineages = tuple(self.lineages[j] for j in columns)
        sources = tuple(
            replace(source, width=int(((columns >= span.start) & (columns < span.stop)).sum()))
            for source, span in zip(self.sources, self.spans(), strict=False)
        )
        return replace(self, shares=shares, features=features, lineages=lineages, sources=sources)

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
        mix: The predictors, or with several tables their fusion.
        settings: The settings that were really used, chosen ones included, as plain JSON values.
        history: For a network, one row an epoch: `epoch`, `loss` and `accuracy` on the training samples,
            and `validation_loss` and `validation_accuracy` where there are validation samples.
        trials: For a search, one row a trial: `trial`, `score`, `chosen` and its settings.
        held_out: If the learner validates itself, the scores that it gave each real sample that it left out, or NaN.
    """

    mix: Mix | Fusion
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
        most_present: The non-zero cells that it takes, if those set its cost. Minor features make way.
        side_by_side: Whether it takes several tables as one. Otherwise it is fitted to each, and those are weighed.
    """

    summary: str
    fit: Callable[[Examples, Mapping[str, Any], np.random.Generator, Examples | None], Fit]
    defaults: Mapping[str, Any]
    draw: Callable[[np.random.Generator], dict[str, Any]]
    numeric: bool = True
    needs_jax: bool = False
    most_present: float = float("inf")
    side_by_side: bool = True


def learn_transform(examples: Examples, settings: Mapping[str, Any]) -> Transform:
    """The filter and transform that the settings ask for, learned from one table's real samples."""
    chosen = {name: settings.get(name, unchanged) for name, unchanged in UNTRANSFORMED.items()}
    real = examples.real()
    if (
        real.kind != "shares"
    ):  # Filters and curves are for shares. Levels are centred, if the learner allows it.
        rescale = "standard" if settings.get("rescale") == "none" else chosen["rescale"]
        chosen = UNTRANSFORMED | {"rescale": rescale}
    if real.listings is not None:  # The threshold is a share of the reads, which every rank counts again.
        chosen["min_abundance"] /= float(np.median(real.listings))
    return Transform.learn(real.shares, **chosen)


def learn_inputs(examples: Examples, settings: Mapping[str, Any]) -> Transform | Joined:
    """`learn_transform` for each table. Several are scaled to vary as much as the first, so that none is drowned."""
    if not examples.sources:
        return learn_transform(examples, settings)
    tables = examples.real().each()
    own = [learn_transform(table, settings) for table in tables]
    sizes = [
        np.sqrt(one.apply(t.shares).var(axis=0).sum()) + 1e-6 for one, t in zip(own, tables, strict=True)
    ]
    return Joined(
        tuple(
            replace(one, columns=one.columns + span.start, scale=one.scale * np.float32(size / sizes[0]))
            for one, span, size in zip(own, examples.spans(), sizes, strict=True)
        )
    )


def alone(transform: Transform | Joined, predictor: Predictor, target: Target) -> Mix:
    """A mix of one predictor."""
    return Mix((Member(transform, predictor),), np.zeros(target.outputs))
