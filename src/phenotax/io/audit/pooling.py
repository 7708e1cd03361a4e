"""Rows that name the same taxon, as when a table of OTUs is relabelled with their genera."""

from collections import Counter

import numpy as np

from phenotax.data.table import Matrix, membership
from phenotax.errors import some
from phenotax.io.audit.kinds import judge_names
from phenotax.io.request import lacks_names
from phenotax.taxa.names import is_opaque, parse_name
from phenotax.taxa.ranks import Lineage


def pooled(
    values: Matrix, features: list[str], lineages: list[Lineage] | None
) -> tuple[Matrix, list[str], list[Lineage] | None, list[str]]:
    """Sum the (samples, features) values of each repeated taxon, with a note. A repeated ID is a fault, and stays."""
    repeated = [name for name, uses in Counter(features).items() if uses > 1]
    are_ids = any(is_opaque(name) or name.isdigit() or parse_name(name).unit for name in repeated)
    if not repeated or are_ids or lacks_names(features) or not values.min() >= 0:
        return values, features, lineages, []
    if not judge_names(features, lineages).among_taxa:
        return values, features, lineages, []
    places: dict[tuple[str, Lineage], int] = {}
    keys = zip(features, lineages or [()] * len(features), strict=True)
    groups = np.array([places.setdefault(key, len(places)) for key in keys])
    sums = values @ membership(np.arange(len(groups)), groups, (len(groups), len(places)))
    note = f"Rows or columns that name the same taxon were summed: {some(repeated)}."
    return sums, [name for name, _ in places], lineages and [lineage for _, lineage in places], [note]
