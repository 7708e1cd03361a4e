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


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_fit_to_a_table_scores_frames_and_arrays_alike(planted):
    frame, table = planted[0], phenotax.read_table(planted[0])
    fitted = Classifier("ridge").fit(table, planted[1].label)
    for same in (frame.iloc[:, ::-1], table.values):
        np.testing.assert_allclose(fitted.predict_proba(same), fitted.predict_proba(table), atol=1e-6)
    with pytest.raises(ValueError, match="features"):
        fitted.predict(np.ones((3, 4)))


def test_samples_with_no_group_each_stand_alone(planted):
    frame, y, each = planted[0], planted[1].label, np.arange(len(planted[0]))
    named, blank = (
        Classifier().fit(frame, y, groups).predict_proba(frame)
        for groups in (each, np.where(each < 5, each, np.nan))
    )
    np.testing.assert_allclose(blank, named, atol=0.1)


@pytest.mark.parametrize("setting", [{"min_prevalence": 0.5}, {"model": "panel"}, {"seed": -1}])
def test_settings_are_checked_as_train_checks_them(setting):
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=["a", "b", "c"])
    with pytest.raises(phenotax.InputError, match=r"is for shares|must be"):
        Classifier(**setting).fit(values, np.arange(20) % 2)
