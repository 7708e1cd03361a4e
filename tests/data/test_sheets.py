"""What a sheet's cells mean: its ID column, declared types, missing values and spellings."""

import numpy as np
import pandas as pd
import pytest

import phenotax
from phenotax.api.inputs import read_cohort
from phenotax.data.cells import missing_codes, one_spelling
from phenotax.data.metadata import align, encode
from phenotax.errors import InputError
from phenotax.io.sheets import read_metadata

AGES = [str(age) for age in range(21, 80, 3)]


@pytest.fixture
def cohort(write):
    """The cohort of a label with these cells, below any rows of QIIME 2's."""

    def read(cells, *directives, **options):
        samples = [f"s{i:02}" for i in range(len(cells))]
        rows = ["id\tlabel", *directives, *map("{}\t{}".format, samples, cells)]
        table = pd.DataFrame(np.ones((len(cells), 2)), index=samples, columns=["Otu1", "Otu2"])
        return read_cohort(table, write("\n".join(rows)), "label", options)

    return read


@pytest.mark.parametrize(
    ("heading", "first", "labels"),
    [("barcode", "ID", "baab"), ("barcode", "sample_id", "baab"), ("x", "sample_id", "aabb")],
)
def test_two_columns_of_ids_are_settled_by_the_tables_heading_or_their_own(write, heading, first, labels):
    table = write(f"{heading},Otu1,Otu2\n1,5,6\n2,7,8\n3,1,2\n4,3,4\n", "table.csv")
    found = read_cohort(table, write(f"{first},barcode,label\n1,2,a\n2,3,a\n3,4,b\n4,1,b\n"), "label", {})
    assert "".join(found.metadata["label"]) == labels
    assert "id-column" in [notice.code for notice in found.notices]


@pytest.mark.parametrize("last", ["1", "77"])
def test_a_bare_id_does_not_settle_two_columns_of_numbers(write, last):
    sheet = read_metadata(write(f"ID,barcode\n1,2\n2,3\n3,4\n4,5\n5,{last}\n"))
    with pytest.raises(InputError, match=r"'ID' and 'barcode' .* both hold the sample IDs"):
        align(sheet, list("12345"))


def test_columns_that_agree_or_repeat_are_no_rivals(write):
    sheet = read_metadata(write("ID,tube,score\n1,1,2\n2,2,1\n3,3,3\n4,4,4\n5,5,4\n6,6,2\n"))
    assert align(sheet, list("1234"))[0]["score"].tolist() == list("2134")


def test_a_declared_number_is_no_class_code(cohort):
    doses = list("0123" * 2)
    assert cohort(doses).target.classes == tuple("0123")
    assert cohort(doses, "#q2:types\tnumeric").target.classes == ()
    assert cohort(doses, "#q2:types\tnumeric", task="classification").target.classes == tuple("0123")
    assert cohort(list("0101"), "#q2:types\tnumeric").target.classes == ("0", "1")


@pytest.mark.parametrize(
    ("scheme", "classes"),
    [
        ("", {"EU", "AS"}),
        ("INSDC:missing", {"EU", "AS", "NA"}),
        ("blank", {"EU", "AS", "NA", "not provided"}),
        ("no-missing", {"EU", "AS", "NA", "not provided"}),
    ],
)
def test_each_scheme_for_missing_values(cohort, scheme, classes):
    found = cohort(["EU", "AS", "NA", "not provided"] * 2 + [""], f"#q2:missing\t{scheme}")
    assert (set(found.target.classes), len(found.y)) == (classes, 2 * len(classes))


def test_an_unknown_declaration_is_refused(cohort):
    with pytest.raises(InputError, match="#q2:types has 'number' for column 'label'"):
        cohort(list("abab"), "#q2:types\tnumber")


def test_the_words_taken_as_missing_are_shown(cohort):
    notes = cohort(["EU", "AS", "NA", "unknown", ""] * 2).notices
    assert (notes[0].key, len(notes[0]["samples"])) == ("left-out/no-label", 6)
    assert notes[0]["missing"]["words"] == ["NA", "unknown"]
    with pytest.raises(InputError, match=r"only one class.*'NA'.* counted as missing"):
        cohort(["EU", "NA"] * 2)


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ([*AGES, "999", "-9", "888", "-1", "9999.0"], {"999", "-9", "888", "-1", "9999.0"}),
        ([*AGES, "99", "88", "77"], set()),
        ([*"012345", "99", "-9"], {"99", "-9"}),
        ([*"012345", "-1"], set()),
        ([*"012345", "-4", "-9"], set()),
        (["12", "150", "420", "730", "999"], set()),
        ([*AGES, "640"], set()),
    ],
)
def test_a_code_is_known_by_its_digits_and_its_distance(cells, codes):
    assert missing_codes(cells) == codes


def test_a_code_is_not_used_as_an_age(cohort):
    found = cohort([*AGES, "999", "-9"])
    assert (found.y.min(), found.y.max()) == (21, 78)
    assert found.notices[0]["codes"] == "'-9', '999' in 'label'"
    assert cohort([*AGES, "999"], "#q2:missing\tblank").y.max() == 999


