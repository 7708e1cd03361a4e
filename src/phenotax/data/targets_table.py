"""A table whose features are labels, as --targets gives it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.matrices import dense
from phenotax.data.metadata import Metadata, column
from phenotax.data.table import Table
from phenotax.notices.notice import Notice

# What options, such as --values, call that table.
TARGETS = "targets"


def as_labels(targets: Table) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """A column for each feature, with NaN for a missing value, and notes on how they were read."""
    values = dense(targets.kind.normalised(targets.values)).astype(np.float64)
    values[~targets.present()] = np.nan
    notes = targets.notes
    if targets.kind.takes_logarithm:  # Otherwise a few high samples would decide every score.
        least = np.min(values, axis=0, where=values > 0, initial=np.inf)
        values = np.log10(np.maximum(values, np.where(np.isfinite(least), least / 2, 1)))
        notes += (Notice("targets-logged", source=targets.source),)
    return pd.DataFrame(values, list(targets.samples), list(targets.features)), notes


def with_label_from(table: Table, targets: Table, label: str) -> Table:
    """The table, with one of the `targets` as a column of its own sheet."""
    labels, notes = as_labels(targets)
    values = labels[label := column(labels, label, "--label", targets.source)]
    sheet = table.sheet or Metadata(pd.DataFrame({"sample_id": table.samples}, dtype=object), table.source)
    cells = sheet.cells["sample_id"].map(values.dropna().map(str)).fillna("").astype(object)
    sheet = replace(sheet, cells=sheet.cells.assign(**{label: cells}), numeric=sheet.numeric | {label})
    return replace(table, sheet=sheet).noting(*notes)
