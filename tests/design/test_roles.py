import numpy as np
import pandas as pd
import pytest
from people import cohort_of, counts_of, design_of, independent, same_groups, trained_on
from scipy import sparse

import phenotax
from phenotax.api.inputs import read_cohort
from phenotax.data.matrices import close
from phenotax.design import lookalikes
from phenotax.design.columns import Column
from phenotax.design.headings import kind_of
from phenotax.design.likeness import Space
from phenotax.design.lookalikes import link_profiles
from phenotax.design.quick import quick_predictions
from phenotax.design.studies import find_batches, plain_study
from phenotax.design.subjects import find_subjects
from phenotax.errors import InputError
from phenotax.notices.notice import findings_of

PERSON = np.repeat(np.arange(40), 4)
ILL = PERSON // 2 % 2


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def codes(design):
    return [finding.code for finding in findings_of(design.notices)]


def test_a_subject_column_is_found_whatever_its_name(rng):
    per_person = {
        "x1": rng.integers(20, 45, 40),
        "x2": rng.normal(25, 3, 40).round(1),
        "x3": np.arange(40) % 5,
    }
    columns = {name: values[PERSON] for name, values in per_person.items()}
    cohort = cohort_of(counts_of(rng, (PERSON, 1)), ILL, **columns, x4=PERSON, x5=np.arange(160) % 4)
    design = design_of(cohort)
    assert (design.source, design.subject_column, findings_of(design.notices)) == ("column", "x4", [])
    assert same_groups(design.groups, PERSON)
    assert "--subject none" in str(design.notices[0])


