"""Putting one table's taxa under the genera and families that another table has them in."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from phenotax.taxa.names import named_lineage
from phenotax.taxa.ranks import GENUS, SPECIES, Lineage, cut
from phenotax.taxa.resolver import canonical, genera_of, key_at, same_domain, species_of_group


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
                    if level == GENUS and (species := species_of_group(name)):
                        self._homes[SPECIES, canonical(species, SPECIES)].append((*clade, species))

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
        choices = [written, *former] if written else []
        for genus in [present, *choices] if is_open else choices:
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


class ModelGenera:
    """Puts a species in the genus that a model would have it in, whatever else its table lists."""

    def __init__(self, features: Sequence[str], lineages: Sequence[Lineage]) -> None:
        self._features, self._lineages = features, lineages
        self._genera = {cut(lineage, GENUS + 1) for lineage in lineages if lineage}
        self._placed: dict[Lineage, Lineage] = {}  # A folder's files repeat the same species.

    @cached_property
    def _classification(self) -> Classification:
        classification = Classification()
        classification.add(self._features, self._lineages)
        return classification

    def place(self, lineage: Lineage) -> Lineage:
        """A lineage stays as it is if it names no species, or is written as one of the model's is."""
        if len(lineage) <= SPECIES or cut(lineage, GENUS + 1) in self._genera:
            return lineage
        if lineage not in self._placed:
            self._placed[lineage] = self._classification.place([lineage])[0]
        return self._placed[lineage]
