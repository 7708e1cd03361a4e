import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import phenotax
from phenotax import InputError

QUICK = {"label": "label", "report": False, "repeats": 1}


def test_every_sample_is_tested_once_a_repeat(trained, planted):
    assert list(trained.predictions) == [
        "sample_id",
        "split",
        "true",
        "predicted",
        "p_control",
        "p_case",
        "subject",
    ]
    assert (trained.predictions.groupby("sample_id").size() == 2).all()
    assert set(trained.predictions.sample_id) == set(planted[0].index)
    assert trained.metrics["auc"] > 0.8
    assert trained.metrics["findings"] == []


def test_order_and_jobs_change_nothing(trained, planted):
    frame, metadata = planted
    shuffled = frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    again = phenotax.train(shuffled, metadata.iloc[::-1, ::-1], label="label", jobs=1)
    pd.testing.assert_frame_equal(again.predictions, trained.predictions, check_exact=True)
    pd.testing.assert_frame_equal(again.importance, trained.importance, check_exact=True)
    assert again.metrics == trained.metrics


def test_a_sparse_table_gives_the_same_result(trained, planted):
    frame, metadata = planted
    table = phenotax.read_table(
        sparse.csr_array(frame.to_numpy()), samples=frame.index, features=frame.columns
    )
    pd.testing.assert_frame_equal(
        phenotax.train(table, metadata, label="label").predictions, trained.predictions
    )


def test_shuffled_labels_score_at_chance(planted):
    frame, metadata = planted
    shuffles = (np.random.default_rng(seed).permutation(metadata.label) for seed in range(6))
    results = [phenotax.train(frame, metadata.assign(label=y), **QUICK).metrics for y in shuffles]
    assert np.mean([metrics["auc"] for metrics in results]) == pytest.approx(0.5, abs=0.08)
    assert np.mean([metrics["brier"] for metrics in results]) < 0.28


@pytest.mark.parametrize(
    "options", [{}, {"model": "ridge", "augment": 1}, {"model": "naive-bayes", "search": 2}]
)
def test_a_test_sample_reaches_no_other_prediction(trained, planted, options):
    frame, metadata = planted
    splits = trained.splits.iloc[:, :2]
    odd = splits.sample_id[splits.iloc[:, 1] == "test"].iloc[0]
    changed = frame.copy()
    changed.loc[odd] = np.arange(frame.shape[1])
    other = metadata.label.map({"case": "control", "control": "case"})
    relabelled = metadata.assign(label=metadata.label.mask(metadata.sample_id == odd, other))
    before, after = (
        phenotax.train(*cohort, label="label", splits=splits, report=False, **options).predictions.set_index(
            "sample_id"
        )
        for cohort in (planted, (changed, relabelled))
    )
    pd.testing.assert_frame_equal(before.drop(odd), after.drop(odd))
    assert before.p_case[odd] != after.p_case[odd]
    assert before.true[odd] != after.true[odd]


def test_a_numeric_label_is_predicted_in_its_own_units(planted):
    frame, metadata = planted
    abundances = frame.div(frame.sum(axis=1), axis=0)
    dose = 5000 + 900 * abundances[(frame > 0).mean().idxmax()].to_numpy() ** 0.25
    result = phenotax.train(frame, metadata.assign(dose=dose), label="dose")
    assert result.metrics["r2"] > 0.6
    assert result.importance.loc[0, ["feature", "direction"]].tolist() == [
        (frame > 0).mean().idxmax(),
        "rises with dose",
    ]
    assert list(result.model.predict(frame)) == ["sample_id", "predicted", "coverage", "flag"]


def test_covariates_are_scored_and_can_be_kept(planted, tmp_path):
    frame, metadata = planted
    marker = (metadata.label == "case") * 3 + np.random.default_rng(0).normal(size=len(metadata))
    metadata = metadata.assign(marker=marker)
    result = phenotax.train(
        frame, metadata, covariate=["marker", "sex"], keep_covariates=True, out=tmp_path, **QUICK
    )
    scores = {name: entry["score"] for name, entry in result.metrics["covariates"]["scores"].items()}
    assert scores["both"] == result.metrics["auc"] > scores["microbiome"]
    assert scores["covariates"] > 0.9
    model = phenotax.load(tmp_path / "model.phenotax")
    assert (
        model.predict(frame, metadata.assign(marker=4)).p_case
        > model.predict(frame, metadata.assign(marker=0)).p_case
    ).all()
    with pytest.raises(InputError, match="--metadata"):
        model.predict(frame)
    with pytest.raises(InputError, match="'high'"):
        model.predict(frame[:1], metadata.assign(marker="high"))


