"""Plain tables as people save them, and objects in Python."""

import bz2
import gzip
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from phenotax.api.inputs import read_cohort
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.read import read_table

CLEAN = "feature\tSé1\tS2\nOtu1\t1200.5\t0\nOtu2\t12\t0.25\nOtu3\t1\t4000\n"
VALUES = {"Otu1": {"Sé1": 1200.5, "S2": 0}, "Otu2": {"Sé1": 12, "S2": 0.25}, "Otu3": {"Sé1": 1, "S2": 4000}}
SEMICOLONS = CLEAN.replace("\t", ";").replace(".", ",")
SAVED = {
    "comma": CLEAN.replace("\t", ","),
    "decimal comma": SEMICOLONS,
    "decimal comma and tabs": CLEAN.replace(".", ","),
    "thousands points": SEMICOLONS.replace("1200", "1.200").replace("4000", "4.000"),
    "thousands commas": CLEAN.replace("1200", "1,200").replace("4000", "4,000"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\xa0200"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "title": "Cohort A, counts\n\n" + CLEAN,
    "padded title": "Counts\t\t\nExported:\t2024\t\n" + CLEAN,
    "groups above": "\tcase\tcase\n" + CLEAN,
    "units below": CLEAN.replace("S2\n", "S2\n\treads\treads\n"),
    "empty rows": CLEAN.replace("\nOtu2", "\n\t\t\n \nOtu2") + "\t\t\n\n",
    "empty column": CLEAN.replace("\n", "\t\n"),
    "totals": CLEAN + "Total\t1213.5\t4000.25\n",
    "nameless totals": CLEAN + "\t1213.5\t4000.25\n",
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "separate accent": CLEAN.replace("é", "e\u0301"),
    "write.table": '"Sé1" "S2"\n"Otu1" 1200.5 0\n"Otu2" 12 0.25\n"Otu3" 1 4000\n',
    "short header": CLEAN.removeprefix("feature\t"),
    "row numbers": '"","otu","Sé1","S2"\n"1","Otu1",1200.5,0\n"2","Otu2",12,0.25\n"3","Otu3",1,4000\n',
    "transposed": '"",Otu1,Otu2,Otu3\nSé1,1200.5,12,1\nS2,0,0.25,4000\n',
    "names last": "S2,Sé1,feature\n0,1200.5,Otu1\n0.25,12,Otu2\n4000,1,Otu3\n",
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(write, way):
    assert read_table(write(SAVED[way])).to_frame().to_dict() == VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["à", "ÅÄÖ", "niño €", "Crohn’s", "Größe"])
def test_accents_survive(write, name, encoding):
    assert read_table(write(f"feature\t{name}\nOtu1\t1\n".encode(encoding))).samples == (name,)


def test_a_workbook_is_read_past_its_cover_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About this study": []}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame(VALUES).to_excel(book, sheet_name="Counts", startrow=2, startcol=1)
    assert read_table(tmp_path / "book.xlsx").to_frame().to_dict() == VALUES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("12\t", "-12\t"), r"'Otu2' in sample 'Sé1' is negative \(-12\)"),
        (CLEAN.replace("12\t", "\t"), "line 3: the value of 'Otu2' in sample 'Sé1' is missing"),
        (CLEAN.replace("12\t", "NaN\t"), r"line 3: .* is missing \('NaN'\)"),
        (CLEAN.replace("12\t", "inf\t"), "line 3: .* is 'inf', not a number"),
        (CLEAN.replace("1200.5\t0", "NA\tNA"), r"line 2: .* is missing \('NA'\)"),
        ("taxon\tS1\nOtu1\tNA\nOtu2\t3\n", r"line 2: .* is missing \('NA'\)"),
        (CLEAN.replace("\t4000", ""), "line 4: the row 'Otu3' has 2 cells where 3"),
        (CLEAN.replace("0.25", "0.25\t7"), "line 3: the row 'Otu2' has 4 cells"),
        (CLEAN.replace("Sé1", "S2"), "duplicate sample IDs: 'S2'"),
        (CLEAN.replace("Otu1", "Otu2"), "duplicate feature names: 'Otu2'"),
        ("feature\tA\tB\nOtu1\t1,234\t56\n", "'1,234', which may be a decimal or thousands"),
        ("feature;A;B\nOtu1;1.234;56\n", "'1.234', which may be a decimal or thousands"),
        ("id\tlabel\nS1\tcase\nS2\tcontrol\n", "--metadata"),
        ("@read1\nACGT\n+\nIIII\n", "holds sequences"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged or cut short"),
        ("", "holds no taxa"),
    ],
)
def test_bad_tables_are_refused_with_the_place(write, text, message):
    with pytest.raises(InputError, match=f"table.tsv.*{message}"):
        read_table(write(text))


