"""The features that a model may use at all, chosen from its training samples."""

import numpy as np

from phenotax.table import Matrix

# Learners work on dense arrays, so a table is narrowed to this many cells, though never below FEWEST columns.
MOST_CELLS, FEWEST = 40_000_000, 1_000


def screen(shares: Matrix, y: np.ndarray, n_classes: int) -> np.ndarray:
    """Positions of the features found in two samples or more: the most prevalent, if they are too many.

    A feature seen once teaches nothing, and its name in a model file could point to one donor.
    """
    present = shares > 0
    found = np.asarray(present.sum(axis=0))
    columns = np.flatnonzero(found >= min(2, found.max()))
    room = max(FEWEST, MOST_CELLS // len(y))
    if len(columns) <= room:
        return columns
    # A rare feature goes first only if no feature would follow the label so closely by chance. Any milder
    # choice by the label would make the learners' inner validation too hopeful.
    targets = np.eye(n_classes)[y] if n_classes else y[:, None]
    targets = ((targets - targets.mean(axis=0)) / (targets.std(axis=0) + 1e-12)).astype(np.float32)
    z_squared = (present.T @ targets)[columns] ** 2 / found[columns, None]
    telling = z_squared.max(axis=1) > 2 * np.log(z_squared.size) + 4
    return np.sort(columns[np.lexsort((-found[columns], ~telling))[:room]])
