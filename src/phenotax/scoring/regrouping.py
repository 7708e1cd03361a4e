"""The score of a quick model under other readings of the design, which shows how much the reading matters."""

from dataclasses import dataclass

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.target import CHANCE, Classes
from phenotax.design.groups import can_split, cells_of
from phenotax.design.likeness import Space
from phenotax.design.quick import quick_predictions
from phenotax.design.roles import Design
from phenotax.errors import Finding
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import point_scores
from phenotax.scoring.scores import TITLES, Score

# A score that falls by this much, when more samples are kept together, depended on splitting them.
FALL = 0.08
FEWEST_SUBJECTS, MOST_COLUMNS = 12, 3
NEAR = "with near neighbours kept together"


@dataclass(frozen=True)
class Regrouping:
    """A way to group the samples, and the quick model's score with it."""

    how: str
    score: Score


def regroup(
    cohort: Cohort, space: Space, design: Design, has_signal: bool
) -> tuple[tuple[Regrouping, ...], tuple[Finding, ...]]:
    """Validate as the design does, with its groups mixed, and with more samples kept together.

    A score at chance can't be inflated, so without `has_signal` only the first two are tried.
    """
    used = design.groups if design.studies is None else design.studies
    milder = {}
    if design.studies is not None:
        milder[f"with {design.study_column!r} mixed"] = design.groups
    elif design.repeated and (design.subject_column or design.findings):
        mixed = repr(design.subject_column) if design.subject_column else "look-alikes"
        milder[f"with {mixed} mixed"] = np.arange(len(used))
    stricter = {}
    if has_signal:
        nested = [role.column for role in design.roles if role.name == "within classes"]
        # A column whose levels each lie in one study or subject is kept whole already.
        nested = [one for one in nested if len(cells_of(one.groups, used)[0]) > len(np.unique(one.groups))]
        stricter = {f"with {column.name!r} kept whole": column.groups for column in nested[:MOST_COLUMNS]}
        if design.studies is None and design.subjects >= FEWEST_SUBJECTS and space.points.size:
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
    floor = CHANCE[cohort.target.headline] if cohort.table.also else -np.inf
    fallen = [
        other
        for other in others
        if other.how in stricter and (own.score.value or 0) - max(other.score.value or 0, floor) >= FALL
    ]
    return (own, *others), tuple(_finding(own, other) for other in fallen)


def _score(cohort: Cohort, space: Space, groups: np.ndarray, subjects: np.ndarray) -> Score:
    rows, split, estimates = quick_predictions(cohort, space, groups, subjects)
    answers = estimates if isinstance(cohort.target, Classes) else estimates[:, 0]
    held_out = HeldOut(
        cohort.target, rows, split, cohort.y[rows], answers, cohort.target.call(answers, np.ones(1))
    )
    return point_scores(held_out)[cohort.target.headline]


def _finding(own: Regrouping, other: Regrouping) -> Finding:
    before, after = own.score, other.score
    fall = f"a quick model's {TITLES[before.metric]} falls from {before.value:.2f} to {after.value:.2f} {other.how}"
    if other.how == NEAR:
        message = (
            f"The score depends on samples that are very like a training sample: {fall}. Cage mates, relatives or"
            " repeats would do this, so if there are any, add a column that says which belong together."
        )
        return Finding("near-neighbours", message)
    return Finding(
        "other-grouping",
        f"The score depends on the grouping: {fall}. Pass that column as --subject to do so.",
    )
