"""Choosing one rank, so that no read counts twice, and setting aside what isn't a microbe."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phenotax.errors import InputError, counted, some
from phenotax.table import Matrix, Table, dense, membership
from phenotax.taxonomy import GENUS, RANKS, SPECIES, Lineage, cut, is_bare_name, is_taxon, parse_name, spell

ALL = "all"
# Follows the finest rank of a flat table whose features stop at different ranks.
OR_HIGHER = " or higher"

_UNCLASSIFIED = re.compile(
    r"(?:[a-z]__?|D_0__)?(?:unclassified|unknown|unassigned|unassignable|unmapped|no_taxonomy|-1)"
    r"(?:[;|. ]+(?:[a-z]?_+)?(?:other|na|unclassified|unknown|unassigned|no_taxonomy)?)*+|NO_TAXONOMY\|.*",
    re.IGNORECASE,
)
# Vertebrates, and the usual hosts by name and taxid for formats that give no lineage.
_HOSTS = frozenset({
    "Chordata", "Vertebrata", "Mammalia", "Aves", "Primates", "Rodentia", "Hominidae", "Muridae", "Homo", "Mus",
    "Rattus", "Macaca", "Sus", "Bos", "Ovis", "Capra", "Equus", "Canis", "Felis", "Oryctolagus", "Gallus",
    "Danio", "Salmo",
})  # fmt: skip
_HOST_TAXIDS = frozenset({
    "7711", "40674", "9443", "9604", "9605", "9606", "10088", "10090", "10116", "9544", "9823", "9913", "9940",
    "9796", "9612", "9615", "9685", "9031", "7955",
})  # fmt: skip


def lists_every_rank(table: Table) -> bool:
    """Whether shorter lineages are the totals of longer ones, and not the reads left over from them."""
    if len({len(lineage) for lineage in table.lineages}) < 2:
        return False
    place = {}
    for i, (feature, lineage) in enumerate(zip(table.features, table.lineages, strict=True)):
        if lineage and lineage == parse_name(feature).lineage and not parse_name(feature).unit:
            place[tuple(re.split(r"\s*[;|]\s*|\.+(?=[a-z]__)", feature.rstrip("; ")))] = i
    pairs = []
    for path, child in place.items():
        above = (place[path[:n]] for n in range(len(path) - 1, 0, -1) if path[:n] in place)
        if (parent := next(above, None)) is not None:
            pairs.append((child, parent))
    values = table.values[:: max(1, len(table.samples) // 200)]
    if not pairs:
        return _ranks_repeat_the_total(values, table.features)
    children, parents = np.array(pairs).T
    parents, group = np.unique(parents, return_inverse=True)
    below = dense(values @ membership(children, group, (len(table.features), len(parents))))
    own, below = dense(values[:, parents])[below > 0], below[below > 0]
    if not below.size or np.mean(own >= 0.95 * below) < 0.9:  # The slack is for rounding.
        return False
    # A few large remainders can pass that test by chance. Totals also equal their parts, or fill every
    # rank as the profilers that write | do.
    piped = "|" in table.features[children[0]]
    return piped or bool(np.mean(np.isclose(own, below, rtol=1e-3)) >= 0.25)


def _ranks_repeat_the_total(values: Matrix, features: tuple[str, ...]) -> bool:
    """Whether names cut to their last part, as in g__Blautia, hold nearly all the reads at each of their ranks."""
    depths = np.array([parse_name(feature).depth for feature in features])
    sums = (values.sum(axis=0) @ (depths[:, None] == np.unique(depths[depths > 0])))[:3]
    return len(sums) == 3 and bool((sums[1:] <= 1.001 * sums[:-1]).all() and sums[2] > 0.9 * sums[0])


def written_depths(features: Sequence[str], lineages: Sequence[Lineage]) -> set[int]:
    """How many ranks these features are written to. An OTU counts as a strain, and a bare name as a genus."""
    return {
        (parse_name(feature).depth if is_taxon(feature, lineage) else len(RANKS)) if lineage else GENUS + 1
        for feature, lineage in zip(features, lineages, strict=True)
        if lineage or is_bare_name(feature)
    }


def read_totals(table: Table) -> np.ndarray:
    """Each sample's total with every read counted once, which with all ranks listed only the top one does."""
    if table.rank != ALL:
        return table.totals()
    return at_rank(table, RANKS[min(parse_name(feature).depth for feature in table.features) - 1]).totals()


def rank_to_record(table: Table) -> str | None:
    """The table's rank as a model needs it, since the features that a model keeps may hide how deep it went."""
    depths = set() if table.rank else written_depths(table.features, table.lineages)
    return RANKS[max(depths) - 1] + OR_HIGHER if len(depths) > 1 else table.rank


