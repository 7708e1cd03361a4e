"""Save one small model of each kind, with its predictions, in the folder of the current file format.

Only missing files are written, since a released one must never be made again.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import phenotax
from phenotax.io.write import write_table, write_tsv
from phenotax.model.file.schema import FORMAT
from phenotax.options import MODELS
from phenotax.synthetic.simulation import planted_cohort

SMALL = {"metann-mlp": {"units": (8, 4), "epochs": 20}, "metann-cnn": {"epochs": 20}, "megad": {"layers": 2}}
FOLDER = Path(__file__).with_name(f"format-{FORMAT}")
OTHER = FOLDER / "other-data"
TABLE, METADATA = FOLDER / "table.tsv", FOLDER / "metadata.tsv"


def once(write, content, path):
    if not path.exists():
        write(content, path)
    return path


def keep(path, make, tables=TABLE):
    if not (path := path.with_suffix(".phenotax")).exists():
        make().save(path, keep_support_vectors=True)
        write_tsv(phenotax.load(path).predict(tables, METADATA), path.with_suffix(".tsv"))


def trainer(tables=TABLE, label="label", **options):
    return lambda: phenotax.train(tables, METADATA, label, report=False, repeats=1, **options).model


OTHER.mkdir(parents=True, exist_ok=True)
table, metadata, _ = planted_cohort(samples=30, features=40, planted=4)
metadata["site"] = ["gut", "skin", "mouth"] * 10
once(write_table, table, TABLE)
once(write_tsv, metadata, METADATA)

kinds = {model: {"model": model, **SMALL.get(model, {})} for model in MODELS} | {
    "ensemble-numeric": {"label": "age"},
    "ensemble-three-classes": {"label": "site", "rank": "genus"},
    "ensemble-covariates": {"covariate": ["age", "sex"], "keep_covariates": True},
    "ensemble-filtered": {"min_prevalence": 0.2},
    "panel": {"panel": 3, "specificity": 0.8},
}
for name, options in kinds.items():
    keep(FOLDER / name, trainer(**options))
keep(FOLDER / "ensemble-adapted", lambda: phenotax.adapt(FOLDER / "ensemble.phenotax", TABLE))
# A species model scores genera by its companion.
genera = once(write_table, phenotax.read_table(TABLE, rank="genus"), FOLDER / "genera.tsv")
once(write_tsv, phenotax.predict(FOLDER / "ensemble.phenotax", genera), FOLDER / "ensemble-on-genera.tsv")

# Four samples lack the intensities, which also have missing cells.
rng, sheet = np.random.default_rng(0), pd.read_table(METADATA, index_col=0)
logs = pd.DataFrame(rng.normal(size=(30, 32)), sheet.index, [f"{j}-oxo acid" for j in range(32)])
logs.loc[sheet["label"] == "case", logs.columns[:6]] += 1.5
peaks = np.exp(logs + rng.normal(8, 2, 32)).mask(rng.random(logs.shape) < 0.03)[4:]
scores = logs.iloc[:, 3:15].set_axis([f"module {j}" for j in range(12)], axis=1)
files = {
    name: once(write_tsv, frame.round(2).reset_index(), OTHER / f"table-{name}.tsv")
    for name, frame in (("peaks", peaks), ("scores", scores))
}
files["taxa"] = TABLE
kinds = {
    "intensities": (["peaks"], {}),
    "transformed": (["scores"], {}),
    "weighed": (["taxa", "peaks", "scores"], {}),
    "weighed-numeric": (["taxa", "peaks"], {"label": "age"}),
    "side-by-side": (["taxa", "peaks"], {"model": "ridge"}),
    "side-by-side-mlp": (["taxa", "scores"], {"model": "metann-mlp", **SMALL["metann-mlp"]}),
}
for name, (names, options) in kinds.items():
    tables = {one: files[one] for one in names}
    keep(OTHER / name, trainer(tables, **options), tables)
tables = {one: files[one] for one in kinds["weighed"][0]}
keep(OTHER / "weighed-adapted", lambda: phenotax.adapt(OTHER / "weighed.phenotax", tables), tables)
