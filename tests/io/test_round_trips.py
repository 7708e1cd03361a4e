"""Writing and rereading each format, and damaging it."""

import gzip
import io
import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from phenotax.errors import InputError
from phenotax.io.describe import describe
from phenotax.io.read import read_table
from phenotax.io.sheets import read_metadata
from phenotax.io.write import write_table, write_tsv

COUNTS = arrays(np.int64, st.tuples(st.just(2), st.integers(2, 5)), elements=st.integers(1, 10**8))
NAMES = st.text("ab1é =+-@'\"#,;\t", min_size=1, max_size=6).map(lambda name: name.strip() + "z")
EPITHETS = ("obeum", "luti", "faecis", "hansenii", "producta")


def rows(*lines, separator="\t"):
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


def texts(counts):
    """The counts of two samples in each format. A format of one sample holds the last."""
    taxa = [(10 + j, f"Blautia {EPITHETS[j]}", *map(int, column)) for j, column in enumerate(counts.T)]
    a, b = map(int, counts.sum(axis=1))
    clades = [("k__Bacteria", a, b), *((f"k__Bacteria|s__{name}", x, y) for _, name, x, y in taxa)]
    tree = [("R", 1, "root", a, b), *(("S", taxid, f"  {name}", x, y) for taxid, name, x, y in taxa)]
    plain = [("feature", "A", "B"), *(taxon[1:] for taxon in taxa)]
    otus = [f"Otu{taxid}" for taxid, *_ in taxa]
    biom = {"rows": [{"id": otu} for otu in otus], "columns": [{"id": "A"}, {"id": "B"}]}
    return {
        "tsv": rows(*plain),
        "csv by rows": rows(*zip(*plain, strict=True), separator=","),
        "otu table": rows(
            ("#OTU ID", "A", "B", "taxonomy"), *((i, x, y, f"s__{name}") for i, name, x, y in taxa)
        ),
        "metaphlan 2": rows(("#SampleID", "Metaphlan2_Analysis"), *((name, y) for name, _, y in clades)),
        "metaphlan 4": rows(("#clade_name", "NCBI_tax_id", "relative_abundance"), *clades),
        "metaphlan merged": rows(("#mpa_v31",), ("clade_name", "A", "B"), *clades),
        "sylph": rows(("clade_name", "sequence_abundance", "relative_abundance"), *clades),
        "mpa-style": rows(("#Classification", "A", "B"), *clades),
        "kraken": rows(*((0.5, y, 0, *keys) for *keys, _, y in tree)),
        "kraken combined": rows(
            ("#perc", "tot_all", "A_all", "B_all", "lvl_type", "taxid", "name"),
            *((0.5, x + y, x, y, *keys) for *keys, x, y in tree),
        ),
        "bracken": rows(
            ("taxonomy_id", "name", "A_num", "B_num", "taxonomy_lvl"), *((*t, "S") for t in taxa)
        ),
        "motus": rows(
            ("#consensus_taxonomy", "A", "B"), *((f"{name} [ref_{i}]", x, y) for i, name, x, y in taxa)
        ),
        "humann": rows(("# Pathway", "A", "B"), *((f"PWY-{i}: x", x, y) for i, _, x, y in taxa)),
        "mothur": rows(
            ("label", "Group", "numOtus", *otus),
            *((1, s, len(otus), *c) for s, c in zip("AB", counts, strict=True)),
        ),
        "taxpasta": rows(
            ("taxonomy_id", "name", "A", "B", "rank", "lineage"), *((*t, "species", t[1]) for t in taxa)
        ),
        "taxpasta long": rows(
            ("taxonomy_id", "count", "sample"), *((t[0], t[2 + k], "AB"[k]) for t in taxa for k in (0, 1))
        ),
        "biom": json.dumps(biom | {"matrix_type": "dense", "data": counts.T.tolist()}),
    }


EXAMPLES = texts(np.array([[1, 20, 3], [4, 5, 600]]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.mark.parametrize("name", EXAMPLES)
@settings(max_examples=10)
@given(
    counts=COUNTS, ending=st.sampled_from(["\n", "\r\n", "\r"]), pack=st.sampled_from([bytes, gzip.compress])
)
def test_each_format_reads_back(folder, name, counts, ending, pack):
    (folder / "x").write_bytes(pack(texts(counts)[name].replace("\n", ending).encode()))
    values = read_table(folder / "x", profiler="kraken2").to_frame().to_numpy()
    assert values.tolist() == counts[-len(values) :].tolist()


@pytest.mark.parametrize("name", EXAMPLES)
@given(data=st.data())
def test_damage_never_ends_in_a_traceback(folder, name, data):
    text = EXAMPLES[name].encode()
    for _ in range(2):
        start = data.draw(st.integers(0, len(text)))
        patch = data.draw(
            st.sampled_from([b"", b"\t", b"\n", b'"', b"-", b"#", b"\0", b"\x81", b"x", b"1e999", b","])
        )
        text = text[:start] + patch + text[start + data.draw(st.sampled_from([0, 1, 9, 999])) :]
    (folder / "x").write_bytes(text)
    with suppress(InputError):
        values = read_table(folder / "x", profiler="kraken2").to_frame().to_numpy()
        assert np.isfinite(values).all() and values.min() >= 0
    for read in (describe, read_metadata):
        with suppress(InputError):
            read(folder / "x")


@pytest.mark.parametrize("ending", [".tsv", ".biom"])
@given(
    samples=st.lists(NAMES, min_size=2, max_size=2, unique=True),
    name=NAMES,
    scale=st.sampled_from([1, 1e-9, 1 / 3]),
)
def test_a_converted_table_reads_back(folder, ending, samples, name, scale):
    frame = pd.DataFrame(np.array([[1, 0, 3], [40, 5, 0]]) * scale, samples, [name, "ASV1", "k__A|p__B"])
    table = read_table(frame, samples_in="rows", taxonomy={"ASV1": "k__Bacteria;g__Blautia;s__obeum"})
    write_table(table, folder / f"x{ending}")
    again = read_table(folder / f"x{ending}")
    assert (again.samples, again.features, again.lineages) == (table.samples, table.features, table.lineages)
    assert again.to_frame().to_numpy().tolist() == table.values.tolist()


@pytest.mark.parametrize("ending", [".biom", ".xlsx"])
def test_a_binary_file_cut_short_is_refused(tmp_path, ending):
    path, frame = tmp_path / f"x{ending}", pd.DataFrame({"Otu1": [1, 2]})
    frame.to_excel(path) if ending == ".xlsx" else write_table(read_table(frame), path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_table(path)


@given(cells=st.lists(NAMES, min_size=2, max_size=4))
def test_written_text_reads_back(folder, cells):
    write_tsv(pd.DataFrame({"sample_id": range(len(cells)), "=text": cells}), folder / "x.tsv")
    assert read_metadata(folder / "x.tsv").cells["=text"].tolist() == cells


def test_formulas_stay_text_and_numbers_stay_numbers():
    stream = io.StringIO()
    write_tsv(pd.DataFrame({"@id": ["=1+1", "-2.5", "-a"], "x": [-1.5, 2, 3]}), stream)
    assert stream.getvalue() == "'@id\tx\n'=1+1\t-1.5\n-2.5\t2.0\n'-a\t3.0\n"
