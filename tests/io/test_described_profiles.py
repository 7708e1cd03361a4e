"""The profilers whose columns are described: each kind of file that they write, alone, combined and in folders."""

import pytest

from phenotax.errors import InputError
from phenotax.io.profilers.registry import READERS
from phenotax.io.read import read_table
from phenotax.io.request import Request
from phenotax.io.text.grid import to_grid
from phenotax.taxa.names import short_name

OBEUM, DOREA = "Blautia obeum", "Dorea longicatena"
FAMILY = ["Bacteria", "Bacillota", "Clostridia", "Lachnospirales", "Lachnospiraceae"]
RANKS = ["superkingdom", "phylum", "class", "order", "family", "genus", "species"]


def path_to(species):
    return [*FAMILY, species.split()[0], species]


def gtdb(species, depth=7, between=";"):
    return between.join(map("{}__{}".format, "dpcofgs"[:depth], path_to(species)))


def tsv(*rows, between="\t"):
    return "".join(between.join(map(str, row)) + "\n" for row in rows)


def clades(obeum, dorea):
    """A number, rank, path and value for every clade."""
    rows = [(FAMILY[: n + 1], obeum + dorea) for n in range(5)]
    rows += [(path_to(name)[:n], value) for n in (6, 7) for name, value in ((OBEUM, obeum), (DOREA, dorea))]
    return [(i + 2, RANKS[len(path) - 1], path, value) for i, (path, value) in enumerate(rows)]


def cami(sample, obeum=60, dorea=30, root=()):
    rows = [(i, rank, i, "|".join([*root, *path]), value) for i, rank, path, value in clades(obeum, dorea)]
    header = f"# Made by hand\n@SampleID:{sample}\n@Version:0.9.1\n@Ranks:{'|'.join(RANKS)}\n\n"
    return header + tsv(("@@TAXID", "RANK", "TAXPATH", "TAXPATHSN", "PERCENTAGE"), *rows)


def kaiju(*files, name=str, rank="species"):
    rows = [
        (60, 7, name(OBEUM)), (30, 8, name(DOREA)), (5, "NA", f"cannot be assigned to a (non-viral) {rank}"),
        (1, "NA", f"belong to a (non-viral) {rank} having less than 2 reads"), (4, "NA", "unclassified"),
    ]  # fmt: skip
    header = ("file", "percent", "reads", "taxon_id", "taxon_name")
    return tsv(header, *((file, f"{row[0]:.6f}", *row) for file in files for row in rows))


