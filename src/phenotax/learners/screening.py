"""The features that a model may use at all, chosen from its training samples."""

import zlib
from collections.abc import Sequence

import numpy as np

from phenotax.data.matrices import BLOCK_CELLS, Matrix, count_down
from phenotax.data.privacy import has_carriers

# Learners work on dense arrays, so a table is narrowed to this many cells, though never below FEWEST columns.
MAX_CELLS, MINIMUM = 40_000_000, 1_000


def screen(
    abundances: Matrix,
    features: Sequence[str],
    subjects: np.ndarray,
    targets: np.ndarray,
    carriers: int,
    max_present: float = np.inf,
) -> np.ndarray:
    """Positions of the features that so many subjects have. Of too many, a draw that favours the abundant ones.

    A rarer feature teaches next to nothing, and its name and weight in a model file would point to its carriers.
    `targets` is the labels' matrix.
    """
    present = abundances > 0
    found = count_down(present)
    is_shared = has_carriers(present, subjects, carriers) & (found > 1)
    columns = np.flatnonzero(is_shared if is_shared.any() else found == found.max())
    room = MAX_CELLS // len(targets)
    if len(columns) <= MINIMUM or (len(columns) <= room and found[columns].sum() <= max_present):
        return columns
    targets = ((targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-12)).astype(np.float32)
    weights = np.column_stack([np.ones(len(targets), np.float32), targets])
    squares, sums = np.zeros(len(found)), np.zeros((len(found), weights.shape[1]))
    step = 1 + max(BLOCK_CELLS, 10 * len(found)) * len(targets) // abundances.size
    for start in range(0, len(targets), step):
        roots, own = abundances[start : start + step] ** 0.5, weights[start : start + step]
        squares += own[:, 0] @ roots
        roots **= 0.5
        sums += roots.T @ own
    total, squares, products = sums[columns, 0], squares[columns], sums[columns, 1:]
    # A minor feature goes first only if no feature would follow the label so closely by chance. Any milder
    # choice by the label would make the learners' inner validation too hopeful.
    z_squared = (products**2).max(axis=1) / (squares - total**2 / len(targets) + 1e-4 * squares)
    is_minor = z_squared < 2 * np.log(products.size) + 4
    # Priority sampling. The most abundant gene families alone would all come from a few species. A name's hash
    # stands for its random number, so that every fold draws much the same features.
    hashes = np.array([zlib.crc32(features[j].encode(errors="replace")) for j in columns.tolist()])
    order = columns[np.lexsort((-total / (1 + hashes), is_minor))]
    room = min(room, int(np.searchsorted(found[order].cumsum(), max_present)))
    return np.sort(order[: max(MINIMUM, room)])
