"""What a check is, and what it is given."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.design.roles import Design
from phenotax.learners.method import Method
from phenotax.notices.notice import Notice
from phenotax.run.experiment import Experiment
from phenotax.run.tasks import Fold, Task
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess
from phenotax.scoring.scores import Difference, Score
from phenotax.scoring.significance import paired_differences

if TYPE_CHECKING:
    from phenotax.report.focus import Focus
    from phenotax.report.pieces import Figure, Line, Listing
    from phenotax.run.outcome import Evaluation

Source = Literal["microbiome", "covariates", "both"]


@dataclass(frozen=True, eq=False)
class Fits:
    """One method's finished tasks.

    Attributes:
        scored: The tasks that gave its scores, one for each split.
        final: The fit on every sample, if one was asked for.
    """

    experiment: Experiment
    folds: Mapping[Task, Fold]
    scored: Sequence[Task]
    final: Fold | None

    @property
    def own(self) -> list[Fold]:
        return [self.folds[task] for task in self.scored]

    def held_out(self, tasks: Sequence[Task] = (), source: Source | None = None) -> HeldOut:
        """Some tasks' predictions, stacked: by default the scored tasks', from the model that is saved."""
        tasks = tasks or self.scored
        return self._stacked(tasks, [self.folds[task] for task in tasks], self.experiment.cohort.y, source)

    def shuffled(self, tasks: Sequence[Task]) -> Iterator[HeldOut]:
        """The same under each of the shuffles that these tasks share."""
        assert tasks[0].shuffles is not None
        for k, y in enumerate(tasks[0].shuffles):
            yield self._stacked(tasks, [self.folds[task].shuffled[k] for task in tasks], y, None)

    def _stacked(
        self, tasks: Sequence[Task], folds: Sequence[Fold], y: np.ndarray, source: Source | None
    ) -> HeldOut:
        target, tested = self.experiment.cohort.target, [task.split.test for task in tasks if task.split]
        source = source or ("both" if self.experiment.options["keep_covariates"] else "microbiome")
        rows, split = np.concatenate(tested), np.repeat(np.arange(len(tasks)), list(map(len, tested)))
        probabilities = np.concatenate([getattr(fold, source) for fold in folds])
        predictions = target.predict(
            probabilities, np.array([fold.decision_weights for fold in folds])[split]
        )
        return HeldOut(target, rows, split, y[rows], probabilities, predictions)

    def others(self) -> HeldOut | None:
        """What `Tested.others` holds."""
        if not (others := self.experiment.cohort.others):
            return None
        target, n, folds = self.experiment.cohort.target, len(others.y), self.own
        split, rows = np.divmod(np.arange(len(folds) * n), n)
        probabilities = np.concatenate([fold.others for fold in folds if fold.others is not None])
        predictions = target.predict(
            probabilities, np.array([fold.decision_weights for fold in folds])[split]
        )
        return HeldOut(target, rows, split, np.ones_like(rows), probabilities, predictions)

    def differences(self, a: HeldOut, b: HeldOut) -> tuple[Difference, ...]:
        """Each score of one set of predictions minus another's."""
        experiment = self.experiment
        return paired_differences(
            a, b, experiment.plan.splits, experiment.design.groups, experiment.options["seed"]
        )

    def gain(self, a: HeldOut, b: HeldOut) -> Difference | None:
        """That difference for the headline score."""
        return next((gap for gap in self.differences(a, b) if gap.metric == a.target.headline), None)


@dataclass(frozen=True, eq=False)
class Tested:
    """Predictions of samples that a model had not seen, from cross-validation or from an outside cohort.

    Attributes:
        decision_weights: Those of the model that was tested.
        notices: What has been found so far.
        fits: The fits behind the predictions. A saved model has none.
        others: Each split's predictions of all the cohort's `others`, as if they were cases.
        prior: The class shares under which a saved model's probabilities hold.
        gaps: For a saved model of a number, each prediction's gap from the usual one.
    """

    cohort: Cohort
    design: Design
    held_out: HeldOut
    decision_weights: np.ndarray
    options: Mapping[str, Any]
    notices: tuple[Notice, ...]
    fits: Fits | None = None
    others: HeldOut | None = None
    prior: np.ndarray | None = None
    gaps: np.ndarray | None = None

    @property
    def seed(self) -> int:
        return self.options.get("seed") or 0

    def headline(self, held_out: HeldOut) -> Score:
        """The AUC or R² of some predictions of this cohort, with its interval."""
        return assess(held_out, self.design.groups, self.seed).overall[held_out.target.headline]


class Check:
    """One question about a result: the fits that it needs, its answer, and how each output gives that.

    A subclass is a dataclass of its answer. It overrides `of` and whichever other methods it needs.
    """

    # Every file of its `frames`, and every name of its `figures`, so that an output folder can be checked beforehand.
    OUTPUTS: ClassVar[tuple[str, ...]] = ()
    FIGURES: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def tasks(cls, experiment: Experiment, method: Method) -> list[list[Task]]:
        """Further fits that it needs, in sets of its own choosing."""
        return []

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        """The answer, given its own finished `tasks`; None where the check doesn't apply."""
        raise NotImplementedError

    def notices(self) -> Sequence[Notice]:
        return ()

    def differences(self) -> Sequence[Difference | None]:
        """Its paired differences, so that the Methods can say how they were tested."""
        return ()

    def keys(self, evaluation: "Evaluation") -> dict[str, Any]:
        """What it adds to metrics.json."""
        return {}

    def frames(self, evaluation: "Evaluation") -> dict[str, pd.DataFrame]:
        """What it writes as .tsv files."""
        return {}

    def predictions(self) -> dict[str, np.ndarray]:
        """The columns that it adds to predictions.tsv."""
        return {}

    def lines(self, focus: "Focus") -> Iterator["Line"]:
        """What it prints in the terminal."""
        yield from ()

    def verdict(self, focus: "Focus") -> str:
        """A sentence to follow the report's headline."""
        return ""

    def introductions(self, focus: "Focus") -> dict[str, str]:
        """The opening paragraph of any section of the report that is its own."""
        return {}

    def listings(self, focus: "Focus") -> Iterator["Listing"]:
        """Its tables in the report."""
        yield from ()

    def figures(self, focus: "Focus") -> dict[str, "Figure"]:
        """Its figures in the report, by name."""
        return {}

    def methods(self, focus: "Focus") -> list[str]:
        """Its sentences in the Methods."""
        return []


def run_checks(
    tested: Tested, checks: Mapping[type[Check], list[list[Task]]]
) -> tuple[tuple[Check, ...], tuple[Notice, ...]]:
    """The checks that apply, and all the notices. Each check sees what those before it found."""
    answers = []
    for check, tasks in checks.items():
        if answer := check.of(tested, tasks):
            answers.append(answer)
            tested = replace(tested, notices=(*tested.notices, *answer.notices()))
    return tuple(answers), tested.notices