EMU = tsv(
    ("tax_id", "abundance", *RANKS[:0:-1], "clade", "superkingdom", "subspecies", "estimated counts"),
    (7, 0.6, *path_to(OBEUM)[:0:-1], "Terrabacteria group", "Bacteria", "", 120.0),
    (8, 0.3, *path_to(DOREA)[:0:-1], "Terrabacteria group", "Bacteria", "", 60.0),
    ("unmapped", 0.0, *[""] * 9, 7),
    ("mapped_unclassified", 0.0, *[""] * 9, 2),
)
GATHER = "intersect_bp,f_orig_query,f_unique_to_query,f_unique_weighted,average_abund,name,query_filename,query_name"
SINGLEM = tsv(
    ("sample", "coverage", "taxonomy"),
    ("a", 9, "Root"),
    ("a", 6, "Root; " + gtdb(OBEUM, between="; ")),
    ("a", 3, "Root; " + gtdb(DOREA, between="; ")),
)
KRAKENUNIQ = [
    (2, "superkingdom", "Bacteria", 9),
    (7, "species", f"  {OBEUM}", 6),
    (8, "species", f"  {DOREA}", 3),
]
# Each is the sample 'a', with twice as much Blautia obeum as Dorea longicatena.
FILES = {
    "mOTUs 4": "#tool_version=4.1.0\tvalue_type=counts\n"
    + tsv(
        ("mOTU", "Taxonomy", "a"),
        ("mOTUv4.0_000001", gtdb(OBEUM), 6),
        ("mOTUv4.0_000002", gtdb(DOREA), 3),
        ("mOTUv4.0_unassigned", "d__;p__;c__;o__;f__;g__;s__", 5),
    ),
    "mOTUs -u": tsv(
        ("#mOTU", "consensus_taxonomy", "NCBI_tax_id", "a"),
        ("ref_mOTU_v3_1", OBEUM, 7, 6),
        ("ref_mOTU_v3_2", DOREA, "NA", 3),
        ("unassigned", "unassigned", "NA", 5),
    ),
    "mOTUs -A": tsv(
        ("#mOTUs2_clade", "a"),
        *(("|".join(map("{}__{}".format, "kpcofgs", path)), value) for _, _, path, value in clades(0.6, 0.3)),
    ),
    "CAMI": cami("a"),
    "CAMI unnamed": cami(" unnamed sample"),
    "CAMI from the root": cami("a", root=("root", "cellular organisms")),
    "Kaiju": kaiju("out/a.kaiju.out"),
    "Kaiju -l": kaiju("a.out", name=lambda name: ";".join(path_to(name)).replace("Clostridia", "NA") + ";"),
    "Kaiju -p": kaiju("a.out", name=lambda name: ";".join(["cellular organisms", *path_to(name), ""])),
    "Emu": EMU,
    "Emu with lineages": tsv(
        ("tax_id", "abundance", "lineage"),
        (7, 0.6, ";".join(path_to(OBEUM)) + ";"),
        (8, 0.3, ";".join(path_to(DOREA)) + ";"),
        ("unassigned", 0.0, ""),
    ),
    "Emu combined": tsv(
        (*RANKS[::-1], "a"), (*path_to(OBEUM)[::-1], 6), (*path_to(DOREA)[::-1], 3), (*[""] * 7, "")
    ),
    "sourmash gather": f'{GATHER}\n9,0.1,0.1,0.6,6,"GCF_1.1 {OBEUM} A2, whole",x.fq,a\n'
    f"9,0.1,0.1,0.3,3,GCF_2.1 s__{DOREA},x.fq,a\n",
    "sourmash annotated": f"{GATHER.replace(',name', ',match_name')},lineage\n"
    f"9,0.1,0.1,0.6,6,MAG1,a,,{gtdb(OBEUM)}\n9,0.1,0.1,0.3,3,MAG2,a,,{gtdb(DOREA)}\n",
    "sourmash summary": tsv(
        ("query_name", "rank", "fraction", "lineage", "f_weighted_at_rank"),
        *(("a", rank, 0.1, ";".join(path), value) for _, rank, path, value in clades(0.5, 0.25)),
        *(("a", rank, 0.8, "unclassified", 0.25) for rank in RANKS),
        between=",",
    ),
    "sourmash Krona": tsv(
        ("fraction", *RANKS), (0.6, *path_to(OBEUM)), (0.3, *path_to(DOREA)), (0.1, *["unclassified"] * 7)
    ),
    "sourmash kreport": tsv(
        ("25.00", 3000, 3000, "U", "", "unclassified"),
        *(
            (value, value * 100, 0, rank.replace("superk", "d")[0].upper(), "", path[-1])
            for _, rank, path, value in clades(50, 25)
        ),
    ),
    "SingleM": SINGLEM,
    "SingleM filled": tsv(
        ("sample", "filled_coverage", "taxonomy"),
        ("a", 9, "Root"),
        *(("a", value, "Root; " + gtdb(path[-1], len(path), "; ")) for _, _, path, value in clades(6, 3)),
    ),
    "CoverM": tsv(
        ("Genome", "mags.fna/a.fq.gz Mean", "mags.fna/a.fq.gz Relative Abundance (%)"),
        ("unmapped", "NA", 10),
        (OBEUM, 1, 60),
        (DOREA, 1, 30),
    ),
    "CoverM with lineages": tsv(
        ("Genome", "classification", "a Mean", "a Variance", "quality"),
        ("bin.1", gtdb(OBEUM), 6, 1, "high"),
        ("bin.2", gtdb(DOREA), 3, 1, "low"),
    ),
    "CoverM sparse": tsv(
        ("Sample", "Contig", "Length", "Mean", "Trimmed Mean"),
        ("a", OBEUM, 900, 1, 6),
        ("a", DOREA, 800, 1, 3),
    ),
    "CoverM metabat": tsv(
        ("contigName", "contigLen", "totalAvgDepth", "a.bam", "a.bam-var"),
        (OBEUM, 900, 6, 6, 1),
        (DOREA, 800, 3, 3, 1),
    ),
} | {
    f"KrakenUniq {6 + len(more)}": "# KrakenUniq v1.0.4\n"
    + tsv(
        ("%", "reads", "taxReads", *more, "taxID", "rank", "taxName"),
        *((10 * n, n, 0, *[1] * len(more), taxid, rank, name) for taxid, rank, name, n in KRAKENUNIQ),
    )
    for more in ((), ("kmers", "dup", "cov"), ("kmers", "taxKmers", "kmersDB", "taxKmersDB", "dup", "cov"))
}


