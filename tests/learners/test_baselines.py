"""Each baseline, saved and loaded, against scikit-learn's own predictions."""

import tempfile
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from examples import fit, make_examples, with_profiles
from sklearn import ensemble, linear_model
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC, SVR

from phenotax.data.target import softmax
from phenotax.learners.baselines import svm
from phenotax.learners.method import find_learner
from phenotax.learners.search import merit
from phenotax.model.file import archive
from phenotax.model.file.schema import LAYOUTS

# From scikit-learn 1.10 the peer of lasso and ridge has another name for its penalty.
pytestmark = pytest.mark.filterwarnings("error", "ignore:'C' was deprecated::sklearn.linear_model")
KINDS = pytest.mark.parametrize("n_classes", [2, 3, 0])
SEED = int(np.random.default_rng(0).integers(2**31))


def fitted(model, n_classes, **settings):
    """Our scores for new samples, the settings used, and the inputs and labels to fit a peer on."""
    examples, new = (make_examples(n_classes=n_classes, seed=seed, signal=2) for seed in (0, 1))
    learner = find_learner(model)
    result = learner.fit(examples, {**learner.defaults, **settings}, np.random.default_rng(0), None)
    with tempfile.TemporaryDirectory() as folder:
        archive.write(path := f"{folder}/mix.zip", {}, result.model, LAYOUTS)
        with zipfile.ZipFile(path) as file:
            ensemble = archive.decode(file, archive.read_manifest(file)["content"], LAYOUTS)
    apply = ensemble.members[0].transform.apply
    examples = examples.rounded() if model in ("forest", "boosting") else examples
    return (
        ensemble.logits(new.profiles),
        result.settings,
        apply(examples.profiles),
        examples.y,
        apply(new.profiles),
    )


def assert_same(scores, peer, x, tolerance):
    ours, theirs = (
        (softmax(scores), peer.predict_proba(x)) if scores.shape[1] > 1 else (scores[:, 0], peer.predict(x))
    )
    assert ours == pytest.approx(theirs, abs=tolerance)


@KINDS
def test_forest(n_classes):
    scores, _, x, y, new = fitted("forest", n_classes, n_estimators=30)
    kind = ensemble.RandomForestClassifier if n_classes else ensemble.RandomForestRegressor
    assert_same(scores, kind(30, max_features="sqrt", random_state=SEED).fit(x, y), new, 1e-6)


@KINDS
def test_boosting(n_classes):
    scores, _, x, y, new = fitted("boosting", n_classes, n_estimators=20)
    kind = ensemble.GradientBoostingClassifier if n_classes else ensemble.GradientBoostingRegressor
    peer = kind(n_estimators=20, max_depth=10, min_samples_split=5, max_features=0.25, random_state=SEED)
    assert_same(scores, peer.fit(x, y), new, 1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_naive_bayes(n_classes):
    scores, _, x, y, new = fitted("naive-bayes", n_classes)
    assert_same(scores, MultinomialNB(alpha=0.0001).fit(x, y), new, 1e-5)


@KINDS
@pytest.mark.parametrize("model", ["lasso", "ridge"])
def test_lasso_and_ridge(model, n_classes):
    scores, settings, x, y, new = fitted(model, n_classes)
    penalty, x = settings["penalty"], x.astype(float)
    if n_classes:
        options = {"l1_ratio": float(model == "lasso"), "solver": "saga", "tol": 1e-8, "max_iter": 100_000}
        peer = linear_model.LogisticRegression(C=1 / (penalty * len(y)), random_state=0, **options)
    elif model == "lasso":
        peer = linear_model.Lasso(penalty * y.std(), tol=1e-8)
    else:
        peer = linear_model.Ridge(penalty * len(y))
    assert_same(scores, peer.fit(x, y), new, 0.002 if n_classes else 0.05)


@KINDS
@pytest.mark.parametrize("gamma", [0.0, 10.0])
@pytest.mark.parametrize("max_held", [svm.MAX_HELD, 0])
def test_svm(n_classes, gamma, max_held, monkeypatch):
    monkeypatch.setattr(svm, "MAX_HELD", max_held)
    scores, _, x, y, new = fitted("svm", n_classes, cost=100.0, gamma=gamma)
    options = {"C": 100, "kernel": "rbf" if gamma else "linear", "gamma": gamma}
    if n_classes:
        theirs = OneVsRestClassifier(SVC(**options)).fit(x, y).decision_function(new)
        assert (scores[:, 1] - scores[:, 0] if n_classes == 2 else scores) == pytest.approx(theirs, abs=0.01)
    else:
        theirs = SVR(**options).fit(x, (y - y.mean()) / y.std()).predict(new)
        assert (scores[:, 0] - y.mean()) / y.std() == pytest.approx(theirs, abs=0.01)


def test_the_svm_grid_finds_a_curved_boundary():
    examples = make_examples(120, width=2, signal=1)
    abundances = np.linspace([0, 1], [1, 0], 120, dtype=np.float32)
    examples = replace(
        with_profiles(examples, abundances), y=(abs(abundances[:, 0] - 0.5) < 0.25).astype(int)
    )
    result = fit("svm", examples)
    assert result.settings["kernel"] == "rbf" and merit(result.model.logits(abundances), examples) > 0.95
