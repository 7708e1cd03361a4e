"""The score of carrying the present label forward, which a prediction of a later label has to beat."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from phenotax.report.focus import Focus
from phenotax.report.pieces import Line, Listing, cell
from phenotax.report.wording import shorten, shown
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.scores import Difference, Score


@dataclass(frozen=True)
class CarriedForward(Check):
    """The present label is a covariate too, so that check shows what the microbiome `added` to it.

    Attributes:
        changes: How many samples have another label later.
    """

    score: Score
    changes: int
    added: Difference | None

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        cohort, held_out, fits = tested.cohort, tested.held_out, tested.fits
        if cohort.present is None:
            return None
        target, present = cohort.target, cohort.target.encode(cohort.metadata[cohort.present])[0]
        now = present[held_out.rows]
        carried = replace(held_out, probabilities=target.from_matrix(target.matrix(now)), predictions=now)
        added = fits.gain(fits.held_out(source="both"), fits.held_out(source="covariates")) if fits else None
        return cls(tested.headline(carried), int(np.count_nonzero(present != cohort.y)), added)

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        added = self.added and asdict(self.added)
        return {"ahead": {"carried": self.score.to_dict(), "changes": self.changes, "added": added}}

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield (
            f"Carrying the present label forward has {self.score.title} {self.score}. It changes after"
            f" {self.changes:,} of {len(focus.cohort.y):,} samples."
        )

    def verdict(self, focus: Focus) -> str:
        return f"Carrying the present label forward has an {self.score.title} of {shown(self.score)}."

    def listings(self, focus: Focus) -> Iterator[Listing]:
        rows = [["The model", cell(focus.lead[self.score.metric])], ["The present label", cell(self.score)]]
        head = ["Predicted by", self.score.title]
        yield Listing("performance", "Against carrying the present label forward", head, rows, open=True)

    def methods(self, focus: Focus) -> list[str]:
        time = shorten(focus.evaluation.options["time"], 60)
        return [
            f"Each sample was given the “{focus.cohort.present}” of its subject's later sample, in the order of"
            f" “{time}”. Its own label, carried forward unchanged, was scored for comparison."
        ]
