import re

import numpy as np
import pandas as pd
import pytest

import phenotax
from phenotax import InputError
from phenotax.synthetic.simulation import planted_cohort


@pytest.fixture(scope="module")
def panel(planted):
    return phenotax.train(*planted, "label", panel=4, repeats=1)


def test_a_panel_finds_planted_taxa_and_their_directions():
    table, metadata, planted = planted_cohort(300, 120, planted=4, seed=2)
    found = phenotax.train(table, metadata, "label", panel=4, report=False).panel.set_index("feature")
    assert np.sign(found.weight).to_dict() == planted and (found.chosen > 0.7).all()


def test_a_panel_scores_chance_on_shuffled_labels(planted):
    frame, metadata = planted
    shuffled = (metadata.assign(label=np.random.default_rng(n).permutation(metadata.label)) for n in range(8))
    aucs = [
        phenotax.train(frame, m, "label", panel=10, repeats=1, report=False).metrics["auc"] for m in shuffled
    ]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.07)


def test_the_formula_gives_the_models_probabilities(panel, planted):
    frame = planted[0]
    intercept, *weights = re.findall(
        r"(?:Score =|[+−]) -?[\d.]+(?= [×+−])", panel.metrics["formula"].split(", where")[0]
    )
    weights = [float(weight.replace("−", "-").replace(" ", "")) for weight in weights]
    assert weights == pytest.approx(panel.panel.weight.tolist(), rel=1e-4)
    roots = frame.div(frame.sum(axis=1), axis=0)[panel.panel.feature] ** 0.25
    by_hand = 1 / (1 + np.exp(-float(intercept.split()[-1]) - roots @ weights))
    assert by_hand.tolist() == pytest.approx(panel.model.predict(frame).p_case.tolist(), abs=1e-3)


FORMS = {
    "fractions": lambda taxa, total: taxa.div(total, axis=0),
    "percentages": lambda taxa, total: 100 * taxa.div(total, axis=0),
    "percent signs": lambda taxa, total: (100 * taxa.div(total, axis=0)).map("{:.8f}%".format),
    "percent headings": lambda taxa, total: (100 * taxa.div(total, axis=0)).add_suffix(" (%)"),
    "percent over all": lambda taxa, total: (100 * taxa.div(total, axis=0)).rename_axis("abundance (%)"),
    "total": lambda taxa, total: taxa.assign(total=total),
    "total first": lambda taxa, total: pd.concat([total.rename("Total reads"), taxa], axis=1),
    "other": lambda taxa, total: taxa.assign(Other=total - taxa.sum(axis=1)),
    "other reads": lambda taxa, total: taxa.assign(**{"Other reads": total - taxa.sum(axis=1)}),
    "host reads": lambda taxa, total: taxa.assign(**{"Host reads": 3 * total, "total": total}),
    "with age": lambda taxa, total: taxa.div(total, axis=0).assign(age=55, bmi=24.5),
}
STATED = {"fractions": "fraction", "percentages": "percent", "with age": "fraction"}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("layout", ["frame", "samples in rows", "samples in columns", "one sample"])
def test_a_table_of_just_the_panel_scores_as_the_full_one(panel, planted, tmp_path, form, layout):
    frame = planted[0].copy()
    frame.iloc[1, frame.columns.isin(panel.panel.feature)] = 0
    frame = frame[:1] if layout == "one sample" else frame
    source = short = FORMS[form](frame[panel.panel.feature], frame.sum(axis=1))
    if layout != "frame" or form.startswith("percent "):
        written = short.T if layout == "samples in columns" else short
        written.to_csv(source := tmp_path / "qpcr.csv", index_label=short.index.name)
    panel.model.save(tmp_path / "panel.phenotax")
    calls = phenotax.predict(tmp_path / "panel.phenotax", source, explain=True, values=STATED.get(form))
    assert calls.p_case.tolist() == pytest.approx(panel.model.predict(frame).p_case.tolist(), abs=1e-5)
    assert (calls.flag == "").all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda taxa: taxa, "called 'total'"),
        (lambda taxa: taxa / 10**6, "--values percent or --values fraction"),
        (lambda taxa: taxa[:1] * 0, "--values percent or --values fraction"),
        (lambda taxa: taxa.assign(total=taxa.sum(axis=1)), "add up to the whole"),
        (lambda taxa: taxa.iloc[:, 1:].assign(total=10**6), "lacks the panel's"),
        (lambda taxa: taxa.assign(total=3), "more than its total"),
        (lambda taxa: (taxa / 10**5).assign(**{"Total reads": 10**5}), "shares already"),
        (lambda taxa: taxa.assign(unclassified=10**5, total=10**6), "unclassified reads"),
        (lambda taxa: taxa.assign(**{"Host reads": 10**6}), "called 'total'"),
        (lambda taxa: taxa.assign(Zorbibacter=10**6, other=10**5), "Count that in 'other'"),
        (lambda taxa: taxa.assign(**{"total A": 10**6, "total B": 10**7}), "Keep only the one"),
    ],
)
def test_an_unclear_table_of_the_panel_is_refused(panel, planted, change, message):
    with pytest.raises(InputError, match=message):
        panel.model.predict(change(planted[0][panel.panel.feature]))


