"""Finding a model's features in a new table, however they are spelled."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from phenotax.taxa.names import (
    DOMAINS,
    LOCAL_ID,
    PROKARYOTES,
    Name,
    is_bare_name,
    is_taxon,
    parse_name,
    written_depths,
)
from phenotax.taxa.ranks import ALL, GENUS, OR_HIGHER, RANKS, SPECIES, Lineage, cut

_PUNCTUATION = re.compile(r"^X(?=[\d.])|[\W_]+")  # R puts an X before a leading digit or sign.
# The phyla that were renamed in 2021 and since, with the names that SILVA and GTDB used meanwhile.
_FORMER_NAMES = {
    "bacillota": "firmicutes", "pseudomonadota": "proteobacteria", "bacteroidota": "bacteroidetes",
    "actinomycetota": "actinobacteria", "actinobacteriota": "actinobacteria", "fusobacteriota": "fusobacteria",
    "verrucomicrobiota": "verrucomicrobia", "spirochaetota": "spirochaetes", "synergistota": "synergistetes",
    "mycoplasmatota": "tenericutes", "lentisphaerota": "lentisphaerae", "cyanobacteriota": "cyanobacteria",
    "acidobacteriota": "acidobacteria", "chloroflexota": "chloroflexi", "planctomycetota": "planctomycetes",
    "methanobacteriota": "euryarchaeota",
}  # fmt: skip


def match(
    features: Sequence[str], lineages: Sequence[Lineage], rank: str | None, new: Iterable[tuple[str, Lineage]]
) -> np.ndarray:
    """Each new feature's position among a model's, or -1. Each is matched on its own, whatever the others are.

    Args:
        features: The model's features.
        lineages: One for each of them.
        rank: The rank of the table that the model was trained on.
        new: The names and lineages of a table that was read at `reading_rank`.
    """
    place = {feature: i for i, feature in enumerate(features)}
    known, found = None, []
    for feature, lineage in new:
        column = place.get(feature)
        if column is None:
            known = known or _Known(features, lineages, rank)
            column = known.find(feature, lineage)
        found.append(-1 if column is None or renumbered(feature, lineage, lineages[column]) else column)
    return np.array(found, int)


def reading_rank(features: Sequence[str], lineages: Sequence[Lineage], rank: str | None) -> str | None:
    """The rank to read new tables at for a model.

    A model of a flat genus table needs a Kraken report's genus rows, which hold more than its species.
    """
    if rank:
        return None if rank.endswith(OR_HIGHER) else rank
    depth = len(lineages[0])
    uniform = set(map(len, lineages)) == {depth} == written_depths(features, lineages)
    return RANKS[depth - 1] if uniform and depth <= SPECIES else None


def spelling(name: str) -> str:
    """A name without the case and punctuation that tools change."""
    return _PUNCTUATION.sub("", name).casefold()


def _taxon_key(name: str) -> str:
    return _FORMER_NAMES.get(key := spelling(name), key)


def related(one: Lineage, other: Lineage) -> bool:
    """Whether two lineages that share a taxid can be one renamed taxon, since custom databases reuse taxids."""
    if not one or not other or (len(one) == len(other) <= GENUS):
        return True
    if len(one) != len(other):
        return False
    if len(one) > SPECIES and one[-1].split()[-1][:5] == other[-1].split()[-1][:5]:
        return True
    return _shared(one[3:], other[3:]) > 0 or not (any(one[:GENUS]) and any(other[:GENUS]))


def _shared(one: Lineage, other: Lineage) -> int:
    return sum(bool(a) and spelling(a) == spelling(b) for a, b in zip(one, other, strict=False))


def renumbered(feature: str, lineage: Lineage, trained: Lineage) -> bool:
    """Whether an ID such as ASV1 names another organism here than it did in training."""
    depth = min(len(lineage), len(trained), GENUS + 1)
    if (
        lineage == trained
        or depth < GENUS
        or not (feature.isdigit() or LOCAL_ID.fullmatch(parse_name(feature).unit or feature))
    ):
        return False
    return not _shared(lineage[depth - 1 : depth], trained[depth - 1 : depth])


class _Known:
    """A model's features, indexed by each thing that can identify one."""

    def __init__(self, features: Sequence[str], lineages: Sequence[Lineage], rank: str | None) -> None:
        self.features = features
        self.names = [parse_name(f)._replace(lineage=x) for f, x in zip(features, lineages, strict=True)]
        self.ids: dict[str, int | None] = {}
        self.taxids: dict[str, int] = {}
        self.taxa: dict[str, list[int]] = {}
        for i, (feature, name) in enumerate(zip(features, self.names, strict=True)):
            # People cut MetaPhlAn's names to their last part, and one like g__X_noname then has no lineage.
            last = feature.rpartition("|")[2] if name.vague else ""
            for key in set(map(spelling, (feature, name.unit, last))) - {""}:
                self.ids[key] = None if key in self.ids else i
            if name.taxid:
                self.taxids[name.taxid] = i
            if is_taxon(feature, name.lineage):
                self.taxa.setdefault(_taxon_key(name.lineage[-1]), []).append(i)
            elif not name.lineage and is_bare_name(feature):
                self.taxa.setdefault(_taxon_key(feature), []).append(i)
        self.clades = {x[:n] for x in set(lineages) if x and x[0] for n in range(GENUS, len(x) + 1)}
        self.at_one_rank = rank in RANKS
        if rank and rank != ALL:
            self.depth = RANKS.index(rank.removesuffix(OR_HIGHER)) + 1
        else:
            self.depth = max(written_depths(features, lineages), default=0)
        # A model of OTUs or of every clade takes nothing by summing.
        self.sums = self.at_one_rank or (rank != ALL and self.depth < len(RANKS))

    def find(self, feature: str, lineage: Lineage) -> int | None:
        """The model's feature that this one is, or is part of."""
        name = parse_name(feature)
        found = self.ids.get(spelling(feature))
        if found is None and name.unit:
            found = self.ids.get(spelling(name.unit))
        if found is not None:
            return found
        found = self.taxids.get(name.taxid)
        if found is not None and related(lineage, self.names[found].lineage):
            return found
        summed = bool(lineage) and (not is_taxon(feature, lineage) or name.depth > self.depth)
        if summed and not (self.sums and (lineage := cut(lineage, self.depth))):
            return None
        return self._taxon(feature, name._replace(lineage=lineage), summed)

    def _taxon(self, feature: str, name: Name, summed: bool) -> int | None:
        """Of the taxa with this name, the one whose lineage agrees most."""
        scores = {}
        for i in self.taxa.get(_taxon_key(name.lineage[-1] if name.lineage else feature), ()):
            known = self.names[i]
            if self._may_be(name.lineage, known.lineage) and (summed or self._is_same_row(feature, name, i)):
                alike = spelling(known.vague) == spelling(name.vague)
                shared = _shared(name.lineage, known.lineage)
                scores[i] = (shared, alike, known.depth == name.depth, -len(known.vague))
        best = [i for i, score in scores.items() if score == max(scores.values())]
        return best[0] if len({self.names[i].lineage for i in best}) == 1 else None

    def _may_be(self, new: Lineage, known: Lineage) -> bool:
        """Whether lineages that end in one name can be one taxon. Bacillus is also an insect."""
        if not new or not known:
            return True
        if len(new) != len(known):
            return False
        if known[0] and new[:-1] in self.clades:  # Nothing was renamed: Clostridium is in several families.
            return new[:-1] == known[:-1]
        return not {new[0], known[0]} <= DOMAINS or (new[0] in PROKARYOTES) == (known[0] in PROKARYOTES)

    def _is_same_row(self, feature: str, name: Name, i: int) -> bool:
        """Whether this is the model's feature in another spelling, and not a row that stood beside it."""
        known, depth = self.names[i], len(name.lineage)
        if name.taxid and known.taxid:
            return _shared(name.lineage[:GENUS], known.lineage[:GENUS]) > 0
        if self.at_one_rank and any(0 < x.depth == len(x.lineage) < self.depth for x in (name, known)):
            return True  # The remainder that summing leaves holds g__uncultured and the like.
        # One table can have both 'f__X;g__' and 'f__X;__', which differ only after their last name.
        one, other = (re.split("[;|]", text) for text in (feature, self.features[i]))
        is_sibling = depth > 0 and one[:depth] == other[:depth] and one != other
        return not is_sibling and spelling(known.vague) == spelling(name.vague)
