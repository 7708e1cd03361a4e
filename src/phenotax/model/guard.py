"""Whether new samples are enough like the training samples to be scored."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phenotax.data.table import Matrix

# The bounds of a model's least coverage.
AMPLE_COVERAGE, LEAST_COVERAGE = 0.4, 0.05
# Of the likeness that 95% of the training samples reach: below these a sample is unusual, and foreign.
UNLIKE, FOREIGN = 0.8, 0.5
# Of the distance that all but 1% of the training samples stay within.
FAR = 1.5
# A table of at least this many samples should show this share of the taxa that as many training samples did.
FEWEST_TO_JUDGE, LEAST_SHOWN = 8, 0.4


class Verdict(NamedTuple):
    """For each sample: its coverage, whether it is too poor to call, and whether it is unusual."""

    coverage: np.ndarray
    poor: np.ndarray
    unusual: np.ndarray


@dataclass(frozen=True, eq=False)
class Guard:
    """Summaries of the training samples, none of which describes one sample.

    Attributes:
        prevalence: Each feature's share of samples.
        few_found: The 5th percentile of the summed prevalence of a sample's features.
        few_rare: The same for their summed rarity, which is one minus prevalence.
        least_coverage: Samples below this are flagged. Below half of it, or if foreign too, they get no call.
        taxa_seen: How many features 1, 2, 4, 8... samples show between them, in the class with fewest among
            those that large, since a smaller class has not shown all of its own.
        centre: Each feature's mean fourth root.
        spread: Each feature's deviation, damped.
        far: Samples beyond this distance from the centre are flagged.
        likeness: The 5th percentile of the cosine between a sample and the centre.
    """

    prevalence: np.ndarray
    few_found: float
    few_rare: float
    least_coverage: float
    taxa_seen: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    far: float
    likeness: float

    @classmethod
    def learn(
        cls,
        shares: np.ndarray,
        classes: np.ndarray | None = None,
        subjects: np.ndarray | None = None,
        studies: np.ndarray | None = None,
    ) -> "Guard":
        """Learn from (samples, features) shares and, where known, codes of each one's class, subject and study."""
        present, roots = shares > 0, np.sqrt(np.sqrt(shares))
        prevalence = present.mean(axis=0, dtype=np.float32)
        found = _found(shares, prevalence)
        few_found = max(float(np.quantile(found, 0.05)), float(prevalence[prevalence > 0].min(initial=1)))
        # A new sample's taxa are known only if two others had them, so those of a pair don't count.
        recurring = (present.sum(axis=0) > 2).astype(np.float32)
        lowest = (shares @ recurring * np.minimum(found / few_found, 1)).min()
        centre, spread = roots.mean(axis=0), roots.std(axis=0)
        spread += np.median(spread) + 1e-3
        return cls(
            prevalence=prevalence,
            few_found=few_found,
            few_rare=float(np.quantile(present.sum(axis=1) - found, 0.05)),
            least_coverage=float(np.clip(0.8 * lowest, LEAST_COVERAGE, AMPLE_COVERAGE)),
            taxa_seen=_taxa_seen(present, np.zeros(len(shares)) if classes is None else classes),
            centre=centre,
            spread=spread,
            likeness=float(np.quantile(_likeness(roots, centre), 0.05)),
            far=float(FAR * np.quantile(_distance(roots, centre, spread), 0.99)),
        )

    def judge(self, shares: np.ndarray) -> Verdict:
        """Coverage is the share of a sample that is in known taxa, lowered where it has unusually few of them."""
        known = np.minimum(shares.sum(axis=1, dtype=np.float64), 1)
        coverage = known * np.minimum(_found(shares, self.prevalence) / self.few_found, 1)
        roots = np.sqrt(np.sqrt(shares))
        likeness, low = _likeness(roots, self.centre), coverage < self.least_coverage
        # A shallower study or another population has low coverage too, but its taxa are still the usual ones.
        poor = (coverage < self.least_coverage / 2) | (low & (likeness < FOREIGN * self.likeness))
        # Distance notices taxa in excess, and likeness the absence of the usual ones.
        unlike = (likeness < UNLIKE * self.likeness) | (_distance(roots, self.centre, self.spread) > self.far)
        return Verdict(coverage, poor, low | unlike)

    def resembles_training(self, shares: np.ndarray) -> bool:
        """Whether the samples' mean is far closer to the training mean than that of new samples would be."""
        scaled = (np.sqrt(np.sqrt(shares)) - self.centre) / self.spread
        return bool(np.square(scaled.mean(axis=0)).sum() < scaled.var(axis=0).sum() / len(scaled) / 2)

    def lacks_taxa(self, shares: Matrix, shown: int) -> bool:
        """Whether a table seems filtered: its samples show few features between them, and each few rare ones.

        One person's samples also show few between them, but each has its share of rare ones.
        """
        samples = shares.shape[0]
        expected = self.taxa_seen[min(int(np.log2(samples)), len(self.taxa_seen) - 1)]
        if samples < FEWEST_TO_JUDGE or shown >= LEAST_SHOWN * expected:
            return False
        return bool(np.median(_found(shares, 1 - self.prevalence)) <= self.few_rare)


def _taxa_seen(present: np.ndarray, classes: np.ndarray) -> np.ndarray:
    codes, sizes = np.unique(classes, return_counts=True)
    absent = 1 - np.array([present[classes == code].mean(axis=0) for code in codes])
    return np.array(
        [(1 - absent[sizes >= min(n, sizes.max())] ** n).sum(axis=1).min() for n in 2 ** np.arange(11)]
    )


def _found(shares: Matrix, weights: np.ndarray) -> np.ndarray:
    return (shares > 0).astype(np.float32) @ weights


def _likeness(roots: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return roots @ centre / (np.sqrt(np.einsum("ij,ij->i", roots, roots) * (centre @ centre)) + 1e-9)


def _distance(roots: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """It overwrites `roots`, which can be large."""
    roots -= centre
    return np.square(roots, out=roots) @ spread**-2
