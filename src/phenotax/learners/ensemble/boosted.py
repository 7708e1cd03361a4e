"""The ensemble's trees: boosted, with random cuts, on features and the sums of their clades."""

import re
import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
from scipy import sparse

from phenotax.errors import InputError
from phenotax.learners.contract import Examples
from phenotax.learners.ensemble.views import Profiles, by_column
from phenotax.model.mix import Member
from phenotax.model.predictors.trees import Trees
from phenotax.model.transform import Transform, curve

# Rounds times the learning rate. A small cohort can afford more and smaller steps, which steadies the result.
PROGRESS, ROUNDS, ROUNDS_IF_SMALL, SMALL = 7.5, 150, 300, 500
# Cuts fall at random among this many even steps of a feature's fourth root.
LEVELS = 5
# Each tree sees this share of the inputs, within these numbers.
COLUMN_SHARE, FEWEST_COLUMNS, MOST_COLUMNS = 0.1, 8, 150
PARAMETERS = {
    "lambda_l2": 1, "extra_trees": True, "bagging_freq": 1,
    "min_data_in_leaf": 2, "min_data_in_bin": 1, "feature_pre_filter": False, "use_missing": False,
    "enable_bundle": False, "force_col_wise": True, "num_threads": 1, "deterministic": True, "verbose": -1,
    "metric": "none", "max_bin": LEVELS + 2, "is_enable_sparse": False, "bin_construct_sample_cnt": 1500,
}  # fmt: skip


def lightgbm() -> ModuleType:
    """Import LightGBM, which needs a library that pip doesn't install."""
    try:
        import lightgbm
    except OSError as error:
        remedy = "brew install libomp" if sys.platform == "darwin" else "apt install libgomp1"
        raise InputError(f"LightGBM needs the OpenMP library. Install it, as with `{remedy}`.") from error
    return lightgbm


def boosted_trees(profiles: Profiles, examples: Examples, y: np.ndarray, rng: np.random.Generator) -> Member:
    """Fit to class positions, or to a standardised number."""
    n, k, sums, x = len(y), examples.target.outputs, profiles.sums, profiles.shares
    roots = curve(x.data, "root4", 1)
    step = by_column(np.maximum, roots, x.indptr) / LEVELS
    roots /= np.repeat(step, np.diff(x.indptr))
    levels = sparse.csc_matrix((np.ceil(roots, out=roots), x.indices, x.indptr), x.shape)
    rounds = ROUNDS_IF_SMALL if n <= SMALL else ROUNDS
    parameters = PARAMETERS | {
        "learning_rate": PROGRESS / rounds,
        "objective": "multiclass" if k > 2 else "binary" if k == 2 else "l2",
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
    booster = library.train(parameters, data, rounds, keep_training_booster=True)
    trees = read_trees(booster.model_to_string(), booster.num_model_per_iteration())
    # Only inputs that some tree tests are kept, with the cuts turned from levels back into fourth roots.
    inner = trees.feature >= 0
    used = np.union1d(trees.feature[inner], [0])
    threshold = np.floor(trees.threshold) * step[trees.feature]
    trees = replace(
        trees, feature=np.where(inner, np.searchsorted(used, trees.feature), -1), threshold=threshold
    )
    return Member(Transform.summing([sums[i] for i in used], "root4"), trees)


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
