"""Metadata sheets, sample IDs and labels."""

import numpy as np
import pandas as pd
import pytest

import phenotax
from phenotax.api.inputs import read_cohort
from phenotax.data.metadata import align, encode, numbers
from phenotax.errors import InputError
from phenotax.io.sheets import read_metadata

SHEET = "sample\tlabel\tage\nS1\tsévère\t40.5\nS2\tcontrol\t\nS3\tsévère\t61\n"


def profiles(samples):
    counts = np.arange(1, 2 * len(samples) + 1).reshape(-1, 2)
    return pd.DataFrame(counts, index=list(samples), columns=["Otu2", "Otu1"])


def cohort_of(values, **options):
    samples = [f"S{i:02}" for i in range(len(values))]
    return read_cohort(profiles(samples), pd.DataFrame({"id": samples, "label": values}), "label", options)


def joined(samples, ids):
    """Each sample's ID in the metadata, and the notes."""
    frame, notes = align(read_metadata(pd.DataFrame({"id": ids, "was": [f"<{x}>" for x in ids]})), samples)
    return [was[1:-1] for was in frame["was"]], notes


@pytest.mark.parametrize(
    "text",
    [
        SHEET.replace("\t", ";").replace(".", ",").encode("cp1252"),
        SHEET.replace("\n", "\r").encode("utf-8-sig"),
        SHEET.encode("utf-16"),
        "Patients, 2024\n\n" + SHEET + "\t\t\n",
        "\tclinical\tclinical\n" + SHEET,
        SHEET.removeprefix("sample\t"),
        "# A comment\n"
        + SHEET.replace("sample", "#SampleID").replace("age\n", "age\n#q2:types\tcategorical\tnumeric\n"),
        'label,age,note,tube\nsévère ,40.5,"two\nlines",S1\ncontrol,NA,5" tube,S2\nSévère,61,,S3\n',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(write, text):
    cohort = read_cohort(profiles(["S3", "S1", "S2"]), write(text), " Label", {})
    assert (cohort.target.classes, cohort.y.tolist()) == (("control", "sévère"), [1, 0, 1])
    np.testing.assert_equal(numbers(cohort.metadata["age"]), [40.5, np.nan, 61])
    assert "no-profile" not in [notice.code for notice in cohort.notices]


def test_order_changes_nothing(write):
    ids = [str(10**17 + i) for i in range(6)]  # Alike once they are floats
    table, sheet = profiles(ids), pd.DataFrame({"label": list("aabbab"), "id": ids})
    one = read_cohort(write(table.T.to_csv(), "t.csv"), write(sheet.to_csv(), "m.csv"), "label", {})
    other = read_cohort(table.iloc[::-1, ::-1], sheet.sample(frac=1, random_state=0), "label", {})
    assert one.table.to_frame().to_dict("split") == other.table.to_frame().to_dict("split")
    assert one.y.tolist() == other.y.tolist() == [0, 0, 1, 1, 0, 1]


@pytest.mark.parametrize(
    ("samples", "ids", "cause"),
    [
        (["001", "010"], ["1", "10"], "leading zeros"),
        (["A.1", "X7b"], ["A-1", "7b"], "R's changes"),
        (["a_profile", "b.kraken2.report.txt"], ["a", "b"], "file endings"),
        (["a_run3-db", "b_run3-db"], ["a", "b"], "'_run3-db'"),
        (["s_1", "s_2"], ["S-1", "S-2"], "case"),
    ],
)
def test_ids_are_repaired_and_the_repair_is_named(samples, ids, cause):
    found, notes = joined(samples, ids[::-1])
    assert found == ids
    assert any(cause in note.values.get("cause", "") for note in notes)


def test_an_ambiguous_repair_is_not_made():
    found, notes = joined(["A.1", "B"], ["A-1", "A 1", "B"])
    assert found == ["B"]
    assert (notes[0].code, notes[0]["cause"]) == ("ids-ambiguous", "R's changes to names")
    with pytest.raises(InputError, match="leading zeros"):
        joined(["01", "001"], ["1", "2"])


def test_no_match_shows_both_sides():
    with pytest.raises(InputError, match=r"2 samples \('a', 'b'\).*3 rows \('x', 'y', 'z'\)"):
        joined(["a", "b"], ["x", "y", "z"])


def test_duplicate_ids_are_refused():
    with pytest.raises(InputError, match="duplicate sample IDs in column 'id': 'a'"):
        joined(["a", "b"], ["a", "b", "a"])


def test_row_numbers_are_not_taken_for_numeric_ids(write):
    sheet = read_metadata(write('"",tube,label\n1,3,c\n2,1,a\n3,2,b\n4,9,d\n'))
    assert align(sheet, ["1", "2", "3", "4"])[0]["label"].tolist() == ["a", "b", "c"]
    with pytest.raises(InputError, match="both hold the sample IDs"):
        align(read_metadata(write("tube,partner\n1,2\n2,1\n")), ["1", "2"])


def test_samples_left_out_are_counted_and_named():
    table = profiles(list("abcdef"))
    table.loc["c"] = 0
    sheet = pd.Series(
        ["None", "mild", "mild", "not collected", "none ", "x"], index=list("abcdez"), name="pain"
    )
    cohort = read_cohort(table, sheet, "pain", {})
    assert (cohort.table.samples, cohort.target.classes) == (("a", "b", "e"), ("none", "mild"))
    for reason in ("no row in the metadata: 'f'", "no reads: 'c'", "no label: 'd'", "no profile: 'z'"):
        assert any(f"1 sample with {reason}" in str(notice) for notice in cohort.notices)


@pytest.mark.parametrize(
    "classes",
    [
        ("healthy", "CRC"),
        ("no", "CD"),
        ("Neg", "HIV"),
        ("nonIBD", "IBD"),
        ("-", "+"),
        ("0", "1"),
        ("2", "10"),
        ("N", "CD"),
        ("NObact", "bact"),
        ("NOabscess", "abscess"),
        ("tumour-free", "tumour"),
        ("without polyps", "with polyps"),
        ("UC_noPSC", "UC_PSC"),
        ("unvaccinated", "vaccinated"),
        ("seronegative", "seropositive"),
        ("HPV-", "HPV+"),
        ("healthy", "unhealthy"),
        ("healthy", "non-responder"),
        ("non-IBD", "CD"),
        ("lean", "nonalcoholic steatohepatitis"),
        ("adenoma", "nodule"),
    ],
)
def test_the_positive_class_is_second(classes):
    assert cohort_of([*classes[::-1]] * 2).target.classes == classes


def test_the_user_picks_classes():
    cohort = cohort_of(["a", "b", "c"] * 2, classes=["C", "a"], positive="c")
    assert (cohort.target.classes, cohort.y.tolist()) == (("a", "c"), [0, 1, 0, 1])


def test_numbers_are_told_from_codes(write):
    assert cohort_of([1.0, 2.0, 3.0] * 3).target.classes == ("1", "2", "3")
    assert cohort_of([1, 2, 3] * 3, task="regression").target.classes == ()
    ages = cohort_of([31, 45, 52, 67] * 2)
    assert (ages.target.classes, ages.y[1]) == ((), 45)
    assert ages.notices[0].key == "label-numbers/amounts"
    assert cohort_of([31, 45, 52, 67] * 2, task="classification").target.classes == (
        "31",
        "45",
        "52",
        "67",
    )
    declared = "id\tsite\n#q2:types\tcategorical\n" + "".join(f"S{i}\t{i % 4 * 20}\n" for i in range(8))
    assert (
        len(read_cohort(profiles([f"S{i}" for i in range(8)]), write(declared), "site", {}).target.classes)
        == 4
    )


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["a", "A", "NA"], {}, "only one class"),
        (["", "NA"], {}, "empty for every sample"),
        (list("abcdef"), {}, "too many"),
        ([*range(20, 40), "<5"], {}, "sample 'S20' has '<5'"),
        (list("abab"), {"task": "regression"}, "should hold numbers"),
        (list("abab"), {"positive": "c"}, "no class 'c' for --positive. It has 'a', 'b'"),
        (list("abcabc"), {"positive": "c"}, "--classes"),
    ],
)
def test_bad_labels(values, options, message):
    with pytest.raises(InputError, match=message):
        cohort_of(values, **options)


