"""Which of three or more classes can be told apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np

from phenotax.report.focus import Focus
from phenotax.report.pieces import Line, Listing, cell
from phenotax.report.wording import shorten
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.performance import auc_between
from phenotax.scoring.scores import Score

MAX_CLASSES, MAX_PRINTED = 20, 3


@dataclass(frozen=True)
class Pairs(Check):
    """The AUC of each pair, in the order of the classes."""

    aucs: dict[tuple[str, str], Score]

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        classes, aucs = tested.cohort.target.classes, {}
        if not 2 < len(classes) <= MAX_CLASSES:
            return None
        for a, b in combinations(range(len(classes)), 2):
            own = tested.held_out.take(np.isin(tested.held_out.truth, (a, b)))
            odds = np.diff(np.log(own.probabilities[:, [a, b]].astype(float).clip(1e-300)))[:, 0]
            subjects = tested.design.groups[own.rows]
            aucs[classes[a], classes[b]] = auc_between(odds, own.truth == b, own.split, subjects, own.split)
        return cls(aucs)

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        rows = (
            {"classes": list(pair), "auc": auc.value, "interval": auc.to_dict()["interval"]}
            for pair, auc in self.aucs.items()
        )
        return {"pairs": list(rows)}

    def lines(self, focus: Focus) -> Iterator[Line]:
        if len(self.aucs) <= MAX_PRINTED:
            yield "AUC of each pair:"
            yield [[f"{b} against {a}", f"{auc}"] for (a, b), auc in self.aucs.items()]

    def listings(self, focus: Focus) -> Iterator[Listing]:
        rows = [
            [f"{shorten(b, 40)} against {shorten(a, 40)}", cell(auc)] for (a, b), auc in self.aucs.items()
        ]
        yield Listing(
            "performance", "Each pair of classes", ["Pair", "AUC (95% interval)"], rows, len(rows) <= 10
        )

    def methods(self, focus: Focus) -> list[str]:
        return [
            "For the AUC of a pair of classes, their samples were ranked by the ratio of those two probabilities."
        ]
