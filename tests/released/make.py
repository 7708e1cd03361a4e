"""Save one small model of each kind, with its predictions, in a new folder for the current file format."""

from pathlib import Path

import phenotax
from phenotax.io.write import write_table, write_tsv
from phenotax.model.file.schema import FORMAT
from phenotax.options import MODELS
from phenotax.synthetic.simulation import planted_cohort

SMALL = {"metann-mlp": {"units": (8, 4), "epochs": 20}, "metann-cnn": {"epochs": 20}, "megad": {"layers": 2}}

folder = Path(__file__).with_name(f"format-{FORMAT}")
folder.mkdir()  # Fails on a released format, whose files must never be made again.
table, metadata, _ = planted_cohort(samples=30, features=40, planted=4)
metadata["site"] = ["gut", "skin", "mouth"] * 10
write_table(table, folder / "table.tsv")
write_tsv(metadata, folder / "metadata.tsv")


def keep(name, model):
    model.save(folder / f"{name}.phenotax", keep_support_vectors=True)
    write_tsv(model.predict(table, metadata), folder / f"{name}.tsv")


kinds = {model: {"model": model, **SMALL.get(model, {})} for model in MODELS} | {
    "ensemble-numeric": {"label": "age"},
    "ensemble-three-classes": {"label": "site", "rank": "genus"},
    "ensemble-covariates": {"covariate": ["age", "sex"], "keep_covariates": True},
    "panel": {"panel": 3, "specificity": 0.8},
}
for name, options in kinds.items():
    model = phenotax.train(table, metadata, report=False, repeats=1, **{"label": "label"} | options).model
    keep(name, model)

species = phenotax.load(folder / "ensemble.phenotax")
keep("ensemble-adapted", phenotax.adapt(species, table))
# A species model scores genera by its companion.
genera = phenotax.read_table(table, rank="genus")
write_table(genera, folder / "genera.tsv")
write_tsv(species.predict(genera), folder / "ensemble-on-genera.tsv")
