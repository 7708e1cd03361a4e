"""Whether new samples are enough like the training samples to be scored."""

from dataclasses import dataclass

import numpy as np

# No sample with this much coverage is refused, and every sample with less than LEAST_COVERAGE is.
AMPLE_COVERAGE, LEAST_COVERAGE = 0.4, 0.05
# A table of at least this many samples should list this share of the taxa that as many training samples did.
FEWEST_TO_JUDGE, LEAST_LISTED = 8, 0.25
# Of the distance that all but 1% of the training samples stay within.
UNUSUAL = 1.5


@dataclass(frozen=True, eq=False)
class Guard:
    """Summaries of the training samples, none of which describes one sample.

    Attributes:
        prevalence: Each feature's share of samples.
        few_found: The 5th percentile of the summed prevalence of a sample's features.
        least_coverage: Samples below this get no call.
        taxa_seen: How many features 1, 2, 4, 8... samples show between them, in the class with fewest.
        centre: Each feature's mean fourth root.
        spread: Each feature's deviation, damped.
        far: Samples beyond this distance from the centre are flagged.
    """

    prevalence: np.ndarray
    few_found: float
    least_coverage: float
    taxa_seen: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    far: float

    @classmethod
    def learn(cls, shares: np.ndarray, classes: np.ndarray) -> "Guard":
        """Learn from (samples, features) shares and class positions, which are all zero for a numeric label."""
        present, roots = shares > 0, np.sqrt(np.sqrt(shares))
        prevalence = present.mean(axis=0, dtype=np.float32)
        found = _found(shares, prevalence)
        few_found = max(float(np.quantile(found, 0.05)), float(prevalence.min()))
        # A new sample's taxa are known only if two others had them, so those of a pair don't count.
        recurring = (present.sum(axis=0) > 2).astype(np.float32)
        lowest = (shares @ recurring * np.minimum(found / few_found, 1)).min()
        within = np.array([present[classes == c].mean(axis=0) for c in np.unique(classes)])
        taxa_seen = np.array([(1 - (1 - within) ** 2**power).sum(axis=1).min() for power in range(11)])
        centre, spread = roots.mean(axis=0), roots.std(axis=0)
        spread += np.median(spread) + 1e-3
        far = UNUSUAL * np.quantile(_distance(shares, centre, spread), 0.99)
        least = np.clip(0.8 * lowest, LEAST_COVERAGE, AMPLE_COVERAGE)
        return cls(prevalence, few_found, float(least), taxa_seen, centre, spread, float(far))

    def coverage(self, shares: np.ndarray) -> np.ndarray:
        """The share of each sample that is in known taxa, lowered where it has unusually few of them."""
        known = shares.sum(axis=1, dtype=np.float64)
        return np.minimum(known, 1) * np.minimum(_found(shares, self.prevalence) / self.few_found, 1)

    def is_unusual(self, shares: np.ndarray) -> np.ndarray:
        """Which samples lie far from the training samples."""
        return _distance(shares, self.centre, self.spread) > self.far

    def lacks_taxa(self, listed: int, samples: int) -> bool:
        """Whether a table lists far fewer of the model's features than so many samples should show."""
        expected = self.taxa_seen[min(int(np.log2(samples)), len(self.taxa_seen) - 1)]
        return samples >= FEWEST_TO_JUDGE and listed < LEAST_LISTED * expected


def _found(shares: np.ndarray, prevalence: np.ndarray) -> np.ndarray:
    return (shares > 0).astype(np.float32) @ prevalence


def _distance(shares: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    deviations = np.sqrt(np.sqrt(shares))
    deviations -= centre
    return np.square(deviations, out=deviations) @ spread**-2