def test_a_missing_column_lists_the_others(write):
    with pytest.raises(InputError, match=r"table\.tsv has no column 'disease' for --label.*'label', 'age'"):
        read_cohort(profiles(["S1", "S2"]), write(SHEET), "disease", {})


def test_a_label_among_the_features_cannot_leak(write):
    path = write("id,Otu1,Otu2,Otu3,age,sick\nS1,1,2,3,40,0\nS2,4,5,6,50,1\n")
    cohort = read_cohort(path, path, "sick", {})
    assert (cohort.table.features, sorted(cohort.metadata)) == (("Otu1", "Otu2", "Otu3"), ["age", "sick"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["1,5", None], [1.5, np.nan]), (["12,345", "987"], [12345, 987]), (["1", "two"], None), ([None], None)],
)
def test_numbers(cells, expected):
    np.testing.assert_equal(numbers(pd.Series(cells, dtype=object)), expected)


def test_labels_are_encoded_against_saved_classes():
    assert encode(pd.Series(["CASE", None, "other", "control"]), ["control", "case"]).tolist() == [
        1,
        -1,
        -1,
        0,
    ]
    assert encode(pd.Series(["1.0", "0"]), ["0", "1"]).tolist() == [1, 0]


def test_a_sheet_with_a_column_for_each_sample(write):
    cohort = read_cohort(
        profiles("abc"), write("id,c,b,a\nBody-Site,gut,skin,skin\nage,1,2,3\n"), "body site", {}
    )
    assert (cohort.target.label, cohort.y.tolist()) == ("Body-Site", [1, 1, 0])


