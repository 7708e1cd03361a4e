"""Finding a model's features in a new table, however they are named."""

from collections.abc import Iterable, Sequence

import numpy as np

from phenotax.errors import counted, some
from phenotax.taxa.classification import in_genera_of
from phenotax.taxa.index import Entry, Index, Step, entry, marks_in, renumbered
from phenotax.taxa.names import named_lineage, own_id, written_depths
from phenotax.taxa.ncbi import spelling
from phenotax.taxa.ranks import ALL, GENUS, OR_HIGHER, RANKS, SPECIES, Lineage, cut
from phenotax.taxa.resolver import is_above_phyla, place

Feature = tuple[str, Lineage]


def match(
    features: Sequence[str], lineages: Sequence[Lineage], rank: str | None, new: Iterable[Feature]
) -> np.ndarray:
    """Each new feature's position among a model's, or -1.

    Args:
        features: The model's features.
        lineages: One for each of them.
        rank: The rank of the table that the model was trained on.
        new: The names and lineages of a table that was read at `reading_rank`.
    """
    new = list(new)
    position = {feature: i for i, feature in enumerate(features)}
    found = np.array([position.get(feature, -1) for feature, _ in new], int)
    left = np.flatnonzero(found < 0).tolist()
    for j in np.flatnonzero(found >= 0):
        if renumbered(*new[j], lineages[found[j]]):
            found[j] = -1
    if left:
        _match_the_rest(features, lineages, rank, new, found, left)
    return found


def _match_the_rest(
    features: Sequence[str],
    lineages: Sequence[Lineage],
    rank: str | None,
    new: list[Feature],
    found: np.ndarray,
    left: list[int],
) -> None:
    """Fill in `found` for the features in `left`, whose names the model doesn't have to the letter."""
    taken = set(found[found >= 0].tolist())
    # A table with every one of the model's names is named as in training, so the rest were left out there.
    is_named_alike = len(taken) == len(features)
    if is_named_alike and not any(lineages):
        return
    if misranked := _misranked(rank, lineages):
        for j in left:
            above = (new[j][1][:n] for n in range(len(new[j][1]), 1, -1))
            found[j] = next((misranked[clade] for clade in above if clade in misranked), -1)
    if rank and rank != ALL:
        depth = RANKS.index(rank.removesuffix(OR_HIGHER)) + 1
    else:
        depth = max(written_depths(features, lineages), default=0)
    # A model of OTUs or of every clade takes nothing by summing.
    sum_to = depth if rank in RANKS or (rank != ALL and depth < len(RANKS)) else None
    known_marks, new_marks = marks_in(features, lineages), marks_in(*zip(*new, strict=True))
    index = Index((entry(*x, known_marks) for x in zip(features, lineages, strict=True)), rank in RANKS)
    placed = [lineage for _, lineage in new]
    if sum_to and sum_to <= GENUS + 1:
        placed = list(in_genera_of(placed, features, lineages))
    entries = {j: entry(new[j][0], placed[j], new_marks, sum_to) for j in left}
    for step in [Step.SPELLED] if is_named_alike else Step:
        waiting = [j for j in left if found[j] < 0]
        asked = [_as_part(entries[j]) if step == Step.UNMARKED else entries[j] for j in waiting]

        def allowed(k: int, i: int, step: Step = step, asked: list[Entry] = asked) -> bool:
            return i not in taken or _may_join(asked[k], index.entries[i], step)

        for k, i in list(index.find(asked, step, allowed)):
            found[waiting[k]] = i
            taken.add(i)


def _as_part(new: Entry) -> Entry:
    """SILVA's Prevotella 7 and Prevotella 9 are parts of one genus. GTDB's lettered genera need not be."""
    return new._replace(summed=True) if new.mark == "numbered" else new


def _may_join(new: Entry, known: Entry, step: Step) -> bool:
    """Whether a feature may be added to a model's feature that another of its table already is."""
    if step == Step.SPELLED:
        return new.summed or new.name.lineage == known.name.lineage
    if step == Step.RENAMED:
        return len(new.name.lineage) > SPECIES
    return new.mark == "numbered"


def _misranked(rank: str | None, lineages: Sequence[Lineage]) -> dict[Lineage, int]:
    """The true lineage and position of each feature in which release 0.1 took a kingdom or clade for a phylum.

    It summed those to a coarser rank than it said, and new tables must be summed in the same way.
    """
    if rank not in RANKS:
        return {}
    shifted = (i for i, x in enumerate(lineages) if len(x) > 1 and is_above_phyla(x[1]))
    return {cut(tuple(place(lineages[i])[0]), len(RANKS)): i for i in shifted}


def reading_rank(features: Sequence[str], lineages: Sequence[Lineage], rank: str | None) -> str | None:
    """The rank to read new tables at for a model.

    A model of a flat genus table needs a Kraken report's genus rows, which hold more than its species.
    """
    if len(misranked := _misranked(rank, lineages)) == len(lineages):
        return RANKS[max(2, *map(len, misranked)) - 1]
    if rank:
        return None if rank.endswith(OR_HIGHER) else rank
    depth = len(lineages[0])
    uniform = set(map(len, lineages)) == {depth} == written_depths(features, lineages)
    return RANKS[depth - 1] if uniform and depth <= SPECIES else None


def note_other_names(pairs: Iterable[tuple[Feature, Feature]]) -> tuple[str, ...]:
    """A note on the matches, each of a feature to a known one, that went by another name for the taxon."""
    renamed: dict[str, None] = {}
    for (feature, lineage), (known, known_lineage) in pairs:
        if feature == known or spelling(feature) == spelling(known) or own_id(known):
            continue
        other = named_lineage(known, known_lineage)
        one = named_lineage(feature, lineage)[: len(other)]
        if one and other and spelling(other[-1]) not in map(spelling, one):
            renamed[f"{one[-1]} as {other[-1]}"] = None
    if not renamed:
        return ()
    return (
        f"Matched {counted(len(renamed), 'name')} to another name of the same taxon: {some(renamed, 5)}.",
    )
