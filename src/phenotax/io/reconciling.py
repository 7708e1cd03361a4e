"""Bringing stacked tables to one rank, and to one feature for each taxon."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import sparse

from phenotax.data.matrices import membership
from phenotax.data.summing import at_rank
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io.numbering import check_numbering, is_counted_off
from phenotax.io.stacking import Stack, stack
from phenotax.notices.notice import Notice
from phenotax.taxa.classification import Classification
from phenotax.taxa.index import Entry, Index, Step, entry, marks_in
from phenotax.taxa.matching import note_other_names
from phenotax.taxa.names import is_taxon, named_lineage, own_id, parse_name
from phenotax.taxa.ranks import ALL, GENUS, RANKS, SPECIES, Lineage

# With fewer features than this, what a file lacks says nothing about how it was made.
TELLING = 5
# Tables of sequences that share less of their reads than this are of different regions or lengths.
MIN_SHARED = 0.05
_OTUS = len(RANKS) + 1  # The depth of an OTU or the like, which is finer than any rank


def at_common_rank(stacked: Stack, source: str, same_ids: bool) -> tuple[Stack, tuple[Notice, ...]]:
    """The tables at the finest rank that all of them have, with a note if that changed any."""
    kinds = _kinds(stacked)
    depths = {depth for depth, _ in kinds.values()} - {0}
    if depths == {_OTUS}:
        if same_ids:
            return stacked, ()
        is_numbered = any(is_counted_off(own_id(feature)) for feature in stacked.features)
        notes = check_numbering([stacked.table(k) for k in kinds]) if is_numbered else ()
        if _share_sequences(stacked):
            return stacked, notes
    elif len(depths) < 2 and len({lists_all for _, lists_all in kinds.values()}) < 2:
        return stacked, ()
    tables = [stacked.table(k) for k in range(len(stacked.parts))]
    reaches = {k: _reach(tables[k]) for k in kinds}
    if not min(reaches.values()):
        odd = tables[min(reaches, key=reaches.__getitem__)]
        raise _unreconciled(odd.source, odd.features)
    depth = min(reaches.values())
    rank = RANKS[depth - 1]
    finer = [k for k, (written, _) in kinds.items() if written > depth]
    for k, (_, lists_all) in kinds.items():
        # Species are summed by the other files' genera only where there are no genus rows to take.
        tables[k] = at_rank(replace(tables[k], rank=ALL), rank) if lists_all else tables[k]
    classification = Classification()
    for k in sorted(kinds, key=finer.__contains__):
        if k in finer and not kinds[k][1]:
            placed = classification.place(tables[k].lineages)
            classification.add(tables[k].features, placed)
            tables[k] = at_rank(replace(tables[k], lineages=placed), rank)
        classification.add(tables[k].features, tables[k].lineages)
    note = Notice("merged-at-rank", rank=rank)
    again = stack((replace(table, rank=rank) for table in tables), source)
    return replace(again, was_sparse=stacked.was_sparse), (note,)


def _kinds(stacked: Stack) -> dict[int, tuple[int, bool]]:
    """For each file with features, how many ranks they are written to, and whether every rank is listed."""
    depths = np.array(list(map(_depth, stacked.features, stacked.lineages)))
    is_bare = np.array([not lineage for lineage in stacked.lineages])
    kinds, profiles = {}, defaultdict(list)
    for k, (part, columns) in enumerate(zip(stacked.parts, stacked.columns, strict=True)):
        if len(columns):
            own = depths[columns]
            # A few odd names don't decide what a table is of.
            middle = int(np.sort(own)[len(own) // 2])
            is_uniform = middle in (0, _OTUS) or is_bare[columns].mean() > 0.5
            depth = middle if is_uniform else int(own[own < _OTUS].max())
            kinds[k] = (min(depth, SPECIES + 1), True) if part.rank == ALL else (depth, False)
            # One sample may simply have nothing at the finer ranks, so it is taken to be like its tool's others.
            if len(part.samples) == 1 and (len(own) < TELLING or own.min() < depth):
                profiles[part.tool].append(k)
    for name, members in profiles.items():
        alike = [
            kinds[k] for k in kinds if stacked.parts[k].tool == name and len(stacked.parts[k].samples) == 1
        ]
        kinds |= dict.fromkeys(members, (max(alike)[0], any(lists_all for _, lists_all in alike)))
    return kinds


def _depth(feature: str, lineage: Lineage) -> int:
    if own_id(feature) or (lineage and not is_taxon(feature, lineage)):
        return _OTUS
    return (parse_name(feature).depth or len(lineage)) if lineage else len(named_lineage(feature, lineage))


def _reach(table: Table) -> int:
    """How many ranks a table names. It reaches a rank below genus only if it names that for half its taxa."""
    lengths = np.array([len(named_lineage(*x)) for x in zip(table.features, table.lineages, strict=True)])
    if not any(any(lineage[:GENUS]) for lineage in table.lineages) and table.rank != ALL:
        # Names that stand alone are of one rank. Over half of mOTUs' species may have no name.
        named = np.sort(lengths[lengths > 0])
        return int(named[len(named) // 2]) if 4 * len(named) > len(lengths) else 0
    if table.rank == ALL or lengths.max() <= GENUS + 1:
        return min(int(lengths.max()), SPECIES + 1)
    species = sum(any(lineage[SPECIES : SPECIES + 1]) for lineage in table.lineages)
    return SPECIES + 1 if 2 * species >= np.count_nonzero(lengths > GENUS) else GENUS + 1


def _share_sequences(stacked: Stack) -> bool:
    """Whether tables of OTUs have IDs in common, or else have no lineages to compare them by instead."""
    several = [k for k, part in enumerate(stacked.parts) if len(part.samples) > 1]
    if len(several) < 2 or not all(any(stacked.table(k).lineages) for k in several):
        return True
    _, ids = np.unique([own_id(feature) or feature for feature in stacked.features], return_inverse=True)
    uses = np.bincount(np.concatenate([np.unique(ids[columns]) for columns in stacked.columns]))
    totals = [stacked.values[stacked.starts[k] : stacked.starts[k + 1]].sum(axis=0) for k in several]
    return all(total[uses[ids] > 1].sum() >= MIN_SHARED * total.sum() for total in totals)


def _unreconciled(source: str, features: tuple[str, ...]) -> InputError:
    return InputError(
        f"{source} can't be merged with the other files: its features, such as {some(features, 2)}, are not named "
        "as theirs are. If they are OTUs or ASVs, convert each file with its own taxonomy and --rank genus first."
    )


def one_feature_a_taxon(stacked: Stack, merged: Table) -> Table:
    """Pool the features that different files name differently. Two that any one file lists stay apart."""
    order = _fullest_first(stacked)
    databases = {part.database for part in stacked.parts}  # Within one release, no name can differ.
    is_one_release = len(databases) == 1 and all(databases)
    if is_one_release or all(len(columns) == len(stacked.features) for columns in stacked.columns):
        return merged
    target, introduced = _targets(stacked, order)
    _refuse_strangers(stacked, target)
    moved = np.flatnonzero(target != np.arange(len(target)))
    if not moved.size:
        return merged
    # The higher ranks get one set of names too, or summing the merged table would part the files again.
    classification = Classification()
    for features, own in map(stacked.named, introduced):
        classification.add(features, classification.place(own))
    placed = classification.place(stacked.lineages)
    lineages = tuple(new[:-1] + old[-1:] for new, old in zip(placed, stacked.lineages, strict=True))
    kept, groups = np.unique(target, return_inverse=True)
    pooled = merged.values @ membership(np.arange(len(target)), groups, (len(target), len(kept)))
    pairs = zip(*(zip(*stacked.named(x), strict=True) for x in (moved, target[moved])), strict=True)
    merged = replace(merged, lineages=lineages).select(kept)
    return replace(merged, values=pooled).noting(*note_other_names(pairs))


def _fullest_first(stacked: Stack) -> list[int]:
    """The files' positions, with those that give no higher ranks last, since the first name is the one kept."""
    has_ranks = np.array([any(lineage[:GENUS]) for lineage in stacked.lineages], bool)
    return sorted(range(len(stacked.parts)), key=lambda k: not has_ranks[stacked.columns[k]].any())