def test_ids_stay_text(write):
    table = read_table(write("#OTU ID\t001\t1.10\t12345678901234567890\n007\t1\t2\t3\n7\t4\t5\t6\n"))
    assert table.samples == ("001", "1.10", "12345678901234567890")
    assert table.features == ("007", "7")


def test_a_hash_matters_only_at_the_start_of_a_line(write):
    text = "# Made by hand\n#OTU ID\tA\ttaxonomy\n# a comment\nOtu1\t5\tD_0__Bacteria;D_1__clone #12\n"
    assert read_table(write(text)).lineages == (("Bacteria", "clone #12"),)


def test_large_counts_stay_exact(write):
    assert read_table(write("feature\tA\nOtu1\t16777217\n")).values[0, 0].item() == 16_777_217


def test_orientation_comes_from_the_option_then_the_hints(write):
    path = write("name\ta\tb\nx\t1\t2\ny\t3\t4\n")
    with pytest.raises(InputError, match=r"Nothing in .* shows whether .* Add --samples-in rows"):
        read_table(path)
    assert read_table(path, sample_hint={"x", "y", "case"}).samples == ("x", "y")
    assert read_table(path, feature_hint=["a", "b"]).samples == ("x", "y")
    assert read_table(path, sample_hint={"x", "y"}, samples_in="columns").samples == ("a", "b")


def test_metadata_beside_lineages_is_no_feature(write):
    text = "index,k__A;p__B,k__A;p__C,k__A;__,site,age\nS1,1,2,3,gut,40\nS2,4,5,6,skin,50\n"
    table = read_table(write(text))
    assert table.features == ("k__A;p__B", "k__A;p__C", "k__A;__")
    assert table.sheet.cells.to_numpy().tolist() == [["S1", "gut", "40"], ["S2", "skin", "50"]]


def test_rank_columns_give_lineages(write):
    text = "Phylum,Genus,S1,S2\nFirmicutes,Blautia,1,2\nFirmicutes,Blautia,3,4\nFirmicutes,NA,1,2\n"
    table = read_table(write(text))
    assert table.lineages == (("", "Firmicutes", "", "", "", "Blautia"), ("", "Firmicutes"))
    assert table.values.tolist() == [[4, 1], [6, 2]]


@pytest.mark.parametrize(
    "taxonomy",
    [
        "Feature ID\tTaxon\tConfidence\nOtu1\tk__Bacteria; p__Firmicutes; c__\t0.9\nOtu2\tUnassigned\t0.3\n",
        "Otu1\tD_0__Bacteria;D_1__Firmicutes\nOtu9\tD_0__Archaea\n",
        'OTU\tSize\tTaxonomy\nOtu1\t9\t"Bacteria(100);Firmicutes(99);Firmicutes_unclassified(99);"\n',
        '"","Kingdom","Phylum","Class"\n"Otu1","Bacteria","Firmicutes",NA\n"Otu2",NA,NA,NA\n',
    ],
)
def test_taxonomy_files(write, taxonomy):
    table = read_table(write(CLEAN), taxonomy=write(taxonomy, "taxonomy.txt"))
    assert table.lineages == (("Bacteria", "Firmicutes"), (), ())


def test_a_taxonomy_of_other_features_is_refused(write):
    with pytest.raises(InputError, match=r"No feature .* is in the taxonomy"):
        read_table(write(CLEAN), taxonomy={"ASV1": "k__Bacteria"})


def test_objects_in_python():
    import biom

    frame = pd.DataFrame(VALUES)
    matrix = sparse.csr_matrix(frame.to_numpy())
    names = {"samples": list(frame.index), "features": list(frame.columns)}
    annotated = SimpleNamespace(X=matrix, obs_names=frame.index, var_names=frame.columns)
    dense = [read_table(frame), read_table(frame.T), read_table(frame.reset_index())]
    dense += [read_table(frame.to_numpy().T, samples_in="columns", **names)]
    thin = [read_table(matrix, **names), read_table(annotated)]
    thin += [read_table(biom.Table(matrix.T, frame.columns, frame.index))]
    assert all(table.to_frame().to_dict() == VALUES for table in dense + thin)
    assert all(sparse.issparse(table.values) for table in thin)


