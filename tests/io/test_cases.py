"""Small files that hold metadata, totals or every rank among their abundances. They are in ../shared/cases."""

import pytest

from phenotax.api.inputs import read_cohort
from phenotax.errors import InputError
from phenotax.io.read import read_table

FIRST = [679, 366, 293, 286, 189]


@pytest.fixture
def cohort_in(shared):
    def read(case, label="status", own=False, **options):
        table = next((shared / "cases" / case).glob("table.*"))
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
    assert all(repr(name) in " ".join(table.notes) for name in aside)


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
    ("case", "label"), [("label-column-no-ids", "status"), ("ma-class-row", "#CLASS"), ("psmelt", "status")]
)
def test_the_first_sample_keeps_its_counts(cohort_in, case, label):
    assert sorted(cohort_in(case, label).table.values[0], reverse=True) == FIRST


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
