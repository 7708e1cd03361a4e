"""A two-class test as a clinic would quote it: sensitivity at a given specificity, and predictive values."""

import numpy as np

from phenotax.scoring.intervals import Resampler
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.scores import Interval, OperatingPoint, PredictiveValues, Score

SPECIFICITIES = (0.9, 0.95)
# Resamples choose their thresholds from the controls' scores at these quantiles.
CANDIDATES = np.linspace(0.6, 1, 41)


def operating_points(held_out: HeldOut, resampler: Resampler) -> tuple[OperatingPoint, ...]:
    """Over all predictions together. Each resample finds its own threshold, as that is uncertain too."""
    p, case = held_out.probabilities[:, 1], held_out.truth == 1
    own = np.quantile(p[~case], SPECIFICITIES, method="inverted_cdf")
    cuts = np.unique([*own, *np.quantile(p[~case], CANDIDATES, method="inverted_cdf")])
    called = np.column_stack([np.ones(len(p)), p[:, None] > cuts])
    totals = resampler.totals(np.hstack([called * case[:, None], called * ~case[:, None]]))
    found, false = (part[:, 1:] / part[:, :1] for part in np.hsplit(totals, 2))
    points = []
    for specificity, threshold in zip(SPECIFICITIES, own, strict=True):
        values = found[np.arange(len(found)), (false <= 1 - specificity + 1e-9).argmax(axis=1)]
        score = resampler.score(
            "sensitivity", float(values[0]), float(values[1:].std()), resampler.count(case)
        )
        points.append(OperatingPoint(specificity, float(threshold), score))
    return tuple(points)


def predictive_values(held_out: HeldOut, resampler: Resampler, prevalence: float) -> PredictiveValues:
    """Those of the calls that were made, with Mercaldo's intervals on the logit scale."""
    rates: list[tuple[float, float, float]] = []
    for truth in (1, 0):
        members = held_out.truth == truth
        hits, size = resampler.totals(np.column_stack([members & (held_out.predictions == truth), members])).T
        rate, n = hits[0] / size[0], resampler.count(members)
        # Half a subject on each side keeps a perfect rate's odds finite.
        steadied = (rate * n + 0.5) / (n + 1)
        variance = (hits / size).var() if 0 < rate < 1 else steadied * (1 - steadied) / n
        rates.append((rate, steadied, variance))
    values: list[tuple[float | None, Interval | None]] = []
    for prior, (right, right_steady, right_variance), (other, other_steady, other_variance) in (
        (prevalence, rates[0], rates[1]),
        (1 - prevalence, rates[1], rates[0]),
    ):
        true, false = prior * right, (1 - prior) * (1 - other)
        if not true + false:  # This call was never made.
            values.append((None, None))
            continue
        odds = prior * right_steady / ((1 - prior) * (1 - other_steady))
        error = np.sqrt(right_variance / right_steady**2 + other_variance / (1 - other_steady) ** 2)
        low, high = 1 - 1 / (1 + odds * np.exp(np.array([-1, 1]) * resampler.reach * error))
        value = float(true / (true + false))
        values.append((value, (min(float(low), value), max(float(high), value))))
    return PredictiveValues(prevalence, Score("ppv", *values[0]), Score("npv", *values[1]))
