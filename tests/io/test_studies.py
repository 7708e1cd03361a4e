"""Several studies, each from its own table and sheet."""

import numpy as np
import pandas as pd
import pytest
from people import counts_of

import phenotax
from phenotax import InputError
from phenotax.api.inputs import read_cohort
from phenotax.notices.notice import findings_of

GENERA = [f"g__Genus{chr(97 + j // 26)}{chr(97 + j % 26)}" for j in range(150)]
QUICK = {"model": "ridge", "report": False, "jobs": 1}


def study(seed, start=None, names=("control", "case"), people=30, visits=1, **columns):
    """A table and a sheet, in which the first genera mark the cases. By default, IDs start with the seed."""
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(people), visits)
    counts = counts_of(rng, (person, 1.5), noise=0.3)
    counts[:, :4] += 2000 * (person % 2)[:, None]
    ids = [f"{f'x{seed}n' if start is None else start}{i + 1}" for i in range(len(person))]
    sheet = pd.DataFrame({"sample_id": ids, "label": np.array(names)[person % 2], **columns})
    return pd.DataFrame(counts, ids, GENERA), sheet


def apart(*studies):
    return [table for table, _ in studies], [sheet for _, sheet in studies]


def trained(*studies, label="label", **options):
    return phenotax.train(*apart(*studies), label, **QUICK | options).metrics


def cohort(*studies, label="label", **options):
    return read_cohort(*apart(*studies), label, options)


def saved(folder, **studies):
    for name, (table, sheet) in studies.items():
        (folder / name).mkdir()
        table.T.to_csv(folder / name / "table.tsv", sep="\t", index_label="feature")
        sheet.to_csv(folder / name / "metadata.tsv", sep="\t", index=False)
    return [[folder / name / f"{kind}.tsv" for name in studies] for kind in ("table", "metadata")]


def test_each_sheet_is_a_study_with_its_own_score_on_the_diagonal():
    metrics = trained(study(1), study(2), study(3))
    assert [(row["study"], row["samples"]) for row in metrics["studies"]] == [
        (f"sheet {n}", 30) for n in (1, 2, 3)
    ]
    assert metrics["subjects"] == 90
    assert all(row[name] > 0.9 for name, row in metrics["transfer"].items())
    assert "studies" not in trained(study(1), study(2), study="none")


def test_the_diagonal_is_never_scored_on_training_samples():
    table, sheet = study(1, people=60)
    shuffled = sheet.assign(label=np.random.default_rng(0).permutation(sheet.label))
    assert trained((table, shuffled), study(2))["transfer"]["sheet 1"]["sheet 1"] < 0.75


@pytest.mark.parametrize("heading", ["Study", "centre"])
def test_a_column_of_studies_in_some_sheets_says_otherwise(heading):
    double = study(1, people=60, **{heading: ["north"] * 30 + ["south"] * 30})
    metrics = trained(double, study(2), study=None if heading == "Study" else heading)
    assert [row["study"] for row in metrics["studies"]] == ["north", "sheet 2", "south"]


def test_sheets_that_declare_one_study_are_its_batches():
    assert "studies" not in trained(study(1, study="ours"), study(2, study="ours"))


def test_sheets_of_cases_and_of_controls_are_not_held_out():
    metrics = trained(study(1, names=("case", "case")), study(2, names=("control", "control")))
    assert {"studies-mixed", "inseparable"} <= {finding["code"] for finding in metrics["findings"]}


def test_a_study_may_come_in_batches_or_single_profiles():
    (table, sheet), (other, other_sheet) = study(1), study(2)
    whole = cohort((table, sheet), (other, other_sheet))
    for parts in ([table[:10], other, table[10:]], [table[:1], table[1:], other], pd.concat([table, other])):
        again = read_cohort(parts, [other_sheet, sheet], "label", {})
        pd.testing.assert_frame_equal(again.table.to_frame(), whole.table.to_frame(), check_dtype=False)
        assert again.y.tolist() == whole.y.tolist()


def test_a_sheet_may_only_add_columns():
    table, sheet = study(1, age=range(20, 50))
    joined = read_cohort(
        table, [sheet[["sample_id", "age"]][::-1], sheet[["sample_id", "label"]]], "label", {}
    )
    assert joined.study_column is None
    assert joined.metadata.age["x1n3"] == "22"


@pytest.mark.parametrize("start", ["S", ""])
def test_reused_sample_ids_keep_their_own_labels(start, tmp_path):
    tables, sheets = saved(
        tmp_path, a=study(1, start), b=study(2, start, names=("case", "control"), people=40)
    )
    for order in (sheets, sheets[::-1]):
        joined = read_cohort(tables, order, "label", {})
        assert len(joined.y) == 70
        assert joined.metadata.label[[f"a:{start}1", f"b:{start}1"]].tolist() == ["control", "case"]


