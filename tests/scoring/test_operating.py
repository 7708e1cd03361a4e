import numpy as np
import pytest

from phenotax.data.target import Classes
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess


def performance(controls, cases, prevalence=None):
    p, y = np.concatenate([controls, cases]), np.repeat([0, 1], [len(controls), len(cases)])
    rows = np.arange(len(p))
    held_out = HeldOut(
        Classes("label", ("no", "yes")), rows, 0 * rows, y, np.column_stack([1 - p, p]), 1 * (p > 0.5)
    )
    return assess(held_out, rows, 0, np.ones(2), prevalence)


def test_sensitivity_at_each_specificity():
    # The controls are 0.01 to 0.20, so 0.18 lets two through and 0.19 one.
    points = performance(np.arange(1, 21) / 100, [0.05, 0.185, 0.195, 0.5, 0.9]).operating_points
    assert [(p.specificity, p.threshold, p.sensitivity.value) for p in points] == [
        (0.9, 0.18, 0.8),
        (0.95, 0.19, 0.6),
    ]
    assert all(p.sensitivity.interval[0] < p.sensitivity.value < p.sensitivity.interval[1] for p in points)


def test_predictive_values_follow_bayes_rule():
    values = performance([0.1] * 90 + [0.9] * 10, [0.9] * 80 + [0.1] * 20, 0.02).predictive_values
    assert values.positive.value == pytest.approx(0.016 / (0.016 + 0.098))
    assert values.negative.value == pytest.approx(0.882 / (0.882 + 0.004))
    # Mercaldo's standard error of the logit is √(0.2 / 80 + 0.9 / 10) = 0.304.
    assert values.positive.interval == pytest.approx((0.080, 0.223), abs=0.015)


def test_a_call_that_was_never_made_has_no_predictive_value():
    values = performance([0.1] * 9, [0.2] * 9, 0.3).predictive_values
    assert values.positive.value is None and values.negative.value == pytest.approx(0.7)
