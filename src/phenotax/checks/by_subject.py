"""The score when each subject's samples are averaged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from phenotax.design.groups import cells_of
from phenotax.report.focus import Focus
from phenotax.report.pieces import Line, Listing, cell
from phenotax.report.wording import shown
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess, by_subject
from phenotax.scoring.scores import TITLES, Scores


@dataclass(frozen=True, eq=False)
class BySubject(Check):
    """It applies if some subject has several samples with one label.

    Attributes:
        once: One prediction for each subject and label.
        samples: How many tested samples each of those stands for.
    """

    OUTPUTS = ("subjects.tsv",)

    once: HeldOut
    samples: np.ndarray
    scores: Scores

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        held_out, groups = tested.held_out, tested.design.subject_codes
        if not tested.fits or not tested.design.repeated:
            return None
        once = by_subject(held_out, groups, tested.decision_weights)
        if len(once.rows) == held_out.samples:
            return None
        cells = cells_of(groups, np.unique(tested.cohort.y, return_inverse=True)[1])[1]
        samples = np.bincount(cells[np.unique(held_out.rows)])[cells[once.rows]]
        in_each_split = by_subject(held_out, groups, tested.decision_weights, each_split=True)
        scores = assess(in_each_split, tested.design.groups, tested.seed).overall
        return cls(once, samples, replace(scores, subjects=len(np.unique(groups[held_out.rows]))))

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        return {"by_subject": self.scores.to_dict() | {"subjects": self.scores.subjects}}

    def frames(self, evaluation: Evaluation) -> dict[str, pd.DataFrame]:
        once, target = self.once, self.once.target
        columns = {
            "subject": evaluation.subjects[once.rows],
            "samples": self.samples,
            "true": target.decode(once.truth),
        }
        return {"subjects": pd.DataFrame(columns | target.columns(once.probabilities, once.predictions))}

    def lines(self, focus: Focus) -> Iterator[Line]:
        score = self.scores[focus.cohort.target.headline]
        if shown(score) != shown(focus.lead[score.metric]):
            yield f"With each {_unit(focus)}'s samples averaged, {score.title} is {score}."

    def listings(self, focus: Focus) -> Iterator[Listing]:
        metrics = focus.cohort.target.key_metrics
        rows = [[TITLES[metric], cell(self.scores[metric]), cell(focus.lead[metric])] for metric in metrics]
        head = ["Score", f"By {_unit(focus)}", "By sample"]
        yield Listing("performance", f"With each {_unit(focus)}'s samples averaged", head, rows, open=True)


def _unit(focus: Focus) -> str:
    """Where no column names individuals, what was averaged may be a cage."""
    design = focus.evaluation.design
    return "subject" if design.individuals is not None else design.unit
