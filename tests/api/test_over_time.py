import numpy as np
import pandas as pd
import pytest
from people import counts_of
from sklearn.metrics import r2_score, roc_auc_score

import phenotax
from phenotax import InputError
from phenotax.data.times import read_times
from phenotax.model.gap import Usual

PERSON, VISIT = np.divmod(np.arange(160), 4)
IDS = pd.Index([f"s{i:03}" for i in range(160)], name="sample_id")
QUICK = {"report": False, "repeats": 1}


def study(label, *effects, seed=0, **columns):
    """Forty people with four visits each."""
    counts = counts_of(np.random.default_rng(seed), (PERSON, 1), *effects, features=60)
    day = np.array(["D0", "D2", "D7", "D14"])[VISIT]
    sheet = pd.DataFrame(
        {"label": label, "patient": [f"P{one}" for one in PERSON], "day": day, **columns}, IDS
    )
    return pd.DataFrame(counts, IDS).add_prefix("OTU"), sheet


def states(seed=0):
    return np.random.default_rng(seed).integers(0, 2, 160)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["14", "2", None, "-1.5"], [14, 2, np.nan, -1.5]),
        (["D14", "d2", "D-7", "Baseline"], [14, 2, -7, 0]),
        (["week-12", "week-2", "Week-0", "week-1"], [12, 2, 0, 1]),
        (["D7", "week 12", "48h", "day 0"], [7, 84, 2, 0]),
        (["T10", "T2", "T1", "T3"], [10, 2, 1, 3]),
        (["2024-03-01", "2024-02-28 10:30", "2023-01-05", "2023-01-01"], [2, 0, 4, 0]),
        (["13/08/13", "01/08/13", "1.9.13", "2.9.13"], [12, 0, 0, 1]),
        (["03-Aug-2016", "15-Jun-2016", "31-Aug-2016", "31-Aug-2016"], [49, 0, 0, 0]),
    ],
)
def test_times_are_put_in_order(cells, expected):
    times = read_times(pd.Series(cells, dtype=object, name="when"), np.array([0, 0, 1, 1]))
    assert times.values == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "cells", [["before", "after"], ["T1", "V2"], ["01/02/2024", "03/04/2024"], ["1_2", "3_4"]]
)
def test_times_in_no_clear_order_are_refused_with_their_values(cells):
    with pytest.raises(InputError, match=cells[0]):
        read_times(pd.Series(cells, name="when"), np.zeros(2, int))


def test_the_score_within_subjects_is_the_mean_of_their_own():
    result = phenotax.train(*study(states(), (states(), 0.15)), "label", **QUICK)
    varied = [own for _, own in result.predictions.groupby("subject") if own["true"].nunique() > 1]
    within = result.metrics["within_subject"]
    assert within["score"] == pytest.approx(
        np.mean([roc_auc_score(own["true"], own["p_1"]) for own in varied])
    )
    assert within["subjects"] == len(varied) and within["interval"][0] > 0.5
    assert within["right"] == sum(own.groupby("true")["p_1"].mean().is_monotonic_increasing for own in varied)


def test_a_numbers_score_within_subjects_leaves_out_their_means():
    result = phenotax.train(*study(states() + PERSON / 7, (states(), 0.3)), "label", **QUICK)
    both = result.predictions[["true", "predicted"]].astype(float)
    both -= both.groupby(result.predictions["subject"]).transform("mean")
    both = both[both["true"].abs() > 1e-9]
    assert result.metrics["within_subject"]["score"] == pytest.approx(
        r2_score(both["true"], both["predicted"]), abs=1e-5
    )


def test_a_signal_between_subjects_is_at_chance_within_them():
    prone = PERSON % 2
    label = (np.random.default_rng(0).random(160) < 0.2 + 0.6 * prone).astype(int)
    metrics = phenotax.train(*study(label, (prone, 1)), "label", **QUICK).metrics
    low, high = metrics["within_subject"]["interval"]
    assert metrics["intervals"]["auc"][0] > 0.5 and low < 0.5 < high
    assert "within_subject" not in phenotax.train(*study(prone, (prone, 1)), "label", **QUICK).metrics


def test_each_time_gets_its_score_and_each_subject_a_line(tmp_path):
    ill = PERSON % 2
    result = phenotax.train(*study(ill, (ill * (VISIT > 1), 1)), "label", time="day", out=tmp_path)
    by_time = {row["time"]: row["score"] for row in result.metrics["by_time"]}
    assert list(by_time) == ["D0", "D2", "D7", "D14"]
    assert max(by_time["D0"], by_time["D2"]) < 0.8 and min(by_time["D7"], by_time["D14"]) > 0.95
    drawn = pd.read_csv(tmp_path / "figures" / "trajectories.tsv", sep="\t").query("subject != 'mean'")
    assert drawn.groupby("subject")["time"].apply(tuple).tolist() == [(0, 2, 7, 14)] * 40
    assert drawn["prediction"].mean() == pytest.approx(result.predictions["p_1"].mean())
    assert not drawn["subject"].str.contains("P").any()


