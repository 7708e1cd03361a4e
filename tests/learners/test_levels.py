"""Intensities, transformed values and several tables: what must not reach a model, and what must not mislead."""

import re

import numpy as np
import pandas as pd
import pytest

import phenotax
from phenotax.design.lookalikes import link_profiles

QUICK = {"folds": 3, "repeats": 1, "report": False, "jobs": 1}
IDS = [f"s{i:03}" for i in range(160)]
IS_CASE = np.arange(160) % 2 == 1
SHEET = pd.DataFrame({"sample_id": IDS, "label": np.where(IS_CASE, "case", "control")})


def intensities(shift=1.0):
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(160, 40))
    logs[IS_CASE, :6] += shift
    return pd.DataFrame(np.exp(logs + rng.normal(5, 1, 40)), IDS, [f"m{j}" for j in range(40)])


def test_probabilities_of_intensities_are_centred():
    result = phenotax.train(intensities(), SHEET, "label", **QUICK)
    assert result.predictions["p_case"].mean() == pytest.approx(0.5, abs=0.05)
    assert result.metrics["balanced_accuracy"] > 0.75


def test_cells_that_only_cases_lack_predict_nothing():
    noise = intensities(shift=0)
    gaps = (np.random.default_rng(1).random(noise.shape) < 0.3) & IS_CASE[:, None]
    assert phenotax.train(noise.mask(gaps), SHEET, "label", **QUICK).metrics["auc"] < 0.65


def test_a_model_holds_no_feature_that_one_sample_has():
    values = intensities().assign(drug=[123.4] + [0.0] * 159)
    assert set(values) - set(phenotax.train(values, SHEET, "label", **QUICK).model.features) == {"drug"}


def test_an_adapted_model_ignores_features_that_its_laboratory_never_finds():
    values = intensities()
    model = phenotax.train(values[:80], SHEET, "label", **QUICK).model
    other = (values[80:] * np.geomspace(0.1, 10, 40)).assign(m0=0.0, m1=0.0, m2=0.0)
    calls = phenotax.adapt(model, other, SHEET, "label").predict(other)
    assert calls["p_case"].mean() == pytest.approx(0.5, abs=0.05)
    assert (calls["flag"] != "").mean() < 0.1


def test_another_cohorts_z_scores_are_not_taken_for_the_training_samples():
    logs = np.log(intensities())
    first, second = ((part - part.mean()) / part.std() for part in (logs[:80], logs[80:]))
    model = phenotax.train(first, SHEET, "label", **QUICK).model
    findings = phenotax.validate(model, second, SHEET, "label").metrics["findings"]
    assert "training-samples" not in {finding["code"] for finding in findings}


def test_samples_that_lack_a_table_make_no_others_look_alike():
    levels = np.zeros((160, 40), np.float32)
    levels[:40] = np.random.default_rng(0).uniform(0.3, 0.7, (40, 40))
    levels[1] = levels[0]
    groups = link_profiles(levels)
    assert groups[0] == groups[1] and len(set(groups)) == 159


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_model_of_two_tables_is_validated_on_its_second_alone():
    values = intensities()
    counts = pd.DataFrame(np.random.default_rng(0).poisson(20, (80, 30)), IDS[:80]).add_prefix("otu")
    model = phenotax.train({"taxa": counts, "chemistry": values[:80]}, SHEET, "label", **QUICK).model
    assert phenotax.validate(model, {"chemistry": values[80:]}, SHEET, "label").metrics["auc"] > 0.8


def test_a_report_of_intensities_speaks_of_no_taxa(tmp_path):
    sheet = SHEET.assign(age=np.arange(160) % 37, sex=np.where(IS_CASE ^ (np.arange(160) < 16), "f", "m"))
    phenotax.train(intensities(), sheet, "label", covariate=["age"], out=tmp_path, **QUICK | {"report": True})
    text = re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", (tmp_path / "report.html").read_text("utf-8"))
    text = text.split("Notes on this run")[0]  # These say why the values were not taken for taxa.
    assert "score within each level of its rivals" in text
    assert not re.findall(r"(?i)\btax(?:a|on)\b|abundance|microbiome", text)
