"""Remake the ready-made models in src/phenotax/public.

    python scripts/public_models.py DATA

DATA holds the cohorts that src/phenotax/public/README.md credits, each as a folder with a table and metadata.tsv.
Those under DATA/studies only test the models.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import phenotax
from phenotax.model.fitted import FittedModel
from phenotax.model.reference import FOLDER, PERCENTILES, PREFIX, Reference, StudyScore, mean_auc

CONTROLS = ("control", "Control", "Healthy")
DISEASES = {
    "CRC": "colorectal cancer",
    "IBD": "inflammatory bowel disease",
    "cirrhosis": "cirrhosis",
    "T2D": "type 2 diabetes",
    "ACVD": "atherosclerosis",
    "schizofrenia": "schizophrenia",
    "ME/CFS": "ME/CFS",
}
# Each is compared with its opposite, among the healthy people of studies that train no model.
TRAITS = {"being over 60": ("age > 60", "age < 40"), "obesity": ("bmi >= 30", "bmi < 25")}
MIN_CLASS = 15
# Franzosa's study, which trains the model of IBD, and one that shares a cohort with it.
SHARE_PEOPLE_WITH_IBD = ("PRJNA400072", "PRJNA385949")
WALLEN_BY_16S = "PRJNA601994"


class Source(NamedTuple):
    """A table, and a sheet with a `label`, `study` and `subject` for some of its samples."""

    table: phenotax.Table
    sheet: pd.DataFrame

    @classmethod
    def read(cls, folder: Path, table: str = "table.tsv.gz", study: str = "") -> "Source":
        sheet = pd.read_table(folder / "metadata.tsv", dtype={"sample_id": str})
        sheet = sheet.assign(label=sheet.label.replace(dict.fromkeys(CONTROLS, "control")))
        sheet = sheet.assign(study=sheet.get("study", study), subject=sheet.get("subject", sheet.sample_id))
        return cls(phenotax.read_table(folder / table), sheet)

    def only(self, sheet: pd.DataFrame) -> "Source":
        return Source(self.table.take(pd.Index(self.table.samples).get_indexer(sheet.sample_id)), sheet)

    def of(self, *diseases: str) -> "Source":
        """The cases of these diseases, or of any, and the controls of their studies."""
        sheet = self.sheet
        is_case = sheet.label.isin(diseases) if diseases else sheet.label != "control"
        kept = sheet.study.isin(sheet.study[is_case]) & (is_case | (sheet.label == "control"))
        labelled = sheet.assign(label=np.where(is_case, "case", "control"))[kept]
        # Studies number their subjects apart.
        labelled = labelled.assign(subject=labelled.study + " " + labelled.subject.astype(str))
        return self.only(labelled[["sample_id", "label", "study", "subject"]])

    def each_study(self) -> Iterator["Source"]:
        for _, sheet in self.sheet.groupby("study"):
            if len(sizes := sheet.label.value_counts()) == 2 and sizes.min() >= MIN_CLASS:
                yield self.only(sheet)


class Recipe(NamedTuple):
    """`shotgun` studies train the model, and with the `amplicon` ones its genus model."""

    case: str
    credit: str
    shotgun: list[Source]
    amplicon: list[Source]
    outside: list[Path]


def recipes(data: Path, adults: Source) -> dict[str, Recipe]:
    sze = Source.read(data / "reference/crc-16s-sze")
    sze = sze.only(sze.sheet[sze.sheet.study != "zeller"])  # Its people are among the shotgun ones.
    sze = sze.only(sze.sheet.assign(study=sze.sheet.study.str.capitalize())).of("CRC")
    morgan = Source.read(data / "cohorts/crohns-stool", study="Morgan_2012").of()
    franzosa = Source.read(data / "paired/ibd-metabolites", "taxa.tsv.gz", "Franzosa_2019").of()
    krueger = Source.read(data / "paired/parkinson-ibd-pathways", "taxa.tsv.gz", "Krueger_2025")
    wallen = Source.read(data / "cohorts/parkinson", study="Wallen_2022").of()
    outside = sorted([*data.glob("studies/*-shotgun-*"), *data.glob("studies/*-16s-*")])
    of_ibd = [path for path in outside if path.name.startswith(("cd-", "uc-", "ibd-"))]
    return {
        "health": Recipe(
            "any of eleven diseases",
            "Manghi 2025 (CC BY 4.0); Sze and Schloss 2018, Morgan 2012 (MIT)",
            [adults.of()],
            [sze, morgan],
            outside,
        ),
        "crc": Recipe(
            DISEASES["CRC"],
            "Manghi 2025 (CC BY 4.0); Sze and Schloss 2018 (MIT)",
            [adults.of("CRC")],
            [sze],
            [path for path in outside if path.name.startswith("crc-")],
        ),
        "ibd": Recipe(
            DISEASES["IBD"],
            "Manghi 2025 (CC BY 4.0); Franzosa 2019, Krueger 2025, Morgan 2012 (MIT)",
            [adults.of("IBD"), franzosa, krueger.of("IBD")],
            [morgan],
            [path for path in of_ibd if not path.name.endswith(SHARE_PEOPLE_WITH_IBD)],
        ),
        "parkinson": Recipe(
            "Parkinson's disease",
            "Wallen 2022, Krueger 2025 (MIT)",
            [wallen, krueger.of("PD")],
            [],
            [
                path
                for path in outside
                if path.name.startswith("pd-") and not path.name.endswith(WALLEN_BY_16S)
            ],
        ),
    }


def train(sources: list[Source], rank: str | None = None) -> phenotax.Result:
    tables, sheets = zip(*sources, strict=True)
    options = {"positive": "case", "study": "study", "subject": "subject", "rank": rank, "report": False}
    return phenotax.train(list(tables), list(sheets), "label", **options)


def auc(model: phenotax.Model, source: Source) -> float:
    sheet = source.sheet[["sample_id", "label"]]
    return phenotax.validate(model, source.table, sheet, "label", subject="none", report=False).metrics["auc"]


def held_out(result: phenotax.Result, sources: list[Source], sequencing: str) -> Iterator[StudyScore]:
    names = {name for source in sources for name in source.sheet.study}
    for row in sorted(result.metrics["studies"], key=lambda row: row["study"]):
        if row["study"] in names:
            yield StudyScore(row["study"], "held out", sequencing, row["samples"], round(row["auc"], 3))


def outside(model: phenotax.Model, folders: list[Path]) -> Iterator[StudyScore]:
    for sequencing in ("shotgun", "16S"):
        for folder in folders:
            if sequencing.lower() in folder.name:
                source = Source.read(folder)
                name = folder.name.replace(f"-{sequencing.lower()}-", " ").upper()
                yield StudyScore(name, "outside", sequencing, len(source.sheet), round(auc(model, source), 3))


def other_conditions(recipe: Recipe, adults: Source) -> dict[str, Source]:
    """Conditions that the model is not for, in studies that didn't train it."""
    trained = adults.sheet.study.isin(recipe.shotgun[0].sheet.study)
    unseen = adults.only(adults.sheet[~trained])
    conditions = {
        name: unseen.of(label) for label, name in DISEASES.items() if label in set(unseen.sheet.label)
    }
    healthy = adults.sheet[adults.sheet.groupby("study").label.transform("nunique") == 1]
    for name, (has, lacks) in TRAITS.items():
        sheet = pd.concat([healthy.query(has).assign(label="case"), healthy.query(lacks)])
        conditions[name] = adults.only(sheet)
    return conditions