@pytest.mark.parametrize("steps", [1, 2])
def test_ahead_predicts_a_later_label(steps):
    label = states()
    table, sheet = study(label, (np.roll(label, -steps), 0.5))
    result = phenotax.train(
        table, sheet.sample(frac=1, random_state=0), "label", time="day", ahead=steps, **QUICK
    )
    kept = np.flatnonzero(VISIT + steps < 4)
    assert result.predictions.set_index("sample_id")["true"].astype(int).to_dict() == dict(
        zip(IDS[kept], label[kept + steps], strict=True)
    )
    ahead = result.metrics["ahead"]
    assert ahead["changes"] == np.count_nonzero(label[kept] != label[kept + steps])
    assert abs(ahead["carried"]["score"] - 0.5) < 0.2 and ahead["added"]["low"] > 0.1
    assert result.splits.drop(columns="sample_id").groupby(PERSON[kept]).nunique().eq(1).all(axis=None)

    other = study(label, (np.roll(label, -steps), 0.5), (np.arange(160), 0.1))
    with pytest.raises(InputError, match="--time"):
        phenotax.validate(result.model, *other, "label")
    validated = phenotax.validate(result.model, *other, "label", time="day")
    assert validated.metrics["auc"] > 0.9 and validated.metrics["samples"] == len(kept)
    assert validated.predictions["true"].dropna().astype(int).tolist() == label[kept + steps].tolist()


@pytest.mark.parametrize("label", [PERSON % 2, PERSON % 2 + PERSON / 100])
def test_ahead_adds_nothing_to_a_label_that_never_changes(label):
    result = phenotax.train(*study(label, (PERSON % 2, 0.5)), "label", time="day", ahead=1, **QUICK)
    ahead = result.metrics["ahead"]
    assert ahead["carried"]["score"] == pytest.approx(1) and ahead["changes"] == 0
    assert ahead["added"]["difference"] == pytest.approx(0, abs=0.005)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"ahead": 1}, "--time"),
        ({"ahead": 4, "time": "day"}, "4 times"),
        ({"ahead": 1, "time": "day", "subject": "none"}, "patient"),
        ({"ahead": 1, "time": "half"}, "differ in"),
        ({"time": "site"}, "gut"),
    ],
)
def test_what_cant_be_followed_over_time_is_refused_before_any_fit(options, said):
    inputs = study(states(), half=VISIT // 2, site=np.where(VISIT % 2, "gut", "skin"))
    with pytest.raises(InputError, match=said):
        phenotax.train(*inputs, "label", progress=lambda *_: pytest.fail("It began to fit."), **options)


def aged(n, seed, lag=0):
    """People whose taxa follow their age, less a `lag`."""
    taxa, rng = np.random.default_rng(0).normal(size=(2, 80)), np.random.default_rng(seed)
    age = rng.uniform(20, 80, n).round(1)
    logs = taxa[0] + np.outer(age - lag + rng.normal(0, 12, n), taxa[1]) / 70 + rng.normal(0, 0.7, (n, 80))
    ids = pd.Index([f"c{seed}-{i}" for i in range(n)], name="sample_id")
    return pd.DataFrame(rng.poisson(50 * np.exp(logs)), ids).add_prefix("OTU"), pd.DataFrame(
        {"age": age}, ids
    )


def test_the_gap_is_free_of_the_true_value_and_shows_a_group_that_lags(tmp_path):
    phenotax.train(*aged(400, 1), "age", **QUICK).model.save(model := tmp_path / "model.phenotax")
    is_ill = np.arange(1200) % 4 == 0
    table, sheet = aged(1200, 2, lag=15 * is_ill)
    sheet["group"] = np.where(is_ill, "ill", "control")
    result = phenotax.validate(model, table, sheet, "age", by=["group"], out=tmp_path / "out")
    controls = result.predictions[~is_ill].astype({"true": float})
    assert abs(controls["gap"].corr(controls["true"])) < 0.12
    assert (controls["predicted"] - controls["true"]).corr(controls["true"]) < -0.4
    assert controls["gap"].std() == pytest.approx(1, abs=0.15)
    first, ill = result.metrics["gap"]["groups"]
    assert first["score"] == pytest.approx(controls["gap"].mean()) and abs(first["score"]) < 0.2
    assert ill["difference"]["interval"][1] < -0.7 and ill["p"] < 0.001
    alone = phenotax.predict(model, table[:1], metadata=sheet, label="age")
    assert alone["gap"][0] == pytest.approx(result.predictions["gap"][0], abs=1e-4)


def test_the_usual_prediction_can_level_off():
    truth = np.linspace(0, 24, 600)
    predicted = np.minimum(truth, 16) + np.random.default_rng(0).normal(0, 1, 600)
    gaps = Usual.learn(truth, predicted, 600).gaps(truth, predicted)
    assert np.abs(gaps.reshape(6, -1).mean(axis=1)).max() < 0.3
