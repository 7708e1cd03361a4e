"""Whether the predictions are too sure, too timid, too high or too low."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from phenotax.report.focus import Focus
from phenotax.report.pieces import Listing, cell
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.calibration import calibration
from phenotax.scoring.intervals import Resampler
from phenotax.scoring.scores import Score


@dataclass(frozen=True)
class Calibration(Check):
    slope: Score
    intercept: Score

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        held_out = tested.held_out
        if (held_out.truth == held_out.truth[0]).all():
            return None
        return cls(*calibration(held_out, Resampler(tested.design.groups[held_out.rows], held_out.split)))

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        both = (self.slope, self.intercept)
        intervals = {score.metric: list(score.interval) for score in both if score.interval}
        return {"calibration": {score.metric: score.value for score in both} | {"intervals": intervals}}

    def listings(self, focus: Focus) -> Iterator[Listing]:
        rows = [
            ["Slope", cell(self.slope), "1. Under 1, predictions are too extreme; over 1, too timid"],
            ["Intercept", cell(self.intercept), "0. Under 0, they are too high; over 0, too low"],
        ]
        yield Listing(
            "performance", "Calibration in numbers", ["", "Value (95% interval)", "Ideal"], rows, prose=True
        )

    def methods(self, focus: Focus) -> list[str]:
        which = " of the likeliest class" if len(focus.classes) > 2 else ""
        fit = (
            f"logistic regression on the log-odds{which}"
            if focus.classes
            else "linear regression on the predictions"
        )
        return [
            f"Calibration's slope came from a {fit}, and its intercept from one with the slope fixed at 1"
            " (Van Calster et al. 2019). Their standard errors allow for repeated subjects."
        ]
