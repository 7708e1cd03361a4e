"""Which samples belong together, as subjects and as studies, and so must not be split apart."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.sheet import column as find_column
from phenotax.data.target import Classes
from phenotax.design.columns import (
    Neighbours,
    can_split,
    codes_of,
    commonest,
    groups_per_class,
    kind_of,
    purity,
)
from phenotax.design.lookalikes import WIDESPREAD, embed, link_points
from phenotax.design.studies import notice_study
from phenotax.errors import Finding, InputError, counted
from phenotax.learners.folds import merge_groups
from phenotax.model.covariates import measurements

# Cohesion that makes a column a subject: little if it has many small levels, else much.
SOME_COHESION, CLEAR_COHESION = 0.15, 0.5
FEWEST_SUBJECTS = 4
# The stem of a sample ID: before its last or first separator, or before a suffix such as 'b' or 'T2'.
STEMS = (r"^(.+)[-_. :]", r"^([^-_. :]+)[-_. :]", r"^(.*\d)[A-Za-z]+\d*$")
OVERRULE = "Pass --subject COLUMN to group by a column of your choice, or --subject none to group nothing."
UNKNOWN_STUDY = "unknown"


@dataclass(frozen=True, eq=False)
class Design:
    """How a cohort's samples depend on each other.

    Attributes:
        groups: Each sample's subject, numbered from zero; all distinct when nothing repeats.
        source: The evidence for `groups`.
        subject_column: The column that gave them, if one did.
        studies: Each sample's position in `study_names`; None unless studies are to be held out.
        study_names: Sorted.
        study_column: The column that gave them.
        notes: What was grouped, why, and how to overrule it.
        findings: What a researcher should act on. `study_findings` are those that advise holding studies out.
    """

    groups: np.ndarray
    source: Literal["option", "column", "profiles", "none"] = "none"
    subject_column: str | None = None
    studies: np.ndarray | None = None
    study_names: tuple[str, ...] = ()
    study_column: str | None = None
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    study_findings: tuple[Finding, ...] = ()

    @property
    def subjects(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def repeated(self) -> bool:
        """Whether any subject has several samples."""
        return self.subjects < len(self.groups)


def find_design(cohort: Cohort, subject: str | None = None, study: str | None = None) -> Design:
    """Find subjects and studies. Each option names a column, or is 'none' to turn its search off."""
    subject_column, study_column = _named(cohort, subject, "--subject"), _named(cohort, study, "--study")
    columns = [
        name for name in cohort.metadata if name not in (cohort.target.label, subject_column, study_column)
    ]
    if subject is None or study is None:
        points = embed(cohort.table.shares())
        neighbours = Neighbours.among(points)
    if subject is None:
        design = _from_evidence(cohort, columns, points, neighbours)
    elif subject_column is None:
        design = Design(np.arange(len(cohort.y)), notes=("No samples were grouped, as --subject none asks.",))
    else:
        design = _from_option(cohort, subject_column)
    if study is None:
        others = [name for name in columns if name != design.subject_column]
        study_column, findings = notice_study(cohort, others, design.groups, neighbours)
        design = replace(design, study_findings=tuple(findings))
    return design if study_column is None else _with_studies(cohort, design, study_column)


def _named(cohort: Cohort, value: str | None, option: str) -> str | None:
    if value is None or (str(value).lower() == "none" and value not in cohort.metadata):
        return None
    return find_column(cohort.metadata, value, option)


def _with_studies(cohort: Cohort, design: Design, column: str) -> Design:
    values = cohort.metadata[column]
    studies, names = pd.factorize(values.fillna(UNKNOWN_STUDY), sort=True)
    if len(names) < 2:
        raise InputError(f"--study {column!r} has one value, so no study can be held out. Leave it out.")
    notes = design.notes
    if missing := int(values.isna().sum()):
        notes += (f"The study {UNKNOWN_STUDY!r} holds {counted(missing, 'sample')} with no {column!r}.",)
    return replace(design, studies=studies, study_names=tuple(names), study_column=column, notes=notes)


def _from_option(cohort: Cohort, column: str) -> Design:
    groups = codes_of(cohort.metadata[column])
    if column == cohort.target.label or _is_label(cohort, groups):
        note = (
            f"No samples were grouped by {column!r}, since {cohort.target.label!r} itself tells its values apart."
            " The scores are for new samples of the same subjects."
        )
        return Design(np.arange(len(groups)), notes=(note,))
    design = Design(groups, "option", column)
    return replace(design, notes=(f"{_extent(groups)} by {column!r}.",)) if design.repeated else design


def _from_evidence(cohort: Cohort, columns: list[str], points: np.ndarray, neighbours: Neighbours) -> Design:
    linked = link_points(points, cohort.target.class_codes(cohort.y))
    if found := _subject_columns(cohort, columns, neighbours):
        column, groups = found
        reason = f"by column {column!r}, which behaves like a subject"
        # The column may be incomplete, or name specimens of which several came from one subject.
        # Each group moves whole to where most of it is linked: merging would chain on stray samples.
        joined = np.unique(commonest(groups, linked), return_inverse=True)[1]
        if _share_joined(groups, joined) >= 0.5 and can_split(cohort, joined):
            groups, reason = joined, f"{reason}, and by look-alike profiles"
        return Design(groups, "column", column, notes=(f"{_extent(groups)} {reason}. {OVERRULE}",))

    groups, reason = linked, "because their profiles look alike"
    stems = _id_stems(cohort, neighbours)
    if stems is not None and can_split(cohort, joined := merge_groups(stems, linked)):
        groups, reason = joined, "because their IDs share a stem or their profiles look alike"
    share = _share_joined(np.arange(len(groups)), groups)
    if not share:
        return Design(groups)
    message = (
        f"{share:.0%} of samples look like repeats, and no column was found that can keep their subjects apart;"
        " they were kept together, but any that were missed inflate the scores, so if you know whose each"
        " sample is, pass that column as --subject."
    )
    findings = (Finding("repeated-samples", message),) if share >= WIDESPREAD else ()
    return Design(groups, "profiles", notes=(f"{_extent(groups)} {reason}. {OVERRULE}",), findings=findings)


def _subject_columns(
    cohort: Cohort, columns: list[str], neighbours: Neighbours
) -> tuple[str, np.ndarray] | None:
    """The column that behaves most like a subject, widened by any that groups subjects, as a cage does."""
    candidates = {}
    for name in columns:
        values, kind = cohort.metadata[name], kind_of(name)
        if kind not in ("subject", "other") or not FEWEST_SUBJECTS <= values.nunique() < values.count():
            continue
        numbers = measurements(values) if kind == "other" else None
        if (numbers is None or not np.nansum(numbers % 1)) and not _is_label(
            cohort, codes := codes_of(values)
        ):
            candidates[name] = codes
    column, groups = None, np.arange(len(cohort.y))
    while candidates:
        evidence = {
            name: _evidence(cohort, codes, groups, neighbours) + (kind_of(name) == "subject")
            for name, codes in candidates.items()
        }
        best = max(evidence, key=evidence.__getitem__)
        if evidence[best] < SOME_COHESION:
            break
        joined = merge_groups(groups, candidates.pop(best))
        if column is None or (
            FEWEST_SUBJECTS <= joined.max() + 1 <= groups.max() and can_split(cohort, joined)
        ):
            column, groups = best, joined
    return None if column is None else (column, groups)


def _id_stems(cohort: Cohort, neighbours: Neighbours) -> np.ndarray | None:
    """Groups of sample IDs with one stem, if the profiles clearly bear them out."""
    ids, alone = pd.Series(cohort.table.samples), np.arange(len(cohort.y))
    stems = [codes_of(ids.str.extract(pattern, expand=False)) for pattern in STEMS]
    borne_out = [codes for codes in stems if _evidence(cohort, codes, alone, neighbours) >= CLEAR_COHESION]
    return min(borne_out, key=np.max, default=None)


def _evidence(cohort: Cohort, codes: np.ndarray, groups: np.ndarray, neighbours: Neighbours) -> float:
    """The cohesion of levels that could be subjects, else 0."""
    sizes = np.bincount(codes)
    if len(sizes) < FEWEST_SUBJECTS:
        return 0.0
    if (sizes**2).sum() / len(codes) <= len(sizes):
        return neighbours.cohesion(codes, groups)
    # A few large levels are more often body sites or studies, unless each has one label, as subjects do.
    if purity(codes, cohort.target.strata(cohort.y)) < 0.95 or not can_split(cohort, codes):
        return 0.0
    cohesion = neighbours.cohesion(codes, groups)
    return cohesion if cohesion >= CLEAR_COHESION else 0.0


def _is_label(cohort: Cohort, groups: np.ndarray) -> bool:
    """Whether each class lies within one group, so that the task is to recognise the subject."""
    return isinstance(cohort.target, Classes) and groups_per_class(cohort, groups).max() == 1


def _share_joined(before: np.ndarray, after: np.ndarray) -> float:
    """The share of samples whose group has grown."""
    return float((np.bincount(after)[after] > np.bincount(before)[before]).mean())


def _extent(groups: np.ndarray) -> str:
    sizes = np.bincount(groups)
    sizes = sizes[sizes > 1]
    each = f"{'up to ' if np.ptp(sizes) else ''}{sizes.max():,}"
    return f"{sizes.sum():,} samples were kept together in {counted(len(sizes), 'group')} of {each}"
