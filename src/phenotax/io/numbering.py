"""Telling whether ASV1 in one file is ASV1 in another, or the files were numbered separately."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from phenotax.data.matrices import Matrix, close
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.taxa.index import renumbered
from phenotax.taxa.names import LOCAL_ID, own_id
from phenotax.taxa.ranks import GENUS, Lineage

# Two classifiers disagree on a few OTUs, and separate numbering on nearly all.
MAX_CLASHES = 0.3
MIN_SORTED = 10
MIN_COMPARED = 40
MIN_SAMPLES = 5


def check_numbering(tables: list[Table]) -> tuple[str, ...]:
    """Refuse tables of OTUs or ASVs that give one number to different organisms, or note that it is in doubt."""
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
    ordered = [table.source for table, ids in numbered if _is_in_order_of_abundance(table, ids)]
    if len(ordered) > max(1, len(numbered) / 2):
        raise _refusal(
            f"In each of {some(ordered)} the features are numbered from its own most abundant down"
        )
    for (one, ids), (other, other_ids) in pairwise(numbered):
        if _disagree(one, ids, other, other_ids):
            raise _refusal(
                f"The features with one number in {one.source} and {other.source} are nothing alike"
            )
    if doubt := _unconfirmed(numbered):
        raise _refusal(doubt)
    example = next(iter(numbered[0][1]))
    return (
        f"An ID such as {example!r} was taken to mean one organism in every file. With no taxonomy that can't be "
        "confirmed, and it is wrong if the files were made separately.",
    )


def _refusal(evidence: str) -> InputError:
    return InputError(
        f"{evidence}, so the files seem to have been numbered separately. Convert each with its own taxonomy and "
        "--rank genus first, or make one table from all the reads. If they are parts of one table, add --same-ids."
    )


def is_counted_off(name: str) -> bool:
    """Whether an ID is a number, or a word such as OTU and a number."""
    return name.isdecimal() or bool(LOCAL_ID.fullmatch(name))


def _numbered(table: Table) -> dict[str, int]:
    """The position of each ID that was counted off within a study, in the order of the numbers."""
    ids = {own_id(feature): j for j, feature in enumerate(table.features)}
    local = {x: _number(x) for x in ids if is_counted_off(x)}
    # Plain numbers that lie far apart are a database's, such as taxids.
    if all(map(str.isdecimal, local)) and max(local.values(), default=0) > 10 * len(local):
        return {}
    return {x: ids[x] for x in sorted(local, key=local.__getitem__)}


def _falls(totals: np.ndarray) -> bool:
    """Whether totals fall with hardly an exception. In part of a larger table, nearly half the steps rise."""
    steps = np.diff(totals)
    spare = int(np.count_nonzero(steps)) + 1 - MIN_SORTED
    return 10 * int(np.count_nonzero(steps > 0)) <= spare


def _is_in_order_of_abundance(table: Table, ids: dict[str, int]) -> bool:
    """DADA2, USEARCH and mothur all number their features so."""
    return any(
        _falls(values.sum(axis=0)[list(ids.values())])
        for values in (table.values, table.relative_abundances())
    )


def _disagree(one: Table, ids: dict[str, int], other: Table, other_ids: dict[str, int]) -> bool:
    """Whether how common each feature is repeats within each table, but not between them."""
    shared = [number for number in ids if number in other_ids]
    if len(shared) < MIN_COMPARED or min(len(one.samples), len(other.samples)) < 10:
        return False
    blocks = one.values[:, [ids[x] for x in shared]], other.values[:, [other_ids[x] for x in shared]]
    totals = [block.sum(axis=0) for block in blocks]
    # Two body sites of one table disagree too. Together they keep its order, or each lists the other's features.
    lacks = (theirs[own == 0].sum() > 0.05 * theirs.sum() for own, theirs in (totals, totals[::-1]))
    if _falls(totals[0] + totals[1]) or any(lacks):
        return False
    halves = [[_commonness(block[start::2]) for start in (0, 1)] for block in blocks]
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = np.corrcoef([*halves[0], *halves[1]])
    within, between = min(alike[0, 1], alike[2, 3]), alike[:2, 2:].mean()
    # Chance alone gives a correlation of about one over the root of the number of features.
    return bool(within > max(0.3, 4 / np.sqrt(len(shared))) and between < within / 4)


def _unconfirmed(numbered: list[tuple[Table, dict[str, int]]]) -> str:
    """A sentence on two large tables that list different numbers, if nothing shows them to be parts of one."""
    totals = [pd.Series(table.values.sum(axis=0)[list(ids.values())], list(ids)) for table, ids in numbered]
    whole = pd.concat(totals, axis=1).sum(axis=1)
    if _falls(whole[sorted(whole.index, key=_number)].to_numpy()):
        return ""
    for (one, ids), (other, other_ids) in pairwise(numbered):
        shared = [number for number in ids if number in other_ids]
        is_small = len(shared) < MIN_COMPARED or min(len(one.samples), len(other.samples)) < MIN_SAMPLES
        if is_small or ids.keys() == other_ids.keys():
            continue
        blocks = one.values[:, [ids[x] for x in shared]], other.values[:, [other_ids[x] for x in shared]]
        with np.errstate(invalid="ignore", divide="ignore"):
            alike = np.corrcoef([_commonness(block) for block in blocks])[0, 1]
        if alike < 3 / np.sqrt(len(shared)):
            return (
                f"{one.source} and {other.source} list different numbers, and a feature that is common in one is no"
                " more common in the other"
            )
    return ""


def _number(name: str) -> int:
    return int(re.sub(r"\D", "", name))


def _commonness(values: Matrix) -> np.ndarray:
    """How much more common each feature is than the next, which takes out any trend along the numbers."""
    return np.diff((close(values) ** 0.1).sum(axis=0))
