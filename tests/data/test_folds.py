import numpy as np
from examples import target_of
from hypothesis import given
from hypothesis import strategies as st

from phenotax.data.folds import assign_folds, cross_count
from phenotax.data.target import quantile_bins


@given(st.integers(2, 80), st.integers(0, 6), st.integers(1, 200), st.integers(2, 12), st.integers(0, 99))
def test_groups_stay_whole_and_no_fold_is_empty(n, n_classes, n_groups, folds, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n) if n_classes else rng.normal(size=n)
    groups = rng.integers(n_groups, size=n) * 7
    fold = assign_folds(target_of(n_classes), y, groups, folds, rng)
    assert set(fold) == set(range(min(folds, len(set(groups)))))
    assert len(set(zip(groups, fold, strict=True))) == len(set(groups))


def test_classes_are_dealt_evenly():
    y = np.repeat([0, 1, 2], [50, 13, 7])
    counts = cross_count(assign_folds(target_of(3), y, np.arange(70), 5, np.random.default_rng(0)), y)
    assert np.ptp(counts, axis=0).max() == 1
    assert set(counts.sum(axis=1)) == {14}


def test_groups_are_dealt_evenly_and_differently_each_time():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), rng.integers(1, 20, 60))
    y = (groups < 15).astype(int)
    first, second = (assign_folds(target_of(2), y, groups, 5, rng) for _ in range(2))
    counts = cross_count(first, y)
    assert np.abs(counts / counts.mean(axis=0) - 1).max() < 0.25
    assert (cross_count(first, second) > 0).sum() > 15


def test_a_numeric_label_is_stratified_by_quantile():
    y = np.random.default_rng(0).lognormal(size=100)
    fold = assign_folds(target_of(0), y, np.arange(100), 5, np.random.default_rng(1))
    assert (cross_count(fold, quantile_bins(y, 10)) == 2).all()


def test_equal_values_share_a_bin():
    assert quantile_bins(np.array([0, 0, 0, 0, 0, 0, 3, 9]), 4).tolist() == [0, 0, 0, 0, 0, 0, 1, 1]
