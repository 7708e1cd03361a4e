import numpy as np
from examples import target_of
from sklearn.linear_model import LogisticRegression, Ridge

from phenotax.data.target import softmax
from phenotax.learners.adjusting import fit_glm


def test_softmax_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 4))
    y = (x[:, :3] + rng.normal(size=(90, 3))).argmax(axis=1)
    linear, oracle = fit_glm(x, target_of(3), y), LogisticRegression(tol=1e-10).fit(x, y)
    np.testing.assert_allclose(linear.weights, oracle.coef_.T, atol=1e-3)
    np.testing.assert_allclose(linear.intercept, oracle.intercept_, atol=1e-3)


def test_a_rare_level_that_holds_a_rare_class_converges():
    y = (np.arange(5000) < 60).astype(int)
    x = (np.arange(5000) < 50).astype(float)[:, None]
    oracle = LogisticRegression(C=2, tol=1e-10).fit(x, y)  # Two columns of weights halve the penalty.
    ours = softmax(fit_glm(x, target_of(2), y).scores(x))
    np.testing.assert_allclose(ours, oracle.predict_proba(x), atol=1e-3)


def test_linear_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 4)), rng.normal(50, size=30)
    np.testing.assert_allclose(fit_glm(x, target_of(0), y).scores(x)[:, 0], Ridge().fit(x, y).predict(x))


def test_separable_and_absent_classes_stay_finite():
    x = np.array([[-100.0], [-90], [90], [100]])
    linear = fit_glm(x, target_of(3), np.array([0, 0, 2, 2]))
    assert np.isfinite(linear.weights).all()
    assert linear.scores(x).argmax(axis=1).tolist() == [0, 0, 2, 2]
