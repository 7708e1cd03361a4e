"""The estimate that `train` gives with no option but the label."""

import json

import numpy as np
import pandas as pd
import pytest
from people import cohort_of, counts_of, independent

import phenotax


def train(cohort, **options):
    table = pd.DataFrame(cohort.table.values, cohort.metadata.index, cohort.table.features)
    metadata = cohort.metadata.rename_axis("sample_id")
    return phenotax.train(table, metadata, label="label", report=False, **options).metrics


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
    assert codes(metrics) == {"chance", "study-confounded"}
    assert len(metrics["studies"]) == 4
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


@pytest.mark.parametrize(("columns", "most"), [(["label", "subject"], 0.70), (["label"], 0.75)])
def test_repeated_patients_do_not_inflate_the_score(shared, columns, most):
    folder = shared / "cohorts" / "hmp2-ibd"
    metadata = pd.read_csv(folder / "metadata.tsv", sep="\t", dtype=str, index_col=0)[columns]
    renamed = metadata.rename(columns={"subject": "x"})
    assert phenotax.train(folder / "table.tsv.gz", renamed, label="label", report=False).metrics["auc"] < most


def test_msm_is_named_as_a_confounder_of_hiv(shared):
    folder = shared / "cohorts" / "hiv"
    metrics = phenotax.train(
        folder / "table.tsv.gz", folder / "metadata.tsv", label="label", report=False
    ).metrics
    assert any("'msm'" in finding["message"] for finding in metrics["findings"])