def reactions(model: phenotax.Model, conditions: dict[str, Source]) -> dict[str, float]:
    means = {
        name: np.mean([auc(model, one) for one in source.each_study()]) for name, source in conditions.items()
    }
    return {name: round(float(means[name]), 2) for name in sorted(means, key=means.get, reverse=True)}


def with_reference(result: phenotax.Result, reference: Reference) -> FittedModel:
    """The trained model with its card, and the scores of its own held-out controls."""
    controls = result.predictions.query("true == 'control'").p_case
    reference = replace(reference, controls=np.percentile(controls, PERCENTILES).round(4).tolist())
    fitted = result.model.fitted
    card = replace(fitted.card, reference=reference)
    return replace(fitted, target=replace(fitted.target, label=reference.case), card=card)


def make(name: str, recipe: Recipe, adults: Source) -> phenotax.Model:
    species, genera = train(recipe.shotgun), train(recipe.shotgun + recipe.amplicon, "genus")

    def with_card(reference: Reference) -> phenotax.Model:
        first, second = (with_reference(result, reference) for result in (species, genera))
        return phenotax.Model(replace(first, genus_model=second))

    # A ready-made model flags other samples than an ordinary one, so it is tested as one.
    reference = Reference(PREFIX + name, recipe.case, "adults' stool", recipe.credit, [], {}, [])
    model = with_card(reference)
    studies = [
        *held_out(species, recipe.shotgun, "shotgun"),
        *held_out(genera, recipe.amplicon, "16S"),
        *outside(model, recipe.outside),
    ]
    reference = replace(
        reference, studies=studies, reacts_to=reactions(model, other_conditions(recipe, adults))
    )
    for kind, group in reference.groups().items():
        print(name, *kind, f"{mean_auc(group):.4f} in {len(group)} studies")
    return with_card(reference)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    adults = Source.read(data / "reference/cmd3-adults")
    for name, recipe in recipes(data, adults).items():
        make(name, recipe, adults).save(FOLDER / f"{name}.phenotax")


if __name__ == "__main__":
    main()
