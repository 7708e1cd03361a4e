"""Noticing a study or batch column that the user didn't name."""

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.design.association import association, indicators
from phenotax.design.columns import Neighbours, can_split, codes_of, kind_of, purity
from phenotax.errors import Finding

# Cohesion at which profiles differ between levels: a little for a batch by name, a lot for any other column.
BATCH_COHESION, UNNAMED_COHESION = 0.05, 0.25
# Share of the label's variance that studies must explain before mixing them inflates a score by much.
CONFOUNDED = 0.02
FEWEST_HELD_OUT = 3
# Subjects who span batches leave training when one is held out, so most must lie within one.
NESTED = 0.9


def notice_study(
    cohort: Cohort, columns: list[str], groups: np.ndarray, neighbours: Neighbours
) -> tuple[str | None, list[Finding]]:
    """The column to hold out by default, if any, and a finding on the one that most resembles a study.

    Studies or batches are held out unasked only when the label differs between them, since a model can
    then score by recognising the study.
    """
    noticed = []
    for name in columns:
        values, kind = cohort.metadata[name], kind_of(name)
        levels = values.nunique()
        if kind in ("subject", "method", "trait") or not 2 <= levels <= values.count() / 4:
            continue
        if kind == "other" and levels < FEWEST_HELD_OUT:
            continue
        codes = codes_of(values.fillna(""))
        if not can_split(cohort, codes):
            continue  # It can't be held out, and the check of confounders names it.
        if kind != "study":
            least = UNNAMED_COHESION if kind == "other" else BATCH_COHESION
            if neighbours.cohesion(codes, groups) < least:
                continue
        explained, p = association(indicators(codes), cohort.target.matrix(cohort.y), groups)
        if kind == "other" and explained > 0.8:
            continue  # It restates the label.
        confounded = explained >= CONFOUNDED and p < 0.01
        can_hold_out = levels >= FEWEST_HELD_OUT and purity(groups, codes) >= NESTED
        hold_out = kind in ("study", "batch") and confounded and can_hold_out
        noticed.append((not hold_out, ("study", "batch", "place", "other").index(kind), name, levels))
    if not noticed:
        return None, []
    mixed, _, name, levels = min(noticed)
    if mixed:
        message = (
            f"Column {name!r} looks like {levels} studies or batches, and a model trained on all of them may"
            f" do worse on a new one; pass --study {name} to test on each in turn."
        )
        return None, [Finding("study-column", message)]
    message = (
        f"{cohort.target.label!r} differs between the {levels} studies or batches in column {name!r}, so a model"
        f" could score by recognising them; the column was taken as --study {name}, and --study none undoes"
        " that."
    )
    return name, [Finding("study-confounded", message)]
