"""Recognising invented samples when they come back as input."""

from dataclasses import replace

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.table import Table
from phenotax.notices.notice import left_out
from phenotax.synthetic.simulation import DOMAIN

# The metadata column in which `phenotax augment` says which samples it drew.
MARK = "synthetic"


def is_simulated(table: Table) -> bool:
    """Whether the table is of the demo's invented species."""
    return table.lineages[0][:1] == (DOMAIN,)


def without_synthetic(cohort: Cohort) -> Cohort:
    """Leave out the samples of `phenotax augment`. They were fitted to every real one, test samples too."""
    if MARK not in cohort.metadata:
        return cohort
    drawn = (cohort.metadata[MARK] == "yes") & cohort.metadata.index.str.startswith(f"{MARK}-")
    if not drawn.any() or drawn.all():
        return cohort
    notices = cohort.notices + left_out("synthetic", cohort.metadata.index[drawn])
    return replace(cohort.take(np.flatnonzero(~drawn)), notices=notices)
