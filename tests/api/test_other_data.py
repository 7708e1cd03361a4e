"""Several tables of the same samples, and values that are no shares."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import phenotax
from phenotax.errors import InputError
from phenotax.options import MODELS

N = 120
QUICK = {"report": False, "repeats": 1}


def study(seed=0, n=N, in_taxa=1.0, in_peaks=1.0):
    """Counts and intensities that each hold their own part of the signal, in their first five features."""
    rng, usual = np.random.default_rng(seed), np.random.default_rng(99)
    ids, y = [f"s{seed}-{i:03}" for i in range(n)], np.arange(n) % 2
    logs = usual.normal(0, 1.5, 60) + rng.normal(0, 1.2, (n, 60))
    logs[:, :5] += in_taxa * y[:, None]
    abundances = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    taxa = pd.DataFrame(rng.multinomial(3000, abundances), ids, [f"OTU{j}" for j in range(60)])
    logs = usual.normal(9, 2, 40) + rng.normal(0, 1.2, (n, 40))
    logs[:, :5] += in_peaks * y[:, None]
    peaks = pd.DataFrame(np.exp(logs), ids, [f"{j}-hydroxy acid" for j in range(40)])
    label = np.where(y, "case", "control")
    return (
        taxa,
        peaks,
        pd.DataFrame({"sample_id": ids, "label": label, "age": 40 + 10 * y + rng.normal(0, 3, n)}),
    )


def auc_of(calls, sheet):
    truth = sheet.set_index("sample_id")["label"][calls["sample_id"]]
    return roc_auc_score(truth == "case", calls["p_case"])


@pytest.fixture(scope="module")
def both():
    taxa, peaks, sheet = study()
    return phenotax.train({"taxa": taxa, "peaks": peaks}, sheet, "label")


@pytest.fixture
def saved(tmp_path):
    taxa, peaks, sheet = study()
    taxa.T.to_csv(tmp_path / "taxa.tsv", sep="\t", index_label="feature")
    peaks.to_csv(tmp_path / "peaks.csv", index_label="sample")
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    return tmp_path


def test_two_tables_beat_each_alone(both):
    tables = both.metrics["tables"]
    assert [(t["name"], t["values"], t["features"]) for t in tables] == [
        ("taxa", "shares", 60),
        ("peaks", "intensities", 40),
    ]
    for table in tables:
        assert 0.75 < table["score"] < both.metrics["auc"] - 0.02
        assert table["added"]["difference"] == pytest.approx(both.metrics["auc"] - table["score"])
        assert 0.25 < table["weight"] < 0.75


def test_a_table_alone_scores_as_it_does_in_a_run_of_its_own(both):
    _, peaks, sheet = study()
    alone = phenotax.train(peaks, sheet, "label", splits=both.splits, report=False)
    assert alone.metrics["auc"] == pytest.approx(both.metrics["tables"][1]["score"], abs=0.01)


def test_results_name_each_features_table(both):
    planted = {(f"OTU{j}", "taxa") for j in range(5)} | {(f"{j}-hydroxy acid", "peaks") for j in range(5)}
    for frame in (both.importance, both.associations):
        assert len(planted & set(frame.head(10)[["feature", "table"]].itertuples(index=False))) >= 8
    assert (both.importance.head(5)["direction"] == "higher in case").all()
    taxa, peaks, _ = study(1, 10)
    named = "".join(both.model.predict(taxa, also={"peaks": peaks}, explain=True)["taxa_for"])
    assert "OTU" in named and " [taxa] (+" in named and "acid [peaks] (+" in named


def test_the_unit_of_a_table_changes_nothing(both):
    taxa, peaks, sheet = study()
    other = phenotax.train(
        taxa, sheet, "label", also={"peaks": peaks.iloc[::-1, ::-1] * 1e-3}, values={"peaks": "intensities"}
    )
    np.testing.assert_allclose(other.predictions["p_case"], both.predictions["p_case"], atol=2e-3)


def test_a_table_of_noise_gets_little_weight():
    taxa, peaks, sheet = study(in_taxa=1.3, in_peaks=0)
    signal, noise = phenotax.train({"taxa": taxa, "noise": peaks}, sheet, "label", **QUICK).metrics["tables"]
    assert noise["weight"] < 0.35 and signal["added"]["difference"] > -0.01


@pytest.mark.parametrize("model", ["ensemble", "ridge"])
def test_lacking_a_table_does_not_give_the_label_away(model):
    scores = []
    for seed in range(4):
        taxa, peaks, sheet = study(seed, in_taxa=0, in_peaks=0)
        kept = (sheet["label"] == "case").to_numpy() | (np.arange(N) % 12 == 0)
        result = phenotax.train(
            {"taxa": taxa, "peaks": peaks[kept]}, sheet, "label", model=model, folds=3, **QUICK
        )
        scores.append(result.metrics["auc"])
    assert abs(np.mean(scores) - 0.5) < 0.08  # Lacking the table alone would give 0.92.


def test_lacking_a_table_does_not_give_a_number_away():
    taxa, peaks, sheet = study(in_taxa=0, in_peaks=0)
    older = (sheet["age"] > 45).to_numpy()
    result = phenotax.train({"taxa": taxa, "peaks": peaks[older]}, sheet, "age", **QUICK)
    assert result.metrics["r2"] < 0.05


@pytest.mark.parametrize("model", ["ensemble", "lasso"])
def test_a_test_samples_values_and_label_reach_no_fit(model):
    taxa, peaks, sheet = study()
    splits = pd.DataFrame({"sample_id": taxa.index, "only": np.where(np.arange(N) < 90, "train", "test")})
    peaks = peaks.drop(peaks.index[5:25])

    def first_tested(peaks, sheet):
        options = {"splits": splits, "model": model, "values": "peaks=intensities", "report": False}
        result = phenotax.train({"taxa": taxa, "peaks": peaks}, sheet, "label", **options)
        return result.predictions["p_case"][0]

    changed, relabelled = peaks.copy(), sheet.copy()
    changed.iloc[-20:] *= np.linspace(1, 500, 40)
    relabelled.loc[100:, "label"] = "case"
    assert first_tested(changed.iloc[:-3], relabelled) == first_tested(peaks, sheet)


def test_a_sample_that_lacks_any_table_is_scored_and_marked(both):
    taxa, peaks, sheet = study(1, 40)
    whole = both.model.predict({"taxa": taxa, "peaks": peaks}).set_index("sample_id")
    calls = both.model.predict({"taxa": taxa[2:], "peaks": peaks[:-3]}).set_index("sample_id").loc[taxa.index]
    assert calls["lacks"].tolist() == ["taxa"] * 2 + [""] * 35 + ["peaks"] * 3
    assert calls["flag"].iloc[-1].endswith("scored without peaks") and calls["predicted"].notna().all()
    np.testing.assert_allclose(calls["p_case"][2:-3], whole["p_case"][2:-3], atol=1e-6)
    alone = both.model.predict({"peaks": peaks})
    np.testing.assert_allclose(calls["p_case"][:2], alone["p_case"][:2], atol=1e-6)
    assert auc_of(alone, sheet) > 0.75 and "'taxa' was not given" in alone.attrs["notes"][0]


@pytest.mark.parametrize("model", ["ensemble", "forest", "megad"])
def test_a_table_without_the_leading_features_is_flagged(model):
    (_, peaks, sheet), new = study(in_peaks=2), study(1, 40, in_peaks=2)[1]
    trained = phenotax.train(peaks, sheet, "label", model=model, folds=2, **QUICK).model
    without_leading, without_idle = trained.predict(new.iloc[:, 5:]), trained.predict(new.iloc[:, :-5])
    assert (without_leading["flag"] != "").all() and (without_idle["flag"] == "").mean() > 0.9
    assert any("no value for 5 features" in note for note in without_leading.attrs["notes"])


def test_a_model_adapted_to_a_table_without_some_features_accepts_more_like_it():
    (_, peaks, sheet), new = study(in_peaks=2), study(1, 80, in_peaks=2)[1].iloc[:, 3:]
    adapted = phenotax.adapt(phenotax.train(peaks, sheet, "label", **QUICK).model, new[:50], prevalence=0.5)
    calls = adapted.predict(new[50:])
    assert (calls["flag"] == "").mean() > 0.9
    assert not any("no value for" in note for note in calls.attrs["notes"])


def test_adapting_does_not_take_a_table_without_the_leading_features_for_the_usual_one():
    (_, peaks, sheet), new = study(in_peaks=2), study(1, 50, in_peaks=2)[1]
    model = phenotax.train(peaks, sheet, "label", **QUICK).model
    whole, cut = (phenotax.adapt(model, one).about["adapted"]["assumed"] for one in (new, new.iloc[:, 3:]))
    assert "is like the training" in whole and "is like the training" not in cut


def test_a_missing_call_names_the_data_that_the_sample_had(both):
    peaks = study(1, 40)[1]
    peaks.iloc[0, 2:] = np.nan
    assert both.model.predict({"peaks": peaks})["flag"][0] == "no call: values missing or out of range"


def test_training_keeps_samples_that_lack_either_table(tmp_path):
    taxa, peaks, sheet = study()
    result = phenotax.train(
        {"taxa": taxa[10:], "peaks": peaks[:-15]}, sheet.drop(columns="age"), "label", out=tmp_path, repeats=1
    )
    assert (
        result.metrics["samples"] == N and result.metrics["subjects"] == N and not result.metrics["findings"]
    )
    assert [table["samples"] for table in result.metrics["tables"]] == [110, 105]
    assert result.predictions["lacks"].value_counts().to_dict() == {"": 95, "peaks": 15, "taxa": 10}
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Which kind of data predicts best?" in page and "lacked a table was scored from the others" in page


def test_a_table_with_no_sample_of_a_class_is_refused():
    taxa, peaks, sheet = study()
    with pytest.raises(InputError, match="has 0 samples of the class 'control'"):
        phenotax.train({"taxa": taxa, "peaks": peaks[1::2]}, sheet, "label")


@pytest.mark.parametrize("model", MODELS)
def test_every_model_takes_both_tables_and_is_saved_whole(model, tmp_path):
    taxa, peaks, sheet = study(n=60, in_taxa=0, in_peaks=2.5)
    options = {"epochs": 60, "learning_rate": 0.01, "normalise": "root4"} if model.startswith("me") else {}
    fitted = phenotax.train(
        {"taxa": taxa, "peaks": peaks}, sheet, "label", model=model, folds=2, **QUICK, **options
    ).model
    fitted.save(tmp_path / "m.phenotax", keep_support_vectors=True)
    taxa, peaks, sheet = study(1, 40, in_taxa=0, in_peaks=2.5)
    calls = fitted.predict({"taxa": taxa, "peaks": peaks[3:]}, explain=True)
    again = phenotax.load(tmp_path / "m.phenotax").predict({"taxa": taxa, "peaks": peaks[3:]}, explain=True)
    pd.testing.assert_frame_equal(again, calls, check_exact=True)
    assert auc_of(calls[3:], sheet) > 0.8
    assert "[peaks]" not in "".join(calls["taxa_for"][:3]) and "[peaks]" in "".join(calls["taxa_for"][3:])


def test_each_table_has_its_own_guard(both):
    taxa, peaks, _ = study(1, 60)
    assert (both.model.predict({"taxa": taxa, "peaks": peaks})["flag"] != "").mean() < 0.1
    shifted = peaks * np.exp(np.random.default_rng(0).normal(0, 0.9, 40))
    calls = both.model.predict({"taxa": taxa, "peaks": shifted})
    assert (
        calls["flag"].str.contains("unlike").all() and calls.attrs["findings"][0]["code"] == "shifted-table"
    )
    with pytest.raises(InputError, match="far outside the training range"):
        both.model.predict({"taxa": taxa, "peaks": peaks * np.geomspace(1e-9, 1e9, 40)})
    with pytest.raises(InputError, match="has 0 of the model's 40 features"):
        both.model.predict({"taxa": taxa, "peaks": peaks.add_prefix("other ")})


def test_names_that_r_changed_still_match(both):
    taxa, peaks, _ = study(1, 10)
    renamed = peaks.rename(columns=lambda name: "X" + name.replace("-", ".").replace(" ", "."))
    pd.testing.assert_frame_equal(*(both.model.predict({"taxa": taxa, "peaks": p}) for p in (renamed, peaks)))


@pytest.mark.parametrize("model", ["ensemble", "ridge"])
def test_adapting_undoes_another_instrument(model, tmp_path):
    taxa, peaks, sheet = study(in_taxa=0.5, in_peaks=1.5)
    fitted = phenotax.train({"taxa": taxa, "peaks": peaks}, sheet, "label", model=model, **QUICK).model

    def elsewhere(seed):
        taxa, peaks, sheet = study(seed, 80, in_taxa=0.5, in_peaks=1.5)
        return {"taxa": taxa, "peaks": (peaks * np.geomspace(1e-6, 1e6, 40))[5:]}, sheet

    phenotax.adapt(fitted, elsewhere(1)[0], prevalence=0.5, out=tmp_path / "new.phenotax")
    metrics = phenotax.validate(tmp_path / "new.phenotax", *elsewhere(2), "label", report=False).metrics
    assert metrics["auc"] > 0.9 and metrics["balanced_accuracy"] > 0.8
    assert metrics["flags"]["scored without peaks"] >= 4
    with pytest.raises(InputError, match="Add 'peaks' with --also"):
        phenotax.adapt(fitted, taxa)


def test_validating_on_the_training_samples_is_noticed():
    _, peaks, sheet = study()
    model = phenotax.train(peaks, sheet, "label", **QUICK).model
    for tables, seen in (((peaks, sheet), True), (study(1)[1:], False)):
        findings = phenotax.validate(model, *tables, "label", report=False).metrics["findings"]
        assert ("training-samples" in [finding["code"] for finding in findings]) == seen


def test_covariates_and_a_specificity_work_with_several_tables():
    taxa, peaks, sheet = study()
    options = {"covariate": ["age"], "keep_covariates": True, "specificity": 0.9, "folds": 3}
    result = phenotax.train({"taxa": taxa, "peaks": peaks[8:]}, sheet, "label", **options, **QUICK)
    taxa, peaks, sheet = study(1, 200)
    metrics = phenotax.validate(
        result.model, taxa, sheet, "label", also={"peaks": peaks}, report=False
    ).metrics
    assert metrics["auc"] > 0.97 and metrics["specificity"] > 0.8


def test_clr_values_score_as_their_counts_do(tmp_path):
    taxa, _, sheet = study()
    logs = np.log(taxa + 0.5)
    result = phenotax.train(logs.sub(logs.mean(axis=1), axis=0), sheet, "label", out=tmp_path)
    assert result.metrics["auc"] > phenotax.train(taxa, sheet, "label", report=False).metrics["auc"] - 0.03
    assert result.model.tables == {"taxa": "transformed"}
    assert "outside phenotax's control" in result.metrics["notes"][0]
    assert "scaled to sum to one" not in (tmp_path / "report.html").read_text("utf-8")


def test_missing_cells_cost_little_and_are_named_if_they_follow_the_label():
    _, peaks, sheet = study(in_peaks=1.5)
    gappy = peaks.mask(np.random.default_rng(0).random(peaks.shape) < 0.1)
    sheet = sheet.drop(columns="age")
    metrics = phenotax.train(gappy, sheet, "label", **QUICK).metrics
    assert metrics["auc"] > 0.9 and not metrics["findings"]
    _, peaks, sheet = study(in_peaks=0)
    peaks.iloc[::2, :8] = np.nan
    peaks.iloc[:12] = study(1, 12, in_peaks=0)[1].to_numpy()
    columns = phenotax.train(peaks, sheet, "label", **QUICK).metrics["confounders"]
    gaps = next(column for column in columns if column["name"] == "missing cells")
    assert gaps["rivals"] and gaps["score"] > 0.9


def test_a_phenotype_that_raises_every_intensity_is_seen():
    _, peaks, sheet = study(in_peaks=0)
    raised = peaks.mul(np.where(sheet["label"] == "case", 3, 1), axis=0)
    assert phenotax.train(raised, sheet, "label", values="intensities", **QUICK).metrics["auc"] > 0.7


def test_the_label_is_set_aside_from_any_table():
    taxa, peaks, sheet = study(in_taxa=0, in_peaks=0)
    peaks["group code"], peaks["age"] = np.where(sheet["label"] == "case", 1.0, -1.0), sheet["age"].to_numpy()
    result = phenotax.train(
        {"taxa": taxa, "peaks": peaks}, sheet, "label", values="peaks=transformed", **QUICK
    )
    assert result.metrics["tables"][1]["features"] == 40 and result.metrics["auc"] < 0.7


def test_the_command_line_equals_python_and_can_be_repeated(command, saved, both, monkeypatch):
    monkeypatch.chdir(saved)
    given = ["--metadata", "sheet.csv", "--label", "label", "--also", "peaks=peaks.csv", "taxa.tsv"]
    status, _, said = command("train", *given, "--out", "first")
    metrics = json.loads((saved / "first" / "metrics.json").read_text("utf-8"))
    assert status == 0 and "taken as intensities" in said and "gain from the others" in said
    assert metrics["auc"] == pytest.approx(both.metrics["auc"], abs=1e-6)
    assert command(*shlex.split(metrics["command"])[1:], "--out", "second", "--no-report")[0] == 0
    assert json.loads((saved / "second" / "metrics.json").read_text("utf-8"))["auc"] == metrics["auc"]
    status, out, _ = command(
        "predict", "first/model.phenotax", "--also", "peaks=peaks.csv", "--pages", "pages"
    )
    assert status == 0 and out.count("scored without taxa") == N
    assert "Scored without taxa." in (saved / "pages" / "sample-001.html").read_text("utf-8")
    assert (
        command("compare", *given, "--model", "ensemble", "ridge", "--repeats", 1, "--out", "third")[0] == 0
    )
    assert len(json.loads((saved / "third" / "metrics.json").read_text("utf-8"))["models"][1]["tables"]) == 2


def test_two_tables_with_no_also_get_the_option(command, saved, monkeypatch):
    monkeypatch.chdir(saved)
    status, _, said = command("train", "taxa.tsv", "peaks.csv", "--metadata", "sheet.csv", "--label", "label")
    assert status == 2 and "--also NAME=FILE" in said


@pytest.mark.parametrize("closed", [True, False])
def test_a_table_that_mixes_kinds_gets_the_command(closed):
    taxa, peaks, sheet = study()
    taxa = taxa.div(taxa.sum(axis=1), axis=0) if closed else taxa
    with pytest.raises(InputError, match=r"mixes two kinds of data.*--also"):
        phenotax.train(pd.concat([taxa, peaks], axis=1), sheet, "label")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"also": "peaks.csv"}, "--also takes a name and a file"),
        ({"also": {"a=b": "peaks.csv"}}, "can't name a table"),
        ({"also": "peaks=peaks.csv", "values": "peeks=shares"}, "names no table"),
        ({"values": "logs"}, "must be one of shares, intensities, transformed"),
        ({"also": "peaks=peaks.csv", "panel": 3}, "takes one table of counts"),
        ({"values": "intensities", "rank": "genus"}, "--rank adds up abundances"),
        ({"values": "intensities", "min_prevalence": 0.1}, "--min-prevalence is for shares"),
    ],
)
def test_options_that_do_not_fit_are_refused(saved, monkeypatch, options, message):
    monkeypatch.chdir(saved)
    with pytest.raises(InputError, match=message):
        phenotax.train("taxa.tsv", "sheet.csv", "label", **options)


def test_tables_that_do_not_fit_are_refused(both):
    taxa, peaks, sheet = study()
    with pytest.raises(InputError, match="shares no sample with"):
        phenotax.train({"taxa": taxa, "peaks": study(1)[1]}, sheet, "label")
    with pytest.raises(InputError, match=r"no table called 'genes'\. It takes 'taxa', 'peaks'"):
        both.model.predict(taxa, also={"genes": peaks})


def test_real_metabolites_add_to_taxa(shared):
    folder = shared / "paired" / "ibd-metabolites"
    tables = {name: folder / f"{name}.tsv.gz" for name in ("taxa", "metabolites")}
    metrics = phenotax.train(
        tables, folder / "metadata.tsv", "label", splits=folder / "splits.tsv", report=False
    ).metrics
    assert metrics["auc"] > max(table["score"] for table in metrics["tables"])
