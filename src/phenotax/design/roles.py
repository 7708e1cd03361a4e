"""The design of a cohort: one step that gives every metadata column a role, from evidence alone."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from phenotax.data.cohort import FILE, Cohort
from phenotax.data.folds import merge_groups
from phenotax.data.metadata import column as find_column
from phenotax.design.columns import Column, chance_of_purity, columns_of, dates_part_classes, gives_label_away
from phenotax.design.groups import are_small, can_hold_out, can_split, commonest, groups_per_class
from phenotax.design.likeness import Space
from phenotax.design.lookalikes import link_profiles, telling_table
from phenotax.design.studies import choose_study, is_batch, sheets_as_studies, without_namesakes
from phenotax.design.subjects import SUSPECT, Evidence, id_stems, restates_a_number, subject_columns, weigh
from phenotax.errors import InputError, counted
from phenotax.notices.notice import Notice

UNKNOWN_STUDY = "unknown"
# The share of samples from which missing subjects, or repeats that no column records, deserve a finding.
MANY = 0.25
RoleName = Literal[
    "subject", "study", "batch", "inseparable", "within classes", "confounder", "other", "name", "constant"
]


@dataclass(frozen=True, eq=False)
class Role:
    """What a column was taken for, why, and the option that overrules that."""

    column: Column
    name: RoleName
    evidence: str
    override: str = ""


@dataclass(frozen=True, eq=False)
class Design:
    """How a cohort's samples depend on each other.

    Attributes:
        groups: Each sample's subject, numbered from zero; all distinct when nothing repeats.
        source: The evidence for `groups`.
        subject_column: The column that gave them, if one did.
        studies: Each sample's position in the sorted `study_names`; None unless studies are to be held out.
        batch_column: A column that resembles studies, but that the splits mix.
        notices: What was grouped, and what a researcher should act on. `study_findings` are on holding studies out.
    """

    groups: np.ndarray
    source: Literal["option", "column", "profiles", "none"] = "none"
    subject_column: str | None = None
    studies: np.ndarray | None = None
    study_names: tuple[str, ...] = ()
    study_column: str | None = None
    batch_column: str | None = None
    roles: tuple[Role, ...] = ()
    notices: tuple[Notice, ...] = ()
    study_findings: tuple[Notice, ...] = ()

    @property
    def study_or_batch(self) -> str | None:
        """The column that divides the cohort, whether the splits hold its values out or mix them."""
        return self.study_column or self.batch_column

    @property
    def subjects(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def repeated(self) -> bool:
        """Whether any subject has several samples."""
        return self.subjects < len(self.groups)


def find_design(cohort: Cohort, space: Space, subject: str | None = None, study: str | None = None) -> Design:
    """Find subjects, studies and every other column's role. Each option names a column, or is 'none'."""
    subject_column, study_column = _named(cohort, subject, "--subject"), _named(cohort, study, "--study")
    columns = columns_of(cohort)
    if subject is None:
        personal = space.within(pd.factorize(cohort.metadata[FILE])[0]) if cohort.study_column else space
        design = _from_evidence(
            cohort, personal, [column for column in columns if column.name != study_column]
        )
    elif subject_column is None:
        design = Design(np.arange(len(cohort.y)), notices=(Notice("ungrouped"),))
    else:
        design = _from_option(cohort, Column.of(subject_column, cohort))
    if cohort.study_column and design.subject_column:
        apart, notes = without_namesakes(cohort, design.subject_column)
        if notes:
            design = find_design(apart, space, subject, study)
            return replace(design, notices=notes + design.notices)
    roles = {role.column.name: role for role in design.roles}
    weighed = [weigh(c, cohort, space, design.groups, columns) for c in columns if c.name not in roles]
    roles |= {e.column.name: _role(e, cohort, design.groups, len(columns)) for e in weighed}
    if study is None:
        batches = [evidence for evidence in weighed if roles[evidence.column.name].name == "batch"]
        name, hold_out, findings = sheets_as_studies(cohort) or choose_study(batches, cohort, design.groups)
        study_column = name if hold_out else None
        design = replace(design, batch_column=None if hold_out else name, study_findings=findings)
    if study_column is not None:
        design = _with_studies(cohort, design, study_column)
        why = "--study names it." if study else "Both the profiles and the label differ between its levels."
        if not study and study_column == cohort.study_column:
            why = "Each sheet is a study, unless it has a column of studies."
        roles[study_column] = Role(Column.of(study_column, cohort), "study", why, "--study none")
    ordered = tuple(roles[column.name] for column in columns)
    return replace(design, roles=ordered, notices=design.notices + _inseparable(ordered, cohort))


