"""Each label's score, interval, p-value and false discovery rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phenotax.data.target import CHANCE
from phenotax.scoring.associations import FALSE_DISCOVERIES, q_values
from phenotax.scoring.intervals import Resampler
from phenotax.scoring.ranking import Estimate, class_aucs, r_squared
from phenotax.scoring.scores import Score
from phenotax.screening.estimates import Estimates
from phenotax.screening.labels import Label


@dataclass(frozen=True)
class TestedScore:
    """A score, with the chance of so high a one if there were nothing to find, and its false discovery rate."""

    score: Score
    p: float = 1.0
    q: float = 1.0

    @property
    def is_clear(self) -> bool:
        return self.q < FALSE_DISCOVERIES


@dataclass(frozen=True)
class Screened:
    """One label's result. With covariates, `added` is the score of `both` minus that of the `covariates` alone."""

    label: Label
    samples: int
    subjects: int
    microbiome: TestedScore
    covariates: Score | None = None
    both: Score | None = None
    added: TestedScore | None = None

    @property
    def lead(self) -> float:
        """The score's share of the way from chance to perfect, which puts the AUC and R² on one scale."""
        score = self.microbiome.score
        return -np.inf if score.value is None else from_chance(score).value or 0


def from_chance(score: Score) -> Score:
    """The score on that scale."""
    if score.value is None or score.interval is None:
        return score
    chance = CHANCE[score.metric]
    value, low, high = ((own - chance) / (1 - chance) for own in (score.value, *score.interval))
    return Score(score.metric, value, (low, high))


def score_labels(
    labels: Sequence[Label], estimates: Estimates, groups: np.ndarray, subjects: np.ndarray
) -> list[Screened]:
    """The labels' results, best first. Intervals count the `groups` that the splits kept whole."""
    results = [
        _scored(label, values, estimates, groups, subjects)
        for label, values in zip(labels, estimates.values, strict=True)
    ]
    for name in ("microbiome", "added") if results[0].added else ("microbiome",):
        tests = [getattr(one, name) for one in results]
        rates = q_values(np.array([test.p for test in tests]))
        results = [
            replace(one, **{name: replace(test, q=float(q))})
            for one, test, q in zip(results, tests, rates, strict=True)
        ]
    return sorted(results, key=lambda one: -one.lead)


def _scored(
    label: Label, values: np.ndarray, estimates: Estimates, groups: np.ndarray, subjects: np.ndarray
) -> Screened:
    known, metric = label.known[estimates.rows], label.target.headline
    rows, split = estimates.rows[known], estimates.split[known]
    truth, sizes = label.y[rows], (len(np.unique(rows)), len(np.unique(subjects[rows])))
    if not len(truth) or not np.ptp(truth):  # Splits that were given may test few samples.
        nothing = TestedScore(Score(metric))
        return Screened(label, *sizes, nothing, added=nothing if len(values) > 1 else None)
    resampler = Resampler(groups[rows], split)
    support = resampler.support(truth) if label.target.classes else resampler.degrees_of_freedom + 1
    each = [_headline(label, own[known], truth, split) for own in values]
    first, *others = (
        resampler.score(metric, one.value, resampler.error(one.influence), support) for one in each
    )
    result = Screened(label, *sizes, TestedScore(first, resampler.p_value(first, CHANCE[metric])))
    if not others:
        return result
    gain = each[2].minus(each[1])
    added = resampler.unbounded(metric, gain.value, resampler.error(gain.influence) * resampler.unshrinking)
    return replace(
        result, covariates=others[0], both=others[1], added=TestedScore(added, resampler.p_value(added, 0))
    )


def _headline(label: Label, values: np.ndarray, truth: np.ndarray, split: np.ndarray) -> Estimate:
    if not label.target.classes:
        return r_squared(truth, values[:, 0])
    aucs = class_aucs(np.hstack([-values, values]) if label.target.positive else values, truth, split)
    assert aucs  # The truth has several classes.
    return aucs[0]
