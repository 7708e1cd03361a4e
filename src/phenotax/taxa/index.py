"""Telling when two features are one taxon. Merging and prediction both ask this index."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from phenotax.taxa.names import LOCAL_ID, Name, is_taxon, named_lineage, own_id, parse_name
from phenotax.taxa.ncbi import spelling
from phenotax.taxa.ranks import GENUS, SPECIES, Lineage, cut
from phenotax.taxa.resolver import canonical, same_domain, unmarked


class Step(IntEnum):
    """The kinds of match, from the surest."""

    SPELLED = 0
    RENAMED = 1
    UNMARKED = 2


class Entry(NamedTuple):
    """A feature as it is compared.

    Attributes:
        feature: Its name in its table.
        name: What that holds, with the lineage of the taxon that it stands for; () for an OTU or the like.
        lineage: Its whole lineage.
        marks: The kinds of mark that its database is seen to put on split taxa.
        summed: Whether it is only a part of that taxon, to be summed with the other parts.
    """

    feature: str
    name: Name
    lineage: Lineage
    marks: frozenset[str] = frozenset()
    summed: bool = False

    @property
    def mark(self) -> str:
        """The kind of mark on its taxon's name, or ""."""
        return unmarked(self.name.lineage[-1])[1] if self.name.lineage else ""

    def key(self, step: Step) -> str:
        """What its taxon is looked up by."""
        *above, last = self.name.lineage
        if step == Step.SPELLED:
            return spelling(last)
        return canonical(unmarked(last)[0] if step == Step.UNMARKED else last, len(above))


def entry(
    feature: str, lineage: Lineage, marks: frozenset[str] = frozenset(), sum_to: int | None = None
) -> Entry:
    """A feature's entry. With `sum_to`, one that is finer than so many ranks stands for its ancestor."""
    name = parse_name(feature)
    whole = is_taxon(feature, lineage) and not own_id(feature)
    if lineage and sum_to and (not whole or name.depth > sum_to):
        return Entry(feature, name._replace(lineage=cut(lineage, sum_to)), lineage, marks, summed=True)
    taxon = named_lineage(feature, lineage) if whole or not lineage else ()
    return Entry(feature, name._replace(lineage=taxon), lineage, marks)


def marks_in(features: Sequence[str], lineages: Sequence[Lineage]) -> frozenset[str]:
    """The kinds of mark among a table's names."""
    names = {name for lineage in map(named_lineage, features, lineages) for name in lineage}
    return frozenset(unmarked(name)[1] for name in names) - {""}


