"""Ranks from names, and one taxon under several names."""

import pandas as pd
import pytest

from phenotax.data.summing import in_genera_of
from phenotax.io.read import read_table
from phenotax.io.taxonomies import lineages_in
from phenotax.taxa.classification import ModelGenera
from phenotax.taxa.matching import match, note_other_names, reading_rank
from phenotax.taxa.names import parse_lineage, spell
from phenotax.taxa.ncbi import FILE, OTHERS_FILE
from phenotax.taxa.resolver import key_at

BLAUTIA = ("Bacteria", "Bacillota", "Clostridia", "Lachnospirales", "Lachnospiraceae", "Blautia")
BELOW = ";".join(BLAUTIA[1:])


def matches(model, names, rank=None):
    new = [(name, parse_lineage(name)) for name in names]
    return match(model, list(map(parse_lineage, model)), rank, new).tolist()


@pytest.mark.parametrize(
    ("text", "lineage"),
    [
        (f"Bacteria;Bacillati;{BELOW}", BLAUTIA),
        (f"root;cellular organisms;Bacteria;Terrabacteria group;{BELOW};Blautia luti", (*BLAUTIA, "Blautia luti")),
        (f"Bacteria;Bacteria_none;{BELOW}", BLAUTIA),
        (BELOW, ("", *BLAUTIA[1:])),
        ("Bacteria;Bacillota;Clostridia;Eubacteriales;Gemmiger", (*BLAUTIA[:3], "Eubacteriales", "", "Gemmiger")),
        ("Bacteria;Newota;Newia;Newales;Newaceae;New/Old group;Newus;Newus primus",
         ("Bacteria", "Newota", "Newia", "Newales", "Newaceae", "Newus", "Newus primus")),
        ("Bacteria;Actinobacteria;Actinobacteria", ("Bacteria", "Actinobacteria", "Actinobacteria")),
        (";".join([*BLAUTIA[:5], "Lachnospiraceae ND3007 group"]), (*BLAUTIA[:5], "Lachnospiraceae ND3007 group")),
        ("d__d__Bacteria|p__p__Bacillota_A", ("Bacteria", "Bacillota_A")),
    ],
)  # fmt: skip
def test_ranks_come_from_names(text, lineage):
    assert parse_lineage(text) == lineage


def test_ranks_that_a_file_names_are_obeyed():
    about = pd.DataFrame(
        [["Bacteria", "Some clade", "Odd"], ["Archaea", None, None]], None, ["Superkingdom", "Clade", "Class"]
    )
    assert lineages_in(about) == [("Bacteria", "", "Odd"), ("Archaea",)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Bacteroides vulgatus", "Phocaeicola vulgatus"),
        ("s__Prevotella_copri", "Segatella copri"),
        ("[Eubacterium] rectale", "Agathobacter rectalis"),
        ("Ruminococcus gnavus", "s__Ruminococcus_B gnavus"),
        ("s__Firmicutes_bacterium_CAG_83", "s__Bacillota bacterium CAG:83"),
        ("g__Blautia", "g__Blautia_A"),
        ("Escherichia", "g__Escherichia-Shigella"),
    ],
)
def test_renamed_taxa_match_either_way(one, other):
    assert matches([one], [other]) == matches([other], [one]) == [0]


def test_a_discarded_name_that_another_species_took_is_no_match():
    assert matches(["Phocaeicola abscessus"], ["Phocea massiliensis"]) == [-1]


def test_a_key_is_shared_by_old_and_new_names():
    assert key_at(("Bacteria", "Firmicutes"), "phylum") == key_at(BLAUTIA, "phylum") == "bacillota"
    assert key_at(BLAUTIA, "species") == ""


def test_split_taxa_are_summed_unless_the_model_splits_them_too():
    assert matches(["g__Blautia", "g__Dorea"], ["g__Blautia", "g__Blautia_A", "g__Blautia_B"]) == [0, 0, 0]
    assert matches(["g__Blautia", "g__Dorea_A"], ["g__Blautia_A"]) == [-1]
    assert matches(["g__Blautia_A", "g__Blautia_B"], ["g__Blautia"]) == [-1]
    assert matches(["f__Lachnospiraceae;g__Blautia_A"], ["f__Lachnospiraceae;g__Blautia"]) == [-1]
    assert matches(["Prevotella copri"], ["s__Prevotella copri_A", "s__Prevotella copri_B"]) == [0, 0]
    assert matches(["g__Prevotella"], ["g__Prevotella_7", "g__Prevotella_9"]) == [0, 0]


@pytest.mark.parametrize("rank", [None, "genus"])
def test_a_feature_matches_alone_as_it_does_among_others(rank):
    model = [
        "f__Aaceae;g__Blautia",
        "f__Baceae;g__Bacteroides",
        "f__Baceae;g__Phocaeicola",
        "f__Caceae;g__Dorea",
    ]
    names = [
        *model,
        "f__Aaceae;g__Blautia_A",
        "f__Aaceae;g__Blautia_B",
        "f__Caceae;g__Blautia",
        "f__Daceae;g__Bacteroides;s__Bacteroides vulgatus",
        "f__Daceae;g__Phocaeicola;s__Phocaeicola dorei",
        "f__Baceae;g__Bacteroides;s__Bacteroides vulgatus",
    ]
    alone = [matches(model, [name], rank)[0] for name in names]
    assert matches(model, names, rank) == alone == [0, 1, 2, 3, 0, 0, 0, 2, 2, 1]


def test_a_species_goes_to_the_models_genus():
    old, new = ["f__Bacteroidaceae;g__Bacteroides"], ["f__Bacteroidaceae;g__Phocaeicola"]
    assert matches(old, ["Phocaeicola vulgatus"]) == [0]
    assert matches(old + new, ["Bacteroides vulgatus", "Bacteroides ovatus"]) == [1, 0]
    frame = pd.DataFrame([[1, 2]], columns=["Bacteroides vulgatus", "Bacteroides ovatus"])
    table = in_genera_of(ModelGenera(old + new, list(map(parse_lineage, old + new))), read_table(frame))
    assert [lineage[-2] for lineage in table.lineages] == ["Phocaeicola", "Bacteroides"]
    assert any("Bacteroides vulgatus in Phocaeicola" in str(note) for note in table.notes)


def test_only_another_name_is_noted():
    def note(*names):
        return note_other_names([tuple((name, parse_lineage(name)) for name in names)])

    assert note("Segatella copri", "s__Prevotella_copri")[0]["names"] == [
        "Segatella copri as Prevotella copri"
    ]
    assert note("Prevotella copri", "s__Prevotella_copri") == note("Prevotella copri", "g__Prevotella") == ()


def test_a_model_that_took_a_kingdom_for_a_phylum_still_gets_its_families():
    shifted = ("Bacteria", "Bacillati", *BLAUTIA[1:5])
    assert reading_rank([spell(shifted)], [shifted], "genus") == "family"
    assert match([spell(shifted)], [shifted], "genus", [(spell(BLAUTIA[:5]), BLAUTIA[:5])]).tolist() == [0]
    assert match(["9001"], [(*shifted, "Blautia")], None, [("9001", BLAUTIA)]).tolist() == [0]


def test_the_tables_of_names_are_small():
    assert FILE.stat().st_size + OTHERS_FILE.stat().st_size < 2_000_000
