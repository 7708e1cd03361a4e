"""Reads that are no microbe's: unclassified ones, and the host's."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

import numpy as np

from phenotax.data.matrices import membership
from phenotax.data.summing import classified_reads
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.notices.notice import Notice
from phenotax.taxa.names import is_bare_name, parse_name
from phenotax.taxa.ncbi import HOST_CLADES, other_names
from phenotax.taxa.ranks import ALL, GENUS, SPECIES, Lineage
from phenotax.taxa.resolver import levels_of

_UNCLASSIFIED = re.compile(
    r"(?:[a-z]__?|D_0__|mOTUv[\d.]+_|NCBI;)?(?:unclassified|unknown|unassigned|unassignable|unmapped|no_taxonomy|-1"
    r"|no hits|not assigned)(?:[;|. ]+(?:[a-z]?_+)?(?:other|na|unclassified|unknown|unassigned|no_taxonomy)?)*+"
    r"|NO_TAXONOMY\|.*",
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
# With a smaller share of the reads, other plants and animals are food or misread sequences.
HOST_SHARE = 0.1


def microbes(table: Table, keep_host: bool, wanted: Collection[str] = ()) -> Table:
    """Set aside unclassified rows and, unless asked to keep them, the host's reads. A model's features are `wanted`."""
    if keep_host and table.host == "set aside":
        raise InputError(
            f"The host's reads are needed, but were set aside when {table.source} was read. "
            "Read it again with keep_host=True."
        )
    unclassified = np.array([bool(_UNCLASSIFIED.fullmatch(name)) for name in table.features], dtype=bool)
    host = np.zeros_like(unclassified) if keep_host else _hosts(table, wanted)
    table = replace(table, host="kept") if keep_host else table
    if unclassified.any():
        table = table.noting(
            Notice("unclassified", features=[table.features[j] for j in np.flatnonzero(unclassified)])
        )
    if host.any():
        deepest = max(np.flatnonzero(host), key=lambda i: len(table.lineages[i][: SPECIES + 1]))
        name = (table.lineages[deepest][: SPECIES + 1] or table.features[deepest : deepest + 1])[-1]
        table = replace(table, host="set aside").noting(Notice("host", name=name))
        table = _without_host_in_totals(table, host) if table.rank == ALL else table
    aside = unclassified | host
    rest = table.select(np.flatnonzero(~aside)) if aside.any() else table
    if not unclassified.any():
        return rest
    reads = classified_reads(rest)
    return rest.left_with(reads, reads + table.select(np.flatnonzero(unclassified)).totals())


def _hosts(table: Table, wanted: Collection[str]) -> np.ndarray:
    """The usual hosts, and other plants and animals if they have the reads of one or a model doesn't know them."""
    usual = np.array(list(map(_is_usual_host, table.features, table.lineages)), bool)
    others = np.array(list(map(_is_plant_or_animal, table.features, table.lineages)), bool) & ~usual
    if not others.any() or len(wanted):
        return usual | (others & ~np.isin(table.features, list(wanted)) if others.any() else others)
    reads, of = (classified_reads(part).sum() for part in (table.select(np.flatnonzero(others)), table))
    is_survey = others.mean() > 1 / 2
    return usual | (others & (reads >= HOST_SHARE * of and not is_survey))


def _is_usual_host(feature: str, lineage: Lineage) -> bool:
    if feature.endswith("]") and len(lineage) < 2:  # A custom database gives these taxids to other taxa.
        return not lineage and parse_name(feature).taxid in _HOST_TAXIDS
    return feature in _HOSTS or not _HOSTS.isdisjoint(lineage)


def _is_plant_or_animal(feature: str, lineage: Lineage) -> bool:
    if any(lineage[:GENUS]):  # Greengenes files chloroplasts under Bacteria and Streptophyta.
        return not HOST_CLADES.isdisjoint(lineage) and "Bacteria" not in lineage
    return _is_their_genus(lineage[GENUS] if lineage else feature if feature.isalpha() else "")


@lru_cache(maxsize=1 << 16)
def _is_their_genus(name: str) -> bool:
    return bool(name) and is_bare_name(name) and not levels_of(name) and name in other_names("hosts")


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
