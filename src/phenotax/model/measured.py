"""Finding a model's features in a new table of intensities or transformed values, which can't be summed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phenotax.data.identifiers import pair
from phenotax.data.table import Table, dense
from phenotax.taxa.matching import match
from phenotax.taxa.names import is_taxon
from phenotax.taxa.ranks import GENUS, Lineage


def values_of(table: Table, features: Sequence[str], lineages: Sequence[Lineage]) -> np.ndarray:
    """The table's values of these features, with NaN for any that it lacks or that two of its features could be."""
    known, found = _matches(table, features, lineages)
    values = np.full((len(table.samples), len(features)), np.nan, np.float32)
    values[:, found] = dense(table.values[:, known])
    return values


def named_as(table: Table, features: Sequence[str], lineages: Sequence[Lineage]) -> Table:
    """The table with these names for the features that match them, so that files that spell them apart can merge."""
    names = list(table.features)
    for j, i in zip(*_matches(table, features, lineages), strict=True):
        names[j] = features[i]
    return replace(table, features=tuple(names))


def _matches(
    table: Table, features: Sequence[str], lineages: Sequence[Lineage]
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the table's features that are among these, and their positions there."""
    place = {feature: j for j, feature in enumerate(features)}
    pairs = pair(table.features, features).pairs  # R and spreadsheets change these names as they do IDs.
    found = np.array([place.get(pairs.get(feature, ""), -1) for feature in table.features], int)
    named = list(zip(table.features, table.lineages, strict=True))
    # A name such as 'Cholic acid' is shaped like a species', so only a written lineage is looked up as a taxon.
    taxa = [j for j in np.flatnonzero(found < 0) if is_taxon(*named[j]) and any(named[j][1][:GENUS])]
    renamed = match(features, lineages, "all", (named[j] for j in taxa))
    found[taxa] = np.where(np.isin(renamed, found), -1, renamed)
    known = np.flatnonzero((found >= 0) & (np.bincount(found + 1)[found + 1] == 1))
    return known, found[known]
