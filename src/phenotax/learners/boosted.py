"""The ensemble's trees: boosted, with random cuts, on features and the sums of their clades."""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType

import numpy as np
from scipy import sparse

from phenotax.errors import InputError
from phenotax.features import Transform, curve
from phenotax.learners.base import Examples
from phenotax.learners.views import column_maxima
from phenotax.model.mix import Member
from phenotax.model.trees import Trees
from phenotax.taxonomy import Lineage

ROUNDS = 150
# Cuts fall at random among this many even steps of a feature's fourth root.
LEVELS = 8
# Each tree sees this share of the inputs, within these numbers.
COLUMN_SHARE, FEWEST_COLUMNS, MOST_COLUMNS = 0.06, 8, 200
PARAMETERS = {
    "learning_rate": 0.05, "lambda_l2": 1, "extra_trees": True, "bagging_fraction": 0.7, "bagging_freq": 1,
    "min_data_in_leaf": 2, "min_data_in_bin": 1, "feature_pre_filter": False, "use_missing": False,
    "enable_bundle": False, "force_col_wise": True, "num_threads": 1, "deterministic": True, "verbose": -1,
}  # fmt: skip


def lightgbm() -> ModuleType:
    """Import LightGBM, which needs a library that pip doesn't install."""
    try:
        import lightgbm
    except OSError as error:
        remedy = "brew install libomp" if sys.platform == "darwin" else "apt install libgomp1"
        raise InputError(f"LightGBM needs the OpenMP library. Install it, as with `{remedy}`.") from error
    return lightgbm


def boosted_trees(
    shares: sparse.csr_array, examples: Examples, y: np.ndarray, rng: np.random.Generator
) -> Member:
    """Fit to class positions, or to a standardised number."""
    (n, width), k = shares.shape, examples.n_classes
    sums = [[j] for j in range(width)] + clades(examples.lineages)
    starts = np.cumsum([0, *map(len, sums)])
    members = (np.ones(starts[-1], np.float32), np.concatenate(sums), starts)
    x = sparse.csc_array(shares @ sparse.csc_array(members, shape=(width, len(sums))))
    roots, columns = curve(x.data, "root4", 1), np.repeat(np.arange(len(sums)), np.diff(x.indptr))
    step = column_maxima(roots, columns, len(sums)) / LEVELS
    levels = sparse.csc_matrix((np.ceil(roots / step[columns]), x.indices, x.indptr), x.shape)
    parameters = PARAMETERS | {
        "objective": "multiclass" if k > 2 else "binary" if k else "l2",
        "num_class": k if k > 2 else 1,
        "num_leaves": int(np.clip(np.sqrt(n) / 2, 7, 16)),
        "feature_fraction": min(
            1, np.clip(COLUMN_SHARE * len(sums), FEWEST_COLUMNS, MOST_COLUMNS) / len(sums)
        ),
        "bagging_fraction": 0.7 if n >= 10 else 1,
        "seed": int(rng.integers(2**31)),
    }
    weights, library = examples.subject_weights(), lightgbm()
    data = library.Dataset(levels, y, weight=weights / weights.mean())
    booster = library.train(parameters, data, ROUNDS, keep_training_booster=True)
    trees = read_trees(booster.model_to_string(), parameters["num_class"])
    # Only inputs that some tree tests are kept, with the cuts turned from levels back into fourth roots.
    inner = trees.feature >= 0
    used = np.union1d(trees.feature[inner], [0])
    threshold = np.floor(trees.threshold) * step[trees.feature]
    trees = replace(
        trees, feature=np.where(inner, np.searchsorted(used, trees.feature), -1), threshold=threshold
    )
    return Member(Transform.summing([sums[i] for i in used], "root4"), trees)


def clades(lineages: Sequence[Lineage]) -> list[list[int]]:
    """The distinct sets of two or more features that share a taxon, unless that is nearly all of them."""
    below = defaultdict(list)
    for position, lineage in enumerate(lineages):
        for depth, name in enumerate(lineage, 1):
            if name:
                below[lineage[:depth]].append(position)
    return [list(c) for c in sorted(set(map(tuple, below.values()))) if 1 < len(c) < 0.9 * len(lineages)]


def read_trees(text: str, outputs: int) -> Trees:
    """LightGBM's text model as flat arrays: every tree's inner nodes, then every tree's leaves."""

    def numbers(key: str, dtype: type) -> np.ndarray:
        return np.array(" ".join(re.findall(f"\n{key}=(.*)", text)).split(), dtype)

    leaves = numbers("num_leaves", np.int64)
    inner = leaves - 1
    first_inner, first_leaf = inner.cumsum() - inner, inner.sum() + leaves.cumsum() - leaves
    tree = np.repeat(np.arange(len(leaves)), inner)[:, None]
    # A negative child is the complement of a leaf's number.
    local = np.column_stack([numbers("left_child", np.int64), numbers("right_child", np.int64)])
    children = np.where(local >= 0, first_inner[tree] + local, first_leaf[tree] + ~local)
    value = np.zeros((inner.sum() + leaves.sum(), outputs))
    output = np.repeat(np.arange(len(leaves)) % outputs, leaves)
    value[np.arange(inner.sum(), len(value)), output] = numbers("leaf_value", np.float64)
    after = (0, leaves.sum())
    return Trees(
        roots=np.where(inner > 0, first_inner, first_leaf),
        feature=np.pad(numbers("split_feature", np.int64), after, constant_values=-1),
        threshold=np.pad(numbers("threshold", np.float64), after),
        children=np.pad(children, (after, (0, 0))),
        value=value,
        intercept=np.zeros(outputs),
    )
