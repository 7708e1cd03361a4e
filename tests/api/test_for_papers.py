import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import phenotax
from phenotax.learners.threshold import weights_for
from phenotax.learners.training_set import TrainingSet
from phenotax.scoring.ordination import ordinate
from phenotax.synthetic.simulation import planted_cohort


def test_the_threshold_leaves_one_new_control_in_ten_above_it(trained):
    p = np.append(np.arange(1, 20) / 20, 0.99)
    examples = TrainingSet(None, trained.evaluation.cohort.target, 1 * (p > 0.98), np.arange(20), (), ())
    assert weights_for(0.9, np.log(np.column_stack([1 - p, p])), examples) == pytest.approx([0.9, 0.1])


def test_the_saved_threshold_gives_the_specificity_on_new_people():
    table, metadata, _ = planted_cohort(1500, 100, seed=3)
    result = phenotax.train(
        table.take(np.arange(300)), metadata, "label", specificity=0.9, repeats=1, report=False
    )
    calls = result.model.predict(table.take(np.arange(300, 1500))).predicted.to_numpy()
    assert (calls[metadata.label[300:] == "control"] == "control").mean() == pytest.approx(0.9, abs=0.06)
    assert result.metrics["per_class"]["case"]["specificity"] == pytest.approx(0.9, abs=0.05)
    assert result.metrics["threshold"] == result.model.threshold > 0.5


def test_a_model_at_chance_keeps_its_specificity():
    table, metadata, _ = planted_cohort(1000, 100, planted=0, seed=4)
    result = phenotax.train(
        table.take(np.arange(200)), metadata, "label", specificity=0.7, repeats=1, report=False
    )
    assert "chance" in result.model.about["findings"]
    assert 0.1 < (result.model.predict(table.take(np.arange(200, 1000))).predicted == "case").mean() < 0.5


@pytest.mark.parametrize("option", ["specificity", "prevalence"])
def test_options_for_two_classes_refuse_a_number(planted, option):
    with pytest.raises(phenotax.InputError, match=f"--{option} needs two classes"):
        phenotax.train(*planted, "age", **{option: 0.9})


def test_each_subject_gets_one_call_from_its_mean_probability(planted, tmp_path):
    frame, metadata = planted
    metadata = metadata.assign(
        person=metadata.label + (metadata.groupby("label").cumcount() // 2).astype(str)
    )
    result = phenotax.train(frame, metadata, "label", subject="person", report=False, out=tmp_path)
    subjects = pd.read_csv(tmp_path / "subjects.tsv", sep="\t", index_col="subject")
    means = result.predictions.groupby("subject").p_case.mean()
    assert subjects.p_case.to_dict() == pytest.approx(means.to_dict()) and (subjects.samples == 2).all()
    assert ((subjects.predicted == "case") == (subjects.p_case > result.model.threshold)).all()
    assert result.metrics["by_subject"]["subjects"] == 40


def test_one_sample_each_needs_no_table_of_subjects(trained):
    assert trained.subjects is None and (trained.predictions.subject == trained.predictions.sample_id).all()


def test_the_cohorts_table_describes_no_one(planted):
    frame, metadata = planted
    metadata = metadata.sort_values("label").assign(
        town=["Tiny"] + ["Leeds", "York"] * 39 + ["York"],
        smokes=(["yes"] * 10 + ["no"] * 30) * 2,
        weight=[70.5, 81.5] + [None] * 38 + list(np.arange(40) + 50.5),
        notes=[f"donor {n}" for n in range(80)],
    )
    table = phenotax.train(frame, metadata, "label", report=False, repeats=1).cohort.set_index(
        "Characteristic"
    )
    assert table.loc["Samples"].tolist() == ["80", "40", "40"]
    assert table.loc["smokes: yes"].tolist() == ["20 (25%)", "10 (25%)", "10 (25%)"]
    assert table.loc["town: Leeds or other", "All"] == "40 (50%)"
    assert table.loc["weight, mean (SD)", "case"] == "withheld"
    assert (table.loc["weight, mean (SD)"] == "withheld").sum() == 2
    assert not any(word in table.to_csv() for word in ("Tiny", "donor", "sample0"))


def test_a_learning_curve_rises_to_the_runs_own_score():
    table, metadata, _ = planted_cohort(160, 200, seed=5)
    metrics = phenotax.train(table, metadata, "label", learning_curve=True, report=False).metrics
    points = pd.DataFrame(metrics["learning_curve"]["points"])
    assert (
        points.subjects.tolist() == [32, 64, 96, 128] and points.score[0] < points.score[3] == metrics["auc"]
    )


def test_principal_coordinates_keep_the_distances_of_three_samples():
    frame = pd.DataFrame([[5, 3, 2, 0], [1, 1, 8, 0], [0, 5, 1, 4]], list("abc"), ["w1", "x1", "y1", "z1"])
    points = ordinate(phenotax.read_table(frame, samples_in="rows")).points
    assert pdist(points) == pytest.approx([0.6, 0.6, 0.8], abs=1e-5)


def test_the_page_has_italics_class_sizes_and_the_dot_on_its_curve(trained, tmp_path):
    trained.save(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "40 “control” and 40 “case”" in page and "calibrated" not in page.split('id="methods"')[1]
    assert {"associations.tsv", "cohort.tsv"} <= {path.name for path in tmp_path.iterdir()}
    assert page.count("<i>") > 5 and "italic" in (tmp_path / "figures" / "importance.svg").read_text("utf-8")
    _, curve, dot = trained.plot("roc").lines
    assert np.interp(dot.get_xdata(), *curve.get_data()) == pytest.approx(dot.get_ydata())


def test_the_cohorts_table_has_distinct_headings_and_words_for_nearly_everyone(planted):
    frame, metadata = planted
    metadata = metadata.assign(label=metadata.label.replace("case", "All"), kit=["swab"] + ["tube"] * 79)
    table = phenotax.train(frame, metadata, "label", report=False, repeats=1).cohort
    assert set(table) == {"Characteristic", "All", "label: All", "label: control"}
    kits = table[table.Characteristic.str.startswith("kit")]
    assert kits.to_numpy().tolist() == [["kit: tube", *["nearly all"] * 3]]


@pytest.mark.parametrize(("wanted", "is_noted"), [(0.99, True), (0.95, False)])
def test_a_specificity_beyond_the_number_of_controls_is_noted(planted, wanted, is_noted):
    result = phenotax.train(*planted, "label", specificity=wanted, repeats=1, report=False)
    assert any("specificity above 0.976" in note for note in result.metrics["notes"]) == is_noted


def test_the_page_says_who_was_left_out_and_what_was_adjusted_for(planted, tmp_path):
    options = {"where": "age>=30", "covariate": ["sex"], "prevalence": 0.01, "repeats": 1}
    result = phenotax.train(*planted, "label", **options, out=tmp_path)
    page, found = (tmp_path / "report.html").read_text("utf-8"), result.associations.query("q < 0.05")
    assert (
        f"We left out {(planted[1].age < 30).sum()} samples" in page and "They are adjusted for sex" in page
    )
    assert f"Of those, {(found.effect > 0).sum()} were higher in “case”" in page
    assert f"{result.outcome.performance.predictive_values.negative.value:.3f}" in page


def test_the_figure_of_differences_names_a_taxon_once(planted):
    metadata = planted[1].assign(label=planted[1].label.where(np.arange(80) % 5 > 0, "unsure"))
    names = phenotax.train(planted[0], metadata, "label", repeats=1).plot("associations").get_yticklabels()
    assert len(names) == 15 and not any(name.get_text().endswith("(2)") for name in names)
