"""Summing to a rank keeps the reads and the named taxa, or says that it didn't."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phenotax import InputError, read_table
from phenotax.taxa.ranks import GENUS

LINEAGES = [
    "Bacteria;Firmicutes;Clostridia;Eubacteriales;Lachnospiraceae;Blautia;Blautia obeum",
    "Bacteria;Firmicutes;Clostridia;Eubacteriales;Lachnospiraceae;Blautia;Blautia luti",
    "Bacteria;Firmicutes;Clostridia;Eubacteriales;Lachnospiraceae;Dorea;Dorea longicatena",
    "Bacteria;Bacteroidota;Bacteroidia;Bacteroidales;Prevotellaceae;Prevotella;Prevotella bivia",
    "Eukaryota;Ascomycota;Saccharomycetes;Saccharomycetales;Debaryomycetaceae;Candida;Candida albicans",
]
GENERA = {"Blautia": 3, "Dorea": 4, "Prevotella": 8, "Candida": 16}
PLACEHOLDERS = [
    *("", "NA", "none", "Unknown", "uncultured bacterium", "unclassified_{}", "{}_unclassified"),
    *("{}_none", "{}_noname", "{}_norank", "{}_Incertae_sedis", "{} incertae sedis", "{}_unknown"),
]


def counts(names):
    return pd.DataFrame([[2**j for j in range(len(names))]] * 2, ["s1", "s2"], names)


def by_genus(names):
    table = read_table(counts(names), rank="genus")
    return {lineage[GENUS]: reads for lineage, reads in zip(table.lineages, table.values[0], strict=True)}


@settings(max_examples=150)
@given(
    st.dictionaries(st.integers(1, GENUS - 1), st.sampled_from(PLACEHOLDERS)),
    st.none() | st.sampled_from(PLACEHOLDERS),
)
def test_placeholders_above_the_genus_lose_no_genus_and_no_read(missing, kingdom):
    def written(lineage):
        names = lineage.split(";")
        padded = [missing.get(level, name).format(names[level - 1]) for level, name in enumerate(names)]
        return ";".join(padded if kingdom is None else [names[0], kingdom.format(names[0]), *padded[1:]])

    assert by_genus(list(map(written, LINEAGES))) == GENERA


def test_a_placeholder_that_no_list_has_does_not_cut_a_lineage():
    assert by_genus([name.replace(";", ";Lineage omitted;", 1) for name in LINEAGES]) == GENERA


@pytest.mark.parametrize("named", range(len(LINEAGES) + 1))
def test_a_sum_that_loses_most_taxa_says_so(named):
    names = LINEAGES[:named] + [f"k__Bacteria;p__Firmicutes;g__;s__kind {j}" for j in range(named, 5)]
    if not named:
        with pytest.raises(InputError, match="no taxa at the rank of genus"):
            read_table(counts(names), rank="genus")
        return
    table = read_table(counts(names), rank="genus")
    assert table.totals().tolist() == [31, 31]
    lost = [note["lost"] for note in table.notes if note.code == "mostly-unranked"]
    assert lost == [5 - named] * (named < 3)


def test_epi2mes_kingdom_leaves_its_genera(shared):
    table = read_table(next((shared / "wild" / "epi2me-1").iterdir()), rank="genus")
    assert 2661 <= len(table.features) <= 2670
