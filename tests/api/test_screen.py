import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from people import counts_of
from scipy import sparse, stats
from sklearn.linear_model import Ridge

import phenotax
from phenotax import InputError
from phenotax.design.plan import Plan, Split
from phenotax.screening.estimates import estimate
from phenotax.screening.ridge import PENALTIES, Spectrum

PERSON = np.repeat(np.arange(60), 2)
IDS = pd.Index([f"s{i:03}" for i in range(len(PERSON))], name="sample_id")


@pytest.fixture(scope="module")
def study():
    """Sixty people with two samples each. Their taxa follow `ill` and `acid`, and nothing else."""
    rng = np.random.default_rng(0)
    ill, acid = PERSON % 2, rng.integers(0, 2, len(PERSON))
    counts = counts_of(rng, (PERSON, 1), (ill, 0.5), (acid, 0.4))
    sheet = pd.DataFrame(
        {
            "patient": [f"P{one}" for one in PERSON],
            "ill": np.where(ill, "yes", "no"),
            "ph": (acid + rng.normal(6, 0.2, len(PERSON))).round(2),
            "sex": rng.choice(["f", "m"], 60)[PERSON],
            "height": rng.normal(170, 9, 60).round(1)[PERSON],
        },
        IDS,
    )
    return pd.DataFrame(counts, IDS).add_prefix("OTU"), sheet


def scores_of(table, sheet, *label, **options):
    return phenotax.screen(table, sheet, list(label) or None, **options).scores.set_index("label")


def test_classes_and_numbers_are_ranked_together_with_subjects_whole(study):
    result = phenotax.screen(*study)
    scores = result.scores
    assert list(scores)[:9] == ["label", "metric", "score", "low", "high", "p", "q", "samples", "subjects"]
    assert scores["label"][:2].tolist() == ["ill", "ph"] and scores["metric"][:2].tolist() == ["auc", "r2"]
    assert (scores["q"] < 0.05).tolist() == [True, True, False, False]
    assert set(scores["subjects"]) == {60}
    assert scores["q"].to_numpy() == pytest.approx(stats.false_discovery_control(scores["p"]))
    chance = np.where(scores["metric"] == "auc", 0.5, 0)
    assert ((scores["p"] < 0.05) == (scores["low"] > chance)).all()
    assert result.splits.drop(columns="sample_id").groupby(PERSON).nunique().eq(1).all(axis=None)


def test_a_labels_score_does_not_depend_on_the_others(study):
    table, sheet = study
    sheet = sheet.assign(patchy=sheet["ph"].where(PERSON % 3 > 0), gappy=sheet["ph"].where(PERSON % 10 > 0))
    together = scores_of(table, sheet)
    for label, samples in (("ill", 120), ("patchy", 80), ("gappy", 108)):
        alone = scores_of(table, sheet, label)
        assert alone["score"][label] == pytest.approx(together["score"][label], abs=1e-4)
        assert alone["samples"][label] == samples and alone["score"][label] > 0.5


def test_it_says_which_columns_it_passed_over(study):
    table, sheet = study
    sheet = sheet.assign(
        kit="A",
        tube=[f"tube {chr(65 + i % 26)}{chr(65 + i // 26)}" for i in range(120)],
        seen=[f"2024-03-{1 + i % 28:02}" for i in range(120)],
        crp=[1.5, 2.5, 3.1] + [None] * 117,
        dose=["high", *(np.arange(119) / 7).round(2)],
        diet=np.where(PERSON == 0, "vegan", np.where(PERSON % 4 < 2, "meat", "fish")),
    )
    result = phenotax.screen(table, sheet, ignore=["height"], covariate=["sex"])
    reasons = {
        name: notice.key
        for notice in result.screen.notices
        if notice.code == "passed-over"
        for name in notice["columns"]
    }
    assert {name: key.removeprefix("passed-over/") for name, key in reasons.items()} == {
        "patient": "design", "sex": "covariate", "height": "ignored", "kit": "constant", "tube": "name",
        "seen": "dates", "crp": "few", "dose": "unclear",
    }  # fmt: skip
    assert result.metrics["passed_over"].keys() == reasons.keys()
    diet = result.scores.set_index("label").loc["diet"]
    assert (diet["samples"], diet["classes"]) == (118, 2) and "--classes" in diet["command"]


def test_a_covariate_that_holds_the_signal_leaves_nothing_to_add(study):
    table, sheet = study
    scores = scores_of(table, sheet.assign(meter=sheet["ph"] * 2), "ph", "ill", covariate=["meter"])
    assert scores["score"]["ph"] > 0.5 and scores["covariates"]["ph"] > 0.99
    assert scores["added"]["ph"] == pytest.approx(0, abs=0.01)
    assert scores["added_low"]["ill"] > 0.1 and scores["added_q"]["ill"] < 0.05


