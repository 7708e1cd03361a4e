"""The peer for speed: scikit-learn's 500-tree forest on each split and on everything, on all cores.

python benchmarks/forest.py TABLE METADATA SPLITS
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier


def fit(x, y, train, test):
    forest = RandomForestClassifier(500, random_state=0).fit(x[train], y[train])
    return forest.predict_proba(x[test]) if test.any() else None


def main(table, metadata, splits):
    counts = pd.read_csv(table, sep="\t", index_col=0).T
    x = (counts.to_numpy() / counts.to_numpy().sum(axis=1, keepdims=True)).astype(np.float32)
    y, roles = (
        pd.read_csv(f, sep="\t", dtype=str).set_index("sample_id").loc[counts.index]
        for f in (metadata, splits)
    )
    parts = [((role == "train").to_numpy(), (role == "test").to_numpy()) for _, role in roles.items()]
    everything = (np.ones(len(x), bool), np.zeros(len(x), bool))
    Parallel(n_jobs=-1)(delayed(fit)(x, y["label"].to_numpy(), *part) for part in [everything, *parts])


if __name__ == "__main__":
    main(*sys.argv[1:])
