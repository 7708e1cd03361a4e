"""What a run leaves behind: all that its files, its report and the terminal's summary are made from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.conditions import anonymous, categories, without_names
from phenotax.data.target import Metric, threshold
from phenotax.design.groups import cells_of
from phenotax.design.plan import Plan
from phenotax.design.roles import Design
from phenotax.learners.method import Method
from phenotax.model.fitted import FittedModel
from phenotax.notices.notice import Notice, findings_of, notes_of
from phenotax.run.check import Check
from phenotax.run.provenance import Command
from phenotax.scoring.associations import Associations, associations
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.ordination import Ordination, ordinate
from phenotax.scoring.scores import Difference, Performance, Score
from phenotax.synthetic.marks import is_simulated

Answer = TypeVar("Answer", bound=Check)


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """One method's performance on held-out samples.

    Attributes:
        settings: Those that its final fit used, or else its first.
        checks: The answers of those that applied.
        decision_weights: The final model's, or else those that one would have.
        importance: What importance.tsv holds; None without a report.
        model: The fit on every sample, if one was asked for.
        differences: Its scores minus the first method's, in a comparison.
    """

    method: Method
    settings: Mapping[str, Any]
    held_out: HeldOut
    performance: Performance
    notices: tuple[Notice, ...]
    checks: tuple[Check, ...]
    decision_weights: np.ndarray
    importance: pd.DataFrame | None = None
    model: FittedModel | None = None
    differences: tuple[Difference, ...] = ()

    @property
    def name(self) -> str:
        return self.method.name

    @property
    def findings(self) -> list[Notice]:
        return findings_of(self.notices)

    def check(self, kind: type[Answer]) -> Answer | None:
        return next((answer for answer in self.checks if isinstance(answer, kind)), None)

    def __getitem__(self, metric: Metric) -> Score:
        return self.performance.overall[metric]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(ABC):
    """A cohort, and how each method did on it.

    Attributes:
        options: Those that the run was given.
        command: What repeats the run.
        covariates: The columns that were scored beside the microbiome.
    """

    cohort: Cohort
    design: Design
    outcomes: tuple[Outcome, ...]
    options: Mapping[str, Any]
    command: Command | None
    covariates: tuple[str, ...] = ()

    @property
    @abstractmethod
    def validation(self) -> str:
        """How the models were tested, to follow 'by'."""

    @property
    @abstractmethod
    def split_names(self) -> list[str]:
        """What each value of a `HeldOut.split` is called."""

    @property
    def basis(self) -> str | None:
        """With several studies, whether the scores are a mean over them or pool their samples."""
        return None if self.design.studies is None else "The overall scores pool the samples of all studies."

    @property
    def outcome(self) -> Outcome:
        """The first, or the only one."""
        return self.outcomes[0]

    @property
    def seed(self) -> int:
        return self.options.get("seed") or 0

    @property
    def notes(self) -> list[Notice]:
        """What was assumed or left out on the way."""
        return notes_of(self.outcome.notices)

    @property
    def left_out(self) -> list[Notice]:
        """Each step by which the table's samples became the cohort's."""
        return [notice for notice in self.cohort.notices if notice.code == "left-out"]

    @property
    def simulated(self) -> bool:
        return is_simulated(self.cohort.table)

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability above which the model predicts the positive one."""
        return threshold(self.outcome.decision_weights)

    def shareable(self, condition: str) -> str:
        """A --where condition, without a value that could be someone's ID."""
        return without_names(condition, self._categories)

    def anonymous(self, notice: Notice) -> Notice:
        """A notice with any condition of it `shareable`."""
        return anonymous(notice, self._categories)

    @cached_property
    def _categories(self) -> list[str]:
        return categories(self.cohort.metadata, self.design.groups)

    @cached_property
    def subjects(self) -> np.ndarray:
        """The name of each sample's subject."""
        return self._names(self.design.subject_codes, self.design.subject_column)

    @cached_property
    def groups(self) -> np.ndarray:
        """The name of the subject or larger group that each sample was kept with."""
        return self._names(self.design.groups, next(reversed(self.design.columns), None))

    def _names(self, codes: np.ndarray, column: str | None) -> np.ndarray:
        """Each group's value in the column. Its first sample's ID stands in for one that is missing or not its own."""
        names = pd.Series(self.cohort.table.samples, dtype=object).groupby(codes).first()
        if column:
            given = self.cohort.metadata[column].groupby(codes).first()
            names = given.where(given.notna() & ~given.duplicated(keep=False), names)
        return names.to_numpy(object)[codes]

    @cached_property
    def ordination(self) -> Ordination:
        """The samples' principal coordinates, which two figures share."""
        return ordinate(self.cohort.table)

    @cached_property
    def associations(self) -> Associations:
        """Each taxon's differential abundance. No model is involved, so it is worked out only when asked for."""
        return associations(self.cohort, self.design, self.covariates)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossValidation(Evaluation):
    """Methods that were fitted and tested on a plan's splits. `resumed` counts the fits of an earlier run."""

    plan: Plan
    resumed: int = 0
    for_new_studies: bool = False

    @property
    def validation(self) -> str:
        return self.plan.description

    @property
    def split_names(self) -> list[str]:
        return [split.name for split in self.plan.splits]

    @property
    def notes(self) -> list[Notice]:
        return super().notes + [Notice("resumed", fits=self.resumed)] * bool(self.resumed)

    @property
    def basis(self) -> str | None:
        if self.design.studies is None:
            return None
        held_out = self.outcome.held_out
        if not self.cohort.target.classes or self.outcome.performance.pooled:
            return "Every score pools the samples of all studies, so a large study counts for more."
        studies = self.design.studies[held_out.rows]
        if cells_of(held_out.split, studies)[1].max() > held_out.split.max():
            return (
                "The AUC is a mean over splits, each pooling its studies. The other scores pool all samples."
            )
        return (
            "The AUC is the mean of the studies' own, and the other scores pool the samples of all studies."
        )

    def predictions(self, outcome: Outcome) -> pd.DataFrame:
        """What predictions.tsv holds."""
        held_out, target, tables = outcome.held_out, self.cohort.target, self.cohort.tables
        columns = {
            "sample_id": np.array(tables.samples, object)[held_out.rows],
            "split": np.array(self.split_names, object)[held_out.split],
            "true": target.decode(held_out.truth),
        }
        frame = pd.DataFrame(columns | target.columns(held_out.probabilities, held_out.predictions))
        frame["subject"] = self.groups[held_out.rows]
        if len(tables) > 1:
            frame["lacks"] = tables.lacking(tables.present())[held_out.rows]
        return frame.assign(
            **{name: own for check in outcome.checks for name, own in check.predictions().items()}
        )
