"""The one table type that every reader gives and every model takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.scaling import Scaling
from phenotax.data.sheet import Sheet
from phenotax.errors import counted
from phenotax.options import Values
from phenotax.taxa.ranks import SPECIES, Lineage

Matrix: TypeAlias = np.ndarray | sparse.csr_array
# The format of a table of just a panel's taxa, once the rest of each sample has been added.
ASSAY = "assay"
Unit = Literal["counts", "percent", "fraction", "other", "intensities", "transformed"]
TAXA = "taxa"


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Abundances of features in samples, with each read counted once.

    Attributes:
        values: (samples, features), in the source's unit. Shares of a whole are finite and not negative.
            Other kinds of values are dense, with NaN for a missing cell.
        samples: Unique sample IDs.
        features: Unique feature names.
        lineages: One for each feature.
        unit: What the values measure.
        rank: The rank that the features were chosen at or summed to; None if they are as in the source.
        host: Whether host reads were kept on request, or found and set aside. Otherwise they are as in the source.
        source: The file or object, as messages name it.
        format: The format that was recognised.
        notes: What reading assumed or set aside, in sentences for the user.
        sheet: What the source itself says of its samples, with their IDs in the column `sample_id`.
        files: Each sample's file, by name alone, if tables of several samples each were merged.
        id_heading: What the source calls its column of sample IDs, if it has one.
        only_taxa: Whether it is one sample's profile in a tool's own columns, which holds no metadata or totals.
        aside: The features that were moved to the sheet, as being no abundances.
        kept: The features that the user said are abundances.
        placed: By ID, the share of a sample's reads that is left, where some were set aside for having no taxon.
        to_species: By ID, the share of a sample's reads that named a species, if it was since summed to a higher rank.
        in_percent: The features that the source marks as percentages. It is filled only for what may be an assay.
        is_final: Whether it was read for a saved model, so that a merge must leave its features as they are.
        name: What it is called among other kinds of data.
        also: Those other tables, each with a row for every one of these samples.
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
    host: Literal["as found", "kept", "set aside"] = "as found"
    sheet: Sheet | None = None
    files: tuple[str, ...] = ()
    id_heading: str = ""
    only_taxa: bool = False
    aside: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    placed: Mapping[str, float] = field(default_factory=dict)
    to_species: Mapping[str, float] = field(default_factory=dict)
    in_percent: tuple[str, ...] = ()
    is_final: bool = False
    name: str = TAXA
    also: tuple["Table", ...] = ()

    @property
    def kind(self) -> Values:
        """Whether the values are shares of a whole, whatever their unit, or else what they are."""
        return self.unit if self.unit in ("intensities", "transformed") else "shares"

    @property
    def each(self) -> tuple["Table", ...]:
        """This table by itself, then any others."""
        return (replace(self, also=()), *self.also) if self.also else (self,)

    def __repr__(self) -> str:
        size = f"{counted(len(self.samples), 'sample')} x {counted(len(self.features), 'feature')}"
        return f"<Table of {size}, unit={self.unit!r}, rank={self.rank!r}, from {self.source}>"

    def to_frame(self) -> pd.DataFrame:
        """A dense DataFrame with samples in rows."""
        samples = pd.Index(self.samples, name="sample_id")
        return pd.DataFrame(dense(self.values), index=samples, columns=list(self.features))

    def noting(self, *notes: str) -> "Table":
        """The same table with more notes."""
        return replace(self, notes=(*self.notes, *notes))

    def select(self, columns: np.ndarray) -> "Table":
        """The features at these positions."""
        features = tuple(self.features[i] for i in columns)
        lineages = tuple(self.lineages[i] for i in columns)
        return replace(self, values=self.values[:, columns], features=features, lineages=lineages)

    def totals(self) -> np.ndarray:
        """Each sample's sum: its sequencing depth when the unit is counts."""
        return np.asarray(self.values.sum(axis=1, dtype=np.float64))

    def present(self) -> np.ndarray:
        """Which samples have reads, or any value."""
        return self.totals() > 0 if self.kind == "shares" else ~np.isnan(dense(self.values)).all(axis=1)

    def present_in_any(self) -> np.ndarray:
        """Which samples are present in this table or in one beside it."""
        return np.any([one.present() for one in self.each], axis=0)

    def placed_shares(self) -> np.ndarray:
        """Each sample's share of its reads, other than the host's, that the table still holds."""
        return np.array([self.placed.get(sample, 1.0) for sample in self.samples])

    def species_shares(self) -> np.ndarray:
        """Each sample's share of reads whose species its source named, as shotgun profiles do and 16S seldom can."""
        named = self.values @ np.array([len(lineage) > SPECIES for lineage in self.lineages], np.float32)
        own = (named / self.totals().clip(1e-30)).clip(max=1)
        return np.array(
            [self.to_species.get(sample, share) for sample, share in zip(self.samples, own, strict=True)]
        )

    def renamed(self, ids: Mapping[str, str]) -> "Table":
        """The same table with a new ID for each sample."""
        placed, to_species = (
            {ids[sample]: share for sample, share in shares.items() if sample in ids}
            for shares in (self.placed, self.to_species)
        )
        return replace(
            self, samples=tuple(map(ids.__getitem__, self.samples)), placed=placed, to_species=to_species
        )

    def left_with(self, reads: np.ndarray, of: np.ndarray) -> "Table":
        """The same table, recording that each sample has only so many of the reads that it had."""
        shares = self.placed_shares() * np.divide(reads, of, out=np.ones(len(of)), where=of > reads)
        return replace(self, placed=dict(zip(self.samples, shares.tolist(), strict=True)))

    def take(self, rows: np.ndarray) -> "Table":
        """The samples at these positions."""
        files = tuple(self.files[i] for i in rows) if self.files else ()
        samples, also = tuple(self.samples[i] for i in rows), tuple(other.take(rows) for other in self.also)
        return replace(self, values=self.values[rows], samples=samples, files=files, also=also)

    def shares(self) -> Matrix:
        """Relative abundance as float32, sparse if the table is. A sample with no reads stays zero."""
        return close(self.values)

    def profiles(self) -> Matrix:
        """Shares or, for other values, levels. These are scaled on every sample, so they are for no model."""
        if self.kind == "shares":
            return self.shares()
        return Scaling.learn(values := dense(self.values), self.kind == "intensities").levels(values)


def close(values: Matrix) -> Matrix:
    """Scale each row to sum to one, as float32. A row of zeros stays zero."""
    totals = np.asarray(values.sum(axis=1, dtype=np.float64))
    totals[totals == 0] = 1
    if isinstance(values, np.ndarray):
        return np.divide(values, totals[:, None], out=np.empty(values.shape, np.float32))
    data = (values.data / np.repeat(totals, np.diff(values.indptr))).astype(np.float32)
    return sparse.csr_array((data, values.indices, values.indptr), shape=values.shape)


def count_taxa(values: Matrix) -> np.ndarray:
    """How many features each sample has."""
    return np.asarray((values > 0).sum(axis=1))


def dense(values: Matrix) -> np.ndarray:
    """The values as an array. Select columns or rows of a large sparse matrix first."""
    return values if isinstance(values, np.ndarray) else values.toarray()


def side_by_side(blocks: Sequence[Matrix]) -> Matrix:
    """Matrices of the same samples as one, which is sparse if any is."""
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.hstack(blocks)
    return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")


def membership(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """A 0/1 matrix with ones at these places. Multiplying values by it sums features into groups."""
    places = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    return sparse.csr_array((np.ones(len(rows)), places), shape=shape)
