from dataclasses import replace

import numpy as np
import pytest
from examples import fit, make_examples, with_profiles
from scipy import sparse
from sklearn.linear_model import Ridge

from phenotax.data.matrices import close
from phenotax.data.target import softmax
from phenotax.learners.calibration import fit_slopes
from phenotax.learners.ensemble.blend import BENT_SCALED, SCALED, VIEWS
from phenotax.learners.ensemble.matrix import Blocks
from phenotax.learners.ensemble.ridge import TOLERANCE, Problem, ridge_path
from phenotax.learners.ensemble.views import Inputs, Profiles, Thresholds, clades
from phenotax.model.predictors.additive import Steps


@pytest.mark.parametrize(("tolerance", "error"), [(0, 1e-3), (TOLERANCE, 0.01)])
def test_every_fold_and_penalty_matches_scikit_learn(monkeypatch, tolerance, error):
    monkeypatch.setattr("phenotax.learners.ensemble.ridge.TOLERANCE", tolerance)
    rng = np.random.default_rng(0)
    examples = make_examples(n=50, n_classes=3, groups=np.minimum(np.arange(50), 40))
    x, targets = rng.random((50, 10)).astype(np.float32), np.eye(3)[examples.y]
    x[5:, ::3] = 0  # Some columns are then held sparse.
    problem = Problem.of(examples, rng)
    path = ridge_path(Blocks(sparse.csc_array(x)), problem, [0.3, 10])
    for position, penalty in enumerate([0.3, 10]):
        for number, weights in enumerate(problem.weights.T):
            variance = np.cov(x.T, aweights=weights, bias=True).trace()
            ridge = Ridge(penalty * problem.repeats * variance).fit(x, targets, weights)
            held = problem.held_by == number
            expected = ridge.predict(x)[problem.held[held]] - np.average(targets, 0, weights)
            np.testing.assert_allclose(path.held_out[position, held], expected, atol=error)
        np.testing.assert_allclose(path.coefficients[position], ridge.coef_.T, atol=error)


def test_an_input_that_hardly_varies_gets_no_weight():
    """As a ramp that nearly every sample has climbed. In float32 its variance is lost in rounding."""
    rng = np.random.default_rng(0)
    examples = make_examples(n=2000)
    x = rng.random((2000, 30), np.float32) + examples.y[:, None].astype(np.float32) / 10
    x[:, :10] = 55.66
    x[rng.integers(2000, size=10), np.arange(10)] -= 0.5
    path = ridge_path(Blocks(sparse.csc_array(x)), Problem.of(examples, rng), [1], focus=2)
    assert not path.coefficients[0, :10].any() and np.abs(path.held_out).max() < 2


def test_weights_from_the_label_do_not_reach_held_out_samples():
    rng = np.random.default_rng(0)
    examples, noise = make_examples(n=200), sparse.csc_array(rng.random((200, 2000), np.float32))
    problem = Problem.of(examples, rng)
    held_out = ridge_path(Blocks(noise), problem, [3], focus=2).held_out[0, :, 0]
    assert abs(np.corrcoef(held_out, examples.y[problem.held])[0, 1]) < 0.2


@pytest.mark.parametrize("view", [*VIEWS[3], SCALED, BENT_SCALED, "thresholds"])
def test_a_view_scores_as_its_sparse_inputs_do(view):
    rng = np.random.default_rng(0)
    abundances = make_examples().profiles * (rng.random((60, 20)) < 0.4)
    profiles = Profiles.of(abundances, [(f"genus{j // 3}",) for j in range(20)], 0.01)
    before = profiles.abundances.toarray()
    inputs = Thresholds.of(profiles, 8) if view == "thresholds" else Inputs.of(profiles, view)
    np.testing.assert_array_equal(profiles.abundances.toarray(), before)
    coefficients = rng.normal(size=(len(inputs.x.order), 2))
    member = inputs.member(coefficients, np.ones(2), 1)
    scores = member.predictor.logits(member.transform.apply(abundances))
    np.testing.assert_allclose(
        scores, inputs.x.sums(np.eye(len(abundances))).T @ coefficients[inputs.x.order] + 1, atol=1e-4
    )


def test_clades_are_distinct_and_neither_one_feature_nor_all():
    lineages = [("B", "F", "a"), ("B", "F", "b"), ("B", "P", "", "x"), ("B", "P", "", "y"), ("B", "Z")]
    assert clades(lineages) == [[0, 1], [2, 3]]


def test_calibration_recovers_a_known_slope_and_offset():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(1, 20_000, 1))
    y = (rng.random(20_000) < 1 / (1 + np.exp(-(2.5 * scores[0, :, 0] - 1)))).astype(int)
    fitted = fit_slopes(
        np.vstack([scores, -scores]), y, np.ones(len(y)), np.bincount(y) / len(y), minimum=0.2
    )
    np.testing.assert_allclose(fitted.slope, [2.5, 0.2], atol=0.1)
    assert np.diff(fitted.offset[0]) == pytest.approx(-1, abs=0.1)


