"""Rows and columns that repeat the reads of others: higher ranks and strata."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np

from phenotax.data.matrices import Matrix, dense, membership
from phenotax.data.table import Table
from phenotax.errors import InputError, counted, some
from phenotax.io.audit.sums import is_closed, some_rows, sum_of
from phenotax.io.request import Roles
from phenotax.taxa.names import parse_name
from phenotax.taxa.ranks import ALL, GENUS
from phenotax.taxa.resolver import levels_of

# A function, and then the taxon that carries it.
# MetaCyc writes Greek letters as &beta;, and any other semicolon shows a lineage.
STRATUM = re.compile(r"(?![a-z]__)((?:&[a-zA-Z]+;|[^|;])+)\|(?:[gs]__[^|]+|unclassified)")
# The same after R's repair of names
_DOTTED_STRATUM = re.compile(r"(.+?)\.(?:g__[^.]+\.s__.+|unclassified)")
_NOT_FUNCTIONS = frozenset({"UNMAPPED", "UNINTEGRATED", "UNGROUPED", "READS_UNMAPPED"})
_STEP = re.compile(r"\s*[;|]\s*|\.+(?=[a-z]__)")


def without_strata(table: Table, roles: Roles) -> Table:
    """Keep each function's total. Its strata by species needn't add up, and are used only if they stand alone."""
    marked = [j for j, name in enumerate(table.features) if "|" in name and name[1:3] != "__"]
    strata = {j: found[1] for j in marked if (found := STRATUM.fullmatch(table.features[j]))}
    strata = {j: owner for j, owner in strata.items() if not any(parse_name(owner).lineage[:1])}
    is_humann = table.format.startswith("HUMAnN") or not _NOT_FUNCTIONS.isdisjoint(table.features)
    strata = strata if marked else _dotted_strata(table.features)
    if not is_humann and (not strata or 2 * len(strata) < len(marked)):
        return table
    real = [j for j, name in enumerate(table.features) if strata.get(j, name) not in _NOT_FUNCTIONS]
    totals = [j for j in real if j not in strata]
    kept = {*(totals or real), *(j for j, name in enumerate(table.features) if name in roles.kept)}
    if len(kept) == len(table.features):
        return table
    what = " and of strata by species" if totals and strata else ""
    return table.select(np.array(sorted(kept), int)).noting(f"Rows of unmapped reads{what} were set aside.")


def _dotted_strata(features: tuple[str, ...]) -> dict[int, str]:
    """The function of each stratum whose | has become a dot. Only a listed total shows where that was."""
    if not any(".s__" in name for name in features):
        return {}
    totals = {name for name in features if "__" not in name}
    found = ((j, _DOTTED_STRATUM.fullmatch(name)) for j, name in enumerate(features) if totals)
    return {j: x[1] for j, x in found if x and x[1] in totals and not any(parse_name(x[1]).lineage[:1])}


def mark_ranks(table: Table) -> Table:
    """Find whether shorter lineages are the totals of longer ones, and not the reads left over from them."""
    if table.rank is not None or len({len(lineage) for lineage in table.lineages}) < 2:
        return table
    values = some_rows(table.values)
    if not (pairs := _children_and_parents(table)):
        return replace(table, rank=ALL) if _ranks_repeat_the_total(values, table.features) else table
    children, parents = np.array(pairs).T
    parents, group = np.unique(parents, return_inverse=True)
    below = dense(values @ membership(children, group, (len(table.features), len(parents))))
    own = dense(values[:, parents])
    if (single := _without_copies(table, values, children, parents[group])) is not None:
        return single
    if not (ratios := own[below > 0] / below[below > 0]).size:
        return table
    covers, near = np.mean(ratios >= 0.95) >= 0.9, np.mean(np.abs(ratios - 1) < 0.25)
    # A few large remainders can cover their children by chance. Totals also equal them, are many, or fill
    # every rank as the profilers that write | do. Ranks that were estimated apart only come near each other.
    sure = (
        "|" in table.features[children[0]] or len(parents) >= 20 or np.mean(np.abs(ratios - 1) < 1e-3) >= 0.25
    )
    if (covers and sure) or (len(parents) >= 4 and near >= 0.6 and np.mean(ratios > 0.7) >= 0.85):
        return replace(table, rank=ALL)
    if len(ratios) >= 20 and np.mean(ratios > 0.7) > 0.6:
        return table.noting(
            f"{counted(len(parents), 'row')} of higher taxa, such as {some([table.features[parents[0]]])}, were "
            "read as the reads left over from the taxa below them. If they are totals, remove them."
        )
    return table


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


def _without_copies(table: Table, values: Matrix, children: np.ndarray, parents: np.ndarray) -> Table | None:
    """A table of proportions without a few rows that copy one below them, if it then makes a whole.

    Converters to STAMP's format leave such rows above a taxon whose higher ranks have no name.
    """
    before = sum_of(values, np.ones(len(table.features), bool))
    if not any(((before > 1.0001 * whole) & (before < 1.95 * whole)).any() for whole in (1, 100)):
        return None
    rest = np.ones(len(table.features), bool)
    for parent in np.unique(parents):
        own, under = dense(values[:, [parent]])[:, 0], children[parents == parent]
        depth = len(table.lineages[parent])
        nameless = [j for j in under if not any(table.lineages[j][depth : depth + 1])]
        wholes = (np.asarray(values[:, some_of].sum(axis=1)) for some_of in (under, nameless) if len(some_of))
        rest[parent] = not (own.any() and any(np.allclose(own, whole, rtol=1e-3) for whole in wholes))
    if rest.all() or is_closed(before, 1e-3) or not is_closed(sum_of(values, rest), 1e-3):
        return None
    names = some(table.features[j] for j in np.flatnonzero(~rest))
    return table.select(np.flatnonzero(rest)).noting(
        f"Set aside as repeating the reads of rows below: {names}."
    )


def refuse_unmarked_ranks(table: Table) -> None:
    """Refuse plain names of every rank. Those that aren't known can't be ranked, so no rank can be chosen."""
    plain = [name for name, x in zip(table.features, table.lineages, strict=True) if not any(x[1:GENUS])]
    if table.rank or not all(any(name.endswith(ending) for name in plain) for ending in ("ales", "aceae")):
        return
    depths = [levels[0] + 1 if (levels := levels_of(name)) else 0 for name in table.features]
    if _are_repeats(np.bincount(depths, np.asarray(table.values.sum(axis=0)))[1:]):
        raise InputError(
            f"{table.source} lists taxa of every rank by name alone, so each read would count several times. "
            "Keep the rows of one rank, or add a column that gives each row's rank, such as genus."
        )


def _ranks_repeat_the_total(values: Matrix, features: tuple[str, ...]) -> bool:
    """Whether names cut to their last part, as in g__Blautia, hold nearly all the reads at each of their ranks."""
    depths = np.array([parse_name(feature).depth for feature in features])
    sums = values.sum(axis=0) @ (depths[:, None] == np.unique(depths[depths > 0]))
    if len(sums) < 3:
        return False
    return _are_repeats(sums) or bool((sums[1:3] <= 1.001 * sums[:2]).all() and sums[2] > 0.9 * sums[0])


def _are_repeats(sums: np.ndarray) -> bool:
    """Whether several ranks each hold about as many reads as the fullest, which leftovers never do."""
    return bool(np.count_nonzero(sums > 0.6 * sums.max(initial=0)) >= 4)
