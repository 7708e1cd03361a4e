"""The estimate that `train` gives with no option but the label."""

import json

import numpy as np
import pandas as pd
import pytest
from people import cohort_of, counts_of, independent, trained_on

import phenotax
from phenotax.errors import InputError
from phenotax.learners.training_set import TrainingSet
from phenotax.run.tasks import Task, run_task


def train(cohort, **options):
    return trained_on(cohort, **options).metrics


def codes(metrics):
    return {finding["code"] for finding in metrics["findings"]}


def test_sequencing_runs_with_random_labels_score_at_chance():
    rng, stool = np.random.default_rng(0), np.repeat(np.arange(40), 6)
    cohort = cohort_of(counts_of(rng, (stool, 1.5), features=60, noise=0), stool % 2)
    metrics = train(cohort, model="forest", repeats=1)
    assert codes(metrics) == {"chance", "repeated-samples"}
    assert train(cohort, model="forest", repeats=1, subject="none")["auc"] > 0.95


def test_a_clean_cohort_gets_no_finding():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    counts = counts_of(rng, (y, 0.3), features=60, noise=1)
    metrics = train(cohort_of(counts, y, age=rng.integers(20, 80, 100), sex=rng.choice(["f", "m"], 100)))
    assert metrics["auc"] > 0.8
    assert not metrics["findings"]


def test_recognising_the_study_earns_nothing():
    rng, study = np.random.default_rng(0), np.arange(200) // 50
    y = (rng.random(200) < np.array([0.15, 0.2, 0.8, 0.85])[study]).astype(int)
    cohort = cohort_of(counts_of(rng, (study, 1), features=60, noise=1), y, study=study)
    metrics = train(cohort, model="ridge")
    assert codes(metrics) == {"chance"}
    assert len(metrics["studies"]) == 4 and "mean of the studies' own" in metrics["studies_basis"]
    mixed = train(cohort, model="ridge", study="none")
    assert mixed["auc"] > 0.7
    assert codes(mixed) == {"confounder"}


