"""Finding a model's features in a new table of intensities or transformed values, which can't be summed."""

from collections.abc import Sequence

import numpy as np

from phenotax.data.identifiers import pair
from phenotax.data.table import Table, dense
from phenotax.taxa.matching import match
from phenotax.taxa.names import is_taxon
from phenotax.taxa.ranks import GENUS, Lineage


def values_of(table: Table, features: Sequence[str], lineages: Sequence[Lineage]) -> np.ndarray:
    """The table's values of these features, with NaN for any that it lacks or that two of its features could be."""
    place = {feature: j for j, feature in enumerate(features)}
    pairs = pair(table.features, features).pairs  # R and spreadsheets change these names as they do IDs.
    found = np.array([place.get(pairs.get(feature, ""), -1) for feature in table.features], int)
    named = list(zip(table.features, table.lineages, strict=True))
    # A name such as 'Cholic acid' is shaped like a species', so only a written lineage is looked up as a taxon.
    taxa = [j for j in np.flatnonzero(found < 0) if is_taxon(*named[j]) and any(named[j][1][:GENUS])]
    renamed = match(features, lineages, "all", (named[j] for j in taxa))
    found[taxa] = np.where(np.isin(renamed, found), -1, renamed)
    known = np.flatnonzero((found >= 0) & (np.bincount(found + 1)[found + 1] == 1))
    values = np.full((len(table.samples), len(features)), np.nan, np.float32)
    values[:, found[known]] = dense(table.values[:, known])
    return values
