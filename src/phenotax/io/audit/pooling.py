"""Rows of one name: the same taxon, as when OTUs are relabelled with their genera, or different compounds."""

from collections import Counter

import numpy as np

from phenotax.data.matrices import Matrix, membership
from phenotax.errors import counted, some
from phenotax.io.audit.kinds import judge_names
from phenotax.io.audit.values import are_organisms, kind_of
from phenotax.io.request import UNNAMED, lacks_names
from phenotax.options import Values
from phenotax.taxa.names import is_opaque, parse_name
from phenotax.taxa.ranks import Lineage

# Compounds too have a class, a family or a species.
_ONLY_OF_TAXA = ("phylum", "genus", "taxon", "taxa")


def repeats_a_measurement(
    values: Matrix, features: list[str], lineages: list[Lineage] | None, stated: Values | None
) -> bool:
    """Whether a name repeats among (samples, features) values that can't be added up."""
    if len(set(features)) == len(features):
        return False
    usual = np.flatnonzero(~judge_names(features, lineages).odd)  # An age would make counts look measured.
    rest = values[:, usual], [features[j] for j in usual], lineages and [lineages[j] for j in usual]
    return (stated or kind_of(*rest)[0]) != "shares"


def pooled(
    values: Matrix,
    features: list[str],
    lineages: list[Lineage] | None,
    stated: Values | None,
    heading: str = "",
) -> tuple[Matrix, list[str], list[Lineage] | None, list[str]]:
    """Sum the (samples, features) values of each repeated taxon, with a note. A repeated ID is a fault, and stays.

    Other values are never summed. Nothing would tell them apart in a new table, so a few are left out.
    The names' `heading` vouches for taxa that the resolver doesn't know, such as fungi.
    """
    uses = Counter(features)
    repeated = [name for name in uses if uses[name] > 1]
    are_ids = any(is_opaque(name) or name.isdigit() or parse_name(name).unit for name in repeated)
    if not repeated or are_ids or lacks_names(features):
        return values, features, lineages, []
    if repeats_a_measurement(values, features, lineages, stated):
        kept = [j for j, name in enumerate(features) if uses[name] == 1]
        if 2 * len(kept) <= len(features):
            return values, features, lineages, []
        or_place = "" if are_organisms(features, lineages) else ", or add columns of m/z and retention time"
        note = (
            f"Left out {counted(len(features) - len(kept), 'feature')} that nothing tells apart:"
            f" {some(name or UNNAMED for name in repeated)}. To use them, give each a name of its own{or_place}."
        )
        return values[:, kept], [features[j] for j in kept], lineages and [lineages[j] for j in kept], [note]
    are_taxa = heading.lower() in _ONLY_OF_TAXA or judge_names(features, lineages).among_taxa
    if not values.min() >= 0 or not are_taxa:
        return values, features, lineages, []
    places: dict[tuple[str, Lineage], int] = {}
    keys = zip(features, lineages or [()] * len(features), strict=True)
    groups = np.array([places.setdefault(key, len(places)) for key in keys])
    sums = values @ membership(np.arange(len(groups)), groups, (len(groups), len(places)))
    note = f"Rows or columns that name the same taxon were summed: {some(repeated)}."
    return sums, [name for name, _ in places], lineages and [lineage for _, lineage in places], [note]
