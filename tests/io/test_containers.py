"""R objects, AnnData, Parquet and BIOM's own metadata. The scripts beside the fixtures hold their values."""

import gzip
import json
import lzma
import sys
from pathlib import Path
from types import SimpleNamespace

import biom
import h5py
import numpy as np
import pandas as pd
import pytest

from phenotax.api.inputs import read_cohort
from phenotax.errors import InputError
from phenotax.io.describe import describe
from phenotax.io.read import read_table
from phenotax.io.sheets import read_metadata, read_taxonomy

FIXTURES = Path(__file__).parent / "fixtures"
SAMPLES = ["S1", "S2", "S3", "S4"]
COUNTS = pd.DataFrame([[10, 0, 3], [20, 5, 0], [30, 6, 1], [40, 0, 2]], SAMPLES, ["ASV1", "ASV2", "ASV3"])
LINEAGES = (
    ("Bacteria", "Firmicutes", "Clostridia"),
    ("Bacteria", "Firmicutes", "Bacilli"),
    ("Bacteria", "Bacteroidota"),
)
ABOUT = {
    "status": ["sick", "well", "", "well"],
    "age": ["31", "", "45", "52"],
    "bmi": ["21.5", "30", "", "0.1"],
}
ABOUT_IN_R = ABOUT | {
    "dose": ["10", "2", "10", "2"],
    "smokes": ["TRUE", "FALSE", "", "TRUE"],
    "seen": ["2020-02-29", "", "1969-12-31", "2021-01-01"],
    "town": ["Malmö", "Besançon", "", ""],
}
WHOLE = ["phyloseq.rds", "phyloseq-turned.rds", "summarized.rds", "ranged.rds", "workspace.RData"]
WHOLE += ["dense.h5ad.gz", "csr.h5ad.gz", "logged.h5ad.gz"]


@pytest.mark.parametrize("name", [*WHOLE, "matrix.rds", "sparse.rds", "frame.rds", "tibble.rds"])
def test_every_container_gives_the_counts(name):
    assert read_table(FIXTURES / name).to_frame().to_dict() == COUNTS.to_dict()
    assert describe(FIXTURES / name)["kind"] == "table"


@pytest.mark.parametrize("name", WHOLE)
def test_a_container_brings_its_taxonomy_and_metadata(name):
    table, about = read_table(FIXTURES / name), ABOUT if "h5ad" in name else ABOUT_IN_R
    assert table.lineages == LINEAGES
    assert table.sheet.cells.to_dict("list") == {"sample_id": SAMPLES} | about
    assert table.sheet.categorical == {"status", "dose"} & set(about)
    assert read_metadata(FIXTURES / name).cells[list(about)].to_dict("list") == about
    assert read_taxonomy(FIXTURES / name) == dict(zip(COUNTS, LINEAGES, strict=True))


def test_r_frames_serve_as_metadata_and_taxonomy():
    assert read_metadata(FIXTURES / "metadata.rds").cells.to_dict("list") == {"sample": SAMPLES} | ABOUT_IN_R
    assert read_table(FIXTURES / "matrix.rds", taxonomy=FIXTURES / "taxonomy.rds").lineages == LINEAGES
    for kind in ("metadata", "taxonomy"):
        assert describe(FIXTURES / f"{kind}.rds")["kind"] == kind
    with pytest.raises(InputError, match="holds no metadata"):
        read_metadata(FIXTURES / "matrix.rds")


def test_a_choice_is_told_or_refused():
    assert "those of 'counts', and not of 'clr'" in str(read_table(FIXTURES / "summarized.rds").notes[0])
    assert any("those of 'counts'" in str(note) for note in read_table(FIXTURES / "workspace.RData").notes)
    with pytest.raises(InputError, match=r"several objects.*'ps', 'filtered'\. In R"):
        read_table(FIXTURES / "two.RData")