def by_name(table, row=0):
    names = map(short_name, table.features, table.lineages)
    return dict(zip(names, table.to_frame().iloc[row], strict=True))


@pytest.mark.parametrize("kind", FILES)
def test_every_kind_of_file_gives_the_same_shares(write, kind):
    path = write(FILES[kind], "a.tsv")
    table = read_table(path)
    assert (table.samples, table.format.split()[0]) == (("a",), kind.split()[0].removesuffix("Uniq"))
    assert [lineage[-1] for lineage in table.lineages] == [OBEUM, DOREA]
    assert table.relative_abundances()[0] == pytest.approx([2 / 3, 1 / 3])
    if "KrakenUniq" not in kind:  # These reports skip the genus.
        assert list(by_name(read_table(path, rank="genus"))) == ["Blautia (genus)", "Dorea (genus)"]


@pytest.mark.parametrize("kind", FILES)
def test_only_one_reader_takes_a_file(kind):
    grid = to_grid(FILES[kind], "a.tsv")
    assert sum(reader(grid, Request()) is not None for reader in READERS) == 1


@pytest.mark.parametrize(
    "text",
    [
        "MOTU\tTaxonomy\ta\nM1\tBacteria\t3\n",
        "Genome\ta\tb\tMean\nbin.1\t1\t3\t2\n",
        "superkingdom\tphylum\tgenus\ta\nBacteria\tBacillota\tBlautia\t3\n",
        "genus\ta\tb\nBlautia\t3\t4\n",
    ],
)
def test_no_reader_takes_a_plain_table_that_shares_a_heading(text):
    assert all(reader(to_grid(text, "a.tsv"), Request()) is None for reader in READERS)


def test_a_cami_file_of_several_samples(write):
    table = read_table(write(cami("a") + "\n" + cami("b", 10, 80)))
    assert (table.samples, table.values.tolist()) == (("a", "b"), [[60, 30], [10, 80]])


def test_a_cami_clade_between_ranks_is_not_counted_again(write):
    text = cami("a") + tsv((99, "subspecies", 99, "|".join([*path_to(OBEUM), "B. obeum x"]), 60))
    assert read_table(write(text)).values.tolist() == [[60, 30]]


@pytest.mark.parametrize("files", [("a.out", "b.out"), ("runs/a/kaiju.out", "runs/b/kaiju.out")])
def test_kaijus_samples_are_named_by_what_tells_their_files_apart(write, files):
    assert read_table(write(kaiju(*files))).samples == ("a", "b")


def test_kaijus_rank_is_the_one_that_it_states_and_viruses_stay_a_domain(write):
    text = kaiju("a.out", name=lambda name: name.split()[0], rank="genus") + "a.out\t2.0\t2\t10239\tViruses\n"
    expected = {"Blautia (genus)": 60, "Dorea (genus)": 30, "Viruses (domain)": 2}
    assert by_name(read_table(write(text))) == expected


def test_a_folder_of_emus_files_matches_its_combined_table(write, tmp_path):
    write(EMU, "emu/a.fastq_rel-abundance.tsv")
    write(EMU.replace("0.6", "0.7"), "emu/b.fastq_rel-abundance.tsv")
    table = read_table(tmp_path / "emu")
    assert (table.samples, table.values.tolist()) == (("a", "b"), [[0.6, 0.3], [0.7, 0.3]])
    assert table.features == read_table(write(FILES["Emu combined"])).features


