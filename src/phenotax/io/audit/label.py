"""Doubtful features, seen beside the label."""

from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.matrices import dense
from phenotax.data.table import Table, Tables
from phenotax.io.audit.aside import set_aside
from phenotax.io.organisms import Sign, are_taxa, signs
from phenotax.notices.notice import Notice

# With fewer samples, a feature can match the label by chance.
MIN_SAMPLES = 8
# A table of more features is searched only at its ends, where metadata stands.
AT_EACH_END = 1000
# The share of a perfect rank correlation, which for two classes is an AUC of 0.85, and its least z-score
TELLING, MIN_Z = 0.7, 3.5


def against_label(cohort: Cohort) -> Cohort:
    """Set aside an unknown feature that is the label in code. Among taxa, report one that nearly gives it away."""
    tables, findings = Tables(), []
    for name, table in cohort.tables.items():
        rows, doubtful = np.flatnonzero(table.present()), _doubtful(table)
        own, y = dense(table.values[:, doubtful])[rows], cohort.y[rows]
        if len(rows) >= MIN_SAMPLES and len(doubtful):
            is_copy = _is_the_label(own, y)
            is_telling = ~is_copy & _tell(own, y, bool(cohort.target.classes))
            if is_telling.any() and are_taxa(table.features, table.lineages):
                findings.append(
                    Notice("doubtful-feature", features=[table.features[j] for j in doubtful[is_telling]])
                )
            table = set_aside(table, doubtful[is_copy].tolist(), "label")
        tables[name] = table
    return replace(cohort, tables=tables, notices=(*cohort.notices, *findings))


def _doubtful(table: Table) -> np.ndarray:
    places = range(len(table.features))
    ends = sorted({*places[:AT_EACH_END], *places[-AT_EACH_END:]})
    found = signs([table.features[j] for j in ends], [table.lineages[j] for j in ends])
    pairs = zip(ends, found, strict=True)
    return np.array(
        [j for j, sign in pairs if sign >= Sign.CODE and table.features[j] not in table.kept], int
    )


def _is_the_label(own: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which columns copy the label, or have one value for each class and another for every other class."""
    _, first, place = np.unique(y, return_index=True, return_inverse=True)
    if 3 * len(first) > len(place):
        return np.asarray(np.isclose(own, y[:, None]).all(axis=0))
    steady = (own == own[first][place]).all(axis=0)
    return np.asarray(steady & (np.diff(np.sort(own[first], axis=0), axis=0) > 0).all(axis=0))


def _tell(own: np.ndarray, y: np.ndarray, are_classes: bool) -> np.ndarray:
    """Which columns follow the label, or any one class, closely and beyond chance."""
    sides = y[:, None] == np.unique(y) if are_classes else y[:, None]
    correlations = np.abs(_ranked(sides).T @ _ranked(np.nan_to_num(own)))
    # A small class caps the correlation, so each is set against that of a perfect split.
    best = np.abs(_ranked(np.sort(sides, axis=0)).T @ _ranked(np.arange(len(y))[:, None]))
    return np.asarray(
        ((correlations >= TELLING * best) & (correlations * np.sqrt(len(y)) > MIN_Z)).any(axis=0)
    )


def _ranked(values: np.ndarray) -> np.ndarray:
    """Each column's ranks, centred and of length one, so that the product of two is their rank correlation."""
    ranks = pd.DataFrame(values, dtype=float).rank().to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    return np.asarray(ranks / np.maximum(np.linalg.norm(ranks, axis=0), 1e-30))
