"""Whether the difference between two sets of predictions is more than chance."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from phenotax.design.plan import Split
from phenotax.scoring.intervals import Resampler
from phenotax.scoring.metrics import HeldOut, measure
from phenotax.scoring.performance import point_scores
from phenotax.scoring.scores import Difference

# Fewer splits, or smaller ones, give no usable spread of their own.
MIN_SPLITS, MIN_TESTED = 3, 5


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
        by_split = len(gaps) >= MIN_SPLITS and len(a.rows) >= MIN_TESTED * len(splits)
        if by_split:
            degrees_of_freedom = len(gaps) - 1
            error = float(np.std(gaps, ddof=1) * np.sqrt(1 / len(gaps) + overlap))
        else:
            degrees_of_freedom, error = (
                resampler.degrees_of_freedom,
                float(series[1:].std()) * resampler.widening,
            )
        half = float(stdtrit(degrees_of_freedom, 0.975)) * error
        p = float(2 * stdtr(degrees_of_freedom, -abs(difference) / max(error, 1e-9)))
        low, high = difference - half, difference + half
        differences.append(Difference(metric, difference, low, high, p, "splits" if by_split else "subjects"))
    return tuple(differences)
