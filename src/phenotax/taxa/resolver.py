"""Which taxon a name is, and at which rank, from known names, renames and the endings of names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from phenotax.taxa.ncbi import known_names, spelling
from phenotax.taxa.ranks import GENUS, RANKS, SPECIES, Lineage

PROKARYOTES = frozenset({"Bacteria", "Archaea"})
DOMAINS = PROKARYOTES | {"Eukaryota", "Eukarya", "Fungi", "Metazoa", "Viridiplantae", "Viruses"}

BINOMIAL = re.compile(
    r"((?:Candidatus )?\[?[A-Z][a-z]+\]?(?:_[A-Z]{1,2})?|GGB\d+) (?:sp\b|sp\d|SGB\d|[a-z]{3,}(?![^ _/]))"
)
_NOT_A_SPECIES = re.compile(r"\b(?:sensu|group|incertae|clade|cluster|unclassified)\b|:(?!\w)")

# The endings that the codes of nomenclature give to each rank.
_ENDINGS = {1: ("ota",), 2: ("mycetes", "viricetes"), 3: ("ales",), 4: ("aceae", "idae")}
_ABOVE_PHYLA = re.compile(
    r"[A-Z][a-z]+(?:ati|virae|viria| none)|.* group|Opisthokonta|Fungi|Dikarya|Metazoa|Viridiplantae"
)
# What stands for a missing rank can be shaped like a species, as in Clostridiales_none.
_PLACEHOLDER = re.compile(
    r".* (?:none|no ?(?:name|rank)|un(?:assigned|cultured|identified|known)|incertae sedis)"
)
_SPECIES_GROUP = re.compile(r".* (?:complex|(?:sub)?group)")

# Phyla that SILVA and GTDB name in their own way.
_OTHER_NAMES = {"actinobacteriota": "actinomycetota", "methanobacteriota": "euryarchaeota"}
_GTDB_GENUS = re.compile(r"^([A-Za-z]+)_[A-Z]{1,2}(?= )")
# A species that is named for a clade is renamed along with it.
_NAMED_FOR_A_CLADE = re.compile(r"(\w+) ((?:bacterium|archaeon|sp)\b.*)")
# How a database marks a taxon that it has split or joined: Blautia_A, Prevotella 9, Escherichia-Shigella.
_MARKS = {
    "lettered": re.compile(r"(.+[a-z])_[A-Z]{1,2}"),
    "numbered": re.compile(r"([A-Z][a-z]{3,})(?: sensu stricto(?: \d\d?)?| \d\d?)"),
    "joined": re.compile(r"([A-Z][a-z]{3,})(?:[-/.][A-Z][a-z]{3,})+"),
}


def is_binomial(name: str) -> bool:
    """Whether a name reads as a species."""
    return bool(BINOMIAL.match(name)) and not _NOT_A_SPECIES.search(name)


def is_above_phyla(name: str) -> bool:
    """Whether a name that follows a domain is a kingdom or an unranked clade."""
    return bool(_ABOVE_PHYLA.fullmatch(name))


def canonical(name: str, level: int | None = None) -> str:
    """A key that every spelling and former name of a taxon shares. `level` is its place in RANKS, if known."""
    if level is None:
        level = max(levels_of(name), default=GENUS)
    key = spelling(_GTDB_GENUS.sub(r"\1", name) if level == SPECIES else name)
    if level > SPECIES:
        return key
    current = known_names().current[level]
    if level == SPECIES and key not in current and (found := _NAMED_FOR_A_CLADE.fullmatch(name)):
        key = canonical(found[1]) + spelling(found[2])
    return _OTHER_NAMES.get(key) or current.get(key, key)


def key_at(lineage: Lineage, rank: str) -> str:
    """The canonical key of a lineage's taxon at this rank, or "" if it names none there."""
    level = RANKS.index(rank)
    return canonical(lineage[level], level) if level < len(lineage) and lineage[level] else ""


def unmarked(name: str) -> tuple[str, str]:
    """A name without the mark of a split or joined taxon, and the kind of mark, or "" if it has none."""
    for kind, pattern in _MARKS.items():
        if found := pattern.fullmatch(name):
            return found[1], kind
    return name, ""


