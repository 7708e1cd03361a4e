"""The names and renames of NCBI's taxonomy, which scripts/ncbi_names.py derives."""

import gzip
import json
import re
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from phenotax.taxa.ranks import GENUS

FILE = Path(__file__).with_name("ncbi.json.gz")
OTHERS_FILE = FILE.with_name("ncbi-others.json.gz")
# Vertebrates, land plants, and the invertebrates whose microbes are studied. Worms of the gut are not among them.
HOST_CLADES = frozenset({
    "Chordata", "Streptophyta", "Embryophyta", "Arthropoda", "Mollusca", "Cnidaria", "Porifera", "Annelida",
    "Echinodermata",
})  # fmt: skip

# A word is taken for a genus that is newer than the table if it ends in the same letters as a few known ones.
ENDING, MIN_ALIKE = 5, 3
# R puts an X before a leading digit or sign, and a name loses its Candidatus once it is validly published.
_IGNORED = re.compile(r"^X(?=[\d.])|^Candidatus(?=[\W_]+[^\W_])|[\W_]+")


class Names(NamedTuple):
    """Bacteria and archaea. Every name here is a `spelling`.

    Attributes:
        current: For each rank down to species, the names that it has or had, with the one now in use. Only
            renamed species are listed.
        genera: For a species that has been in several genera, its present one and then the former ones.
    """

    current: list[dict[str, str]]
    genera: dict[str, list[str]]


@lru_cache(maxsize=1 << 16)
def spelling(name: str) -> str:
    """A name without the case and punctuation that tools change."""
    return _IGNORED.sub("", name).casefold()


@cache
def known_names() -> Names:
    """The table, which is read when it is first needed."""
    return Names(**json.loads(gzip.decompress(FILE.read_bytes())))


@cache
def other_names(group: Literal["microbes", "hosts"]) -> frozenset[str]:
    """The genera and higher taxa within HOST_CLADES, or those of all other eukaryotes and of viruses."""
    return frozenset(json.loads(gzip.decompress(OTHERS_FILE.read_bytes()))[group].split())


def is_like_a_microbe(word: str) -> bool:
    """Whether a word names a virus, a microbial eukaryote or a former genus, or ends as the genera of bacteria do."""
    is_known = word in other_names("microbes") or word.lower() in _former_genera()
    return is_known or (len(word) > ENDING + 1 and word[-ENDING:] in _endings())


@cache
def _former_genera() -> frozenset[str]:
    return frozenset(genus for genera in known_names().genera.values() for genus in genera)


@cache
def _endings() -> frozenset[str]:
    uses = Counter(genus[-ENDING:] for genus in known_names().current[GENUS])
    return frozenset(ending for ending in uses if uses[ending] >= MIN_ALIKE)
