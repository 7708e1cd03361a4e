"""What a feature's name says about its taxon."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from phenotax.taxa.ranks import GENUS, LETTERS, RANKS, SPECIES, Lineage, cut
from phenotax.taxa.resolver import BINOMIAL, DOMAINS, is_binomial, levels_of, place

# Numbered within one study, so the same ID elsewhere is another organism.
LOCAL_ID = re.compile(r"(?:z?otu|asv|e?sv|denovo|seq|phylo|feature)[ _.-]?\d+", re.IGNORECASE)
DIGEST = re.compile(r"[0-9a-f]{32,64}|[ACGTN]{40,}")
WORD = re.compile(r"\[?[A-Z][a-z]{3,}\]?(?:[ _./-]\D.*|[ _]\d)?")

# A table may have millions of these, and none names a taxon.
_FAMILY = re.compile(r"UniRef\d+_\w+")
_ROOTS = ("", "root", "ncbi", "cellular organisms")
_TAG = re.compile(r"\s*\[(?:taxid (\d+)|([^\[\]]*\d[^\[\]]*))\]$")
# R's name repair turns ; and | into dots, and SINTAX writes d:Bacteria,p:Firmicutes. One set of first
# characters makes the search several times quicker.
_SEPARATOR = re.compile(r"[;|.,](?:(?<=[;|])|[.,]* ?(?=(?:[a-z]|D_\d+)?__)|(?<=,)(?=[pcofgs]:))")
_JOINED = re.compile(r"_(?=[pcofgs]_[A-Za-z])")
_PREFIX = re.compile(r"(?:D_(\d+)__|(sk|[a-z])__|([dkpcofgst])[_:](?=[A-Za-z\[]))")
# As mia names its rows: genus:Blautia
_SPELLED_OUT = re.compile(rf"^(?:super)?(?=(.))(?:kingdom|{'|'.join(RANKS[: SPECIES + 1])}):")
_BLANK = re.compile(r"|na|nan|none|null|other|unassigned|unknown|(?:.* )?unclassified|.* none", re.IGNORECASE)
_VAGUE = re.compile(
    r"(?:unknown|unclassified|uncultured|unidentified)\b.*|.*metagenome|ambiguous taxa|incertae sedis|.* noname",
    re.IGNORECASE,
)
_REST_OF_GENUS = re.compile(r"([A-Z][a-z]+)(?<!aceae)(?<!ales) unclassified")  # A species in MetaPhlAn 2
_REST = re.compile(r"(?: unclassified| noname)+$")
_NOT_A_GENUS = re.compile(r"^\[|^\w+(?:aceae|ales) |phage|virus|^\w+ bacterium")


class Name(NamedTuple):
    """What a feature's name holds.

    Attributes:
        lineage: The ranks that it names.
        depth: How many ranks it is written to, padding included; 0 if it ends at no rank of RANKS.
        vague: Text such as 'uncultured' below the last named rank, which tells remainders apart.
        unit: The ID of an OTU or the like, where the feature is only one part of its taxon.
        taxid: Its taxid, if the profiler gave one.
    """

    lineage: Lineage = ()
    depth: int = 0
    vague: str = ""
    unit: str = ""
    taxid: str = ""


def parse_lineage(text: str) -> Lineage:
    """Read a lineage in any usual spelling, or a species name. Other text gives ()."""
    return parse_name(text).lineage


@lru_cache(maxsize=1 << 16)
def parse_name(text: str) -> Name:
    """Take a feature's name or a taxonomy string apart."""
    if (text.isalnum() and text not in DOMAINS) or LOCAL_ID.fullmatch(text) or _FAMILY.fullmatch(text):
        return Name()
    taxid = unit = ""
    if text.endswith("]") and (tag := _TAG.search(text)):
        text, taxid, unit = text[: tag.start()], tag[1] or "", tag[2] or ""
    pieces = _SEPARATOR.split(text.rstrip("\"'; "))
    if len(pieces) == 1 and text[1:2] == "_":
        pieces = _JOINED.split(text)
    parts = [_part(piece) for piece in pieces]
    if len(parts) > 1 and parts[-1][0] is None and is_opaque(last := pieces[-1].strip()):
        unit, parts = last, parts[:-1]
    if any(level is not None for level, _ in parts):
        if parts[0][0] is None and not WORD.fullmatch(parts[0][1]) and parts[0][1].lower() not in _ROOTS:
            # An OTU's ID before its lineage, or a function before the species that carries it.
            unit, parts = pieces[0] if is_opaque(pieces[0]) else text, parts[1:]
        names, depth = _by_prefix(parts)
    else:
        names, depth = _by_name([name for _, name in parts])
    lineage = tidy(names)
    vague = " ".join(name for name in names[len(lineage) :] if not _BLANK.fullmatch(name))
    return Name(lineage, depth, vague, unit, taxid)


