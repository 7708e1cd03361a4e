"""What the guard can find wrong with a sample or a table."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np


class Fault(Enum):
    """What is unusual about a sample or a table, from the most telling sign of its cause to the least."""

    SET_ASIDE = auto()
    SPECIES = auto()
    DATABASE = auto()
    SHALLOW = auto()
    SURPLUS = auto()
    DEEP = auto()
    TAXA = auto()
    ABUNDANCES = auto()


class Verdict(NamedTuple):
    """What the guard makes of a table.

    Attributes:
        coverage: Each sample's, counting the reads that were set aside.
        poor: Which samples get no call.
        faults: Which samples have each fault. A sample counts under its first.
        shift: The fault of the table as a whole, if it has one.
        people: How many independent samples the table is worth.
    """

    coverage: np.ndarray
    poor: np.ndarray
    faults: dict[Fault, np.ndarray]
    shift: Fault | None
    people: float

    @property
    def unusual(self) -> np.ndarray:
        """Which samples are flagged, for themselves or for their table."""
        return np.any(list(self.faults.values()), axis=0) | (self.shift is not None)
