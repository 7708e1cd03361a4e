import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from phenotax.design.columns import Column
from phenotax.report.cohort_table import WITHHELD, _describe


def described(counts, names="abcdef"):
    """The rows for a column with these (values, classes) counts, one subject a sample."""
    values, classes = np.repeat(np.argwhere(counts >= 0), counts.ravel(), axis=0).T
    column = Column("x", *pd.factorize(pd.Series([names[value] for value in values]), sort=True))
    members = [classes >= 0, *(classes == code for code in range(counts.shape[1]))]
    return list(_describe(column, members, np.arange(len(values))))


@pytest.mark.parametrize("seed", range(25))
def test_subtraction_leaves_every_small_count_open(seed):
    rng = np.random.default_rng(seed)
    counts = rng.choice([0, 0, 1, 2, 6, 9, 20, 30], rng.integers(2, 6, 2))
    counts[:, 0] += 5 * (counts.sum(axis=1) < 5)
    counts[0] += 5 * (counts.sum(axis=0) < 5)
    hidden = (np.array(described(counts))[:, 2:] == WITHHELD).ravel()
    small = (counts.ravel() > 0) & (counts.ravel() < 5)
    assert hidden[small].all()
    rows, columns = counts.shape
    sums = np.vstack([np.repeat(np.eye(rows), columns, axis=1), np.tile(np.eye(columns), rows)])
    bounds = [(0, None) if is_hidden else (n, n) for n, is_hidden in zip(counts.ravel(), hidden, strict=True)]
    for cell in np.eye(counts.size)[small]:
        minimum, maximum = (
            sign * linprog(sign * cell, A_eq=sums, b_eq=sums @ counts.ravel(), bounds=bounds).fun
            for sign in (1, -1)
        )
        assert round(maximum - minimum) >= 5


def test_a_few_missing_values_join_the_smallest_level():
    assert described(np.array([[10, 10], [9, 10], [1, 0]]), ["f", "m", None]) == [
        ["x: f", "20 (50%)", "10 (50%)", "10 (50%)"],
        ["x: m or missing", "20 (50%)", "10 (50%)", "10 (50%)"],
    ]
