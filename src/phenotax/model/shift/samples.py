"""Whether one sample is like the training samples. The limits come from training samples that were held out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phenotax.data.matrices import Matrix
from phenotax.data.privacy import MIN_CARRIERS, mean_and_deviation

# The share of samples like those in training that may be flagged. Five measures divide it between them.
FALSE_ALARMS = 0.02
EACH_MEASURE = FALSE_ALARMS / 5
# Limits are extrapolated from this share of the held-out samples, since a cohort has too few beyond them to count.
TAIL = 0.2
# This share of the furthest samples is pulled in to the next, or a cohort's failed samples would widen every limit.
FAILED = 0.05
# However alike the training samples are, one with half their depth or 80% of their coverage is as good.
HARMLESS_DEPTH, HARMLESS_COVERAGE = 2.0, 0.8
# Nor does it matter that this share of its taxa are unknown to the model.
HARMLESS_UNKNOWN = 0.1
# More samples may pass the limit of unknown taxa, since it counts only where names are written in another way.
WITH_MANY_UNKNOWN = 0.05


class Measures(NamedTuple):
    """How each sample compares with the usual one.

    Attributes:
        coverage: Its share in known taxa, lowered in proportion if it has unusually few of the common ones.
        similarity: The cosine between its fourth roots and their means, which falls when the usual taxa are absent.
        distance: Its squared distance from those means, in deviations, which grows with taxa in excess.
        surplus: The log-odds that it has a taxon which samples usually lack.
        smallest: The logarithm of its smallest share, which is about where its detection ends.
        taxa: How many known taxa it has.
    """

    coverage: np.ndarray
    similarity: np.ndarray
    distance: np.ndarray
    surplus: np.ndarray
    smallest: np.ndarray
    taxa: np.ndarray


@dataclass(frozen=True, eq=False)
class Usual:
    """What training samples hold.

    Attributes:
        prevalence: Each feature's share of samples.
        few_found: The 5th percentile of the summed prevalence of a sample's features.
        centre: Each feature's mean fourth root.
        spread: Each feature's deviation, damped so that a nearly constant feature is not blown up.
    """

    prevalence: np.ndarray
    few_found: float
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, roots: np.ndarray) -> "Usual":
        """Summarise the (samples, features) fourth roots of abundances."""
        present = roots > 0
        prevalence = present.mean(axis=0, dtype=np.float32)
        centre, spread = (part.astype(np.float32) for part in mean_and_deviation(roots))
        few_found = max(round(float(np.quantile(present @ prevalence, 0.05)), 1), 1 / len(roots))
        damping = np.median(spread[spread > 0]) if spread.any() else 0
        return cls(prevalence, few_found, centre, spread + damping + 1e-3)

    def known(self, abundances: np.ndarray) -> np.ndarray:
        """The shares without the features that no sample had, such as those that an adapted model leaves out."""
        return abundances if self.prevalence.all() else abundances * (self.prevalence > 0)

    def measure(self, abundances: np.ndarray) -> Measures:
        abundances = self.known(abundances)
        present, roots = (abundances > 0).astype(np.float32), fourth_roots(abundances)
        known = np.minimum(abundances.sum(axis=1, dtype=np.float64), 1)
        lengths = np.sqrt(np.einsum("ij,ij->i", roots, roots) * (self.centre @ self.centre))
        return Measures(
            coverage=known * np.minimum(present @ self.prevalence / self.few_found, 1),
            similarity=roots @ self.centre / (lengths + 1e-9),
            distance=np.square(roots - self.centre) @ self.spread**-2,
            surplus=self.surplus(abundances),
            smallest=np.log(np.where(abundances > 0, abundances, 1).min(axis=1)),
            taxa=present.sum(axis=1),
        )

    def surplus(self, abundances: Matrix) -> np.ndarray:
        rarity = (1 - self.prevalence) * (self.prevalence > 0)
        found = (abundances > 0).astype(np.float32) @ rarity
        return np.log((found + 1) / (np.maximum(rarity.sum() - found, 0) + 1))

    def marks(self, abundances: np.ndarray) -> np.ndarray:
        """A fingerprint of each sample: its abundant taxa that few people have, which profilers agree on most."""
        return np.sqrt(self.known(abundances)) * (1.05 - self.prevalence)

    def views(self, abundances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which taxa each sample has, and their abundances in deviations from the mean."""
        abundances = self.known(abundances)
        return (abundances > 0).astype(np.float32), (fourth_roots(abundances) - self.centre) / self.spread


