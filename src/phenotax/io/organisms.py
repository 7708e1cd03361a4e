"""What a name shows: a taxon, a function, or neither."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import TypeVar

from phenotax.taxa.names import DIGEST, is_opaque, parse_lineage, parse_name
from phenotax.taxa.ncbi import is_like_a_microbe, other_names
from phenotax.taxa.ranks import GENUS, Lineage
from phenotax.taxa.resolver import levels_of

Item = TypeVar("Item")

# So many names speak for a whole table.
JUDGED = 300
MIN_LETTERS = 7
# Any instrument may number its features so.
_NUMBERED = re.compile(r"(?:feature|seq)?[ _.-]?\d+", re.IGNORECASE)
# As in tax.ASV1 and New.ReferenceOTU7
_OTU = re.compile(r"(?:OTUv?|ASV|SGB|(?<![a-z])(?:[Oo]tu|[Aa]sv))[ _.-]?\d")
_FUNCTION = re.compile(
    r"(?:K|ko|map|COG|PF|IPR|TIGR|GO[:.]|EC[:.]\d\.)\d{1,7}(?!\d)|UniRef\d|.*\b(?:PWY|RXN)"
)
_REMAINDER = re.compile(
    r"^(?:|\(unnamed\)|na|nan|none|rest|remainder|root|-1|\W*_+\W*|<.*)$|(?<![a-z])(?:others?|incertae|no_?name"
    r"|un(?:classified|assigned|assignable|known|cultured|identified|named|mapped|integrated|grouped)|no.hits?"
    r"|not.assigned|metagenome|chloroplast"
    r"|mitochondria|(?:clade|family|lineage|subgroup)[ _.][IVX]+[ab]?)(?![a-z])",
    re.IGNORECASE,
)
# Words and endings that only the names of organisms have
_MICROBIAL = re.compile(
    r"(?:virus(?:es)?|phage|phyta|bacterium|archaeon|symbiont|satellite|viroid|phytoplasma|Candidatus)(?![a-z])"
    r"|\w[ _.](?:spp?|clade|cluster|lineage|[a-z]{3,}(?:ic(?:a|us|um)|ensis|ii|ae))(?![a-z])"
    r"|(?:marine|gut|soil|termite|terrestrial)[ _.]group"
)
# These only mention a taxon, as in 'Helicobacter pylori status', or are also a genus's name, as Cancer is.
_NO_TAXON = re.compile(
    r".*(?<![a-z])(?:ratio|status|index|score|totals?|diversity)(?![a-z]).*"
    r"|age|ammonia|anemia|area|beta|cancer|delta|dialysis|glycine|placenta",
    re.IGNORECASE,
)
_WORD = re.compile("[A-Z][a-z]{2,}")
_DIGIT = re.compile(r"\d")


class Sign(IntEnum):
    """From the surest sign of a taxon to none."""

    WRITTEN = 0  # A lineage, a name with a rank's prefix, or an OTU's ID
    MICROBE = 1  # A known name
    HARMLESS = 2  # Reads left over, a plant, an animal or a number: no evidence either way
    CODE = 3  # An unknown name with a digit, as both UCG-005 and IL6 are
    WORD = 4


@lru_cache(maxsize=1 << 16)
def sign_of(name: str) -> Sign:
    """What one name shows by itself."""
    if _NUMBERED.fullmatch(name):
        return Sign.HARMLESS
    if is_opaque(name) or _OTU.search(name) or DIGEST.search(name):
        return Sign.WRITTEN
    parsed = parse_name(name)
    has_prefix = "__" in name[:5] or (name[1:2] == "_" and not name[2:3].islower())  # Unlike d_dimer
    if parsed.taxid or (parsed.depth and has_prefix) or sum(map(bool, parsed.lineage[: GENUS + 1])) > 1:
        return Sign.WRITTEN
    if not _NO_TAXON.fullmatch(name):
        words = _WORD.findall(name.title() if name.isupper() else name[:1].upper() + name[1:])
        # Eukaryotes' names are so many that a short one counts only as it is properly written.
        first = next(iter(_WORD.findall(name)), "")
        genus = words[0] if words and len(words[0]) >= MIN_LETTERS else first
        if _MICROBIAL.search(name) or any(map(levels_of, words)) or is_like_a_microbe(genus):
            return Sign.MICROBE
        if _REMAINDER.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)) or first in other_names("hosts"):
            return Sign.HARMLESS
    return Sign.WORD if is_word(name) else Sign.CODE


def signs(names: Sequence[str], lineages: Sequence[Lineage] = ()) -> list[Sign]:
    """Each feature's sign. One that was given higher ranks is a taxon, whatever it is called."""
    pairs = zip(names, lineages or [()] * len(names), strict=True)
    return [
        Sign.WRITTEN if any(x[:GENUS]) and x != parse_lineage(name) else sign_of(name) for name, x in pairs
    ]


def are_taxa(names: Sequence[str], lineages: Sequence[Lineage] = ()) -> bool:
    """Whether microbes are a quarter of these names, and outnumber the unknown words."""
    found = Counter(signs(spread(names), spread(lineages)))
    microbes = found[Sign.WRITTEN] + found[Sign.MICROBE]
    return microbes > found[Sign.WORD] and 4 * microbes >= found.total()


def are_functions(names: Sequence[str]) -> bool:
    """Whether most names are the IDs of genes, enzymes or pathways."""
    return 2 * sum(bool(_FUNCTION.match(name)) for name in spread(names)) > len(spread(names))


def is_word(name: str) -> bool:
    """Whether a name has no digit, as most sample IDs and databases' codes do."""
    return not _DIGIT.search(name)


def pattern_of(name: str) -> str:
    """What the members of a series have in common: 'a_0' for both Case_12 and Control_7."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", name))


def spread(items: Sequence[Item], count: int = JUDGED) -> Sequence[Item]:
    """About so many items, from all through a sequence."""
    return items[:: 1 + len(items) // count]
