"""Our versions of MetaNN's Tables 3, 4 and 5 and MegaD's Table 2, as Markdown.

    python benchmarks/papers.py COHORTS --megad MEGAD_FILES

COHORTS holds folders named metann-*, each with table.tsv.gz, metadata.tsv and splits.tsv. MEGAD_FILES holds
the CSV files of BioHPC/MegaD. Finished cells are kept under --cache, so a stopped run resumes; empty
that folder after changing a model.

As in the papers, the most probable class is scored, where phenotax by default calls the class with the
largest p / prior^(2/3), and no model is calibrated. A cell shows ours, then the published figure in brackets.
"""

import argparse
import hashlib
import json
import sys
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.metrics import f1_score

import phenotax

BASELINES = {
    "SVM": "svm",
    "RF": "forest",
    "GB": "boosting",
    "MNB": "naive-bayes",
    "LR1": "lasso",
    "LR2": "ridge",
}
MODELS = BASELINES | {"MLP": "metann-mlp", "CNN": "metann-cnn"}
# MetaNN's Table 2.
UNITS = {
    "cbh": (1024, 512), "css": (512, 256), "hmp": (512, 256), "cs": (512, 512), "fs": (512, 512),
    "fsh": (512, 256), "pdx": (512, 256, 128), "synthetic": (256, 256),
}  # fmt: skip
TABLE_3 = ("SVM", "GB", "RF", "MNB", "LR1", "LR2", "MLP", "CNN")
TABLE_5 = ("SVM", "SVM+A", "RF", "RF+A", "MLP+D", "CNN+D", "MLP+D+A", "CNN+D+A")
MEGAD_FILES = {
    "Cirrhosis": ("Cirrhosis.csv", "Cirrhosis_MetaData.csv"),
    "T2D": ("dataset.csv", "metadata.csv"),
}
MEGAD_RUNS = {"Default": {}, "Search": {"search": 30}, "Default, one split": {"holdout": 0.15}}
PUBLISHED = pd.read_csv(Path(__file__).with_name("published.csv"), comment="#", index_col=[0, 1])


def settings_of(column, cohort):
    """The model and options that a column such as MLP+D+A stands for."""
    name, *extras = column.split("+")
    settings = {"model": MODELS[name], "augment": float("A" in extras), "calibrate": False}
    if name == "GB":
        settings["max_features"] = 1.0
    if name not in BASELINES:
        settings["dropout"] = 0.5 * ("D" in extras)
    return settings | ({"units": UNITS[cohort]} if name == "MLP" and cohort in UNITS else {})


def score(args, name, table, metadata, label, **options):
    """Each split's F1-macro and F1-micro, which is accuracy."""
    described = repr(
        (name, {k: v.to_csv() if isinstance(v, pd.DataFrame) else v for k, v in options.items()})
    )
    cached = (
        args.cache / f"{name}-{options['model']}-{hashlib.sha256(described.encode()).hexdigest()[:12]}.json"
    )
    if not cached.exists():
        print(name, options["model"], file=sys.stderr)
        held = phenotax.train(
            table, metadata, label=label, report=False, jobs=args.jobs, **options
        ).predictions
        held["top"] = held.filter(regex="^p_").idxmax(axis=1).str.removeprefix("p_")
        f1 = partial(f1_score, zero_division=0)
        scores = [
            {
                f"F1-{mean}": f1(part["true"].astype(str), part["top"], average=mean)
                for mean in ("macro", "micro")
            }
            for _, part in held.groupby("split")
        ]
        cached.with_suffix(".part").write_text(json.dumps(scores))
        cached.with_suffix(".part").replace(cached)
    return pd.DataFrame(json.loads(cached.read_text())).mean()


def first_splits(args, splits, column):
    count = min(args.splits, args.boosting_splits) if column == "GB" else args.splits
    return splits.iloc[:, : 1 + count]


def real_cell(args, folder, column):
    splits = first_splits(args, pd.read_csv(folder / "splits.tsv", sep="\t", dtype=str), column)
    settings = settings_of(column, folder.name.removeprefix("metann-"))
    files = folder / "table.tsv.gz", folder / "metadata.tsv"
    return score(args, folder.name, *files, "label", splits=splits, **settings)


