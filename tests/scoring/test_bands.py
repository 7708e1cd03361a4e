import numpy as np
import pytest

from phenotax.data.target import Classes, Continuous
from phenotax.scoring.bands import in_bands
from phenotax.scoring.metrics import HeldOut


def held_out(target, truth, probabilities):
    rows = np.arange(len(truth))
    return HeldOut(target, rows, 0 * rows, np.array(truth), np.array(probabilities), np.array(truth))


def test_probabilities_are_counted_by_class():
    p = np.array([0.05, 0.08, 0.02, 0.55, 0.55, 1.0])
    bands = in_bands(held_out(Classes("label", ("a", "b")), [0, 0, 0, 0, 1, 1], np.c_[1 - p, p]))
    assert bands["own"][1] == [0, 0, 0, 0, 0, 50, 0, 0, 0, 50]
    assert bands["others"][1] == [75, 0, 0, 0, 0, 25, 0, 0, 0, 0]


def test_a_number_gets_round_edges_that_give_away_no_sample():
    ages = np.r_[np.linspace(21.3, 68.7, 99), 104.2]
    bands = in_bands(held_out(Continuous("age"), ages, np.full(100, 42.0)))
    assert bands["edges"] == list(range(20, 75, 5))
    assert bands["predicted"] == [0, 0, 0, 0, 100, 0, 0, 0, 0, 0]
    assert sum(bands["true"]) == 100


@pytest.mark.parametrize("values", [[0.0] * 5, [-3e-7, 1e-7, 2e-7], [1e12, 3e12], [7.0] * 99 + [8.0]])
def test_numbers_of_any_size_have_bands(values):
    bands = in_bands(held_out(Continuous("x"), values, values))
    assert (np.diff(bands["edges"]) > 0).all() and sum(bands["true"]) == pytest.approx(100, abs=2)
