"""People paste the Methods into papers, so they must follow what ran."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import phenotax
from phenotax.data.matrices import bray_curtis
from phenotax.options import TrainOptions, described
from phenotax.report.figures.catalogue import applicable
from phenotax.report.focus import Focus
from phenotax.report.text.methods import methods
from phenotax.synthetic.simulation import planted_cohort

NETWORK = {"model": "megad", "layers": 2, "epochs": 1, "dropout": 0.1}
RIDGE = {"model": "ridge"}
N = 60
IDS = list(planted_cohort(samples=N, features=40, seed=1)[0].samples)
PEAKS = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 6)), IDS).add_prefix("p")
# Each option's new value, and the other options of both runs.
CHANGES = {
    "model": ("lasso", {}),
    "panel": (3, {}),
    "also": ({"peaks": PEAKS}, {}),
    "rank": ("genus", {}),
    "keep_host": (True, {}),
    "set_aside": (["Blautia"], {}),
    "keep_feature": (["marker"], {}),
    "same_ids": (True, {}),
    "values": ("intensities", {}),
    "relabel": (["case=ill"], {}),
    "where": (["age>25"], {}),
    "classes": (["a", "b"], {"label": "three"}),
    "positive": ("control", {}),
    "task": ("regression", {"label": "grade"}),
    "prevalence": (0.1, {}),
    "by": (["three"], {}),
    "cross_check": (["c"], {"label": "three", "classes": ["a", "b"]}),
    "subject": ("pair", {}),
    "study": ("three", {}),
    "time": ("visit", {"subject": "pair"}),
    "ahead": (1, {"subject": "pair", "time": "visit"}),
    "ignore": (["age"], {}),
    "covariate": (["age"], {}),
    "keep_covariates": (True, {"covariate": ["age"]}),
    "splits": (pd.DataFrame({"one": ["train", "train", "test"] * 20}, IDS), {}),
    "folds": (3, {}),
    "repeats": (1, {}),
    "holdout": (0.2, {}),
    "permutations": (2, {}),
    "specificity": (0.8, {}),
    "learning_curve": (True, {}),
    "seed": (1, {}),
    "min_prevalence": (0.2, {}),
    "min_abundance": (0.001, {}),
    "augment": (1, {}),
    "calibrate": (True, {}),
    "search": (2, {}),
    "patience": (1, {"search": 2}),
    "normalise": ("sqrt", RIDGE),
    "rescale": ("minmax", RIDGE),
    "layers": (1, NETWORK),
    "units": (4, NETWORK),
    "dropout": (0.3, NETWORK),
    "dropout_at": ("input", NETWORK),
    "learning_rate": (0.01, NETWORK),
    "weight_decay": (0.01, NETWORK),
    "batch_size": (16, NETWORK),
    "epochs": (2, NETWORK),
    "max_features": (1, {"model": "boosting"}),
}
# These say how a file is laid out, or how the work is done.
NO_PART_OF_THE_ANALYSIS = {
    "taxonomy",
    "profiler",
    "samples_in",
    "keep_support_vectors",
    "report",
    "jobs",
    "scheduler",
}


def cohort():
    table, metadata, _ = planted_cohort(samples=N, features=40, seed=1)
    rng, rows = np.random.default_rng(0), np.arange(N)
    frame = table.to_frame().assign(**{"Homo sapiens": rng.poisson(50, N), "marker": rng.poisson(30, N)})
    frame["Blautia"] = rng.poisson(30, N)
    columns = {
        "age": 20 + rows % 31,
        "three": np.array(list("abc"))[rows // 20],
        "grade": rows % 3,
        "pair": rows // 2,
        "visit": rows % 2,
    }
    return frame, metadata[["sample_id", "label"]].assign(**columns)


def written(result):
    evaluation = result.evaluation
    return " ".join(methods(Focus.of(evaluation), set(applicable(evaluation)))[0])


def test_every_option_is_tried():
    assert CHANGES.keys() | NO_PART_OF_THE_ANALYSIS | {"targets"} == described(TrainOptions).keys()


@pytest.mark.parametrize("name", CHANGES)
def test_an_option_that_changes_the_analysis_changes_the_methods(name):
    value, others = CHANGES[name]
    options = {"label": "label", "subject": "none", "study": "none"} | others
    before, after = (
        written(phenotax.train(*cohort(), **each)) for each in (options, options | {name: value})
    )
    assert before != after


def test_a_label_from_targets_is_said_to_be_a_logarithm():
    result = phenotax.train(*cohort(), "p0", targets=1000 * np.exp(PEAKS))
    assert "label was taken as its base-10 logarithm" in written(result)


def test_paired_samples_are_said_to_be_compared_within_subjects():
    frame, metadata = cohort()
    metadata["patient"] = metadata.groupby("label").cumcount()
    for subject, is_paired in (("patient", True), ("none", False)):
        assert (
            "within subjects" in written(phenotax.train(frame, metadata, "label", subject=subject))
        ) == is_paired


@pytest.mark.parametrize(("options", "by_split"), [({}, True), ({"holdout": 0.2}, False)])
def test_nadeau_and_bengio_are_cited_only_if_their_test_ran(options, by_split):
    text = written(phenotax.compare(*cohort(), "label", model=["ensemble", "ridge"], **options))
    assert ("Nadeau" in text, "resampling subjects" in text) == (by_split, not by_split)


def test_the_ordination_is_bray_curtis_however_wide_the_table(monkeypatch):
    monkeypatch.setattr("phenotax.data.matrices.BLOCK_FEATURES", 700)
    rng = np.random.default_rng(0)
    values = rng.random((12, 2000)) * (rng.random((12, 2000)) < 0.2)
    values /= values.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(bray_curtis(values), squareform(pdist(values, "braycurtis")), atol=1e-9)
