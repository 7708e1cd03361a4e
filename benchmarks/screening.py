"""`screen`'s speed, accuracy and false alarms. Prints Markdown.

python benchmarks/screening.py [--cohorts DIR] [--paired DIR] [--forests 40] [SECTION ...]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from speed import PHENOTAX, run

import phenotax
from phenotax.data.targets_table import as_labels
from phenotax.synthetic.simulation import planted_cohort

LABELS, RUNS = 200, 100


def forest_r2(x, y, splits):
    truth, predicted = [], []
    for _, roles in splits.items():
        train, test = (roles == "train").to_numpy(), (roles == "test").to_numpy()
        forest = RandomForestRegressor(100, max_features=1 / 3, random_state=0).fit(x[train], y[train])
        truth.append(y[test])
        predicted.append(forest.predict(x[test]))
    return r2_score(np.concatenate(truth), np.concatenate(predicted))


def metabolites(args):
    """The whole command against forests on the same splits and cores, which are timed on a random few of the labels."""
    taxa, sheet, targets = (
        args.paired / "ibd-metabolites" / name
        for name in ("taxa.tsv.gz", "metadata.tsv", "metabolites.tsv.gz")
    )
    with tempfile.TemporaryDirectory() as out:
        seconds = run(*PHENOTAX, "screen", taxa, "--metadata", sheet, "--targets", targets, "--out", out)[0]
        ours, splits = (
            pd.read_csv(Path(out, f"{name}.tsv"), sep="\t", index_col=0) for name in ("screen", "splits")
        )
    x = phenotax.read_table(taxa).to_frame().loc[splits.index].to_numpy()
    labels = as_labels(phenotax.read_table(targets))[0].loc[splits.index]
    some = ours.sample(min(args.forests, len(ours)), random_state=0)
    start = time.perf_counter()
    theirs = Parallel(n_jobs=-1)(
        delayed(forest_r2)(x, labels[name].to_numpy(), splits) for name in some.index
    )
    loop = (time.perf_counter() - start) * len(ours) / len(some)
    print(
        f"{len(ours)} labels: {seconds:.2f} s, against {loop:.0f} s for forests ({loop / seconds:.0f} times)."
    )
    print(f"Mean R² of {len(some)} of them: {some.score.mean():.3f}, against {np.mean(theirs):.3f}.")


def growth(args):
    """Seconds for a Python call, as each size grows tenfold."""
    print("| Samples | Features | Labels | Seconds |\n|--:|--:|--:|--:|")
    for samples, features, labels in (
        (300, 1000, 300),
        (3000, 1000, 300),
        (300, 10_000, 300),
        (300, 1000, 3000),
    ):
        table = planted_cohort(samples, features)[0]
        noise = np.random.default_rng(0).normal(size=(samples, labels))
        targets = pd.DataFrame(noise, list(table.samples)).add_prefix("M")
        start = time.perf_counter()
        phenotax.screen(table, targets=targets).scores  # noqa: B018
        print(f"| {samples:,} | {features:,} | {labels:,} | {time.perf_counter() - start:.1f} |", flush=True)


def accuracy(args):
    """The AUC beside `train`'s, on the given splits of every two-class cohort."""
    rows = {}
    for folder in sorted(path.parent for path in args.cohorts.glob("*/splits.tsv")):
        files = (next(folder.glob("table.*")), folder / "metadata.tsv")
        if pd.read_csv(files[1], sep="\t")["label"].nunique() == 2:
            splits = folder / "splits.tsv"
            rows[folder.name] = {
                "screen": phenotax.screen(*files, "label", splits=splits).scores["score"][0],
                "train": phenotax.train(*files, "label", splits=splits, report=False).metrics["auc"],
            }
    print(f"Mean AUC over {len(rows)} cohorts:", pd.DataFrame(rows).mean(axis=1).round(3).to_dict())


def noise(args):
    """How many runs have any discovery among labels of noise, half of them classes, beside real profiles."""
    for name, subject in (("metaml-obesity", "sample_id"), ("hmp2-ibd", "subject")):
        table = phenotax.read_table(args.cohorts / name / "table.tsv.gz")
        sheet = pd.read_csv(args.cohorts / name / "metadata.tsv", sep="\t").groupby(subject).head(4)
        who, alarms = pd.factorize(sheet[subject])[0], 0
        for seed in range(RUNS):
            rng = np.random.default_rng(seed)
            values = rng.normal(size=(who.max() + 1, LABELS))[who]
            values[:, ::2] = values[:, ::2] > rng.uniform(0, 1.2, LABELS // 2)
            labels = pd.DataFrame(values.round(3), sheet.index).add_prefix("noise ")
            kept = sheet[list(dict.fromkeys(["sample_id", subject]))]
            alarms += (phenotax.screen(table, kept.join(labels), seed=seed).scores["q"] < 0.05).any()
        print(
            f"{name}, with noise for each {subject}: {alarms} of {RUNS} runs have a q under 0.05.", flush=True
        )


def main():
    sections = {section.__name__: section for section in (metabolites, growth, accuracy, noise)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--cohorts", type=Path, help="the folder of real cohorts")
    parser.add_argument("--paired", type=Path, help="the folder that holds ibd-metabolites")
    parser.add_argument("--forests", type=int, default=40, help="how many labels to fit forests to")
    args = parser.parse_args()
    for name in args.sections or sections:
        print(f"\n## {name.capitalize()}\n")
        sections[name](args)


if __name__ == "__main__":
    main()
