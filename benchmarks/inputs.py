"""Simulated inputs for the speed benchmark, written once into a folder."""

import gzip
import json
import zipfile

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax import Table
from phenotax.io.write import write_table, write_tsv
from phenotax.synthetic.simulation import planted_cohort
from phenotax.taxa.ranks import LETTERS

BLOCK = 10_000


def cohort(root, samples, features, change=None):
    """A folder with table.tsv, metadata.tsv and five splits. `change` takes and returns the first two."""
    folder = root / f"{samples}x{features}{f'-{change.__name__}' if change else ''}"
    if not (folder / "splits.tsv").exists():
        table, metadata, _ = planted_cohort(samples, features, seed=samples)
        table, metadata = change(table, metadata) if change else (table, metadata)
        write_table(table, folder / "table.tsv")
        write_tsv(metadata, folder / "metadata.tsv")
        fold = np.arange(samples) % 5
        roles = {f"fold{f + 1}": np.where(fold == f, "test", "train") for f in range(5)}
        write_tsv(pd.DataFrame({"sample_id": table.samples, **roles}), folder / "splits.tsv")
    return folder


def three_classes(table, metadata):
    """The older half of the cases become a class of their own."""
    return table, metadata.assign(
        label=metadata.label.mask((metadata.label == "case") & (metadata.age > 50), "late")
    )


def as_asvs(table, metadata):
    """A few thousand reads a sample, which leaves most features rare, under IDs that name no taxon."""
    values = np.random.default_rng(0).poisson(3000 * table.relative_abundances())
    names = tuple(f"ASV{j}" for j in range(len(table.features)))
    return Table(values, table.samples, names, ((),) * len(names), "counts"), metadata


def sparse_cohort(root, samples=20_000, features=200_000, filled=0.002):
    """A BIOM table of uniformly rare features, of which a hundred favour the cases."""
    folder = root / "sparse"
    if not (folder / "metadata.tsv").exists():
        rng, each = np.random.default_rng(0), round(features * filled)
        columns, case = rng.integers(features, size=(samples, each)), np.arange(samples) % 2 == 1
        columns[case, 0] = rng.integers(100, size=case.sum())
        cells = (np.arange(samples).repeat(each), columns.ravel())
        values = sparse.csr_array((rng.geometric(0.05, columns.size), cells), (samples, features))
        ids, names = tuple(f"s{i}" for i in range(samples)), tuple(f"ASV{j}" for j in range(features))
        write_table(Table(values, ids, names, ((),) * features, "counts"), folder / "table.biom")
        write_tsv(
            pd.DataFrame({"sample_id": ids, "label": np.where(case, "case", "control")}),
            folder / "metadata.tsv",
        )
    return folder


def gene_families(root, features, samples=300, filled=0.15):
    """A gzipped table as HUMAnN writes it, in copies per million, with ten splits. Fifty families favour the cases."""
    folder = root / f"families-{features}"
    if (folder / "splits.tsv").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    rng, ids, case = np.random.default_rng(0), [f"s{i}" for i in range(samples)], np.arange(samples) % 2 == 1
    with gzip.open(folder / "table.tsv.gz", "wt", 1) as file:
        file.write("\t".join(["# Gene Family", *ids]) + "\n")
        for start in range(0, features, BLOCK):
            chance = rng.beta(0.4, 0.4 * (1 - filled) / filled, (BLOCK, 1))
            values = rng.lognormal(rng.normal(0, 1.5, (BLOCK, 1)), 1, (BLOCK, samples))
            if not start:
                chance[:50], values[:50, case] = 0.6, 3 * values[:50, case]
            cells, present = np.full(values.shape, "0", object), rng.random(values.shape) < chance
            cells[present] = [f"{value:.6g}" for value in values[present].tolist()]
            for j, row in enumerate(cells.tolist(), start):
                print(f"UniRef90_{j:08}", "\t".join(row), sep="\t", file=file)
    write_tsv(
        pd.DataFrame({"sample_id": ids, "label": np.where(case, "case", "control")}), folder / "metadata.tsv"
    )
    folds = [rng.permutation(samples) % 5 for _ in range(2)]
    roles = {
        f"split{5 * r + f}": np.where(folds[r] == f, "test", "train") for r in range(2) for f in range(5)
    }
    write_tsv(pd.DataFrame({"sample_id": ids, **roles}), folder / "splits.tsv")
    return folder


