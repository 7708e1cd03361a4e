"""Score the default beside the forest and the lasso on a folder of cohorts, and with each member left out.

    python benchmarks/accuracy.py COHORTS [--members]

Each cohort is a folder with table.tsv.gz, metadata.tsv and splits.tsv; index.tsv beside them has the credits.
A cohort's figure is the mean over its splits. All models call classes by the same rule.
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import phenotax
from phenotax.learners.ensemble import blend

METRICS = ["auc", "f1_macro", "log_loss", "r2"]
MODELS = ["ensemble", "forest", "lasso"]


def scores(cohorts, **options):
    rows = {}
    for splits in sorted(cohorts.glob("*/splits.tsv")):
        table, metadata = splits.with_name("table.tsv.gz"), splits.with_name("metadata.tsv")
        metrics = phenotax.train(table, metadata, "label", splits=splits, report=False, **options).metrics
        rows[splits.parent.name] = (
            pd.DataFrame(metrics["per_split"]).reindex(columns=METRICS).astype(float).mean()
        )
    return pd.DataFrame(rows).T


def show(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def header(*names):
    show(*names)
    show(*["---"] * len(names))


def by_cohort(cohorts):
    index = pd.read_csv(cohorts / "index.tsv", sep="\t", index_col="cohort")
    results = {model: scores(cohorts, model=model) for model in MODELS}
    header("Cohort", "Label", "Samples", *(f"`{model}`" for model in MODELS), "Data")
    for name, about in index.iterrows():
        own = [result.loc[name, ["auc", "r2"]].max() for result in results.values()]
        cells = [f"**{value:.3f}**" if value == max(own) else value for value in own]
        show(name, about["label"], about["samples"], *cells, f"{about['credit']}; {about['source']}")
    print()
    header("Mean", *METRICS)
    for model, result in results.items():
        show(f"`{model}`", *result.mean())


def by_member(cohorts):
    changes = {
        "Everything": patch.dict({}),
        "No focused ridge": patch.dict(blend.ENSEMBLE.defaults, focused_weight=0),
        "No thresholds": patch.dict(blend.ENSEMBLE.defaults, threshold_weight=0),
    }
    for view in blend.VIEWS[3]:
        others = {k: tuple(other for other in views if other is not view) for k, views in blend.VIEWS.items()}
        changes[f"No `{view.transform}` view"] = patch.object(blend, "VIEWS", others)
    header("Mean", *METRICS)
    for name, change in changes.items():
        with change:
            show(name, *(f"{mean:.4f}" for mean in scores(cohorts).mean()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("--members", action="store_true")
    args = parser.parse_args()
    (by_member if args.members else by_cohort)(args.cohorts)
