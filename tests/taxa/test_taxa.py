"""Lineages, ranks, and matching a new table to a model's features."""

import numpy as np
import pandas as pd
import pytest

from phenotax.api.inputs import read_cohort
from phenotax.data.summing import rank_to_record
from phenotax.errors import InputError
from phenotax.io.describe import describe
from phenotax.io.read import read_table
from phenotax.taxa.matching import match, reading_rank
from phenotax.taxa.names import parse_lineage, short_name

FAMILY = ("Bacteria", "Firmicutes", "Clostridia", "Clostridiales", "Lachnospiraceae")
ABOVE = "k__Bacteria;p__Firmicutes;c__Clostridia;o__Clostridiales;f__Lachnospiraceae"
GENUS = f"{ABOVE};g__Blautia"
SPECIES = f"{GENUS};s__Blautia_obeum"


def table_of(names, values=None, **options):
    return read_table(pd.DataFrame([values or [1] * len(names)], columns=names), **options)


def matches(model, names, rank=None, **options):
    """The position in the model of each name's match, or None."""
    found = positions(model, list(map(parse_lineage, model)), rank, table_of(names, **options))
    return [None if position < 0 else position for position in found]


def positions(features, lineages, rank, table):
    return match(features, lineages, rank, zip(table.features, table.lineages, strict=True)).tolist()


@pytest.mark.parametrize(
    "text",
    [
        SPECIES,
        SPECIES.replace(";", "|"),
        SPECIES.replace(";", "."),
        SPECIES.replace("k__", "d__").replace("_obeum", " obeum"),
        SPECIES.replace("__", "_"),
        SPECIES.replace("__", ":").replace(";", ","),
        f'"{GENUS}; s__obeum"',
        ";".join(f"D_{i}__{name}" for i, name in enumerate([*FAMILY, "Blautia", "Blautia obeum"])),
        "".join(f"{name}(100);" for name in [*FAMILY, "Blautia", "obeum"]),
    ],
)
def test_spellings_of_one_lineage(text):
    assert parse_lineage(text) == (*FAMILY, "Blautia", "Blautia obeum")


@pytest.mark.parametrize(
    "end", [";g__;s__", ";__;__", ";g__uncultured;s__gut_metagenome", ";Other", ";X_unclassified"]
)
def test_padding_is_no_taxon(end):
    assert parse_lineage(ABOVE + end) == FAMILY


@pytest.mark.parametrize("text", ["", "Otu1", "Unassigned", "gi|123|ref", "PWY-1: glycolysis", "Sample 1"])
def test_other_names_have_no_lineage(text):
    assert parse_lineage(text) == ()


def test_short_names():
    names = [SPECIES, ABOVE, ";".join([*FAMILY, "Blautia", "Otu01"]), "0123456789abcdef" * 2, "K00001"]
    assert [short_name(name, parse_lineage(name)) for name in names] == [
        "Blautia obeum",
        "Lachnospiraceae (family)",
        "Blautia Otu01",
        "01234567…",
        "K00001",
    ]
    assert short_name("ASV3", (*FAMILY, "Blautia")) == "Blautia ASV3"


def test_totals_are_told_from_remainders():
    names = [ABOVE, GENUS, SPECIES, f"{GENUS};s__Blautia_wexlerae"]
    assert table_of(names, [10, 10, 6, 4]).values.tolist() == [[6, 4]]
    assert table_of(names, [10, 10, 6, 4], rank="genus").values.tolist() == [[10]]
    assert table_of(names, [1, 3, 6, 4]).values.tolist() == [[1, 3, 6, 4]]
    assert table_of(names, [30, 20, 6, 4]).values.tolist() == [[30, 20, 6, 4]]
    assert table_of(names, [1, 3, 6, 4], rank="genus").values.tolist() == [[1, 13]]


def test_unknown_genera_stay_with_their_own_family():
    table = table_of(
        [f"{ABOVE};g__", f"{ABOVE};g__uncultured", "k__Bacteria;f__Other1;g__", GENUS], rank="genus"
    )
    assert table.values.tolist() == [[2, 1, 1]]