def _role(evidence: Evidence, cohort: Cohort, subjects: np.ndarray, tried: int) -> Role:
    """The role of a column that gave no subjects."""
    column, alone, label = evidence.column, np.arange(len(subjects)), cohort.target.label
    name = shlex.quote(column.name)
    levels = counted(len(column.levels), "level")
    with_blank = column.codes + 1
    if not np.ptp(column.codes):
        return Role(column, "constant", "It is the same for every sample.")
    is_pure = column.numbers is None and chance_of_purity(with_blank, cohort.y, alone) < SUSPECT
    if is_pure and not can_hold_out(cohort, with_blank) and not column.only_names(alone):
        return Role(
            column, "inseparable", f"Each value goes with one {label!r}, and a class has only one value."
        )
    if column.only_names(subjects):
        return Role(column, "name", "Nearly every sample or subject has a value of its own.")
    if evidence.is_pure and can_hold_out(cohort, with_blank) and not restates_a_number(column, cohort):
        why = (
            f"it crosses the label with {evidence.crossing!r}"
            if evidence.crossing
            else "the samples were not split by them"
        )
        return Role(
            column,
            "within classes",
            f"Each of its {levels} holds one {label!r}, but {why}.",
            f"--subject {name}",
        )
    if gives_label_away(column, cohort):
        return Role(column, "inseparable", f"Its values and {label!r} cut each other into ranges.")
    if is_batch(evidence, tried):
        why = f"Profiles differ between its {levels} (likeness {evidence.icc.share:.2f})."
        return Role(replace(column, numbers=None), "batch", why, f"--study {name}")
    override = "" if column.is_derived else f"--subject {name}, or --study {name}"
    return Role(column, "other", "Samples that share a value are hardly more alike than others.", override)


def _inseparable(roles: Sequence[Role], cohort: Cohort) -> tuple[Notice, ...]:
    """Dates count in any role: keeping each day whole doesn't stop a model from learning the year."""
    names = [r.column.name for r in roles if r.name == "inseparable" or dates_part_classes(r.column, cohort)]
    return (Notice("inseparable", columns=names, label=cohort.target.label),) if names else ()


def _named(cohort: Cohort, value: str | None, option: str) -> str | None:
    if value is None or (value.lower() == "none" and value not in cohort.metadata):
        return None
    return find_column(cohort.metadata, value, option)


def study_codes(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each sample's position among the sorted names of studies. Those with none form one more."""
    return pd.factorize(values.fillna(UNKNOWN_STUDY), sort=True)


def _with_studies(cohort: Cohort, design: Design, column: str) -> Design:
    values = cohort.metadata[column]
    studies, names = study_codes(values)
    if len(names) < 2:
        raise InputError(f"--study {column!r} has one value, so no study can be held out. Leave it out.")
    notes = design.notices
    if missing := int(values.isna().sum()):
        notes += (Notice("no-study", study=UNKNOWN_STUDY, samples=missing, column=column),)
    return replace(design, studies=studies, study_names=tuple(names), study_column=column, notices=notes)


def _from_option(cohort: Cohort, column: Column) -> Design:
    groups, name, label = column.groups, column.name, cohort.target.label
    if name == label or (cohort.target.classes and groups_per_class(cohort, groups).max() == 1):
        return Design(np.arange(len(groups)), notices=(Notice("ungrouped/label", column=name, label=label),))
    design = Design(groups, "option", name, roles=(Role(column, "subject", "--subject names it."),))
    notices = [_grouped("option", groups, column=name)] if design.repeated else []
    if missing := int((~column.known).sum()):
        key = "subject-missing" if missing >= MANY * len(groups) else "no-subject"
        notices.append(Notice(key, samples=missing, column=name))
    return replace(design, notices=tuple(notices))


def _from_evidence(cohort: Cohort, space: Space, columns: Sequence[Column]) -> Design:
    profiles = cohort.tables[telling_table(cohort.tables)].profiles()
    linked = link_profiles(profiles, cohort.target.class_codes(cohort.y))
    chosen, groups = subject_columns(cohort, space, columns)
    if chosen:
        name, reason = chosen[-1].column.name, "column"
        # The column may be incomplete, or name specimens of which several came from one subject.
        # Each group moves whole to where most of it is linked: merging would chain on stray samples.
        joined = np.unique(commonest(groups, linked), return_inverse=True)[1]
        if _share_joined(groups, joined) >= MANY and can_split(cohort, joined):
            groups, reason = joined, "column-and-profiles"
        roles = tuple(
            Role(e.column, "subject", _why_subject(e, cohort.target.label), "--subject none") for e in chosen
        )
        return Design(groups, "column", name, roles=roles, notices=(_grouped(reason, groups, column=name),))

    groups, reason = linked, "profiles"
    stems = id_stems(cohort, space)
    if stems is not None and can_split(cohort, joined := merge_groups(stems, linked)):
        groups, reason = joined, "stems"
    if not (share := _share_joined(np.arange(len(groups)), groups)):
        return Design(groups)
    findings = (Notice("repeated-samples", share=share),) if share >= MANY else ()
    return Design(groups, "profiles", notices=(_grouped(reason, groups), *findings))


def _why_subject(evidence: Evidence, label: str) -> str:
    reasons = (
        [f"Each of its {len(evidence.column.levels):,} levels holds one {label!r}."]
        if evidence.is_pure
        else []
    )
    if evidence.icc.p < SUSPECT:
        reasons.append(f"Samples that share a value are alike (likeness {evidence.icc.share:.2f}).")
    if not evidence.is_pure and not are_small(evidence.column.groups[evidence.column.known]):
        reasons.append("Levels so large could also be batches, but its name suggests subjects.")
    return " ".join(reasons)


def _share_joined(before: np.ndarray, after: np.ndarray) -> float:
    """The share of samples whose group has grown."""
    return float((np.bincount(after)[after] > np.bincount(before)[before]).mean())


def _grouped(reason: str, groups: np.ndarray, **values: str) -> Notice:
    sizes = np.bincount(groups)
    sizes = sizes[sizes > 1]
    size = f"{'up to ' if np.ptp(sizes) else ''}{sizes.max():,}"
    return Notice(f"grouped/{reason}", samples=int(sizes.sum()), groups=len(sizes), size=size, **values)
