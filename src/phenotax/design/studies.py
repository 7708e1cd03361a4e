"""Studies and batches: which to hold out unasked, and which only to suggest. No label plays a part."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from phenotax.data.cohort import FILE, Cohort
from phenotax.data.namesakes import same_people
from phenotax.design.columns import SOURCES, Column
from phenotax.design.groups import lies_within
from phenotax.design.likeness import Space
from phenotax.notices.notice import Notice

UNKNOWN_STUDY = "unknown"
# Batches' profiles are at least this alike, where those of one sex or age are usually far less so.
BATCH_ICC = 0.015
MIN_STUDIES = 3
# The share of a study's subject IDs from which another study may simply have numbered its subjects the same way.
REUSED = 0.1


def find_batches(columns: Sequence[Column], space: Space, groups: np.ndarray) -> list[Column]:
    """The columns that could name batches, and whose values differ in their profiles. The clearest comes first."""
    iccs = {}
    for column in columns:
        is_coded = column.heading in ("id", "code", "other") and column.numbers is None and column.holds_codes
        could_be = is_coded or column.heading in (*SOURCES, "place")
        if could_be and len(column.levels) > 1 and lies_within(groups, column.codes + 1):
            iccs[column] = space.icc(column.codes, groups)
    return sorted((one for one in iccs if iccs[one].reaches(BATCH_ICC)), key=iccs.__getitem__, reverse=True)


def plain_study(batches: Sequence[Column]) -> str | None:
    """The batch whose heading says that it holds studies or centres."""
    named = (one for one in batches if one.heading == "study" and not one.has_small_groups)
    return next((one.name for one in named if len(one.levels) >= MIN_STUDIES), None)


def study_codes(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each sample's position among the sorted names of studies. Those with none form one more."""
    return pd.factorize(values.fillna(UNKNOWN_STUDY), sort=True)


def without_namesakes(cohort: Cohort, columns: Sequence[str]) -> tuple[Cohort, tuple[Notice, ...]]:
    """Tell apart the subjects that different sheets gave one ID, in the first of these columns that has any."""
    for column in columns if cohort.study_column else ():
        ids, sheets = cohort.metadata[column], cohort.metadata[FILE]
        if reused := _namesakes(cohort, ids.to_numpy(), sheets.to_numpy()):
            metadata = cohort.metadata.assign(**{column: ids.mask(ids.isin(reused), sheets + ":" + ids)})
            note = Notice("namesakes", count=len(reused), column=column, example=min(reused))
            return replace(cohort, metadata=metadata), (note,)
    return cohort, ()


def _namesakes(cohort: Cohort, ids: np.ndarray, sheets: np.ndarray) -> set[str]:
    """A few IDs in common stay together whatever their profiles, which is safe and costs little."""
    reused, same = set(), set()
    each = [np.flatnonzero(pd.notna(ids) & (sheets == name)) for name in np.unique(sheets)]
    for one, other in combinations(each, 2):
        common = set(ids[one]) & set(ids[other])
        if common and len(common) >= REUSED * min(len(set(ids[one])), len(set(ids[other]))):
            reused |= common
            same |= same_people(cohort.table, ids, one, other)
    return reused - same
