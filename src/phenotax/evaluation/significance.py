"""Whether a difference is more than chance: between two models, or from shuffled labels."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from phenotax.evaluation.intervals import Resampler
from phenotax.evaluation.metrics import HeldOut, measure, scores_by
from phenotax.evaluation.plan import Split
from phenotax.evaluation.subjects import Design

# Fewer splits, or smaller ones, give no usable spread of their own.
FEWEST_SPLITS, FEWEST_TESTED = 3, 5


def paired_difference(
    a: HeldOut,
    b: HeldOut,
    y: np.ndarray,
    splits: Sequence[Split],
    groups: np.ndarray | None = None,
    seed: int = 0,
) -> dict[str, dict[str, float]]:
    """For each metric, a's score minus b's as `difference`, its 95% interval `low` to `high`, and `p`.

    The standard error comes from the differences in each split, widened for overlapping training sets
    (Nadeau and Bengio 2003). With too few or too small splits it comes from resampling `groups`.
    Both models must have predicted the same samples in the same splits.
    """
    a, b = (held_out.take(np.lexsort((held_out.rows, held_out.split))) for held_out in (a, b))
    if not (np.array_equal(a.rows, b.rows) and np.array_equal(a.split, b.split)):
        raise ValueError("The two models were not tested on the same splits.")
    overlap = sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)
    each_a, each_b = (scores_by(held_out, y, held_out.split).values() for held_out in (a, b))
    resampler = Resampler(a.rows if groups is None else groups[a.rows], a.split, seed)
    series_a, series_b = (measure(held_out, y, resampler.totals)[0] for held_out in (a, b))
    differences = {}
    for metric in series_a:
        series = series_a[metric] - series_b[metric]
        if np.isnan(difference := float(series[0])):
            continue
        pairs = [(one[metric], other[metric]) for one, other in zip(each_a, each_b, strict=True)]
        gaps = [one - other for one, other in pairs if one is not None and other is not None]
        if len(gaps) >= FEWEST_SPLITS and len(a.rows) >= FEWEST_TESTED * len(splits):
            freedom = len(gaps) - 1
            error = float(np.std(gaps, ddof=1) * np.sqrt(1 / len(gaps) + overlap))
        else:
            freedom, error = resampler.freedom, float(series[1:].std()) * resampler.widening
        half = float(stdtrit(freedom, 0.975)) * error
        p = float(2 * stdtr(freedom, -abs(difference) / max(error, 1e-9)))
        differences[metric] = {
            "difference": difference,
            "low": difference - half,
            "high": difference + half,
            "p": p,
        }
    return differences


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
