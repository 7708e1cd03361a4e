import numpy as np
import pytest
from people import cohort_of, counts_of, independent, same_groups
from scipy import sparse

from phenotax.data.table import close
from phenotax.design import lookalikes
from phenotax.design.columns import kind_of
from phenotax.design.lookalikes import link_profiles
from phenotax.design.subjects import find_design
from phenotax.errors import InputError

PERSON = np.repeat(np.arange(40), 4)
ILL = PERSON // 2 % 2


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def codes(design):
    return [finding.code for finding in design.findings + design.study_findings]


def test_a_subject_column_is_found_whatever_its_name(rng):
    per_person = {
        "x1": rng.integers(20, 45, 40),
        "x2": rng.normal(25, 3, 40).round(1),
        "x3": np.arange(40) % 5,
    }
    columns = {name: values[PERSON] for name, values in per_person.items()}
    cohort = cohort_of(counts_of(rng, (PERSON, 1)), ILL, **columns, x4=PERSON, x5=np.arange(160) % 4)
    design = find_design(cohort)
    assert (design.source, design.subject_column, design.findings) == ("column", "x4", ())
    assert same_groups(design.groups, PERSON)
    assert "--subject none" in design.notes[0]


def test_cages_are_kept_whole_when_cage_mates_are_alike(rng):
    cohort = cohort_of(counts_of(rng, (PERSON, 1), (PERSON // 2, 1)), ILL, a=PERSON, b=PERSON // 2)
    design = find_design(cohort)
    assert design.subject_column == "b"
    assert same_groups(design.groups, PERSON // 2)


def test_pairs_with_both_labels_are_subjects(rng):
    pair, tumour = np.arange(80) // 2, np.arange(80) % 2
    design = find_design(cohort_of(counts_of(rng, (pair, 0.5), noise=1), tumour, block=pair))
    assert same_groups(design.groups, pair)


def test_a_column_named_as_a_subject_needs_no_likeness():
    assert find_design(independent(ILL, host_subject_id=PERSON)).subject_column == "host_subject_id"


def test_unrelated_people_are_left_alone(rng):
    columns = {f"x{levels}": rng.integers(levels, size=160) for levels in range(2, 400, 4)}
    design = find_design(independent(ILL, **columns))
    assert (design.source, design.repeated, design.notes, design.findings) == ("none", False, (), ())


@pytest.mark.parametrize(("people", "runs"), [(100, 24), (8, 30), (6, 2), (60, 2)])
def test_sequencing_runs_are_found_from_profiles(rng, people, runs):
    person = np.repeat(np.arange(people), runs)
    design = find_design(cohort_of(counts_of(rng, (person, 1.5), noise=0), person % 2))
    assert same_groups(design.groups, person)
    assert codes(design) == ["repeated-samples"]


def test_a_column_of_specimens_is_widened_to_their_donors(rng):
    stool = np.arange(160) // 2
    design = find_design(cohort_of(counts_of(rng, (PERSON, 1.5), (stool, 0.4), noise=0.1), ILL, tube=stool))
    assert same_groups(design.groups, PERSON)


def test_one_duplicate_is_grouped_without_a_finding(rng):
    person = np.append(np.arange(99), 0)
    design = find_design(cohort_of(counts_of(rng, (person, 1.5), noise=0.1), person % 2))
    assert same_groups(design.groups, person)
    assert not design.findings


def test_id_stems_count_only_when_profiles_agree(rng):
    ids = [f"P{person:02}.v{i % 4}" for i, person in enumerate(PERSON)]
    assert same_groups(
        find_design(cohort_of(counts_of(rng, (PERSON, 0.8), noise=1), ILL, ids)).groups, PERSON
    )
    assert not find_design(cohort_of(counts_of(rng, (np.arange(160), 1)), ILL, ids)).repeated


@pytest.mark.parametrize("subject", [None, "label", "donor"])
def test_a_label_that_is_the_subject_groups_nothing(rng, subject):
    assert not find_design(cohort_of(counts_of(rng, (PERSON, 1.5)), PERSON, donor=PERSON), subject).repeated


def test_body_sites_are_not_subjects(rng):
    site = np.arange(300) % 5
    design = find_design(cohort_of(counts_of(rng, (site, 1.5), noise=1), np.arange(300) % 2, where=site))
    assert not design.repeated


@pytest.mark.parametrize("features", [2, 3, 5, 8])
def test_few_features_do_not_make_repeats_widespread(rng, features):
    counts = counts_of(rng, (np.arange(200), 1), features=features)
    assert not find_design(cohort_of(counts, np.arange(200) % 2)).findings


def test_the_option_decides_and_missing_values_stand_alone(rng):
    cohort = cohort_of(counts_of(rng, (PERSON, 1.5)), ILL, who=[None] * 8 + list(PERSON[8:]))
    assert same_groups(find_design(cohort, "who").groups, [*range(100, 108), *PERSON[8:]])
    assert not find_design(cohort, "none").repeated
    with pytest.raises(InputError, match="'whom' for --subject"):
        find_design(cohort, "whom")


def test_large_sparse_tables_are_searched_in_blocks(rng, monkeypatch):
    monkeypatch.setattr(lookalikes, "WHOLE", 300)
    monkeypatch.setattr(lookalikes, "BLOCK", 300)
    person = rng.permutation(np.arange(1200) // 3)
    counts = counts_of(rng, (person, 3), features=3000, noise=0.1, depth=2000)
    assert same_groups(link_profiles(close(sparse.csr_array(counts))), person)


def test_identical_profiles_are_not_one_subject():
    assert len(set(link_profiles(np.full((20, 4), 0.25, np.float32)))) == 20


def test_studies_are_held_out_unasked_only_when_confounded(rng):
    study = np.arange(240) // 60
    uneven = (rng.random(240) < np.array([0.15, 0.3, 0.7, 0.85])[study]).astype(int)
    design = find_design(independent(uneven, study_name=study))
    assert (design.study_column, codes(design)) == ("study_name", ["study-confounded"])
    assert find_design(independent(uneven, study_name=study), study="none").studies is None
    assert find_design(independent(uneven, study_name=study, patient=np.arange(240) % 120)).studies is None
    design = find_design(independent(np.arange(240) % 2, study_name=study))
    assert (design.studies, codes(design)) == (None, ["study-column"])
    assert "--study study_name" in design.study_findings[0].message


def test_a_batch_is_noticed_when_it_shows_in_the_profiles(rng):
    batch, y = np.arange(240) // 60, np.arange(240) % 2
    assert not codes(find_design(independent(y, plate=batch)))
    for name in ("plate", "x"):
        design = find_design(cohort_of(counts_of(rng, (batch, 0.5), noise=1.5), y, **{name: batch}))
        assert codes(design) == ["study-column"]


def test_names_are_read_as_words():
    names = ["PatientID", "patient_age", "Study.Accession", "seq-run", "body_site", "country", "dosage"]
    assert list(map(kind_of, names)) == ["subject", "trait", "study", "batch", "other", "place", "other"]
