"""Telling whether ASV1 in one file is ASV1 in another, or the files were numbered separately."""

import numpy as np

from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.notices.notice import Notice
from phenotax.taxa.index import renumbered
from phenotax.taxa.names import LOCAL_ID, own_id
from phenotax.taxa.ranks import GENUS, Lineage

# Two classifiers disagree on a few OTUs, and separate numbering on nearly all.
MAX_CLASHES = 0.3
# So many totals fall in a row by no chance.
MIN_SORTED = 10


def check_numbering(tables: list[Table]) -> tuple[Notice, ...]:
    """Refuse tables of OTUs or ASVs, unless their taxonomies or their lists of IDs show them to be parts of one."""
    numbered = [(table, ids) for table in tables if (ids := _numbered(table))]
    first: dict[str, Lineage] = {}
    for table, ids in numbered:
        named = {number: table.lineages[j] for number, j in ids.items() if len(table.lineages[j]) >= GENUS}
        shared = [number for number in named if number in first]
        clashes = [number for number in shared if renumbered(number, named[number], first[number])]
        if len(clashes) > MAX_CLASHES * len(shared):
            raise _refusal(f"{table.source} gives {some(clashes)} another taxon than an earlier file does")
        first = named | first
    if len(numbered) < 2 or all(any(table.lineages) for table, _ in numbered):
        return ()
    # One sample's file lists only what was found in it, and nobody numbers a single sample's OTUs.
    batches = [(table, ids) for table, ids in numbered if len(table.samples) > 1]
    if odd := [table.source for table, ids in batches if ids.keys() != batches[0][1].keys()]:
        raise _refusal(
            f"{batches[0][0].source} and {odd[0]} list different IDs and have no taxonomy to compare"
        )
    if len(ordered := [table.source for table, ids in batches if _falls(table, ids)]) > 1:
        raise _refusal(
            f"In each of {some(ordered)} the features are numbered from its own most abundant down"
        )
    return (Notice("ids-on-trust", example=next(iter(numbered[0][1]))),)


def _refusal(evidence: str) -> InputError:
    return InputError(
        f"{evidence}, so the files may have been numbered separately. Convert each with its own taxonomy and "
        "--rank genus first, or make one table from all the reads. If they are parts of one table, add --same-ids."
    )


def is_counted_off(name: str) -> bool:
    """Whether an ID is a number, or a word such as OTU and a number."""
    return name.isdecimal() or bool(LOCAL_ID.fullmatch(name))


def _numbered(table: Table) -> dict[str, int]:
    """The position of each ID that was counted off within a study, in the order of the numbers."""
    ids = {own_id(feature): j for j, feature in enumerate(table.features)}
    local = {x: int("".join(filter(str.isdecimal, x))) for x in ids if is_counted_off(x)}
    # Plain numbers that lie far apart are a database's, such as taxids.
    if all(map(str.isdecimal, local)) and max(local.values(), default=0) > 10 * len(local):
        return {}
    return {x: ids[x] for x in sorted(local, key=local.__getitem__)}


def _falls(table: Table, ids: dict[str, int]) -> bool:
    """Whether totals fall with hardly an exception, as DADA2, USEARCH and mothur number them."""
    steps = (np.diff(x.sum(axis=0)[list(ids.values())]) for x in (table.values, table.relative_abundances()))
    return any(10 * np.count_nonzero(x > 0) <= np.count_nonzero(x) + 1 - MIN_SORTED for x in steps)
