import numpy as np
import pytest
from scipy import sparse

from phenotax import InputError
from phenotax.learners.screening import screen
from phenotax.model.transform import Transform, css_factors, curve, flatten

FIRST = np.repeat([1, 2, 3, 4, 5, 6, 7, 10, 13, 14, 15, 17, 18, 22, 41], [29, 7, 4, 3, 3, 3, 3, *[1] * 8])
SECOND = np.repeat(
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 11, 16, 17, 29, 73],
    [79, 20, 12, 14, 10, 9, 2, 3, 3, 5, 3, 2, *[1] * 5],
)


@pytest.mark.parametrize(("quantile", "factors"), [(0.25, [29, 79]), (1659 / 3299, [43, 119])])
def test_css_gives_the_factors_of_metagenomeseq(quantile, factors):
    counts = np.zeros((2, 200))
    counts[0, : len(FIRST)], counts[1, : len(SECOND)] = FIRST, SECOND
    assert css_factors(counts, quantile).tolist() == factors


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("relative", [0, 0.25, 0.75]),
        ("presence", [0, 1, 1]),
        ("sqrt", [0, 0.5, 0.75**0.5]),
        ("root4", [0, 0.5**0.5, 0.75**0.25]),
        ("log", np.log([1, 2, 4])),
        ("unit-log", np.array([0, 1, 2]) / 5**0.5),
        ("clr", np.log([0.5, 1, 2])),
        ("log2", np.log2([1, 26, 76])),
        ("css", np.log2([1, 1001, 3001])),
    ],
)
def test_each_curve_by_hand(name, expected):
    abundances = np.array([[0, 0.25, 0.75], [0, 0, 0]], np.float32)
    np.testing.assert_allclose(curve(abundances, name, floor=0.25), [expected, [0, 0, 0]], atol=1e-6)


def test_clr_agrees_with_scikit_bio():
    composition = pytest.importorskip("skbio.stats.composition")
    abundances = np.random.default_rng(0).dirichlet(np.ones(8), 5)
    np.testing.assert_allclose(curve(abundances, "clr", 0.01), composition.clr(abundances + 0.01), atol=1e-6)


def test_filters_and_scales_come_from_training_alone():
    abundances = np.array([[0.5, 0.49, 0.01], [0.9, 0.1, 0], [0.7, 0.29, 0.01]], np.float32)
    transform = Transform.learn(abundances, min_prevalence=0.5, min_abundance=0.2, rescale="minmax")
    assert transform.columns.tolist() == [0, 1]
    # The ranges end at 1.3 × 0.7 and 1.3 × 0.39, which round to 1 and 1/2.
    np.testing.assert_allclose(transform.apply(np.array([[0.3, 0.5, 0.2]])), [[0.3, 1]], atol=1e-6)
    with pytest.raises(InputError, match="--min-abundance"):
        Transform.learn(abundances, min_abundance=0.95)


def test_a_clade_is_summed_and_credited_by_abundance():
    abundances = np.array([[0.1, 0.3, 0.6]], np.float32)
    transform = Transform.summing(*flatten([[2], [0, 1]]), "relative")
    np.testing.assert_allclose(transform.apply(abundances), [[0.6, 0.4]])
    total = np.zeros((1, 3, 1))
    transform.credit(total, np.array([[[5.0], [8.0]]]), abundances)
    np.testing.assert_allclose(total[0, :, 0], [2, 6, 5], rtol=1e-6)


def test_a_wide_table_keeps_its_telling_features_and_a_draw_that_favours_the_common_ones(monkeypatch):
    monkeypatch.setattr("phenotax.learners.screening.MAX_CELLS", 1)
    monkeypatch.setattr("phenotax.learners.screening.MINIMUM", 200)
    y, present = np.arange(200) % 2, np.zeros((200, 1002))
    present[:, :500], present[:20, 500:1000], present[:80:2, 1000], present[0, 1001] = 1, 1, 1, 1
    names = [f"UniRef90_{j}" for j in range(1002)]
    kept = screen(sparse.csr_array(present), names, np.arange(200), np.eye(2)[y], 3)
    assert len(kept) == 200 and kept[-1] == 1000
    assert 5 < np.count_nonzero(kept >= 500) < 40  # A tenth as prevalent, so about one in eleven
    # Whatever else the table holds, the same features are drawn.
    assert (screen(present[:, ::-1], names[::-1], np.arange(200), np.eye(2)[y], 3) == 1001 - kept[::-1]).all()


@pytest.mark.parametrize("held", [np.asarray, sparse.csr_array])
def test_a_wide_table_keeps_a_minor_feature_that_differs_only_among_its_carriers(monkeypatch, held):
    monkeypatch.setattr("phenotax.learners.screening.MAX_CELLS", 1)
    monkeypatch.setattr("phenotax.learners.screening.MINIMUM", 10)
    y, values = np.arange(200) % 2, np.ones((200, 100))
    values[:, :2] = 0
    values[:60, 0], values[:60, 1] = 1e-8 * (1 + y[:60]), 1e-8 * (1 + np.arange(60) // 30)
    kept = screen(held(values), [f"UniRef90_{j}" for j in range(100)], np.arange(200), np.eye(2)[y], 3)
    assert 0 in kept and 1 not in kept
