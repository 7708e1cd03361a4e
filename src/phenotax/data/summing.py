"""Choosing one rank, so that no read counts twice."""

from dataclasses import replace

import numpy as np

from phenotax.data.matrices import dense, membership, side_by_side
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.notices.notice import Notice
from phenotax.taxa.classification import ModelGenera
from phenotax.taxa.names import is_bare_name, is_taxon, parse_name, spell, written_depths
from phenotax.taxa.ranks import ALL, GENUS, OR_HIGHER, RANKS, SPECIES, Lineage, cut


class LacksRank(InputError):
    """A table has no taxa at the rank that was asked for."""


def read_totals(table: Table) -> np.ndarray:
    """Each sample's total with every read counted once, which with all ranks listed only the top one does."""
    if table.rank != ALL:
        return table.totals()
    return at_rank(table, RANKS[min(parse_name(feature).depth for feature in table.features) - 1]).totals()


def classified_reads(table: Table) -> np.ndarray:
    """Each sample's total or, with all ranks listed, that of the rank which holds most."""
    if table.rank != ALL:
        return table.totals()
    depths = np.array([parse_name(feature).depth for feature in table.features], dtype=int)
    ranked = np.flatnonzero(depths)
    by_rank = table.values @ membership(ranked, depths[ranked], (len(depths), depths.max(initial=0) + 1))
    return dense(by_rank).max(axis=1)


def rank_to_record(table: Table) -> str | None:
    """The table's rank as a model needs it, since the features that a model keeps may hide how deep it went."""
    depths = (
        set() if table.rank or not table.kind.is_relative else written_depths(table.features, table.lineages)
    )
    return RANKS[max(depths) - 1] + OR_HIGHER if len(depths) > 1 else table.rank


def at_rank(table: Table, rank: str | None) -> Table:
    """The table at one rank, or with every rank's clades for 'all'.

    With no rank, a table that lists every rank gives its species, or the finest rank that it has, and
    any other table is left as it is.
    """
    if rank in RANKS[:SPECIES] and rank != table.rank:
        # With every rank listed, each species' reads stand once among many.
        listings = table.totals() / classified_reads(table).clip(1e-30)
        shares = (table.species_shares() * listings).clip(max=1)
        table = replace(table, to_species=dict(zip(table.samples, shares.tolist(), strict=True)))
    if table.rank == ALL:
        return _pick(table, rank)
    if rank is None or rank == table.rank:
        return table
    return _sum(table, rank)


def in_genera_of(model: ModelGenera, table: Table) -> Table:
    """A table that is about to be summed to genus, with each species in the genus that a model has it in."""
    if table.rank == ALL:
        return table
    placed = tuple(map(model.place, table.lineages))
    moved = {
        f"{old[SPECIES]} in {new[GENUS]}": None
        for old, new in zip(table.lineages, placed, strict=True)
        if len(old) > SPECIES and old[GENUS] != new[GENUS]
    }
    return replace(table, lineages=placed).noting(*[Notice("other-genus", species=list(moved))] * bool(moved))


def _pick(table: Table, rank: str | None) -> Table:
    depths = np.array([parse_name(feature).depth for feature in table.features], dtype=int)
    if not depths.any():
        raise no_taxa(table, "holds no taxa at any rank, so it has no classified reads to use")
    if rank == ALL:
        return table.select(np.flatnonzero(depths))
    finest = RANKS[(depths[depths <= SPECIES + 1].max(initial=0) or depths.max()) - 1]
    rank = rank or finest
    depth = RANKS.index(rank) + 1
    chosen, unlisted = np.flatnonzero(depths == depth), _unlisted(table, depths, depth)
    if not chosen.size and not unlisted.size:
        raise no_taxa(table, f"lists no taxa at the rank of {rank}. It has --rank {finest}")
    picked = replace(table.select(chosen), rank=rank)
    notes = [Notice("rank-chosen", rank=rank)]
    if unlisted.size:
        picked = _beside(picked, _sum(table.select(unlisted), rank))
        notes.append(Notice("rank-chosen/summed", rows=unlisted.size))
    reads, left = classified_reads(table), picked.totals()
    if (share := left.sum() / max(reads.sum(), 1e-30)) < 0.8:
        notes.append(Notice("rank-chosen/few-reads", rank=rank, percent=float(100 * share)))
    return picked.left_with(left, reads).noting(*notes)


