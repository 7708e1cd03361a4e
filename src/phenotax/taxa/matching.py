"""Finding a model's features in a new table, however they are named."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from phenotax.notices.notice import Notice
from phenotax.taxa.classification import ModelGenera
from phenotax.taxa.index import Index, Step, entry, marks_in, renumbered
from phenotax.taxa.names import named_lineage, own_id, written_depths
from phenotax.taxa.ncbi import spelling
from phenotax.taxa.ranks import ALL, GENUS, OR_HIGHER, RANKS, SPECIES, Lineage, cut
from phenotax.taxa.resolver import genera_of, is_above_phyla, place, species_of_group

Feature = tuple[str, Lineage]


def match(
    features: Sequence[str], lineages: Sequence[Lineage], rank: str | None, new: Iterable[Feature]
) -> np.ndarray:
    """Each new feature's position among a model's, or -1.

    A match depends only on the feature and the model, so a sample scores the same alone and in a batch.

    Args:
        features: The model's features.
        lineages: One for each of them.
        rank: The rank of the table that the model was trained on.
        new: The names and lineages of a table that was read at `reading_rank`.
    """
    position = {feature: i for i, feature in enumerate(features)}
    search = cache(lambda: _Search(features, lineages, rank))  # Exact names don't need it.

    def find(feature: str, lineage: Lineage) -> int:
        if (i := position.get(feature)) is None:
            return search().find(feature, lineage)
        return -1 if renumbered(feature, lineage, lineages[i]) else i

    return np.array([find(feature, lineage) for feature, lineage in new], int)


class _Search:
    """Finds the features whose names a model doesn't have to the letter."""

    def __init__(self, features: Sequence[str], lineages: Sequence[Lineage], rank: str | None) -> None:
        if rank and rank != ALL:
            depth = RANKS.index(rank.removesuffix(OR_HIGHER)) + 1
        else:
            depth = max(written_depths(features, lineages), default=0)
        # A model of OTUs or of every clade takes nothing by summing.
        self._sum_to = depth if rank in RANKS or (rank != ALL and depth < len(RANKS)) else None
        self._genera = ModelGenera(features, lineages) if self._sum_to and depth <= GENUS + 1 else None
        self._misranked = _misranked(rank, lineages)
        marks = marks_in(features, lineages)
        self._has_groups = any(
            species_of_group(name) for x in map(named_lineage, features, lineages) for name in x
        )
        entries = (
            entry(feature, lineage, marks) for feature, lineage in zip(features, lineages, strict=True)
        )
        self._index = Index(entries, pools_remainders=rank in RANKS)

    def find(self, feature: str, lineage: Lineage) -> int:
        """A feature's position in the model, or -1."""
        for depth in range(len(lineage), 1, -1) if self._misranked else ():
            if lineage[:depth] in self._misranked:
                return self._misranked[lineage[:depth]]
        marks = marks_in([feature], [lineage])
        new = entry(feature, self._genera.place(lineage) if self._genera else lineage, marks, self._sum_to)
        for step in Step:
            if step == Step.UNMARKED and new.mark == "numbered":  # Prevotella 9 is a part of Prevotella.
                new = new._replace(summed=True)
            if (found := self._index.find(new, step)) is not None:
                return found
        return self._by_its_species(new.name.lineage)

    def _by_its_species(self, taxon: Lineage) -> int:
        """SILVA's '[Ruminococcus] torques group' is part of the genus that the species has since moved to."""
        if (
            len(taxon) != GENUS + 1
            or self._has_groups
            or not (genera := genera_of(species_of_group(taxon[GENUS])))
        ):
            return -1
        if genera[0] == spelling(taxon[GENUS].split()[0]):
            return -1
        return self.find(name := genera[0].capitalize(), ("",) * GENUS + (name,))


def _misranked(rank: str | None, lineages: Sequence[Lineage]) -> dict[Lineage, int]:
    """The true lineage and position of each feature in which release 0.1 took a kingdom or clade for a phylum.

    It summed those to a coarser rank than it said, and new tables must be summed in the same way.
    """
    if rank not in RANKS:
        return {}
    shifted = (i for i, x in enumerate(lineages) if len(x) > 1 and is_above_phyla(x[1]))
    return {cut(tuple(place(lineages[i])[0]), len(RANKS)): i for i in shifted}


def reading_rank(features: Sequence[str], lineages: Sequence[Lineage], rank: str | None) -> str | None:
    """The rank to read new tables at for a model.

    A model of a flat genus table needs a Kraken report's genus rows, which hold more than its species.
    """
    if len(misranked := _misranked(rank, lineages)) == len(lineages):
        return RANKS[max(2, *map(len, misranked)) - 1]
    if rank:
        return None if rank.endswith(OR_HIGHER) else rank
    depth = len(lineages[0])
    uniform = set(map(len, lineages)) == {depth} == written_depths(features, lineages)
    return RANKS[depth - 1] if uniform and depth <= SPECIES else None


def note_other_names(pairs: Iterable[tuple[Feature, Feature]]) -> tuple[Notice, ...]:
    """A note on the matches, each of a feature to a known one, that went by another name for the taxon."""
    renamed: dict[str, None] = {}
    for (feature, lineage), (known, known_lineage) in pairs:
        if feature == known or spelling(feature) == spelling(known) or own_id(known):
            continue
        other = named_lineage(known, known_lineage)
        one = named_lineage(feature, lineage)[: len(other)]
        if one and other and spelling(other[-1]) not in map(spelling, one):
            renamed[f"{one[-1]} as {other[-1]}"] = None
    return (Notice("other-names", names=list(renamed)),) if renamed else ()
