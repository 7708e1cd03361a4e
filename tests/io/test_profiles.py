"""Each profiler's files, alone and in folders."""

import json
import zipfile

import biom
import h5py
import numpy as np
import pytest

from phenotax.errors import InputError
from phenotax.io.describe import describe
from phenotax.io.read import read_table
from phenotax.taxa.names import short_name

TREE = [
    (50, 50, "U", 0, "unclassified"),
    (100, 0, "R", 1, "root"),
    (60, 0, "D", 2, "  Bacteria"),
    (60, 0, "P", 1239, "    Firmicutes"),
    (60, 10, "G", 1386, "      Bacillus"),
    (50, 0, "S", 1423, "        Bacillus subtilis"),
    (50, 50, "S1", 224308, "          Bacillus subtilis 168"),
    (40, 0, "D", 2759, "  Eukaryota"),
    (40, 0, "K", 33208, "    Metazoa"),
    (5, 0, "P", 6656, "      Arthropoda"),
    (5, 5, "G", 55087, "        Bacillus"),
    (35, 0, "P", 7711, "      Chordata"),
    (35, 0, "G", 9605, "        Homo"),
    (35, 35, "S", 9606, "          Homo sapiens"),
]
KRAKEN = "".join("  0.00\t" + "\t".join(map(str, row)) + "\n" for row in TREE)
METAPHLAN = """#mpa_vOct22
#SampleID\tMetaphlan_Analysis
#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species
UNCLASSIFIED\t-1\t20.0\t
k__Bacteria\t2\t80.0\t
k__Bacteria|g__Blautia\t2|5\t80.0\t
k__Bacteria|g__Blautia|s__Blautia_obeum\t2|5|7\t60.0\tk__Bacteria|g__Blautia|s__Blautia_sp
k__Bacteria|g__Blautia|s__Blautia_SGB1\t2|5|7\t20.0\t
k__Bacteria|g__Blautia|s__Blautia_obeum|t__SGB2\t2|5|7|\t60.0\t
"""
BRACKEN = (
    "name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned_reads\tadded_reads\tnew_est_reads\tfraction_total_reads\n"
    "Bacillus\t1386\tG\t5\t4\t9\t0.6\nBacillus\t55087\tG\t1\t1\t2\t0.1\nHomo\t9605\tG\t4\t0\t4\t0.3\n"
)


def named(table, row=0):
    return [
        (short_name(feature, lineage), value)
        for feature, lineage, value in zip(
            table.features, table.lineages, table.to_frame().iloc[row], strict=True
        )
    ]


def test_kraken_uses_clade_reads_at_one_rank(write):
    path = write(KRAKEN, "S1.kraken2.report.txt")
    assert read_table(path).samples == ("S1",)
    assert named(read_table(path)) == [("Bacillus subtilis", 50)]
    assert named(read_table(path, rank="genus")) == [("Bacillus (genus)", 60), ("Bacillus (genus)", 5)]
    assert named(read_table(path, rank="strain")) == [("Bacillus subtilis 168", 50)]


def test_host_reads_are_in_no_feature_at_any_rank(write):
    path = write(KRAKEN)
    assert named(read_table(path, rank="domain")) == [("Bacteria (domain)", 60), ("Eukaryota (domain)", 5)]
    assert 35 not in read_table(path, rank="all").values
    assert "'Homo sapiens'" in " ".join(map(str, read_table(path).notes))
    assert ("Homo sapiens", 35) in named(read_table(path, keep_host=True))


def test_kraken_with_minimizer_columns(write):
    text = "".join("\t".join(map(str, [0.5, *row[:2], 7, 8, *row[2:]])) + "\n" for row in TREE)
    assert named(read_table(write(text))) == [("Bacillus subtilis", 50)]


