"""A table reads the same however it is turned, ordered, scaled or stored."""

from types import SimpleNamespace

import biom
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from phenotax.io.read import read_table
from phenotax.io.text import values

GENERA = [
    "Alistipes",
    "Blautia",
    "Dorea",
    "Roseburia",
    "Prevotella",
    "Candida",
    "Blastocystis",
    "Zorbibacter",
]
NAMES = {
    "genera": GENERA,
    "lineages": [f"k__Bacteria;f__Someaceae;g__{genus}" for genus in GENERA],
    "otus": [f"OTU_{j}" for j in range(8)],
}
# Each makes its values from amounts that differ by feature and by sample.
KINDS = {
    "reads": (lambda x: np.floor(x), "shares"),
    "percentages": (lambda x: 100 * x / x.sum(axis=1, keepdims=True), "shares"),
    "copies": (lambda x: x * 1e8, "intensities"),
    "few copies": (lambda x: 2000 + x * 1e3, "intensities"),
    "log copies": (lambda x: np.log10(x * 1e8), "transformed"),
    "log reads": (lambda x: np.log1p(np.floor(x)), "transformed"),
    "clr": (lambda x: np.log(x) - np.log(x).mean(axis=1, keepdims=True), "transformed"),
}


def invented(kind, names, samples=12, seed=0):
    amounts = np.geomspace(1, 900, len(names)) * np.random.default_rng(seed).lognormal(
        0, 1, (samples, len(names))
    )
    return pd.DataFrame(KINDS[kind][0](amounts).round(4), [f"S{i:03}" for i in range(samples)], names)


def stored(frame, container, folder):
    match container:
        case "csv" | "tsv":
            frame.to_csv(folder / "x.txt", sep="," if container == "csv" else "\t")
        case "xlsx":
            frame.to_excel(folder / "x.txt", engine="openpyxl")
        case "parquet":
            frame.to_parquet(folder / "x.txt")
        case "biom":
            return biom.Table(frame.to_numpy().T, list(frame.columns), list(frame.index))
        case "anndata":
            return SimpleNamespace(X=frame.to_numpy(), obs_names=frame.index, var_names=frame.columns)
        case "long":
            return frame.reset_index(names="Sample").melt("Sample", var_name="Taxon", value_name="Abundance")
        case "frame":
            return frame
    return folder / "x.txt"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("stored")


@pytest.mark.parametrize("container", ["csv", "tsv", "xlsx", "parquet", "frame", "biom", "anndata", "long"])
@given(
    kind=st.sampled_from(list(KINDS)),
    names=st.sampled_from(list(NAMES)),
    turned=st.booleans(),
    seed=st.integers(0, 999),
)
def test_a_table_reads_the_same_turned_shuffled_and_in_any_container(
    folder, container, kind, names, turned, seed
):
    clean = invented(kind, NAMES[names], seed=seed)
    frame = clean.assign(calprotectin=range(50, 62), BMI=np.linspace(19.5, 31, 12))
    frame = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    can_turn = container not in ("biom", "anndata", "long")
    table = read_table(stored(frame.T if turned and can_turn else frame, container, folder))
    assert (table.kind.name, set(table.aside)) == (KINDS[kind][1], {"calprotectin", "BMI"})
    pd.testing.assert_frame_equal(
        table.to_frame(), clean, check_like=True, check_dtype=False, check_names=False
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("samples", [4, 40, 900])
@pytest.mark.parametrize("features", [5, 60, 2500])
def test_the_kind_of_values_does_not_depend_on_the_size(kind, samples, features):
    frame = invented(kind, [f"OTU{j}" for j in range(features)], samples)
    assert read_table(frame).kind.name == KINDS[kind][1]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if not kind.startswith("log")])
def test_the_kind_of_values_does_not_depend_on_the_unit(kind):
    assert read_table(invented(kind, GENERA) * 1000).kind.name == KINDS[kind][1]


def test_percentages_of_some_taxa_are_no_logarithms():
    amounts = np.random.default_rng(0).lognormal(0, 0.8, (12, 8))
    assert read_table(pd.DataFrame(amounts, columns=GENERA)).unit == "percent"


def test_many_logged_compounds_are_not_scaled_to_a_total():
    assert not read_table(invented("log copies", [f"compound {j}" for j in range(2500)])).kind.is_relative


def test_amounts_that_could_be_scaled_reads_are_shares_with_a_note():
    table = read_table(invented("copies", GENERA) / 1e6)
    assert table.kind.name == "shares" and "may be absolute abundances; --values" in str(table.notes[0])


def test_absolute_abundances_of_every_rank_count_once():
    species = invented(
        "copies", [f"k__Bacteria|g__{x}|s__{x}_{y}" for x in GENERA[:2] for y in ("alba", "nigra")]
    )
    genera = species.T.groupby(lambda name: name.rpartition("|")[0]).sum().T
    both = pd.concat([genera, species], axis=1)
    assert read_table(both).features == tuple(species)
    for source in (both, species):
        table = read_table(source, rank="genus")
        assert table.kind.name == "intensities" and np.allclose(table.values, genera)


def test_a_large_text_table_that_is_mostly_zeros_is_held_sparse(write, monkeypatch):
    frame = (
        invented("reads", [f"OTU{j}" for j in range(60)]).where(lambda x: x > 200, 0).assign(OTU60=1, age=40)
    )
    path = write(frame.T.to_csv())
    dense = read_table(path)
    monkeypatch.setattr(values, "MAX_DENSE", 100)
    monkeypatch.setattr(values, "BLOCK", 200)
    table = read_table(path)
    assert sparse.issparse(table.values) and table.aside == ("age",)
    assert table.to_frame().to_dict() == dense.to_frame().to_dict()
