"""What the rows of a table are: totals of other rows, unclassified reads, or the host's."""

import re
from dataclasses import replace

import numpy as np

from phenotax.data.table import Matrix, Table, dense, membership
from phenotax.errors import InputError, some
from phenotax.taxa.names import parse_name
from phenotax.taxa.ranks import ALL, SPECIES, Lineage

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


def microbes(table: Table, keep_host: bool) -> Table:
    """Set aside unclassified rows and, unless asked to keep them, the host's reads."""
    unclassified = np.array([bool(_UNCLASSIFIED.fullmatch(name)) for name in table.features], dtype=bool)
    host = np.zeros_like(unclassified)
    if not keep_host:
        host[:] = list(map(_is_host, table.features, table.lineages))
    elif table.host == "set aside":
        raise InputError(
            f"The host's reads are needed, but were set aside when {table.source} was read. "
            "Read it again with keep_host=True."
        )
    else:
        table = replace(table, host="kept")
    if unclassified.any():
        names = some(table.features[i] for i in np.flatnonzero(unclassified))
        table = table.noting(f"Unclassified reads were set aside: {names}.")
    if host.any():
        deepest = max(np.flatnonzero(host), key=lambda i: len(table.lineages[i][: SPECIES + 1]))
        name = (table.lineages[deepest][: SPECIES + 1] or table.features[deepest : deepest + 1])[-1]
        table = replace(table, host="set aside").noting(
            f"Host reads were set aside ({name!r}); --keep-host keeps them."
        )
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