def test_every_rank_from_a_flat_table():
    table = table_of(["k__A;p__B;c__C", "k__A;p__B;c__D", "k__A;p__E"], [1, 2, 4], rank="all")
    assert dict(zip(table.lineages, table.values[0], strict=True)) == {
        ("A",): 7,
        ("A", "B"): 3,
        ("A", "B", "C"): 1,
        ("A", "B", "D"): 2,
        ("A", "E"): 4,
    }


def test_a_flat_table_loses_no_feature():
    names = [f"{SPECIES};t__A", f"{SPECIES};t__B", f"{GENUS};Otu1", f"{GENUS};Otu2", "k__Bacteria", ""]
    assert table_of([*names, "Unassigned;__"]).totals() == len(names)


@pytest.mark.parametrize(
    ("names", "rank", "message"),
    [(["Otu1"], "genus", "--taxonomy"), ([GENUS], "species", "--rank genus"), ([GENUS], "tribe", "one of")],
)
def test_a_rank_that_cannot_be_had(names, rank, message):
    with pytest.raises(InputError, match=message):
        table_of(names, rank=rank)


@pytest.mark.parametrize(
    "name",
    [
        SPECIES.replace(";", "."),
        SPECIES.replace("k__", "d__").replace(";", "|"),
        SPECIES.replace("Firmicutes", "Bacillota").replace("Clostridiales", "Eubacteriales"),
        "p__Firmicutes|g__Blautia|s__Blautia obeum",
        "s__Blautia_obeum",
        "Blautia obeum",
        "Blautia.obeum",
        "s__Blautia obeum [taxid 40520]",
        f"{SPECIES};t__SGB4811",
    ],
)
def test_a_species_matches_however_it_is_spelled(name):
    assert matches([f"{GENUS};s__Blautia_wexlerae", SPECIES], [name]) == [1]
    assert matches(["Blautia wexlerae", "Blautia obeum"], [name]) == [1]


def test_finer_features_are_summed_to_a_flat_model():
    model = [f"{ABOVE};g__", GENUS]
    names = [
        SPECIES,
        "Blautia wexlerae",
        f"{GENUS};Otu7",
        f"{ABOVE};g__;s__",
        f"{ABOVE};g__Dorea;s__longicatena",
    ]
    assert matches(model, names) == [1, 1, 1, 0, None]
    assert matches(["Blautia", "Prevotella"], names) == [0, 0, 0, None, None]
    assert reading_rank([GENUS], [parse_lineage(GENUS)], None) == "genus"
    assert reading_rank(model, list(map(parse_lineage, model)), None) is None


def test_a_coarser_feature_matches_nothing():
    assert matches([SPECIES], [GENUS, "Blautia"]) == [None, None]


def test_features_that_training_dropped_stay_out():
    assert matches([GENUS, SPECIES], [f"{GENUS};s__Blautia_luti", f"{SPECIES};t__A"], "strain or higher") == [
        None,
        None,
    ]
    assert matches([GENUS], [SPECIES], "species or higher") == [None]
    assert matches([f"{ABOVE};g__"], [f"{ABOVE};__"]) == [None]
    assert matches([f"{ABOVE};g__", GENUS], [f"{ABOVE};g__uncultured"]) == [None]
    assert matches([f"{GENUS};Otu1"], [f"{GENUS};Otu2", GENUS]) == [None, None]


def test_taxids_follow_a_renamed_species_and_part_homonyms():
    model = ["s__Bacteroides vulgatus [taxid 821]", "d__Bacteria;g__Bacillus [taxid 1386]"]
    names = [
        "s__Phocaeicola vulgatus [taxid 821]",
        "g__Bacillus [taxid 55087]",
        "d__Eukaryota;g__Bacillus",
        "g__Bacillus",
    ]
    assert matches(model, names) == [0, None, None, 1]


def test_a_numbered_otu_of_another_study_is_no_match():
    table = table_of(["ASV1", "ASV2"], taxonomy={"ASV1": GENUS, "ASV2": f"{ABOVE};g__Dorea"})
    assert positions(["ASV1", "ASV2"], [parse_lineage(GENUS)] * 2, None, table) == [0, -1]


def test_a_match_does_not_depend_on_the_other_features():
    model = [f"{ABOVE};g__", GENUS, "7a"]
    names = [SPECIES, "Blautia luti", f"{ABOVE};__".replace("k__", "d__"), "X7a", "Dorea"]
    assert matches(model, names) == [matches(model, [name])[0] for name in names] == [1, 1, 0, 2, None]


