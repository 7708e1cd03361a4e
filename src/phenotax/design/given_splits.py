"""Splits that the user supplies, in the form of splits.tsv."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.metadata import align
from phenotax.design.plan import ROLES, Plan, Split, check_training
from phenotax.design.roles import Design
from phenotax.errors import InputError, counted, some
from phenotax.files import StrPath
from phenotax.io.sheets import read_metadata
from phenotax.notices.notice import Notice

# Look-alikes are weaker evidence than a column, so a stray pair of them is not called a leak.
LEAK_BY_PROFILES = 0.1


def as_given(cohort: Cohort, design: Design, source: StrPath | pd.DataFrame) -> Plan:
    """Check the splits and report any leak, but change nothing."""
    roles, name, notes = _read_roles(source, cohort.table.samples)
    made = []
    for column, values in roles.items():
        train, test, validation = (np.flatnonzero(values.to_numpy() == role) for role in ROLES)
        if not len(test):
            raise InputError(
                f"Split {column!r} of {name} tests no labelled sample. Mark some as 'test', or remove it."
            )
        made.append(Split(str(column), train, test, validation if len(validation) else None))
    plan = Plan(tuple(made), counted(len(made), "given split"))
    notices = [
        *notes,
        *check_training(cohort, made, f"Correct {name}, or name the classes to keep with --classes."),
    ]
    if (leak := plan.leak(design.groups)) > (
        0 if design.columns and not design.lookalikes else LEAK_BY_PROFILES
    ):
        whose = f"the same {design.columns[-1]!r}" if design.columns else "a look-alike profile"
        notices.append(Notice("splits-leak", share=max(leak, 0.01), whose=whose))
    if design.studies is not None and plan.leak(design.studies):
        notices.append(Notice("splits-mix-studies", column=design.study_column))
    return replace(plan, notices=tuple(notices))


def _read_roles(
    source: StrPath | pd.DataFrame, samples: Sequence[str]
) -> tuple[pd.DataFrame, str, tuple[Notice, ...]]:
    """The roles of these samples in order, blank where unused; the source's name; and notes."""
    if isinstance(source, pd.DataFrame):
        indexed = source.set_index("sample_id") if "sample_id" in source.columns else source
        sheet = replace(read_metadata(indexed), source="the splits")
    else:
        sheet = read_metadata(source)
    frame, notes = align(sheet, samples)
    if frame.columns.empty:
        raise InputError(
            f"{sheet.source} has no splits. After the IDs, give one column a split, of train or test."
        )
    codes, words = pd.factorize(frame.to_numpy().ravel())  # A blank gets -1, the last place.
    lowered = np.array([*map(str.lower, words), ""], object)[codes].reshape(frame.shape)
    roles = pd.DataFrame(lowered, frame.index, frame.columns, dtype=object)
    if len(unknown := np.argwhere(~roles.isin([*ROLES, ""]).to_numpy())):
        row, column = unknown[0]
        raise InputError(
            f"Sample {frame.index[row]!r} is marked {some([frame.iat[row, column]])} in split"
            f" {frame.columns[column]!r} of {sheet.source}. Write train, test or validation, or leave it"
            " blank."
        )
    return roles.reindex(list(samples), fill_value=""), sheet.source, notes
