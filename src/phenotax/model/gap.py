"""What a model usually predicts at each true value, and how far a sample lies from that.

Any model predicts too high for the young and too low for the old, so a plain error mostly restates the true value.
"""

from dataclasses import dataclass

import numpy as np

from phenotax.data.privacy import coarse, to_precision

# From this many samples on, the line may bend twice, as it does where a child's microbiome stops maturing.
MIN_FOR_BENDS = 100


@dataclass(frozen=True)
class Usual:
    """A broken line through (`knots`, `values`) that goes on straight at both ends, and the deviation around it."""

    knots: list[float]
    values: list[float]
    deviation: float

    @classmethod
    def learn(cls, truth: np.ndarray, predicted: np.ndarray, samples: int) -> "Usual | None":
        """From held-out predictions of so many samples. Every number is rounded, as a shared file needs."""
        spread = truth.std()
        low, high = to_precision(truth.mean() + spread * np.array([-2, 2]), spread / 4)
        bends = to_precision(np.quantile(truth, [1 / 3, 2 / 3]), spread / 4)
        is_inner = (bends > max(low, truth.min())) & (bends < min(high, truth.max()))
        knots = np.unique([low, *bends[is_inner & (samples >= MIN_FOR_BENDS)], high])
        if len(knots) < 2:
            return None
        values = np.linalg.lstsq(basis := _basis(knots, truth), predicted, rcond=None)[0]
        deviation = float(coarse((predicted - basis @ values).std(), steps=16))
        rounded = to_precision(values, deviation / samples**0.5 / 2)
        return cls(knots.tolist(), rounded.tolist(), deviation) if deviation else None

    def gaps(self, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """How many deviations each prediction lies above the usual one at its true value."""
        return (predicted - _basis(np.array(self.knots), truth) @ self.values) / self.deviation


def _basis(knots: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(len(x), len(knots)): the weight of each knot's value."""
    right = np.searchsorted(knots, x).clip(1, len(knots) - 1)
    along = ((x - knots[right - 1]) / (knots[right] - knots[right - 1]))[:, None]
    return np.eye(len(knots))[right - 1] * (1 - along) + np.eye(len(knots))[right] * along
