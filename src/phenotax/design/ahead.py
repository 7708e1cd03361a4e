"""Giving each sample the label of its subject's later sample, as --ahead asks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.metadata import column
from phenotax.data.times import Times, read_times
from phenotax.design.roles import Design
from phenotax.errors import InputError, counted, some
from phenotax.notices.notice import left_out


def times_of(cohort: Cohort, design: Design, options: Mapping[str, Any]) -> Times | None:
    """The samples' times, if --time names a column."""
    if options.get("time") is None:
        return None
    return read_times(
        cohort.metadata[column(cohort.metadata, options["time"], "--time")], design.subject_codes
    )


def later_labels(cohort: Cohort, design: Design, options: Mapping[str, Any], steps: int) -> pd.Series:
    """Each sample's label so many times later, as text with None for none. The series is named as a new column."""
    if not (times := times_of(cohort, design, options)):
        raise InputError(
            "--ahead needs --time COLUMN, to tell which of a subject's samples is the later one."
        )
    if not design.columns and design.source != "stems":
        raise InputError(
            "--ahead needs to know whose each sample is, but no column of subjects was found among"
            f" {some(cohort.metadata.columns, 30)}. Name one with --subject."
        )
    target = cohort.target
    visits = pd.Series(cohort.y).groupby([design.subject_codes, times.values])
    if target.classes and (is_mixed := (visits.transform("nunique") > 1).to_numpy()).any():
        raise InputError(
            f"Samples of one subject at one {times.column!r} differ in {target.label!r}, so there is no one label to"
            f" predict: {some(cohort.metadata.index[is_mixed])}. Keep one kind of sample with --where, or if they are"
            " several subjects, name their column with --subject."
        )
    later = visits.mean().groupby(level=0).shift(-steps)
    y = later.reindex(pd.MultiIndex.from_arrays([design.subject_codes, times.values])).to_numpy()
    if not (known := ~np.isnan(y)).any():
        most = counted(int(later.groupby(level=0).size().max()), "time")
        raise InputError(
            f"--ahead {steps} finds no later sample: no subject has over {most} in {times.column!r}."
        )
    text = np.full(len(y), None, object)
    text[known] = list(map(str, target.decode(y[known].astype(cohort.y.dtype))))
    name = f"next {target.label}" if steps == 1 else f"{target.label} {steps} samples later"
    return pd.Series(text, cohort.metadata.index, object, name)


def with_later_labels(cohort: Cohort, later: pd.Series) -> tuple[Cohort, np.ndarray]:
    """The samples that have a later label, with that as their label, and their positions."""
    target, present = replace(cohort.target, label=str(later.name)), cohort.target.label
    y, known = target.encode(later)
    cohort = replace(
        cohort,
        metadata=cohort.metadata.assign(**{target.label: later}),
        target=target,
        y=y,
        present=present,
        categorical=cohort.categorical | {present} if target.classes else cohort.categorical,
        notices=cohort.notices + left_out("no-later", later.index[~known]),
    )
    return cohort.take(rows := np.flatnonzero(known)), rows
