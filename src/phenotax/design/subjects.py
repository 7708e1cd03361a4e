"""Which samples share a source, such as a person or a cage, and so must not be split apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.folds import merge_groups
from phenotax.design.association import FALSE_ALARMS, association, indicators
from phenotax.design.columns import Column, chance_of_purity, gives_label_away
from phenotax.design.groups import are_small, can_hold_out, can_split, cells_of, codes_of, groups_per_class
from phenotax.design.likeness import Icc, Space
from phenotax.design.quick import quick_error

# A column whose levels hold one label each is already suspect, so this much evidence of likeness will do.
SUSPECT = 0.05
# Profiles of one source are at least this alike. Those of one sex or age are far less so.
SOURCE_ICC = 0.1
# With this many distinct numbers, a smooth trend such as age's is taken out before levels are compared.
TREND_LEVELS = 10
# A column tracks the label if such a trend explains this share of it.
TRACKED = 0.5
# The stem of a sample ID: before its last or first separator, or before a suffix such as 'b' or 'T2'.
STEMS = (r"^(.+)[-_. :]", r"^([^-_. :]+)[-_. :]", r"^(.*\d)[A-Za-z]+\d*$")
# It only ever settles a tie, such as whether five large groups of alike samples are people or body sites.
_SUBJECT_NAME = re.compile(
    r"subject|patient|participant|individual|donor|volunteer|animal|mouse|cage", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the label and the profiles say of a column.

    Attributes:
        purity: The chance that its levels would hold one label each; 1 if they don't, or a trend explains it.
        crossing: If it only crosses the label with another column, as 'day 7, treated' does, that column.
    """

    column: Column
    icc: Icc
    purity: float
    crossing: str | None = None

    @property
    def is_pure(self) -> bool:
        return self.purity < SUSPECT

    @property
    def is_named(self) -> bool:
        return bool(_SUBJECT_NAME.search(self.column.name))


def weigh(
    column: Column, cohort: Cohort, space: Space, subjects: np.ndarray, others: Sequence[Column] = ()
) -> Evidence:
    """The evidence on a column, counting each subject once."""
    purity = chance_of_purity(column.groups, cohort.y, subjects)
    crossed = (
        next((other for other in others if _crosses(column, other, cohort)), None)
        if purity < SUSPECT
        else None
    )
    beyond = None if crossed is None else indicators(crossed.codes)
    if beyond is None and column.numbers is not None and len(column.levels) >= TREND_LEVELS:
        beyond = column.inputs()
    icc = space.icc(column.codes, subjects, beyond)
    if purity < SUSPECT and icc.p >= FALSE_ALARMS and _tracks_label(column, cohort, subjects):
        purity = 1.0
    return Evidence(column, icc, purity, crossed.name if crossed else None)


def _tracks_label(column: Column, cohort: Cohort, subjects: np.ndarray) -> bool:
    """Whether it is an amount that the classes differ in, as age is if the cases are all old.

    Equal amounts then have one label, without having been dealt it as a group. Cages may be numbered class by class
    too, but their sizes are even, while the subjects beyond the first at an amount vary as a Poisson count or more.
    """
    if column.numbers is None or len(column.levels) < TREND_LEVELS or not cohort.target.classes:
        return False
    rows = np.flatnonzero(column.known)
    rows = rows[cells_of(column.codes[rows], subjects[rows])[0]]
    sizes = np.unique(column.codes[rows], return_counts=True)[1]
    trend, _ = association(column.inputs()[rows], cohort.target.matrix(cohort.y[rows]), subjects[rows])
    return bool(trend > TRACKED and sizes.var() > (sizes.mean() - 1) / 2)


