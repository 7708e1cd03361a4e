"""A model's species or OTUs as genera, and telling when a sample goes no deeper than those."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phenotax.data.matrices import Matrix, count_taxa, membership
from phenotax.taxa.names import is_taxon, spell
from phenotax.taxa.ncbi import spelling
from phenotax.taxa.ranks import GENUS, Lineage, cut

# A sample that shares a finer feature with the model in fewer of their common genera is scored by genus.
MIN_RESOLVED = 1 / 4
# So is one that leaves reads at the genus in more of them, since the model would lose those reads.
MAX_UNRESOLVED = 1 / 2


class Genera(NamedTuple):
    """Genera, and what is left of each higher taxon. `homes` has each feature's position among them, or -1."""

    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    homes: np.ndarray

    @classmethod
    def of(cls, lineages: Sequence[Lineage]) -> "Genera":
        """Sum the lineages of one table. Other tables' names for these genera are resolved when they are matched."""
        clades = [cut(lineage, GENUS + 1) for lineage in lineages]
        keys = [(len(clade), spelling(clade[-1])) if clade else None for clade in clades]
        first = {key: clade for key, clade in zip(keys[::-1], clades[::-1], strict=True) if key}
        places = {key: place for place, key in enumerate(sorted(first))}
        kept = tuple(first[key] for key in places)
        return cls(tuple(map(spell, kept)), kept, np.array([places[key] if key else -1 for key in keys]))


def is_finer(feature: str, lineage: Lineage) -> bool:
    """Whether a feature is a species, a strain, an OTU or the like."""
    return len(lineage) > GENUS + 1 or not is_taxon(feature, lineage)


def lacks_finer(present: Matrix, shared: np.ndarray, coarse: np.ndarray, genera: np.ndarray) -> np.ndarray:
    """Which samples are better scored by genus.

    Args:
        present: (samples, features), whether each sample has each of its table's features.
        shared: For each of those, whether it is one of the model's finer ones.
        coarse: Whether each stops at a genus or above, where the model has no such feature.
        genera: Each one's position among the genus model's features, or -1.
    """

    def genera_with(chosen: np.ndarray) -> np.ndarray:
        columns = np.flatnonzero(chosen & (genera >= 0))
        onto = membership(columns, genera[columns], (len(genera), genera.max() + 1))
        return count_taxa(present @ onto.astype(np.float32))

    common, resolved, unresolved = map(genera_with, (genera >= 0, shared, coarse))
    return (resolved < MIN_RESOLVED * common) | (unresolved > MAX_UNRESOLVED * common)
