import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import phenotax
from phenotax import InputError
from phenotax.synthetic.simulation import planted_cohort


@pytest.fixture(scope="module")
def halves():
    """One cohort's halves, and their sheet, with labels of two classes, three, and a number."""
    table, metadata, _ = planted_cohort(samples=240, features=120, seed=2)
    frame, sheet = table.to_frame(), metadata[["sample_id", "label"]]
    common = np.log(frame[(frame > 0).mean().idxmax()] / frame.sum(axis=1) + 1e-4).to_numpy()
    sheet = sheet.assign(amount=common, third=pd.qcut(common, 3, ["low", "middle", "high"]).astype(str))
    return frame[:120], frame[120:], sheet


@pytest.fixture(scope="module")
def model(halves):
    return fitted(halves, "label")


def fitted(halves, label):
    return phenotax.train(halves[0], halves[2], label, report=False, repeats=1).model


def codes(result):
    return [finding["code"] for finding in result.metrics["findings"]]


def test_the_scores_are_those_of_the_saved_models_calls(model, halves, tmp_path):
    _, theirs, sheet = halves
    result = phenotax.validate(model, theirs, sheet[["sample_id", "label"]], "label", out=tmp_path)
    metrics, calls = json.loads((tmp_path / "metrics.json").read_text("utf-8")), result.predictions
    pd.testing.assert_frame_equal(calls.drop(columns="true"), model.predict(theirs))
    cases = calls.true == "case"
    assert metrics["auc"] == pytest.approx(roc_auc_score(cases, calls.p_case))
    assert metrics["sensitivity"] == pytest.approx((calls.p_case[cases] > model.threshold).mean())
    assert metrics["specificity"] == pytest.approx((calls.p_case[~cases] <= model.threshold).mean())
    assert metrics["threshold"] == model.threshold
    assert metrics["own"]["scores"] == model.about["scores"]
    assert codes(result) == []
    assert result.figures == ["roc", "precision-recall", "confusion", "calibration", "decision"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Its own cross-validation" in page and "had not seen" not in page


@pytest.mark.parametrize("label", ["amount", "third"])
def test_numbers_and_several_classes(halves, label, tmp_path):
    _, theirs, sheet = halves
    saved = fitted(halves, label)
    result = phenotax.validate(saved, theirs, sheet, label, out=tmp_path)
    calls = result.predictions
    if label == "amount":
        assert result.metrics["r2"] == pytest.approx(r2_score(calls.true.astype(float), calls.predicted))
        moved = phenotax.validate(saved, theirs, sheet.assign(amount=sheet.amount + 50), label)
        assert "off-centre" in codes(moved)
    else:
        assert result.metrics["accuracy"] == pytest.approx((calls.true == calls.predicted).mean())
        two = phenotax.validate(saved, theirs, sheet, label, where="third!=high", out=tmp_path)
        assert two.metrics["per_class"]["high"]["samples"] == 0


@pytest.mark.parametrize("only", ["case", "control"])
@pytest.mark.parametrize("size", [1, 3, 120])
def test_one_class_is_said_plainly(model, halves, only, size, tmp_path):
    _, theirs, sheet = halves
    result = phenotax.validate(model, theirs[:size], sheet.assign(label=only), "label", out=tmp_path)
    assert "one-class" in codes(result)
    assert result.metrics["auc"] is result.metrics["precision"] is None
    assert result.metrics["accuracy"] == pytest.approx((result.predictions.predicted == only).mean())
    assert f"Every sample is “{only}”" in (tmp_path / "report.html").read_text("utf-8")


def test_every_sample_is_accounted_for(model, halves):
    _, theirs, sheet = halves
    theirs = theirs.mul(np.arange(120) >= 20, axis=0)
    sheet = sheet.assign(label=sheet.label.mask(sheet.index.isin([230, 231])))[:-3]
    result = phenotax.validate(model, theirs, sheet, "label")
    assert [(step["reason"], step["samples"]) for step in result.metrics["left_out"]] == [
        ("with no row in the metadata", 3), ("with no label", 2), ("with no call: no reads", 20),
    ]  # fmt: skip
    assert (result.metrics["samples"], result.metrics["no_call"], len(result.predictions)) == (95, 20, 120)
    assert "no-call" in codes(result)


@pytest.mark.parametrize("subject", [None, "who"])
def test_repeats_of_a_subject_do_not_narrow_the_intervals(model, halves, subject):
    _, theirs, sheet = halves
    theirs, sheet = theirs[:40], sheet[120:160][["sample_id", "label"]]
    ids = [f"r{i:03}" for i in range(160)]
    rows = pd.concat([sheet] * 4).rename(columns={"sample_id": "who"}).assign(sample_id=ids)
    rows["who"] = "of " + rows["who"]
    once = phenotax.validate(model, theirs, sheet, "label").metrics
    repeated = phenotax.validate(
        model, pd.concat([theirs] * 4).set_axis(ids), rows, "label", subject=subject
    ).metrics
    assert (repeated["samples"], repeated["subjects"]) == (160, 40)
    assert repeated["intervals"]["auc"] == pytest.approx(once["intervals"]["auc"], abs=0.02)


def test_a_table_that_prediction_refuses_is_scored_with_a_warning(model, halves, tmp_path):
    _, theirs, sheet = halves
    filtered = theirs[(theirs > 0).sum().nlargest(12).index]
    (folder := tmp_path / "private").mkdir()
    filtered.to_csv(path := folder / "table.csv", index_label="sample_id")
    with pytest.raises(InputError, match="too poorly"):
        phenotax.predict(model, path, metadata=sheet, label="label")
    result = phenotax.validate(model, path, sheet, "label", out=tmp_path / "out")
    assert "poor-match" in codes(result) and (result.predictions.flag != "").all()
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<code>phenotax adapt" in page and "private" not in page


@pytest.mark.parametrize(("label", "code"), [("label", "adapted-samples"), (None, "adapted-batch")])
def test_an_adapted_model_knows_its_own_samples(model, halves, label, code):
    _, theirs, sheet = halves
    adapted = phenotax.adapt(model, theirs[:60], label and sheet, label)
    assert codes(phenotax.validate(adapted, theirs[:60], sheet, "label"))[0] == code
    fresh = phenotax.validate(adapted, theirs[60:], sheet, "label")
    assert code not in codes(fresh)
    assert fresh.metrics["own"]["scores"] == model.about["scores"]


def test_swapped_classes_are_noticed(model, halves):
    swapped = {"case": "control", "control": "case"}
    assert "reversed" in codes(phenotax.validate(model, *halves[1:], "label", relabel=swapped))


def test_the_command_keeps_to_its_own_files(trained, files, command, tmp_path):
    trained.save(tmp_path / "trained")
    saved = tmp_path / "trained" / "model.phenotax"
    status, _, said = command("validate", saved, *files, "--out", tmp_path / "trained")
    assert status == 2 and "already holds" in said
    for _ in range(2):
        status, _, said = command("validate", saved, *files, "--out", tmp_path / "out", "--no-report")
        assert status == 0 and "Specificity" in said
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == {"metrics.json", "predictions.tsv"}


def test_a_refused_cohort_leaves_no_folder(model, halves, tmp_path):
    with pytest.raises(InputError, match="--relabel"):
        phenotax.validate(model, *halves[1:], "third", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_training_samples_are_no_validation(model, halves, tmp_path):
    ours, _, sheet = halves
    assert codes(phenotax.validate(model, ours, sheet, "label", out=tmp_path))[0] == "training-samples"
    assert "<h1>This is no validation" in (tmp_path / "report.html").read_text("utf-8")
    scored = phenotax.predict(model, ours, metadata=sheet, label="label").attrs["metrics"]
    assert scored["findings"][0]["code"] == "training-samples"


@pytest.mark.parametrize("minimum", [0, 0.01])
def test_adapting_is_advised_once(halves, minimum):
    _, theirs, sheet = halves
    filtered = theirs.where(theirs.div(theirs.sum(axis=1), axis=0) >= minimum, 0)
    moved = sheet.assign(amount=sheet.amount + 50)
    result = phenotax.validate(fitted(halves, "amount"), filtered, moved, "amount", report=False)
    findings = result.metrics["findings"]
    assert "off-centre" in codes(result)
    assert bool({"shifted-table", "poor-match"} & set(codes(result))) == bool(minimum)
    assert sum("phenotax adapt" in finding["message"] for finding in findings) == 1


def test_a_few_training_samples_give_a_score_that_is_pointed_out(halves):
    ours, _, sheet = halves
    sheet = sheet.assign(label=np.random.default_rng(0).permutation(sheet.label))
    model = phenotax.train(ours, sheet[["sample_id", "label"]], "label", report=False, repeats=1).model
    adapted = phenotax.adapt(model, halves[1])
    assert "higher-outside" in codes(phenotax.validate(adapted, ours, sheet, "label", report=False))


def test_ignore_is_heeded_by_validate_and_compare():
    frame, sheet = phenotax.simulate(samples_per_class=30, features=30)
    sheet["run"] = "run of " + sheet["label"]
    quick = {"ignore": ["run"], "report": False}
    model = phenotax.train(frame, sheet, "label", model="ridge", **quick).model
    for result in (
        phenotax.validate(model, frame, sheet, "label", **quick),
        phenotax.compare(frame, sheet, "label", model=["ridge", "lasso"], repeats=1, **quick),
    ):
        assert "inseparable" not in [finding["code"] for finding in result.metrics["findings"]]
