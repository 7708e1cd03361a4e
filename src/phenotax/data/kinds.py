"""The kinds of values that a table can hold. Each knows how its values are scaled, so that callers need not ask."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from phenotax.data import privacy
from phenotax.data.matrices import Matrix, bray_curtis, close, dense, squared_euclidean
from phenotax.data.scaling import SPAN, Scaling, as_deviations
from phenotax.options import Values


@dataclass(frozen=True)
class Abundances:
    """Counts or relative abundances. Only each feature's share of its sample means anything."""

    name: ClassVar[Values] = "shares"
    is_relative: ClassVar[bool] = True
    takes_logarithm: ClassVar[bool] = True
    # The fewest subjects who must have a feature for a model to use it.
    min_carriers: ClassVar[int] = privacy.MIN_CARRIERS
    # How many cut points a model may choose from in each doubling of a value.
    cuts_per_doubling: ClassVar[int] = 2

    def present(self, values: Matrix) -> np.ndarray:
        """Which samples have any data."""
        return np.asarray(values.sum(axis=1)) > 0

    def normalised(self, values: Matrix) -> Matrix:
        """The values as float32, after whatever can be done to each sample by itself."""
        return close(values)

    def learn_scaling(self, values: Matrix) -> Scaling | None:
        """What must be learned from training samples to turn `normalised` values into profiles."""
        return None

    def blurred(self, profiles: np.ndarray, subjects: np.ndarray) -> np.ndarray:
        """Profiles without the amounts of the features that few subjects have."""
        return privacy.blur_rare(profiles, subjects)

    def rounded(self, profiles: np.ndarray) -> np.ndarray:
        """Profiles on a grid that is too coarse to identify anyone."""
        return privacy.coarse(profiles)

    def squared_distances(self, profiles: Matrix) -> np.ndarray:
        """Between each two samples, for an ordination."""
        return bray_curtis(profiles) ** 2


@dataclass(frozen=True)
class Measurements:
    """Intensities or transformed values: dense, with NaN for a missing cell. `Abundances` documents the methods."""

    name: Values
    takes_logarithm: bool
    is_relative: ClassVar[bool] = False
    # These have no common scale on which to blur a rare feature.
    min_carriers: ClassVar[int] = privacy.MIN_SUBJECTS
    # Scaled values lie within about one doubling.
    cuts_per_doubling: ClassVar[int] = 8

    def present(self, values: Matrix) -> np.ndarray:
        return ~np.isnan(dense(values)).all(axis=1)

    def normalised(self, values: Matrix) -> Matrix:
        return dense(values).astype(np.float32)

    def learn_scaling(self, values: Matrix) -> Scaling:
        return Scaling.learn(dense(values), self.takes_logarithm)

    def blurred(self, profiles: np.ndarray, subjects: np.ndarray) -> np.ndarray:
        return profiles

    def rounded(self, profiles: np.ndarray) -> np.ndarray:
        return privacy.to_precision(profiles, 0.25 / SPAN).astype(np.float32)

    def squared_distances(self, profiles: Matrix) -> np.ndarray:
        deviations = as_deviations(profiles)
        return squared_euclidean(deviations, deviations)


Kind = Abundances | Measurements
ABUNDANCES = Abundances()
INTENSITIES, TRANSFORMED = Measurements("intensities", True), Measurements("transformed", False)
KINDS: dict[str, Kind] = {kind.name: kind for kind in (ABUNDANCES, INTENSITIES, TRANSFORMED)}
