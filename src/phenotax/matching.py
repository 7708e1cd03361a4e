"""Finding a model's features in a new table, however they are spelled."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from phenotax.table import Table, membership
from phenotax.taxonomy import (
    DOMAINS,
    GENUS,
    LOCAL_ID,
    PROKARYOTES,
    RANKS,
    SPECIES,
    WORD,
    Lineage,
    Name,
    cut,
    is_taxon,
    parse_name,
)

_PUNCTUATION = re.compile(r"^X(?=[\d.])|[\W_]+")  # R puts an X before a leading digit or sign.


def match(
    features: Sequence[str], lineages: Sequence[Lineage], rank: str | None, table: Table
) -> sparse.csr_array:
    """Map a table's features onto a model's. Each is matched on its own, whatever else the table lists.

    Args:
        features: The model's features.
        lineages: One for each of them.
        rank: The rank of the table that the model was trained on.
        table: The new table, read at `reading_rank`.

    Returns:
        0/1, (table features, model features), with at most one 1 in a row.
    """
    place = {feature: i for i, feature in enumerate(features)}
    known = None
    rows, columns = [], []
    for row, (feature, lineage) in enumerate(zip(table.features, table.lineages, strict=True)):
        column = place.get(feature)
        if column is None:
            known = known or _Known(features, lineages, rank)
            column = known.find(feature, lineage)
        if column is not None and not renumbered(feature, lineage, tuple(lineages[column])):
            rows.append(row)
            columns.append(column)
    return membership(np.array(rows), np.array(columns), (len(table.features), len(features)))


def reading_rank(features: Sequence[str], lineages: Sequence[Lineage], rank: str | None) -> str | None:
    """The rank to read new tables at for a model.

    A model of a flat genus table needs a Kraken report's genus rows, which hold more than its species.
    """
    depths = {len(lineage) for lineage in lineages}
    if rank or len(depths) != 1 or not 0 < (depth := depths.pop()) <= SPECIES:
        return rank
    whole = all(is_taxon(f, tuple(lineage)) for f, lineage in zip(features, lineages, strict=True))
    return RANKS[depth - 1] if whole and max(parse_name(f).depth for f in features) == depth else None


def spelling(name: str) -> str:
    """A name without the case and punctuation that tools change."""
    return _PUNCTUATION.sub("", name).casefold()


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
        self.names = [
            parse_name(f)._replace(lineage=tuple(x)) for f, x in zip(features, lineages, strict=True)
        ]
        self.ids: dict[str, int | None] = {}
        self.taxids: dict[str, int] = {}
        self.taxa: dict[str, list[int]] = {}
        depths = []
        for i, (feature, name) in enumerate(zip(features, self.names, strict=True)):
            for key in {spelling(feature), spelling(name.unit)} - {""}:
                self.ids[key] = None if key in self.ids else i
            if name.taxid:
                self.taxids[name.taxid] = i
            if is_taxon(feature, name.lineage):
                self.taxa.setdefault(spelling(name.lineage[-1]), []).append(i)
                depths.append(name.depth)
            elif name.lineage:
                depths.append(len(RANKS) + 1)
            elif WORD.fullmatch(feature):
                self.taxa.setdefault(spelling(feature), []).append(i)
                depths.append(GENUS + 1)
        self.depth = RANKS.index(rank) + 1 if rank in RANKS else max(depths, default=0)
        # A model of OTUs or of every clade takes nothing by summing.
        self.sums = rank != "all" and self.depth <= len(RANKS)
        if rank is None and self.depth == SPECIES + 1 and self._is_ragged():
            self.depth = len(RANKS)  # Strain rows stood beside their species in such a table, not within it.

    def _is_ragged(self) -> bool:
        listed = {name.lineage for name in self.names if name.depth == len(name.lineage)}
        return any(lineage[: GENUS + 1] in listed for lineage in listed if len(lineage) > SPECIES)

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
        if not lineage:
            return self._taxon(feature, name, summed=False) if self.taxa else None
        summed = not is_taxon(feature, lineage) or name.depth > self.depth
        if summed and not (self.sums and (lineage := cut(lineage, self.depth))):
            return None
        return self._taxon(lineage[-1], name._replace(lineage=lineage), summed)

    def _taxon(self, last: str, name: Name, summed: bool) -> int | None:
        """Of the taxa with this name, the one whose lineage agrees most."""
        scores = {}
        for i in self.taxa.get(spelling(last), ()):
            known = self.names[i]
            shared = _shared(name.lineage, known.lineage)
            alike = spelling(known.vague) == spelling(name.vague)
            homonym = name.taxid and known.taxid and not _shared(name.lineage[:GENUS], known.lineage[:GENUS])
            if _compatible(name.lineage, known.lineage) and (summed or (alike and not homonym)):
                scores[i] = (shared, alike, -len(known.vague))
        best = [i for i, score in scores.items() if score == max(scores.values())]
        return best[0] if len({self.names[i].lineage for i in best}) == 1 else None


def _compatible(one: Lineage, other: Lineage) -> bool:
    """Whether lineages that end in one name can be one taxon. Bacillus is also an insect."""
    if not one or not other:
        return True
    if len(one) != len(other):
        return False
    return not (one[0] in DOMAINS and other[0] in DOMAINS) or (one[0] in PROKARYOTES) == (
        other[0] in PROKARYOTES
    )
