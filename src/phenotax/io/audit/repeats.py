"""Rows and columns that repeat the reads of others: higher ranks and strata."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np

from phenotax.data.matrices import dense, membership, some_rows
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.audit.values import is_closed
from phenotax.io.organisms import is_word
from phenotax.io.parts import Draft
from phenotax.io.request import Request
from phenotax.notices.notice import Notice
from phenotax.taxa.names import parse_name
from phenotax.taxa.ranks import ALL, GENUS, PHYLUM
from phenotax.taxa.resolver import levels_of

# A function, and then the taxon that carries it. R's repair of names turns the bar into a dot.
# MetaCyc writes Greek letters as &beta;, and any other semicolon shows a lineage.
STRATUM = re.compile(
    r"(?![a-z]__)((?:&[a-zA-Z]+;|[^|;])+?)(?:\|[gs]__[^|]+|\.g__[^.]+\.s__.+|[|.]unclassified)"
)
_NOT_FUNCTIONS = frozenset({"UNMAPPED", "UNINTEGRATED", "UNGROUPED", "READS_UNMAPPED"})
_STEP = re.compile(r"\s*[;|]\s*|\.+(?=[a-z]__)")
# A total holds this share of the reads below it, even if it was estimated apart from them, in this share of cells.
COVERS, MOSTLY = 0.7, 0.85
# A few large remainders can cover their children by chance. Totals are this many, or often come this near them.
MANY_PARENTS, NEAR, OFTEN = 20, 0.1, 0.25
# Names alone repeat the reads if so many ranks each hold this share of the fullest one's.
MIN_RANKS, FULL = 4, 0.6


def without_strata(draft: Draft, request: Request) -> Draft:
    """Keep each function's total. Its strata by species needn't add up, and are used only if they stand alone."""
    names = list(draft.columns.index)
    marked = [j for j, name in enumerate(names) if name[1:3] != "__" and ("|" in name or ".s__" in name)]
    if not marked and _NOT_FUNCTIONS.isdisjoint(names):
        return draft
    found = ((j, STRATUM.fullmatch(name)) for j, name in enumerate(names))
    strata = {j: x[1] for j, x in found if x and not any(parse_name(x[1]).lineage[:1])}
    strata = strata if 2 * len(strata) >= len(marked) > 0 else {}
    real = [j for j, name in enumerate(names) if strata.get(j, name) not in _NOT_FUNCTIONS]
    is_kept = np.array([name in request.roles.kept for name in names])
    is_kept[[j for j in real if j not in strata] or real] = True
    return draft if is_kept.all() else draft.turned().without(~is_kept).turned().noting(Notice("strata"))


def mark_ranks(table: Table) -> Table:
    """Find whether shorter lineages are the totals of longer ones, and not the reads left over from them."""
    if table.rank or table.unit == "transformed" or len({len(lineage) for lineage in table.lineages}) < 2:
        return table
    values = some_rows(table.values)
    if not (pairs := _children_and_parents(table)):
        depths = [parse_name(feature).depth for feature in table.features]
        return replace(table, rank=ALL) if _repeat_the_reads(table, depths) else table
    children, parents = np.array(pairs).T
    parents, group = np.unique(parents, return_inverse=True)
    # Converters to STAMP's format leave rows that only copy a taxon below them, whose next rank has no name.
    is_nameless = np.array([not any(table.lineages[j][len(table.lineages[k]) :][:1]) for j, k in pairs])
    below, nameless = (
        dense(values @ membership(children[some], group[some], (len(table.features), len(parents))))
        for some in (slice(None), is_nameless)
    )
    own, totals = dense(values[:, parents]), values.sum(axis=1)
    is_copy = own.any(axis=0) & np.isclose(own, [below, nameless], rtol=1e-3).all(axis=1).any(axis=0)
    rest = totals - own[:, is_copy].sum(axis=1)
    if is_copy.any() and (totals < 1.95 * rest).any() and is_closed(rest):
        note = Notice("copies", features=[table.features[j] for j in parents[is_copy]])
        return table.select(np.setdiff1d(np.arange(len(table.features)), parents[is_copy])).noting(note)
    ratios = own[below > 0] / below[below > 0]
    if not ratios.size:
        return table
    is_sure = "|" in table.features[children[0]] or len(parents) >= MANY_PARENTS
    are_above = is_sure and np.mean(ratios > 1 - NEAR / 2) >= 1 - NEAR
    if are_above or (np.mean(ratios > COVERS) >= MOSTLY and np.mean(np.abs(ratios - 1) < NEAR) >= OFTEN):
        return replace(table, rank=ALL)
    is_in_doubt = len(ratios) >= MANY_PARENTS and np.mean(ratios > COVERS) > FULL
    return (
        table.noting(Notice("remainders", features=[table.features[j] for j in parents]))
        if is_in_doubt
        else table
    )


def _children_and_parents(table: Table) -> list[tuple[int, int]]:
    """The position of each feature that has a listed ancestor, and of the nearest one."""
    place = {}
    for i, (feature, lineage) in enumerate(zip(table.features, table.lineages, strict=True)):
        if lineage and lineage == parse_name(feature).lineage and not parse_name(feature).unit:
            place[_path(feature)] = i
    pairs = []
    for path, child in place.items():
        above = (place[path[:n]] for n in range(len(path) - 1, 0, -1) if path[:n] in place)
        if (parent := next(above, None)) is not None:
            pairs.append((child, parent))
    return pairs


@lru_cache(maxsize=1 << 16)
def _path(feature: str) -> tuple[str, ...]:
    return tuple(_STEP.split(feature.rstrip("; ")))


def refuse_unmarked_ranks(table: Table) -> None:
    """Refuse plain names of several ranks. Those that aren't known can't be ranked, so no rank can be chosen."""
    if table.rank or not table.kind.is_relative:
        return
    pairs = zip(table.features, table.lineages, strict=True)
    levels = (levels_of(name) if is_word(name) and not any(x[1:GENUS]) else () for name, x in pairs)
    if _repeat_the_reads(table, [own[0] + 1 if own else 0 for own in levels]):
        raise InputError(
            f"{table.source} lists taxa of several ranks by name alone, so each read would count more than once. "
            "Keep the taxa of one rank, or add a column that gives each row's rank, such as genus."
        )


def _repeat_the_reads(table: Table, depths: list[int]) -> bool:
    """Whether several ranks each hold about as many reads as the fullest, which leftovers never do."""
    if not any(depths):
        return False
    sums = np.bincount(depths, np.asarray(table.values.sum(axis=0)))[1:]
    sums = sums[sums > 0] / sums.max(initial=0)
    if np.count_nonzero(sums > FULL) >= MIN_RANKS or (len(sums) > 2 and sums.min() > 1 - NEAR):
        return True
    # Two ranks can do so by chance, so phyla beside genera must match the rest in sample after sample.
    values, is_phylum = some_rows(table.values), np.array(depths) == PHYLUM + 1
    phyla, rest = values @ is_phylum.astype(float), values @ (~is_phylum).astype(float)
    matches = (FULL * phyla < rest) & ((1 - NEAR) * rest < phyla)
    return bool(GENUS + 1 in depths and len(matches) > 2 and matches.mean() >= MOSTLY)
