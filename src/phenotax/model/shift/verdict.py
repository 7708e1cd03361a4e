"""What the shift detector can find wrong with a sample or a table."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np


class Fault(Enum):
    """What is unusual about a sample or a table, from the most telling sign of its cause to the least."""

    COMMUNITY = auto()
    SET_ASIDE = auto()
    SPECIES = auto()
    DATABASE = auto()
    SHALLOW = auto()
    SURPLUS = auto()
    DEEP = auto()
    TAXA = auto()
    ABUNDANCES = auto()


class Verdict(NamedTuple):
    """What the shift detector makes of a table.

    Attributes:
        coverage: Each sample's, counting the reads that were set aside.
        poor: Which samples get no call.
        faults: Which samples have each fault. A sample counts under its first.
        shift: The fault of the table as a whole, if it has one.
        effective_size: How many independent samples the table is worth.
    """

    coverage: np.ndarray
    poor: np.ndarray
    faults: dict[Fault, np.ndarray]
    shift: Fault | None
    effective_size: float

    @property
    def unusual(self) -> np.ndarray:
        """Which samples are flagged, for themselves or for their table."""
        return np.any([*self.faults.values(), np.full(len(self.poor), self.shift is not None)], axis=0)

    def is_mostly_poor(self, present: np.ndarray) -> bool:
        """Whether most of the samples that have any data get no call."""
        return bool(2 * self.poor[present].sum() > present.sum())
