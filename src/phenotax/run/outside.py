"""Scoring a saved model's predictions on a cohort that it was not trained on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phenotax.data.cohort import TAXA, Cohort
from phenotax.data.sheet import Sheet, align, column
from phenotax.data.table import Table
from phenotax.data.target import Classes, Target, class_names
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


def score_outside(
    target: Target, table: Table, predictions: pd.DataFrame, sheet: Sheet, label: str
) -> OutsideCheck:
    """Set a model's predictions for a table against a column of its sheet."""
    frame, notes = align(sheet, table.samples, class_names(target), table.id_heading)
    label = column(frame, label, "--label", sheet.source)
    truth = frame[label].reindex(table.samples)
    (y, known), (calls, called) = target.encode(truth), target.encode(predictions["predicted"])
    if not len(rows := np.flatnonzero(known & called)):
        wanted = (
            f"one of the classes {some(target.classes)}" if isinstance(target, Classes) else "numbers alone"
        )
        raise InputError(
            f"{sheet.source}: column {label!r} holds {some(truth.dropna().unique())}, but no scored sample has "
            f"{wanted}. Check --label."
        )
    for reason, left in {"no label that the model knows": ~known, "no call": known & ~called}.items():
        if left.any():
            notes += (
                f"The scores leave out {counted(left.sum(), 'sample')} with {reason}: {some(truth.index[left])}.",
            )
    cohort = Cohort({TAXA: table}, frame.reindex(table.samples), replace(target, label=label), y).take(rows)
    answers = predictions[[f"p_{name}" for name in class_names(target)] or "predicted"].to_numpy(float)[rows]
    held_out = HeldOut(target, np.arange(len(rows)), np.zeros(len(rows), int), y[rows], answers, calls[rows])
    performance = assess(held_out, find_design(cohort, Space.of(cohort), study="none").groups)
    return OutsideCheck(truth, performance, chance_findings(performance.overall[target.headline]), notes)