def test_studies_are_left_out_and_crossed(planted):
    frame, metadata = planted
    metadata = metadata.assign(clinic=np.resize(["a", "b", "c"], len(metadata)))
    metrics = phenotax.train(frame, metadata, "label", study="clinic", report=False).metrics
    assert [row["study"] for row in metrics["studies"]] == ["a", "b", "c"]
    assert metrics["transfer"]["a"]["a"] > 0.6
    assert metrics["transfer"]["a"]["b"] > 0.6


def test_a_study_that_lacks_a_class_still_trains_its_own_model(planted):
    frame, metadata = planted
    clinic = np.resize(["a", "b", "c"], len(metadata))
    labels = metadata.label.mask((clinic != "a") & (metadata.index < 20), "other")
    result = phenotax.train(
        frame, metadata.assign(clinic=clinic, label=labels), "label", study="clinic", report=False
    )
    assert 0.5 < result.metrics["transfer"]["a"]["b"] < 1


def test_a_permutation_test_tells_signal_from_chance(planted):
    test = phenotax.train(*planted, model="naive-bayes", permutations=9, **QUICK).metrics["permutation"]
    assert test["p_value"] == 0.1
    assert np.mean(test["scores"]) == pytest.approx(0.5, abs=0.08)


def test_augmented_samples_are_never_validated_on(trained, planted):
    table, sheet = phenotax.augment(*planted, "label", augment=2)
    assert sheet.synthetic.value_counts().to_dict() == {"yes": 160, "no": 80}
    result = phenotax.train(table, sheet, "label", report=False)
    pd.testing.assert_frame_equal(result.predictions, trained.predictions)


def test_compare_gives_what_train_gives_on_the_same_splits(trained, planted):
    comparison = phenotax.compare(*planted, "label", model=["ensemble", "naive-bayes"], report=False)
    scores = comparison.scores.set_index("model").auc
    assert scores["ensemble"] == trained.metrics["auc"]
    gap = comparison.differences.set_index("metric").loc["auc"]
    assert gap.low < gap.difference == pytest.approx(scores["naive-bayes"] - scores["ensemble"])


def test_an_ablation_switches_dropout_and_augmentation(planted):
    comparison = phenotax.compare(
        *planted, model=["megad", "naive-bayes"], ablate=True, epochs=2, folds=2, **QUICK
    )
    settings = {outcome.name: outcome.settings for outcome in comparison.evaluation.outcomes}
    assert list(settings) == ["megad", "megad+D", "megad+A", "megad+D+A", "naive-bayes", "naive-bayes+A"]
    assert [(s["dropout"], s["augment"]) for s in list(settings.values())[:4]] == [
        (0, 0),
        (0.5, 0),
        (0, 1),
        (0.5, 1),
    ]
    scores, gain = comparison.scores.set_index("model").f1_macro, comparison.metrics["gain"]
    assert gain["f1_macro"] == pytest.approx(scores[:4].max() / scores[4:].max() - 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": ["ridge"]}, "two different models"),
        ({"model": ["ridge", "lasso+X"]}, r"\+D"),
        ({"model": ["ridge", "lasso+D"]}, "--dropout"),
        ({"model": ["ridge", "lasso"], "epochs": 3}, "--epochs"),
        ({"fold": 3}, "no option 'fold'"),
        ({"seed": -1}, "--seed"),
        ({"jobs": 0}, "--jobs"),
        ({"covariate": "label"}, "label itself"),
    ],
)
def test_unusable_options_are_refused(planted, options, message):
    with pytest.raises(InputError, match=message):
        phenotax.compare(*planted, "label", **options)