@pytest.mark.parametrize("y", [np.arange(12) % 2, np.arange(12.0), np.arange(90) % 30])
@pytest.mark.parametrize("options", [{}, {"holdout": 0.15}, {"folds": 12, "repeats": 1}])
def test_small_cohorts_and_many_classes_get_an_interval(y, options):
    metrics = train(independent(y, sex=np.arange(len(y)) // 3 % 2), model="ridge", **options)
    name = "auc" if y.dtype.kind == "i" else "mae"
    assert metrics["intervals"][name][0] <= metrics[name] <= metrics["intervals"][name][1]
    json.dumps(metrics, allow_nan=False)


@pytest.mark.parametrize(("columns", "maximum"), [(["label", "subject"], 0.70), (["label"], 0.75)])
def test_repeated_patients_do_not_inflate_the_score(shared, columns, maximum):
    folder = shared / "cohorts" / "hmp2-ibd"
    metadata = pd.read_csv(folder / "metadata.tsv", sep="\t", dtype=str, index_col=0)[columns]
    renamed = metadata.rename(columns={"subject": "x"})
    assert (
        phenotax.train(folder / "table.tsv.gz", renamed, label="label", report=False).metrics["auc"] < maximum
    )


def test_msm_is_named_as_a_confounder_of_hiv(shared):
    folder = shared / "cohorts" / "hiv"
    metrics = phenotax.train(
        folder / "table.tsv.gz", folder / "metadata.tsv", label="label", report=False
    ).metrics
    assert any("'msm'" in finding["message"] for finding in metrics["findings"])


def test_cages_that_no_column_records_are_noticed():
    found = 0
    for seed in range(5):
        rng, cage = np.random.default_rng(seed), np.arange(48) // 4
        metrics = train(cohort_of(counts_of(rng, (cage, 0.7), noise=1.3), cage % 2), model="ridge")
        found += bool(codes(metrics) & {"near-neighbours", "chance"})
    assert found >= 4


def test_a_batch_as_covariate_keeps_its_warning_and_the_headline_says_what_is_added():
    rng, batch = np.random.default_rng(0), np.arange(120) % 2
    y = np.where(rng.random(120) < 0.9, batch, 1 - batch)
    result = trained_on(
        cohort_of(counts_of(rng, (batch, 1), noise=1), y, run=batch), covariate="run", model="ridge"
    )
    added, scores = result.metrics["covariates"]["added"], result.metrics["covariates"]["scores"]
    assert codes(result.metrics) == {"confounder"}
    assert added["difference"] == pytest.approx(scores["both"]["score"] - scores["covariates"]["score"])
    assert added["low"] < 0 < added["high"]
    assert "It adds nothing clear to “run”" in result._repr_html_()


@pytest.mark.parametrize("options", [{}, {"covariate": "x", "keep_covariates": True}])
def test_a_model_at_chance_is_unsure_and_says_so(options, tmp_path):
    people = independent((np.arange(230) % 3 == 0).astype(int), x=np.arange(230) % 7)
    result = trained_on(people.take(np.arange(30)), out=tmp_path, **options)
    people.table.take(np.arange(30, 230)).to_frame().to_csv(tmp_path / "new.csv")
    calls = phenotax.load(tmp_path / "model.phenotax").predict(tmp_path / "new.csv", people.metadata)
    assert "chance" in codes(result.metrics)
    assert calls.p_c01.between(0.15, 0.6).mean() > 0.9 and calls.p_c01.nunique() > 100
    assert calls.attrs["findings"][0]["code"] == "chance"


def test_the_confusion_matrix_by_subject_counts_people_once():
    rng, person = np.random.default_rng(0), np.arange(90) // 3
    metrics = train(
        cohort_of(counts_of(rng, (person, 1), (person % 2, 1)), person % 2, who=person), model="ridge"
    )
    assert np.sum(metrics["confusion_by_subject"], axis=1).tolist() == [15, 15]
    assert np.sum(metrics["confusion"]) == 180


def test_a_kept_covariate_puts_no_id_in_the_model():
    rng, person = np.random.default_rng(0), np.arange(120) // 6
    cohort = cohort_of(counts_of(rng, (person, 1)), np.arange(120) % 2, who=[f"P{p}" for p in person])
    for options, message in (({}, "5 subjects share"), ({"subject": "none"}, "people's IDs")):
        with pytest.raises(InputError, match=message):
            train(cohort, covariate="who", keep_covariates=True, **options)


def test_kept_covariates_are_not_credited_to_the_microbiome():
    y = np.arange(100) % 2
    people = independent(y, marker=2 * y + np.random.default_rng(1).normal(size=100))
    apart, kept = (
        trained_on(people, covariate="marker", keep_covariates=keep, model="ridge").metrics
        for keep in (False, True)
    )
    assert kept["auc"] > 0.85 and kept["confounders"] == apart["confounders"]
    assert codes(kept) == {"covariates-only"}


def test_a_covariate_that_only_cases_have_is_named(tmp_path):
    y, years = np.arange(80) % 2, np.random.default_rng(1).normal(9, 2, 80)
    people = independent(y, a=np.where(y, years, None), b=np.where(np.arange(80) % 5, years, None))
    options = {"covariate": ["a", "b"], "keep_covariates": True, "model": "ridge", "repeats": 1}
    metrics = trained_on(people, report=True, out=tmp_path, **options).metrics
    finding, source = metrics["findings"]
    assert source["code"] == "covariates-only"
    assert metrics["auc"] > 0.95 and finding["code"] == "confounder" and "'a'" in finding["message"]


@pytest.mark.parametrize("model", ["ensemble", "forest"])
@pytest.mark.parametrize("seed", range(3))
def test_the_saved_model_does_not_depend_on_how_it_scored(model, seed):
    people = independent(np.random.default_rng(seed).normal(50, 10, 60))
    result = trained_on(people.take(np.arange(30)), model=model, folds=2, repeats=1, report=False)
    examples = TrainingSet.of(result.evaluation.cohort.tables, people.target, people.y[:30], np.arange(30))
    unscored = run_task(examples, Task(result.outcome.method, 0)).model
    assert "chance" in codes(result.metrics)
    np.testing.assert_allclose(
        result.model.predict(people.table).predicted,
        phenotax.Model(unscored).predict(people.table).predicted,
        rtol=1e-5,
    )
