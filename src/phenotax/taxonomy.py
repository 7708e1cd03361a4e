"""Lineages and ranks."""

RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species", "strain")

# Names in the order of RANKS, without prefixes. An unknown rank is "", and unknown ranks at the end are
# left off, so a feature with no taxonomy has ().
Lineage = tuple[str, ...]