def subject_columns(
    cohort: Cohort, space: Space, columns: Sequence[Column]
) -> tuple[list[Evidence], np.ndarray]:
    """The column that behaves most like a subject, then any that groups its subjects, and the groups of them all."""
    groups, chosen = np.arange(len(cohort.y)), list[Evidence]()
    waiting = [c for c in columns if 1 < len(c.levels) < c.known.sum() and not restates_a_number(c, cohort)]
    while waiting:
        weighed = (weigh(column, cohort, space, groups, columns) for column in waiting)
        found = [evidence for evidence in weighed if _is_source(evidence, cohort, len(columns))]
        if not found:
            break
        chosen.append(_best(found, cohort, space))
        groups = merge_groups(groups, chosen[-1].column.groups)
        waiting = [e.column for e in found if e is not chosen[-1] and _widens(e.column, groups, cohort)]
    return chosen, groups


def id_stems(cohort: Cohort, space: Space) -> np.ndarray | None:
    """Groups of sample IDs with one stem, if they are small and the profiles bear them out."""
    ids, alone = pd.Series(cohort.table.samples), np.arange(len(cohort.y))
    found = (ids.str.extract(pattern, expand=False).dropna() for pattern in STEMS)
    # IDs with no stem stand alone, and many of those must not make a few studies' prefixes seem small groups.
    stems = (codes_of(stem.reindex(ids.index)) for stem in found if len(stem) and are_small(codes_of(stem)))
    weighed = ((codes, space.icc(codes, alone)) for codes in stems if 0 < codes.max() < len(codes) - 1)
    borne_out = [codes for codes, icc in weighed if _is_alike(icc, len(STEMS))]
    return min(borne_out, key=np.max, default=None)


def _is_alike(icc: Icc, tried: int) -> bool:
    return icc.share >= SOURCE_ICC and icc.p < FALSE_ALARMS / tried


def _is_source(evidence: Evidence, cohort: Cohort, tried: int) -> bool:
    groups, alike = evidence.column.groups, _is_alike(evidence.icc, tried)
    small = are_small(groups[evidence.column.known])
    if not evidence.is_pure:
        return alike and (small or (evidence.is_named and can_split(cohort, groups)))
    if not can_hold_out(cohort, evidence.column.codes + 1):
        # One class may have a single subject among many that have several, which the splits will then refuse.
        return small and alike and np.median(groups_per_class(cohort, groups)) > 2
    # If each of many small groups has one label, it was probably assigned by group. Keeping them whole costs nothing.
    dealt = small and evidence.crossing is None and evidence.purity < FALSE_ALARMS / tried
    return dealt or evidence.icc.p < SUSPECT


def _best(found: list[Evidence], cohort: Cohort, space: Space) -> Evidence:
    """Only a column whose levels hold one label can leak it, so those come first, and then the most alike."""

    def standing(evidence: Evidence) -> tuple[bool, bool]:
        return evidence.is_pure, evidence.crossing is None

    best = max(found, key=lambda e: (standing(e), e.icc.share))
    peers = [evidence for evidence in found if standing(evidence) == standing(best)]
    # Of columns that cut across each other, as animals and days do, only one can be kept whole.
    across = [e for e in peers if not can_split(cohort, merge_groups(e.column.groups, best.column.groups))]
    if best.is_pure and (rivals := [e for e in across if e is not best and e.icc.p < SUSPECT]):
        best = max([best, *rivals], key=lambda e: (e.is_named, quick_error(cohort, space, e.column.groups)))
    same = [evidence for evidence in found if np.array_equal(evidence.column.groups, best.column.groups)]
    return min(same, key=lambda evidence: evidence.column.is_measured)


def _widens(column: Column, groups: np.ndarray, cohort: Cohort) -> bool:
    joined = merge_groups(groups, column.groups)
    return (
        joined.max() < groups.max() and 2 * joined.max() >= column.groups.max() and can_split(cohort, joined)
    )


def restates_a_number(column: Column, cohort: Cohort) -> bool:
    """Whether a numeric label is in the column too, which would make its levels hold one label each."""
    return not cohort.target.classes and gives_label_away(column, cohort)


def _crosses(column: Column, other: Column, cohort: Cohort) -> bool:
    """Whether each level of a column is one class at one level of the other."""
    if not 1 < len(other.levels) < len(column.levels) or not cohort.target.classes:
        return False
    cells = cells_of(other.codes + 1, cohort.y)[1]
    return cells.max() == column.groups.max() == cells_of(cells, column.groups)[1].max()