def _unlisted(table: Table, depths: np.ndarray, depth: int) -> np.ndarray:
    """The highest rows that lie within a taxon of this depth which has no row of its own."""
    listed = {table.lineages[j][depth - 1 : depth] for j in np.flatnonzero(depths == depth)}

    def lacks_its_row(lineage: Lineage) -> bool:
        taxon = lineage[depth - 1 : depth]
        # With no ranks above it, a genus is only guessed from a species' name, and may be another's.
        return any(taxon) and taxon not in listed and any(lineage[: max(1, depth - 1)])

    within = [j for j in np.flatnonzero(depths > depth) if lacks_its_row(table.lineages[j])]
    rows = {(table.lineages[j], depths[j]) for j in within}
    tops = [
        j for j in within if not any((cut(table.lineages[j], n), n) in rows for n in range(depth, depths[j]))
    ]
    return np.array(tops, dtype=int)


def _beside(table: Table, more: Table) -> Table:
    values, features = side_by_side([table.values, more.values]), table.features + more.features
    return replace(table, values=values, features=features, lineages=table.lineages + more.lineages)


def _sum(table: Table, rank: str) -> Table:
    depth = len(RANKS) if rank == ALL else RANKS.index(rank) + 1
    groups: dict[Lineage | str, list[int]] = {}
    unplaced = []
    for i, (feature, lineage) in enumerate(zip(table.features, table.lineages, strict=True)):
        if rank == ALL and lineage:
            for clade in (lineage[: n + 1] for n, name in enumerate(lineage) if name):
                groups.setdefault(clade, []).append(i)
        elif clade := cut(lineage, depth):  # Unknown at this rank, it joins its nearest named ancestor.
            groups.setdefault(clade, []).append(i)
        elif not lineage and rank != ALL and depth > GENUS and is_bare_name(feature):
            groups[feature] = [i]
        else:
            unplaced.append(feature)
    if not groups:
        raise InputError(
            f"{table.source} has no lineages that reach the rank of {rank}: its features are "
            f"{some(table.features, 2)}. Give their taxonomy with --taxonomy."
        )
    # These features are named, but not at this rank, so the result tells none of them from their relatives.
    higher = [group for group in groups if rank != ALL and isinstance(group, tuple) and len(group) < depth]
    if len(higher) == len(groups):
        finest = RANKS[max(map(len, higher)) - 1]
        raise no_taxa(table, f"lists no taxa at the rank of {rank}. It has --rank {finest}")
    names = tuple(_group_name(table, group, members) for group, members in groups.items())
    rows = np.concatenate(list(groups.values()))
    columns = np.repeat(np.arange(len(groups)), [len(members) for members in groups.values()])
    values = table.values @ membership(rows, columns, (len(table.features), len(groups)))
    lineages = tuple(() if isinstance(group, str) else group for group in groups)
    summed = replace(table, values=values, features=names, lineages=lineages, rank=rank)
    if names != table.features:
        key = "summed/all" if rank == ALL else "summed"
        summed = summed.noting(Notice(key, before=len(table.features), after=len(names), rank=rank))
    lost = [table.features[i] for group in higher for i in groups[group]] + unplaced
    if 2 * len(lost) > len(table.features):
        counts = {"lost": len(lost), "total": len(table.features)}
        wanted = "taxon" if rank == ALL else rank
        summed = summed.noting(Notice("mostly-unranked", rank=wanted, features=lost[:1], **counts))
    if unplaced:
        summed = summed.left_with(table.select(np.unique(rows)).totals(), table.totals())
        summed = summed.noting(Notice("no-taxon", features=unplaced))
    return summed


def _group_name(table: Table, group: Lineage | str, members: list[int]) -> str:
    if isinstance(group, str):
        return group
    first = table.features[members[0]]
    alone = len(members) == 1 and is_taxon(first, group) and parse_name(first).depth == len(group)
    return first if alone else spell(group)


def no_taxa(table: Table, problem: str) -> InputError:
    """The error for a table with nothing to use. The notes on its reading often give the cause."""
    return LacksRank(" ".join([f"{table.source} {problem}.", *map(str, table.notes)]))
