import json

import numpy as np
import pytest
from examples import target_of
from people import cohort_of, independent, predictions_of, probabilities_of
from scipy import stats
from sklearn import metrics as oracle

from phenotax.api.summary import of_performance
from phenotax.checks.permutation import permuted_labels
from phenotax.checks.studies import Studies
from phenotax.design.plan import Plan, Split
from phenotax.design.roles import Design
from phenotax.design.splits import make_splits
from phenotax.run import check
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess, chance_findings
from phenotax.scoring.ranking import average_precision, class_aucs
from phenotax.scoring.scores import Difference
from phenotax.scoring.significance import paired_differences


def predicted(n, k, signal=1.0, seed=0, **options):
    """Labels, a plan, and predictions with many ties."""
    y = np.arange(n) % (k + 1) % k
    noise = np.random.default_rng(seed).normal(size=(n, k))
    cohort = independent(y)
    plan = make_splits(cohort, Design(np.arange(n)), options)
    return (
        y,
        plan,
        predictions_of(plan, y, probabilities_of((signal * np.eye(k)[y] + noise).round())),
    )


def score(held_out, groups):
    """The scores as metrics.json has them."""
    return of_performance(assess(held_out, groups), ())


def one_split(y, values):
    return predictions_of(Plan((Split("all", np.arange(9), np.arange(len(values))),), ""), y, values)


@pytest.mark.parametrize("k", [2, 3, 12])
def test_class_scores_match_scikit_learn(k):
    y, _, held = predicted(50, k)
    true, calls, average = y[held.rows], held.predictions, "binary" if k == 2 else "macro"
    splits = [(true[held.split == s], held.probabilities[held.split == s]) for s in range(10)]
    areas = [oracle.average_precision_score(true == c, held.probabilities[:, c]) for c in range(k)]
    expected = {
        "auc": np.mean([np.mean([oracle.roc_auc_score(t == c, p[:, c]) for c in set(t)]) for t, p in splits]),
        "pr_auc": areas[1] if k == 2 else np.mean(areas),
        "accuracy": oracle.accuracy_score(true, calls),
        "balanced_accuracy": oracle.balanced_accuracy_score(true, calls),
        "f1_macro": oracle.f1_score(true, calls, average="macro"),
        "f1_micro": oracle.f1_score(true, calls, average="micro"),
        "precision": oracle.precision_score(true, calls, average=average, zero_division=0),
        "recall": oracle.recall_score(true, calls, average=average),
        "f1": oracle.f1_score(true, calls, average=average),
        "mcc": oracle.matthews_corrcoef(true, calls),
        "brier": oracle.brier_score_loss(true, held.probabilities),
        "log_loss": oracle.log_loss(true, held.probabilities),
    }
    metrics = score(held, np.arange(50))
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert all(
        metrics["intervals"][name][0] < value < metrics["intervals"][name][1]
        for name, value in expected.items()
    )
    assert metrics["confusion"] == oracle.confusion_matrix(true, calls).tolist()
    assert metrics["per_class"]["c01"]["specificity"] == pytest.approx((calls[true != 1] != 1).mean())
    assert metrics["baseline"]["accuracy"] == pytest.approx((y == 0).mean())
    assert metrics["baseline"]["auc"] == pytest.approx(0.5)


def test_numeric_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    y = rng.normal(1e6, 2, 60).round()
    guess = y + rng.normal(size=60)
    metrics = score(one_split(y, guess), np.arange(60))
    assert [metrics[name] for name in ("r2", "mae", "rmse", "spearman")] == pytest.approx(
        [
            oracle.r2_score(y, guess),
            oracle.mean_absolute_error(y, guess),
            oracle.root_mean_squared_error(y, guess),
            stats.spearmanr(y, guess).statistic,
        ]
    )
    assert metrics["intervals"]["r2"][0] < metrics["r2"] < metrics["intervals"]["r2"][1] < 1


