"""Undoing what was done to a sample but not to the training samples, from that sample's values alone."""

from dataclasses import dataclass

import numpy as np

from phenotax.data.matrices import Matrix
from phenotax.model.shift.samples import HARMLESS_DEPTH
from phenotax.notices.notice import Notice

# Sampling reads finds about as many taxa as a sharp limit at this fraction of one read would: exp(-Euler's constant).
ONE_READ = 0.56


@dataclass(frozen=True)
class Repairs:
    """What a model may correct.

    Attributes:
        detection_limit: The share at which every training sample was cut off, by a filter or by rarefying; or zero.
    """

    detection_limit: float

    @classmethod
    def learn(cls, abundances: np.ndarray, smallest: np.ndarray) -> "Repairs":
        """`smallest` is the logarithm of each sample's smallest share."""
        low, high = np.exp(np.quantile(smallest, [0.05, 0.75]))
        if high > low * HARMLESS_DEPTH**0.5:
            return cls(0.0)
        ties = np.count_nonzero((abundances > 0) & (abundances < np.exp(smallest)[:, None] * 1.001), axis=1)
        return cls(float(f"{low * (ONE_READ if np.median(ties) > 1 else 1):.2g}"))

    def apply(self, abundances: Matrix, crowded: np.ndarray, absent: np.ndarray) -> list[Notice]:
        """Repair each sample in place, and give a note on each kind of repair that was made.

        Args:
            abundances: Of the table's own features, before any are summed.
            crowded: Which samples have more of the rare taxa than training samples do.
            absent: How many of the model's features each sample lacks.
        """

        def row(i: np.intp) -> np.ndarray:
            if isinstance(abundances, np.ndarray):
                return abundances[i]
            return abundances.data[abundances.indptr[i] : abundances.indptr[i + 1]]

        notes = []
        if n := sum(_remove_pseudocount(row(i), absent[i]) for i in np.flatnonzero(crowded)):
            notes.append(Notice("pseudocount", samples=n))
        if self.detection_limit and (n := sum(self._cut(row(i)) for i in np.arange(len(crowded)))):
            notes.append(Notice("detection-limit", limit=self.detection_limit, samples=n))
        return notes

    def _cut(self, abundances: np.ndarray) -> bool:
        """Cut a much deeper sample off where the training samples were, in place. Say whether it was."""
        below = (abundances > 0) & (abundances < self.detection_limit)
        if (
            not (abundances[below] < self.detection_limit / HARMLESS_DEPTH).any()
            or abundances[below].sum() > 0.5
        ):
            return False
        abundances[below] = 0
        abundances /= abundances.sum()
        return True


def _remove_pseudocount(abundances: np.ndarray, absent: int) -> bool:
    """Subtract a pseudocount in place, if a sample with too many taxa shows one. Say whether it did.

    A pseudocount stands where the zeros were, so it is the smallest value, and shared by far more taxa than single
    reads are: those come with about half as many double ones. `absent` counts the model's taxa that are still zero.
    """
    present = abundances[abundances > 0]
    minimum = present.min(initial=1)
    ties = np.count_nonzero(present < 1.001 * minimum)
    doubles = np.count_nonzero(present < 2.5 * minimum) - ties
    if ties == len(present) or ties < max(3 * int(doubles), 3, absent / 3):
        return False
    abundances[:] = np.where(abundances < 1.001 * minimum, 0, abundances - minimum)
    abundances /= abundances.sum()
    return True
