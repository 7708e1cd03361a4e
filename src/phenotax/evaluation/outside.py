"""Scoring a saved model's predictions on a cohort that it was not trained on."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from phenotax import labels, metadata
from phenotax.cohort import Cohort
from phenotax.errors import InputError, counted, some
from phenotax.evaluation.metrics import HeldOut, chance_finding, score
from phenotax.evaluation.subjects import find_design
from phenotax.model.model import Model
from phenotax.table import Table


def score_outside(
    model: Model, table: Table, predictions: pd.DataFrame, sheet: metadata.Sheet, label: str
) -> tuple[pd.Series, dict[str, Any]]:
    """Each sample's true label, and the metrics of the samples that have both a label and a call."""
    frame, notes = metadata.align(sheet, table.samples)
    label = metadata.column(frame, label, "--label", sheet.source)
    truth = frame[label].reindex(table.samples)
    if model.classes:
        y = labels.encode(truth, model.classes)
        known, wanted = y >= 0, f"one of the model's classes, {some(model.classes)}"
    else:
        numbers = metadata.numbers(truth)
        y = np.full(len(truth), np.nan) if numbers is None else numbers
        known, wanted = ~np.isnan(y), "numbers alone"
    called = predictions["predicted"].notna().to_numpy()
    rows = np.flatnonzero(known & called)
    if not len(rows):
        raise InputError(
            f"{sheet.source}: column {label!r} holds {some(truth.dropna().unique())}, but no scored sample has "
            f"{wanted}. Check --label."
        )
    reasons = {"no label that the model knows": ~known, "no call": known & ~called}
    for reason, left in reasons.items():
        if left.any():
            notes += (
                f"The scores leave out {counted(left.sum(), 'sample')} with {reason}: {some(truth.index[left])}.",
            )
    scored, y = table.take(rows), y[rows]
    design = find_design(
        Cohort(scored, frame.loc[list(scored.samples)], label, y, model.classes), study="none"
    )
    kept = predictions.iloc[rows]
    values = kept[[f"p_{name}" for name in model.classes] or "predicted"].to_numpy(float)
    calls = labels.encode(kept["predicted"], model.classes) if model.classes else None
    metrics = score(
        HeldOut(np.arange(len(rows)), np.zeros(len(rows), int), values, calls),
        y,
        model.classes,
        design.groups,
    )
    findings = [asdict(finding) for finding in [chance_finding(metrics)] if finding]
    return truth, metrics | {"findings": findings, "notes": list(notes)}
