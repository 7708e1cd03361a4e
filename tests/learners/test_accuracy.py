"""The ensemble's constants were tuned on real cohorts. These cohorts notice if one is far off."""

import numpy as np
import pytest
from examples import fit, target_of

from phenotax.data.matrices import close
from phenotax.learners.training_set import FeatureSet, TrainingSet

TAXA, NEW = 240, 1500
LINEAGES = tuple(("Bacteria", "P", "C", "O", f"F{j // 24}", f"G{j // 6}", f"S{j}") for j in range(TAXA))
# Training samples, classes (0 for a number), taxa that differ, and by how much in log abundance and in log-odds.
COHORTS = {
    "a few strong taxa": (120, 2, 4, 2.0, 0.0),
    "many weak taxa": (80, 2, 120, 0.3, 0.3),
    "presence alone": (60, 2, 20, 0.0, 1.6),
    "three classes": (150, 3, 10, 1.2, 0.8),
    "a number": (100, 0, 30, 0.5, 0.5),
}
# The mean loss on new samples over the seeds: log loss, or 1 − R².
EXPECTED = {
    "a few strong taxa": 0.6318,
    "many weak taxa": 0.5881,
    "presence alone": 0.4136,
    "three classes": 0.8314,
    "a number": 0.4852,
}


def draw(rng, n, classes, differing, amount, odds):
    prevalence, level = rng.normal(-0.5, 1.5, TAXA), rng.normal(0, 1.5, TAXA)
    y = np.minimum(np.arange(n) % (classes + 1), classes - 1) if classes else rng.normal(size=n)
    signs = rng.choice([-1, 1], (max(classes - 1, 1), TAXA))
    effects = signs * (rng.permuted(np.tile(np.arange(TAXA), (len(signs), 1)), axis=1) < differing)
    shift = (np.eye(classes)[y, 1:] if classes else y[:, None]) @ effects
    present = rng.logistic(size=(n, TAXA)) < prevalence + odds * shift
    values = close(present * np.exp(level + amount * shift + rng.normal(0, 1.5, (n, TAXA))))
    table = FeatureSet(values, tuple(lineage[-1] for lineage in LINEAGES), LINEAGES)
    return TrainingSet({"taxa": table}, target_of(classes), y, np.arange(n))


def loss(name, seed):
    n, *design = COHORTS[name]
    everyone = draw(np.random.default_rng(seed), n + NEW, *design)
    training, new = everyone.take(np.arange(n)), everyone.take(np.arange(n, n + NEW))
    predicted = new.target.probabilities(fit("ensemble", training).model.logits(new.profiles))
    if not new.target.classes:
        return np.mean((predicted - new.y) ** 2) / new.y.var()
    return -np.log(predicted[np.arange(NEW), new.y]).mean()


@pytest.mark.parametrize("name", COHORTS)
def test_the_ensemble_keeps_its_accuracy(name):
    """A change that gains on the real cohorts may move these. Then write the new figures here."""
    assert np.mean([loss(name, seed) for seed in range(3)]) == pytest.approx(EXPECTED[name], rel=0.005)