def simulated_cell(args, errors, column):
    table, sheet = phenotax.simulate(
        design="script", **dict(zip(("e1", "e2", "e3"), map(float, errors.split(", ")), strict=True))
    )
    # The authors tested a random third. Samples are independent, so dealing them in turn does the same.
    folds = {f"fold{f}": ["test" if i % 3 == f else "train" for i in sheet.index] for f in range(3)}
    splits = first_splits(args, sheet[["sample_id"]].assign(**folds), column)
    name = "script-" + errors.replace(", ", "-")
    return score(args, name, table, sheet, "label", splits=splits, **settings_of(column, "synthetic"))


def show(title, ours, source):
    """Print our figures beside the published ones, and under several rows their means."""
    theirs = PUBLISHED.loc[source].reindex(index=ours.index, columns=ours.columns)
    if source != "MegaD":
        ours, theirs = (pd.concat([f, f.mean(skipna=False).to_frame("Mean").T]) for f in (ours, theirs))
    print(f"\n### {title}\n\n| | {' | '.join(ours.columns)} |\n|{' --- |' * (1 + ours.shape[1])}")
    for row in ours.index:
        cells = []
        for column in ours.columns:
            form = "z.0f" if column == "Gain %" else ".3f" if source == "MegaD" else ".2f"
            published = theirs.at[row, column]
            cells.append(
                f"{ours.at[row, column]:{form}}" + ("" if pd.isna(published) else f" ({published:{form}})")
            )
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


def grid(rows, columns, cell):
    """Each metric's table of `cell(rows[name], column)`."""
    cells = pd.DataFrame(
        {(name, column): cell(row, column) for name, row in rows.items() for column in columns}
    )
    return {metric: row.unstack().loc[list(rows), list(columns)] for metric, row in cells.iterrows()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("--megad", type=Path, help="without it, MegaD's table is left out")
    parser.add_argument("--table", action="append", type=int, choices=(2, 3, 4, 5), help="all by default")
    parser.add_argument("--splits", type=int, default=10, help="use only each cohort's first splits")
    parser.add_argument(
        "--boosting-splits", type=int, default=10, help="the same for boosting, which is slow"
    )
    parser.add_argument("--cache", type=Path, default=Path(".papers_cache"))
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    wanted = args.table or (2, 3, 4, 5)
    folders = {f.name.removeprefix("metann-").upper(): f for f in sorted(args.cohorts.glob("metann-*"))}
    if not folders:
        parser.error(f"{args.cohorts} holds no folder named metann-*")
    args.cache.mkdir(parents=True, exist_ok=True)

    if 3 in wanted:
        errors = {row: row for row in PUBLISHED.loc["Simulated"].index}
        show(
            "MetaNN's Table 3, F1-micro",
            grid(errors, TABLE_3, partial(simulated_cell, args))["F1-micro"],
            "Simulated",
        )
    if 4 in wanted:
        for metric, ours in grid(folders, BASELINES, partial(real_cell, args)).items():
            show(f"MetaNN's Table 4, {metric}", ours, metric)
    if 5 in wanted:
        for metric, ours in grid(folders, TABLE_5, partial(real_cell, args)).items():
            ours["Gain %"] = 100 * (ours.iloc[:, 4:].max(axis=1) / ours.iloc[:, :4].max(axis=1) - 1)
            show(f"MetaNN's Table 5, {metric}", ours, metric)
    if 2 in wanted and args.megad:

        def megad_cell(files, run, **options):
            paths = (args.megad / file for file in files)
            return score(
                args, Path(files[0]).stem, *paths, "disease", model="megad", **MEGAD_RUNS[run], **options
            )

        show("MegaD's Table 2, accuracy", grid(MEGAD_FILES, MEGAD_RUNS, megad_cell)["F1-micro"], "MegaD")
        for name, files in MEGAD_FILES.items():
            seeds = pd.Series(megad_cell(files, "Default", seed=seed)["F1-micro"] for seed in range(10))
            print(
                f"\n{name}, over ten seeds: {seeds.min():.3f} to {seeds.max():.3f} (mean {seeds.mean():.3f})"
            )


if __name__ == "__main__":
    main()
