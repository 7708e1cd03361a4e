"""Features of one name: the same taxon, as when OTUs are relabelled with their genera, or different compounds."""

from collections import Counter
from dataclasses import replace

import numpy as np

from phenotax.data.matrices import membership
from phenotax.data.table import Table
from phenotax.notices.notice import Notice
from phenotax.taxa.names import own_id
from phenotax.taxa.ranks import Lineage


def pooled(table: Table) -> Table:
    """Sum the shares of each repeated name. A repeated ID is a fault, and stays.

    Other values are never summed. Nothing would tell them apart in a new table, so a few are left out.
    """
    uses = Counter(table.features)
    repeated = [name for name in uses if uses[name] > 1]
    if not repeated or any(map(own_id, repeated)):
        return table
    if not table.kind.is_relative:
        kept = np.flatnonzero([uses[name] == 1 for name in table.features])
        note = Notice("repeats-left-out", count=len(table.features) - len(kept), features=repeated)
        return table.select(kept).noting(note) if 2 * len(kept) > len(table.features) else table
    places: dict[tuple[str, Lineage], int] = {}
    groups = np.array(
        [places.setdefault(key, len(places)) for key in zip(table.features, table.lineages, strict=True)]
    )
    values = table.values @ membership(np.arange(len(groups)), groups, (len(groups), len(places)))
    features, lineages = zip(*places, strict=True)
    table = replace(table, values=values, features=features, lineages=lineages)
    return table.noting(Notice("repeats-summed", features=repeated))
