"""Every label's held-out estimates: from the microbiome, from any covariates, and from both."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.table import Table
from phenotax.design.plan import Plan, Split
from phenotax.model.covariates import Encoding
from phenotax.model.threads import workers
from phenotax.screening.labels import Label
from phenotax.screening.ridge import Spectrum, Views, ridge

# Labels that this share of the samples have are fitted together. Any other needs a fit to its own samples.
NEARLY_ALL = 0.8


class Estimates(NamedTuple):
    """The held-out estimates of every split, stacked.

    Attributes:
        rows, split: Each estimate's sample and split.
        values: For each label, (sources, estimates, contrasts).
    """

    rows: np.ndarray
    split: np.ndarray
    values: list[np.ndarray]


def estimate(
    table: Table, labels: Sequence[Label], covariates: pd.DataFrame | None, subjects: np.ndarray, plan: Plan
) -> Estimates:
    """The sources are the microbiome and then, if there are any, the covariates and both together."""
    contrasts = [np.where(one.known[:, None], one.target.contrasts(one.y), np.nan) for one in labels]
    owners = np.repeat(np.arange(len(labels)), [own.shape[1] for own in contrasts])
    y, views, patterns = np.hstack(contrasts), Views.of(table), defaultdict(list)
    for column, known in enumerate(np.isfinite(y).T):
        patterns[(known | (known.mean() >= NEARLY_ALL)).tobytes()].append(column)

    def of_split(split: Split) -> np.ndarray:
        inputs, train, test = list(views.inputs(split.train, split.test)), split.train, split.test
        fits = [_least_squares(np.empty((len(y), 0)), y, train)]
        if covariates is not None:
            encoded = Encoding.learn(covariates.iloc[train], subjects[train]).apply(covariates)
            fits.append(_least_squares(encoded, y, train))
        # The microbiome is fitted to what the mean, or the covariates, leave unexplained.
        completed = [fit[test] for fit in fits]
        for pattern, columns in patterns.items():
            if not inputs or (own := np.frombuffer(pattern, bool)[train]).sum() < 2:
                continue
            spectra = [Spectrum.of(view.train[own], view.test) for view in inputs]
            cells, labelled = np.ix_(train[own], columns), np.unique(owners[columns], return_inverse=True)[1]
            for fit, estimates in zip(fits, completed, strict=True):
                estimates[:, columns] += ridge(spectra, y[cells] - fit[cells], labelled, subjects[train[own]])
        return np.array([completed[0], *(fit[test] for fit in fits[1:]), *completed[1:]])

    with workers() as pool:
        values = np.concatenate(list(pool.map(of_split, plan.splits)), axis=1)
    tested = [split.test for split in plan.splits]
    return Estimates(
        np.concatenate(tested),
        np.repeat(np.arange(len(tested)), list(map(len, tested))),
        np.split(values, np.flatnonzero(np.diff(owners)) + 1, axis=2),
    )


def _least_squares(x: np.ndarray, y: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Every sample's fit to each column, learned from the training samples that have it, under a slight penalty."""
    x = np.column_stack([np.ones(len(y)), x])
    own, width = x[train], x.shape[1]
    grams = np.isfinite(y[train]).T @ (own[:, :, None] * own[:, None, :]).reshape(len(train), -1)
    grams = grams.reshape(-1, width, width) + np.diag([1e-9] + [1.0] * (width - 1))
    return x @ np.linalg.solve(grams, (np.nan_to_num(y[train]).T @ own)[:, :, None])[:, :, 0].T
