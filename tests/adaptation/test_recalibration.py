import numpy as np
import pytest

from phenotax.adaptation.recalibration import controls_needed, estimate_mix


def test_the_mix_of_samples_whose_classes_are_certain_is_their_count():
    likelihoods = 50 * np.eye(2)[[0] * 9 + [1]]
    assert estimate_mix(likelihoods, np.array([0.5, 0.5])) == pytest.approx([0.9, 0.1])


def test_scores_that_say_nothing_leave_the_mix_as_it_was():
    assert estimate_mix(np.zeros((20, 3)), np.array([0.2, 0.3, 0.5])) == pytest.approx([0.2, 0.3, 0.5])


def test_the_controls_that_a_specificity_needs():
    assert [controls_needed(wanted) for wanted in (0.5, 0.8, 0.9, 0.95, 0.99)] == [1, 4, 9, 19, 99]