def test_nothing_is_learned_from_test_samples(study):
    screen = phenotax.screen(*study).screen
    table, labels = screen.cohort.table, [one.label for one in screen.results]
    plan = Plan((Split("one", np.arange(90), np.arange(90, 120)),), "")
    changed = [label._replace(y=np.append(label.y[:90], label.y[:89:-1])) for label in labels]
    values = table.values.copy()
    values[91:] = values[91:, ::-1]
    before = estimate(table, labels, None, PERSON, plan)
    after = estimate(replace(table, values=values), changed, None, PERSON, plan)
    for one, other in zip(before.values, after.values, strict=True):
        assert one[0, 0] == pytest.approx(other[0, 0], abs=1e-5)


@pytest.mark.parametrize("width", [5, 40])
def test_leaving_a_subject_out_equals_fitting_without_it(width):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(12, width)).astype(np.float32), rng.normal(size=(12, 1)).astype(np.float32)
    y -= y.mean()
    blocks = [np.arange(6).reshape(2, 3), np.arange(6, 12).reshape(6, 1)]
    scaled = (x / np.sqrt(x.var(axis=0).sum())).astype(float)
    expected = np.zeros(len(PENALTIES))
    for rows in (*blocks[0], *blocks[1]):
        for k, penalty in enumerate(PENALTIES):
            fit = Ridge(float(penalty)).fit(np.delete(scaled, rows, 0), np.delete(y[:, 0], rows))
            expected[k] += np.square(fit.predict(scaled[rows]) - y[rows, 0]).sum()
    assert Spectrum.of(x, x).errors(y, np.ones_like(y), blocks)[:, 0] == pytest.approx(expected, rel=2e-3)


def test_sparse_and_dense_tables_score_alike(study):
    table, sheet = study
    names = {"samples": list(IDS), "features": list(table)}
    thin = np.where(table > table.median(), table, 0)
    one, other = (
        scores_of(phenotax.read_table(own, **names), sheet) for own in (thin, sparse.csr_array(thin))
    )
    assert one["score"].to_dict() == pytest.approx(other["score"].to_dict(), abs=1e-3)


def test_transformed_values_can_be_the_table(study):
    table, sheet = study
    logs = np.log(table + 1)
    assert scores_of(logs.sub(logs.mean(axis=1), axis=0), sheet)["score"]["ill"] > 0.9


def test_each_target_is_a_label_and_its_command_trains_on_it(study, command, tmp_path, monkeypatch):
    table, sheet = study
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    compounds = pd.DataFrame(rng.lognormal(8, 1, (120, 12)), IDS).add_prefix("compound ")
    compounds["=<b>butyrate</b>"] = 10 ** sheet["ph"]
    compounds["compound 0"] = 5.0
    for frame, name in ((table, "taxa.csv"), (sheet, "sheet.csv"), (compounds[5:], "compounds.csv")):
        frame.to_csv(name)
    status, _, said = command("screen", "taxa.csv", "--metadata", "sheet.csv", "--targets", "compounds.csv")
    assert status == 0 and "1 of 12 labels" in said
    best = pd.read_csv("phenotax-screen/screen.tsv", sep="\t").iloc[0]
    assert (best["label"], best["samples"]) == ("'=<b>butyrate</b>", 115)
    page = (tmp_path / "phenotax-screen" / "report.html").read_text("utf-8")
    assert "<b>butyrate" not in page and "phenotax train" in page and "s001" not in page
    assert command(*shlex.split(best["command"])[1:], "--no-report")[0] == 0
    trained = json.loads((tmp_path / "phenotax-out" / "metrics.json").read_text("utf-8"))
    assert trained["samples"] == 115 and trained["r2"] == pytest.approx(best["score"], abs=0.1)
    assert pd.read_csv("phenotax-out/predictions.tsv", sep="\t")["true"].between(5, 8).all()


def test_targets_need_no_sheet(study):
    table, sheet = study
    targets = sheet[["ph", "height"]].set_axis(["M1", "M2"], axis=1)
    assert scores_of(table, None, "M1", targets=targets).index.tolist() == ["M1"]


@pytest.mark.parametrize("label", [None, "patient", "absent"])
def test_a_sheet_with_no_usable_label_is_refused_with_what_it_has(study, label):
    table, sheet = study
    with pytest.raises(InputError, match="patient"):
        phenotax.screen(table, sheet[["patient"]].assign(kit="A"), label)