def test_influences_are_derivatives_by_weight():
    y, _, held = predicted(30, 2)
    true, values = y[held.rows], held.probabilities
    for estimate, metric in [
        (class_aucs(values, true, 0 * true)[0], oracle.roc_auc_score),
        (average_precision(values[:, 1], true == 1), oracle.average_precision_score),
    ]:
        nudged = [metric(true, values[:, 1], sample_weight=1 + 1e-6 * row) for row in np.eye(60)[:12]]
        np.testing.assert_allclose(
            (np.array(nudged) - estimate.value) / 1e-6, estimate.influence[:12], atol=1e-6
        )


def test_intervals_cover_a_known_auc():
    y, covered = np.arange(60) % 2, 0
    for seed in range(200):
        held = one_split(y, probabilities_of(y + np.random.default_rng(seed).normal(size=60)))
        low, high = score(held, np.arange(60))["intervals"]["auc"]
        covered += low < stats.norm.cdf(0.5**0.5) < high
    assert 182 <= covered <= 198


def test_a_few_children_who_are_followed_over_time_can_show_a_correlation():
    rng, child = np.random.default_rng(0), np.repeat(np.arange(11), 12)
    age = np.tile(np.arange(12.0), 11)
    guesses = age + rng.normal(0, 3, len(age)) + rng.normal(0, 1, 11)[child]
    held_out = HeldOut(target_of(0), np.arange(len(age)), child % 5, age, guesses, guesses)
    low, high = assess(held_out, child).overall["spearman"].interval
    assert 0.4 < low < stats.spearmanr(age, guesses).statistic < high < 0.9


def test_a_rare_class_that_is_never_called_leaves_balanced_accuracy_unsure():
    y = (np.arange(100) < 5).astype(int)
    logits = np.where(np.arange(100) == 99, 1.0, -1.0)
    assert (
        score(one_split(y, probabilities_of(logits)), np.arange(100))["intervals"]["balanced_accuracy"][1]
        > 0.7
    )


def test_repeats_of_a_subject_do_not_narrow_an_interval():
    y = np.arange(40) % 2
    values = probabilities_of(y + np.random.default_rng(0).normal(size=40))
    who = np.repeat(np.arange(40), 10)
    once, often = (
        score(one_split(y, values), np.arange(40)),
        score(one_split(y[who], values[who]), who),
    )
    np.testing.assert_allclose(list(once["intervals"].values()), list(often["intervals"].values()))


def test_a_perfect_score_on_few_samples_is_not_certain():
    y = np.arange(12) % 2
    low, high = score(one_split(y, probabilities_of(4.0 * y - 2)), np.arange(12))["intervals"]["auc"]
    # Twelve subjects count as 9.13 tosses, and Wilson's bound for them is 1 / (1 + 2.201² / 9.13).
    assert (round(low, 2), high) == (round(12 / (12 + 1.96**2), 2), 1)


def test_leave_one_out_pools_predictions():
    y, _, held = predicted(20, 2, folds=20)
    metrics = score(held, np.arange(20))
    assert metrics["auc"] == pytest.approx(oracle.roc_auc_score(y[held.rows], held.probabilities[:, 1]))
    assert (metrics["auc_basis"], metrics["per_split"][0]["auc"]) == ("pooled", None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("y", "k"), [([0], 2), ([0, 0, 0], 2), ([1, 1], 2), ([0, 2, 2], 4), ([3.0], 0), ([1.0, 1.0], 0)]
)
def test_degenerate_cohorts_give_valid_json(y, k):
    y = np.array(y)
    metrics = score(one_split(y, np.full((len(y), k), 1 / k) if k else y + 1), np.arange(len(y)))
    assert json.loads(json.dumps(metrics, allow_nan=False)) == metrics
    assert (metrics["auc" if k else "r2"] is None) == (len(set(y)) == 1)


def test_only_a_result_near_chance_is_called_so():
    for signal, expected in [(0, True), (2, False)]:
        _y, _, held = predicted(100, 2, signal)
        assert bool(chance_findings(assess(held, np.arange(100)).overall["auc"])) == expected


