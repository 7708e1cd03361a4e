"""What a feature's name says of whether it is an abundance at all."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from phenotax.io.orientation import NUMBERED, is_feature
from phenotax.taxa.names import DIGEST, is_opaque, parse_name
from phenotax.taxa.ranks import GENUS, Lineage
from phenotax.taxa.resolver import levels_of

_REMAINDER = re.compile(
    r"^(?:|\(unnamed\)|na|nan|none|rest|remainder|root|-1|\W*_+\W*|<.*)$|(?<![a-z])(?:others?|incertae|no_?name"
    r"|un(?:classified|assigned|assignable|known|cultured|identified|named|mapped|integrated|grouped)"
    r"|metagenome|chloroplast|mitochondria)(?![a-z])",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[A-Z][a-z]{3,}")
_CAPITALS = re.compile(r"[A-Z]{3,}")
_DIGITS = re.compile(r"\d+")
# It may only mention a taxon, as "Helicobacter pylori status" does.
_PHRASE = re.compile(r"[A-Za-z]+[ _./:][A-Za-z]+[ _.](?!group)[a-z]{4,}")
_SPREAD = 500


class Kind(IntEnum):
    """From the surest sign of an abundance to none."""

    WRITTEN = 0  # A lineage or an ID
    KNOWN = 1  # A name that the resolver knows, or the reads left over
    LIKELY = 2  # Only shaped like a taxon's name, as both 'Candida albicans' and 'Library size' are
    UNKNOWN = 3


class Names(NamedTuple):
    """What the names of a table's features say.

    Attributes:
        kinds: Each feature's `Kind`.
        among_taxa: Whether the names as a whole are of taxa, so that one that isn't stands out.
        uniform: Whether those taxa are all lineages or IDs, among which a plain word has no place.
    """

    kinds: np.ndarray
    among_taxa: bool
    uniform: bool

    @property
    def doubtful(self) -> np.ndarray:
        """Which features the names don't vouch for."""
        return np.asarray(self.kinds >= Kind.LIKELY)

    @property
    def odd(self) -> np.ndarray:
        """Which of those are also unlike the rest."""
        return np.asarray(self.among_taxa & (self.kinds >= (Kind.LIKELY if self.uniform else Kind.UNKNOWN)))


def judge_names(features: Sequence[str], lineages: Sequence[Lineage] | None = None) -> Names:
    """Judge each name alone, and then by its company."""
    kinds = _kinds(features, lineages or [()] * len(features))
    kinds[_unidentified(features, kinds)] = Kind.UNKNOWN
    unknown = np.flatnonzero(kinds == Kind.UNKNOWN)
    # A series such as K00001, K00002 is of IDs too, if it makes up the table.
    stems = [_DIGITS.sub("0", features[j]) for j in unknown.tolist()]
    series = {stem for stem, uses in Counter(stems).items() if uses >= max(5, 0.6 * len(features))}
    kinds[unknown[np.array([stem in series for stem in stems], bool)]] = Kind.WRITTEN
    # So are its other forms, as VALSYN-PWY is of PWY-5100.
    if marks := {mark for stem in series for mark in _CAPITALS.findall(stem)}:
        rest = np.flatnonzero(kinds == Kind.UNKNOWN).tolist()
        kinds[[j for j in rest if not marks.isdisjoint(_CAPITALS.findall(features[j]))]] = Kind.WRITTEN
    written, known, likely, _ = np.bincount(kinds, minlength=len(Kind))
    remainders = sum(
        bool(_REMAINDER.search(features[j])) for j in np.flatnonzero(kinds == Kind.KNOWN).tolist()
    )
    uniform = (
        written >= 2 and written >= 9 * (known - remainders) and written >= max(likely, len(features) / 20)
    )
    return Names(kinds, bool(uniform or 2 * (written + known + likely) > len(features)), bool(uniform))


def _unidentified(features: Sequence[str], kinds: np.ndarray) -> list[int]:
    """A series such as Unknown 1, Unknown 2 with hardly a taxon beside it. Those are peaks, not reads left over."""
    known = np.flatnonzero(kinds == Kind.KNOWN).tolist()
    stems = {j: _DIGITS.sub("", features[j]) for j in known if _REMAINDER.search(features[j])}
    uses = Counter(stems.values())
    series = [j for j, stem in stems.items() if uses[stem] >= 5]
    taxa = len(known) - len(stems) + np.count_nonzero(kinds == Kind.WRITTEN)
    return series if len(series) > 10 * taxa else []


def _kinds(features: Sequence[str], lineages: Sequence[Lineage]) -> np.ndarray:
    def at(places: range) -> list[int]:
        return [Kind.WRITTEN if any(lineages[j][:GENUS]) else _kind(features[j]) for j in places]

    every = range(len(features))
    # Looking a name up is slow, and needless where a spread of them shows that these are genes or the like.
    if len(every) > 2 * _SPREAD and set(at(every[:: len(every) // _SPREAD])) == {Kind.UNKNOWN}:
        return np.full(len(every), Kind.UNKNOWN, int)
    return np.array(at(every), int)


@lru_cache(maxsize=1 << 16)
def _kind(feature: str) -> int:
    if feature.isdigit() or is_opaque(feature) or NUMBERED.search(feature) or DIGEST.search(feature):
        return Kind.WRITTEN
    name = parse_name(feature)
    if name.taxid or (name.depth and (any(name.lineage[:GENUS]) or "_" in feature[:3])):
        return Kind.WRITTEN
    if _REMAINDER.search(feature):
        return Kind.KNOWN
    if any(map(levels_of, _WORDS.findall(feature[:1].upper() + feature[1:]))):
        return Kind.LIKELY if _PHRASE.fullmatch(feature) else Kind.KNOWN
    return Kind.LIKELY if name.lineage or is_feature(feature) else Kind.UNKNOWN


def is_word(name: str) -> bool:
    """Whether a name has no digit, as databases' codes for unnamed taxa do: UCG-005, S24-7."""
    return not _DIGITS.search(name)
