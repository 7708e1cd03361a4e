import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import phenotax
from phenotax import InputError
from phenotax.model.reference import FOLDER, PERCENTILES

NAMES = ["public:crc", "public:health", "public:ibd", "public:parkinson"]
MOUTH = ["Streptococcus mitis", "Neisseria flavescens", "Leptotrichia wadei", "Corynebacterium matruchotii"]


@pytest.fixture(scope="module")
def stools():
    """Invented samples with the usual taxa of the model's studies. Every second one has the markers of cancer."""
    part, rng = phenotax.load("public:crc").fitted.first, np.random.default_rng(0)
    usual = part.detector.usual
    present = rng.random((40, len(part.features))) < usual.prevalence
    amounts = (usual.centre / usual.prevalence.clip(0.01) * rng.lognormal(0, 0.2, present.shape)) ** 4
    frame = pd.DataFrame(present * amounts, [f"s{n:02}" for n in range(40)], part.features)
    markers = frame.columns.str.contains("Parvimonas_micra|Gemella_morbillorum|Fusobacterium_nucleatum")
    frame.loc[::2, markers] = 1e-3
    sheet = pd.DataFrame({"sample_id": frame.index, "label": ["case", "control"] * 20})
    return frame.div(frame.sum(axis=1), axis=0), sheet


def codes(frame):
    return [finding["code"] for finding in frame.attrs["findings"]]


def test_they_are_listed_small_and_credited(command):
    assert [model["name"] for model in phenotax.models()] == NAMES
    status, printed, _ = command("models")
    assert status == 0 and all(name in printed for name in NAMES)
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 2_000_000
    assert all(
        f"`{name.removeprefix('public:')}`" in (FOLDER / "README.md").read_text("utf-8") for name in NAMES
    )
    with pytest.raises(InputError, match="There are public:crc, public:health"):
        phenotax.load("public:cancer")


@pytest.mark.parametrize("name", NAMES)
def test_each_has_a_card(name, command):
    about = phenotax.inspect(name)
    reference = about["reference"]
    assert about["classes"] == ["control", "case"] and not about["findings"]
    assert {study["test"] for study in reference["studies"]} == {"held out", "outside"}
    printed = command("inspect", name)[1]
    assert all(text in printed for text in [*about["card"], reference["studies"][-1]["study"]])
    assert json.loads(command("inspect", name, "--json")[1])["reference"] == reference


def test_a_first_use_gives_an_order_and_a_place_among_the_controls(stools):
    frame, sheet = stools
    calls = phenotax.predict("PUBLIC:crc", frame)
    assert codes(calls) == ["not-adapted"] and not calls.flag.any()
    assert roc_auc_score(sheet.label == "case", calls.p_case) > 0.8
    controls = phenotax.load("public:crc").about["reference"]["controls"]
    lower = [PERCENTILES[np.searchsorted(controls, p).clip(1) - 1] for p in calls.p_case]
    assert calls.percentile.to_numpy() == pytest.approx(np.add(lower, 1), abs=1)
    pd.testing.assert_frame_equal(phenotax.predict("public:crc", frame[:1]), calls[:1], atol=1e-5)


def test_asvs_with_few_species_are_scored_as_their_genera(stools):
    frame = stools[0]
    lineages = [name if j % 3 == 0 else name.rpartition("|")[0] for j, name in enumerate(frame.columns)]
    asvs = frame.set_axis([f"{lineage}|t__ASV{j}" for j, lineage in enumerate(lineages)], axis=1)
    by_genus = phenotax.predict("public:crc", frame, rank="genus")
    np.testing.assert_allclose(phenotax.predict("public:crc", asvs).p_case, by_genus.p_case, atol=0.02)


def test_another_body_site_is_refused_alone_and_gets_no_call_among_stools(stools):
    mouth = pd.DataFrame([[40, 30, 20, 10]], ["mouth"], MOUTH)
    with pytest.raises(InputError, match="nothing like adults' stool"):
        phenotax.predict("public:health", mouth)
    calls = phenotax.predict("public:health", [stools[0], mouth]).set_index("sample_id")
    assert calls.index[calls.flag != ""].tolist() == ["mouth"] and np.isnan(calls.percentile["mouth"])


def test_the_card_is_in_the_report_and_on_each_page(stools, tmp_path):
    phenotax.validate("public:crc", *stools, "label", out=tmp_path / "outside")
    phenotax.predict("public:crc", stools[0][:1], pages=tmp_path / "pages")
    accuracy = phenotax.inspect("public:crc")["card"][1]
    for page in ("outside/report.html", "pages/sample-1.html", "pages/index.html"):
        assert accuracy in (tmp_path / page).read_text("utf-8")


def test_once_adapted_it_keeps_its_card_and_its_calls_count(stools, tmp_path):
    frame, sheet = stools
    phenotax.adapt(
        "public:crc", frame, sheet[sheet.label == "control"][:10], "label", out=tmp_path / "own.phenotax"
    )
    calls = phenotax.predict(tmp_path / "own.phenotax", frame)
    assert codes(calls) == [] and "percentile" not in calls
    assert phenotax.inspect(tmp_path / "own.phenotax")["reference"]["name"] == "public:crc"


def test_a_model_as_a_covariate_scores_as_its_log_odds_would(stools, tmp_path):
    frame, sheet = stools
    calls = phenotax.predict("public:health", frame)
    by_hand = sheet.assign(health=np.log(calls.p_case / calls.p_control))
    phenotax.load("public:health").save(file := tmp_path / "health.phenotax")
    expected, *others = (
        phenotax.train(frame, by_hand, "label", covariate=name, report=False).metrics["covariates"]
        for name in ("health", "public:health", file)
    )
    assert [other["columns"] for other in others] == [["public:health"], ["health.phenotax"]]
    for other in others:
        assert other["added"]["difference"] == pytest.approx(expected["added"]["difference"], abs=1e-3)
    with pytest.raises(InputError, match="can't hold another"):
        phenotax.train(frame, sheet, "label", covariate="public:health", keep_covariates=True)


def test_real_samples_score_alike_by_two_profilers(shared):
    folder = shared / "paired" / "ibd-two-versions"
    old, new = (
        phenotax.predict("public:health", folder / f"metaphlan{version}.tsv.gz").set_index("sample_id").p_case
        for version in (3, 4)
    )
    assert spearmanr(old, new[old.index], nan_policy="omit").statistic > 0.9


@pytest.mark.parametrize("study", ["skin-india", "oral-implants", "infant-birth-mode"])
def test_real_samples_that_are_no_adults_stool_are_refused_or_flagged(shared, study):
    try:
        assert phenotax.predict("public:health", shared / "studies" / study / "table.tsv.gz").flag.all()
    except InputError as error:
        assert "nothing like adults' stool" in str(error)
