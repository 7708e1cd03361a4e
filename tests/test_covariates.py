import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from phenotax.covariates import Encoding
from phenotax.errors import InputError
from phenotax.glm import fit_glm

TRAINING = pd.DataFrame(
    {
        "age": ["20", "40"] * 5 + [None],
        "sex": ["f", "m"] * 5 + ["other"],
        "name": [f"person{i}" for i in range(11)],
    },
    dtype=object,
)


def test_numbers_are_standardised_and_text_is_one_hot():
    new = pd.DataFrame({"name": "person1", "sex": ["m", "new", None], "age": ["50", None, "1e9"]})
    assert Encoding.learn(TRAINING).apply(new).tolist() == [[2, 0, 0, 1], [0, 1, 0, 0], [5, 0, 0, 0]]


def test_an_encoding_survives_json_and_holds_no_rare_level():
    encoding = Encoding.learn(TRAINING)
    text = json.dumps(dataclasses.asdict(encoding))
    assert "person" not in text
    assert "other" not in text
    assert np.array_equal(Encoding(**json.loads(text)).apply(TRAINING), encoding.apply(TRAINING))


def test_decimal_commas_are_numbers_and_words_are_not():
    encoding = Encoding.learn(TRAINING)
    assert encoding.apply(TRAINING.assign(age="32,5"))[0, 0] == 0.25
    with pytest.raises(InputError, match="'45 years'"):
        encoding.check(TRAINING.assign(age="45 years"), "new.tsv")


def test_softmax_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(90, 4)), rng.uniform(0.5, 2, 90)
    y = (x[:, :3] + rng.normal(size=(90, 3))).argmax(axis=1)
    coefficients, intercept = fit_glm(x, y, 3, penalty=2, weights=weights)
    oracle = LogisticRegression(C=0.5, tol=1e-10).fit(x, y, weights)
    np.testing.assert_allclose(coefficients, oracle.coef_.T, atol=1e-3)
    np.testing.assert_allclose(intercept, oracle.intercept_, atol=1e-3)


def test_linear_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 4)), rng.normal(50, size=30)
    coefficients, intercept = fit_glm(x, y, 0, penalty=3)
    np.testing.assert_allclose((x @ coefficients + intercept)[:, 0], Ridge(3).fit(x, y).predict(x))


def test_separable_and_absent_classes_stay_finite():
    x = np.array([[-100.0], [-90], [90], [100]])
    coefficients, intercept = fit_glm(x, np.array([0, 0, 2, 2]), 3, penalty=1e-3)
    assert np.isfinite(coefficients).all()
    assert (x @ coefficients + intercept).argmax(axis=1).tolist() == [0, 0, 2, 2]