def test_cirrhosis_is_predicted_from_its_known_taxa(shared):
    folder = shared / "cohorts" / "metaml-cirrhosis"
    result = phenotax.train(folder / "table.tsv.gz", folder / "metadata.tsv", "label")
    assert result.metrics["auc"] >= 0.95
    raised = result.importance[:15].query("direction == 'higher in cirrhosis'").name
    assert {"Veillonella", "Streptococcus"} <= {name.split()[0] for name in raised}
    assert result.model.predict(folder / "table.tsv.gz").predicted.notna().all()


def test_options_may_be_numpy_values(planted, tmp_path):
    frame, metadata = planted
    options = {
        "covariate": pd.Index(["age"]),
        "keep_covariates": np.True_,
        "folds": np.int64(2),
        "seed": None,
    }
    metadata = metadata.assign(age=np.arange(80) % 17)
    result = phenotax.train(frame, metadata, "label", out=tmp_path, report=False, **options)
    assert result.metrics["command"].endswith("--folds 2 --covariate age --keep-covariates")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": "3"}, "--folds must be a whole number"),
        ({"holdout": "0.2"}, "--holdout must be a number"),
        ({"subject": np.arange(80)}, "--subject must be a name"),
        ({"model": ["ridge"]}, "--model must be one of"),
        ({"covariate": "blank"}, "nothing can be learned"),
    ],
)
def test_options_of_the_wrong_kind_are_named(planted, options, message):
    with pytest.raises(InputError, match=message):
        phenotax.train(planted[0], planted[1].assign(blank=None), "label", **options)


def test_an_abundance_threshold_means_the_same_with_every_rank_listed(planted):
    options = {"model": "naive-bayes", "min_abundance": 0.01, "min_prevalence": 0.3, **QUICK}
    kept = []
    for rank in (None, "all"):
        model = phenotax.train(*planted, rank=rank, **options).model.fitted.first
        lineages = (model.lineages[j] for j in model.ensemble.members[0].transform.columns)
        kept.append({lineage for lineage in lineages if len(lineage) == 7})
    assert kept[0] == kept[1] != set()


@pytest.fixture
def with_host(planted, tmp_path):
    """A file in which the host's reads follow the label."""
    frame, metadata = planted
    host = np.where(metadata.label == "case", 50_000, 500)
    frame.assign(**{"k__Eukaryota|g__Homo|s__Homo_sapiens": host}).to_csv(tmp_path / "host.csv")
    return tmp_path / "host.csv", metadata


@pytest.mark.parametrize("keep", [False, True])
def test_a_model_treats_the_host_as_its_table_was_read(with_host, keep):
    path, metadata = with_host
    of_table = phenotax.train(phenotax.read_table(path, keep_host=keep), metadata, **QUICK).model
    expected = phenotax.train(path, metadata, keep_host=keep, **QUICK).model.predict(path)
    assert any("Homo" in name for name in of_table.features) == keep
    for table in (path, phenotax.read_table(path, keep_host=True)):
        pd.testing.assert_frame_equal(of_table.predict(table), expected)


def test_a_model_that_needs_the_host_refuses_a_table_that_lost_it(with_host):
    model = phenotax.train(*with_host, keep_host=True, **QUICK).model
    with pytest.raises(InputError, match="keep_host=True"):
        model.predict(phenotax.read_table(with_host[0]))


def test_a_converted_table_keeps_the_host_but_is_not_trained_on_it(with_host, trained, tmp_path):
    converted = phenotax.convert(with_host[0], tmp_path / "all.tsv")
    assert any("Homo" in name for name in converted.features)
    result = phenotax.train(converted, with_host[1], "label", report=False)
    pd.testing.assert_frame_equal(result.predictions, trained.predictions)


def test_a_result_cannot_be_changed_through_what_it_gives(trained):
    auc, top = trained.metrics["auc"], trained.importance.feature[0]
    trained.metrics["intervals"].clear()
    importance = trained.importance
    importance.loc[0, "feature"] = "changed"
    assert (trained.outcome["auc"].value, trained.importance.feature[0]) == (auc, top)
    assert trained.metrics["intervals"]["auc"] == list(trained.outcome["auc"].interval)
    with pytest.raises(AttributeError):
        trained.outcome.findings = ()