def test_a_study_of_one_class_is_scored_without_an_auc():
    y, studies = np.array([0, 1, 0, 1, 0, 1, 1, 1]), np.array([0, 0, 0, 0, 1, 1, 2, 2])
    values = probabilities_of(np.array([-1.0, 2, 1, 0.5, -1, 1, 1, -1]))
    held = HeldOut(target_of(2), np.arange(8), studies, y, values, values.argmax(axis=1))
    design = Design(np.arange(8), studies=studies, study_names=("x", "y", "z"))
    rows = Studies.of(check.Tested(cohort_of(np.ones((8, 2)), y), design, held, np.ones(2), {}, ()), []).each
    assert [(row.name, row["auc"].value, row["accuracy"].value) for row in rows] == [
        ("x", 0.75, 0.75),
        ("y", 1, 1),
        ("z", None, 0.5),
    ]
    assert score(held, np.arange(8))["auc"] == pytest.approx(0.875)


def test_paired_differences_allow_for_overlapping_folds():
    _y, plan, a = predicted(100, 2, signal=2)
    b = predicted(100, 2, seed=1)[2]
    each = [[row["auc"] for row in score(held, np.arange(100))["per_split"]] for held in (a, b)]
    gaps = np.subtract(*each)
    error = gaps.std(ddof=1) * (1 / 10 + 1 / 4) ** 0.5
    low, high = stats.t.interval(0.95, 9, gaps.mean(), error)
    auc, same = (paired_differences(a, other, plan.splits, np.arange(100))[0] for other in (b, a))
    p = 2 * stats.t.sf(gaps.mean() / error, 9)
    assert (auc.difference, auc.low, auc.high, auc.p) == pytest.approx((gaps.mean(), low, high, p))
    assert same == Difference("auc", 0, 0, 0, 1)


def test_a_single_split_is_compared_by_resampling():
    _y, plan, a = predicted(300, 2, signal=3, holdout=0.3)
    auc = paired_differences(a, predicted(300, 2, signal=0, holdout=0.3)[2], plan.splits, np.arange(300))[0]
    assert 0.2 < auc.low < auc.difference < auc.high < 0.8


def test_permutation_respects_subjects_and_studies():
    who = np.arange(120) // 3
    y = np.where(who < 30, who % 2 + 2 * (who // 15), np.arange(120) % 3)
    shuffled = permuted_labels(y, Design(who, studies=who // 15), np.random.default_rng(0))
    assert (np.ptp(shuffled[:90].reshape(-1, 3), axis=1) == 0).all()
    assert (np.sort(shuffled[90:].reshape(-1, 3)) == [0, 1, 2]).all()
    for study in (slice(0, 45), slice(45, 90), slice(90, 120)):
        assert sorted(shuffled[study]) == sorted(y[study])
        assert (shuffled[study] != y[study]).any()


def test_a_class_of_two_that_agree_by_luck_is_not_told_from_chance():
    y = np.isin(np.arange(40), [30, 31]).astype(int)
    values = np.column_stack([np.linspace(1, 0, 40), np.linspace(0, 1, 40)])
    held_out = one_split(y, values)
    metrics = score(held_out, np.arange(40))
    assert metrics["auc"] == pytest.approx(30 / 38)
    assert chance_findings(assess(held_out, np.arange(40)).overall["auc"])


def test_a_perfect_recall_is_only_as_sure_as_the_cases_allow():
    y = (np.arange(60) < 20).astype(int)
    probabilities = probabilities_of(np.where(np.arange(60) < 30, 2.0, -2.0))
    held_out = HeldOut(
        target_of(2), np.arange(60), np.zeros(60, int), y, probabilities, probabilities.argmax(axis=1)
    )
    performance = assess(held_out, np.arange(60))
    assert performance.overall["recall"].interval == performance.per_class[1]["sensitivity"].interval
    assert performance.overall["recall"].interval[0] == pytest.approx(20 / (20 + 1.96**2), abs=1e-3)
