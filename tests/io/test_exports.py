"""Tables as instruments, pipelines and papers' supplements lay them out, with annotation beside the samples."""

import numpy as np
import pandas as pd
import pytest

from phenotax.api.inputs import read_cohort
from phenotax.errors import InputError
from phenotax.io.read import read_table

SAMPLES = ["A1", "A2", "B1", "B2"]
COMPOUNDS = ["alanine", "butyrate", "cholate", "serine", "taurine", "valine"]
AREAS = pd.DataFrame(
    (np.geomspace(1e3, 1e7, 6)[:, None] * np.random.default_rng(0).lognormal(0, 0.3, (6, 4))).round(1),
    columns=SAMPLES,
)
COUNTS = pd.DataFrame([[10, 0, 3, 1], [20, 5, 0, 7], [30, 6, 1, 0]], ["ASV1", "ASV2", "ASV3"], SAMPLES)
MASSES, TIMES = np.arange(6) + 100.5, np.arange(6) / 2 + 1


def text(about, values, tiers=()):
    """A table of annotation and then values, below rows that start in the last column of the annotation."""
    above = "".join("," * (len(about) - 1) + ",".join(row) + "\n" for row in tiers)
    return above + pd.concat([pd.DataFrame(about), values], axis=1).to_csv(index=False)


def test_mzmines_empty_columns_are_no_samples(write):
    about = {
        "row ID": range(6),
        "row m/z": MASSES,
        "row retention time": TIMES,
        "row CCS": "",
        "partners": "",
    }
    table = read_table(write(text(about, AREAS.add_suffix(".mzML Peak area").assign(**{"": ""}))))
    assert table.features[0] == "m/z 100.5, RT 1" and np.allclose(table.values, AREAS.T)


def test_ms_dials_averages_and_scores_are_no_samples(write):
    about = {"Alignment ID": range(6), "Average Mz": MASSES, "Metabolite name": COMPOUNDS, "Fill %": 0.5}
    about |= {"Dot product": range(80, 86), "MS/MS spectrum": "71.9:175 72.9:127"}
    values = pd.concat([AREAS, AREAS.set_axis(["a", "b"] * 2, axis=1) * 1.1], axis=1)
    tiers = [["Class", *"aabb", *["NA"] * 4], ["Batch ID", *"1111", "Average", "Average", "Stdev", "Stdev"]]
    table = read_table(write(text(about, values, tiers)))
    assert (list(table.samples), list(table.features)) == (SAMPLES, COMPOUNDS)
    assert table.sheet.cells["Class"].tolist() == list("aabb")


@pytest.mark.parametrize("headings", [["ill", "ill", "well", "well"], ["Peak Height"] * 4, [""] * 4])
@pytest.mark.parametrize("last", [{"HMDB": "HMDB0001"}, {"RT": TIMES}])
def test_the_ids_may_stand_in_a_row_above_the_header(write, headings, last):
    about = {"BIOCHEMICAL": COMPOUNDS, "SUB PATHWAY": "Amino acids", "RI": range(900, 906)} | last
    tiers = [["SAMPLE NAME", *SAMPLES], ["BOX", *"1122"]]
    table = read_table(write(text(about, AREAS.set_axis(headings, axis=1), tiers)))
    assert (list(table.samples), list(table.features)) == (SAMPLES, COMPOUNDS)
    assert table.kind.name == "intensities" and np.allclose(table.values, AREAS.T)


@pytest.mark.parametrize("endings", [("", " %"), ("_reads", "_relative_abundance"), (" TPM", " coverage")])
def test_one_measure_of_each_sample_is_read(write, endings):
    both = pd.concat(
        [COUNTS.add_suffix(endings[0]), (100 * COUNTS / COUNTS.sum()).add_suffix(endings[1])], axis=1
    )
    table = read_table(write(both.to_csv()))
    assert [sample[:2] for sample in table.samples] == SAMPLES
    assert np.allclose(table.relative_abundances(), (COUNTS / COUNTS.sum()).T)


def test_descriptions_may_repeat_beside_unique_ids(write):
    ids = ["GO:0001", "GO:0002", "GO:0003"]
    about = {"description": ["transport", "transport", "binding"], "GO": ids, "category": "process"}
    assert list(read_table(write(text(about, COUNTS.reset_index(drop=True)))).features) == ids