@lru_cache(maxsize=1 << 16)
def _part(piece: str) -> tuple[int | None, str]:
    """One element's rank (None without a prefix, -1 for a rank that isn't kept) and its bare name."""
    piece = re.sub(r"\(\d+(?:\.\d+)?\)$", "", piece.strip("\"' ")).strip("\"'")  # mothur's confidences
    piece = _SPELLED_OUT.sub(r"\1__", piece)
    level = None
    if prefix := _PREFIX.match(piece):
        letter = prefix[2] or prefix[3]
        level = int(prefix[1]) if prefix[1] else 0 if letter in ("k", "sk") else LETTERS.find(letter)
        piece = piece[prefix.end() :].removeprefix(prefix[0])  # Kraken doubles the prefixes of GTDB's names.
    # GTDB's suffix in Bacillota_A is part of the name.
    return level, " ".join(re.sub(r"_(?![AB]?[A-Z](?:[ _]|$))", " ", piece).split())


def _by_prefix(parts: list[tuple[int | None, str]]) -> tuple[list[str], int]:
    names: list[str] = []
    depth = 0
    for level, name in parts:
        if level is None:
            level = len(names) if names or name in DOMAINS else -1
        depth = 0
        if len(names) <= level < len(RANKS):  # A kingdom after a domain is passed over.
            names += [""] * (level - len(names)) + [name]
            depth = len(names)
    return names, depth


def _by_name(names: list[str]) -> tuple[list[str], int]:
    while len(names) > 1 and names[0].lower() in _ROOTS:
        names = names[1:]
    if len(names) == 1 and names[0] not in DOMAINS:
        return ([""] * SPECIES + names, SPECIES + 1) if is_binomial(names[0]) else ([], 0)
    if not WORD.fullmatch(names[0]):
        return [], 0
    placed, ends_at_a_rank = place(names)
    return placed, len(placed) if ends_at_a_rank else 0


@lru_cache(maxsize=1 << 16)
def _is_named(name: str) -> bool:
    return not (_BLANK.fullmatch(name) or _VAGUE.fullmatch(name))


def tidy(names: list[str]) -> Lineage:
    """Blank the placeholders among names in rank order, and make genus and species complete each other."""
    if (
        len(names) > SPECIES
        and not any(names[:SPECIES])
        and (rest := _REST_OF_GENUS.fullmatch(names[SPECIES]))
    ):
        return (*names[:GENUS], rest[1])
    names = [name if _is_named(name) else "" for name in names]
    if len(names) > SPECIES and (species := names[SPECIES]):
        # Greengenes and DADA2 give only the epithet.
        if names[GENUS] and species[0].islower() and not species.startswith(names[GENUS]):
            names[SPECIES] = f"{names[GENUS]} {species}"
        elif not any(names[:SPECIES]) and not _NOT_A_GENUS.search(species):
            names[GENUS] = binomial[1] if (binomial := BINOMIAL.match(species)) else ""
    return cut(tuple(names), len(RANKS))


