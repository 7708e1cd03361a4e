"""The features that a model may use at all, chosen from its training samples."""

import zlib
from collections.abc import Sequence

import numpy as np

from phenotax.data.matrices import BLOCK_CELLS, Matrix, count_down
from phenotax.data.privacy import has_carriers

# Learners work on dense arrays, so a table is narrowed to this many cells, though never below MINIMUM columns.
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
    total, z_squared = (part[columns] for part in _associations(abundances, targets))
    # A minor feature goes first only if no feature would follow the label so closely by chance. Any milder
    # choice by the label would make the learners' inner validation too hopeful.
    is_minor = z_squared.max(axis=1) < 2 * np.log(z_squared.size) + 4
    # Priority sampling. The most abundant gene families alone would all come from a few species. A name's hash
    # stands for its random number, so that every fold draws much the same features.
    hashes = np.array([zlib.crc32(features[j].encode(errors="replace")) for j in columns.tolist()])
    order = columns[np.lexsort((-total / (1 + hashes), is_minor))]
    room = min(room, int(np.searchsorted(found[order].cumsum(), max_present)))
    return np.sort(order[: max(MINIMUM, room)])


def _associations(abundances: Matrix, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sum of each feature's fourth roots, and their z² with each target: in all samples, and in its carriers.

    Zeros would hide a gene family that is as common in each class, but more abundant in one.
    """
    n, width = len(targets), abundances.shape[1]
    targets = (targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-12)
    weights = np.column_stack([np.ones(n), targets]).astype(np.float32)
    squares, (sums, carried) = np.zeros((width, 1)), np.zeros((2, width, weights.shape[1]))
    step = 1 + max(BLOCK_CELLS, 10 * width) * n // abundances.size
    for start in range(0, n, step):
        roots, own = abundances[start : start + step] ** 0.5, weights[start : start + step]
        squares += roots.T @ own[:, :1]
        roots **= 0.5
        sums += roots.T @ own
        carried += (roots > 0).T @ own
    total, products, carriers = sums[:, :1], sums[:, 1:], np.maximum(carried[:, :1], 1)
    z_squared = [
        (products - total * mean_target) ** 2 / (1.0001 * squares - total**2 / size + 1e-20)
        for size, mean_target in ((n, 0), (carriers, carried[:, 1:] / carriers))
    ]
    return total[:, 0], np.hstack(z_squared)
