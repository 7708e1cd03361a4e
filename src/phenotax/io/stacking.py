"""Many tables in one sparse matrix, with a column for each distinct name."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy import sparse

from phenotax.data.table import Table
from phenotax.io import limits
from phenotax.taxa.names import own_id
from phenotax.taxa.ranks import Lineage

# A stack or a long table of up to so many cells is held dense.
DENSE_CELLS = 5_000_000
_NO_VALUES = np.empty((0, 0))


@dataclass(frozen=True, eq=False)
class Stack:
    """Tables one below another.

    Attributes:
        values: (every sample, features).
        features: Each distinct name.
        lineages: One for each, from the first table that has the name.
        parts: The tables without their values and features. One of OTUs or the like keeps its lineages.
        columns: For each table, where its features are.
        starts: The row at which each table starts.
        was_sparse: Whether any table was.
    """

    values: sparse.csr_array
    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    parts: list[Table]
    columns: list[np.ndarray]
    starts: np.ndarray
    was_sparse: bool

    def named(self, columns: np.ndarray) -> tuple[tuple[str, ...], tuple[Lineage, ...]]:
        """The features and lineages at these positions."""
        return tuple(self.features[j] for j in columns), tuple(self.lineages[j] for j in columns)

    def table(self, k: int) -> Table:
        """One of the tables, whole again."""
        features, lineages = self.named(self.columns[k])
        values = self.values[self.starts[k] : self.starts[k + 1]][:, self.columns[k]]
        return replace(
            self.parts[k], values=values, features=features, lineages=self.parts[k].lineages or lineages
        )


def stack(tables: Iterable[Table], source: str) -> Stack:
    """Stack these tables. Only each one's non-zero values are held meanwhile."""
    places: dict[Hashable, int] = defaultdict(count().__next__)
    features: list[str] = []
    lineages: list[Lineage] = []
    parts, listed, data, columns, sizes = [], [], [], [], []
    was_sparse = False
    for table in tables:
        # A model goes by the lineage too, which another file may give differently for the same ASV1.
        by_lineage = table.is_final and table.kind.is_relative
        keys = zip(table.features, table.lineages, strict=True) if by_lineage else table.features
        found = np.fromiter(map(places.__getitem__, keys), np.int32, len(table.features))
        new = np.flatnonzero(found >= len(features))
        features += [table.features[j] for j in new]
        lineages += [table.lineages[j] for j in new]
        rows, present = table.values.nonzero()
        is_dense = isinstance(table.values, np.ndarray)
        was_sparse |= not is_dense
        data.append(table.values[rows, present] if is_dense else table.values.data[table.values.data != 0])
        columns.append(found[present])
        sizes.append(np.bincount(rows, minlength=len(table.samples)))
        listed.append(found)
        own_lineages = table.lineages if table.features and own_id(table.features[0]) else ()
        parts.append(replace(table, values=_NO_VALUES, features=(), lineages=own_lineages))
        limits.check(source, "features", len(places))
    ends = np.concatenate([[0], *sizes]).cumsum()
    limits.check(source, "values", ends[-1])
    values = sparse.csr_array(
        (np.concatenate(data), np.concatenate(columns), ends.astype(np.int32)),
        shape=(len(ends) - 1, len(places)),
    )
    values.sort_indices()
    starts = np.cumsum([0, *map(len, sizes)])
    return Stack(values, tuple(features), tuple(lineages), parts, listed, starts, was_sparse)
