"""Summaries that a shared model file may hold: each rests on several subjects, and is rounded.

An exact summary is often one person's value, as a median or a maximum is, or solves for it, as the mean and deviation
of two values do. Such a number picks that person's profile out of any list.
"""

import numpy as np
from scipy import sparse

from phenotax.data.matrices import count_down

# No summary of amounts rests on fewer subjects, and no value that fewer share is named.
MIN_SUBJECTS = 5
# A feature that fewer subjects have is left out of a model. Up to MIN_SUBJECTS, only its presence is used.
MIN_CARRIERS = 3
# A feature's range ends at this many times the mean of its highest values.
HEADROOM = 1.3


def has_carriers(present: np.ndarray | sparse.csr_array, subjects: np.ndarray, wanted: int) -> np.ndarray:
    """Which features at least `wanted` subjects have, or a third of the subjects if that is fewer."""
    codes = np.unique(subjects, return_inverse=True)[1]
    count = codes.max() + 1
    if count < len(codes):
        by_subject = sparse.csr_array((np.ones(len(codes), np.float32), (codes, np.arange(len(codes)))))
        present = (by_subject @ present.astype(np.float32)) > 0
    return count_down(present) >= min(wanted, max(count // 3, 1))


def blur_rare(abundances: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """A copy in which every feature that few subjects have has one common abundance, wherever it is present."""
    present = abundances > 0
    is_rare = present.any(axis=0) & ~has_carriers(present, subjects, MIN_SUBJECTS)
    if not is_rare.any():
        return abundances
    cells = np.flatnonzero(present & is_rare)
    # The common abundance is the usual one of such features, unless they are too few to hide among each other.
    pool = abundances.take(cells) if is_rare.sum() >= MIN_SUBJECTS else abundances[present]
    blurred = abundances.copy()
    blurred.put(cells, coarse(np.median(pool)))
    return blurred


def typical_floor(abundances: np.ndarray) -> float:
    """The lower quartile of the non-zero abundances, in up to a few hundred samples: about where detection ends."""
    some = abundances[:: 1 + len(abundances) // 300]
    present = some.take(np.flatnonzero(some > 0))
    present = present[:: 1 + len(present) // 50_000]
    return float(coarse(np.quantile(present, 0.25))) if present.size else 1.0


def coarse(values: np.ndarray, steps: int = 2) -> np.ndarray:
    """Round to a geometric grid with so many `steps` in each doubling. Zero and the sign are kept."""
    with np.errstate(divide="ignore"):
        return np.sign(values) * np.exp2(np.round(steps * np.log2(np.abs(values))) / steps)


def to_precision(values: np.ndarray, precision: np.ndarray | float) -> np.ndarray:
    """Round to multiples of the power of two that is nearest to `precision`. Where that is zero, nothing is rounded."""
    step = coarse(np.asarray(precision), steps=1)
    return np.where(step > 0, np.round(values / np.where(step > 0, step, 1)) * step, values)


def mean_and_deviation(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's, over its cells that aren't NaN; zero if there are none.

    The mean is rounded to its standard error. Finer digits would describe the members and not their population.
    """
    known = ~np.isnan(values)
    count = known.sum(axis=0).clip(1)
    mean = values.sum(axis=0, where=known, dtype=np.float64) / count
    squares = np.square(values - mean.astype(values.dtype))
    deviation = np.sqrt(squares.sum(axis=0, where=known, dtype=np.float64) / count)
    return to_precision(mean, deviation / np.sqrt(count)), coarse(deviation, steps=4)


def median(values: np.ndarray) -> np.ndarray:
    """Each column's, rounded to its distance from the nearer quartile."""
    ordered, last = np.sort(values.T, axis=1), len(values) - 1
    lower, middle, upper = ordered[:, last // 4], ordered[:, last // 2], ordered[:, last - last // 4]
    return to_precision(middle, np.minimum(middle - lower, upper - middle))


def upper_end(highest: np.ndarray) -> np.ndarray:
    """What stands in for each feature's maximum, given its (MIN_SUBJECTS, features) highest values."""
    return coarse(HEADROOM * highest.sum(axis=0) / np.count_nonzero(highest, axis=0).clip(1)).astype(
        np.float32
    )
