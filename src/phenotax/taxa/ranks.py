"""The ranks, and a lineage as one name for each."""

RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species", "strain")
PHYLUM, GENUS, SPECIES = map(RANKS.index, ("phylum", "genus", "species"))
LETTERS = "dpcofgst"
RANK_NAMES = {"superkingdom": 0, "kingdom": 0, "division": 1} | {
    rank: level for level, rank in enumerate(RANKS)
}
RANK_NAMES |= {f"rank{level + 1}": level for level in range(SPECIES + 1)}  # As phyloseq imports BIOM
ALL = "all"

# Follows the finest rank of a flat table whose features stop at different ranks.
OR_HIGHER = " or higher"

# Names in the order of RANKS, without prefixes. An unknown rank is "", and unknown ranks at the end are
# left off, so a feature with no taxonomy has ().
Lineage = tuple[str, ...]


def cut(lineage: Lineage, depth: int) -> Lineage:
    """The first `depth` ranks, without unknown ones at the end."""
    depth = min(depth, len(lineage))
    while depth and not lineage[depth - 1]:
        depth -= 1
    return lineage[:depth]
