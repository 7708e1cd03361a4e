"""The score of a quick model under other readings of the design, which shows how much the reading matters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.target import CHANCE
from phenotax.design.groups import can_split, cells_of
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
MIN_SUBJECTS, MAX_COLUMNS = 12, 3
NEAR = "with near neighbours kept together"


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
        return cls(
            *regroup(
                tested.cohort, tested.fits.experiment.space, tested.design, not is_at_chance(tested.notices)
            )
        )

    def notices(self) -> Sequence[Notice]:
        return self.findings

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        return {"regroupings": [{"how": way.how, "score": way.score.value} for way in self.ways]}

    def lines(self, focus: Focus) -> Iterator[Line]:
        if self.ways and not focus.compares:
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
    """Validate as the design does, with its groups mixed, and with more samples kept together.

    A score at chance can't be inflated, so without `has_signal` only the first two are tried.
    """
    used = design.groups if design.studies is None else design.studies
    milder = {}
    if design.studies is not None:
        milder[f"with {design.study_column!r} mixed"] = design.groups
    elif design.repeated and (design.subject_column or findings_of(design.notices)):
        mixed = repr(design.subject_column) if design.subject_column else "look-alikes"
        milder[f"with {mixed} mixed"] = np.arange(len(used))
    stricter = {}
    if has_signal:
        nested = [role.column for role in design.roles if role.name == "within classes"]
        # A column whose levels each lie in one study or subject is kept whole already.
        nested = [one for one in nested if len(cells_of(one.groups, used)[0]) > len(np.unique(one.groups))]
        stricter = {f"with {column.name!r} kept whole": column.groups for column in nested[:MAX_COLUMNS]}
        if design.studies is None and design.subjects >= MIN_SUBJECTS and space.points.size:
            stricter[NEAR] = space.neighbourhoods(design.groups)
    ways = {how: groups for how, groups in (milder | stricter).items() if can_split(cohort, groups)}
    if not ways or not can_split(cohort, used):
        return (), ()
    own = Regrouping("as split here", _score(cohort, space, used, design.groups))
    others = [
        Regrouping(how, _score(cohort, space, groups, design.groups if how in stricter else groups))
        for how, groups in ways.items()
    ]
    # The quick model sees one of several tables, whose score may be at chance while the whole has a signal.
    floor = CHANCE[cohort.target.headline] if len(cohort.tables) > 1 else -np.inf
    fallen = [
        other
        for other in others
        if other.how in stricter and (own.score.value or 0) - max(other.score.value or 0, floor) >= FALL
    ]
    return (own, *others), tuple(_finding(own, other) for other in fallen)


def _score(cohort: Cohort, space: Space, groups: np.ndarray, subjects: np.ndarray) -> Score:
    rows, split, estimates = quick_predictions(cohort, space, groups, subjects)
    probabilities = cohort.target.from_matrix(estimates)
    held_out = HeldOut(
        cohort.target,
        rows,
        split,
        cohort.y[rows],
        probabilities,
        cohort.target.predict(probabilities, np.ones(1)),
    )
    return point_scores(held_out)[cohort.target.headline]


def _finding(own: Regrouping, other: Regrouping) -> Notice:
    key = "near-neighbours" if other.how == NEAR else "other-grouping"
    return Notice(key, before=own.score, after=other.score, how=other.how)
