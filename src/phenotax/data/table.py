"""The table that every reader gives, and the named tables that every model takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from phenotax.data.kinds import ABUNDANCES, KINDS, Kind
from phenotax.data.matrices import Matrix, close, dense, row_sums
from phenotax.data.metadata import Metadata
from phenotax.errors import counted
from phenotax.notices.notice import Notice
from phenotax.taxa.ranks import SPECIES, Lineage

Unit = Literal["counts", "percent", "fraction", "other", "intensities", "transformed"]
# What the first table is called, unless the user names it.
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
        format: The format that was recognised, as a caption for people.
        tool: The profiler that wrote it, with its rank or measure if it has several. Files must share this to merge.
        database: The release of the profiler's database, if the file states it.
        notes: What reading assumed or set aside.
        sheet: What the source itself says of its samples, with their IDs in the column `sample_id`.
        files: Each sample's file, by name alone, if tables of several samples each were merged.
        id_heading: What the source calls its column of sample IDs, if it has one.
        is_bare: Whether it came from a matrix without sample IDs, so that its samples are only numbered from 0.
        only_taxa: Whether it holds single samples' profiles in a tool's own columns, with no metadata or totals.
        aside: The features that were moved to the sheet, as being no abundances.
        kept: The features that the user said are abundances.
        placed: By ID, the share of a sample's reads that is left, where some were set aside for having no taxon.
        to_species: By ID, the share of a sample's reads that named a species, if it was since summed to a higher rank.
        in_percent: The features that the source marks as percentages.
        is_final: Whether it was read for a saved model, so that a merge must leave its features as they are.
        is_assay: Whether it holds just a panel's taxa, and the rest of each sample as one more feature.
        companions: By name, the other kinds of data that its source holds on these samples, not yet read.
    """

    values: Matrix
    samples: tuple[str, ...]
    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    unit: Unit = "other"
    rank: str | None = None
    source: str = "the table"
    format: str = "table"
    notes: tuple[Notice, ...] = ()
    host: Literal["as found", "kept", "set aside"] = "as found"
    sheet: Metadata | None = None
    files: tuple[str, ...] = ()
    id_heading: str = ""
    only_taxa: bool = False
    aside: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    placed: Mapping[str, float] = field(default_factory=dict)
    to_species: Mapping[str, float] = field(default_factory=dict)
    in_percent: tuple[str, ...] = ()
    is_final: bool = False
    is_assay: bool = False
    is_bare: bool = False
    tool: str = ""
    database: str = ""
    companions: Mapping[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> Kind:
        """Whether the values are abundances, whatever their unit, or else what they are."""
        return KINDS.get(self.unit, ABUNDANCES)

    def __repr__(self) -> str:
        size = f"{counted(len(self.samples), 'sample')} x {counted(len(self.features), 'feature')}"
        return f"<Table of {size}, unit={self.unit!r}, rank={self.rank!r}, from {self.source}>"

    def to_frame(self) -> pd.DataFrame:
        """A dense DataFrame with samples in rows."""
        samples = pd.Index(self.samples, name="sample_id")
        return pd.DataFrame(dense(self.values), index=samples, columns=list(self.features))

    def noting(self, *notes: Notice) -> "Table":
        """The same table with more notes."""
        return replace(self, notes=(*self.notes, *notes))

    def select(self, columns: np.ndarray) -> "Table":
        """The features at these positions."""
        features = tuple(self.features[i] for i in columns)
        lineages = tuple(self.lineages[i] for i in columns)
        return replace(self, values=self.values[:, columns], features=features, lineages=lineages)

    def totals(self) -> np.ndarray:
        """Each sample's sum: its sequencing depth when the unit is counts."""
        return row_sums(self.values)

    def present(self) -> np.ndarray:
        """Which samples have reads, or any value."""
        return self.kind.present(self.values)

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
        sheet = self.sheet
        if sheet:
            sheet = replace(sheet, cells=sheet.cells.assign(sample_id=sheet.cells["sample_id"].map(ids)))
        samples = tuple(map(ids.__getitem__, self.samples))
        return replace(self, samples=samples, sheet=sheet, placed=placed, to_species=to_species)

    def left_with(self, reads: np.ndarray, of: np.ndarray) -> "Table":
        """The same table, recording that each sample has only so many of the reads that it had."""
        shares = self.placed_shares() * np.divide(reads, of, out=np.ones(len(of)), where=of > reads)
        return replace(self, placed=dict(zip(self.samples, shares.tolist(), strict=True)))

    def take(self, rows: np.ndarray) -> "Table":
        """The samples at these positions."""
        files = tuple(self.files[i] for i in rows) if self.files else ()
        samples = tuple(self.samples[i] for i in rows)
        return replace(self, values=self.values[rows], samples=samples, files=files)

    def relative_abundances(self) -> Matrix:
        """Relative abundance as float32, sparse if the table is. A sample with no reads stays zero."""
        return close(self.values)

    def profiles(self) -> Matrix:
        """Relative abundances, or other values scaled. The scaling is of every sample, so these are for no model."""
        values = self.kind.normalised(self.values)
        scaling = self.kind.learn_scaling(values)
        return scaling.apply(values) if scaling else values


class Tables(dict[str, Table]):
    """One table or several by name, each with a row for every sample. One that lacks a sample has an empty row."""

    @property
    def first(self) -> Table:
        return next(iter(self.values()))

    @property
    def samples(self) -> tuple[str, ...]:
        return self.first.samples

    @property
    def notes(self) -> tuple[Notice, ...]:
        """What reading each table assumed."""
        return tuple(note for table in self.values() for note in table.notes)

    def present(self) -> np.ndarray:
        """(samples, tables): which tables have data on each sample."""
        return np.column_stack([table.present() for table in self.values()])

    def lacking(self, present: np.ndarray) -> np.ndarray:
        """For each row of (samples, tables), the names of the tables that it lacks, as text."""
        patterns, which = np.unique(present, axis=0, return_inverse=True)
        texts = [", ".join(name for name, has in zip(self, row, strict=True) if not has) for row in patterns]
        return np.array(texts, object)[which]

    def each(self, change: Callable[[Table], Table]) -> "Tables":
        """The tables after one change to each."""
        return Tables({name: change(table) for name, table in self.items()})

    def take(self, rows: np.ndarray) -> "Tables":
        """The samples at these positions."""
        return self.each(lambda table: table.take(rows))