@pytest.mark.parametrize(
    "recode", [{"D": "R2"}, {"D": ""}, dict.fromkeys(["D", "P", "G", "S", "S1", "K"], "")]
)
def test_kraken_lineages_come_from_the_indentation(write, recode):
    text = "".join(f"0\t{a}\t{b}\t{recode.get(code, code)}\t{c}\t{name}\n" for a, b, code, c, name in TREE)
    assert read_table(write(text)).lineages == (
        ("Bacteria", "Firmicutes", "", "", "", "Bacillus", "Bacillus subtilis"),
    )


def test_per_read_output_asks_for_the_report(write):
    with pytest.raises(InputError, match="--report"):
        read_table(write("C\tread1\t1423\t150|150\t1423:116 |:| 0:116\nU\tread2\t0\t150\t0:116\n"))


def test_combined_kraken_reports(write):
    text = "#Number of Samples: 2\n#S1\truns/a.txt\n#S2\tb.txt\n"
    text += "#perc\ttot_all\ttot_lvl\tS1_all\tS1_lvl\tS2_all\tS2_lvl\tlvl_type\ttaxid\tname\n"
    text += "".join(
        f"0\t9\t9\t{a}\t{b}\t{2 * a}\t{2 * b}\t{code}\t{c}\t{name}\n" for a, b, code, c, name in TREE
    )
    table = read_table(write(text))
    assert (table.samples, table.values.tolist()) == (("a.txt", "b.txt"), [[50], [100]])


def test_a_renamed_taxid_is_one_feature_and_a_reused_one_is_two(write):
    first = write(KRAKEN, "a.txt")
    renamed = write(KRAKEN.replace("Bacillus", "Neobacillus"), "b.txt")
    other = write(KRAKEN.replace("Bacillus", "Blautia").replace("subtilis", "obeum"), "c.txt")
    assert read_table([first, renamed]).values.tolist() == [[50], [50]]
    assert read_table([first, other]).values.tolist() == [[50, 0], [0, 50]]


def test_bracken_keys_on_the_taxid(write):
    table = read_table(write(BRACKEN))
    assert (table.rank, table.values.tolist()) == ("genus", [[9, 2]])
    combined = (
        "name\ttaxonomy_id\ttaxonomy_lvl\ta_num\ta_frac\tb_num\tb_frac\nBlautia obeum\t4\tS\t3\t1\t5\t1\n"
    )
    table = read_table(write(combined), rank="genus")
    assert (table.samples, named(table, 1)) == (("a", "b"), [("Blautia (genus)", 5)])


def test_metaphlan_keys_on_the_clade_and_counts_species_once(write):
    table = read_table(write(METAPHLAN, "S1_profile.txt"))
    assert (table.samples, table.unit) == (("S1",), "percent")
    assert named(table) == [("Blautia obeum", 60), ("Blautia SGB1", 20)]


def test_the_unclassified_row_changes_no_share(write):
    without = METAPHLAN.replace("UNCLASSIFIED\t-1\t20.0\t\n", "")
    without = without.replace("80.0", "100").replace("60.0", "75").replace("20.0", "25")
    shares = read_table([write(METAPHLAN, "a.txt"), write(without, "b.txt")]).relative_abundances()
    assert shares.tolist() == [[0.75, 0.25]] * 2


