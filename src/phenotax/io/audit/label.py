"""Doubtful features, seen beside the label and the metadata."""

from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.matrices import dense
from phenotax.data.metadata import numbers
from phenotax.data.table import Tables
from phenotax.io.audit.aside import as_cell, set_aside
from phenotax.io.audit.kinds import judge_names
from phenotax.io.audit.sums import outermost, ranked
from phenotax.notices.notice import Notice

# With fewer samples, a feature can match a column by chance.
MINIMUM = 8
# The share of a perfect rank correlation. For two classes, this is an AUC of 0.85.
TELLING = 0.7
_COLUMN = "The metadata has the same values"
_LABEL = "The values are the label in code"


def against_metadata(cohort: Cohort) -> Cohort:
    """Set aside a doubtful feature that is the label or another column, and report one that gives it away."""
    for name in cohort.tables:
        cohort = _of_one_table(cohort, name)
    return cohort


def _of_one_table(cohort: Cohort, name: str) -> Cohort:
    table = cohort.tables[name]
    rows = np.flatnonzero(table.present())
    names = judge_names(table.features, table.lineages)
    doubtful = np.array(
        [j for j in np.flatnonzero(names.doubtful) if table.features[j] not in table.kept], int
    )
    doubtful = outermost(doubtful)
    common = np.asarray((abs(table.values[:, doubtful]) > 0).sum(axis=0)) >= 3
    if len(rows) < MINIMUM or not (doubtful := doubtful[common]).size:
        return cohort
    own = dense(table.values[:, doubtful])
    measured = replace(cohort, metadata=cohort.metadata.iloc[rows], y=cohort.y[rows])
    copies = _copies(own[rows], measured.metadata)
    reasons = dict.fromkeys(doubtful[copies] if 2 * copies.sum() <= len(table.features) else (), _COLUMN)
    reasons |= dict.fromkeys(doubtful[_is_the_label(own[rows], measured)], _LABEL)
    odd = np.flatnonzero([names.odd[j] and j not in reasons for j in doubtful])
    telling = [table.features[j] for j in doubtful[odd[_tell(own[rows][:, odd], measured)]]]
    added = {
        table.features[j]: [as_cell(value) or None for value in own[:, k]]
        for k, j in enumerate(doubtful)
        if j in reasons and table.features[j] not in cohort.metadata
    }
    metadata = pd.concat([cohort.metadata, pd.DataFrame(added, cohort.metadata.index, dtype=object)], axis=1)
    findings = (Notice("doubtful-feature", features=telling),) if telling else ()
    tables = Tables(cohort.tables | {name: set_aside(table, reasons)})
    return replace(cohort, tables=tables, metadata=metadata, notices=cohort.notices + findings)


def _copies(own: np.ndarray, metadata: pd.DataFrame) -> np.ndarray:
    """Which columns hold the same numbers as a column of the metadata."""
    copies = np.zeros(own.shape[1], bool)
    for _, column in metadata.items():
        if (values := numbers(column)) is not None and (known := np.isfinite(values)).sum() >= MINIMUM:
            rows = np.flatnonzero(known & (values > 0))
            if len(rows) >= 4 and np.ptp(values[known]):
                for k in np.flatnonzero(np.isclose(own[rows[0]], values[rows[0]])):
                    copies[k] |= np.allclose(own[known, k], values[known], atol=0)
    return copies


def _is_the_label(own: np.ndarray, cohort: Cohort) -> np.ndarray:
    """Which columns have one value for each class, and another for every other class."""
    _, first, place = np.unique(cohort.y, return_index=True, return_inverse=True)
    if 3 * len(first) > len(place):  # A numeric label's copy is found as any column's is.
        return np.zeros(own.shape[1], bool)
    steady = (own == own[first][place]).all(axis=0)
    return np.asarray(steady & (np.diff(np.sort(own[first], axis=0), axis=0) > 0).all(axis=0))


def _tell(own: np.ndarray, cohort: Cohort) -> np.ndarray:
    """Which columns follow the label, or any one class, closely and beyond chance."""
    if not own.size:
        return np.zeros(0, bool)
    y = cohort.y
    sides = y[:, None] if not cohort.target.classes else y[:, None] == np.unique(y)
    correlations = np.abs(ranked(sides.astype(float)).T @ ranked(own))
    # A small class caps the correlation, so each is set against that of a perfect split.
    best = np.abs(ranked(np.sort(sides, axis=0).astype(float)).T @ ranked(np.arange(len(y))[:, None]))
    return np.asarray(((correlations / best >= TELLING) & (correlations * np.sqrt(len(y)) > 3.5)).any(axis=0))
