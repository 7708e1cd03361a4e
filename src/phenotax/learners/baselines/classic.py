"""MetaNN's forest, boosting and naive Bayes: fitted by scikit-learn, kept as plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.naive_bayes import MultinomialNB

from phenotax.learners.contract import Fit, Learner, alone
from phenotax.learners.inputs import FILTERED, UNTRANSFORMED, learn_inputs
from phenotax.learners.search import log_uniform
from phenotax.learners.training_set import TrainingSet
from phenotax.model.predictors.additive import Linear
from phenotax.model.predictors.trees import Trees

FOREST_SETTINGS = {
    "n_estimators": 500,
    "max_depth": None,
    "min_samples_split": 2,
    "min_samples_leaf": 1,
    "max_features": "sqrt",
}
BOOSTING_SETTINGS = {
    "n_estimators": 100,
    "max_depth": 10,
    "min_samples_split": 5,
    "learning_rate": 0.1,
    "subsample": 1.0,
    # MetaNN's authors tried them all, which takes nearly four times as long and is less accurate.
    "max_features": 0.25,
}


def join_trees(trees: Sequence[Any], values: Sequence[np.ndarray]) -> Trees:
    """Join scikit-learn's `tree_` structures, with the (nodes, outputs) values to add up at their leaves."""
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])], dtype=np.int32)
    children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
    leaf = np.vstack(children)[:, :1] < 0
    feature = np.where(leaf[:, 0], -1, np.concatenate([tree.feature for tree in trees])).astype(np.int32)
    threshold = np.concatenate([tree.threshold for tree in trees])
    branches = np.vstack([own + root for own, root in zip(children, roots, strict=True)])
    branches, value = np.where(leaf, 0, branches).astype(np.int32), np.vstack(values) * leaf
    return Trees(roots, feature, threshold, branches, value, np.zeros(value.shape[1]))


def fit_forest(
    training: TrainingSet,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    validation: TrainingSet | None,
) -> Fit:
    training = training.rounded()
    transform, votes = learn_inputs(training, settings), bool(training.target.classes)
    kind = ensemble.RandomForestClassifier if votes else ensemble.RandomForestRegressor
    forest = kind(**_arguments(FOREST_SETTINGS, settings, rng)).fit(
        transform.apply(training.profiles), training.y
    )
    trees = [estimator.tree_ for estimator in forest.estimators_]
    predictor = join_trees(trees, [tree.value[:, 0] / len(trees) for tree in trees])
    return Fit(alone(transform, replace(predictor, votes=votes), training.target))


def fit_boosting(
    training: TrainingSet,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    validation: TrainingSet | None,
) -> Fit:
    training = training.rounded()
    transform, numeric = learn_inputs(training, settings), not training.target.classes
    x = transform.apply(training.profiles)
    kind = ensemble.GradientBoostingRegressor if numeric else ensemble.GradientBoostingClassifier
    boosted = kind(**_arguments(BOOSTING_SETTINGS, settings, rng)).fit(x, training.y)
    # Each round has one tree for each output.
    trees = [estimator.tree_ for estimator in boosted.estimators_.ravel()]
    outputs = np.eye(boosted.estimators_.shape[1]) * settings["learning_rate"]
    predictor = join_trees(
        trees, [tree.value[:, 0] * outputs[i % len(outputs)] for i, tree in enumerate(trees)]
    )
    # The score that boosting starts from is what is left of any sample's once the trees' part is taken out.
    whole = (boosted.predict if numeric else boosted.decision_function)(x[:1]).ravel()
    start = whole - predictor.logits(x[:1])[0]
    return Fit(alone(transform, replace(predictor, intercept=start), training.target))


def _arguments(
    names: Mapping[str, Any], settings: Mapping[str, Any], rng: np.random.Generator
) -> dict[str, Any]:
    return {name: settings[name] for name in names} | {"random_state": int(rng.integers(2**31))}


def fit_naive_bayes(
    training: TrainingSet,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    validation: TrainingSet | None,
) -> Fit:
    """Multinomial, on proportions, as MetaNN's authors ran it."""
    transform = learn_inputs(training, settings)
    abundances = transform.apply(training.profiles).astype(np.float64)
    bayes = MultinomialNB(alpha=settings["pseudocount"]).fit(abundances, training.y)
    logs = bayes.feature_log_prob_.T
    predictor = Linear(logs - logs.mean(axis=1, keepdims=True), bayes.class_log_prior_)
    return Fit(alone(transform, predictor, training.target))


def draw_forest(rng: np.random.Generator) -> dict[str, Any]:
    """The depth, split and leaf sizes that the paper tunes, and the share of features tried at a split."""
    return {
        "max_depth": int(rng.integers(3, 31)),
        "min_samples_split": int(rng.integers(2, 11)),
        "min_samples_leaf": int(rng.integers(1, 6)),
        "max_features": log_uniform(rng, 0.02, 0.4),
    }


def draw_boosting(rng: np.random.Generator) -> dict[str, Any]:
    return {
        "max_depth": int(rng.integers(2, 11)),
        "min_samples_split": int(rng.integers(2, 21)),
        "learning_rate": log_uniform(rng, 0.02, 0.2),
        "subsample": round(rng.uniform(0.5, 1), 2),
        "max_features": log_uniform(rng, 0.05, 1),
    }


def draw_naive_bayes(rng: np.random.Generator) -> dict[str, Any]:
    return {"pseudocount": log_uniform(rng, 1e-6, 0.01), "min_prevalence": round(rng.uniform(0, 0.3), 2)}


FOREST = Learner("a random forest (Breiman 2001)", fit_forest, UNTRANSFORMED | FOREST_SETTINGS, draw_forest)
BOOSTING = Learner(
    "gradient-boosted decision trees", fit_boosting, FILTERED | BOOSTING_SETTINGS, draw_boosting
)
# It models shares as they are, so it takes no transform. The published scores need the rare features too.
BAYES_SETTINGS = {"min_prevalence": 0.0, "min_abundance": 0.0, "pseudocount": 0.0001, "calibrate": True}
NAIVE_BAYES = Learner(
    "a multinomial naive Bayes classifier", fit_naive_bayes, BAYES_SETTINGS, draw_naive_bayes, numeric=False
)