def test_reused_sample_ids_with_sheets_in_another_order_are_refused():
    tables, sheets = apart(study(1, "S"), study(2, "S", people=40))
    with pytest.raises(InputError, match="same order"):
        read_cohort(tables, sheets[::-1], "label", {})


@pytest.mark.parametrize("subject", [None, "who"])
def test_reused_subject_ids_are_other_people_unless_their_profiles_agree(subject):
    who = [f"P{n}" for n in np.repeat(range(20), 3)]
    first, second = (study(seed, people=20, visits=3, who=who) for seed in (1, 2))
    assert trained(first, second, subject=subject)["subjects"] == 40
    # The first five people of the first study also joined the second.
    second[0].iloc[:15] = first[0].iloc[:15].to_numpy() + 1
    assert trained(first, second, subject=subject)["subjects"] == 35


@pytest.mark.parametrize("how", ["same IDs", "other IDs", "profiled again", "one table"])
def test_shared_controls_count_once_and_each_study_keeps_some(how):
    (table, sheet), (other, other_sheet) = study(1, people=40), study(2, people=40)
    controls = table[::2]
    if how == "profiled again":
        controls = controls * np.random.default_rng(0).lognormal(0, 0.3, controls.shape)
    controls = controls.rename(index="again-{}".format) if how == "other IDs" else controls
    other = pd.concat([controls, other[1::2]])
    other_sheet = pd.DataFrame({"sample_id": other.index, "label": ["control"] * 20 + ["case"] * 20})
    tables = pd.concat([table, other[20:]]) if how == "one table" else [table, other]
    joined = read_cohort(tables, [sheet, other_sheet], "label", {})
    assert (
        pd.crosstab(joined.metadata["source file"], joined.metadata.label).to_numpy().tolist()
        == [[20, 10]] * 2
    )
    with pytest.raises(InputError, match="different labels"):
        read_cohort(tables, [sheet, other_sheet.assign(label="case")], "label", {})


def test_the_sheet_with_another_heading_is_named():
    table, sheet = study(2)
    respelled, renamed = ((table, sheet.rename(columns={"label": name})) for name in ("Label", "dx"))
    assert len(cohort(study(1), respelled).y) == 60
    with pytest.raises(InputError, match=r"sheet 2 has no column 'label'.*--label label,dx"):
        cohort(study(1), renamed)
    assert len(cohort(study(1), renamed, label="label,dx").y) == 60


def test_the_sheet_with_other_classes_is_named():
    studies = study(1), study(2, names=("control", "CRC")), study(3)
    with pytest.raises(InputError, match=r"fit: sheet 2 has 'CRC', 'control'; but.*--relabel CRC="):
        cohort(*studies)
    assert cohort(*studies, relabel=["CRC=case"]).y.sum() == 45
    assert [
        finding.code for finding in findings_of(cohort(*studies, classes=["control", "case"]).notices)
    ] == ["study-one-class"]


def test_the_sheet_with_words_among_amounts_is_named():
    table, sheet = study(1)
    with pytest.raises(
        InputError, match="sheet 2 has 'control', 'case' for 'label', where sheet 1 has amounts"
    ):
        cohort((table, sheet.assign(label=range(30))), study(2))


def test_single_profiles_with_reused_ids_are_told_apart_by_their_folders(write):
    files, sheets = [], []
    for seed, name in enumerate("ab"):
        table, sheet = study(seed, "S", people=8)
        files += [write(table.T[[s]].to_csv(index_label="taxon"), f"{name}/{s}.csv") for s in table.index]
        sheets.append(write(sheet.to_csv(index=False), f"{name}.csv"))
    assert read_cohort(files, sheets, "label", {}).table.samples[::8] == ("a:S1", "b:S1")


def test_a_code_can_be_renamed_in_one_sheet(tmp_path):
    tables, sheets = saved(tmp_path, a=study(1, names=(0, 1)), b=study(2, names=(1, 2)))
    joined = read_cohort(tables, sheets, "label", {"relabel": ["b:1=0", "b:2=1"]})
    assert joined.metadata.label[["x1n2", "x2n1", "x2n2"]].tolist() == ["1", "0", "1"]


def test_a_table_or_sheet_with_no_partner_is_named():
    tables, sheets = apart(study(1), study(2), study(3))
    with pytest.raises(InputError, match="No sheet lists the samples of table 3"):
        read_cohort(tables, sheets[:2], "label", {})
    with pytest.raises(InputError, match="sheet 3 has 30 rows"):
        read_cohort(tables[:2], sheets, "label", {})


