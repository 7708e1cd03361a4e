"""The one table type that every reader gives and every model takes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse

from phenotax.taxonomy import Lineage

Matrix = np.ndarray | sparse.csr_array
Unit = Literal["counts", "percent", "fraction", "other"]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Abundances of features in samples, with each read counted once.

    Attributes:
        values: (samples, features), finite and not negative, in the source's unit.
        samples: Unique sample IDs.
        features: Unique feature names.
        lineages: One for each feature.
        unit: What the values measure.
        rank: The rank that the features were chosen at or summed to; None if they are as in the source.
        source: The file or object, as messages name it.
        format: The format that was recognised.
        notes: What reading assumed or set aside, in sentences for the user.
    """

    values: Matrix
    samples: tuple[str, ...]
    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    unit: Unit = "other"
    rank: str | None = None
    source: str = "the table"
    format: str = "table"
    notes: tuple[str, ...] = ()

    def totals(self) -> np.ndarray:
        """Each sample's sum: its sequencing depth when the unit is counts."""
        return np.asarray(self.values.sum(axis=1, dtype=np.float64))

    def take(self, rows: np.ndarray) -> "Table":
        """The samples at these positions."""
        return replace(self, values=self.values[rows], samples=tuple(self.samples[i] for i in rows))

    def shares(self) -> Matrix:
        """Relative abundance as float32, sparse if the table is. A sample with no reads stays zero."""
        return close(self.values)


def close(values: Matrix) -> Matrix:
    """Scale each row to sum to one, as float32. A row of zeros stays zero."""
    totals = np.asarray(values.sum(axis=1, dtype=np.float64))
    totals[totals == 0] = 1
    if isinstance(values, np.ndarray):
        return np.divide(values, totals[:, None], out=np.empty(values.shape, np.float32))
    data = (values.data / np.repeat(totals, np.diff(values.indptr))).astype(np.float32)
    return sparse.csr_array((data, values.indices, values.indptr), shape=values.shape)


def dense(values: Matrix) -> np.ndarray:
    """The values as an array. Select columns or rows of a large sparse matrix first."""
    return values if isinstance(values, np.ndarray) else values.toarray()
