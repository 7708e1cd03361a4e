"""One table from several files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from phenotax.data.metadata import Metadata
from phenotax.data.summing import at_rank
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.merge import merge
from phenotax.io.read import read_table
from phenotax.taxa.names import parse_lineage


def part(source, names, values=None, samples=2, **fields):
    """A table whose samples all have these values."""
    rows = np.array([values or range(1, len(names) + 1)] * samples, float)
    ids = tuple(f"{source}{i}" for i in range(samples))
    return Table(rows, ids, tuple(names), tuple(map(parse_lineage, names)), source=source, **fields)


def test_each_sample_knows_its_file():
    def files(*sources, samples=2):
        return merge([part(source, ["K1"], samples=samples) for source in sources], "all").files

    assert files("x/a.tsv", "y/b.tsv") == ("a.tsv", "a.tsv", "b.tsv", "b.tsv")
    assert files("x/t.tsv", "y/t.tsv") == ("x/t.tsv", "x/t.tsv", "y/t.tsv", "y/t.tsv")
    assert files("a.tsv", "b.tsv", samples=1) == files("a.tsv") == ()


def test_sheets_are_stacked_and_the_host_is_remembered():
    one = Metadata(pd.DataFrame({"sample_id": ["a0", "a1"], "age": ["3", "4"]}))
    other = Metadata(pd.DataFrame({"sample_id": ["b1"], "sex": ["f"]}), categorical=frozenset({"sex"}))
    parts = [part("a", ["K1"], sheet=one), replace(part("b", ["K1"], sheet=other), host="set aside")]
    merged = merge(parts, "all")
    assert merged.sheet.cells.to_numpy().tolist() == [["a0", "3", ""], ["a1", "4", ""], ["b1", "", "f"]]
    assert (merged.sheet.categorical, merged.host) == ({"sex"}, "set aside")


OLD = "k__Bacteria|p__Bacteroidetes|f__Bacteroidaceae|g__"
NEW = "d__Bacteria;p__Bacteroidota;f__Bacteroidaceae;g__"


def merged(*tables):
    table = merge(tables, "all")
    return table.values[[0, -1]].tolist(), table


@pytest.mark.parametrize("samples", [1, 2])
def test_a_taxon_is_one_feature_however_each_file_names_it(samples):
    one = [f"{OLD}Bacteroides|s__Bacteroides_{x}" for x in ("vulgatus", "ovatus")]
    other = [f"{NEW}Bacteroides;s__Bacteroides caccae", f"{NEW}Phocaeicola;s__Phocaeicola vulgatus"]
    values, table = merged(part("a", one, samples=samples), part("b", other, samples=samples))
    assert values == [[1, 2, 0], [2, 0, 1]]
    assert "Phocaeicola vulgatus as Bacteroides vulgatus" in str(table.notes[0])
    assert len(at_rank(table, "genus").features) == len(at_rank(table, "phylum").features) == 1


def test_features_of_one_file_stay_apart():
    values, _ = merged(part("a", ["g__Blautia"]), part("b", ["g__Blautia_A", "g__Blautia"]))
    assert values == [[1, 0], [2, 1]]


def test_files_meet_at_the_finest_rank_of_all():
    species = part("a", ["Bacteroides vulgatus", "Bacteroides ovatus", "Bacteroides caccae"])
    otus = part("c", [f"{OLD}Bacteroides|Otu1", f"{OLD}Bacteroides|Otu2"])
    table = merge([species, part("b", ["Phocaeicola", "Bacteroides"]), otus], "all")
    assert (table.rank, table.values[::2].tolist()) == ("genus", [[1, 5], [1, 2], [0, 3]])


def test_a_table_of_every_rank_gives_its_own_rows():
    stacked = part("a", [f"{OLD}Bacteroides", f"{OLD}Bacteroides|s__Bacteroides_ovatus"], [9, 4], rank="all")
    assert merged(stacked, part("b", [f"{NEW}Bacteroides"]))[0] == [[9], [1]]


def test_a_single_profile_of_every_rank_is_counted_once_beside_a_table(write):
    names = [OLD.removesuffix("|g__"), f"{OLD}Bacteroides", f"{OLD}Bacteroides|s__Bacteroides_ovatus"]
    profile = write("".join(f"{name}\t9\n" for name in names), "a.tsv")
    table = write(f"taxon\tb1\tb2\n{NEW}Bacteroides\t1\t2\n", "b.tsv")
    assert read_table([profile, table]).values.tolist() == [[9], [1], [2]]


def numbered(source, values):
    names = tuple(f"ASV{j + 1}" for j in range(values.shape[1]))
    samples = tuple(f"{source}{i}" for i in range(len(values)))
    return Table(values, samples, names, ((),) * len(names), source=source)


def test_numbers_must_come_from_one_table():
    rng = np.random.default_rng(0)
    values = rng.lognormal(3, 1, (60, 100)) * (rng.random((60, 100)) < rng.uniform(0.2, 1, 100))

    def in_order(x):
        return x[:, np.argsort(-x.sum(axis=0))]

    for whole in (values, in_order(values)):
        assert merge([numbered("a", whole[:30]), numbered("b", whole[30:])], "all").values.shape == (60, 100)
    for one, other in ((in_order(values[:30]), in_order(values[30:])), (values[:30], values[30:, :90])):
        with pytest.raises(InputError, match="numbered separately"):
            merge([numbered("a", one), numbered("b", other)], "all")


def test_the_user_can_vouch_for_the_numbers(write):
    text = "OTU,{0}1,{0}2\n" + "".join(f"OTU{j},{50 - j},{40 - j}\n" for j in range(1, 21))
    files = [write(text.format(name), f"{name}.csv") for name in "ab"]
    with pytest.raises(InputError, match="--same-ids"):
        read_table(files)
    assert read_table(files, same_ids=True).values.shape == (4, 20)


def test_sequences_merge_where_the_files_share_some():
    hashes = [f"{j:032x}".replace("0", "a") for j in range(1, 11)]
    assert len(merge([part("a", hashes[:7]), part("b", hashes[4:])], "all").features) == 10
    for other in (hashes[5:], ["Blautia", "Dorea"]):
        with pytest.raises(InputError, match="can't be merged"):
            merge([part("a", hashes[:5]), part("b", other)], "all")


def test_motus_merge_by_the_species_that_have_names():
    names = ["Blautia obeum", "Dorea longicatena", *["unknown Clostridiales"] * 3]
    motus = part("a", [f"{name} [ref_mOTU_v2_{j:04}]" for j, name in enumerate(names)])
    merged = merge([motus, part("b", ["g__Blautia", "g__Dorea"])], "all")
    assert (merged.rank, merged.values.tolist()) == ("genus", [[1, 2]] * 4)


def test_a_species_joins_the_group_that_silva_names_for_it():
    silva = part("a", ["g__[Ruminococcus]_torques_group", "g__Ruminococcus"])
    merged = merge([silva, part("b", ["s__Ruminococcus_torques", "s__Ruminococcus_bromii"])], "all")
    assert merged.values.tolist() == [[1, 2]] * 4