class Index:
    """Features, found by their IDs, taxids, names, former names, and names without a database's marks."""

    def __init__(self, entries: Iterable[Entry] = (), pools_remainders: bool = False) -> None:
        """With `pools_remainders`, what is left of a taxon at one rank is one feature, however it is padded."""
        self.entries: list[Entry] = []
        self.pools_remainders = pools_remainders
        self._ids: dict[str, list[int]] = defaultdict(list)
        self._taxids: dict[str, int] = {}
        self._clades: set[Lineage] = set()
        self._taxa: dict[Step, dict[str, list[int]]] = {step: defaultdict(list) for step in Step}
        self._keyed = dict.fromkeys(Step, 0)
        for known in entries:
            self.add(known)

    def add(self, known: Entry) -> None:
        """Make a feature findable, at the next position."""
        # People cut MetaPhlAn's names to their last part, and one like g__X_noname then has no lineage.
        last = known.feature.rpartition("|")[2] if known.name.vague else ""
        for key in {spelling(text) for text in (known.feature, own_id(known.feature), last) if text}:
            self._ids[key].append(len(self.entries))
        if known.name.taxid:
            self._taxids[known.name.taxid] = len(self.entries)
        self._clades.add(known.lineage[:-1])
        self.entries.append(known)

    def find(self, new: Entry, step: Step, allowed: Callable[[int], bool] = lambda _: True) -> int | None:
        """The position of the known feature that this one is, among the positions that are `allowed`."""
        if step == Step.SPELLED and (found := self._by_id(new)) is not None:
            return found if allowed(found) else None
        if not new.name.lineage:
            return None
        named = self._named(new, step)
        if step == Step.UNMARKED and not self._differs_only_by_a_mark(new, named):
            return None
        return self._closest(new, list(filter(allowed, named)))

    def _by_id(self, new: Entry) -> int | None:
        for text in filter(None, (new.feature, own_id(new.feature))):
            found = self._ids.get(spelling(text), [])
            if len(found) == 1:
                is_other = renumbered(new.feature, new.lineage, self.entries[found[0]].lineage)
                return None if is_other else found[0]
        known = self._taxids.get(new.name.taxid)
        return known if known is not None and _related(new.lineage, self.entries[known].lineage) else None

    def _named(self, new: Entry, step: Step) -> list[int]:
        if step != Step.SPELLED and new.name.taxid and self._taxids:
            return []  # Taxids have already followed any rename.
        # Keys are made on first use, since all but the spelled ones need the table of names.
        for i in range(self._keyed[step], len(self.entries)):
            if self.entries[i].name.lineage:
                self._taxa[step][self.entries[i].key(step)].append(i)
        self._keyed[step] = len(self.entries)
        return self._taxa[step].get(new.key(step), [])

    def _differs_only_by_a_mark(self, new: Entry, named: list[int]) -> bool:
        """Whether one side has a marked name, such as Blautia_A, and the other a plain one and no such marks."""
        if len({self.entries[i].key(Step.SPELLED) for i in named}) != 1:
            return False
        known = self.entries[named[0]]
        if bool(new.mark) == bool(known.mark):
            return False
        # In a lineage of GTDB's own, a plain name is a neighbour of the lettered one.
        if known.mark == "lettered" and any(new.lineage[:GENUS]) and new.lineage[:-1] == known.lineage[:-1]:
            return False
        return new.mark not in known.marks and known.mark not in new.marks

    def _closest(self, new: Entry, candidates: list[int]) -> int | None:
        """Of the taxa with this name, the one whose lineage agrees most."""
        scores = {}
        for i in candidates:
            known = self.entries[i]
            if self._may_be(new, known) and (new.summed or self._is_same_row(new, known)):
                alike = spelling(known.name.vague) == spelling(new.name.vague)
                shared = _shared(new.name.lineage, known.name.lineage)
                scores[i] = (shared, alike, known.name.depth == new.name.depth, -len(known.name.vague))
        best = [i for i, score in scores.items() if score == max(scores.values())]
        return best[0] if len({self.entries[i].name.lineage for i in best}) == 1 else None

    def _may_be(self, new: Entry, known: Entry) -> bool:
        """Whether features that end in one name can be one taxon."""
        one, other = new.name.lineage, known.name.lineage
        if not new.lineage or not known.lineage:  # The rank of a name that stands alone is only a guess.
            return True
        if len(one) != len(other) or not same_domain(one, other):
            return False
        # A name such as 'Family XI' or a strain's letter means something only under its parent.
        is_own_name = len(one) == SPECIES + 1 or (len(one) <= SPECIES and one[-1].isalpha())
        return is_own_name or not other[0] or one[:-1] == other[:-1] or one[:-1] not in self._clades

    def _is_same_row(self, new: Entry, known: Entry) -> bool:
        """Whether this is the known feature in another spelling, and not a row that stood beside it."""
        one, other = new.name, known.name
        alike = spelling(one.vague) == spelling(other.vague)
        if one.taxid and other.taxid:
            return (
                alike
                and one.depth == other.depth > 0
                and _shared(one.lineage[:GENUS], other.lineage[:GENUS]) > 0
            )
        if not new.lineage or not known.lineage:
            return True
        if self.pools_remainders and any(0 < x.depth == len(x.lineage) for x in (one, other)):
            return True  # The remainder that summing leaves holds g__uncultured and the like.
        # One table can have both 'f__X;g__' and 'f__X;__', which differ only after their last name.
        depth = len(one.lineage)
        pieces, known_pieces = (x.feature.replace("|", ";").split(";") for x in (new, known))
        return alike and (pieces[:depth] != known_pieces[:depth] or pieces == known_pieces)


def _related(one: Lineage, other: Lineage) -> bool:
    """Whether two lineages that share a taxid can be one renamed taxon, since custom databases reuse taxids."""
    if not one or not other or (len(one) == len(other) <= GENUS):
        return True
    if len(one) != len(other):
        return False
    if len(one) > SPECIES and one[-1].split()[-1][:5] == other[-1].split()[-1][:5]:
        return True
    if _shared(one[3:], other[3:]) > 0 or not (any(one[:GENUS]) and any(other[:GENUS])):
        return True
    return canonical(one[-1], len(one) - 1) == canonical(other[-1], len(one) - 1)


def _shared(one: Lineage, other: Lineage) -> int:
    return sum(bool(a) and (a == b or spelling(a) == spelling(b)) for a, b in zip(one, other, strict=False))


def renumbered(feature: str, one: Lineage, other: Lineage) -> bool:
    """Whether an ID such as ASV1 names different organisms under these two lineages."""
    if one == other or min(len(one), len(other)) < GENUS:
        return False
    if not ((number := own_id(feature)).isdigit() or LOCAL_ID.fullmatch(number)):
        return False
    # Each genus or family is sought at any rank of the other, since release 0.1 ranked names by position.
    for key in (spelling, canonical):
        for lineage, within in ((one, other), (other, one)):
            if not (taxon := cut(lineage, GENUS + 1)) or key(taxon[-1]) in map(key, filter(None, within)):
                return False
    return True
