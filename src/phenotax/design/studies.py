"""Studies that the user didn't name: columns that behave like them, and sheets of their own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from phenotax.data.cohort import FILE, Cohort
from phenotax.data.namesakes import same_people
from phenotax.design.association import FALSE_ALARMS, association, indicators
from phenotax.design.groups import are_small, can_hold_out, can_split, groups_per_class, nesting
from phenotax.design.subjects import Evidence
from phenotax.notices.notice import Notice

# Batches' profiles are at least this alike, where those of one sex or age are usually far less so. From the second
# figure, a model of mixed batches may do worse on a new one.
BATCH_ICC, CLEAR_ICC = 0.015, 0.03
# The share of the label's variance that batches must explain before mixing them inflates a score by much.
CONFOUNDED = 0.02
MIN_HELD_OUT = 3
# Subjects who span batches leave training when one is held out, so most must lie within one.
NESTED = 0.9
# The share of a study's subject IDs from which another study may simply have numbered its subjects the same way.
REUSED = 0.1


def is_batch(evidence: Evidence, tried: int) -> bool:
    """Whether a column has a few large levels whose profiles differ."""
    column, icc = evidence.column, evidence.icc
    return (
        icc.p < FALSE_ALARMS / tried and icc.share >= BATCH_ICC and not are_small(column.codes[column.known])
    )


def choose_study(
    batches: Sequence[Evidence], cohort: Cohort, subjects: np.ndarray
) -> tuple[str | None, bool, tuple[Notice, ...]]:
    """The column that most resembles studies, if any; whether to hold it out unasked; and a finding on it.

    Batches are held out only when the label differs between them, since a model can then score by recognising them.
    """
    usable = [
        e
        for e in batches
        if nesting(subjects, e.column.codes + 1) >= NESTED and can_hold_out(cohort, e.column.codes + 1)
    ]
    usable.sort(key=lambda evidence: -evidence.icc.share)
    for column in (evidence.column for evidence in usable if len(evidence.column.levels) >= MIN_HELD_OUT):
        explained, p = association(indicators(column.codes + 1), cohort.target.matrix(cohort.y), subjects)
        if explained >= CONFOUNDED and p < FALSE_ALARMS:
            found = Notice(
                "study-confounded", label=cohort.target.label, column=column.name, levels=len(column.levels)
            )
            return column.name, True, (found,)
    if not usable or usable[0].icc.share < CLEAR_ICC:
        return None, False, ()
    column = usable[0].column
    return column.name, False, (Notice("study-column", column=column.name, levels=len(column.levels)),)


def sheets_as_studies(cohort: Cohort) -> tuple[str, bool, tuple[Notice, ...]] | None:
    """What `choose_study` gives, if the studies came in sheets of their own."""
    if cohort.study_column is None or cohort.metadata[cohort.study_column].nunique() < 2:
        return None
    studies = pd.factorize(cohort.metadata[cohort.study_column], use_na_sentinel=False)[0]
    if can_split(cohort, studies):
        return cohort.study_column, True, ()
    lone = cohort.target.decode(np.flatnonzero(groups_per_class(cohort, studies) < 2))
    return cohort.study_column, False, (Notice("studies-mixed", classes=list(lone)),)


def without_namesakes(cohort: Cohort, subject: str) -> tuple[Cohort, tuple[Notice, ...]]:
    """Tell apart the subjects that different sheets gave one ID, with a note if there are any.

    A few IDs in common stay together whatever their profiles, which is safe and costs little.
    """
    ids, sheets = cohort.metadata[subject].to_numpy(), cohort.metadata[FILE].to_numpy()
    known = pd.notna(ids)
    reused, same = set(), set()
    for one, other in combinations(
        (np.flatnonzero(known & (sheets == name)) for name in np.unique(sheets)), 2
    ):
        common = set(ids[one]) & set(ids[other])
        if common and len(common) >= REUSED * min(len(set(ids[one])), len(set(ids[other]))):
            reused |= common
            same |= same_people(cohort.table, ids, one, other)
    if not (reused := reused - same):
        return cohort, ()
    parted = [f"{sheet}:{name}" if name in reused else name for sheet, name in zip(sheets, ids, strict=True)]
    note = Notice("namesakes", count=len(reused), column=subject, example=min(reused))
    metadata = cohort.metadata.assign(**{subject: pd.Series(parted, cohort.metadata.index, object)})
    return replace(cohort, metadata=metadata), (note,)
