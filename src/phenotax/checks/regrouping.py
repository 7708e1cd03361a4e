"""The score of a quick model under other readings of the design, which shows how much the reading matters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.target import CHANCE
from phenotax.design.groups import can_split
from phenotax.design.likeness import Space
from phenotax.design.lookalikes import telling_table
from phenotax.design.quick import quick_predictions
from phenotax.design.roles import Design
from phenotax.notices.notice import Notice, findings_of, is_at_chance
from phenotax.report.focus import Focus
from phenotax.report.pieces import Line, Listing
from phenotax.report.wording import shorten, shown
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import point_scores
from phenotax.scoring.scores import TITLES, Score

# A score that falls by this much, when more samples are kept together, depended on splitting them.
FALL = 0.08
# With fewer groups, joining neighbours leaves so few that any score falls.
MIN_GROUPS = 20
MAX_COLUMNS = 3
NEAR = "with near neighbours kept together"


class Grouping(NamedTuple):
    """A way to group the samples. One that is stricter than the design's raises a `doubt` if the score falls."""

    how: str
    groups: np.ndarray
    doubt: Notice | None = None


@dataclass(frozen=True)
class Regrouping:
    """A way to group the samples, and the quick model's score with it."""

    how: str
    score: Score


@dataclass(frozen=True)
class Regroupings(Check):
    """The design's own grouping comes first. There are none if no other was worth trying."""

    ways: tuple[Regrouping, ...] = ()
    findings: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self:
        if not tested.fits:
            return cls()
        has_signal = not is_at_chance(tested.notices)
        ways, doubts = regroup(tested.cohort, tested.fits.experiment.space, tested.design, has_signal)
        # One finding is enough for a batch that is a confounder too, or gives the label away.
        found = [one.values for one in findings_of(tested.notices)]
        named = {name for values in found for name in values.get("columns", [values.get("column", "")])}
        return cls(ways, tuple(doubt for doubt in doubts[:1] if doubt.values.get("column") not in named))

    def notices(self) -> Sequence[Notice]:
        return self.findings

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        return {"regroupings": [{"how": way.how, "score": way.score.value} for way in self.ways]}

    def lines(self, focus: Focus) -> Iterator[Line]:
        values = [way.score.value or 0 for way in self.ways]
        if values and np.ptp(values) >= FALL and not focus.compares:
            own, *others = (f"{way.score.value or 0:.2f} {way.how}" for way in self.ways)
            yield f"As a check, a quick model's {self.ways[0].score.title} is {own}, and {', and '.join(others)}."

    def listings(self, focus: Focus) -> Iterator[Listing]:
        rows = [[f"{way.how[0].upper()}{way.how[1:]}", shown(way.score)] for way in self.ways]
        tables = focus.cohort.tables
        of_table = f" on “{shorten(telling_table(tables), 30)}”" if len(tables) > 1 else ""
        head = ["Validation", TITLES[focus.cohort.target.headline]]
        yield Listing(
            "checks", f"A quick model's score{of_table} with other groupings", head, rows, open=True
        )

    def methods(self, focus: Focus) -> list[str]:
        if not any(way.how == NEAR for way in self.ways):
            return []
        return [
            "To check for unrecorded groups, a ridge regression was validated again with near neighbours kept together."
        ]


def regroup(
    cohort: Cohort, space: Space, design: Design, has_signal: bool
) -> tuple[tuple[Regrouping, ...], tuple[Notice, ...]]:
    """Validate as the design does, with its groups mixed, and with more samples kept together."""
    used, others = _other_groupings(cohort, space, design, has_signal)
    others = [other for other in others if can_split(cohort, other.groups)]
    if not others or not can_split(cohort, used):
        return (), ()
    own = _score(cohort, space, used, design.groups)
    ways, findings = [Regrouping("as split here", own)], []
    # The quick model sees one of several tables, whose score may be at chance while the whole has a signal.
    floor = CHANCE[own.metric] if len(cohort.tables) > 1 else -np.inf
    for how, groups, doubt in others:
        score = _score(cohort, space, groups, design.groups if doubt else groups)
        ways.append(Regrouping(how, score))
        # A score at chance can't be inflated.
        if doubt and has_signal and (own.value or 0) - max(score.value or 0, floor) >= FALL:
            findings.append(doubt.having(before=own, after=score, how=how))
    return tuple(ways), tuple(findings)


def _other_groupings(
    cohort: Cohort, space: Space, design: Design, has_signal: bool
) -> tuple[np.ndarray, list[Grouping]]:
    """What the splits keep whole, and the groupings to set beside that."""
    if design.studies is not None:
        return design.studies, [Grouping(f"with {design.study_column!r} mixed", design.groups)]
    others = []
    if design.repeated and (design.columns or findings_of(design.notices)):
        mixed = repr(design.columns[-1]) if design.columns else "look-alikes"
        others.append(Grouping(f"with {mixed} mixed", np.arange(len(cohort.y))))
    for column in design.mixed[:MAX_COLUMNS]:
        key = "other-grouping" if column.has_small_groups else "other-grouping/batch"
        others.append(
            Grouping(f"with {column.name!r} kept whole", column.groups, Notice(key, column=column.name))
        )
    if has_signal and design.groups.max() + 1 >= MIN_GROUPS and space.points.size:
        others.append(Grouping(NEAR, space.neighbourhoods(design.groups), Notice("near-neighbours")))
    return design.groups, others


def _score(cohort: Cohort, space: Space, groups: np.ndarray, subjects: np.ndarray) -> Score:
    target = cohort.target
    rows, split, estimates = quick_predictions(cohort, space, groups, subjects)
    probabilities = target.from_matrix(estimates)
    predictions = target.predict(probabilities, np.ones(1))
    return point_scores(HeldOut(target, rows, split, cohort.y[rows], probabilities, predictions))[
        target.headline
    ]
