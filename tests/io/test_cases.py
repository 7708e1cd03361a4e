"""Small files that are easily misread. They are in ../shared/cases, whose expected.tsv gives the right results."""

import bz2

import pytest

from phenotax.api.inputs import read_cohort
from phenotax.data.target import Continuous
from phenotax.errors import InputError
from phenotax.io.read import read_table

FIRST = [679, 366, 293, 286, 189]
GENERA = {"Blautia": 10, "Roseburia": 20, "Escherichia": 30, "Klebsiella": 40}


@pytest.fixture
def cohort_in(shared):
    def read(case, label="status", own=False, **options):
        table = next((shared / "cases" / case).glob("table.*"), shared / "cases" / case / "profiles")
        sheet = table if own else next((shared / "cases" / case).glob("meta.*"), None)
        return read_cohort(table, sheet, label, options)

    return read


@pytest.mark.parametrize(
    ("case", "label", "aside"),
    [
        ("age-among-genera", "label", ["Age", "BMI"]),
        ("label-code-column", "label", ["disease"]),
        ("label-code-row", "label", ["Group"]),
        ("label-respelled", "disease status", ["disease.status"]),
        ("one-file-bare-genera", "label", ["age", "crp"]),
        ("total-row", "label", ["Library size"]),
    ],
)
def test_other_numbers_among_genera(cohort_in, case, label, aside):
    table = cohort_in(case, label).table
    assert (sorted(table.aside), len(table.features)) == (aside, 61)
    assert all(repr(name) in " ".join(map(str, table.notes)) for name in aside)


@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize(
    ("case", "label", "features", "also"),
    [
        ("clinical-columns", "clin.Cohort", 5, ["clin.CRP", "clin.Calprotectin", "clin.flare"]),
        ("clinical-columns-na", "clin.Cohort", 5, ["clin.CRP", "clin.Calprotectin", "clin.flare"]),
        ("label-column-no-ids", "status", 5, []),
        ("lefse-class-header", "class", 5, []),
        ("lefse-three-rows", "status", 4, ["site"]),
        ("ma-class-row", "#CLASS", 5, []),
        ("metadata-rows-on-top", "disease", 5, ["age", "subjectID"]),
        ("pcl-label-row", "Group", 5, []),
        ("psmelt", "status", 5, []),
    ],
)
def test_the_label_inside_the_table(cohort_in, case, label, features, also, own):
    cohort = cohort_in(case, label, own)
    assert (cohort.table.values.shape, cohort.y.sum()) == ((12, features), 6)
    assert set(also) <= set(cohort.metadata)


@pytest.mark.parametrize(
    "case",
    ["biom-own-metadata", "h5ad", "kaiju-table", "label-column-no-ids", "ma-class-row", "parquet", "psmelt",
     "r-object", "zip-of-table"],
)  # fmt: skip
def test_the_first_sample_keeps_its_counts(cohort_in, case):
    if case == "parquet":
        pytest.importorskip("pyarrow")
    cohort = cohort_in(case, "#CLASS" if case == "ma-class-row" else "status")
    assert (cohort.table.values.shape, cohort.y.sum()) == ((12, 5), 6)
    assert sorted(cohort.table.values[:1].sum(axis=0), reverse=True) == FIRST


@pytest.mark.parametrize(
    ("case", "features", "first"),
    [
        ("cami-folder", 2, 73.801),
        ("coverm-two-methods", 5, 29.962),
        ("emu-folder", 5, 0.37452),
        ("singlem-profile", 4, 37.452),
        ("sourmash-gather", 5, 0.37452),
    ],
)
def test_the_right_column_of_a_profile(cohort_in, case, features, first):
    table = cohort_in(case).table
    assert (table.values.shape, table.samples[0]) == ((12, features), "Q01")
    assert table.values[0].max() == pytest.approx(first, rel=1e-4)


def test_an_empty_cell_of_emu_is_zero(cohort_in):
    table = cohort_in("emu-combined").table
    assert (table.values.shape, table.totals()[0]) == ((12, 5), 1447)


def by_last_name(table):
    return {x[-1]: value for x, value in zip(table.lineages, table.to_frame().iloc[0], strict=True)}


@pytest.mark.parametrize("case", ["epi2me-kingdom", "megan-biom"])
def test_kingdoms_do_not_shift_the_ranks(cohort_in, case):
    table = cohort_in(case, rank="genus").table
    assert len(table.samples) == 12
    assert by_last_name(table) == {"Blautia": 1045, "Dorea": 293, "Bacteroides": 286, "Phocaeicola": 189}