@pytest.mark.parametrize("form", ["percentages", "total", "other"])
def test_an_assay_may_measure_more_taxa_than_the_panel(panel, planted, form):
    frame = planted[0]
    more = frame.drop(columns=panel.panel.feature).sum().nlargest(2).index
    short = FORMS[form](frame[[*panel.panel.feature, *more]], frame.sum(axis=1))
    assert panel.model.predict(short, values=STATED.get(form)).p_case.tolist() == pytest.approx(
        panel.model.predict(frame).p_case.tolist(), abs=1e-5
    )


def test_a_stated_unit_that_the_values_contradict_is_refused(panel, planted):
    taxa = planted[0][panel.panel.feature]
    with pytest.raises(InputError, match="more than its total"):
        panel.model.predict(FORMS["percentages"](taxa, planted[0].sum(axis=1)), values="fraction")
    with pytest.raises(InputError, match="shares already"):
        panel.model.predict(FORMS["total"](taxa, planted[0].sum(axis=1)), values="percent")


def test_an_assay_is_refused_beside_whole_profiles(panel, planted):
    frame = planted[0]
    short = FORMS["total"](frame[panel.panel.feature], frame.sum(axis=1))
    with pytest.raises(InputError, match="Give them apart"):
        panel.model.predict([short[:5], frame[5:]])


def test_a_remainder_as_large_as_the_panel_is_not_taken_for_its_sum(panel, planted):
    taxa = planted[0][panel.panel.feature] + 1
    total = taxa.sum(axis=1) * np.resize([2, 20], len(taxa))
    by_total, by_rest = (panel.model.predict(FORMS[form](taxa, total)) for form in ("total", "other"))
    assert by_rest.p_case.tolist() == pytest.approx(by_total.p_case.tolist())


@pytest.mark.parametrize("names", ["name", "feature"])
@pytest.mark.parametrize("form", ["total", "other"])
def test_an_assay_of_genera_may_use_either_name_in_the_report(planted, form, names):
    result = phenotax.train(*planted, "label", panel=3, rank="genus", repeats=1, report=False)
    genera = result.evaluation.cohort.table.to_frame()
    short = FORMS[form](
        genera[result.panel.feature].set_axis(result.panel[names], axis=1), genera.sum(axis=1)
    )
    assert result.model.predict(short).p_case.tolist() == pytest.approx(
        result.model.predict(genera).p_case.tolist(), abs=1e-5
    )


def test_a_panel_is_validated_and_adapted_without_gaining_taxa(panel, planted):
    frame, metadata = planted
    short = FORMS["total"](frame[panel.panel.feature], frame.sum(axis=1))
    aucs = [
        phenotax.validate(panel.model, table, metadata, "label").metrics["auc"] for table in (short, frame)
    ]
    with pytest.raises(InputError, match="needs whole profiles"):
        phenotax.adapt(panel.model, short)
    adapted = phenotax.adapt(panel.model, frame)
    assert aucs[0] == pytest.approx(aucs[1])
    assert adapted.predict(short).p_case.tolist() == pytest.approx(
        adapted.predict(frame).p_case.tolist(), abs=1e-5
    )


def test_the_curve_holds_the_panels_own_score_and_the_full_models(panel, planted):
    curve = panel.metrics["panel_curve"]
    assert {point["taxa"]: point["score"] for point in curve["points"]}[4] == panel.metrics["auc"]
    assert curve["full"]["score"] == phenotax.train(*planted, "label", repeats=1, report=False).metrics["auc"]


@pytest.mark.parametrize("label", ["age", "site"])
def test_panels_of_numbers_and_of_three_classes(planted, tmp_path, label):
    metadata = planted[1].assign(site=np.resize(["gut", "skin", "mouth"], 80))
    result = phenotax.train(planted[0], metadata, label, panel=3, repeats=1, out=tmp_path)
    assert len(pd.read_csv(tmp_path / "panel.tsv", sep="\t")) == 3 and "panel" in result.figures


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([150], "features in 3 samples"),
        ([3, "--model", "svm"], "its own"),
        ([3, "--rank", "all"], "one rank"),
    ],
)
def test_a_panel_that_cant_be_made_is_refused(command, files, tmp_path, more, message):
    status, _, said = command("train", *files, "--out", tmp_path / "out", "--panel", *more)
    assert status == 2 and message in said


@pytest.mark.parametrize("filters", [{"min_prevalence": 1}, {"min_abundance": 0.1}])
def test_a_panel_that_the_filters_leave_too_few_taxa_for_is_refused(planted, filters):
    with pytest.raises(InputError, match="--panel 40 is more than"):
        phenotax.train(*planted, "label", panel=40, **filters)


def test_a_panel_shows_only_its_own_taxa_and_gives_its_threshold(planted):
    result = phenotax.train(*planted, "label", panel=3, specificity=0.9)
    assert set(result.importance.feature) == set(result.panel.feature)
    threshold = result.model.threshold
    assert f"above {np.log(threshold / (1 - threshold)):.5g}" in result.metrics["formula"]
