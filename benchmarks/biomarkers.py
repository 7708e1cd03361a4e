"""Check panels, thresholds and q-values on real cohorts.

    python benchmarks/biomarkers.py COHORTS [panels] [specificity] [discoveries]

COHORTS is the folder that accuracy.py takes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import phenotax
from phenotax.checks.permutation import permuted_labels
from phenotax.scoring.associations import associations

PANELS = (
    "metaml-cirrhosis", "metaml-colorectal", "metaml-ibd", "metaml-t2d", "crohns-ileum", "crohns-stool", "tumour-pairs",
    "parkinson", "crc-10-studies", "crc-motus",
)  # fmt: skip
# Balanced, unbalanced, small, paired, repeated and pooled.
SHUFFLED = (
    "metaml-cirrhosis",
    "metaml-ibd",
    "crohns-stool",
    "tumour-pairs",
    "hmp2-ibd",
    "crc-motus",
    "vaginal-ph",
)
SHUFFLES = 100


def train(folder, metadata=None, **options):
    metadata = folder / "metadata.tsv" if metadata is None else metadata
    options = {"splits": folder / "splits.tsv", "report": False} | options
    return phenotax.train(folder / "table.tsv.gz", metadata, "label", **options)


def panels(cohorts):
    for size in (5, 10, 20):
        print(
            size, "taxa: AUC", np.mean([train(cohorts / name, panel=size).metrics["auc"] for name in PANELS])
        )
    aucs = []
    for name in PANELS:
        sheet = pd.read_csv(cohorts / name / "metadata.tsv", sep="\t", dtype=str)
        shuffled = sheet.assign(label=np.random.default_rng(0).permutation(sheet.label))
        aucs.append(train(cohorts / name, shuffled, panel=10).metrics["auc"])
    print("10 taxa, shuffled labels: AUC", np.mean(aucs))


def specificity(cohorts):
    reached = {}
    for sheet in sorted(cohorts.glob("*/metadata.tsv")):
        if pd.read_csv(sheet, sep="\t").label.nunique() == 2:
            metrics = train(sheet.parent, specificity=0.9).metrics
            reached[sheet.parent.name] = metrics["per_class"][metrics["positive"]]["specificity"]
    print("Held-out specificity for 0.9:", pd.Series(reached).describe().round(3).to_dict())


def discoveries(cohorts):
    for name in SHUFFLED:
        run = train(cohorts / name, panel=1).evaluation
        labels = (
            permuted_labels(run.cohort.y, run.design, np.random.default_rng(n)) for n in range(SHUFFLES)
        )
        wrong = sum((associations(replace(run.cohort, y=y), run.design).frame.q < 0.05).any() for y in labels)
        print(f"{name}: any q under 0.05 in {wrong} of {SHUFFLES} shuffles", flush=True)
    ours = train(cohorts / "crc-10-studies", panel=1).associations
    ours = ours.set_index(ours.feature.str.rsplit("|", n=1).str[-1]).effect
    published = pd.read_csv(
        cohorts / "crc-10-studies" / "published-effects.tsv", sep="\t", index_col=0
    ).effect
    both = pd.concat([ours, published], axis=1, join="inner")
    print(f"Spearman with {len(both)} published effects: {both.corr('spearman').iat[0, 1]:.3f}")


if __name__ == "__main__":
    sections = {section.__name__: section for section in (panels, specificity, discoveries)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    args = parser.parse_args()
    for name in args.sections or sections:
        sections[name](args.cohorts)
