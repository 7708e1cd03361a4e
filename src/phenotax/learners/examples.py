"""The labelled samples that a learner is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.privacy import blur_rare, coarse, to_precision
from phenotax.data.scaling import SPAN
from phenotax.data.summing import read_totals
from phenotax.data.table import TAXA, Matrix, Table, count_taxa, dense, side_by_side
from phenotax.data.target import Classes, Target
from phenotax.model.fusion import has_data, spans
from phenotax.options import Values
from phenotax.taxa.ranks import ALL, Lineage


@dataclass(frozen=True, eq=False)
class TablePart:
    """One of several tables that lie side by side: its number of features, and the fields of its own `Examples`."""

    name: str
    width: int
    kind: Values
    rank: str | None
    keep_host: bool
    depths: np.ndarray | None
    listings: np.ndarray | None
    placed: np.ndarray | None
    taxa: np.ndarray | None

    def take(self, rows: np.ndarray) -> "TablePart":
        return replace(self, **_taken(self, OF_ITS_SAMPLES, rows))


def _taken(holder: object, names: Sequence[str], rows: np.ndarray) -> dict[str, Any]:
    return {name: getattr(holder, name)[rows] for name in names if getattr(holder, name) is not None}


# The fields that Examples and TablePart share. Some have a value for each sample.
OF_ITS_SAMPLES = ("depths", "listings", "placed", "taxa")
OF_A_TABLE = ("name", "kind", "rank", "keep_host", *OF_ITS_SAMPLES)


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
        taxa: Each sample's number of taxa, with the rarest.
        depths: Each sample's reads, if the table holds counts.
        listings: How many times each sample's total counts a read, if every rank is listed.
        covariates: Metadata columns that are scored beside the microbiome.
        synthetic: Which samples augmentation made up, or None if all are real. They come last, each in a
            group of its own. They were drawn from the real samples, so validate on `real()` alone.
        parts: With several tables, each one's part of the features. A sample that lacks a table has zeros there.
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
    taxa: np.ndarray | None = None
    name: str = TAXA
    kind: Values = "shares"
    parts: tuple[TablePart, ...] = ()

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
                parts=tuple(
                    TablePart(width=len(one.features), **{name: getattr(one, name) for name in OF_A_TABLE})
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
            taxa=count_taxa(table.values),
            name=table.name,
            kind=table.kind,
        )

    def spans(self) -> list[slice]:
        """Where each table's features are."""
        return spans([part.width for part in self.parts] or [len(self.features)])

    def each(self) -> list["Examples"]:
        """These samples in each table by itself."""
        return [
            replace(
                self,
                shares=self.shares[:, span],
                features=self.features[span],
                lineages=self.lineages[span],
                parts=(),
                **{name: getattr(part, name) for name in OF_A_TABLE},
            )
            for part, span in zip(self.parts, self.spans(), strict=False)
        ] or [self]

    def blurred(self) -> "Examples":
        """The same, without the abundances of the features that few subjects have."""
        blocks = [
            blur_rare(one.shares, self.groups) if one.kind == "shares" else one.shares for one in self.each()
        ]
        return replace(self, shares=np.hstack(blocks) if self.parts else blocks[0])

    def rounded(self) -> "Examples":
        """The same on a coarse grid, for learners that store the values that they see, as trees do."""
        blocks = [
            coarse(one.shares) if one.kind == "shares" else to_precision(one.shares, 0.25 / SPAN)
            for one in self.each()
        ]
        y = self.y if isinstance(self.target, Classes) else to_precision(self.y, self.y.std() / 4)
        return replace(self, shares=np.hstack(blocks).astype(np.float32), y=y)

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

    def scaled_y(self) -> np.ndarray:
        """The labels at a size that suits a solver: classes as they are, and a number standardised."""
        if isinstance(self.target, Classes):
            return self.y
        centre, spread = self.target.scale(self.y)
        return (self.y - centre) / spread

    def prior(self) -> np.ndarray:
        """Each class's share of the subjects. It is empty for a number."""
        weights = self.subject_weights()
        return (
            np.bincount(self.y, weights) / weights.sum() if isinstance(self.target, Classes) else np.zeros(0)
        )

    def take(self, rows: np.ndarray) -> "Examples":
        """The samples at these positions."""
        names = ("shares", "y", "groups", "studies", "synthetic", "batches", *OF_ITS_SAMPLES)
        covariates = None if self.covariates is None else self.covariates.iloc[rows]
        parts = tuple(part.take(rows) for part in self.parts)
        return replace(self, covariates=covariates, parts=parts, **_taken(self, names, rows))

    def select(self, columns: np.ndarray) -> "Examples":
        """The features at these rising positions, with dense shares."""
        is_dense = isinstance(self.shares, np.ndarray)
        shares = self.shares.take(columns, axis=1) if is_dense else dense(self.shares[:, columns])
        features = tuple(self.features[j] for j in columns)
        lineages = tuple(self.lineages[j] for j in columns)
        parts = tuple(
            replace(part, width=int(((columns >= span.start) & (columns < span.stop)).sum()))
            for part, span in zip(self.parts, self.spans(), strict=False)
        )
        return replace(self, shares=shares, features=features, lineages=lineages, parts=parts)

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
