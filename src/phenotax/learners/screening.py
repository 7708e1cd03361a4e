"""The features that a model may use at all, chosen from its training samples."""

import numpy as np

from phenotax.data.matrices import Matrix, count_down
from phenotax.data.privacy import has_carriers

# Learners work on dense arrays, so a table is narrowed to this many cells, though never below FEWEST columns.
MAX_CELLS, MINIMUM = 40_000_000, 1_000
BLOCK_CELLS = 1_000_000


def screen(
    abundances: Matrix, subjects: np.ndarray, targets: np.ndarray, carriers: int, max_present: float = np.inf
) -> np.ndarray:
    """Positions of the features that so many subjects have: the most abundant, if they are too many.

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
    sums = np.zeros((abundances.shape[1], 2 + targets.shape[1]))
    step = 1 + BLOCK_CELLS * len(targets) // abundances.size
    for start in range(0, len(targets), step):
        halves = abundances[start : start + step] ** 0.5
        roots = halves**0.5
        sums += np.column_stack(
            [roots.sum(axis=0), halves.sum(axis=0), roots.T @ targets[start : start + step]]
        )
    total, squares, products = sums[columns, 0], sums[columns, 1], sums[columns, 2:]
    # A minor feature goes first only if no feature would follow the label so closely by chance. Any milder
    # choice by the label would make the learners' inner validation too hopeful.
    z_squared = (products**2).max(axis=1) / (squares - total**2 / len(targets) + 1e-4 * squares)
    order = columns[np.lexsort((-total, z_squared < 2 * np.log(products.size) + 4))]
    room = min(room, int(np.searchsorted(found[order].cumsum(), max_present)))
    return np.sort(order[: max(MINIMUM, room)])