@pytest.mark.parametrize(
    ("counts", "kinds"),
    [
        ({"AA": 20, "Aa": 20, "aa": 1}, 3),
        ({"T/T": 5, "t/t": 5}, 2),
        ({"AaBb": 5, "aabb": 5, "AABB": 5, "wild": 9}, 4),
        ({"R": 9, "r": 9}, 2),
        ({"aB": 1, "Ab": 1, "cD": 1, "Cd": 1, "e": 1}, 5),
        ({"Control": 20, "control": 20, "CONTROL": 20}, 1),
        ({"CD": 9, "cd": 9, "UC": 9, "uc": 9, "HC": 9, "hc": 9}, 3),
        ({"M": 9, "m": 9, "F": 9, "f": 9}, 2),
        ({"CC": 9, "cc": 9, "CT": 9, "ct": 9}, 2),
        ({"AA": 30, "Aa": 1, "White": 30}, 2),
        ({"Yes": 30, "yES": 1, "No": 30, "nO": 1}, 2),
        ({"P1": 1, "p1": 1, "P2": 1, "p2": 1}, 2),
    ],
)
def test_case_is_a_slip_unless_it_carries_the_meaning(counts, kinds):
    cells = [cell for cell, count in counts.items() for _ in range(count)]
    assert len(set(one_spelling(cells).values())) == kinds


def test_genotypes_are_chosen_and_encoded_as_written(cohort):
    found = cohort(["AA", "Aa", "aa"] * 2, classes=["aa", "AA"], positive="aa")
    assert (found.target.classes, found.y.tolist()) == (("AA", "aa"), [0, 1, 0, 1])
    assert encode(pd.Series(["aa", "Aa", "aA", "wt"]), ["AA", "Aa", "aa", "WT"]).tolist() == [2, 1, -1, 3]


def test_a_saved_models_classes_are_not_merged_in_a_small_sheet(planted, tmp_path):
    table, _ = planted
    alleles = pd.Series(np.resize(["R", "r"], len(table)), index=table.index, name="allele")
    phenotax.train(table, alleles, "allele", model="ridge", report=False).model.save(tmp_path / "model")
    classes = phenotax.load(tmp_path / "model").classes
    few = align(read_metadata(alleles), list(table.index[:3]), classes)[0]["allele"]
    assert [classes[i] for i in encode(few, classes)] == ["R", "r", "R"]


def test_a_covariate_is_read_as_declared_and_without_its_codes(planted, write):
    table, metadata = planted
    rows = [
        f"{sample}\t{label}\t{i % 3 + 1}\t{30 + i % 40 if i else 999}"
        for i, (sample, label) in enumerate(zip(table.index, metadata["label"], strict=True))
    ]
    sheet = write("\n".join(["id\tlabel\tward\tage", "#q2:types\t\tcategorical\t", *rows]))
    options = {"covariate": ["ward", "age"], "keep_covariates": True, "model": "ridge", "report": False}
    model = phenotax.train(table, sheet, "label", **options).model
    new = pd.DataFrame({"ward": "2", "age": "45"}, index=table.index[:1])
    assert len(model.predict(table[:1], metadata=new)) == 1
    with pytest.raises(InputError, match="needs one of '1', '2', '3'"):
        model.predict(table[:1], metadata=new.assign(ward="2.5"))
    for code in ("999", "-9"):
        with pytest.raises(InputError, match="not a code for a missing one"):
            model.predict(table[:1], metadata=new.assign(age=code))


@pytest.mark.parametrize("slip", ["case.", "cas e", "Case,", "case\u200b"])
def test_a_label_mistyped_once_is_pointed_out(cohort, slip):
    cells = [slip, *["case", "control"] * 4]
    with pytest.raises(InputError, match=r"'case' for 4 samples.*1 sample: 's00'.* --relabel"):
        cohort(cells)
    assert cohort(cells, relabel=[f"{slip}=case"]).target.classes == ("control", "case")


def test_classes_that_differ_only_in_punctuation_get_a_note(cohort):
    assert cohort(["CD", "non-IBD", "non-IBD", "non IBD"] * 3).notices[0]["rule"] == "non IBD=non-IBD"
    assert not cohort(["HIV", "HIV-", "HIV+", "T1.5", "T15"] * 3).notices


@pytest.mark.parametrize(
    "top",
    [
        "Table S1: samples, diagnosis, sex, and age\nSample ID,group,sex,age",
        "Sample ID,group,Demographics,\n,,sex,age",
    ],
)
def test_a_supplements_header_is_found(write, top):
    sheet = read_metadata(write(f"{top}\ns1,ill,F,30\ns2,well,M,41\ns3,ill,M,52\n"))
    assert list(sheet.cells) == ["Sample ID", "group", "sex", "age"]
    assert list(sheet.cells["age"]) == ["30", "41", "52"]


def test_a_first_sample_with_no_id_is_no_tier_of_the_header(write):
    sheet = read_metadata(write("id,group,\n,ill,tube lost\ns2,well,\ns3,ill,\n"))
    assert list(sheet.cells["group"]) == ["ill", "well", "ill"]