@pytest.mark.parametrize(
    ("text", "name", "samples", "expected"),
    [
        (
            "ID\ta\tb\n#SampleID\tMetaphlan2_Analysis\tMetaphlan2_Analysis\nk__A\t100\t100\nk__A|s__B_cus\t100\t90\n",
            "MetaPhlAn",
            ("a", "b"),
            [("B cus", 100)],
        ),
        (
            "d_Bacteria\t9\nd_Bacteria|g_Blautia\t7\n",
            "Kraken mpa-style",
            ("table",),
            [("Blautia (genus)", 7)],
        ),
        (
            "#SampleID\treads/x.fq.gz\nclade_name\trelative_abundance\tsequence_abundance\tANI\n"
            "d__Bacteria\t90\t80\tNA\nd__Bacteria|s__Blautia_A obeum\t90\t80\tNA\nNO_TAXONOMY\t10\t20\tNA\n",
            "sylph-tax",
            ("x",),
            [("Blautia_A obeum", 90)],
        ),
        (
            "# git tag\n# call: motus\n#consensus_taxonomy\tNCBI_tax_id\tunnamed sample\n"
            "Prevotella copri [ref_mOTU_v3_1]\t165179\t30\nunassigned\tNA\t17\n",
            "mOTUs",
            ("table",),
            [("Prevotella copri ref_mOTU_v3_1", 30)],
        ),
        (
            "# Pathway\ta_Abundance\nUNMAPPED\t9\nPWY-1: x\t5.5\nPWY-1: x|g__A.s__A_b\t2\nPWY-1: x|unclassified\t1\n",
            "HUMAnN pathways",
            ("a_Abundance",),
            [("PWY-1: x", 5.5)],
        ),
        (
            "label\tGroup\tnumOtus\tOtu1\tOtu2\nunique\t01\t2\t3\t4\n0.03\t01\t1\t7\n",
            "mothur shared",
            ("01",),
            [("Otu1", 3), ("Otu2", 4)],
        ),
    ],
)
def test_other_profilers(write, text, name, samples, expected):
    table = read_table(write(text))
    assert (table.format, table.samples, named(table)) == (name, samples, expected)


def test_taxpasta_asks_what_its_numbers_mean(write):
    path = write(
        "taxonomy_id\tname\trank\tlineage\ta\n0\t\t\t\t9\n5\tBlautia\tgenus\tBlautia\t3000000\n"
        "7\tBlautia obeum\tspecies\tBlautia;Blautia obeum\t2000000\n"
    )
    with pytest.raises(InputError, match="--profiler"):
        read_table(path)
    assert named(read_table(path, profiler="kraken2", rank="genus")) == [("Blautia (genus)", 5_000_000)]
    assert named(read_table(path, profiler="metaphlan", rank="genus")) == [("Blautia (genus)", 3)]
    long = write("taxonomy_id\tcount\tsample\n7\t1\ta\n9606\t5\ta\n8\t2\tb\n")
    assert read_table(long, profiler="bracken").values.tolist() == [[1, 0], [0, 2]]


@pytest.mark.parametrize("taxonomy", [["k__Bacteria", "p__Firmicutes", ""], "k__Bacteria; p__Firmicutes"])
@pytest.mark.parametrize(("kind", "data"), [("dense", [[0, 0, 2]]), ("sparse", [[0, 2, 2]])])
def test_biom_json(write, taxonomy, kind, data):
    rows, columns = [{"id": 1, "metadata": {"taxonomy": taxonomy}}], [{"id": name} for name in "abc"]
    table = read_table(
        write(json.dumps({"matrix_type": kind, "rows": rows, "columns": columns, "data": data}))
    )
    assert table.values.toarray().tolist() == [[0], [0], [2]]
    assert table.lineages == (("Bacteria", "Firmicutes"),)


