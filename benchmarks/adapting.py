"""Compare adapted models with unadapted ones, in tables with few, half or mostly cases, and for numeric labels.

    python benchmarks/adapting.py SHARED MODELS [--draws 3] [--seed 0]

SHARED holds the folders cohorts and studies. MODELS is a folder that keeps the trained models for the next run.
Each table is drawn from one laboratory's samples, and its unlabelled samples are scored.
"""

import argparse
import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import phenotax
from phenotax.data.table import Tables
from phenotax.model import abundance_model
from phenotax.model.predictions import predict

CONTROLS = ("control", "Control", "negative", "CTR")
# A cohort, the studies of it to train on (all if none are named), and the other laboratories' studies.
ELSEWHERE = {
    "crc": ("crc-10-studies", (), ["crc-16s-*"]),
    "ibd": ("disease-22-studies", ("HMP_2019_ibdmdb", "NielsenHB_2014"), ["cd-*", "uc-*", "ibd-*"]),
    "pd": ("parkinson", (), ["pd-*"]),
    "t2d": ("disease-22-studies", ("KarlssonFH_2013", "QinJ_2012"), ["t2d-*"]),
    "cd": ("cd-shotgun-PRJNA400072", (), ["cd-16s-*", "uc-16s-*", "cd-shotgun-PRJEB*", "cd-shotgun-SRP*"]),
    "ra": ("ra-shotgun-PRJEB6997", (), ["ra-16s-*", "ra-shotgun-PRJNA*"]),
    "motus": ("crc-motus", (), ["crc-16s-*"]),
}
SAME_LABORATORY = ("parkinson", "metaml-cirrhosis", "metaml-t2d", "cd-shotgun-SRP057027", "diarrhoea-gems")
NUMBERS = (("age-22-studies", "label"), ("age-22-studies", "bmi"))
KNOWN, MINIMUM = 10, 15


@functools.cache
def read(shared, name, column="label"):
    folder = next(shared.glob(f"*/{name}"))
    table = phenotax.read_table(folder / "table.tsv.gz")
    sheet = pd.read_csv(folder / "metadata.tsv", sep="\t", index_col=0, dtype=str).loc[list(table.samples)]
    label = sheet[column]
    if (name, column) in NUMBERS:
        label = label.astype(float)
    else:
        control = next((value for value in CONTROLS if value in set(label)), label.min())
        label = np.where(label == control, "control", "case")
    return table, sheet.filter(["study"]).assign(label=label).reset_index(names="sample_id")


def trained(path, table, sheet):
    if not path.exists():
        phenotax.train(table, sheet, "label", report=False, folds=3, repeats=1, jobs=1).model.save(path)
    return phenotax.load(path)


def part(table, sheet, rows):
    return table.take(np.asarray(rows)), sheet.loc[rows].reset_index(drop=True)


def held_out_studies(shared, models, name, column="label"):
    table, sheet = read(shared, name, column)
    sheet = sheet.dropna(subset="label")
    for k in range(3):
        held = sheet.study.isin(sheet.study.unique()[k::3])
        model = trained(models / f"{name}-{column}-{k}.phenotax", table, sheet[~held])
        for _, study in sheet[held].groupby("study"):
            yield model, *part(table, sheet, study.index)


def laboratories(shared, models):
    """Where a table is from, a model of two classes, and the table with its labels."""
    for name, (cohort, studies, patterns) in ELSEWHERE.items():
        table, sheet = read(shared, cohort)
        model = trained(
            models / f"{name}.phenotax", table, sheet[sheet.study.isin(studies)] if studies else sheet
        )
        for folder in (
            folder for pattern in patterns for folder in sorted(shared.glob(f"studies/{pattern}"))
        ):
            yield "another profiler", model, *read(shared, folder.name)
    for found in held_out_studies(shared, models, "crc-10-studies"):
        yield "another study", *found
    for name in SAME_LABORATORY:
        table, sheet = read(shared, name)
        half = sheet.sample(frac=0.5, random_state=0)
        model = trained(models / f"{name}-half.phenotax", table, half)
        yield "the same laboratory", model, *part(table, sheet, sheet.index.difference(half.index))


