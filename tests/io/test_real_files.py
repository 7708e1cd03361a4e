"""Files that the tools themselves wrote."""

import csv
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import phenotax
from phenotax.api.inputs import read_cohort
from phenotax.errors import InputError
from phenotax.io.describe import describe
from phenotax.io.read import read_table
from phenotax.io.write import write_table
from phenotax.taxa.ncbi import spelling

EMPTY = ("MOCK_001", "empty.report", "empty.biom")
# Their totals include unclassified rows, which are set aside.
WITH_UNCLASSIFIED = ("motus", "humann", "taxpasta_wide", "taxpasta_long", "r_short_header")


def listed(shared, name):
    with (shared / "formats" / name).open(encoding="utf-8") as stream:
        return [(shared / "formats" / row["path"], row) for row in csv.DictReader(stream, delimiter="\t")]


def test_every_table_holds_its_known_values_and_converts(shared, tmp_path):
    for path, row in listed(shared, "expected.tsv"):
        if path.name.startswith(EMPTY):
            with pytest.raises(InputError, match="no taxa"):
                read_table(path)
            continue
        genus_model = row["companion"] and "metadata" not in row["companion"]
        taxonomy = shared / "formats" / row["companion"] if genus_model else None
        table = read_table(path, keep_host=True, profiler="kraken2", taxonomy=taxonomy)
        assert len(table.samples) == int(row["n_samples"]), path
        assert row["first_sample_id"] in ("", table.samples[0]), path
        values = table.to_frame().loc[row["spot_sample"] or table.samples[0]]
        if row["spot_feature"] == "root":  # The excerpt stops at one order, and the root is no feature.
            assert (table.rank, values.tolist()) == ("order", [22063493])
            continue
        spot = [value for name, value in values.items() if spelling(row["spot_feature"]) in spelling(name)]
        assert pytest.approx(float(row["spot_value"])) in spot, path
        if row["format"] not in WITH_UNCLASSIFIED:
            assert values.sum() == pytest.approx(float(row["spot_sample_total"]), rel=1e-5), path
        write_table(table, tmp_path / "converted.tsv")
        again = read_table(tmp_path / "converted.tsv", keep_host=True)
        assert again.lineages == table.lineages, path
        pd.testing.assert_frame_equal(again.to_frame(), table.to_frame(), check_dtype=False, check_exact=True)


def test_every_companion_is_read_or_refused_by_its_type(shared):
    for path, row in listed(shared, "companions.tsv"):
        _, kind, *_ = row.values()
        if kind == "not_a_table":
            with pytest.raises(InputError, match=re.escape("FeatureData[Sequence]")):
                describe(path)
            continue
        found = describe(path)
        assert found["kind"] in kind, path
        assert str(found.get("samples", found.get("features"))) in row.values(), path


def test_megads_own_files(shared):
    cohort = read_cohort(
        shared / "megad/Cirrhosis.csv", shared / "megad/Cirrhosis_MetaData.csv", "disease", {}
    )
    assert (cohort.table.values.shape, cohort.table.rank) == ((232, 1291), "species")
    assert (cohort.target.classes, cohort.y.sum()) == (("0", "1"), 118)


@pytest.mark.skipif(not shutil.which("kraken2-build"), reason="kraken2 is not installed")
def test_reports_from_kraken2_train_and_predict(tmp_path):
    rng = np.random.default_rng(0)
    species = {10: "Blautia obeum", 11: "Blautia luti", 12: "Blautia faecis", 9606: "Homo sapiens"}
    taxa = [(1, 1, "no rank", "root"), (2, 1, "superkingdom", "Bacteria"), (3, 2, "genus", "Blautia")]
    taxa += [(taxid, 3 if taxid < 99 else 1, "species", name) for taxid, name in species.items()]
    genomes = {taxid: "".join(rng.choice(list("ACGT"), 2000)) for taxid in species}
    files = {
        "db/taxonomy/nodes.dmp": [f"{taxid}\t|\t{parent}\t|\t{rank}\t|" for taxid, parent, rank, _ in taxa],
        "db/taxonomy/names.dmp": [
            f"{taxid}\t|\t{name}\t|\t\t|\tscientific name\t|" for taxid, *_, name in taxa
        ],
        "genomes.fa": [f">g{taxid}|kraken:taxid|{taxid}\n{genome}" for taxid, genome in genomes.items()],
    }
    labels = pd.Series(["control", "case"] * 10, index=[f"S{i:02}" for i in range(20)], name="label")
    for sample, label in labels.items():
        sources = rng.choice(
            list(species), 100, p=[0.6, 0.1, 0.1, 0.2] if label == "case" else [0.1, 0.6, 0.1, 0.2]
        )
        starts = rng.integers(1900, size=100)
        files[f"{sample}.fa"] = [
            f">r\n{genomes[t][at : at + 100]}" for t, at in zip(sources, starts, strict=True)
        ]
    for folder in ("db/taxonomy", "reports"):
        (tmp_path / folder).mkdir(parents=True)
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    commands = [
        "kraken2-build --db db --no-masking --add-to-library genomes.fa",
        "kraken2-build --db db --build",
    ]
    commands += [
        f"kraken2 --db db --report reports/{s}.kreport --output reports/{s}.kraken {s}.fa"
        for s in labels.index
    ]
    for command in commands:
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)

    model = phenotax.train(tmp_path / "reports", labels, label="label", model="ridge", jobs=1).model
    assert sorted(lineage[-1] for lineage in model.fitted.first.lineages) == [
        "Blautia faecis",
        "Blautia luti",
        "Blautia obeum",
    ]
    assert model.predict(tmp_path / "reports/S01.kreport")["predicted"].tolist() == ["case"]
