"""What a second table adds, what a table of noise costs, and whether a missing table gives the label away.

python benchmarks/other_data.py DATA [paired|noise|missing]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import phenotax

PAIRED = {"ibd-metabolites": "metabolites", "parkinson-ibd-pathways": "pathways"}
MAX_SAMPLES, MAX_CELLS = 500, 1_000_000


def run(tables: dict, folder: Path, metadata: pd.DataFrame | None = None, **options: object) -> dict:
    given = {"splits": folder / "splits.tsv"} if metadata is None else {}
    sheet = folder / "metadata.tsv" if metadata is None else metadata
    return phenotax.train(tables, sheet, "label", report=False, **given, **options).metrics


def forest(folder: Path, frames: list[pd.DataFrame]) -> float:
    """500 trees on the tables side by side, with the taxa as shares and a missing table as missing values."""
    x = pd.concat([frames[0].div(frames[0].sum(axis=1), axis=0), *frames[1:]], axis=1)
    y = pd.read_table(folder / "metadata.tsv", index_col=0)["label"][x.index]
    scores = []
    for _, roles in pd.read_table(folder / "splits.tsv", index_col=0).loc[x.index].items():
        train, test = roles == "train", roles == "test"
        trees = RandomForestClassifier(500, random_state=0).fit(x[train].to_numpy(), y[train])
        scores.append(roc_auc_score(y[test], trees.predict_proba(x[test].to_numpy()), multi_class="ovr"))
    return float(np.mean(scores))


def paired(shared: Path) -> None:
    for name, other in PAIRED.items():
        folder = shared / "paired" / name
        files = {kind: folder / f"{kind}.tsv.gz" for kind in ("taxa", other)}
        both = run(files, folder)
        scores = {
            "taxa": run({"taxa": files["taxa"]}, folder)["auc"],
            other: both["tables"][1]["score"],
            "both": both["auc"],
            "forest on both": forest(folder, [pd.read_table(file, index_col=0).T for file in files.values()]),
        }
        print(name, ", ".join(f"{how} {score:.4f}" for how, score in scores.items()))


def cohorts(shared: Path) -> Iterator[tuple[Path, pd.DataFrame]]:
    """The cohorts of classes that are small enough to run many times."""
    for folder in sorted((shared / "cohorts").glob("*/")):
        labels = pd.read_table(folder / "metadata.tsv")["label"]
        if len(labels) <= MAX_SAMPLES and labels.nunique() < 10 and labels.dtype.kind not in "if":
            frame = phenotax.read_table(folder / "table.tsv.gz").to_frame()
            if frame.size <= MAX_CELLS:
                yield folder, frame


def intensities(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    values = rng.lognormal(rng.normal(8, 2, 300), 1, (len(frame), 300))
    return pd.DataFrame(values, frame.index, [f"peak {j}" for j in range(300)])


def noise(shared: Path) -> None:
    rng, rows = np.random.default_rng(0), {}
    for folder, frame in cohorts(shared):
        is_counts = (frame == frame.round()).all(axis=None)
        logs = np.log(frame + (0.5 if is_counts else frame[frame > 0].min(axis=None) / 2))
        variants = {
            "taxa": {"taxa": frame},
            "with noise": {"taxa": frame, "noise": intensities(frame, rng)},
            "with shuffled taxa": {"taxa": frame, "noise": frame.set_axis(rng.permutation(frame.index))},
            "as CLR": {"taxa": logs.sub(logs.mean(axis=1), axis=0)},
        }
        rows[folder.name] = {how: run(tables, folder)["auc"] for how, tables in variants.items()}
    scores = pd.DataFrame(rows).T
    print(scores.round(3), f"\nMeans over {len(scores)} cohorts:", scores.mean().round(4), sep="\n")


def missing(shared: Path) -> None:
    """Shuffle the labels, then take the second table from 85% of one class and 10% of the rest."""
    rng, rows = np.random.default_rng(0), {}
    for folder, frame in cohorts(shared):
        sheet = pd.read_table(folder / "metadata.tsv", dtype=str)[["sample_id", "label"]]
        if sheet["label"].value_counts().min() < 30:  # Too few of a class would keep the second table.
            continue
        sheet["label"] = rng.permutation(sheet["label"])
        chances = np.where(sheet["label"] == sheet["label"].mode()[0], 0.85, 0.1)
        second = intensities(frame, rng)
        kept = second[second.index.isin(sheet["sample_id"][rng.random(len(sheet)) > chances])]
        rows[folder.name] = {
            f"{model}, {how}": run({"taxa": frame, "other": other}, folder, sheet, model=model, repeats=1)[
                "auc"
            ]
            for model, how, other in (
                ("ensemble", "complete", second),
                ("ensemble", "missing", kept),
                ("ridge", "missing", kept),
            )
        }
    scores = pd.DataFrame(rows).T
    print(scores.round(3), f"\nMeans over {len(scores)} cohorts:", scores.mean().round(4), sep="\n")


if __name__ == "__main__":
    for part in (paired, noise, missing):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