@pytest.mark.parametrize("n_classes", [2, 3, 8])
def test_probabilities_are_calibrated_on_new_samples(n_classes):
    old, new = (make_examples(n, n_classes=n_classes, signal=1.6, seed=n) for n in (240, 2400))
    p = softmax(fit("ensemble", old).model.logits(new.profiles))
    accuracy = (p.argmax(axis=1) == new.y).mean()
    assert accuracy > 1 / n_classes + 0.15
    assert p.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_repeated_subjects_with_random_labels_give_no_confidence():
    rng = np.random.default_rng(0)
    people = rng.dirichlet(np.full(80, 0.3), 60)
    abundances = np.float32([rng.multinomial(5000, person) / 5000 for person in people.repeat(10, axis=0)])
    subjects = np.arange(400) // 10
    examples = replace(
        with_profiles(make_examples(400, 80), abundances[:400]), y=subjects % 2, groups=subjects
    )
    p = softmax(fit("ensemble", examples).model.logits(abundances[400:]))
    assert p.max(axis=1).mean() < 0.68


def test_steps_by_hand():
    steps = Steps(np.array([[0, 0], [0.5, 9]]), np.array([[[1], [10]], [[2], [0]]]), np.array([0.5]))
    assert steps.logits(np.array([[0, 0], [0.1, 0], [0.6, 0.1]])).ravel().tolist() == [0.5, 1.5, 13.5]


def taxon_effect(ensemble, abundances, column):
    """How much the log-odds rise, on average, when a taxon is doubled."""
    more = abundances.copy()
    more[:, column] *= 2
    return float(np.diff(ensemble.logits(more) - ensemble.logits(abundances)).mean())


def test_across_studies_a_taxon_that_marks_the_studies_with_more_cases_counts_for_less():
    examples, rng = make_examples(n=600, signal=1.5), np.random.default_rng(0)
    high = rng.random(600) < np.where(examples.y, 0.8, 0.2)
    abundances = examples.profiles.copy()
    abundances[high, 5] *= 3
    examples = with_profiles(examples, close(abundances))
    mixed = fit("ensemble", examples).model
    apart = fit("ensemble", replace(examples, studies=3 * high + rng.integers(3, size=600))).model
    ratios = [
        taxon_effect(m, examples.profiles, 5) / taxon_effect(m, examples.profiles, 1) for m in (mixed, apart)
    ]
    assert ratios[1] < 0.6 * ratios[0]  # It is about a half, give or take the rounding of BLAS.


def test_studies_of_one_class_each_still_teach_the_label():
    examples, new = make_examples(n=120, studies=np.arange(120) % 6), make_examples(seed=1)
    assert (fit("ensemble", examples).model.logits(new.profiles).argmax(axis=1) == new.y).mean() > 0.9


@pytest.mark.parametrize("marked", [0, 1])
def test_across_studies_the_rare_markers_of_either_class_are_pooled(marked):
    examples, rng = make_examples(n=600, signal=1), np.random.default_rng(0)
    abundances = examples.profiles.copy()
    abundances[:, 10:14] *= rng.random((600, 4)) < np.where(examples.y == marked, 0.16, 0.01)[:, None]
    examples = with_profiles(examples, close(abundances))
    members = fit("ensemble", replace(examples, studies=np.arange(600) // 150)).model.members
    assert "log" not in [member.transform.name for member in fit("ensemble", examples).model.members]
    assert members[-1].transform.columns.tolist() == [10, 11, 12, 13]
    assert members[-1].predictor.weights.argmax() == marked


@pytest.mark.parametrize("samples", [50, 77, 90, 131])
def test_inputs_that_never_vary_get_no_weight(samples):
    """As presence does in a table with no zeros, where only rounding errors are left to fit."""
    examples, rng = make_examples(n=samples), np.random.default_rng(0)
    problem = Problem.of(examples, rng)
    path = ridge_path(Blocks(sparse.csc_array(np.ones((samples, 40), np.float32))), problem, [0.1, 3])
    assert np.abs(path.coefficients).max() < 1e-3 and np.abs(path.held_out).max() < 1e-3


@pytest.mark.parametrize(("samples", "columns"), [(30, 3), (900, 4), (900, 20)])
def test_products_by_block_equal_the_whole_matrixs(samples, columns):
    rng = np.random.default_rng(0)
    x = (rng.random((samples, 700)) * (rng.random((samples, 700)) < rng.random(700))).astype(np.float32)
    blocks = Blocks(sparse.csc_array(x))
    weights, emphasis = (rng.random((n, columns), np.float32) for n in x.shape)
    np.testing.assert_allclose(blocks.inner(weights), x @ (x.T @ weights), rtol=1e-4)
    expected = x @ (emphasis * (x.T @ weights))
    np.testing.assert_allclose(blocks.inner(weights, emphasis[blocks.order]), expected, rtol=1e-4)