def draw(sheet, share, known, rng):
    """The rows of some known controls, and of as many others as can have this share of cases."""
    cases, controls = (rng.permutation(sheet.index[sheet.label == name]) for name in ("case", "control"))
    told, controls = controls[:known], controls[known:]
    size = min(len(cases) / share, len(controls) / (1 - share), 200)
    return told, np.concatenate([cases[: round(size * share)], controls[: round(size * (1 - share))]])


def calls_of(model, table):
    """Also for a table that the model would refuse."""
    return predict(model.fitted, Tables({"taxa": table})).in_spite_of_refusal().to_frame()


def measure(model, table, labels):
    calls = calls_of(model, table)
    right, is_case, plain = calls.predicted == labels, labels == "case", calls.flag == ""
    return {
        "AUC": roc_auc_score(is_case, calls.p_case.fillna(calls.p_case.median()).fillna(0)),
        "Sensitivity": right[is_case].mean(),
        "Specificity": right[~is_case].mean(),
        "Flagged": 1 - plain.mean(),
        "Wrong, no flag": (plain & ~right).mean(),
        "Brier": ((calls.p_case - is_case) ** 2).mean(),
    }


def of_classes(model, table, sheet, share, rng):
    for name, known in (("no labels", 0), ("ten controls", KNOWN)):
        told, rest = draw(sheet, share, known, rng)
        if len(rest) < MINIMUM:
            continue
        whole, (scored, truth) = table.take(np.concatenate([told, rest])), part(table, sheet, rest)
        labels = (sheet.loc[told], "label") if known else ()
        made = {"not adapted": model, "adapted": phenotax.adapt(model, whole, *labels)}
        made["with --prevalence"] = phenotax.adapt(model, whole, *labels, prevalence=share)
        # Adapting takes only the wish for a specificity from such a model, so it needn't be trained again.
        strict = phenotax.Model(
            replace(model.fitted, card=replace(model.fitted.card, wanted_specificity=0.9))
        )
        made["for specificity 0.9"] = phenotax.adapt(strict, whole, *labels)
        for how, new in made.items():
            yield {"Given": name, "Model": how} | measure(new, scored, truth.label)


def of_number(model, table, sheet, rng):
    rows = rng.permutation(len(sheet))
    scored, truth = part(table, sheet, rows[KNOWN:])
    made = {"not adapted": model, "no labels": phenotax.adapt(model, table)}
    made["ten labels"] = phenotax.adapt(model, table, sheet.loc[rows[:KNOWN]], "label")
    return {how: (calls_of(new, scored).predicted - truth.label).abs().mean() for how, new in made.items()}


def remember_matches():
    """Matching names is most of the work, and gives the same for every draw from one table."""
    match = functools.cache(abundance_model.match)
    abundance_model.match = lambda features, lineages, rank, theirs: match(
        features, lineages, rank, tuple(theirs)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.models.mkdir(exist_ok=True)
    remember_matches()
    rng, rows = np.random.default_rng(arguments.seed), []
    labs = list(laboratories(arguments.shared, arguments.models))
    for origin, *lab in labs:
        for share in (0.1, 0.5, 0.9) * arguments.draws:
            try:
                rows += [{"From": origin, "Cases": share} | row for row in of_classes(*lab, share, rng)]
            except phenotax.InputError as refusal:
                print(f"Refused: {refusal}"[:150])
    results = pd.DataFrame(rows)
    print(pd.Series([lab[0] for lab in labs]).value_counts().to_string())
    print(results.drop(columns="From").groupby(["Given", "Cases", "Model"]).mean().round(3).to_string())
    unlabelled = results[results.Given == "no labels"].drop(columns="Given")
    print(unlabelled.groupby(["From", "Cases", "Model"]).mean().round(3).to_string())
    for name, column in NUMBERS:
        studies = held_out_studies(arguments.shared, arguments.models, name, column)
        errors = pd.DataFrame(of_number(*study, rng) for study in studies if len(study[2]) > MINIMUM)
        print(f"Mean error in {column} of {name}, {len(errors)} studies:", errors.mean().round(2).to_dict())


if __name__ == "__main__":
    main()
