from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import phenotax
from phenotax import InputError
from phenotax.data.table import Tables
from phenotax.model.predictions import predict

RELEASED = Path(__file__).parents[1] / "released" / "format-1"
MIX = "depends on the unknown class mix"
GENERA = [f"k__Bacteria;p__Pa;c__Ca;o__Oa;f__F{a}aceae;g__G{a}{b}us" for a in "abcde" for b in "abcd"]


def cohort(n, seed, classes=("control", "case"), biased=False):
    """Three species in each of 20 genera. Each class but the first has more of one family."""
    rng = np.random.default_rng(seed)
    y, means = np.arange(n) % len(classes), np.full((n, 60), 50.0)
    for c in range(1, len(classes)):
        means[y == c, 12 * (c - 1) : 12 * c] *= 2.5
    if biased:  # Another kit, which favours the cases' family and misses a few species.
        means[:, :12] *= 4
        means[:, [0, 5, 30, 31, 32]] = 0
    names = [
        f"{genus};s__{genus.rpartition('__')[2]} {name}"
        for genus in GENERA
        for name in ("una", "duo", "tres")
    ]
    ids = [f"S{seed}-{i:03}" for i in range(n)]
    frame = pd.DataFrame(rng.poisson(means * rng.gamma(2, 1 / 2, means.shape)), ids, names)
    return frame, pd.DataFrame({"sample_id": ids, "label": np.array(classes)[y]})


def by_genus(frame):
    return frame.T.groupby(lambda name: name.rpartition(";")[0]).sum().T


