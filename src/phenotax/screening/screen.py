"""A whole screen: one design, and every label's result on its splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.metadata import Metadata
from phenotax.design.columns import with_source_files
from phenotax.design.covariates import covariate_columns
from phenotax.design.likeness import Space
from phenotax.design.plan import Plan
from phenotax.design.roles import Design, find_design
from phenotax.design.splits import make_splits
from phenotax.notices.notice import Notice
from phenotax.screening.estimates import estimate
from phenotax.screening.labels import choose_labels
from phenotax.screening.scores import Screened, score_labels


@dataclass(frozen=True, eq=False)
class Screen:
    """A cohort with no label of its own, and the `results` of those that were tried on it, best first."""

    cohort: Cohort
    design: Design
    plan: Plan
    results: list[Screened]
    covariates: tuple[str, ...]
    notices: tuple[Notice, ...]

    @classmethod
    def run(
        cls, cohort: Cohort, sheet: Metadata, targets: pd.DataFrame | None, names: Sequence[str], options: Any
    ) -> "Screen":
        cohort = with_source_files(cohort)
        design = find_design(cohort, Space.of(cohort.tables), options)
        covariates = covariate_columns(cohort, design, options)
        given = () if covariates is None else tuple(covariates)
        labels, passed = choose_labels(cohort, design, sheet, targets, names, given)
        plan = make_splits(cohort, design, options, options["seed"])
        estimates = estimate(cohort.table, labels, covariates, design.groups, plan)
        results = score_labels(labels, estimates, design.groups, design.subject_codes)
        notices = cohort.tables.notes + cohort.notices + design.notices + plan.notices + passed
        return cls(cohort, design, plan, results, given, notices)

    @property
    def passed_over(self) -> dict[str, str]:
        """Why each column that was not scored is no label."""
        notices = (notice for notice in self.notices if notice.code == "passed-over")
        return {name: notice.brief for notice in notices for name in notice["columns"]}
