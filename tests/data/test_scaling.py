import numpy as np
import pytest

from phenotax.data.scaling import Scaling, as_deviations


def test_levels_are_standard_scores_within_three_deviations():
    scaling = Scaling.learn(np.array([[1.0, 5], [3, 5], [np.nan, 5]]), logarithm=False)
    levels = scaling.apply(np.array([[2.0, 5], [4, np.nan], [-100, 5], [np.nan, np.nan]]))
    np.testing.assert_allclose(as_deviations(levels), [[0, 0], [2, 0], [-3, 0], [0, 0]], atol=1e-6)
    assert levels.any(axis=1).tolist() == [True, True, True, False] and levels[2, 0] > 0


def test_intensities_are_on_a_logarithmic_scale_that_takes_zeros():
    scaling = Scaling.learn(np.array([[10.0], [1000]]), logarithm=True)
    assert scaling.reference == pytest.approx([100])
    deviations = scaling.deviations(np.array([[10.0], [100], [1000], [0]]))[:, 0]
    np.testing.assert_allclose(deviations[:3], [-1, 0, 1], atol=0.1)  # The deviation is rounded.
    assert -2.2 < deviations[3] < -1.8


def test_most_of_a_samples_dilution_is_taken_out():
    values = np.random.default_rng(0).lognormal(8, 0.5, (50, 40))
    scaling = Scaling.learn(values, logarithm=True)
    moved = (scaling.deviations(values[:1] * np.e) - scaling.deviations(values[:1])) * scaling.spread
    np.testing.assert_allclose(moved, 0.2, atol=0.01)