def mostly(name, frame, sheet):
    """The samples of one class, and a ninth as many of the other."""
    rest = sheet[sheet.label != name]
    sheet = sheet.drop(rest.index[len(rest) // 9 :]).reset_index(drop=True)
    return frame.loc[sheet.sample_id], sheet


def doubts_its_level(calls):
    return any(finding["code"] == "level-unknown" for finding in calls.attrs["findings"])


def train(frame, sheet, **options):
    return phenotax.train(frame, sheet, "label", report=False, folds=3, repeats=1, **options).model


def recalls(model, frame, sheet):
    return (model.predict(frame).predicted == sheet.label).groupby(sheet.label).mean()


@pytest.fixture(scope="module")
def model():
    return train(*cohort(120, 0))


@pytest.fixture(scope="module")
def lab():
    return cohort(80, 1, biased=True)


@pytest.fixture(scope="module")
def later():
    return cohort(200, 2, biased=True)


@pytest.mark.parametrize("name", ["ensemble", "forest", "lasso"])
def test_a_species_model_scores_a_genus_table_and_says_so(name, tmp_path):
    train(*cohort(120, 0), model=name).save(tmp_path / "m.phenotax")
    saved, (frame, sheet) = phenotax.load(tmp_path / "m.phenotax"), cohort(60, 3)
    calls = saved.predict(by_genus(frame))
    assert roc_auc_score(sheet.label == "case", calls.p_case) > 0.9
    assert "companion for genera" in " ".join(calls.attrs["notes"])
    assert "companion" not in " ".join(saved.predict(frame).attrs["notes"])
    assert saved.predict(by_genus(frame)[:1]).p_case[0] == pytest.approx(calls.p_case[0], abs=1e-6)
    assert saved.predict(frame, rank="genus").p_case.tolist() == pytest.approx(
        calls.p_case.tolist(), abs=1e-6
    )
    assert saved.fitted.by_genus().card.scores == {}


def test_a_model_read_at_species_takes_genera_and_a_genus_model_needs_no_companion():
    frame, sheet = cohort(60, 0)
    assert train(frame, sheet, rank="species").predict(by_genus(cohort(20, 1)[0])).predicted.notna().all()
    assert train(by_genus(frame), sheet).fitted.genus_model is None


def test_the_companion_of_a_model_at_chance_is_flat_too():
    frame, sheet = cohort(80, 0)
    flat = train(frame, sheet.assign(label=np.where(np.arange(80) // 2 % 2, "case", "control")))
    assert "chance" in flat.about["findings"]
    assert flat.predict(by_genus(frame)).p_case.std() < 0.08


@pytest.mark.parametrize("known", [slice(0, 0), slice(0, 20, 2), slice(0, 20), slice(None)])
@pytest.mark.parametrize("summed", [lambda frame: frame, by_genus])
def test_adapting_restores_the_calls_on_later_samples(model, lab, later, known, summed):
    labels = (lab[1][known], "label") if len(lab[1][known]) else ()
    new, frame = phenotax.adapt(model, summed(lab[0]), *labels), summed(later[0])
    unadapted = predict(model.fitted, Tables(taxa=phenotax.read_table(frame)))
    assert (unadapted.probabilities.argmax(axis=1) == 1).mean() > 0.9
    assert recalls(new, frame, later[1]).min() > 0.7
    flags = new.predict(frame).flag
    assert (flags == "unlike the training samples").mean() < 0.1
    assert (flags == MIX).any() == (not labels)
    assert new.predict(frame[7:8]).p_case[0] == pytest.approx(new.predict(frame).p_case[7], abs=1e-6)


def test_a_table_of_known_controls_alone_is_enough(model, lab, later):
    controls = lab[1][lab[1].label == "control"]
    new = phenotax.adapt(model, lab[0].loc[controls.sample_id], controls, "label")
    assert recalls(new, *later).mean() > 0.75


def test_with_no_labels_the_assumed_mix_is_stated_and_met(model, lab):
    for prevalence, share in ((None, 0.5), (0.2, 0.2)):
        new = phenotax.adapt(model, lab[0], prevalence=prevalence)
        assert f"{share:.0%} 'case'" in new.about["adapted"]["assumed"]
        assert new.predict(lab[0]).p_case.mean() == pytest.approx(share, abs=0.01)
        assert new.threshold == pytest.approx(share)


@pytest.mark.parametrize("name", ["control", "case"])
def test_a_table_like_the_training_one_keeps_its_calls_and_shows_its_own_mix(model, name):
    frame, sheet = mostly(name, *cohort(200, 4))
    new, before = phenotax.adapt(model, frame), model.predict(frame)
    after = new.predict(frame)
    assert (after.predicted == before.predicted).mean() > 0.97
    assert after.p_case.corr(before.p_case, method="spearman") == pytest.approx(1)
    assert after[f"p_{name}"].mean() == pytest.approx(0.9, abs=0.08)
    assert recalls(new, frame, sheet)[name] > 0.85
    assert MIX not in set(after.flag)
    assert not doubts_its_level(after)


@pytest.mark.parametrize("name", ["control", "case"])
def test_every_call_is_flagged_if_the_mix_was_a_guess(model, later, name, tmp_path):
    frame, sheet = mostly(name, *later)
    phenotax.adapt(model, frame, out=tmp_path / "new.phenotax")
    calls = phenotax.predict(tmp_path / "new.phenotax", frame)
    assert (calls.predicted != sheet.label).mean() > 0.25
    assert (calls.flag != "").all()
    assert doubts_its_level(calls)

    told = phenotax.adapt(model, frame, prevalence=(sheet.label == "case").mean()).predict(frame)
    assert MIX not in set(told.flag)
    assert not doubts_its_level(told)


def test_a_few_labels_leave_the_doubt_and_ten_end_it(model, later):
    frame, sheet = mostly("control", *later)
    controls = sheet[sheet.label == "control"]
    given = [(), (controls[:4], "label"), (controls[:10], "label")]
    none, few, ten = ((phenotax.adapt(model, frame, *one).predict(frame).flag == MIX).sum() for one in given)
    assert min(none, few) > 0.9 * len(frame)
    assert ten == 0


@pytest.fixture(scope="module")
def strict():
    return train(*cohort(120, 0), specificity=0.95)


def test_a_wanted_specificity_is_set_again_from_labelled_controls(strict, later):
    frame, sheet = cohort(160, 1, biased=True)
    new = phenotax.adapt(strict, frame, sheet[::2], "label")
    assert "95% specificity among the labelled controls" in new.about["adapted"]["assumed"]
    assert recalls(new, *later)["control"] == pytest.approx(0.95, abs=0.04)
    assert recalls(new, *later)["case"] > 0.5


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_a_wanted_specificity_holds_in_screening_with_no_labels(strict, later, prevalence):
    frame, _ = mostly("control", *cohort(200, 1, biased=True))
    assert recalls(phenotax.adapt(strict, frame, prevalence=prevalence), *later)["control"] > 0.9


def test_cases_that_a_cautious_threshold_may_miss_are_flagged(strict, lab, later):
    calls = phenotax.adapt(strict, lab[0]).predict(later[0])
    missed = (later[1].label == "case") & (calls.predicted == "control")
    assert missed.mean() > 0.3
    assert (calls.flag[missed] != "").mean() > 0.8


def test_a_table_too_small_to_show_a_specificity_is_refused(strict, lab):
    with pytest.raises(InputError, match=r"takes 19 subjects .* has 18"):
        phenotax.adapt(strict, lab[0][:18])


def test_a_model_with_covariates_keeps_using_them(lab, later, tmp_path):
    def with_age(sheet, base):
        noise = np.random.default_rng(len(sheet)).normal(0, 5, len(sheet))
        return sheet.assign(age=base + 10 * (sheet.label == "case") + noise)

    frame, sheet = cohort(120, 0)
    first = train(frame, with_age(sheet, 40), covariate=["age"], keep_covariates=True)
    ours, theirs = with_age(lab[1], 50), with_age(later[1], 50)
    some_known = ours.assign(label=ours.label.where((ours.label == "control") & (ours.index < 40)))
    for label in (None, "label"):
        phenotax.adapt(first, lab[0], some_known, label, out=tmp_path / "new.phenotax")
        new = phenotax.load(tmp_path / "new.phenotax")
        calls = new.predict(later[0], theirs)
        assert (calls.predicted == theirs.label).groupby(theirs.label).mean().min() > 0.8
        assert (new.predict(later[0], theirs.assign(age=theirs.age + 5)).p_case > calls.p_case).all()
    with pytest.raises(InputError, match="Give them with --metadata"):
        phenotax.adapt(first, lab[0])


def test_three_classes_are_adapted_from_one_of_them():
    classes = ("a", "b", "c")
    frame, sheet = cohort(90, 1, classes, biased=True)
    new = phenotax.adapt(train(*cohort(120, 0, classes)), frame, sheet[:30:3], "label")
    assert recalls(new, *cohort(150, 2, classes, biased=True)).min() > 0.65


def test_a_number_takes_the_level_of_its_labels_or_else_keeps_its_own(lab, later):
    def numeric(sheet, base):
        return sheet.assign(label=base + 10 * (sheet.label == "case") + np.linspace(-1, 1, len(sheet)))

    frame, sheet = cohort(120, 0)
    model = train(frame, numeric(sheet, 40))
    high = mostly("case", *cohort(100, 4))[0]
    for table, is_unsure in ((high, False), (lab[0], True)):
        calls, before = phenotax.adapt(model, table).predict(table), model.predict(table)
        assert calls.predicted.mean() == pytest.approx(before.predicted.mean(), abs=0.01)
        assert (calls.flag != "").all() == doubts_its_level(calls) == is_unsure
    calls = phenotax.adapt(model, lab[0], numeric(lab[1][:30], 60), "label").predict(later[0])
    assert (calls.predicted - numeric(later[1], 60).label).abs().mean() < 3
    assert not doubts_its_level(calls)


def test_taxa_that_the_laboratory_never_reports_push_no_call(model, lab):
    calls = phenotax.adapt(model, lab[0]).predict(lab[0], explain=True)
    named = " ".join(calls.taxa_for + calls.taxa_against)
    assert "Gaaus duo" in named
    assert "Gaaus una" not in named


def test_a_taxon_of_two_samples_leaves_no_trace(model, lab):
    frame = lab[0].copy()
    frame.iloc[:2, 30] = 40
    new = phenotax.adapt(model, frame).fitted.first
    rare = new.features.index(frame.columns[30])
    assert new.detector.usual.prevalence[rare] == 0
    assert rare not in new.ensemble.members[-1].transform.columns


def test_the_command_writes_a_file_that_records_its_origin(model, lab, command, tmp_path):
    first, table, sheet, out = (tmp_path / name for name in ("m.phenotax", "t.tsv", "s.tsv", "new.phenotax"))
    model.save(first)
    lab[0].T.to_csv(table, sep="\t", index_label="feature")
    lab[1][:20:2].assign(label="healthy").to_csv(sheet, sep="\t", index=False)
    words = ["adapt", first, table, "--metadata", sheet, "--label", "label"]
    status, _, said = command(*words, "--out", out)
    assert (status, out.exists()) == (2, False)
    assert "--relabel healthy=CLASS" in said
    words += ["--relabel", "healthy=control", "--out"]
    for _ in range(2):  # An adapted file may be replaced.
        status, _, said = command(*words, out)
        assert status == 0
    assert "never shows 5 features" in said
    assert "Left out" not in said
    about = phenotax.inspect(out)
    assert about["adapted"]["labelled"] == {"control": 10, "case": 0}
    assert about["origin"]["scores"] == model.about["scores"]
    assert "scores" not in about
    assert "S1-" not in str(about)
    assert "origin" in command("inspect", out)[1]

    before = first.read_bytes()
    assert command(*words, first)[0] == 2
    with pytest.raises(InputError, match="not an adapted model"):
        phenotax.adapt(phenotax.load(first), lab[0], out=first)
    assert first.read_bytes() == before
    with pytest.raises(InputError, match="already adapted"):
        phenotax.adapt(out, lab[0])


def test_another_body_site_is_refused_although_its_taxa_are_known():
    (gut, sheet), (skin, _) = cohort(60, 0), cohort(30, 1)
    gut.iloc[3:, 54:], skin.iloc[2:, :54] = 0, 0
    with pytest.raises(InputError, match="another body site"):
        phenotax.adapt(train(gut, sheet), skin)


def test_a_model_that_already_fits_changes_little(model):
    frame, _ = cohort(80, 1)
    assert (
        phenotax.adapt(model, frame).predict(frame).p_case - model.predict(frame).p_case
    ).abs().mean() < 0.15


def test_tables_and_options_that_cant_be_used_are_refused(model, lab):
    frame, sheet = lab
    with pytest.raises(InputError, match="9 different samples"):
        phenotax.adapt(model, frame[:9])
    with pytest.raises(InputError, match="6 different samples"):
        phenotax.adapt(model, pd.concat([frame[:6], (2 * frame[:6]).rename(index="again-{}".format)]))
    with pytest.raises(InputError, match="shares too little"):
        phenotax.adapt(
            model, frame.rename(columns=lambda name: name.replace("__G", "__H").replace("__F", "__E"))
        )
    with pytest.raises(InputError, match="shares too little"):
        phenotax.adapt(model, frame.iloc[:, 40:48])
    with pytest.raises(InputError, match="--label"):
        phenotax.adapt(model, frame, sheet)


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.phenotax")), ids=lambda path: path.stem)
def test_released_models_are_adapted_as_far_as_their_content_allows(path, tmp_path):
    table, out = RELEASED / "table.tsv", tmp_path / "new.phenotax"
    sheet = RELEASED / "metadata.tsv" if "covariates" in path.stem else None
    if path.stem == "svm":
        with pytest.raises(InputError, match="support"):
            phenotax.adapt(path, table, out=out)
    phenotax.adapt(path, table, sheet, out=out, keep_support_vectors=True)
    before, after = (phenotax.load(one).predict(table, sheet).iloc[:, -3] for one in (path, out))
    assert after.corr(before, method="spearman") > 0.9


def test_a_table_with_species_for_only_some_reads_is_scored_by_genus(model):
    frame = cohort(20, 3)[0]
    partly = frame.T.groupby(lambda name: name if name.endswith("una") else name.rpartition(";")[0]).sum().T
    expected = model.predict(by_genus(frame)).p_case.tolist()
    assert model.predict(partly).p_case.tolist() == pytest.approx(expected, abs=1e-6)


def test_the_order_of_the_rows_changes_nothing(model):
    frame, sheet = cohort(60, 1, biased=True)
    ours, theirs = (
        phenotax.adapt(model, table, sheet[:24], "label").predict(frame).p_case
        for table in (frame, frame.sample(frac=1, random_state=0))
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_swapped_labels_are_refused():
    model = phenotax.train(*cohort(80, 0), "label", report=False, repeats=1).model
    frame, sheet = cohort(40, 1)
    with pytest.raises(InputError, match="wrong way round"):
        phenotax.adapt(model, frame, sheet, "label", relabel={"case": "control", "control": "case"})
    assert phenotax.adapt(model, frame, sheet, "label").about["adapted"]["samples"] == 40


def test_a_model_that_only_its_covariates_carry_says_so(tmp_path):
    frame, sheet = cohort(80, 0)
    sheet["label"] = np.where(np.arange(80) // 2 % 2, "case", "control")
    sheet["marker"] = (sheet.label == "case") + np.random.default_rng(0).normal(0, 0.5, 80)
    result = phenotax.train(frame, sheet, "label", covariate="marker", keep_covariates=True, out=tmp_path)
    assert result.metrics["auc"] > 0.8
    assert "covariates-only" in [finding["code"] for finding in result.metrics["findings"]]
    assert "Which taxa does it use?" not in (tmp_path / "report.html").read_text("utf-8")


def test_an_adapted_call_is_the_likeliest_class_and_its_page_says_for_which_mix(model, later, tmp_path):
    frame, sheet = mostly("case", *later)
    adapted = phenotax.adapt(model, frame, sheet[sheet.label == "case"][:10], "label")
    calls = phenotax.predict(adapted, frame, pages=tmp_path / "even")
    assert ((calls.p_case > 0.5) == (calls.predicted == "case")).all()
    page = next((tmp_path / "even").glob("sample-*.html")).read_text("utf-8")
    assert "equally common" in page and "training samples had" not in page

    phenotax.predict(phenotax.adapt(model, frame, prevalence=0.9), frame[:1], pages=tmp_path / "stated")
    assert "90% of people" in (tmp_path / "stated" / "sample-1.html").read_text("utf-8")


def test_a_model_adapted_to_genera_flags_a_sample_of_species(model, later):
    frame, sheet = later
    adapted = phenotax.adapt(model, by_genus(frame), sheet[:20], "label")
    assert (adapted.predict(by_genus(frame)[:5]).flag == "").all()
    assert all(adapted.predict(frame[i : i + 1]).flag[0] for i in range(5))
    summed = phenotax.adapt(model, frame, sheet[:20], "label", rank="genus")
    assert (summed.predict(frame[:5]).flag == "").all()


def test_samples_whose_labels_it_never_saw_validate_an_adapted_model(model, later):
    frame, sheet = later
    adapted = phenotax.adapt(model, frame, sheet[:10], "label")
    for rows, code in ((sheet[10:], "adapted-batch"), (sheet, "adapted-samples")):
        findings = phenotax.validate(adapted, frame, rows, "label", report=False).metrics["findings"]
        assert [one["code"] for one in findings if one["code"].startswith("adapted")] == [code]
