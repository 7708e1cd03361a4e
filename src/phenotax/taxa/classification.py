"""Putting one table's taxa under the genera and families that another table has them in."""

from collections import defaultdict
from collections.abc import Sequence

from phenotax.taxa.names import named_lineage
from phenotax.taxa.ranks import GENUS, SPECIES, Lineage
from phenotax.taxa.resolver import canonical, genera_of, key_at, same_domain


class Classification:
    """Where some tables put each of their taxa."""

    def __init__(self) -> None:
        self._homes: dict[tuple[int, str], list[Lineage]] = defaultdict(list)
        self._clades: set[Lineage] = set()

    def add(self, features: Sequence[str], lineages: Sequence[Lineage]) -> None:
        """Learn a table's taxa. An earlier table's placing prevails."""
        for lineage in map(named_lineage, features, lineages):
            for level, name in enumerate(lineage[: SPECIES + 1]):
                if name and (clade := lineage[: level + 1]) not in self._clades:
                    self._clades.add(clade)
                    self._homes[level, canonical(name, level)].append(clade)

    def place(self, lineages: Sequence[Lineage]) -> tuple[Lineage, ...]:
        """Another table's lineages, with this classification's names above each taxon that it knows."""
        own_genera = {key_at(lineage, "genus") for lineage in lineages}
        return tuple(self._under_known_clade(self._in_genus(x, own_genera)) for x in lineages)

    def _in_genus(self, lineage: Lineage, own_genera: set[str]) -> Lineage:
        """A species goes where it is known to be, or else to whichever of its genera is known, newest first."""
        if len(lineage) <= SPECIES or not lineage[SPECIES]:
            return lineage
        for home in self._homes.get((SPECIES, key_at(lineage, "species")), ()):
            if any(home[:GENUS]) or not any(lineage[:GENUS]):
                return home[:SPECIES] + lineage[SPECIES:]
        written = key_at(lineage, "genus")
        present, *former = genera_of(lineage[SPECIES]) or [written]
        # A table with lineages that has the newer genus too has put this species outside it on purpose.
        is_open = present not in own_genera or not any(lineage[:GENUS])
        for genus in [present] * is_open + [written] + former * bool(written):
            if homes := self._homes.get((GENUS, genus)):
                return lineage if genus == written else homes[0] + lineage[SPECIES:]
        return lineage

    def _under_known_clade(self, lineage: Lineage) -> Lineage:
        for level in reversed(range(min(len(lineage), GENUS + 1))):
            name = lineage[level]
            if lineage[: level + 1] in self._clades and any(lineage[:level]):
                break
            # A name such as 'Family XI' means something only under its parent.
            homes = self._homes.get((level, canonical(name, level)), []) if name.isalpha() else []
            for home in homes:
                if any(home[:level]) and same_domain(home, lineage):
                    return home + lineage[level + 1 :]
        return lineage


def in_genera_of(
    lineages: Sequence[Lineage], features: Sequence[str], known: Sequence[Lineage]
) -> Sequence[Lineage]:
    """A table's lineages, with each species in the genus that a model of these features would have it in."""
    if not any(len(lineage) > SPECIES for lineage in lineages):
        return lineages
    theirs = {x[: GENUS + 1] for x in known if len(x) > GENUS}
    ours = {x[: GENUS + 1] for x in lineages if len(x) > GENUS}
    names = {genus[-1] for genus in ours}
    if theirs & ours and all(genus in ours for genus in theirs if genus[-1] in names):
        return lineages  # The table is classified as the training table was.
    classification = Classification()
    classification.add(features, known)
    return classification.place(lineages)