@pytest.mark.parametrize(
    ("words", "samples"),
    [
        ("a b --metadata A B", 60), ("--metadata A --metadata B a b", 60), ("--metadata A B a b", 60),
        ("a --metadata A --metadata B b", 60),
        ("--metadata A a", 30), ("--metadata A a b", 30), ("b --metadata A a", 30),
    ],
)  # fmt: skip
def test_tables_may_follow_the_sheets(words, samples, command, tmp_path):
    tables, sheets = saved(tmp_path, a=study(1), b=study(2))
    paths = dict(zip("abAB", tables + sheets, strict=True))
    options = ["--label", "label", "--model", "ridge", "--no-report", "--out", tmp_path / "out"]
    status, _, said = command("train", *(paths.get(word, word) for word in words.split()), *options)
    assert status == 0 and f"Read {samples} samples" in said


def test_colorectal_studies_of_four_pipelines_agree_on_the_known_markers(shared):
    folders = [
        shared / "cohorts" / "crc-10-studies",
        shared / "cohorts" / "crc-16s",
        *shared.glob("studies/crc-16s-*"),
    ]
    tables, sheets = ([folder / name for folder in folders] for name in ("table.tsv.gz", "metadata.tsv"))
    relabel = {"cancer": "CRC", "case": "CRC", "normal": "control", "adenoma": None}
    result = phenotax.train(tables, sheets, "label", relabel=relabel, model="ridge")
    assert len(result.metrics["studies"]) == 13
    assert result.metrics["subjects"] > 0.95 * result.metrics["samples"]
    for genus in ("Parvimonas", "Fusobacterium"):
        (place,) = np.flatnonzero(result.importance.feature.str.contains(genus))
        assert place < 10


def test_a_covariate_gets_one_spelling_across_sheets():
    studies = study(1, Sex=["M", "F", "F"] * 10), study(2, sex=["male", "female", "female"] * 10), study(3)
    joined = cohort(*studies, covariate=["sex"])
    assert joined.metadata["Sex"].value_counts().to_dict() == {"female": 40, "male": 20}
    assert any("'M' as 'male'" in str(note) for note in joined.notices)
    assert any("missing from 'sheet 3'" in str(note) for note in joined.notices)
    unrelated = cohort(study(1, site=["C", "S"] * 15), study(2, site=["colon", "caecum", "stool"] * 10))
    assert unrelated.metadata["site"].nunique() == 5
    for levels in ([1, 2], ["man", "woman"]):
        with pytest.raises(InputError, match="same way in every sheet"):
            cohort(study(1, sex=levels * 15), studies[1], covariate=["sex"])


def test_several_studies_are_validated_as_each_is_alone():
    model = phenotax.train(*study(1), "label", **QUICK).model
    outside = study(2, start="s"), study(3, start="s", names=("control", "CRC"))
    both = phenotax.validate(model, *apart(*outside), "label", relabel={"CRC": "case"}, report=False)
    alone = phenotax.validate(model, *outside[0], "label", report=False)
    assert [(row["study"], row["samples"]) for row in both.metrics["studies"]] == [
        ("sheet 1", 30),
        ("sheet 2", 30),
    ]
    assert both.metrics["studies"][0]["auc"] == pytest.approx(alone.metrics["auc"])
    calls = both.predictions.set_index("sample_id").loc["sheet 1:" + alone.predictions["sample_id"]]
    np.testing.assert_allclose(calls["p_case"], alone.predictions["p_case"], atol=1e-6)


def test_a_model_records_how_its_samples_were_chosen_but_names_nobody():
    table, sheet = study(1, week=[0] * 26 + [4] * 4, age=range(20, 50), mouse=[f"m{n}" for n in range(30)])
    chosen = {"where": ["week=0", "age>=21", "mouse!=m7"], "relabel": {"case": "CRC"}}
    about = phenotax.train(table, sheet, "label", **QUICK | chosen).model.about
    assert (about["where"], about["relabel"]) == (["week=0", "age>=21", "mouse!=…"], ["case=CRC"])


def test_a_second_sheet_of_the_same_samples_is_no_second_study():
    table, sheet = study(1)
    joined = read_cohort(table, [sheet, sheet.assign(age=np.arange(30))], "label", {})
    assert joined.study_column is None and len(joined.y) == 30 and joined.metadata["age"].notna().all()
    assert "sheet-copy" in [notice.code for notice in joined.notices]


@pytest.mark.parametrize("sites", [("old", "new"), ("new", "old")])
def test_a_later_copy_of_a_sheet_corrects_the_earlier(sites):
    table, sheet = study(1)
    found = read_cohort(table, [sheet.assign(site=site) for site in sites], "label", {})
    assert list(found.metadata["site"]) == [sites[1]] * 30