def test_megans_paths_give_their_genera(write):
    start = "NCBI;cellular organisms;Bacteria;Terrabacteria group;Firmicutes;Clostridia;Clostridiales;Lachnospiraceae;"
    names = ["NCBI;No hits;", f"{start}Blautia;", f"{start}Blautia;Blautia obeum;"]
    table = read_table(write(COUNTS.set_axis(names).to_csv(sep="\t", index_label="#Datasets")), rank="genus")
    assert (table.lineages[0][-1], table.values[:, 0].tolist()) == ("Blautia", [50, 11, 1, 7])


def test_a_workbook_brings_its_own_taxonomy(tmp_path):
    taxonomy = pd.DataFrame({"Phylum": "Bacillota", "Genus": ["Blautia", "Dorea", "Dorea"]}, COUNTS.index)
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        taxonomy.to_excel(book, sheet_name="Names", index_label="otu")
        COUNTS.to_excel(book, sheet_name="Reads", index_label="otu")
    assert read_table(path, rank="genus").values[0].tolist() == [10, 50]


def test_a_fault_is_named_on_the_sheet_that_has_the_samples(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        AREAS.set_axis([f"hit {n}" for n in range(4)], axis=1).to_excel(book, sheet_name="Hits")
        AREAS.set_axis(COMPOUNDS).astype(object).replace(AREAS.B1[2], "redo").to_excel(
            book, sheet_name="Peaks"
        )
    with pytest.raises(InputError, match=r"'Peaks'.*'cholate' in sample 'B1' is 'redo', not a number"):
        read_table(path, sample_hint=SAMPLES)


def test_a_taxonomy_is_no_table_of_one_sample(write):
    with pytest.raises(InputError, match="--taxonomy"):
        read_table(write("Feature ID\tTaxon\tConfidence\nASV1\td__Bacteria\t0.9\nASV2\td__Archaea\t0.7\n"))


@pytest.mark.parametrize("rows", ["A,ill,30\nB,well,41\n", "A,ill,30,2\nB,well,41,low\nC,ill,35,3\n"])
def test_a_sheet_that_is_given_as_the_table_is_pointed_to_its_option(write, rows):
    with pytest.raises(InputError, match="--metadata"):
        read_table(write("sample_id,status,age" + ",dose" * ("low" in rows) + "\n" + rows))


def test_a_row_of_units_is_passed_over_but_a_faulty_row_is_not(write):
    rows = "Sample,Taxon,Count\n,,-\nA,Blautia,{}\nA,Dorea,2\nB,Blautia,3\nB,Dorea,4\n"
    assert read_table(write(rows.format(1))).values.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(InputError, match=r"line 3: .* is 'about 1', not a number"):
        read_table(write(rows.format("about 1")))


def test_no_value_becomes_a_name(write):
    with pytest.raises(InputError, match="no column that names its rows"):
        read_table(write(AREAS.to_csv(index=False)))


@pytest.mark.parametrize("heading", ["Relative abundance (%)", "reads", "Count"])
def test_one_persons_file_is_named_after_the_file(write, heading):
    table = read_table(write(f"Genus,{heading}\nBlautia,60\nDorea,40\n", "Ada.csv"))
    assert (table.samples, table.features) == (("Ada",), ("Blautia", "Dorea"))


def test_only_some_ids_may_carry_a_suffix():
    sheet = pd.DataFrame({"sample_id": SAMPLES, "label": list("abab")})
    cohort = read_cohort(COUNTS.rename(columns={"B1": "B1_M", "B2": "B2_M"}), sheet, "label", {})
    assert len(cohort.y) == 4 and "the ending '_M'" in str(cohort.notices[0])


def test_the_profiles_that_humann_4_leaves_are_named_after_their_samples(write):
    path = write("#clade_name\trelative_abundance\nk__Bacteria\t100\n", "A1_1_metaphlan_profile.tsv")
    assert read_table(path).samples == ("A1",)


def test_emus_other_forms_of_its_profiles_are_no_further_samples(write):
    profile = (
        "tax_id\tabundance\tspecies\tgenus\n1\t0.6\tBlautia obeum\tBlautia\n2\t0.4\tDorea ammonia\tDorea\n"
    )
    for name in ("A1_rel-abundance", "A2_rel-abundance", "A1_rel-abundance-genus", "emu-combined-genus"):
        path = write(profile, f"emu/{name}.tsv")
    assert read_table(path.parent).samples == ("A1", "A2")
