"""Splits that the user supplies, in the form of splits.tsv."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phenotax.cohort import Cohort
from phenotax.errors import Finding, InputError, counted, some
from phenotax.evaluation.plan import ROLES, Plan, Split, check_training
from phenotax.evaluation.subjects import Design
from phenotax.files import StrPath

# Look-alikes are weaker evidence than a column, so a stray pair of them is not called a leak.
LEAK_BY_PROFILES = 0.1


def as_given(cohort: Cohort, design: Design, source: StrPath | pd.DataFrame) -> Plan:
    """Check the splits and report any leak, but change nothing."""
    roles, name, notes = _read_roles(source, cohort.table.samples)
    made = []
    for column, values in roles.items():
        train, test, validation = (np.flatnonzero(values == role) for role in ROLES)
        if not len(test):
            raise InputError(
                f"Split {column!r} of {name} tests no labelled sample. Mark some as 'test', or remove it."
            )
        made.append(Split(str(column), train, test, validation if len(validation) else None))
        check_training(cohort, made[-1], f"Correct {name}, or name the classes to keep with --classes.")
    findings = []
    if (leak := _shared(made, design.groups)) > (LEAK_BY_PROFILES if design.source == "profiles" else 0):
        whose = f"the same {design.subject_column!r}" if design.subject_column else "a look-alike profile"
        message = (
            f"In the given splits {max(leak, 0.01):.0%} of test samples have a training sample with {whose},"
            " so the scores may not hold for new subjects; leave out --splits to keep subjects whole."
        )
        findings.append(Finding("splits-leak", message))
    if design.studies is not None and _shared(made, design.studies):
        message = (
            f"The given splits train and test on the same values of {design.study_column!r}, so the scores"
            " may not hold for a new study; leave out --splits to hold out each study in turn."
        )
        findings.append(Finding("splits-mix-studies", message))
    return Plan(tuple(made), f"{counted(len(made), 'given split')}", tuple(notes), tuple(findings))


def _shared(splits: list[Split], groups: np.ndarray) -> float:
    """The share of test samples whose group also has a sample that is not tested in that split."""
    seen = [
        split.train if split.validation is None else np.append(split.train, split.validation)
        for split in splits
    ]
    shared = [np.isin(groups[split.test], groups[rows]) for split, rows in zip(splits, seen, strict=True)]
    return float(np.concatenate(shared).mean())


def _read_roles(
    source: StrPath | pd.DataFrame, samples: Sequence[str]
) -> tuple[pd.DataFrame, str, list[str]]:
    """The roles of these samples in order, blank where unused; the source's name; and notes."""
    if isinstance(source, pd.DataFrame):
        name = "the splits"
        frame = source.set_index("sample_id") if "sample_id" in source.columns else source
    else:
        name = str(source)
        try:
            frame = pd.read_csv(source, sep="\t", dtype=str, keep_default_na=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Can't read the splits in {name}: {error}") from error
        frame = frame.set_index(frame.columns[0])
    frame = frame.set_axis(frame.index.astype(str))
    if frame.columns.empty:
        raise InputError(
            f"{name} has no splits. After the sample IDs, give one column a split, of train or test."
        )
    if frame.index.has_duplicates:
        raise InputError(
            f"{name} lists {some(frame.index[frame.index.duplicated()].unique())} more than once."
        )
    roles = frame.astype(object).fillna("").map(lambda cell: str(cell).strip().lower())
    for row, column in np.argwhere(~roles.isin([*ROLES, ""]).to_numpy())[:1]:
        raise InputError(
            f"{name} has {some([frame.iat[row, column]])} for sample {frame.index[row]!r} in split"
            f" {frame.columns[column]!r}. Write train, test or validation, or leave the cell blank."
        )
    absent = [sample for sample in samples if sample not in roles.index]
    if len(absent) == len(samples):
        raise InputError(
            f"{name} and the table have no sample in common: it has {some(roles.index)}, and the table"
            f" {some(samples)}."
        )
    notes = (
        [f"No split uses {counted(len(absent), 'sample')} absent from {name}: {some(absent)}."]
        if absent
        else []
    )
    return roles.reindex(list(samples), fill_value=""), name, notes
