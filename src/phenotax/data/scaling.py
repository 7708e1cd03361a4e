"""Putting values that are no shares of a whole on one scale, from 0 to 1."""

from dataclasses import dataclass

import numpy as np

from phenotax.data.privacy import mean_and_deviation

# Values further than this many deviations from a feature's mean count as this far, so that no outlier decides a call.
REACH = 3
# An intensity of zero is taken to lie this far below the feature's typical one.
ZERO_BELOW = 100
# A wetter or smaller sample has less of everything, which its median quotient shows (Dieterle et al. 2006). This much
# of that is taken out. The rest lets a model still see a phenotype that raises everything, or a new unit.
DILUTION, MIN_FOR_DILUTION = 0.8, 30
# The deviations from level 0 to level 1, with room so that no value's level is zero.
SPAN = 2.001 * REACH


@dataclass(frozen=True, eq=False)
class Scaling:
    """Turns each feature's values into scaled values, of which 0.5 is the training samples' mean.

    A missing cell gets that mean, which pulls a score neither way. Only a sample with no values at all
    has scaled values of zero throughout, as a sample with no reads has shares of zero.

    Attributes:
        reference: For intensities, each feature's geometric mean where it was found.
        centre: Each feature's mean, after any logarithm. `spread` is its standard deviation.
    """

    reference: np.ndarray | None
    centre: np.ndarray
    spread: np.ndarray

    def __post_init__(self) -> None:
        if not (self.spread > 0).all() or (self.reference is not None and not (self.reference > 0).all()):
            raise ValueError("a scaling is not a valid one")

    @classmethod
    def learn(cls, values: np.ndarray, logarithm: bool) -> "Scaling":
        """From (samples, features) values, with NaN for a missing cell."""
        reference = None
        if logarithm:
            # Rounding starts from the mean of the whole table, so that the unit of the values changes nothing.
            logs = np.log(np.where(values > 0, values, np.nan), dtype=np.float64)
            overall = np.nansum(logs) / max(np.isfinite(logs).sum(), 1)
            reference = np.exp(overall + mean_and_deviation(logs - overall)[0])
        centre, spread = mean_and_deviation(_logs(values, reference))
        return cls(reference, centre, np.where(spread > 1e-6 * (np.abs(centre) + logarithm), spread, 1))

    def select(self, columns: np.ndarray) -> "Scaling":
        """The scaling of the features at these positions."""
        return Scaling(
            None if self.reference is None else self.reference[columns],
            self.centre[columns],
            self.spread[columns],
        )

    def deviations(self, values: np.ndarray) -> np.ndarray:
        """How far each value lies from its feature's mean, in standard deviations; NaN where it is missing."""
        return (_logs(values, self.reference) - self.centre) / self.spread

    def apply(self, values: np.ndarray) -> np.ndarray:
        """(samples, features) float32."""
        deviations = self.deviations(values)
        scaled = 0.5 + np.nan_to_num(deviations).clip(-REACH, REACH) / SPAN
        scaled[np.isnan(deviations).all(axis=1)] = 0
        return scaled.astype(np.float32)


def as_deviations(scaled: np.ndarray) -> np.ndarray:
    """Scaled values in standard deviations again, with zeros where values were missing."""
    return np.where(scaled > 0, scaled - np.float32(0.5), 0) * np.float32(SPAN)


def _logs(values: np.ndarray, reference: np.ndarray | None) -> np.ndarray:
    """Intensities as logarithms, after a correction for each sample's dilution. Other values stay as they are."""
    if reference is None:
        return values
    quotients = values / reference
    found = np.sort(np.where(quotients > 0, quotients, np.nan), axis=1)
    count = np.isfinite(found).sum(axis=1, keepdims=True)
    middle = np.take_along_axis(found, count.clip(max=len(reference) - 1) // 2, axis=1)
    dilution = np.where(count >= MIN_FOR_DILUTION, middle, 1) ** DILUTION
    return np.log(quotients / dilution + 1 / ZERO_BELOW)