def test_bad_objects_name_the_cell():
    with pytest.raises(InputError, match="'feature1' in sample '1' is negative"):
        read_table(sparse.csr_array(np.array([[1, 0], [0, -2]])))
    with pytest.raises(InputError, match="'b' in sample 'S1' is missing"):
        read_table(pd.DataFrame({"a": [1], "b": [None]}, index=["S1"]))
    with pytest.raises(InputError, match="'Otu2' in sample '1' is '>10', not a number"):
        read_table(pd.DataFrame({"Otu1": [1, 2], "Otu2": [3, ">10"]}))


@pytest.mark.parametrize("what", ["samples", "features", "values", "bytes"])
def test_limits_are_stated_in_the_refusal(write, monkeypatch, what):
    monkeypatch.setitem(limits.LIMITS, what, 1)
    with pytest.raises(InputError, match=f"limit of 1 {what}"):
        read_table(write(gzip.compress(CLEAN.encode())))


def test_a_file_that_unpacks_without_end_is_refused(write):
    with pytest.raises(InputError, match="times its packed size"):
        read_table(write(gzip.compress(b"0" * 10_000_000) * 30))


def test_tables_merge_by_name_unless_their_otus_were_numbered_separately(write):
    text = "#OTU ID\t{}\ttaxonomy\nOtu1\t5\tk__Bacteria;g__{}\n"
    first = write(text.format("a", "Blautia"), "a.tsv")
    assert read_table([first, write(text.format("b", "Blautia"))]).values.tolist() == [[5], [5]]
    with pytest.raises(InputError, match="numbered separately"):
        read_table([first, write(text.format("b", "Dorea"))])


@pytest.mark.parametrize(
    "text",
    [
        "index,k__A;p__B,k__A;p__C,age,days,dose\nS1,1,2,40,,-1\nS2,3,4,50,7,0\n",
        "#NAME,S1,S2\n#CLASS,0,1\nk__A;p__B,1,3\nk__A;p__C,2,4\n",
        "sampleID,S1,S2\ndisease,n,t2d\nbmi,22,nd\nk__A;p__B,1,3\nk__A;p__C,2,4\n",
        "taxon,S1,S2,Mean,Total reads\nk__A;p__B,1,3,2,4\nk__A;p__C,2,4,3,6\ntotal_reads,3,7,5,10\n",
        "taxon,S1,S2\nk__A;p__B,1,3\nk__A;p__C,2,4\n,,\nRarefied by hand,,\n",
        "S1,S2,taxon\n1,3,k__A;p__B\n2,4,k__A;p__C\n",
        "OTU,Length,S1,S2,Rank1,Rank2\nOtu1,253,1,3,k__A,p__B\nOtu2,250,2,4,k__A,p__C\n",
        "#mOTU\tconsensus_taxonomy\tS1\tS2\nref_1\tk__A|p__B\t1\t3\nref_2\tk__A|p__C\t2\t4\n",
    ],
)
def test_only_abundances_are_read(write, text):
    table = read_table(write(text))
    assert (table.samples, table.lineages) == (("S1", "S2"), (("A", "B"), ("A", "C")))
    assert table.values.tolist() == [[1, 2], [3, 4]]


def test_one_workbook_can_hold_every_input(tmp_path):
    sheets = {
        "About": {"Column": ["label", "year"], "Meaning": ["The day of sampling", 2020]},
        "Samples": {
            "sample": [101, 102],
            "label": pd.to_datetime(["2020-01-01", "2020-06-01"]),
            "age": [30, 40],
        },
        "Taxonomy": {"ASV": ["ASV1", "ASV2"], "Kingdom": ["A", "A"], "Phylum": ["B", "C"]},
        "Counts": {"ASV": ["ASV1", "ASV2"], 101: [1, 2], 102: [3, 4]},
    }
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
    cohort = read_cohort(path, path, "label", {"taxonomy": path})
    assert (cohort.table.values.tolist(), cohort.table.lineages) == (
        [[1, 2], [3, 4]],
        (("A", "B"), ("A", "C")),
    )
    assert cohort.target.classes == ("2020-01-01", "2020-06-01")


@pytest.mark.parametrize(
    "text", [",SampleID,Otu1,Otu2\n1,101,1,2\n2,102,3,4\n", "Patient,Otu1,Otu2,kit\n101,1,2,x\n102,3,4,y\n"]
)
def test_numeric_sample_ids_are_no_feature(write, text):
    table = read_table(write(text))
    assert (table.samples, table.features) == (("101", "102"), ("Otu1", "Otu2"))


def test_a_sample_may_be_called_sample(write):
    assert read_table(write("name,sample\nBlautia,1\nPrevotella,2\n")).features == ("Blautia", "Prevotella")