def test_samples_named_after_their_reads():
    samples = ["reads/A1.fastq.gz", "A2_S7_L001_R1_001.fastq.gz", "12/3"]
    assert joined(samples, ["3", "A2", "A1"])[0] == ["A1", "A2"]


def test_a_mark_between_letters_and_a_number_may_be_left_out():
    assert joined(["JH12", "JH13", "112"], ["JH-12", "JH_13", "1-12"])[0] == ["JH-12", "JH_13"]


@pytest.mark.parametrize(("heading", "classes"), [("Nugent score", 0), ("age (years)", 0), ("age_group", 4)])
def test_a_heading_tells_small_amounts_from_codes(heading, classes):
    sheet = pd.DataFrame({"id": list("abcdefgh"), heading: [1, 2, 3, 4] * 2})
    assert len(read_cohort(profiles("abcdefgh"), sheet, heading, {}).target.classes) == classes


def test_more_words_for_missing_and_for_controls():
    cohort = cohort_of(["NC", "CRC", "not known", "Unspecified", "--", "-999"])
    assert (cohort.target.classes, len(cohort.y)) == (("NC", "CRC"), 2)


def test_a_bare_matrix_is_not_paired_with_ids_that_happen_to_be_numbers(planted):
    frame, metadata = planted
    from_one = metadata.assign(sample_id=range(1, len(frame) + 1))
    with pytest.raises(InputError, match=r"no sample names.*saveRDS"):
        phenotax.train(frame.to_numpy(), from_one, "label")
    by_position = phenotax.train(frame.to_numpy(), metadata["label"][5:], "label", report=False, repeats=1)
    assert by_position.metrics["samples"] == len(frame) - 5
