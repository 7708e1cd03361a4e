"""Whether a table holds only the features that differed most between the labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtr

from phenotax.data.matrices import dense
from phenotax.data.table import Table
from phenotax.notices.notice import Notice, is_at_chance
from phenotax.run.check import Check, Tested
from phenotax.run.tasks import Task

# A longer table is no shortlist.
MAX_FEATURES = 500
MIN_PREVALENCE = 0.1
# If effects spread around zero, about a quarter are under half the median one. A shortlist has hardly any.
USUAL, HARDLY_ANY = 0.25, 0.05
FALSE_ALARMS = 0.02


@dataclass(frozen=True)
class Selection(Check):
    """Cross-validation can't undo a choice that was made on every sample before it began."""

    findings: tuple[Notice, ...]

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        cohort = tested.cohort
        # With more classes, few features are indifferent to them all.
        if not tested.fits or cohort.target.outputs > 2 or is_at_chance(tested.notices):
            return None
        findings = [
            Notice(
                "preselected", features=len(table.features), source=table.source, label=cohort.target.label
            )
            for table in cohort.tables.values()
            if len(table.features) <= MAX_FEATURES and is_shortlist(table, cohort.y)
        ]
        return cls(tuple(findings)) if findings else None

    def notices(self) -> Sequence[Notice]:
        return self.findings


def is_shortlist(table: Table, y: np.ndarray) -> bool:
    """Whether the features' rank correlations with the label have a gap around zero."""
    # Percentages are taken as they stand, since they are still shares of the table that they were chosen from.
    values = table.relative_abundances() if table.unit == "counts" else table.values
    frame = pd.DataFrame(dense(values)[table.present()])
    # Features that few samples have can take only a few effects, and zero may not be one of them.
    is_usable = (frame.fillna(0).ne(0).mean() >= MIN_PREVALENCE) & (frame.std() > 0)
    ranks = frame.loc[:, is_usable].rank()
    labels = pd.Series(y[table.present()]).rank()
    # Every feature's correlation has the labels' spread as a divisor, so that is left out.
    effects = ((ranks - ranks.mean()) / ranks.std()).fillna(0).T.dot(labels).abs()
    weak = int((effects < effects.median() / 2).sum())
    return bool(weak <= HARDLY_ANY * len(effects) and bdtr(weak, len(effects), USUAL) < FALSE_ALARMS)
