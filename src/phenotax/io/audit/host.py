"""Reads that are no microbe's: unclassified ones, and the host's."""

import re
import shlex
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from phenotax.data.matrices import membership
from phenotax.data.summing import classified_reads
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.taxa.names import parse_name
from phenotax.taxa.ranks import ALL, GENUS, SPECIES, Lineage
from phenotax.taxa.resolver import levels_of

_UNCLASSIFIED = re.compile(
    r"(?:[a-z]__?|D_0__|mOTUv[\d.]+_)?(?:unclassified|unknown|unassigned|unassignable|unmapped|no_taxonomy|-1)"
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

# Land plants, and the invertebrates whose microbes are studied. Worms that live in a gut are not among them.
_OTHER_HOSTS = frozenset({
    "Streptophyta", "Embryophyta", "Arthropoda", "Mollusca", "Cnidaria", "Porifera", "Annelida", "Echinodermata",
})  # fmt: skip
# With a smaller share of the reads, they are food or misread sequences, and hardly move the microbes' shares.
HOST_SHARE = 0.1


def microbes(table: Table, keep_host: bool, wanted: Collection[str] = ()) -> Table:
    """Set aside unclassified rows and, unless asked to keep them, the host's reads. A model's features are `wanted`."""
    unclassified = np.array([bool(_UNCLASSIFIED.fullmatch(name)) for name in table.features], dtype=bool)
    host = np.zeros_like(unclassified)
    if not keep_host:
        host[:] = list(map(_is_host, table.features, table.lineages))
        host |= _of_other_hosts(table, wanted)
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
    rest = table.select(np.flatnonzero(~aside)) if aside.any() else table
    if unclassified.any():
        reads = classified_reads(rest)
        rest = rest.left_with(reads, reads + table.select(np.flatnonzero(unclassified)).totals())
    return rest if keep_host or len(wanted) else _noting_a_possible_host(rest)


def _noting_a_possible_host(table: Table) -> Table:
    """Without lineages, a fish can't be told from a fungus. It stands out only by having most of the reads."""
    if table.rank == ALL or len(table.features) < 2 or any(any(one[:GENUS]) for one in table.lineages):
        return table
    reads = np.asarray(table.values.sum(axis=0))
    top = int(reads.argmax())
    if 2 * reads[top] <= reads.sum() or not table.lineages[top]:
        return table

    def is_prokaryote(lineage: Lineage) -> bool:
        return any(levels_of(name) for name in lineage[GENUS:SPECIES] if name)

    spread = table.lineages[:: 1 + len(reads) // 200]
    if is_prokaryote(table.lineages[top]) or 2 * sum(map(is_prokaryote, spread)) < len(spread):
        return table
    return table.noting(
        f"{table.lineages[top][-1]!r} has {reads[top] / reads.sum():.0%} of the reads, and is no known bacterium or"
        f" archaeon. If it is the host, add --set-aside {shlex.quote(table.features[top])}."
    )


def _is_host(feature: str, lineage: Lineage) -> bool:
    if feature.endswith("]") and len(lineage) < 2:  # A custom database gives these taxids to other taxa.
        return not lineage and parse_name(feature).taxid in _HOST_TAXIDS
    return feature in _HOSTS or not _HOSTS.isdisjoint(lineage)


def _of_other_hosts(table: Table, wanted: Collection[str]) -> np.ndarray:
    """Plants and invertebrates, if they have enough reads to be the host. For a model, those that it doesn't know."""
    # Greengenes files chloroplasts under Bacteria and Streptophyta.
    found = np.array(
        [not _OTHER_HOSTS.isdisjoint(one) and "Bacteria" not in one for one in table.lineages], bool
    )
    if not found.any():
        return found
    if len(wanted):
        return found & ~np.isin(table.features, list(wanted))
    reads, of = (classified_reads(part).sum() for part in (table.select(np.flatnonzero(found)), table))
    is_survey = found.mean() > 1 / 2
    return found & (reads >= HOST_SHARE * of and not is_survey)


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
