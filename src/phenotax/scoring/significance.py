"""Whether a difference is more than chance: between two models, or from shuffled labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from phenotax.design.plan import Split
from phenotax.design.roles import Design
from phenotax.errors import Finding
from phenotax.scoring.intervals import Resampler
from phenotax.scoring.metrics import HeldOut, measure
from phenotax.scoring.performance import point_scores
from phenotax.scoring.scores import Difference

# Fewer splits, or smaller ones, give no usable spread of their own.
FEWEST_SPLITS, FEWEST_TESTED = 3, 5


@dataclass(frozen=True)
class PermutationTest:
    """The headline score under each shuffle of the labels, and how often chance does as well as the real ones."""

    scores: tuple[float | None, ...]
    p_value: float

    @classmethod
    def of(cls, observed: float | None, scores: Sequence[float | None]) -> "PermutationTest":
        as_good = sum(observed is None or value is None or value >= observed for value in scores)
        return cls(tuple(scores), (1 + as_good) / (1 + len(scores)))

    @property
    def findings(self) -> tuple[Finding, ...]:
        if self.p_value <= max(0.05, 1 / (1 + len(self.scores))):
            return ()
        message = f"Shuffled labels often score as well (p = {self.p_value:.2f}), so treat this as chance."
        return (Finding("permutation", message),)


def paired_differences(
    a: HeldOut, b: HeldOut, splits: Sequence[Split], groups: np.ndarray, seed: int = 0
) -> tuple[Difference, ...]:
    """For each metric, a's score minus b's. Both must hold the same samples in the same splits and order.

    The standard error comes from the differences in each split, widened for overlapping training sets
    (Nadeau and Bengio 2003). With too few or too small splits it comes from resampling `groups`.
    """
    overlap = sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)
    each_split = [[point_scores(one.take(a.split == n)) for one in (a, b)] for n in np.unique(a.split)]
    resampler = Resampler(groups[a.rows], a.split, seed)
    series_a, series_b = (measure(held_out, resampler.totals)[0] for held_out in (a, b))
    differences = []
    for metric in series_a:
        series = series_a[metric] - series_b[metric]
        if np.isnan(difference := float(series[0])):
            continue
        pairs = [(one[metric].value, other[metric].value) for one, other in each_split]
        gaps = [one - other for one, other in pairs if one is not None and other is not None]
        by_split = len(gaps) >= FEWEST_SPLITS and len(a.rows) >= FEWEST_TESTED * len(splits)
        if by_split:
            freedom = len(gaps) - 1
            error = float(np.std(gaps, ddof=1) * np.sqrt(1 / len(gaps) + overlap))
        else:
            freedom, error = resampler.freedom, float(series[1:].std()) * resampler.widening
        half = float(stdtrit(freedom, 0.975)) * error
        p = float(2 * stdtr(freedom, -abs(difference) / max(error, 1e-9)))
        low, high = difference - half, difference + half
        differences.append(Difference(metric, difference, low, high, p, "splits" if by_split else "subjects"))
    return tuple(differences)


def permuted_labels(y: np.ndarray, design: Design, rng: np.random.Generator) -> np.ndarray:
    """Shuffle labels as chance could have dealt them, within each study.

    Subjects with one label swap it with each other, whole. A subject whose label varies has its own shuffled.
    """
    studies = np.zeros_like(design.groups) if design.studies is None else design.studies
    _, first, subject = np.unique(design.groups, return_index=True, return_inverse=True)
    varies = np.bincount(subject, y != y[first][subject]) > 0
    swapped = y[first]
    swapped[~varies] = _shuffle_within(swapped[~varies], studies[first][~varies], rng)
    within = _shuffle_within(y, subject * (studies.max() + 1) + studies, rng)
    return np.where(varies[subject], within, swapped[subject])


def _shuffle_within(values: np.ndarray, blocks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shuffled = np.empty_like(values)
    shuffled[np.argsort(blocks, kind="stable")] = values[np.lexsort((rng.random(len(values)), blocks))]
    return shuffled
