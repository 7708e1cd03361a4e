"""What a learner is told of its samples' studies."""

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.design.plan import Plan
from phenotax.design.roles import Design

# Values with fewer samples than this, on average, are too small to be studies.
MIN_IN_STUDY = 10


def studies_held_out(cohort: Cohort, design: Design, plan: Plan) -> np.ndarray | None:
    """The studies, if no split tests one that it trains on. Given splits may hold out any column's values."""
    columns = (pd.factorize(values, use_na_sentinel=False)[0] for _, values in cohort.metadata.items())
    for codes in [design.studies] if design.studies is not None else columns:
        few = 2 <= codes.max() < min(len(cohort.y) / MIN_IN_STUDY, len(np.unique(design.groups)) / 2)
        if few and not any(np.isin(codes[split.test], codes[split.train]).any() for split in plan.splits):
            return codes
    return None


def batch_codes(cohort: Cohort, design: Design, held_out: np.ndarray | None) -> np.ndarray | None:
    """Each sample's study as far as that is known, even if the splits mix the studies."""
    if design.batch_column is not None:
        return pd.factorize(cohort.metadata[design.batch_column])[0]
    return held_out if design.studies is None else design.studies
