"""What evaluating a model leaves behind: all that a report is made from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from phenotax.cohort import Cohort
from phenotax.evaluation.metrics import HeldOut


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """One model's performance on held-out samples.

    Attributes:
        cohort: The samples that were used.
        held_out: Every held-out prediction.
        metrics: What metrics.json holds.
        importance: What importance.tsv holds; None without a report.
        history: For a network, `split`, `epoch`, `loss`, `accuracy` and any validation curves; else empty.
        trials: For a search, `split`, `trial`, `score`, `chosen` and each trial's settings; else empty.
        hidden: For a network, the first split's test samples (positions in the cohort) and their values in
            its last hidden layer. Networks of different splits don't share a space.
    """

    cohort: Cohort
    held_out: HeldOut
    metrics: dict[str, Any]
    importance: pd.DataFrame | None
    history: pd.DataFrame
    trials: pd.DataFrame
    hidden: tuple[np.ndarray, np.ndarray] | None
