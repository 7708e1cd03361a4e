import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import phenotax
from phenotax import Classifier, Regressor


@parametrize_with_checks([Classifier(), Regressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_pipeline_can_be_searched(planted):
    frame, metadata = planted
    pipeline = make_pipeline(FunctionTransformer(np.asarray), Classifier())
    search = GridSearchCV(
        pipeline, {"classifier__model": ["ensemble", "naive-bayes"]}, scoring="roc_auc", cv=3
    )
    assert search.fit(frame, metadata.label).best_score_ > 0.8


def test_a_regressor_learns_a_number(planted):
    frame, metadata = planted
    assert cross_val_score(Regressor(), frame, 10.0 * (metadata.label == "case"), cv=3).mean() > 0.2


def test_features_are_matched_by_name_and_order_changes_nothing(planted, tmp_path):
    frame, y = planted[0], planted[1].label
    fitted = Classifier().fit(frame, y)
    expected = fitted.predict_proba(frame)
    np.testing.assert_allclose(fitted.predict_proba(frame.iloc[:, ::-1]), expected, atol=1e-6)
    np.testing.assert_allclose(
        Classifier().fit(frame.iloc[::-1, ::-1], y[::-1]).predict_proba(frame), expected, atol=1e-6
    )
    fitted.model_.save(tmp_path / "model.phenotax")
    np.testing.assert_allclose(
        phenotax.predict(tmp_path / "model.phenotax", frame).p_case, expected[:, 0], atol=1e-6
    )


def test_a_setting_that_the_model_ignores_is_an_error(planted):
    with pytest.raises(ValueError, match="--epochs"):
        Classifier(epochs=3).fit(planted[0], planted[1].label)


def test_a_frame_of_other_values_is_not_scaled_to_a_total():
    y, names = np.arange(120) % 2, [f"cytokine {n}" for n in range(12)]
    logs = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 12)) + y[:, None], columns=names)
    for frame, kind in ((np.exp(logs + 5), "intensities"), (logs, "transformed")):
        fitted = Classifier().fit(frame[:80], y[:80])
        assert [*fitted.model_.tables.values()] == [kind] and fitted.score(frame[80:], y[80:]) > 0.85
