import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import phenotax
from phenotax import InputError

OTHERS = ["alike", "unrelated"]


@pytest.fixture(scope="module")
def cohort():
    """Three studies. The class 'alike' has the cases' taxa, and 'unrelated' has the controls'. Each is in one study."""
    rng = np.random.default_rng(0)
    label = np.concatenate([np.repeat(["control", "case", other], 30) for other in (*OTHERS, "control")])
    study = np.repeat(["A", "B", "C"], 90)
    means = np.full((len(label), 30), 50.0) * rng.lognormal(0, 0.3, (3, 30)).repeat(90, axis=0)
    means[np.isin(label, ["case", "alike"]), :4] *= 3
    samples = [f"s{n:03}" for n in range(len(label))]
    frame = pd.DataFrame(rng.poisson(means * rng.gamma(3, 1 / 3, means.shape)), samples).add_prefix("OTU")
    return frame, pd.DataFrame({"sample_id": samples, "label": label, "study": study})


def by_class(result):
    return {row["class"]: row for row in result.metrics["cross_checks"]}


@pytest.mark.parametrize("study", ["study", "none"])
def test_training_tries_the_other_classes_and_learns_nothing_from_them(cohort, study, tmp_path):
    result = phenotax.train(*cohort, "label", cross_check=OTHERS, study=study, out=tmp_path)
    alike, unrelated = by_class(result).values()
    assert alike["samples"] == unrelated["samples"] == 30
    assert alike["called"] > 0.6 > 0.4 > unrelated["called"]
    assert alike["auc"] > 0.85 and unrelated["intervals"]["auc"][0] < 0.5
    assert [notice["names"] for notice in result.outcome.findings if notice.code == "not-specific"] == [
        ["alike"]
    ]
    assert (tmp_path / "figures" / "cross-check.svg").exists()
    without = phenotax.train(*cohort, "label", classes=["control", "case"], study=study, report=False)
    pd.testing.assert_frame_equal(result.predictions, without.predictions)
    pd.testing.assert_frame_equal(result.model.predict(cohort[0]), without.model.predict(cohort[0]))


def test_a_held_out_study_is_scored_by_the_model_of_the_others(cohort):
    frame, sheet = cohort
    result = phenotax.train(*cohort, "label", cross_check=OTHERS, study="study", model="ridge", report=False)
    rest = sheet[(sheet.study != "B") & sheet.label.isin(["control", "case"])]
    model = phenotax.train(frame, rest, "label", study="study", model="ridge", report=False).model
    own = sheet[(sheet.study == "B") & (sheet.label != "case")]
    auc = roc_auc_score(own.label != "control", model.predict(frame.loc[own.sample_id]).p_case)
    assert by_class(result)["unrelated"]["auc"] == pytest.approx(auc, abs=0.03)


def test_a_subject_in_training_is_passed_over(cohort):
    frame, sheet = cohort
    sheet = sheet[sheet.study == "A"].assign(person=[f"p{n}" for n in [*range(60), *range(30)]])
    result = phenotax.train(
        frame, sheet, "label", cross_check="alike", subject="person", holdout=0.3, report=False
    )
    assert by_class(result)["alike"]["samples"] == (result.predictions.true == "control").sum() < 30


def test_validation_sets_each_class_against_the_controls_of_its_own_study(cohort, tmp_path):
    frame, sheet = cohort
    model = phenotax.train(frame, sheet[sheet.study == "C"], "label", report=False).model
    sheet = sheet[sheet.study != "C"]
    theirs = frame.loc[sheet.sample_id]
    with pytest.raises(InputError, match=r"--relabel alike=.*--cross-check alike"):
        phenotax.validate(model, theirs, sheet, "label")
    result = phenotax.validate(model, theirs, sheet, "label", cross_check=OTHERS, study="study", out=tmp_path)
    calls = result.predictions.assign(study=sheet.study.to_numpy())
    for name, study in zip(OTHERS, "AB", strict=True):
        own = calls[(calls.study == study) & calls.true.isin([name, "control"])]
        assert by_class(result)[name]["auc"] == pytest.approx(roc_auc_score(own.true == name, own.p_case))
        assert by_class(result)[name]["called"] == pytest.approx(
            (own.predicted[own.true == name] == "case").mean()
        )
    assert result.metrics["samples"] == 120


def test_a_sheet_for_each_study_gives_the_same(cohort):
    frame, sheet = cohort
    sheets = [own for _, own in sheet.groupby("study")]
    tables = [frame.loc[own.sample_id] for own in sheets]
    apart = phenotax.train(tables, sheets, "label", cross_check=OTHERS, report=False)
    together = phenotax.train(*cohort, "label", cross_check=OTHERS, study="study", report=False)
    assert by_class(apart)["alike"]["auc"] == pytest.approx(by_class(together)["alike"]["auc"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cross_check": "asthma"}, "no class 'asthma'"),
        ({"cross_check": "alike"}, "--cross-check needs two classes"),
    ],
)
def test_what_cannot_be_checked_is_refused(cohort, options, cause):
    with pytest.raises(InputError, match=cause):
        phenotax.train(*cohort, "label", **options)