def test_an_empty_cell_of_emus_is_zero(write):
    path = write("genus\ta\tb\tc\nBlautia\t\t\t0.5\nDorea\t1\t1\t\n", "emu-combined-abundance-genus.tsv")
    assert read_table(path).values.tolist() == [[0, 1], [0, 1], [0.5, 0]]


def test_singlems_higher_ranks_are_remainders_even_when_they_look_like_totals(write):
    rows = [("a", value, "Root; " + gtdb(path[-1], len(path), "; ")) for _, _, path, value in clades(6, 3)]
    path = write(tsv(("sample", "coverage", "taxonomy"), *rows))
    assert read_table(path).totals().tolist() == [63]
    assert by_name(read_table(path, rank="genus"))["Blautia (genus)"] == 12


def test_a_taxon_that_a_sample_does_not_list_is_zero(write):
    table = read_table(write(SINGLEM + f"b\t2\tRoot; {gtdb(DOREA, between='; ')}\n"))
    assert (table.samples, table.values.tolist()) == (("a", "b"), [[6, 3], [0, 2]])


def test_a_shallow_first_profile_does_not_set_its_folders_rank(write, tmp_path):
    write(SINGLEM, "singlem/a.tsv")
    write(f"sample\tcoverage\ttaxonomy\n0\t2\tRoot; {gtdb(OBEUM, 2, '; ')}\n", "singlem/0.tsv")
    assert read_table(tmp_path / "singlem", rank="phylum").values.tolist() == [[2], [9]]


def test_a_sample_that_coverm_could_not_map_has_no_reads(write):
    text = "Genome\ta TPM\tb TPM\nbin.1\t600000\tNaN\nbin.2\t400000\tNaN\n"
    assert read_table(write(text)).totals().tolist() == [1e6, 0]


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("mOTUs 4", ("a.motus", "a.motus.relab")),
        ("Emu", ("a_rel-abundance.tsv", "a_rel-abundance-threshold-0.0001.tsv")),
    ],
)
def test_a_profiles_second_form_is_read_only_where_it_stands_alone(write, tmp_path, kind, names):
    write(FILES[kind], f"out/{names[1]}")
    assert len(read_table(tmp_path / "out").samples) == 1
    write(FILES[kind], f"out/{names[0]}")
    assert read_table(tmp_path / "out").samples == ("a",)


@pytest.mark.parametrize(("kind", "row"), [("mOTUs 4", "Total\t\t14\n"), ("SingleM", "Total\t18\t\n")])
def test_a_row_of_totals_that_was_added_is_no_taxon(write, kind, row):
    assert read_table(write(FILES[kind] + row)).values.tolist() == [[6, 3]]


def test_a_sample_named_total_keeps_its_last_row(write):
    assert read_table(write(SINGLEM.replace("\na\t", "\ntotal DNA\t"))).values.tolist() == [[6, 3]]


def test_a_sample_with_no_match_stays_in_its_folder(write, tmp_path):
    write(FILES["sourmash gather"], "gather/a.gather.csv")
    write(GATHER + "\n", "gather/b.gather.csv")
    table = read_table(tmp_path / "gather")
    assert (table.samples, table.values.tolist()) == (("a", "b"), [[0.6, 0.3], [0, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (cami("a") + cami("a"), "listed twice|duplicate"),
        (cami("a") + cami("b") + cami("a"), "line 37: .* is listed twice"),
        (cami("a") + cami("b").replace("TAXPATH\tTAXPATHSN", "TAXPATHSN\tTAXPATH"), "columns differ"),
        (kaiju("a.out") + kaiju("b.out", rank="genus"), "'genus', 'species'. Give those of one rank"),
        (SINGLEM.replace("\t6\t", "\tsix\t"), "line 3.*'six', not a number"),
        ("gene\tsample\tsequence\tnum_hits\tcoverage\ttaxonomy\nS3.1\ta\tACGT\t1\t2.5\tRoot\n", "-p"),
        ("C\tread1\t562\nU\tread2\t0\nC\tread3\t816\n", "kaiju2table"),
        ("intersect_bp,jaccard,match_name\n900,0.1,GCF_1.1\n", "sourmash gather"),
        ("Genome\ta Covered Fraction\ta Length\nbin.1\t0.9\t800\n", "no measure of abundance"),
    ],
)
def test_files_that_would_be_misread_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_table(write(text))
