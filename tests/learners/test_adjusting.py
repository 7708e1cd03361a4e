import numpy as np
import pytest
from examples import target_of
from sklearn.linear_model import LogisticRegression, Ridge

from phenotax.data.target import softmax
from phenotax.learners.adjusting import fit_glm


def test_a_strong_skewed_covariate_gets_calibrated_probabilities():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.5, 300)
    x = ((x - x.mean()) / x.std())[:, None]
    y = (rng.random(300) < 1 / (1 + np.exp(-12 * x[:, 0] - 2))).astype(int)
    logits = np.diff(fit_glm(x, target_of(2), y).logits(x))
    assert 0.95 < LogisticRegression(C=1e6).fit(logits, y).coef_.item() < 1.1


def test_a_weak_covariate_is_shrunk_as_by_a_ridge():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(90, 4)), np.arange(90) % 3
    linear, oracle = fit_glm(x, target_of(3), y), LogisticRegression(tol=1e-10).fit(x, y)
    np.testing.assert_allclose(linear.weights, oracle.coef_.T, atol=5e-3)
    np.testing.assert_allclose(linear.intercept, oracle.intercept_, atol=5e-3)


def test_a_rare_level_that_holds_a_rare_class_converges():
    y = (np.arange(5000) < 60).astype(int)
    x = (np.arange(5000) < 50).astype(float)[:, None]
    ours = softmax(fit_glm(x, target_of(2), y).logits(x))[:, 1]
    assert 0.98 < ours[0] < 1
    assert ours[-1] == pytest.approx(10 / 4950, rel=0.05)


def test_linear_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 4)), rng.normal(50, size=30)
    np.testing.assert_allclose(fit_glm(x, target_of(0), y).logits(x)[:, 0], Ridge().fit(x, y).predict(x))


def test_separable_and_absent_classes_stay_finite():
    x = np.array([[-100.0], [-90], [90], [100]])
    linear = fit_glm(x, target_of(3), np.array([0, 0, 2, 2]))
    assert np.isfinite(linear.weights).all()
    assert linear.logits(x).argmax(axis=1).tolist() == [0, 0, 2, 2]
