"""Profiles joined to their labels: what training and evaluation start from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.table import Table


@dataclass(frozen=True, eq=False)
class Cohort:
    """Labelled samples that have reads, with samples and features sorted by name.

    Attributes:
        table: The profiles.
        metadata: Every column but the ID, as text with None for missing; its index is `table.samples`.
        label: The metadata column to predict.
        y: Each sample's position in `classes`, or its number (float64) for a numeric label.
        classes: Empty for a numeric label. Of two classes, the second is the positive one.
        notes: What joining assumed or left out, in sentences for the user.
    """

    table: Table
    metadata: pd.DataFrame
    label: str
    y: np.ndarray
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()
