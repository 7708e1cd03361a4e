"""Count the shift detector's false alarms on held-out samples, and how often it notices a table that was changed.

    python benchmarks/shift.py COHORTS [--versions PAIRED] [--repeats 3] [--seed 0]

Each cohort is a folder with table.tsv.gz and metadata.tsv. A third of its subjects are held out at a time. A cohort
with a `study` column instead has each study held out in turn, to show which new studies are accepted. PAIRED has
metadata.tsv, and two tables of its samples from different profilers or versions.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import phenotax
from phenotax.data.matrices import close, count_taxa, dense
from phenotax.model.shift.abundances import AbundanceDetector

FOLDS, MAX_CLASSES = 3, 12


def read(folder):
    table = phenotax.read_table(folder / "table.tsv.gz")
    sheet = pd.read_csv(folder / "metadata.tsv", sep="\t", index_col=0, dtype=str).loc[list(table.samples)]
    label = sheet["label"]
    if label.nunique() > MAX_CLASSES:
        label = pd.qcut(label.astype(float), 5, duplicates="drop")
    subjects = pd.factorize(sheet["subject"])[0] if "subject" in sheet else np.arange(len(sheet))
    return dense(table.relative_abundances()), pd.factorize(label)[0], subjects, sheet.get("study")


def learn(abundances, train, *codes):
    """A shift detector, and the features that a model would keep."""
    kept = np.flatnonzero(np.count_nonzero(abundances[train], axis=0) >= 2)
    taxa = count_taxa(abundances[train])
    return AbundanceDetector.learn(
        abundances[train][:, kept], *(values[train] for values in codes), taxa=taxa
    ), kept


def one_fold(abundances, classes, subjects, held, rng):
    detector, kept = learn(abundances, ~held, classes, subjects)

    def flagged(*tables, rewritten=False):
        unknown = [1 - count_taxa(t[:, kept]) / count_taxa(t).clip(1) if rewritten else None for t in tables]
        verdicts = (detector.judge(t[:, kept], unknown=own) for t, own in zip(tables, unknown, strict=True))
        return np.mean([verdict.shift is not None for verdict in verdicts] or np.nan)

    new, verdict = abundances[held], detector.judge(abundances[held][:, kept])
    people = [abundances[subjects == subject] for subject in np.unique(subjects[held])]
    reads = rng.poisson(new / np.median(np.where(new > 0, new, 1).min(axis=1)) / 20)
    return {
        "Samples flagged": verdict.unusual.mean(),
        "No call": verdict.poor.mean(),
        "Tables flagged": flagged(new),
        "Tables of ten": flagged(*(rng.permutation(new)[:10] for _ in range(5))),
        "Of one class": flagged(*(new[classes[held] == c] for c in np.unique(classes[held]))),
        "Of one person": flagged(*(own for own in people if len(own) > 1)),
        "One, rewritten": flagged(*new[:40, None], rewritten=True),
        "Five, rewritten": flagged(*(new[i : i + 5] for i in range(0, 25, 5)), rewritten=True),
        "Taken for training": detector.resembles_training(new[:, kept]),
        "Training noticed": detector.resembles_training(abundances[~held][:, kept]),
        "1/20 depth noticed": flagged(close(reads)),
    }


def new_studies(abundances, classes, subjects, studies):
    for study in studies.unique():
        held = (studies == study).to_numpy()
        detector, kept = learn(abundances, ~held, classes, subjects, pd.factorize(studies)[0])
        yield detector.judge(abundances[held][:, kept]).shift is None


def other_version(folder, rng):
    """The share of small tables that are flagged, when a model of one profiler is given other people by the other."""
    first, second = map(phenotax.read_table, sorted(folder.glob("*.tsv.gz")))
    flagged = {size: [] for size in (1, 5, 20)}
    for own, other in ((first, second), (second, first)):
        deal = rng.permutation(len(own.samples)) % FOLDS
        for k in range(FOLDS):
            known = own.take(np.flatnonzero(deal != k))
            model = phenotax.train(known, folder / "metadata.tsv", "label", report=False).model
            new = np.flatnonzero(~np.isin(other.samples, known.samples))
            for size, seen in flagged.items():
                tables = (other.take(rng.choice(new, size, replace=False)) for _ in range(10))
                seen += [(model.predict(table)["flag"] != "").all() for table in tables]
    return {size: np.mean(seen) for size, seen in flagged.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("--versions", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, rows = np.random.default_rng(arguments.seed), {}
    for folder in sorted(path.parent for path in arguments.cohorts.glob("*/table.tsv.gz")):
        abundances, classes, subjects, studies = read(folder)
        if studies is not None:
            accepted = list(new_studies(abundances, classes, subjects, studies))
            print(f"{folder.name}: {sum(accepted)} of {len(accepted)} held-out studies accepted", flush=True)
            continue
        deals = (rng.permutation(subjects.max() + 1)[subjects] % FOLDS for _ in range(arguments.repeats))
        folds = [
            one_fold(abundances, classes, subjects, deal == k, rng) for deal in deals for k in range(FOLDS)
        ]
        rows[folder.name] = pd.DataFrame(folds).astype(float).mean()
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.to_string(float_format="{:.1%}".format, na_rep=""))
    if arguments.versions:
        for size, share in other_version(arguments.versions, rng).items():
            print(f"Tables of {size} samples from the other version: {share:.0%} flagged")


if __name__ == "__main__":
    main()
