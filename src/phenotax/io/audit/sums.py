"""The arithmetic that the audit rests on."""

import re

import numpy as np
import pandas as pd

from phenotax.data.matrices import Matrix

# Judging more samples than this adds time and no certainty.
ROWS = 200
CELLS = 2_000_000
ENDS = 300
_SUMMARY = re.compile(r"(?<![a-z])(?:totals?|sum|mean|average)(?![a-z])", re.IGNORECASE)


def some_rows(values: Matrix) -> Matrix:
    """Samples from all through the table."""
    held = values.size if isinstance(values, np.ndarray) else values.nnz
    step = max(values.shape[0] // ROWS, min(held // CELLS, values.shape[0] // 20), 1)
    # They are summed many times, which is far quicker in a copy than in a view with gaps.
    return values if step == 1 else values[::step].copy()


def outermost(columns: np.ndarray) -> np.ndarray:
    """Few enough of these columns to hold densely. Metadata stands at a table's ends."""
    return columns if len(columns) <= 2 * ENDS else np.concatenate([columns[:ENDS], columns[-ENDS:]])


def sum_of(values: Matrix, columns: np.ndarray) -> np.ndarray:
    """Each row's sum over the columns that a mask chooses."""
    return np.asarray(values @ columns.astype(values.dtype), dtype=np.float64)


def is_whole(values: Matrix) -> np.ndarray:
    """Whether each row holds only whole numbers."""
    rounded = values.round() if isinstance(values, np.ndarray) else values.rint()
    return np.asarray((values != rounded).sum(axis=1) == 0)


def is_closed(sums: np.ndarray, slack: float) -> bool:
    """Whether every sample with reads sums to 1, or every one to 100."""
    sums = sums[sums > 0]
    return bool(sums.size) and any(np.allclose(sums, whole, rtol=slack, atol=0) for whole in (1, 100))


def ranked(values: np.ndarray) -> np.ndarray:
    """Each column's ranks, centred and of length one, so that the product of two is their rank correlation."""
    ranks = pd.DataFrame(values).rank().to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    return np.asarray(ranks / np.maximum(np.linalg.norm(ranks, axis=0), 1e-30))


def names_a_total(name: str) -> bool:
    """Whether a name reads as a total's. That only breaks a tie, in a table too small for arithmetic alone."""
    return not name or bool(_SUMMARY.search(name))
