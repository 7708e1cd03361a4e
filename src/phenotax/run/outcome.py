"""What a run leaves behind: all that its files, its report and the terminal's summary are made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.target import Metric, threshold
from phenotax.design.plan import Plan
from phenotax.design.subjects import Design
from phenotax.errors import Finding
from phenotax.learners.method import Method
from phenotax.run.tasks import Fold
from phenotax.scoring.confounders import Confounder
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.scores import Difference, Performance, Score, Scores
from phenotax.scoring.significance import PermutationTest
from phenotax.synthetic.marks import is_simulated


@dataclass(frozen=True)
class CovariateScores:
    """The headline score from each source, on the same splits. `saved` covariates are part of the model."""

    columns: tuple[str, ...]
    saved: bool
    microbiome: Score
    covariates: Score
    both: Score

    def by_source(self) -> dict[str, Score]:
        return {"microbiome": self.microbiome, "covariates": self.covariates, "both": self.both}


@dataclass(frozen=True)
class Transfer:
    """The headline score of a model that was trained on one study, in each of the design's studies."""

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
    """

    method: Method
    settings: Mapping[str, Any]
    held_out: HeldOut
    performance: Performance
    findings: tuple[Finding, ...]
    confounders: tuple[Confounder, ...]
    studies: tuple[Scores, ...]
    transfer: tuple[Transfer, ...]
    covariates: CovariateScores | None
    permutation: PermutationTest | None
    importance: pd.DataFrame | None
    history: pd.DataFrame
    trials: pd.DataFrame
    hidden: np.ndarray | None
    final: Fold | None
    differences: tuple[Difference, ...] = ()

    @property
    def name(self) -> str:
        return self.method.name

    def __getitem__(self, metric: Metric) -> Score:
        return self.performance.overall[metric]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A cohort, how it was split, and each method's outcome.

    Attributes:
        command: The command line that repeats the run, with files by name alone.
        versions: Each library's name and release.
        resumed: How many fits an earlier run had finished.
    """

    cohort: Cohort
    design: Design
    plan: Plan
    outcomes: tuple[Outcome, ...]
    seed: int
    command: str
    versions: tuple[tuple[str, str], ...]
    resumed: int = 0

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out on the way."""
        notes = [*self.cohort.table.notes, *self.cohort.notes, *self.design.notes, *self.plan.notes]
        if self.resumed:
            notes.append(f"Resumed from {self.resumed} fits of an earlier run.")
        return list(dict.fromkeys(notes))

    @property
    def simulated(self) -> bool:
        return is_simulated(self.cohort.table)

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability above which a model of every sample calls the positive one."""
        return threshold(self.cohort.target.call_weights(self.cohort.y))

    def predictions(self, outcome: Outcome) -> pd.DataFrame:
        """What predictions.tsv holds."""
        held_out, target = outcome.held_out, self.cohort.target
        columns = {
            "sample_id": np.array(self.cohort.table.samples, object)[held_out.rows],
            "split": np.array([split.name for split in self.plan.splits], object)[held_out.split],
            "true": target.decode(held_out.truth),
        }
        return pd.DataFrame(columns | target.columns(held_out.answers, held_out.calls))