def genera_of(species: str) -> list[str]:
    """The keys of the genus that a renamed species is now in, and then of its former ones."""
    return known_names().genera.get(canonical(species, SPECIES), [])


def species_of_group(genus: str) -> str:
    """The species that SILVA names a genus for, as in '[Ruminococcus] torques group'; otherwise ""."""
    species = genus.removesuffix(" group")
    return species if species != genus and BINOMIAL.fullmatch(species) else ""


def level_by_ending(name: str) -> int | None:
    """The rank that a one-word name's ending shows."""
    return next((level for level, ends in _ENDINGS.items() if name.endswith(ends) and name.isalpha()), None)


@lru_cache(maxsize=1 << 16)
def levels_of(name: str) -> tuple[int, ...]:
    """The ranks that a name can have, as places in RANKS. Actinobacteria has been a phylum and a class."""
    if name in DOMAINS:
        return (0,)
    if is_binomial(name):
        return (SPECIES,)
    name = unmarked(name)[0]
    key = spelling(name)
    known = tuple(level for level in range(1, SPECIES) if key in known_names().current[level])
    return known or (() if (level := level_by_ending(name)) is None else (level,))


def place(names: Sequence[str]) -> tuple[list[str], bool]:
    """Put a lineage that has no prefixes in the order of RANKS, leaving out kingdoms and unranked clades.

    Returns:
        The names, with "" for a rank that is skipped, and whether the last name has one of the ranks.
    """
    last, names = names[-1], list(names)
    while len(names) > 1 and names[0] in DOMAINS and is_above_phyla(names[1]):
        del names[1]
    anchors = _anchors(names)
    if GENUS in anchors.values():
        genus = next(i for i, level in anchors.items() if level == GENUS)
        names[genus + 1 :] = [name for name in names[genus + 1 :] if not _SPECIES_GROUP.fullmatch(name)]
        anchors = _anchors(names)
    placed: list[str] = []
    for (above, _), (i, level) in pairwise([(-1, -1), *anchors.items()]):
        # Names of unknown rank between two known ones are placed only if they fill the gap exactly.
        between, gap = names[above + 1 : i], level - len(placed)
        placed += [*(between if len(between) == gap else [""] * gap), names[i]]
    placed = (placed + names[max(anchors, default=-1) + 1 :])[: len(RANKS)]
    return placed, placed[-1] == last


def _anchors(names: list[str]) -> dict[int, int]:
    """The positions of the names whose rank is known and fits among the others', each with that rank."""
    # Some databases fill the ranks that they don't know by repeating a name.
    options = [
        () if name in names[:i] or _SPECIES_GROUP.fullmatch(name) else levels_of(name)
        for i, name in enumerate(names)
    ]
    # Taken for a species, a name inside a lineage would cut off every rank after it.
    for i, name in enumerate(names[:-1]):
        is_above_a_rank = any(later and max(later) < SPECIES for later in options[i + 1 :])
        if options[i] == (SPECIES,) and (is_above_a_rank or _PLACEHOLDER.fullmatch(name)):
            options[i] = ()
    for i, (name, below) in enumerate(pairwise(names)):
        if (
            options[i + 1] == (SPECIES,)
            and not options[i]
            and below.startswith(f"{name} ")
            and name.isalpha()
        ):
            options[i] = (GENUS,)
    anchors, reached = {}, -1
    for i, levels in enumerate(options):
        # Animals have tribes and superfamilies with such endings too, and a few genera share a class's name.
        lowest = max((max(later) for later in options[i + 1 :] if later), default=SPECIES)
        if fitting := [level for level in levels if reached < level <= lowest]:
            anchors[i] = reached = fitting[0]
    return anchors


def same_domain(one: Lineage, other: Lineage) -> bool:
    """Whether nothing puts two lineages in different domains. Bacillus is also an insect."""
    return not {one[0], other[0]} <= DOMAINS or (one[0] in PROKARYOTES) == (other[0] in PROKARYOTES)