def test_an_artifact_is_known_by_its_top_metadata(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.qza", "w") as archive:
        archive.writestr("u/provenance/metadata.yaml", "type: FeatureTable[Frequency]\n")
        archive.writestr("u/metadata.yaml", "uuid: u\ntype: FeatureData[Taxonomy]\n")
        archive.writestr("u/data/taxonomy.tsv", "Feature ID\tTaxon\nf1\tk__Bacteria\n")
    with pytest.raises(InputError, match="--taxonomy"):
        read_table(tmp_path / "x.qza")
    assert describe(tmp_path / "x.qza")["ranks"] == {"domain": 1}


def test_a_folder_passes_over_stray_files_and_keeps_empty_samples(write, tmp_path):
    files = {"a.txt": KRAKEN, "b.txt": KRAKEN.splitlines()[0], "c.txt": "", ".hidden": "x", "README": "Hello"}
    files |= {"run.log": "1\t2\n", "ages.csv": "id,age\na,40\nb,\n", "a.out": "C\tr\t1\t150\t1:116\n"}
    for name, text in files.items():
        write(text, name)
    table = read_table(tmp_path)
    assert dict(zip(table.samples, table.totals(), strict=True)) == {"a": 50, "b": 0, "c": 0}
    assert "Passed over 4 files" in " ".join(map(str, table.notes))
    with pytest.raises(InputError, match=r"b\.txt holds no taxa"):
        read_table(tmp_path / "b.txt")


def test_samples_in_their_own_folders(write, tmp_path):
    for sample in "ab":
        write(KRAKEN, f"{sample}/report.txt")
    assert read_table(tmp_path).samples == ("a", "b")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b.txt", KRAKEN[:-30], r"b\.txt, line 14"),
        ("b.txt", KRAKEN * 2, "listed twice"),
        ("b.txt", METAPHLAN, "don't compare"),
        ("a.kreport", KRAKEN, "duplicate sample IDs"),
    ],
)
def test_a_folder_with_a_bad_profile_is_refused(write, tmp_path, name, text, message):
    write(KRAKEN, "a.txt")
    write(text, name)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path)


def test_describe(write):
    table = describe(write(KRAKEN), rank="genus")
    assert json.loads(json.dumps(table)) == table
    assert (table["format"], table["features"], table["depth"]["median"]) == ("Kraken report", 2, 65)
    sheet = describe(write("age,sample-id,disease\n40,S1,0\nNA,S2,1\n50,S3,1\n"))
    assert (sheet["kind"], sheet["id_column"]) == ("metadata", "sample-id")
    assert sheet["columns"]["disease"]["values"] == {"1": 2, "0": 1}
    assert sheet["columns"]["age"]["missing"] == 1
    with pytest.raises(InputError, match="negative"):
        describe(write("feature\ta\tb\nx\t1\t-2\n"))


def test_metaphlan_2_read_statistics_end_in_a_comment(write):
    header = "#SampleID\tMetaphlan2_Analysis\n#clade_name\trelative_abundance\tcoverage\n"
    text = header + "k__A\t100.0\t0.5\nk__A|p__B\t100.0\t0.5\n#estimated total number of reads: 1500\n"
    assert read_table(write(text)).values.tolist() == [[100]]


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("Sample_file\tGenome_file\tAdjusted_ANI", "sylph-tax"),
        ("name\ttaxID\ttaxRank\tgenomeSize", "kreport"),
    ],
)
def test_statistics_of_one_sample_are_not_samples(write, header, advice):
    with pytest.raises(InputError, match=advice):
        read_table(write(f"{header}\na\t1\t2\t3\n"))


def test_taxpasta_biom_must_count_each_read_once(tmp_path):
    def saved(counts):
        with h5py.File(tmp_path / "table.biom", "w") as file:
            biom.Table(np.array([counts]).T, ["0", "2", "1239"], ["A"]).to_hdf5(file, "taxpasta==0.7.0")
        return tmp_path / "table.biom"

    assert read_table(saved([9, 1, 2])).values.toarray().tolist() == [[1, 2]]
    with pytest.raises(InputError, match="--profiler"):
        read_table(saved([0, 1e8, 1e8]))
    assert read_table(saved([0, 1e8, 1e8]), profiler="kraken2").features == ("2", "1239")


def test_humanns_kinds_of_table_are_not_merged(write):
    write("# Pathway\tA_Abundance\nPWY: a\t3\n", "run/A_pathabundance.tsv")
    path = write("# Pathway\tA_Coverage\nPWY: a\t0.5\n", "run/A_pathcoverage.tsv")
    with pytest.raises(InputError, match=r"don't compare: HUMAnN pathways .* pathway coverage"):
        read_table(path.parent)