@dataclass(frozen=True)
class Limits:
    """A sample is flagged if one of its `Measures` lies beyond these.

    Attributes:
        min_called: A sample gets no call below half this coverage, or below all of it if its likeness is very low.
        min_placed: The share of its reads that must be left once those without a taxon are set aside.
        max_unknown: The share of its taxa that the model may not know. It is a limit for a table's median sample.
        max_species: The share of its reads that may name a species. Only an adapted model has this limit.
    """

    min_coverage: float
    min_called: float
    min_placed: float
    min_similarity: float
    max_distance: float
    max_surplus: float
    max_smallest: float
    max_unknown: float = 1.0
    max_species: float = 1.0

    @classmethod
    def learn(cls, held_out: Measures, classes: np.ndarray, placed: np.ndarray, taxa: np.ndarray) -> "Limits":
        """Set each limit so that few held-out samples would pass it. `taxa` counts their unknown taxa too."""

        def maximum(values: np.ndarray) -> float:
            return upper_limit(values, classes, EACH_MEASURE)

        def minimum(fractions: np.ndarray) -> float:
            """On a logarithmic scale, so that the limit stays above zero."""
            return float(np.exp(-maximum(-np.log(np.maximum(fractions, 0.01)))))

        coverage = HARMLESS_COVERAGE * minimum(held_out.coverage)
        unknown = (taxa - held_out.taxa) / np.maximum(taxa, 1)
        return cls(
            min_coverage=coverage,
            min_called=max(coverage / 2, 0.05),
            min_placed=round(float(np.quantile(placed, 0.05)) / HARMLESS_DEPTH, 2),
            min_similarity=minimum(held_out.similarity),
            max_distance=float(np.exp(maximum(np.log1p(held_out.distance)))),
            max_surplus=maximum(held_out.surplus),
            max_smallest=max(
                maximum(held_out.smallest),
                round(float(np.median(held_out.smallest) + np.log(HARMLESS_DEPTH)), 1),
            ),
            # A table whose rare taxa were filtered out can't tell how many unknown ones are usual.
            max_unknown=max(upper_limit(unknown, classes, WITH_MANY_UNKNOWN), HARMLESS_UNKNOWN)
            if unknown.any()
            else 1.0,
        )

    def poor(self, measures: Measures) -> np.ndarray:
        """Which samples can't be called. A shallow one has low coverage too, but its taxa are the usual ones."""
        foreign = measures.similarity < self.min_similarity * 2 / 3
        return measures.coverage < np.where(foreign, self.min_called, self.min_called / 2)


def fourth_roots(abundances: np.ndarray) -> np.ndarray:
    roots = np.sqrt(abundances)
    return np.sqrt(roots, out=roots)


def measure_held_out(abundances: np.ndarray, blurred: np.ndarray, folds: np.ndarray) -> Measures:
    """Measure each fold's samples against the other folds, `blurred`, with only the features that those would keep."""
    roots, measured = fourth_roots(blurred), np.empty((len(Measures._fields), len(abundances)))
    for fold in np.unique(folds):
        held = folds == fold
        rest = roots if held.all() else roots[~held]  # One subject's samples have no others to go by.
        known = np.count_nonzero(rest, axis=0) >= min(MIN_CARRIERS, len(rest))
        measured[:, held] = Usual.of(rest).measure(abundances[held] * known)
    return Measures(*measured)


def upper_limit(values: np.ndarray, classes: np.ndarray, rate: float) -> float:
    """What at most `rate` of new values should exceed, even if all are of the class whose values are highest.

    The largest values are taken to thin out exponentially, so the limit is no one sample's value.
    """
    codes, positions = np.unique(classes, return_inverse=True)
    medians = np.array([np.median(values[classes == code]) for code in codes])
    residuals = values - medians[positions]
    start, end = np.quantile(residuals, [1 - TAIL, 1 - FAILED])
    count = (TAIL - FAILED) * len(values)
    scale = (residuals.clip(start, end) - start).sum() / count
    # The scale is itself uncertain, which widens the limit when few samples gave it.
    count = max(count, 1)
    return float(medians.max() + start + scale * count * ((TAIL / rate) ** (1 / count) - 1))
