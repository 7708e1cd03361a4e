"""Small training sets for the learners' tests."""

from dataclasses import replace

import numpy as np

from phenotax.data.matrices import close
from phenotax.data.target import Classes, Continuous
from phenotax.learners.method import Method
from phenotax.learners.training_set import FeatureSet, TrainingSet


def make_examples(n=60, width=20, n_classes=2, seed=0, signal=4.0, groups=None, studies=None):
    """Counts in which class c has more of feature c or, for a numeric label, the first feature follows it."""
    rng = np.random.default_rng(seed)
    means = np.full((n, width), 20.0)
    if n_classes:
        y = np.arange(n) % n_classes
        means[np.arange(n), y] *= signal
    else:
        y = rng.uniform(1000, 1100, n)
        means[:, 0] *= 1 + (signal - 1) * (y - 1000) / 25
    counts = rng.poisson(means * rng.gamma(8, 1 / 8, means.shape))
    groups = np.arange(n) if groups is None else groups
    features = tuple(f"taxon{j:04}" for j in range(width))
    target = target_of(n_classes)
    table = FeatureSet(close(counts), features, ((),) * width, depths=counts.sum(axis=1))
    return TrainingSet({"taxa": table}, target, y, groups, studies)


def target_of(n_classes):
    """Classes c00, c01... or, for 0, a number."""
    return Classes("label", tuple(f"c{k:02}" for k in range(n_classes))) if n_classes else Continuous("label")


def fit(model, examples, validation=None, **options):
    """The fit, with the ensemble of its one table as its model."""
    fitted = Method.of(model, options, examples.target).fit(examples, np.random.default_rng(0), validation)
    return replace(fitted, model=fitted.model.ensembles[0])


def with_profiles(examples, values):
    return examples.with_values(lambda table: values)
