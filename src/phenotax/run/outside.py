"""Scoring a saved model's predictions on a cohort that it was not trained on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.data.cohort import TAXA, Cohort
from phenotax.data.known_labels import KnownLabels
from phenotax.data.table import Table
from phenotax.data.target import class_names
from phenotax.design.likeness import Space
from phenotax.design.roles import find_design
from phenotax.errors import Finding, InputError, counted, some
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess, chance_findings
from phenotax.scoring.scores import Performance


@dataclass(frozen=True, eq=False)
class OutsideCheck:
    """Each sample's label as the sheet gives it, and the performance on those with both a label and a call."""

    truth: pd.Series
    performance: Performance
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]


def score_outside(table: Table, predictions: pd.DataFrame, labels: KnownLabels) -> OutsideCheck:
    """Set a model's predictions for a table against its labels."""
    target, y, known, notes = labels.target, labels.y, labels.known, labels.notes
    truth = labels.metadata[target.label]
    calls, called = target.encode(predictions["predicted"])
    if not len(rows := np.flatnonzero(known & called)):
        raise InputError("No sample has both a label and a call.")
    if (left := known & ~called).any():
        notes += (
            f"The scores leave out {counted(left.sum(), 'sample')} with no call: {some(truth.index[left])}.",
        )
    cohort = Cohort({TAXA: table}, labels.metadata, target, y).take(rows)
    answers = predictions[[f"p_{name}" for name in class_names(target)] or "predicted"].to_numpy(float)[rows]
    held_out = HeldOut(target, np.arange(len(rows)), np.zeros(len(rows), int), y[rows], answers, calls[rows])
    performance = assess(held_out, find_design(cohort, Space.of(cohort), study="none").groups)
    return OutsideCheck(truth, performance, chance_findings(performance.overall[target.headline]), notes)