def formats(root, samples, features):
    """One cohort in each format, by name, and the plain table that pandas is given to compare."""
    folder, table = root / f"formats-{samples}", planted_cohort(samples, features)[0]
    writers = {
        "table.tsv.gz": _gzipped, "table.xlsx": _excel, "table.biom": write_table, "json.biom": _biom_json,
        "table.qza": _qza, "mothur.shared": _mothur, "humann.tsv": _humann, "taxpasta.tsv": _taxpasta,
        "kraken": _each(_kraken), "metaphlan": _each(_metaphlan), "bracken": _each(_bracken), "motus": _each(_motus),
    }  # fmt: skip
    if samples * features > 10**6:
        del writers["table.xlsx"]  # Nobody keeps so large a table in a workbook.
    if not (folder / "table.tsv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name, write in writers.items():
            write(table, folder / name)
        write_table(table, folder / "table.tsv")
    return {name: folder / name for name in ("table.tsv", *writers)}


def _gzipped(table, path):
    path.write_bytes(gzip.compress(table.to_frame().T.to_csv(sep="\t").encode(), 1))


def _excel(table, path):
    table.to_frame().T.to_excel(path, index_label="feature")


def _biom_json(table, path):
    rows, columns = np.nonzero(table.values.T)
    document = {
        "format": "Biological Observation Matrix 1.0.0", "type": "OTU table", "matrix_type": "sparse",
        "matrix_element_type": "int", "shape": table.values.T.shape,
        "rows": [{"id": name, "metadata": None} for name in table.features],
        "columns": [{"id": name, "metadata": None} for name in table.samples],
        "data": np.column_stack([rows, columns, table.values[columns, rows]]).tolist(),
    }  # fmt: skip
    path.write_text(json.dumps(document))


def _qza(table, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "0/metadata.yaml", "uuid: 0\ntype: FeatureTable[Frequency]\nformat: BIOMV210DirFmt\n"
        )
        archive.write(path.with_name("table.biom"), "0/data/feature-table.biom")


def _mothur(table, path):
    otus = pd.DataFrame(table.values, columns=[f"Otu{j:05}" for j in range(len(table.features))])
    lead = pd.DataFrame({"label": 0.03, "Group": table.samples, "numOtus": otus.shape[1]})
    pd.concat([lead, otus], axis=1).to_csv(path, sep="\t", index=False)


def _humann(table, path):
    names = [f"PWY-{j}: invented pathway" for j in range(len(table.features))]
    pd.DataFrame(table.values.T, names, table.samples).to_csv(path, sep="\t", index_label="# Pathway")


def _taxpasta(table, path):
    frame = pd.DataFrame(table.values.T, range(1, len(table.features) + 1), table.samples)
    frame.to_csv(path, sep="\t", index_label="taxonomy_id")


def _each(lines):
    """A folder with one profile for each sample."""

    def write(table, folder):
        folder.mkdir(exist_ok=True)
        clades = sorted({lineage[:depth] for lineage in table.lineages for depth in range(1, 8)})
        place = {clade: number for number, clade in enumerate(clades)}
        cells = [
            (j, place[lineage[:depth]]) for j, lineage in enumerate(table.lineages) for depth in range(1, 8)
        ]
        totals = table.values @ sparse.csr_array((np.ones(len(cells), int), tuple(zip(*cells, strict=True))))
        for sample, reads in zip(table.samples, totals.tolist(), strict=True):
            found = [
                (n + 2, clade, count)
                for n, (clade, count) in enumerate(zip(clades, reads, strict=True))
                if count
            ]
            (folder / f"{sample}.txt").write_text("\n".join(lines(found, reads[0], sample)) + "\n")

    return write


def _kraken(found, total, sample):
    yield f"100.00\t{total}\t0\tR\t1\troot"
    for taxid, clade, reads in found:
        own, code = reads * (len(clade) == 7), LETTERS[len(clade) - 1].upper()
        yield f"{100 * reads / total:6.2f}\t{reads}\t{own}\t{code}\t{taxid}\t{'  ' * len(clade)}{clade[-1]}"


def _metaphlan(found, total, sample):
    yield "#mpa_vJan21_CHOCOPhlAnSGB_202103\n#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species"
    for taxid, clade, reads in found:
        name = "|".join(f"{letter}__{part}" for letter, part in zip("kpcofgs", clade, strict=False))
        yield f"{name}\t{taxid}\t{100 * reads / total:.5f}\t"


def _bracken(found, total, sample):
    yield "name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned_reads\tadded_reads\tnew_est_reads\tfraction_total_reads"
    yield from (f"{c[-1]}\t{taxid}\tS\t{n}\t0\t{n}\t{n / total:.5f}" for taxid, c, n in found if len(c) == 7)


def _motus(found, total, sample):
    yield f"# git tag version 3.0.3 | motus version 3.0.3\n# call: motus profile -c\n#consensus_taxonomy\t{sample}"
    yield from (f"{clade[-1]} [ref_mOTU_v3_{taxid:05}]\t{n}" for taxid, clade, n in found if len(clade) == 7)