def is_bare_name(feature: str) -> bool:
    """Whether a feature that has no lineage reads as a taxon's name, such as Blautia."""
    return bool(WORD.fullmatch(feature)) and not parse_name(feature).unit


def is_opaque(name: str) -> bool:
    """Whether a name is an OTU's number, a hash or a sequence."""
    return bool(LOCAL_ID.fullmatch(name) or DIGEST.fullmatch(name))


def own_id(feature: str) -> str:
    """The ID of a feature that is one OTU, sequence or genome, wherever its name holds it; otherwise ""."""
    if feature.isdigit() or is_opaque(feature):
        return feature
    name = parse_name(feature)
    return name.unit or next(filter(is_opaque, name.lineage[SPECIES + 1 :]), "")


def named_lineage(feature: str, lineage: Lineage) -> Lineage:
    """A feature's lineage, or else that of its name alone, such as Blautia or Lachnospiraceae_unclassified."""
    if lineage or not is_bare_name(feature):
        return lineage
    name = _REST.sub("", _part(feature)[1])
    return ("",) * max(levels_of(name), default=GENUS) + (name,)


def spell(lineage: Lineage) -> str:
    """A lineage as text that `parse_lineage` reads back."""
    return ";".join(f"{letter}__{name}" for letter, name in zip(LETTERS, lineage, strict=False) if name)


@lru_cache(maxsize=1 << 16)
def clade_name(names: Lineage, taxid: str, unranked: str = "") -> str:
    """The name of a feature that its profiler keys on a taxid. A clade between ranks is `unranked` below `names`."""
    if taxid == "0":
        return "unclassified"
    *ranked, below = (name.replace(";", ",").replace("|", "/") for name in (*names, unranked))
    text = ";".join(filter(None, [spell(tuple(ranked)), below and f"x__{below}"]))
    return f"{text} [taxid {taxid}]".lstrip() if taxid else text


def is_taxon(feature: str, lineage: Lineage) -> bool:
    """Whether a feature stands for its whole taxon, and is not an OTU or sequence within it."""
    name = parse_name(feature)
    return bool(lineage and name.lineage) and not name.unit and _part(lineage[-1])[1] == name.lineage[-1]


def short_name(feature: str, lineage: Lineage) -> str:
    """A label for figures, such as 'Veillonella parvula', 'Blautia Otu01' or 'Lachnospiraceae (family)'."""
    name = parse_name(feature)
    unit = "" if is_taxon(feature, lineage) else name.unit if lineage and name.unit else feature
    if DIGEST.fullmatch(unit):
        # Amplicons of one region start and end alike, so a sequence shows its MD5, which is QIIME 2's ID for it.
        digest = hashlib.md5(unit.encode(), usedforsecurity=False).hexdigest() if unit.isupper() else unit
        unit = f"{digest[:8]}…"
    if not lineage:
        return unit
    taxon = lineage[-1]
    if len(lineage) == len(RANKS) and not taxon.startswith(lineage[SPECIES]):
        taxon = lineage[SPECIES] if lineage[SPECIES].endswith(f" {taxon}") else f"{lineage[SPECIES]} {taxon}"
    if unit:
        return unit if taxon in unit.replace("_", " ") else f"{taxon} {unit}"
    if name.vague:
        return f"{taxon} ({name.vague.removeprefix(taxon).strip()})"
    return taxon if len(lineage) > SPECIES else f"{taxon} ({RANKS[len(lineage) - 1]})"


def written_depths(features: Sequence[str], lineages: Sequence[Lineage]) -> set[int]:
    """How many ranks these features are written to. An OTU counts as a strain, and a bare name as a genus."""
    return {
        (parse_name(feature).depth if is_taxon(feature, lineage) else len(RANKS)) if lineage else GENUS + 1
        for feature, lineage in zip(features, lineages, strict=True)
        if lineage or is_bare_name(feature)
    }
