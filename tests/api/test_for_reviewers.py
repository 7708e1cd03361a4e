"""What reviewers ask of a prediction paper, against independent calculations."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import phenotax
from phenotax import InputError
from phenotax.synthetic.simulation import planted_cohort


@pytest.fixture(scope="module")
def cohort():
    table, sheet, _ = planted_cohort(samples=180, features=60, seed=3)
    rng, is_case = np.random.default_rng(0), sheet.label == "case"
    sheet = sheet[["sample_id", "label"]].assign(
        sex=rng.choice(["f", "m"], 180),
        stool_test=is_case + rng.normal(0, 1, 180),
        town=["Tiny"] * 2 + ["Large"] * 178,
        stage=np.where(is_case, rng.choice(["early", "late"], 180), "none"),
    )
    return table.to_frame(), sheet


@pytest.fixture(scope="module")
def result(cohort):
    options = {
        "by": ["sex", "town", "stool_test"],
        "covariate": "stool_test",
        "subject": "none",
        "study": "none",
    }
    return phenotax.train(*cohort, "label", **options)


@pytest.fixture(scope="module")
def outside(cohort):
    frame, sheet = cohort
    model = phenotax.train(frame[:90], sheet, "label", report=False).model
    return phenotax.validate(
        model, frame[90:], sheet, "label", by="sex", prevalence=0.05, subject="none"
    ), model


def mean_auc(calls, is_second, scores):
    return np.mean(
        [roc_auc_score(is_second[rows], scores[rows]) for rows in calls.groupby("split").groups.values()]
    )


def test_calibration_is_that_of_a_logistic_regression(outside):
    calls, found = outside[0].predictions, outside[0].metrics["calibration"]
    y, x = (calls.true == "case").to_numpy(float), logit(calls.p_case.to_numpy(float))
    fits = {
        "slope": sm.GLM(y, sm.add_constant(x), sm.families.Binomial()),
        "intercept": sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=x),
    }
    for name, model in fits.items():
        fit = model.fit(cov_type="HC0")
        assert found[name] == pytest.approx(fit.params[-1], abs=1e-5)
        # 1.987 is the quantile of t for 90 people.
        assert np.ptp(found["intervals"][name]) == pytest.approx(2 * 1.987 * fit.bse[-1], rel=1e-3)


def test_a_numbers_calibration_is_that_of_a_straight_line(cohort):
    result = phenotax.train(*cohort, "stool_test", report=False, subject="none")
    calls, found = result.predictions, result.metrics["calibration"]
    assert found["slope"] == pytest.approx(np.polyfit(calls.predicted, calls.true, 1)[0], abs=1e-5)
    assert found["intercept"] == pytest.approx((calls.true - calls.predicted).mean(), abs=1e-6)


def test_net_benefit_counts_true_and_false_calls(result):
    calls = result.predictions
    for point in result.metrics["net_benefit"]["points"]:
        t, is_case = point["threshold"], calls.true == "case"
        for source in ("microbiome", "covariates", "both"):
            acts = calls[f"{source}_p_case"] >= t
            assert point[source] == pytest.approx(
                (acts & is_case).mean() - (acts & ~is_case).mean() * t / (1 - t)
            )
        assert point["everyone"] == pytest.approx(is_case.mean() - (~is_case).mean() * t / (1 - t))


def test_at_another_prevalence_the_risks_are_moved_and_the_classes_reweighed(outside):
    (result, model), prevalence = outside, 0.05
    calls = result.predictions
    risk = expit(logit(calls.p_case) - logit(model.fitted.prior[1]) + logit(prevalence))
    for point in result.metrics["net_benefit"]["points"]:
        t = point["threshold"]
        found, false = ((risk[calls.true == name] >= t).mean() for name in ("case", "control"))
        assert point["model"] == pytest.approx(prevalence * found - (1 - prevalence) * false * t / (1 - t))


def test_each_subgroup_has_its_own_scores(result, outside, cohort):
    for run in (result, outside[0]):
        calls = run.predictions.merge(cohort[1], on="sample_id").assign(split=lambda own: own.get("split", 0))
        for row in (row for row in run.metrics["subgroups"] if row["column"] == "sex"):
            own = calls[calls.sex == row["value"]]
            assert row["samples"] == own.sample_id.nunique()
            assert row["auc"] == pytest.approx(mean_auc(own, own.true == "case", own.p_case))
            assert row["sensitivity"] == pytest.approx((own.predicted[own.true == "case"] == "case").mean())
            assert row["specificity"] == pytest.approx((own.predicted[own.true != "case"] != "case").mean())
            assert row["intervals"].keys() == {"auc", "sensitivity", "specificity"}
    thirds = [row["samples"] for row in result.metrics["subgroups"] if row["column"] == "stool_test"]
    assert thirds == pytest.approx([60] * 3, abs=4)


def test_a_small_subgroup_is_neither_scored_nor_named(result, tmp_path):
    small = [row for row in result.metrics["subgroups"] if row["column"] == "town"][1]
    assert small["samples"] is small["auc"] is small["sensitivity"] is None and "auc" in small["withheld"]
    result.save(tmp_path)
    assert "Tiny" not in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("column", "cause"), [("label", "label itself"), ("sx", "no column"), ("id", "5 subjects")]
)
def test_a_column_without_subgroups_is_refused_before_any_fit(cohort, column, cause):
    sheet = cohort[1].assign(id=[f"p{n}" for n in range(180)])
    with pytest.raises(InputError, match=cause):
        phenotax.train(
            cohort[0], sheet, "label", by=column, progress=lambda *_: pytest.fail("It began to fit.")
        )


def test_the_covariates_predictions_give_their_scores(result):
    calls, found = result.predictions, result.metrics["covariates"]
    is_case = calls.true == "case"
    for source, score in found["scores"].items():
        p = calls[f"{source}_p_case"]
        assert score["score"] == pytest.approx(mean_auc(calls, is_case, p))
        cut = np.quantile(p[~is_case], 0.9, method="inverted_cdf")
        assert found["operating_points"][source][0]["sensitivity"] == pytest.approx((p[is_case] > cut).mean())
    assert result.plotted("covariates-roc").series.nunique() == 3


def test_pairs_of_classes_come_in_the_order_that_was_given(cohort):
    result = phenotax.train(*cohort, "stage", classes=["none", "late", "early"], report=False)
    pairs = result.metrics["pairs"]
    assert [pair["classes"] for pair in pairs] == [["none", "late"], ["none", "early"], ["late", "early"]]
    for pair in pairs:
        (a, b), calls = pair["classes"], result.predictions[result.predictions.true.isin(pair["classes"])]
        assert pair["auc"] == pytest.approx(
            mean_auc(calls, calls.true == b, calls[f"p_{b}"] / calls[f"p_{a}"])
        )


def test_the_checklist_has_the_items_for_each_kind_of_run(result, outside, tmp_path):
    def items(run, folder):
        run.save(folder)
        checklist = (folder / "report.html").read_text("utf-8").partition('id="checklist"')[2]
        return set(re.findall(r'<th scope="row">(\w+)</th>', checklist))

    training, testing = items(result, tmp_path / "a"), items(outside[0], tmp_path / "b")
    assert training - testing == {"9a", "12a", "12b", "12c", "15", "22"}
    assert testing - training == {"12f", "12g", "20c", "24"}
    assert {int(item.rstrip("abcdefg")) for item in training | testing} == {*range(5, 18), *range(20, 25)}
