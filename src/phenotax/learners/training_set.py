"""The labelled samples that a learner is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from phenotax.data.kinds import ABUNDANCES, Kind
from phenotax.data.matrices import Matrix, count_taxa, dense, side_by_side
from phenotax.data.summing import read_totals
from phenotax.data.table import Table, Tables
from phenotax.data.target import Target
from phenotax.model.fusion import has_data, spans
from phenotax.taxa.ranks import ALL, Lineage

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """One table of a training set, without sample IDs.

    Attributes:
        values: (samples, features) float32. A learner gets them dense, scaled as their kind needs, and without the
            rarest features. A sample that lacks the table then has zeros.
        features: Sorted by name. `lineages`, `kind`, `rank` and `keep_host` say more of them, as a Table does.
        depths: Each sample's reads, if the table holds counts.
        listings: How many times each sample's total counts a read, if every rank is listed.
        placed: Each sample's share of reads that were not set aside for having no taxon.
        taxa: Each sample's number of taxa, with the rarest.
    """

    values: Matrix
    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    kind: Kind = ABUNDANCES
    rank: str | None = None
    keep_host: bool = False
    depths: np.ndarray | None = None
    listings: np.ndarray | None = None
    placed: np.ndarray | None = None
    taxa: np.ndarray | None = None
    _derived: dict[str, tuple[object, Any]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, table: Table) -> "FeatureSet":
        totals, listings = table.totals(), None
        if table.rank == ALL:
            once = read_totals(table)
            listings = np.divide(totals, once, out=np.ones(len(once)), where=once > 0)
        return cls(
            table.kind.normalised(table.values),
            table.features,
            table.lineages,
            table.kind,
            table.rank,
            keep_host=table.host == "kept",
            depths=totals if table.unit == "counts" else None,
            listings=listings,
            placed=table.placed_shares(),
            taxa=count_taxa(table.values),
        )

    def derived(self, name: str, given: object, make: Callable[[], T]) -> T:
        """What `make` works out from these values and what else is `given`.

        The last result of each name is kept, so that fits to shuffled labels share all that needs no label.
        """
        if name not in self._derived or self._derived[name][0] != given:
            self._derived[name] = given, make()
        return self._derived[name][1]

    def take(self, rows: np.ndarray) -> "FeatureSet":
        return replace(self, **_taken(self, ("values", "depths", "listings", "placed", "taxa"), rows))

    def select(self, columns: np.ndarray) -> "FeatureSet":
        """The features at these positions, with dense values."""
        return self.derived("selected", columns.tobytes(), lambda: self._select(columns))

    def _select(self, columns: np.ndarray) -> "FeatureSet":
        is_dense = isinstance(self.values, np.ndarray)
        values = self.values.take(columns, axis=1) if is_dense else dense(self.values[:, columns])
        features = tuple(self.features[j] for j in columns)
        return replace(
            self, values=values, features=features, lineages=tuple(self.lineages[j] for j in columns)
        )

    def blurred(self, subjects: np.ndarray) -> "FeatureSet":
        """The same, without the amounts of the features that few subjects have."""
        return self.derived(
            "blurred",
            subjects.tobytes(),
            lambda: replace(self, values=self.kind.blurred(self.values, subjects)),
        )


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Labelled samples without their IDs: all that a fit may learn from.

    Attributes:
        y: The labels. A learner's training set holds every class of its target.
        groups: A code for each sample's subject. Inner validation keeps these whole.
        studies: A code for each sample's study, if the model is meant for new studies.
        batches: A code for each sample's study or likely study, whether or not those are held out.
        covariates: Metadata columns that are scored beside the microbiome.
        synthetic: Which samples augmentation made up, or None if all are real. They come last, each in a
            group of its own. They were drawn from the real samples, so validate on `real()` alone.
    """

    tables: Mapping[str, FeatureSet]
    target: Target
    y: np.ndarray
    groups: np.ndarray
    studies: np.ndarray | None = None
    batches: np.ndarray | None = None
    covariates: pd.DataFrame | None = None
    synthetic: np.ndarray | None = None

    @classmethod
    def of(cls, tables: Tables, target: Target, y: np.ndarray, groups: np.ndarray) -> "TrainingSet":
        return cls({name: FeatureSet.of(table) for name, table in tables.items()}, target, y, groups)

    @property
    def table(self) -> FeatureSet:
        """Its table, for a learner that takes one at a time."""
        (only,) = self.tables.values()
        return only

    @cached_property
    def profiles(self) -> Matrix:
        """The values of its tables, side by side."""
        return side_by_side([table.values for table in self.tables.values()])

    @property
    def lineages(self) -> tuple[Lineage, ...]:
        """One for each column of `profiles`."""
        return tuple(chain.from_iterable(table.lineages for table in self.tables.values()))

    def spans(self) -> list[slice]:
        """Where each table's features are in `profiles`."""
        return spans([len(table.features) for table in self.tables.values()])

    def apart(self) -> list["TrainingSet"]:
        """These samples in each table by itself."""
        return [replace(self, tables={name: table}) for name, table in self.tables.items()]

    def complete(self) -> "TrainingSet":
        """The samples that have every table."""
        has_all = np.all([has_data(table.values) for table in self.tables.values()], axis=0)
        return self if has_all.all() else self.take(np.flatnonzero(has_all))

    def with_values(self, change: Callable[[FeatureSet], Matrix]) -> "TrainingSet":
        """The same samples with new values in each table."""
        return replace(
            self, tables={name: replace(one, values=change(one)) for name, one in self.tables.items()}
        )

    def blurred(self) -> "TrainingSet":
        return replace(self, tables={name: table.blurred(self.groups) for name, table in self.tables.items()})

    def rounded(self) -> "TrainingSet":
        """The same on a coarse grid, for learners that store the values that they see, as trees do."""
        rounded = self.with_values(lambda table: table.kind.rounded(table.values))
        return replace(rounded, y=self.target.rounded(self.y))

    @property
    def has_one_class(self) -> bool:
        """Whether there is nothing to tell apart."""
        return len(self.target.classes) == 1

    def subject_weights(self) -> np.ndarray:
        """Weights under which a subject with twenty samples counts once."""
        return 1 / np.bincount(self.groups)[self.groups]

    def scaled_y(self) -> np.ndarray:
        return self.target.scaled(self.y)

    def neutral(self) -> np.ndarray:
        """The logits of a model that has learned only how common each label is among the subjects."""
        return self.target.neutral(self.y, self.subject_weights())

    def take(self, rows: np.ndarray) -> "TrainingSet":
        """The samples at these positions."""
        return replace(
            self,
            tables={name: table.take(rows) for name, table in self.tables.items()},
            covariates=None if self.covariates is None else self.covariates.iloc[rows],
            **_taken(self, ("y", "groups", "studies", "batches", "synthetic"), rows),
        )

    def with_classes(self, seen: np.ndarray) -> "TrainingSet":
        """The samples of the classes at these positions, with a target of those classes alone."""
        if len(seen) == self.target.outputs:
            return self
        kept = self.take(np.flatnonzero(np.isin(self.y, seen)))
        return replace(kept, target=self.target.narrowed(seen)[0], y=np.searchsorted(seen, kept.y))

    def real(self) -> "TrainingSet":
        """The samples that augmentation didn't make up."""
        if self.synthetic is None:
            return self
        return replace(self.take(np.flatnonzero(~self.synthetic)), synthetic=None)


def _taken(holder: object, names: Sequence[str], rows: np.ndarray) -> dict[str, Any]:
    return {name: getattr(holder, name)[rows] for name in names if getattr(holder, name) is not None}