@pytest.mark.parametrize(
    ("name", "unpack"),
    [
        ("phyloseq.rds", gzip.decompress),
        ("workspace.RData", lzma.decompress),
        ("csr.h5ad.gz", gzip.decompress),
    ],
)
def test_a_container_cut_short_is_refused(write, name, unpack):
    packed = (FIXTURES / name).read_bytes()
    data = unpack(packed)
    for cut in (packed[:-20], *(data[:size] for size in range(20, len(data), len(data) // 15))):
        for reader in (read_table, read_metadata, read_taxonomy, describe):
            with pytest.raises(InputError, match="damaged or cut short"):
                reader(write(cut))


def test_hdf5_never_leads_to_another_file(write):
    data = gzip.decompress((FIXTURES / "dense.h5ad.gz").read_bytes())
    with h5py.File(path := write(data, "linked.h5ad"), "r+") as file:
        del file["X"]
        file["X"] = h5py.ExternalLink(write(data, "other.h5ad"), "X")
    with pytest.raises(InputError, match="other files"):
        read_table(path)


def test_biom_holds_its_own_metadata(write, tmp_path):
    about = [{"status": status, "mg/l": 1.5 * i} for i, status in enumerate(ABOUT["status"])]
    table = biom.Table(COUNTS.T.to_numpy(), list(COUNTS), SAMPLES, sample_metadata=about)
    with h5py.File(tmp_path / "2.biom", "w") as file:
        table.to_hdf5(file, "a test")
    expected = {"sample_id": SAMPLES, "status": ABOUT["status"], "mg/l": ["0", "1.5", "3", "4.5"]}
    for path in (tmp_path / "2.biom", write(table.to_json("a test"), "1.biom")):
        assert read_table(path).sheet.cells.to_dict("list") == expected
        assert read_metadata(path).cells.to_dict("list") == expected
    assert read_table(table).sheet.cells.to_dict("list") == expected


def test_an_anndata_in_memory_reads_as_its_file_would():
    about = pd.DataFrame({"status": ABOUT["status"]}, SAMPLES)
    logs, layers = np.log1p(COUNTS.to_numpy()), {"counts": COUNTS.to_numpy()}
    table = read_table(
        SimpleNamespace(X=logs, layers=layers, obs=about, obs_names=SAMPLES, var_names=list(COUNTS))
    )
    assert table.to_frame().to_numpy().tolist() == COUNTS.to_numpy().tolist()
    assert table.sheet.cells["status"].tolist() == ABOUT["status"]


def test_a_column_called_sample_id_never_replaces_the_ids(write):
    columns = [{"id": "a", "metadata": {"sample_id": "tube 1"}}, {"id": "b", "metadata": None}]
    content = {"matrix_type": "dense", "rows": [{"id": "Otu1"}], "columns": columns, "data": [[1, 2]]}
    cells = read_table(write(json.dumps(content))).sheet.cells
    assert cells.to_dict("list") == {"sample_id": ["a", "b"], "sample_id (2)": ["tube 1", ""]}


@pytest.mark.parametrize("frame", [COUNTS / 7, COUNTS.T, COUNTS.rename_axis("sample").reset_index()])
def test_parquet_is_read_exactly(tmp_path, frame):
    frame.to_parquet(path := tmp_path / "x.parquet")
    table = read_table(path)
    assert (list(table.samples), table.format) == (SAMPLES, "Parquet")
    assert any(np.array_equal(table.values, COUNTS / scale) for scale in (1, 7))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_table(path)


def test_a_long_data_frame_is_a_table(tmp_path):
    long = COUNTS.rename_axis("Sample").reset_index().melt("Sample", var_name="OTU", value_name="Abundance")
    long.assign(site="gut").to_parquet(path := tmp_path / "long.parquet")
    assert read_table(path).to_frame().to_dict() == COUNTS.to_dict()
    assert describe(path)["kind"] == "table"


def test_parquet_names_its_extra(tmp_path, monkeypatch):
    COUNTS.to_parquet(tmp_path / "x.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match="extra 'parquet'"):
        read_table(tmp_path / "x.parquet")


@pytest.mark.parametrize(
    ("name", "shape", "reads"),
    [("physeq_zhu.rds", (29, 672), 754042), ("physeq_labus_refseq.rds", (52, 708), 116913)],
)
def test_published_phyloseq_objects_hold_what_r_prints(shared, name, shape, reads):
    table = read_table(shared / "formats/r" / name, keep_host=True)
    assert (table.values.shape, table.values.sum()) == (shape, reads)
    assert set(table.sheet.cells["host_disease"]) == {"Healthy", "IBS"}


def test_an_assay_may_be_a_data_frame_and_a_time_zone_unknown():
    table = read_table(FIXTURES / "assay-frame.rds")
    assert table.to_frame().to_dict() == COUNTS.to_dict()
    assert table.sheet.cells["taken"][0] == "2020-01-01 12:00:00"


def test_several_experiments_are_named_tables_of_the_same_samples():
    sheet = pd.DataFrame({"sample_id": SAMPLES, "dose": [0.5, 1.5, 4.25, 3.5]})
    tables = read_cohort(FIXTURES / "experiments.rds", sheet, "dose", {}).tables
    assert list(tables) == ["taxa", "acids"] and tables.first.lineages == LINEAGES
    np.testing.assert_array_equal(tables["acids"].to_frame()["acetate"][SAMPLES], [60.5, 70.5, np.nan, 81.5])


def test_sequences_that_r_stores_in_a_few_bytes_count_towards_the_limit():
    with pytest.raises(InputError, match="too large"):
        read_table(FIXTURES / "sequences.rds")