@pytest.mark.parametrize(
    ("file", "rank", "first"),
    [
        ("cami-profile/Q01.profile", None, {"Clostridia": 61.5, "Bacteroidia": 38.5}),
        ("doubled-prefix/gtdb.mpa", "genus", {"Blautia_A": 10}),
        ("krakenuniq-six-columns/ku6.txt", None, {"Escherichia coli": 90}),
        ("ncbi-lineage/table.tsv", "genus", GENERA),
        ("ncbi-lineage/taxpasta.biom", "genus", GENERA),
    ],
)
def test_taxa_and_their_values(shared, file, rank, first):
    assert by_last_name(read_table(shared / "cases" / file, rank=rank)) == first


@pytest.mark.parametrize(
    ("name", "shape"), [("merged4.tsv", (4, 3)), ("merged10.tsv", (10, 3)), ("folder", (2, 2))]
)
def test_motus_4(shared, name, shape):
    table = read_table(shared / "cases/motus4" / name)
    assert table.values.shape == shape and all(table.lineages)


def test_any_level_of_bzip2(shared, write):
    packed = shared / "cases/bzip2-level-5/t.tsv.bz2"
    assert (
        read_table(packed)
        .to_frame()
        .equals(read_table(write(bz2.decompress(packed.read_bytes()))).to_frame())
    )


@pytest.mark.parametrize(
    ("case", "label", "classes"),
    [
        ("genotype-classes", "genotype", ["AA", "Aa", "aa"]),
        ("positive-no-prefix", "status", ["NOabscess", "abscess"]),
        ("qiime-types", "region", ["EU", "NA"]),
    ],
)
def test_classes(cohort_in, case, label, classes):
    assert list(cohort_in(case, label).target.classes) == classes


def test_a_declared_number(cohort_in):
    assert isinstance(cohort_in("qiime-types", "dose").target, Continuous)


def test_merged_cells(shared):
    folder = shared / "cases/merged-cells"
    merged, plain = (
        read_cohort(folder / "table.tsv", folder / f"{x}.xlsx", "label", {}) for x in ("merged", "plain")
    )
    assert merged.metadata.equals(plain.metadata)


def test_the_column_of_ids_that_the_table_names(cohort_in):
    assert cohort_in("two-id-columns", "label").notices[0]["column"] == "barcode"


@pytest.mark.parametrize(
    ("case", "rank", "features", "total", "largest"),
    [
        ("ranks-inexact", None, 5, 17594, 6712),
        ("ranks-inexact", "genus", 4, 17437, 9677),
        ("ranks-partial", "genus", 8, 1829, 1045),
        ("repeated-genus-names", None, 4, 1813, 1045),
        ("stamp-spf", None, 5, 100, 37.452),
        ("lefse-three-rows", None, 4, 1, 0.577),
    ],
)
def test_each_read_counts_once(cohort_in, case, rank, features, total, largest):
    first = cohort_in(case, rank=rank).table.values[0]
    assert (len(first), first.max()) == (features, largest)
    assert first.sum() == pytest.approx(total, abs=0.002)


def test_strata_in_any_container(shared):
    text, biom = (read_table(shared / "cases/humann-biom" / name) for name in ("same.tsv", "path.biom"))
    assert text.features == biom.features == ("PWY-1: glycolysis", "PWY-2: ureide")
    assert read_table(shared / "cases/humann4-reactions/reactions.tsv").features == ("RXN-1", "RXN-2")


@pytest.mark.parametrize(
    ("case", "message"),
    [("headerless-numbers/table.csv", "no header"), ("metadata-rows-repeated-ids/table.tsv", "IDs: 'Q01'")],
)
def test_refusals(shared, case, message):
    with pytest.raises(InputError, match=message):
        read_table(shared / "cases" / case)


@pytest.mark.parametrize(
    ("file", "shape", "kind"),
    [
        ("mzmine-empty-columns/quant.csv", (12, 40), "intensities"),
        ("compound-id-column/table.tsv", (12, 30), "intensities"),
        ("metabolon-workbook/report.xlsx", (12, 30), "intensities"),
        ("qpcr-copies/table.tsv", (80, 10), "intensities"),
        ("qpcr-log-copies/table.tsv", (80, 10), "transformed"),
        ("fungi-in-percent/table.tsv", (60, 20), "shares"),
        ("presence-with-eukaryotes/table.tsv", (60, 70), "shares"),
        ("dominant-candida/table.tsv", (60, 69), "shares"),
        ("whole-number-assay/table.tsv", (200, 10), "shares"),
        ("emu-collapsed/profiles", (3, 5), "shares"),
    ],
)
def test_the_size_and_the_kind_of_values(shared, file, shape, kind):
    table = read_table(shared / "cases" / file)
    assert (table.values.shape, table.kind.name) == (shape, kind)
