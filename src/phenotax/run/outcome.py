"""What a run leaves behind: all that its files, its report and the terminal's summary are made from."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.beside import lacking
from phenotax.data.cohort import Cohort
from phenotax.data.target import Metric, Number, threshold
from phenotax.design.groups import cells_of
from phenotax.design.plan import Plan
from phenotax.design.roles import Design, Role
from phenotax.errors import Finding
from phenotax.learners.method import Method
from phenotax.run.curves import Curve
from phenotax.run.provenance import without_folders
from phenotax.run.tasks import Fold
from phenotax.scoring.associations import Associations, associations
from phenotax.scoring.confounders import Confounder
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.ordination import Ordination, ordinate
from phenotax.scoring.performance import SubjectCalls
from phenotax.scoring.regrouping import Regrouping
from phenotax.scoring.scores import TITLES, Difference, Performance, Score, Scores
from phenotax.scoring.significance import PermutationTest
from phenotax.synthetic.marks import is_simulated


@dataclass(frozen=True)
class CovariateScores:
    """The headline score from each source, on the same splits.

    Attributes:
        saved: Whether the covariates are part of the model.
        added: The score of both together minus that of the covariates alone.
    """

    columns: tuple[str, ...]
    saved: bool
    microbiome: Score
    covariates: Score
    both: Score
    added: Difference | None

    def by_source(self) -> dict[str, Score]:
        return {"microbiome": self.microbiome, "covariates": self.covariates, "both": self.both}


@dataclass(frozen=True)
class TableScore:
    """One of several tables by itself, on the same splits and on the samples that have it.

    Attributes:
        gain: The headline score of all the tables together minus this one's, on those samples.
        weight: Its mean share of the weights, for a model that weighs the tables.
    """

    name: str
    score: Score
    gain: Difference | None
    weight: float | None


@dataclass(frozen=True)
class Transfer:
    """The headline score of a model that was trained on one study, in each of the design's studies.

    Its score in its own study is cross-validated.
    """

    trained_on: str
    scores: tuple[float | None, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """One method's performance on held-out samples.

    Attributes:
        settings: Those that its final fit used, or else its first.
        differences: Its scores minus the first method's, in a comparison.
        importance: What importance.tsv holds; None without a report.
        history: For a network, `split`, `epoch`, `loss`, `accuracy` and any validation curves; else empty.
        trials: For a search, `split`, `trial`, `score`, `chosen` and each trial's settings; else empty.
        hidden: For a network, the first split's test samples in its last hidden layer.
        final: The fit on every sample, if one was asked for.
        call_weights: The final model's, or else those that one would have. `specificity` is what they were set for.
        chosen: For a panel, each split's taxa, as positions in the table.
    """

    method: Method
    settings: Mapping[str, Any]
    held_out: HeldOut
    performance: Performance
    findings: tuple[Finding, ...]
    confounders: tuple[Confounder, ...] = ()
    regroupings: tuple[Regrouping, ...] = ()
    studies: tuple[Scores, ...] = ()
    transfer: tuple[Transfer, ...] = ()
    covariates: CovariateScores | None = None
    tables: tuple[TableScore, ...] = ()
    permutation: PermutationTest | None = None
    importance: pd.DataFrame | None = None
    history: pd.DataFrame = field(default_factory=pd.DataFrame)
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)
    hidden: np.ndarray | None = None
    final: Fold | None = None
    differences: tuple[Difference, ...] = ()
    call_weights: np.ndarray = field(default_factory=lambda: np.ones(0))
    specificity: float | None = None
    subjects: SubjectCalls | None = None
    learning_curve: Curve | None = None
    panel_curve: Curve | None = None
    chosen: tuple[np.ndarray, ...] = ()

    @property
    def name(self) -> str:
        return self.method.name

    @property
    def paired(self) -> list[Difference]:
        """Every paired difference that was worked out for it."""
        gains = [part.gain for part in (*self.tables, self.learning_curve, self.panel_curve) if part]
        gains.append(self.covariates.added if self.covariates else None)
        return [*self.differences, *filter(None, gains)]

    def __getitem__(self, metric: Metric) -> Score:
        return self.performance.overall[metric]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A cohort, how it was split, and each method's outcome.

    Attributes:
        command: The command line that repeats the run, with files by name alone.
        versions: Each library's name and release.
        folders: Where the inputs were, which notes must not give away, since results get shared.
        resumed: How many fits an earlier run had finished.
        options: Those that the run was given.
    """

    cohort: Cohort
    design: Design
    plan: Plan
    outcomes: tuple[Outcome, ...]
    seed: int
    command: str
    versions: tuple[tuple[str, str], ...]
    folders: tuple[str, ...] = ()
    resumed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out on the way."""
        read = (note for table in self.cohort.table.each for note in table.notes)
        notes = [*read, *self.cohort.notes, *self.design.notes, *self.plan.notes]
        if self.resumed:
            notes.append(f"Resumed from {self.resumed} fits of an earlier run.")
        if wanted := self.outcomes[0].specificity:
            controls = len(np.unique(self.design.groups[self.cohort.y == 0]))
            if wanted > controls / (controls + 1):
                notes.append(
                    f"With {controls:,} subjects in the negative class, no threshold can be set for a specificity above"
                    f" {controls / (controls + 1):.3f}, so expect that and not {wanted:g}."
                )
        return [without_folders(note, self.folders) for note in dict.fromkeys(notes)]

    @property
    def basis(self) -> str | None:
        """With several studies, whether the scores are a mean over them or pool their samples."""
        if self.design.studies is None:
            return None
        held_out = self.outcomes[0].held_out
        if isinstance(self.cohort.target, Number) or self.outcomes[0].performance.pooled:
            return "Every score pools the samples of all studies, so a large study counts for more."
        studies = self.design.studies[held_out.rows]
        if cells_of(held_out.split, studies)[1].max() > held_out.split.max():
            return (
                "The AUC is a mean over splits, each pooling its studies. The other scores pool all samples."
            )
        return (
            "The AUC is the mean of the studies' own, and the other scores pool the samples of all studies."
        )

    def roles(self, outcome: Outcome) -> list[Role]:
        """Each column's role, now that the scores show which ones rival the microbiome."""
        rivals = {column.name: column.score for column in outcome.confounders if column.within}
        roles = list(self.design.roles)
        for position, role in enumerate(roles):
            if role.name != "study" and (score := rivals.get(role.column.name)):
                why = f"It predicts the label alone, with {TITLES[score.metric]} {score.value:.2f}."
                override = "" if role.column.is_derived else f"--covariate {shlex.quote(role.column.name)}"
                roles[position] = Role(role.column, "confounder", why, override)
        return roles

    @property
    def simulated(self) -> bool:
        return is_simulated(self.cohort.table)

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability above which a model of every sample calls the positive one."""
        return threshold(self.outcomes[0].call_weights)

    def predictions(self, outcome: Outcome) -> pd.DataFrame:
        """What predictions.tsv holds."""
        held_out, target = outcome.held_out, self.cohort.target
        columns = {
            "sample_id": np.array(self.cohort.table.samples, object)[held_out.rows],
            "split": np.array([split.name for split in self.plan.splits], object)[held_out.split],
            "true": target.decode(held_out.truth),
        }
        frame = pd.DataFrame(columns | target.columns(held_out.answers, held_out.calls))
        frame = frame.assign(subject=self.subjects[held_out.rows])
        if (tables := self.cohort.table.each)[1:]:
            present = np.column_stack([table.present() for table in tables])
            frame["lacks"] = lacking([table.name for table in tables], present)[held_out.rows]
        return frame

    def subject_predictions(self, outcome: Outcome) -> pd.DataFrame | None:
        """What subjects.tsv holds."""
        if outcome.subjects is None:
            return None
        held_out, target = outcome.subjects.held_out, self.cohort.target
        cells = cells_of(self.design.groups, np.unique(self.cohort.y, return_inverse=True)[1])[1]
        columns = {
            "subject": self.subjects[held_out.rows],
            "samples": np.bincount(cells[np.unique(outcome.held_out.rows)])[cells[held_out.rows]],
            "true": target.decode(held_out.truth),
        }
        return pd.DataFrame(columns | target.columns(held_out.answers, held_out.calls))

    @cached_property
    def subjects(self) -> np.ndarray:
        """Each sample's subject, by its name in the subject column, or else by the ID of its first sample."""
        names = pd.Series(self.cohort.table.samples, dtype=object)
        if column := self.design.subject_column:
            given = (
                self.cohort.metadata[column]
                .reset_index(drop=True)
                .groupby(self.design.groups)
                .transform("first")
            )
            names = given.where(given.notna(), names)
        return names.groupby(self.design.groups).transform("first").to_numpy(object)

    @cached_property
    def ordination(self) -> Ordination:
        """The samples' principal coordinates, which two figures share."""
        return ordinate(self.cohort.table)

    @cached_property
    def associations(self) -> Associations:
        """Each taxon's differential abundance. No model is involved, so it is worked out only when asked for."""
        covariates = self.outcomes[0].covariates
        return associations(self.cohort, self.design, covariates.columns if covariates else ())
