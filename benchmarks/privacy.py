"""Measure how well a model's confidence tells the people it was trained on from others.

    python benchmarks/privacy.py COHORTS [--model NAME ...]

Each cohort is a folder with table.tsv.gz and metadata.tsv. Those with two classes and one sample a subject are used.
A model is trained on a random half. Someone who holds a person's profile and label then guesses "member" where the
model is sure of the right label. The figure is that guess's AUC, for which 0.5 is chance.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import phenotax

SIZES = [0, 75, 200, np.inf]


def membership_auc(table, labels, model):
    is_member = np.random.default_rng(0).permutation(len(labels)) < len(labels) / 2
    fitted = phenotax.Classifier(model).fit(table.take(np.flatnonzero(is_member)), labels[is_member])
    confidence = fitted.predict_proba(table)[np.arange(len(labels)), np.searchsorted(fitted.classes_, labels)]
    # Classes differ in how sure a model is of them, so each is ranked by itself.
    by_class = [
        roc_auc_score(is_member[labels == name], confidence[labels == name]) for name in fitted.classes_
    ]
    return is_member.sum(), np.mean(by_class)


def main(cohorts, models):
    rows = []
    for path in sorted(cohorts.glob("*/metadata.tsv")):
        sheet = pd.read_csv(path, sep="\t", index_col="sample_id", dtype=str)
        if sheet["label"].nunique() != 2 or ("subject" in sheet and not sheet["subject"].is_unique):
            continue
        table = phenotax.read_table(path.with_name("table.tsv.gz"))
        labels = sheet["label"].reindex(table.samples).to_numpy(str)
        rows += [(model, *membership_auc(table, labels, model)) for model in models]
    frame = pd.DataFrame(rows, columns=["model", "members", "auc"])
    by_size = frame.groupby(["model", pd.cut(frame["members"], SIZES)], observed=True)["auc"]
    print(by_size.agg(["count", "mean", "max"]).round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("--model", nargs="+", default=["ensemble", "lasso", "forest"])
    args = parser.parse_args()
    main(args.cohorts, args.model)