@pytest.mark.parametrize("cohort", ["t2d-counts", "crohns-stool", "hiv", "crc-motus", "crc-16s", "megad-t2d"])
def test_a_training_table_maps_by_identity(shared, cohort):
    table = read_table(shared / "cohorts" / cohort / "table.tsv.gz")
    kept = np.flatnonzero(np.random.default_rng(0).random(len(table.features)) < 0.5)
    model = table.select(kept)
    found = np.array(positions(model.features, model.lineages, rank_to_record(table), table))
    assert (np.flatnonzero(found >= 0).tolist(), found[kept].tolist()) == (
        kept.tolist(),
        list(range(len(kept))),
    )


def test_a_cohort_records_how_deep_a_flat_table_went():
    sheet = pd.DataFrame({"id": ["a", "b"], "label": ["x", "y"]})

    def rank(names):
        frame = pd.DataFrame([range(1, len(names) + 1)] * 2, index=["a", "b"], columns=names)
        return read_cohort(frame, sheet, "label", {}).table.rank

    assert rank([GENUS, SPECIES, f"{ABOVE};g__Dorea"]) == "species or higher"
    assert rank([GENUS, f"{ABOVE};g__"]) is None
    assert matches([ABOVE, GENUS], [SPECIES], rank([ABOVE, GENUS])) == [1]


def test_a_summed_remainder_matches_the_profilers_own_row():
    noname = f"{ABOVE};g__Lachnospiraceae_noname"
    summed = table_of([f"{noname};s__Lachnospiraceae_bacterium_1", SPECIES], rank="genus")
    assert positions([noname], [FAMILY], "genus", summed) == [0, -1]
    assert matches([noname.replace(";", "|")], ["g__Lachnospiraceae_noname"]) == [0]


def test_a_genus_and_its_unclassified_species_stay_apart():
    model = [GENUS, f"{GENUS};s__Blautia_unclassified"]
    assert matches(model, [name.replace("k__", "d__") for name in model], "all") == [0, 1]


def test_renamed_phyla_match():
    assert matches(["k__Bacteria;p__Firmicutes"], ["d__Bacteria;p__Bacillota"], "phylum") == [0]


@pytest.mark.parametrize(
    ("name", "end"),
    [
        ("species:Blautia obeum", ("Blautia", "Blautia obeum")),
        ("Blautia sp. CAG:257", ("Blautia", "Blautia sp. CAG:257")),
        ("Blautia obeum/luti [ref_mOTU_v2_0079]", ("Blautia", "Blautia obeum/luti")),
        ("s__Blautia_unclassified", ("Blautia",)),
    ],
)
def test_short_names_give_their_genus(name, end):
    assert parse_lineage(name) == ("",) * 5 + end


def test_every_rank_under_short_names_is_counted_once(write):
    path = write("clade\tA\nk__Bacteria\t10\np__Firmicutes\t10\ng__Blautia\t10\ns__Blautia_obeum\t9\n")
    assert read_table(path).values.tolist() == [[9]]
    assert describe(path, rank="all")["depth"]["median"] == 10
    assert table_of(["p__Firmicutes", "f__Lachnospiraceae", "g__Blautia"], [1, 3, 9]).totals() == 13


def test_qiime_1_pads_unassigned_reads():
    assert table_of(["Unassigned;Other;Other", GENUS]).features == (GENUS,)


def test_silvas_group_counts_toward_its_species_present_genus():
    groups = [
        "[Ruminococcus] torques group",
        "g__[Eubacterium]_hallii_group",
        "[Eubacterium] ventriosum group",
    ]
    genera = ["g__Ruminococcus", "g__Eubacterium", "g__Mediterraneibacter", "g__Anaerobutyricum"]
    assert matches(genera, groups, "genus") == [2, 3, None]
    assert matches(genera[:2], groups, "genus") == [None] * 3


def test_sequences_that_start_and_end_alike_get_different_labels():
    one, other = (short_name(f"{'TACG' * 9}{base}{'CAGG' * 9}", parse_lineage(GENUS)) for base in "AC")
    assert one != other and one.startswith("Blautia ") and len(one) < 20