def _targets(stacked: Stack, order: list[int]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The column that each one is pooled into, and for each file the columns that it added."""
    files = np.repeat(np.arange(len(order)), list(map(len, stacked.columns)))
    shape = (len(stacked.features), len(order))
    listing: sparse.csr_array = membership(np.concatenate(stacked.columns), files, shape)

    @cache
    def files_with(column: int) -> set[int]:
        return set(listing.indices[listing.indptr[column] : listing.indptr[column + 1]].tolist())

    def apart(column: int, i: int) -> bool:
        return files_with(column).isdisjoint(files_with(indexed[i]))

    index, introduced = Index(pools_remainders=True), []
    indexed: list[int] = []
    target = np.full(len(stacked.features), -1)
    all_marks = marks_in(stacked.features, stacked.lineages)
    for k in order:
        columns = stacked.columns[k]
        waiting = columns[target[columns] < 0].tolist()
        if not waiting:
            continue
        # One sample has too few names to show that its database uses no marks.
        marks = all_marks if len(stacked.parts[k].samples) == 1 else marks_in(*stacked.named(columns))
        entries = {j: entry(stacked.features[j], stacked.lineages[j], marks) for j in waiting}
        for step in Step if indexed else ():
            asked = _without_rivals(waiting, entries) if step == Step.UNMARKED else waiting
            for j in asked:
                if (i := index.find(entries[j], step, partial(apart, j))) is not None:
                    target[j] = indexed[i]
                    files_with(indexed[i]).update(files_with(j))
            waiting = [j for j in waiting if target[j] < 0]
        for j in waiting:
            target[j] = j
            index.add(entries[j])
            indexed.append(j)
        introduced.append(np.array(waiting, int))
    return target, introduced


def _without_rivals(columns: list[int], entries: dict[int, Entry]) -> list[int]:
    """Where a file has Blautia_A and Blautia_B, neither can stand for another file's Blautia."""
    named = [j for j in columns if entries[j].name.lineage]
    spellings = defaultdict(set)
    for j in named:
        spellings[entries[j].key(Step.UNMARKED)].add(entries[j].key(Step.SPELLED))
    return [j for j in named if len(spellings[entries[j].key(Step.UNMARKED)]) == 1]


def _refuse_strangers(stacked: Stack, target: np.ndarray) -> None:
    """A table that has no feature in common with the others would be told from them by that alone."""
    uses = np.bincount(target[np.concatenate(stacked.columns)], minlength=len(target))
    several = [k for k, part in enumerate(stacked.parts) if len(part.samples) > 1]
    sizeable = [k for k in several if len(stacked.columns[k]) >= TELLING]
    for k in reversed(sizeable) if len(sizeable) > 1 else ():
        if uses[target[stacked.columns[k]]].max() == 1:
            raise _unreconciled(stacked.parts[k].source, stacked.named(stacked.columns[k])[0])