def test_cages_are_kept_whole_when_cage_mates_are_alike(rng):
    cohort = cohort_of(counts_of(rng, (PERSON, 1), (PERSON // 2, 1)), ILL, a=PERSON, b=PERSON // 2)
    design = design_of(cohort)
    assert design.subject_column == "b"
    assert same_groups(design.groups, PERSON // 2)


def test_pairs_with_both_labels_are_subjects(rng):
    pair, tumour = np.arange(80) // 2, np.arange(80) % 2
    design = design_of(cohort_of(counts_of(rng, (pair, 0.5), noise=1), tumour, block=pair))
    assert same_groups(design.groups, pair)


def test_unrelated_people_are_left_alone(rng):
    columns = {f"x{levels}": rng.integers(levels, size=160) for levels in range(2, 400, 4)}
    design = design_of(independent(ILL, **columns))
    assert (design.source, design.repeated, design.notices) == ("none", False, ())


@pytest.mark.parametrize(("people", "runs"), [(100, 24), (8, 30), (6, 2), (60, 2)])
def test_sequencing_runs_are_found_from_profiles(rng, people, runs):
    person = np.repeat(np.arange(people), runs)
    design = design_of(cohort_of(counts_of(rng, (person, 1.5), noise=0), person % 2))
    assert same_groups(design.groups, person)
    assert codes(design) == ["repeated-samples"]


def test_look_alike_profiles_never_merge_named_subjects(rng):
    stool = np.arange(160) // 2
    counts = counts_of(rng, (PERSON, 1.5), (stool, 0.4), noise=0.1)
    assert same_groups(design_of(cohort_of(counts, ILL, participant=stool)).groups, stool)


def test_one_duplicate_is_grouped_without_a_finding(rng):
    person = np.append(np.arange(99), 0)
    design = design_of(cohort_of(counts_of(rng, (person, 1.5), noise=0.1), person % 2))
    assert same_groups(design.groups, person)
    assert not findings_of(design.notices)


def test_id_stems_count_only_when_profiles_agree(rng):
    ids = [f"P{person:02}.v{i % 4}" for i, person in enumerate(PERSON)]
    assert same_groups(design_of(cohort_of(counts_of(rng, (PERSON, 0.8), noise=1), ILL, ids)).groups, PERSON)
    assert not design_of(cohort_of(counts_of(rng, (np.arange(160), 1)), ILL, ids)).repeated


def test_a_studys_prefix_is_no_stem(rng):
    stem = np.concatenate([np.arange(400) // 2, np.full(60, 200)])
    person = np.concatenate([stem[:400], 200 + np.arange(60)])
    counts = counts_of(rng, (person, 1.5), (stem // 200, 0.5))
    ids = [f"P{one}_{i}" for i, one in enumerate(stem)]
    design = design_of(cohort_of(counts, person % 2, ids))
    assert design.source == "profiles"
    assert (design.groups[:400:2] == design.groups[1:400:2]).all()
    assert same_groups(design.groups[400:], person[400:])


def test_a_column_of_specimens_hides_no_other_repeats(rng):
    accession = [f"R{i // 2 if i < 16 else i}" for i in range(160)]
    design = design_of(cohort_of(counts_of(rng, (PERSON, 1.5)), ILL, accession=accession))
    assert same_groups(design.groups[16:], PERSON[16:])


@pytest.mark.parametrize("subject", [None, "label", "donor"])
def test_a_label_that_is_the_subject_groups_nothing(rng, subject):
    assert not design_of(cohort_of(counts_of(rng, (PERSON, 1.5)), PERSON, donor=PERSON), subject).repeated


def test_body_sites_are_not_subjects(rng):
    site = np.arange(300) % 5
    design = design_of(cohort_of(counts_of(rng, (site, 1.5), noise=1), np.arange(300) % 2, where=site))
    assert not design.repeated


@pytest.mark.parametrize("features", [2, 3, 5, 8])
def test_few_features_do_not_make_repeats_widespread(rng, features):
    counts = counts_of(rng, (np.arange(200), 1), features=features)
    assert not findings_of(design_of(cohort_of(counts, np.arange(200) % 2)).notices)


def test_the_option_decides_and_missing_values_stand_alone(rng):
    cohort = cohort_of(counts_of(rng, (PERSON, 1.5)), ILL, who=[None] * 8 + list(PERSON[8:]))
    assert same_groups(design_of(cohort, "who").groups, [*range(100, 108), *PERSON[8:]])
    assert not design_of(cohort, "none").repeated
    with pytest.raises(InputError, match="'whom' for --subject"):
        design_of(cohort, "whom")


def test_large_sparse_tables_are_searched_in_blocks(rng, monkeypatch):
    monkeypatch.setattr(lookalikes, "WHOLE", 300)
    monkeypatch.setattr(lookalikes, "BLOCK", 300)
    person = rng.permutation(np.arange(1200) // 3)
    counts = counts_of(rng, (person, 3), features=3000, noise=0.1, depth=2000)
    assert same_groups(link_profiles(close(sparse.csr_array(counts))), person)


def test_identical_profiles_are_not_one_subject():
    assert len(set(link_profiles(np.full((20, 4), 0.25, np.float32)))) == 20


def roles(design):
    return {role.column.name: role.name for role in design.roles}


@pytest.mark.parametrize("heading", ["patient_id", "pignum", "MouseID", "HOST_SUBJECT_ID", "Animal no."])
def test_a_heading_that_names_an_individual_needs_no_likeness(heading):
    design = design_of(independent(ILL, **{heading: PERSON}))
    assert (design.subject_column, design.subjects, design.group_columns) == (heading, 40, ())


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("cage", "group"),
        ("vessel", "group"),
        ("NetPen", "group"),
        ("mice per cage", "measure"),
        ("smoking mother", "id"),
        ("mouse_weight", "measure"),
        ("visit number", "measure"),
        ("Study", "study"),
        ("seq_run", "batch"),
        ("patient group", "code"),
        ("diagnosis", "other"),
    ],
)
def test_what_a_heading_says(heading, kind):
    assert kind_of(heading) == kind


def test_measurements_and_dates_are_no_subjects_however_alike_their_samples(rng):
    days = np.datetime64("2020-01-01") + PERSON
    columns = {"weight": 20 + PERSON, "x": PERSON * 0.37, "z": days, "study": PERSON // 8 + 0.5}
    design = design_of(cohort_of(counts_of(rng, (PERSON, 1.5)), ILL, **columns))
    assert (design.columns, design.study_column) == ((), None)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%Y/%m/%d", "%d-%b-%Y", "%B %d, %Y"])
def test_dates_are_no_subjects_however_they_are_written(rng, form):
    days = pd.DatetimeIndex(np.datetime64("2020-01-01") + PERSON).strftime(form)
    cohort = cohort_of(counts_of(rng, (PERSON, 1.5)), ILL, collected=days)
    assert Column.of(cohort.metadata["collected"]).heading == "measure"
    assert design_of(cohort).columns == ()


def test_a_heading_can_name_mice_or_runs_that_look_like_dates():
    cells = ["3.1.12", "3.2.12", "4.1.15"]
    assert [Column.of(pd.Series(cells, name=name)).heading for name in ("mouse", "run")] == [
        "individual",
        "batch",
    ]


def test_mice_are_counted_apart_from_their_cages(rng):
    cohort = cohort_of(counts_of(rng, (PERSON, 1)), ILL, mouse=PERSON, cage=PERSON // 2)
    metrics = trained_on(cohort, model="ridge").metrics
    assert (metrics["subject_column"], metrics["subjects"]) == ("mouse", 40)
    assert (metrics["group_columns"], metrics["groups"]) == (["cage"], 20)
    assert same_groups(design_of(cohort, ignore=["cage"]).groups, PERSON)
    with pytest.raises(InputError, match="'cages' for --ignore"):
        design_of(cohort, ignore=["cages"])


def test_mice_that_are_numbered_within_cages_are_counted_and_their_cages_kept_whole(rng):
    cage, mouse = PERSON // 2, (PERSON % 2 + PERSON // 2) % 13
    design = design_of(cohort_of(counts_of(rng, (PERSON, 0.1), (cage, 0.1)), ILL, mouse=mouse, cage=cage))
    assert (design.subjects, design.group_columns) == (40, ("cage",))
    assert same_groups(design.groups, cage)


@pytest.mark.parametrize("seed", range(3))
def test_no_mice_are_counted_if_the_cages_numbers_were_used_again_too(seed):
    rng = np.random.default_rng(seed)
    drug, cage, mouse = np.indices((4, 6, 3)).reshape(3, -1)
    values = counts_of(rng, (drug, 1), (drug * 6 + cage, 0.5))
    design = design_of(cohort_of(values, cage % 2, mouse=mouse + 1, cage=cage + 1))
    assert (design.individuals, design.columns) == (None, ("cage",))


def test_a_rare_class_in_one_cage_leaves_the_other_cages_whole(rng):
    cohort = independent(np.where(PERSON == 0, 2, ILL), cage=PERSON)
    assert same_groups(design_of(cohort).groups, PERSON)
    with pytest.raises(InputError, match="--classes"):
        trained_on(cohort, model="ridge")


def test_the_note_names_every_column_that_made_the_groups():
    litter = np.where(np.arange(160) == 0, 1, PERSON)
    design = design_of(independent(ILL, cage=PERSON, litter=litter))
    assert "'cage', 'litter' were kept together, in 39 groups" in str(design.notices[0])


def test_two_people_are_too_few_and_the_run_says_so_first(rng, caplog):
    who = np.arange(40) // 20
    cohort = cohort_of(counts_of(rng, (who, 0.3), noise=1.5), np.arange(40) % 2, subject=who + 1)
    metrics = trained_on(cohort, model="ridge").metrics
    assert "few-subjects" in [finding["code"] for finding in metrics["findings"]]
    assert [record.args[0].code for record in caplog.records if record.levelname == "WARNING"] == [
        "few-subjects"
    ]


def test_the_design_is_the_same_for_any_label_or_for_none(rng):
    centre, age = PERSON // 10, rng.integers(20, 70, 40)[PERSON]
    counts = counts_of(rng, (PERSON, 1), (centre, 1), (ILL, 1))
    columns = {"patient": PERSON, "centre": centre, "age": age, "diagnosis": ILL}
    for y in (ILL, age.astype(float)):
        design = design_of(cohort := cohort_of(counts, y, **columns))
        assert (design.columns, design.study_column) == (("patient",), "centre")
    space, plain = Space.of(cohort.tables), [Column.of(cohort.metadata[name]) for name in columns]
    subjects = find_subjects(cohort.tables, plain, space)
    assert same_groups(subjects.groups, PERSON)
    assert plain_study(find_batches(plain, space, subjects.groups)) == "centre"


def test_without_subjects_the_score_is_inflated_and_a_finding_says_why(rng):
    cohort = cohort_of(counts_of(rng, (PERSON, 1.5)), ILL, patient=PERSON, age=20 + PERSON)
    metrics = trained_on(cohort, subject="none", model="ridge").metrics
    assert metrics["auc"] > 0.95 and "studies" not in metrics
    assert "other-grouping" in [finding["code"] for finding in metrics["findings"]]


def test_a_label_that_contradicts_its_subject_is_noted():
    y = np.where(np.arange(160) == 5, 1 - ILL, ILL)
    notes = {note.code: note for note in design_of(independent(y, patient=PERSON)).notices}
    assert notes["label-disagrees"]["samples"] == ["s00005"]
    assert "label-disagrees" not in str(design_of(independent(np.arange(160) % 2, patient=PERSON)).notices)


def test_a_label_on_first_rows_and_samples_without_reads_are_noted(rng):
    counts = pd.DataFrame(counts_of(rng, (PERSON, 1)), [f"s{i}" for i in range(160)]).add_prefix("taxon")
    counts.iloc[4] = 1.0 * (np.arange(150) < 3)
    labels = np.where(np.arange(160) % 4, None, np.array(["well", "ill"])[ILL])
    sheet = pd.DataFrame({"sample_id": counts.index, "record_id": PERSON, "status": labels})
    notes = {note.code: note for note in read_cohort(counts, sheet, "status", {}).notices}
    assert notes["label-on-first-row"]["column"] == "record_id"
    assert notes["few-reads"]["samples"] == ["s4"]


def test_studies_are_held_out_unasked_only_if_heading_and_profiles_agree(rng):
    batch, y = np.arange(240) // 60, np.arange(240) % 2
    counts = counts_of(rng, (batch, 0.5), noise=1.5)
    assert design_of(cohort_of(counts, y, centre=batch)).study_column == "centre"
    assert design_of(cohort_of(counts, y, centre=batch), study="none").studies is None
    assert design_of(independent(y, centre=batch)).studies is None
    for name in ("site", "x"):
        design = design_of(cohort_of(counts, y, **{name: [f"b{b}" for b in batch]}))
        assert (design.studies, roles(design)) == (None, {name: "batch"})


def test_a_batch_that_the_folds_mix_gets_both_scores(rng):
    batch = np.arange(240) // 60
    y = (rng.random(240) < np.array([0.1, 0.2, 0.8, 0.9])[batch]).astype(int)
    metrics = trained_on(
        cohort_of(counts_of(rng, (batch, 0.5), noise=1.5), y, run=batch), model="ridge"
    ).metrics
    mixed, whole = (row["score"] for row in metrics["regroupings"][:2])
    assert mixed > 0.7 > whole and "studies" not in metrics
    assert len(metrics["findings"]) == 1


@pytest.mark.parametrize("name", ["family", "cage", "study", "plate"])
def test_a_few_large_groups_need_more_than_a_name(rng, name):
    design = design_of(independent(np.arange(80) % 2, **{name: rng.integers(4, size=80)}))
    assert (design.repeated, design.studies, codes(design)) == (False, None, [])


def test_a_name_says_whether_a_few_large_groups_are_people(rng):
    who, y = np.arange(200) // 40, np.arange(200) % 2
    counts = counts_of(rng, (who, 1.5), noise=1.5)
    assert not design_of(cohort_of(counts, y, x=who)).columns
    result = trained_on(cohort_of(counts, y, patient=who), model="ridge")
    assert result.metrics["subject_column"] == "patient"
    assert [row["how"] for row in result.metrics["regroupings"]] == ["as split here", "with 'patient' mixed"]


def test_four_cages_are_kept_whole_with_the_mixed_score_beside(rng):
    cage = np.arange(32) // 8
    metrics = trained_on(cohort_of(counts_of(rng, (cage, 0.6), noise=1.2), cage % 2, tank=cage)).metrics
    whole, mixed = (row["score"] for row in metrics["regroupings"])
    assert metrics["subject_column"] == "tank" and metrics["findings"][0]["code"] == "chance"
    assert mixed > 0.9 and mixed > whole


def test_a_batch_that_gives_the_label_away_is_a_finding_and_a_restatement_is_a_note(rng):
    y = np.arange(60) % 2
    columns = {
        "run": np.array(["r1", "r2"])[y],
        "drug": np.where(y, "vancomycin", None),
        "diagnosis": np.where(y, rng.choice(["CD", "UC"], 60), "healthy"),
        "bmi": 22 + 10 * y + rng.random(60),
        "size": np.where(y, rng.normal(9, 1, 60), None),
        "number": np.argsort(np.argsort(y, kind="stable")),
        "barcode": [f"b{i}" for i in range(60)],
    }
    design = design_of(independent(y, **columns))
    (finding,) = findings_of(design.notices)
    assert (finding.code, finding["columns"]) == ("inseparable", ["run"])
    assert [note["columns"] for note in design.notices if note.code == "restates-label"] == [
        ["bmi", "diagnosis"]
    ]
    assert not codes(design_of(independent(y, **columns), ignore=["run"]))
    assert roles(design)["number"] == roles(design)["barcode"] == "name"


def test_animals_win_over_a_column_of_day_by_treatment(rng):
    pig, day = np.arange(48) // 6, np.arange(48) % 6
    counts = counts_of(rng, (pig, 0.7), (day, 1.5), noise=0.5)
    assert same_groups(design_of(cohort_of(counts, pig % 2, a=2 * day + pig % 2, pig=pig, c=day)).groups, pig)


def test_of_two_unnamed_columns_that_cross_the_other_is_scored_too(rng):
    pig, day = np.arange(48) // 6, np.arange(48) % 6
    design = design_of(cohort_of(counts_of(rng, (pig, 1), (day, 1)), pig % 2, b=pig, c=day))
    assert (design.columns, [column.name for column in design.mixed]) == (("b",), ["c"])


def test_the_label_crossed_with_sex_is_not_a_cage(rng):
    y, sex = np.arange(200) % 2, np.arange(200) // 2 % 2
    design = design_of(
        cohort_of(counts_of(rng, (sex, 0.3), (y, 0.3), noise=1.5), y, sex=sex, group=2 * sex + y)
    )
    assert not design.repeated and not codes(design)


def test_age_is_not_a_subject_however_much_profiles_follow_it(rng):
    age = rng.integers(40, size=200)
    logs = rng.normal(size=(200, 100)) + np.outer(age / 10, rng.normal(size=100))
    counts = rng.multinomial(20_000, np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True))
    assert design_of(cohort_of(counts, np.arange(200) % 2, age=age)).subject_column is None


@pytest.mark.parametrize("size", [15, 40, 107])
def test_a_distant_study_is_not_one_person(rng, size):
    ours, theirs = (counts_of(rng, (np.arange(n), 1.5), features=80) for n in (400, size))
    assert np.bincount(link_profiles(close(sparse.block_diag([ours, theirs]).toarray()))).max() <= 2


@pytest.mark.parametrize("repeated", [3, 9, 15, 30])
def test_repeats_are_found_however_few_people_have_them(rng, repeated):
    person = np.concatenate([np.arange(120), np.repeat(np.arange(repeated), 2)])
    assert same_groups(link_profiles(close(counts_of(rng, (person, 1.5), noise=0.9))), person)


def test_many_missing_subjects_get_a_finding():
    (finding,) = findings_of(design_of(independent(ILL, who=[None] * 80 + list(PERSON[80:])), "who").notices)
    assert finding.code == "subject-missing" and "80 samples" in finding.text()


def test_the_source_file_is_a_column(tmp_path):
    cohort, paths = independent(np.arange(40) // 20), [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path, rows in zip(paths, np.split(np.arange(40), 2), strict=True):
        cohort.table.take(rows).to_frame().to_csv(path)
    metrics = phenotax.train(paths, cohort.metadata, "label", report=False, model="ridge").metrics
    assert {"name": "source file", "role": "inseparable"}.items() <= metrics["columns"][0].items()


@pytest.mark.parametrize("case", ["subject-pignum", "subject-set-column"])
def test_real_pigs_stay_in_one_fold(shared, case):
    folder = shared / "cases" / case
    result = phenotax.train(folder / "table.tsv", folder / "meta.tsv", "treatment", report=False)
    assert (result.metrics["subject_column"], result.metrics["subjects"]) == ("pignum", 8)


def test_a_column_inside_one_held_out_study_is_not_tried_as_another_grouping(rng):
    y, study = np.arange(180) % 2, np.arange(180) // 60
    counts = counts_of(rng, (y, 0.25), (study, 0.5), noise=1.5)
    when = np.where(study == 0, np.where(y, "before", "after"), None)
    metrics = trained_on(cohort_of(counts, y, study=study, when=when), study="study").metrics
    assert {role["name"]: role["role"] for role in metrics["columns"]}["when"] == "inseparable"
    assert metrics["auc"] > 0.8 and "kept whole" not in str(metrics)


@pytest.mark.parametrize("visits", [1, 2])
def test_an_age_that_parts_the_classes_is_named_and_is_no_subject(rng, visits):
    person = np.repeat(np.arange(120), visits)
    age = (30 + 45 * (np.arange(120) % 2) + rng.normal(0, 6, 120)).round().astype(int)
    design = design_of(
        cohort_of(counts_of(rng, (person, 1), (person % 2, 0.5)), person % 2, age=age[person], b=person)
    )
    assert (design.subjects, codes(design)) == (120, ["inseparable"])


@pytest.mark.parametrize("sizes", [(3, 4, 5), (1, 1, 2, 8)])
def test_groups_that_are_numbered_class_by_class_are_still_subjects(rng, sizes):
    cage = np.repeat(np.arange(36), np.resize(sizes, 36))
    counts = counts_of(rng, (cage, 1), noise=1.5)
    design = design_of(cohort_of(counts, cage // 18, x=cage))
    assert (design.subject_column, findings_of(design.notices)) == ("x", [])


@pytest.mark.parametrize("days", [12, 40, 3000])
def test_classes_that_were_collected_in_different_periods_are_inseparable(rng, days):
    y = np.arange(100) % 2
    for apart, expected in ((1, ["inseparable"]), (0, [])):
        dates = np.datetime64("2001-01-01") + apart * days * y + rng.integers(days, size=100)
        assert codes(design_of(independent(y, x=dates))) == expected


def test_the_quick_model_never_trains_on_a_tested_subject_from_another_study():
    rng, subjects = np.random.default_rng(0), np.arange(80) % 40
    cohort = cohort_of(counts_of(rng, (subjects, 2)), rng.permutation(40)[subjects] % 2)
    studies = (np.arange(80) // 40) * 2 + subjects % 2
    rows, _, estimates = quick_predictions(cohort, Space.of(cohort.tables), studies, subjects)
    assert np.mean(estimates.argmax(axis=1) == cohort.y[rows]) < 0.7