def at_rank(table: Table, rank: str | None) -> Table:
    """The table at one rank, or with every rank's clades for 'all'.

    With no rank, a table that lists every rank gives its species, or the finest rank that it has, and
    any other table is left as it is.
    """
    if table.rank == ALL:
        return _pick(table, rank)
    if rank is None or rank == table.rank:
        return table
    return _sum(table, rank)


def _pick(table: Table, rank: str | None) -> Table:
    depths = np.array([parse_name(feature).depth for feature in table.features], dtype=int)
    if not depths.any():
        raise no_taxa(table, "holds no taxa at any rank, so it has no classified reads to use")
    if rank == ALL:
        return table.select(np.flatnonzero(depths))
    finest = RANKS[(depths[depths <= SPECIES + 1].max(initial=0) or depths.max()) - 1]
    rank = rank or finest
    chosen = np.flatnonzero(depths == RANKS.index(rank) + 1)
    if not chosen.size:
        raise no_taxa(table, f"lists no taxa at the rank of {rank}. It has --rank {finest}")
    note = f"The table lists every rank; its {rank} rows are used, so that no read counts twice."
    return replace(table.select(chosen), rank=rank).noting(note)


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
    finest = max(map(len, table.lineages))
    if rank != ALL and 0 < finest < depth and not any(isinstance(group, str) for group in groups):
        raise no_taxa(table, f"lists no taxa at the rank of {rank}. It has --rank {RANKS[finest - 1]}")
    names = tuple(_group_name(table, group, members) for group, members in groups.items())
    rows = np.concatenate(list(groups.values()))
    columns = np.repeat(np.arange(len(groups)), [len(members) for members in groups.values()])
    summed = replace(
        table,
        values=table.values @ membership(rows, columns, (len(table.features), len(groups))),
        features=names,
        lineages=tuple(() if isinstance(group, str) else group for group in groups),
        rank=rank,
    )
    if names != table.features:
        level = "every rank" if rank == ALL else f"the rank of {rank}"
        summed = summed.noting(f"{counted(len(table.features), 'feature')} became {len(names):,} at {level}.")
    if unplaced:
        summed = summed.noting(f"Set aside as having no taxon at this rank: {some(unplaced)}.")
    return summed


def _group_name(table: Table, group: Lineage | str, members: list[int]) -> str:
    if isinstance(group, str):
        return group
    first = table.features[members[0]]
    alone = len(members) == 1 and is_taxon(first, group) and parse_name(first).depth == len(group)
    return first if alone else spell(group)


def no_taxa(table: Table, problem: str) -> InputError:
    """The error for a table with nothing to use. What was set aside is often the cause."""
    return InputError(
        " ".join([f"{table.source} {problem}.", *(note for note in table.notes if "set aside" in note)])
    )


def microbes(table: Table, keep_host: bool) -> Table:
    """Set aside unclassified rows and, unless asked to keep them, the host's reads."""
    unclassified = np.array([bool(_UNCLASSIFIED.fullmatch(name)) for name in table.features], dtype=bool)
    host = np.zeros_like(unclassified)
    if not keep_host:
        host[:] = list(map(_is_host, table.features, table.lineages))
    if unclassified.any():
        names = some(table.features[i] for i in np.flatnonzero(unclassified))
        table = table.noting(f"Unclassified reads were set aside: {names}.")
    if host.any():
        deepest = max(np.flatnonzero(host), key=lambda i: len(table.lineages[i][: SPECIES + 1]))
        name = (table.lineages[deepest][: SPECIES + 1] or table.features[deepest : deepest + 1])[-1]
        table = table.noting(f"Host reads were set aside ({name!r}); --keep-host keeps them.")
        if table.rank == ALL:
            table = _without_host_in_totals(table, host)
    aside = unclassified | host
    return table.select(np.flatnonzero(~aside)) if aside.any() else table


def _is_host(feature: str, lineage: Lineage) -> bool:
    if feature.endswith("]") and len(lineage) < 2:  # A custom database gives these taxids to other taxa.
        return not lineage and parse_name(feature).taxid in _HOST_TAXIDS
    return feature in _HOSTS or not _HOSTS.isdisjoint(lineage)


def _without_host_in_totals(table: Table, host: np.ndarray) -> Table:
    """Take the host's reads out of the clades above it, such as Eukaryota."""
    hosts = {table.lineages[i]: i for i in np.flatnonzero(host)[::-1]}
    tops = [i for lineage, i in hosts.items() if not any(lineage[:n] in hosts for n in range(len(lineage)))]
    above = {table.lineages[top][:n] for top in tops for n in range(1, len(table.lineages[top]))}
    pairs = [
        (top, i)
        for i, lineage in enumerate(table.lineages)
        if lineage in above and parse_name(table.features[i]).depth == len(lineage)
        for top in tops
        if table.lineages[top][: len(lineage)] == lineage
    ]
    if not pairs:
        return table
    rows, columns = np.array(pairs).T
    rest = table.values - table.values @ membership(rows, columns, (len(host), len(host)))
    return replace(table, values=rest * (rest > 0))
