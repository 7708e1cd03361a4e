"""Noticing studies or batches that the user didn't name."""

import shlex
from collections.abc import Sequence

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.design.association import FALSE_ALARMS, association, indicators
from phenotax.design.groups import are_small, can_hold_out, nesting
from phenotax.design.subjects import Evidence
from phenotax.errors import Finding

# Batches' profiles are at least this alike, where those of one sex or age are usually far less so. From the second
# figure, a model of mixed batches may do worse on a new one.
BATCH_LIKENESS, CLEAR_LIKENESS = 0.015, 0.03
# The share of the label's variance that batches must explain before mixing them inflates a score by much.
CONFOUNDED = 0.02
FEWEST_HELD_OUT = 3
# Subjects who span batches leave training when one is held out, so most must lie within one.
NESTED = 0.9


def is_batch(evidence: Evidence, tried: int) -> bool:
    """Whether a column has a few large levels whose profiles differ."""
    column, likeness = evidence.column, evidence.likeness
    return (
        likeness.p < FALSE_ALARMS / tried
        and likeness.share >= BATCH_LIKENESS
        and not are_small(column.codes[column.known])
    )


def choose_study(
    batches: Sequence[Evidence], cohort: Cohort, subjects: np.ndarray
) -> tuple[str | None, bool, tuple[Finding, ...]]:
    """The column that most resembles studies, if any; whether to hold it out unasked; and a finding on it.

    Batches are held out only when the label differs between them, since a model can then score by recognising them.
    """
    usable = [
        e
        for e in batches
        if nesting(subjects, e.column.codes + 1) >= NESTED and can_hold_out(cohort, e.column.codes + 1)
    ]
    usable.sort(key=lambda evidence: -evidence.likeness.share)
    for column in (evidence.column for evidence in usable if len(evidence.column.levels) >= FEWEST_HELD_OUT):
        explained, p = association(indicators(column.codes + 1), cohort.target.matrix(cohort.y), subjects)
        if explained >= CONFOUNDED and p < FALSE_ALARMS:
            message = (
                f"{cohort.target.label!r} differs between the {len(column.levels)} levels of column {column.name!r},"
                " and so do the profiles, so a model could score by recognising them. Each was held out in turn,"
                " and --study none undoes that."
            )
            return column.name, True, (Finding("study-confounded", message),)
    if not usable or usable[0].likeness.share < CLEAR_LIKENESS:
        return None, False, ()
    column = usable[0].column
    message = (
        f"Profiles differ between the {len(column.levels)} levels of column {column.name!r}. If those are studies or"
        " batches, a model trained on all of them may do worse on a new one:"
        f" pass --study {shlex.quote(column.name)} to test on each in turn."
    )
    return column.name, False, (Finding("study-column", message),)
