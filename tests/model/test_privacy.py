"""A model file must not give back its training data."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import phenotax
from phenotax.data.privacy import blur_rare, coarse, has_carriers, mean_and_deviation, median, to_precision

MEMBERS, TAXA = 40, 160
NETWORK = {"epochs": 2}
MODELS = {
    "ensemble": {},
    "number": {"label": "age"},
    "covariates": {"covariate": "age", "keep_covariates": True},
    "panel": {"panel": 8},
    "forest": {"model": "forest"},
    "forest-of-a-number": {"model": "forest", "label": "age"},
    "boosting": {"model": "boosting"},
    "boosting-of-a-number": {"model": "boosting", "label": "age"},
    "lasso": {"model": "lasso"},
    "ridge": {"model": "ridge", "min_prevalence": 0, "normalise": "root4"},
    "naive-bayes": {"model": "naive-bayes"},
    "metann-mlp": {"model": "metann-mlp", "rescale": "minmax", "units": 8, **NETWORK},
    "metann-cnn": {"model": "metann-cnn", **NETWORK},
    "megad": {"model": "megad", "layers": 2, **NETWORK},
}


@pytest.fixture(scope="module")
def people():
    """Relative abundances of species, most of them rare; intensities; and a sheet. The first half are members."""
    rng, n = np.random.default_rng(0), 2 * MEMBERS
    values = rng.lognormal(0, 1.5, (n, TAXA)) * (rng.random((n, TAXA)) < np.geomspace(1, 0.03, TAXA))
    values[::2, :4] *= 4
    ids = [f"s{i:02}" for i in range(n)]
    word = ["".join(chr(97 + int(digit)) for digit in f"{j:03}") for j in range(TAXA)]
    names = [f"k__Bacteria|g__G{word[j // 2]}us|s__G{word[j // 2]}us_{word[j]}a" for j in range(TAXA)]
    taxa = pd.DataFrame(values / values.sum(axis=1, keepdims=True), ids, names)
    found = rng.random((n, 60)) < np.geomspace(1, 0.05, 60)
    peaks = pd.DataFrame(rng.lognormal(9, 1, (n, 60)) * found, ids, [f"peak{j}" for j in range(60)])
    sheet = pd.DataFrame({"label": ["case", "control"] * MEMBERS, "age": rng.uniform(20, 80, n)}, ids)
    return taxa, peaks, sheet


def stored_numbers(model, folder):
    model.save(folder / "model.phenotax")
    with zipfile.ZipFile(folder / "model.phenotax") as file:
        numbers = []
        json.loads(file.read("manifest.json"), parse_float=lambda text: numbers.append(float(text)))
        arrays = [np.load(io.BytesIO(file.read(name))) for name in file.namelist() if name.endswith(".npy")]
    stored = np.abs(np.concatenate([numbers, *(one.ravel() for one in arrays if one.dtype.kind == "f")]))
    return np.unique(stored[stored > 0])


def own_values(taxa, peaks, sheet):
    """For each person, the numbers that any model or its guard might have seen."""
    genera = taxa.T.groupby(np.arange(TAXA) // 2).sum().T
    roots = (frame**0.25 for frame in (taxa, genera))
    units = [one.div(np.linalg.norm(one, axis=1), axis=0) for one in roots]
    return np.hstack([taxa, genera, *units, peaks, sheet[["age"]]])


def recognition(stored, values):
    """The AUC with which members are told by how many of their values, or of their roots, a number gives."""
    # A tree halves a value and a curve cuts it in pieces.
    guesses = np.sort(np.log(np.outer(stored, [1, 2, 3]).ravel()))
    hits = np.zeros(len(values))
    for power in (1, 1 / 2, 1 / 4):
        logs = np.log(values, where=values > 0, out=np.full(values.shape, 1e9)) * power
        after = np.searchsorted(guesses, logs).clip(1, len(guesses) - 1)
        gaps = np.minimum(np.abs(logs - guesses[after]), np.abs(logs - guesses[after - 1]))
        hits += (gaps < 3e-7).sum(axis=1) / (values > 0).sum(axis=1)
    return roc_auc_score(np.arange(len(values)) < MEMBERS, hits)


def train(taxa, sheet, label="label", **options):
    return phenotax.train(taxa[:MEMBERS], sheet, label, folds=2, repeats=1, report=False, **options).model


def test_the_attack_recognises_members_by_an_exact_maximum(people):
    assert (
        recognition(people[0][:MEMBERS].max().loc[lambda top: top > 0] ** 0.5 / 3, own_values(*people)) > 0.9
    )


@pytest.mark.parametrize("name", MODELS)
def test_no_stored_number_tells_members_from_others(people, name, tmp_path):
    model = train(people[0], people[2], **MODELS[name])
    assert recognition(stored_numbers(model, tmp_path), own_values(*people)) < 0.68


@pytest.mark.parametrize("model", ["ensemble", "forest"])
def test_nor_does_one_of_a_further_table(people, model, tmp_path):
    taxa, peaks, sheet = people
    fitted = train(taxa, sheet, also={"peaks": peaks[:MEMBERS]}, values={"peaks": "intensities"}, model=model)
    assert recognition(stored_numbers(fitted, tmp_path), own_values(*people)) < 0.68


def test_nor_does_one_of_an_adapted_model(people, tmp_path):
    taxa, _, sheet = people
    adapted = phenotax.adapt(train(taxa[::-1], sheet), taxa[:MEMBERS], sheet[:10], "label")
    assert recognition(stored_numbers(adapted, tmp_path), own_values(*people)) < 0.68


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_model_has_no_feature_of_one_or_two_subjects(people, repeats):
    taxa, _, sheet = people
    subjects = np.arange(2 * MEMBERS) // repeats
    model = train(taxa, sheet.assign(subject=subjects), subject="subject")
    carriers = (taxa[:MEMBERS] > 0).groupby(subjects[:MEMBERS]).any().sum()
    assert set(model.features) == set(carriers.index[carriers >= 3])


@given(st.integers(0, 1000), st.integers(1, 4))
def test_swapping_the_abundances_of_a_few_carriers_changes_nothing(seed, carriers):
    rng = np.random.default_rng(seed)
    abundances = rng.random((30, 8))
    abundances[carriers:, 0] = 0
    swapped = abundances.copy()
    swapped[:carriers, 0] = abundances[:carriers, 0][::-1]
    blurred = blur_rare(abundances, np.arange(30))
    np.testing.assert_array_equal(blurred, blur_rare(swapped, np.arange(30)))
    np.testing.assert_array_equal(blurred[:, 1:], abundances[:, 1:])
    np.testing.assert_array_equal(blurred > 0, abundances > 0)


def test_hand_worked_summaries():
    np.testing.assert_allclose(coarse(np.array([0, 0.3, -5])), [0, 2**-1.5, -(2**2.5)])
    assert to_precision(np.array([1.3, 1.3]), np.array([0.3, 0])).tolist() == [1.25, 1.3]
    # The mean 51.4 has a standard error of 4.08, and the deviation 9.13 lies nearest to 2 ** 3.25.
    column = np.array([[40.0], [42], [53], [58], [64], [np.nan]])
    np.testing.assert_allclose(mean_and_deviation(column), [[52], [2**3.25]])
    assert median(column[:5]).tolist() == [52]
    assert has_carriers(np.tri(12, 2, -9, bool), np.arange(12), 3).tolist() == [True, False]
