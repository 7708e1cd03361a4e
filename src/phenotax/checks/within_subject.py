"""The score among each subject's own samples, where the label changes within subjects."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from phenotax.data.folds import cross_count
from phenotax.data.matrices import sum_by
from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.design.groups import cells_of
from phenotax.report.focus import Focus
from phenotax.report.pieces import Line, Listing, cell
from phenotax.report.wording import shorten, shown, span
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.intervals import Resampler
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.ranking import Estimate, r_squared
from phenotax.scoring.scores import Score


@dataclass(frozen=True)
class WithinSubject(Check):
    """It rests on the `subjects` whose label changes. In so many of them, the predictions go the `right` way."""

    score: Score
    subjects: int
    right: int

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        held_out, design = tested.held_out, tested.design
        if not design.repeated or design.source == "profiles":  # Look-alikes are not known to be one subject.
            return None
        cells = cells_of(design.subject_codes[held_out.rows], held_out.split)[1]
        held_out = held_out.take(pd.Series(held_out.truth).groupby(cells).transform("nunique").to_numpy() > 1)
        subjects = np.unique(design.subject_codes[held_out.rows], return_inverse=True)[1]
        if (count := len(np.unique(subjects))) < MIN_SUBJECTS:
            return None
        cells = cells_of(subjects, held_out.split)[1]
        within = _auc_within if held_out.target.classes else _r2_within
        estimate = within(held_out, cells)
        departures = _centred(held_out.target.matrix(held_out.truth), cells)
        agreement = (departures * held_out.probabilities.reshape(departures.shape)).sum(axis=1)
        # As many independent comparisons as the subjects' samples can be paired off into.
        once = np.unique(held_out.rows, return_index=True)[1]
        labels = pd.Series(held_out.truth[once]).groupby(subjects[once])
        pairs = int((labels.size() - labels.value_counts().groupby(level=0).max()).sum())
        resampler = Resampler(design.groups[held_out.rows], held_out.split)
        error = resampler.error(estimate.influence)
        score = resampler.score(held_out.target.headline, estimate.value, error, pairs)
        return cls(
            score, count, int((np.bincount(subjects, agreement) > 1e-9 * np.abs(agreement).max()).sum())
        )

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        counts = {"subjects": self.subjects, "right": self.right}
        return {"within_subject": {"metric": self.score.metric} | self.score.to_dict() | counts}

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield f"Within subjects, {self.score.title} is {self.score}: {self._count(focus)}."

    def verdict(self, focus: Focus) -> str:
        return f"Within subjects, {self._count(focus)}."

    def listings(self, focus: Focus) -> Iterator[Listing]:
        rows = [[self.score.title, cell(self.score), cell(focus.lead[self.score.metric])]]
        title = f"Within the {self.subjects:,} subjects whose label changes"
        yield Listing("performance", title, ["Score", "Within subjects", "Over all samples"], rows, open=True)

    def methods(self, focus: Focus) -> list[str]:
        how = (
            "the AUC among each one's own samples, averaged over them"
            if focus.classes
            else "R² after each one's own mean was taken from both the labels and the predictions"
        )
        return [
            f"For the {self.subjects:,} subjects whose label changed, we also took {how}: {shown(self.score)}"
            f" ({span(self.score)})."
        ]

    def _count(self, focus: Focus) -> str:
        positive = focus.cohort.target.positive
        what = f"“{shorten(positive, 40)}” ranks higher" if positive else "the predictions follow the label"
        return f"{what} in {self.right:,} of {self.subjects:,}"


def _auc_within(held_out: HeldOut, cells: np.ndarray) -> Estimate:
    """The mean of the cells' own AUCs."""
    truth, each = held_out.truth, np.arange(len(cells))
    sizes, counts = np.bincount(cells), cross_count(cells, truth)
    ranks = pd.DataFrame(held_out.probabilities).groupby(cells).rank().to_numpy()[each, truth]
    # Mann and Whitney's statistic for each class against the rest, shared out among its predictions.
    own = counts[cells, truth]
    parts = (ranks - (own + 1) / 2) / (own * (sizes[cells] - own))
    aucs = np.bincount(cells, parts) / np.count_nonzero(counts, axis=1)
    influence = ((aucs - aucs.mean()) / sizes / len(aucs))[cells]
    return Estimate(float(aucs.mean()), influence)


def _r2_within(held_out: HeldOut, cells: np.ndarray) -> Estimate:
    return r_squared(*_centred(np.column_stack([held_out.truth, held_out.probabilities]), cells).T)


def _centred(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Each row's departure from the mean of its cell."""
    return values - (sum_by(cells, values) / np.bincount(cells)[:, None])[cells]
