"""The design of a cohort: the subjects and studies that its label can be split by, and each column's role."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.folds import cross_count
from phenotax.data.metadata import column as find_column
from phenotax.design.columns import Column, columns_of
from phenotax.design.groups import can_split, groups_per_class
from phenotax.design.likeness import Space
from phenotax.design.studies import UNKNOWN_STUDY, find_batches, plain_study, study_codes, without_namesakes
from phenotax.design.subjects import Subjects, find_subjects, subjects_in_columns
from phenotax.errors import InputError
from phenotax.notices.notice import Notice

# The share of samples from which missing subjects, or repeats that no column records, deserve a finding.
MANY = 0.25
# With fewer, a model would be trained on one subject.
MIN_TO_SPLIT = 3
# Labels that contradict their subject's are slips if no more than this share of the subjects with repeats has any.
SLIPS = 0.1
RoleName = Literal[
    "subject", "group", "study", "batch", "inseparable", "confounder", "other", "name", "constant", "ignored"
]


@dataclass(frozen=True, eq=False)
class Role:
    """What a column was taken for, why, and the option that overrules that."""

    column: Column
    name: RoleName
    evidence: str
    override: str = ""


@dataclass(frozen=True, eq=False)
class Design(Subjects):
    """How a cohort's samples depend on each other.

    Attributes:
        studies: Each sample's position in the sorted `study_names`; None unless studies are to be held out.
        mixed: The columns whose values the splits mix although their profiles differ, the likeliest batch first.
    """

    studies: np.ndarray | None = None
    study_names: tuple[str, ...] = ()
    study_column: str | None = None
    mixed: tuple[Column, ...] = ()
    roles: tuple[Role, ...] = ()
    notices: tuple[Notice, ...] = ()

    @property
    def study_or_batch(self) -> str | None:
        """The column that divides the cohort, whether the splits hold its values out or mix them."""
        return self.study_column or next((one.name for one in self.mixed if not one.has_small_groups), None)


def find_design(cohort: Cohort, space: Space, options: Mapping[str, Any]) -> Design:
    """Find subjects, studies and every other column's role, heeding the options `subject`, `study` and `ignore`."""
    subject, study = (_named(cohort, options, name) for name in ("subject", "study"))
    every = columns_of(cohort)
    headings = cohort.metadata.reindex(columns=[column.name for column in every])
    ignored = {find_column(headings, name, "--ignore") for name in options.get("ignore") or ()}
    columns = [column for column in every if column.name not in ignored and column.name != study]
    mixed = []
    if subject:
        design = _from_option(cohort, next(column for column in every if column.name == subject))
    elif options.get("subject"):  # It is 'none', and a check will show what that does to the score.
        overruled = subjects_in_columns(columns, space)
        mixed = [column for column in columns if overruled.repeated and column.name in overruled.columns]
        design = Design(np.arange(len(cohort.y)), notices=(Notice("ungrouped"),))
    else:
        design = _from_evidence(cohort, columns, space)
        mixed = [column for column in columns if column.name in design.crossed]
    apart, notes = without_namesakes(cohort, design.columns)
    if notes:
        design = find_design(apart, space, options)
        return replace(design, notices=notes + design.notices)

    unused = [column for column in columns if column.name not in design.columns and column not in mixed]
    batches = find_batches(unused, space, design.groups)
    if study or not options.get("study"):
        design = _with_studies(cohort, design, study, batches)
    mixed += [column for column in batches if column.name != design.study_column]
    design = replace(design, mixed=tuple(column for column in mixed if column.name != cohort.target.label))
    others = (column for column in every if column.name != cohort.target.label)
    roles = tuple(_role(column, cohort, design, column.name in ignored) for column in others)
    notices = design.notices + _contradictions(cohort, design) + _inseparable(roles, cohort.target.label)
    return replace(design, roles=roles, notices=notices)


def _named(cohort: Cohort, options: Mapping[str, Any], option: str) -> str | None:
    value = options.get(option)
    if value is None or (value.lower() == "none" and value not in cohort.metadata):
        return None
    return find_column(cohort.metadata, value, f"--{option}")


def _from_option(cohort: Cohort, column: Column) -> Design:
    groups, name = column.groups, column.name
    if name == cohort.target.label or (cohort.target.classes and groups_per_class(cohort, groups).max() == 1):
        return Design(np.arange(len(groups)), notices=(_too_few(cohort, name),))
    found = Subjects(groups, "option", (name,), None if column.heading == "group" else groups)
    notices = _grouped(found)
    if missing := int((~column.known).sum()):
        key = "subject-missing" if missing >= MANY * len(groups) else "no-subject"
        notices += (Notice(key, samples=missing, column=name),)
    return Design(**vars(found), notices=notices)


def _from_evidence(cohort: Cohort, columns: Sequence[Column], space: Space) -> Design:
    """The subjects and groups that were found, less any that leave too little of some class to train on."""
    found = find_subjects(cohort.tables, columns, space)
    counts = groups_per_class(cohort, found.groups)
    # If only a rare class has a single subject or cage, the splits will ask for it to be left out.
    is_usable = counts.min() > 1 or (bool(found.columns) and (counts >= MIN_TO_SPLIT).sum() > 1)
    if not found.repeated or (is_usable and found.groups.max() + 1 >= MIN_TO_SPLIT):
        return Design(**vars(found), notices=_grouped(found))
    if not found.columns:  # A small and distinct class looks like one subject.
        return Design(np.arange(len(cohort.y)))
    design = _from_evidence(cohort, [one for one in columns if one.name != found.columns[-1]], space)
    if found.group_columns:
        return design
    return replace(design, notices=(_too_few(cohort, found.columns[0]), *design.notices))


def _too_few(cohort: Cohort, column: str) -> Notice:
    key = "ungrouped/label" if column == cohort.target.label else "few-subjects"
    return Notice(key, column=column, subjects=cohort.metadata[column].nunique())


def _grouped(found: Subjects) -> tuple[Notice, ...]:
    sizes, samples = np.bincount(found.groups), len(found.groups)
    notices = []
    if found.individuals is not None and found.subjects < samples:
        notices.append(
            Notice("grouped", samples=samples, subjects=found.subjects, column=found.subject_column)
        )
    if found.group_columns and found.repeated:
        notices.append(Notice("grouped/larger", groups=len(sizes), columns=found.group_columns))
    if found.source == "stems":
        notices.append(Notice("grouped/stems", groups=len(sizes)))
    if found.lookalikes:
        notices.append(Notice("grouped/profiles", samples=len(found.lookalikes)))
    if (share := len(found.lookalikes) / samples) >= MANY:
        notices.append(Notice("repeated-samples", share=share))
    return tuple(notices)


def _with_studies(cohort: Cohort, design: Design, asked: str | None, batches: Sequence[Column]) -> Design:
    """Hold out the studies that were asked for, or came in sheets of their own, or else are plain to see."""
    if (column := asked or cohort.study_column or plain_study(batches)) is None:
        return design
    studies, names = study_codes(cohort.metadata[column])
    if asked and len(names) < 2:
        raise InputError(f"--study {column!r} has one value, so no study can be held out. Leave it out.")
    if not asked and (len(names) < 2 or column == cohort.target.label):
        return design
    if not asked and not can_split(cohort, studies):
        lone = cohort.target.decode(np.flatnonzero(groups_per_class(cohort, studies) < 2))
        finding = Notice("studies-mixed", classes=list(lone), column=column)
        return replace(design, notices=(*design.notices, finding))
    notes = [] if asked else [Notice("studies-held-out", column=column, studies=len(names))]
    if missing := int(cohort.metadata[column].isna().sum()):
        notes.append(Notice("no-study", study=UNKNOWN_STUDY, samples=missing, column=column))
    design = replace(design, studies=studies, study_names=tuple(names), study_column=column)
    return replace(design, notices=(*design.notices, *notes))


def _role(column: Column, cohort: Cohort, design: Design, is_ignored: bool) -> Role:
    name = shlex.quote(column.name)
    if column.name == design.subject_column:
        return Role(column, "subject", "Samples that share a value share a source.", "--subject none")
    if column.name in design.columns:
        return Role(column, "group", "Each of its values was kept whole.", f"--ignore {name}")
    if column.name == design.study_column:
        return Role(column, "study", "Each of its values was held out.", "--study none")
    if is_ignored:
        return Role(column, "ignored", "--ignore names it.")
    if column.name == cohort.present:
        return Role(column, "other", "It is the label as it is now, and so a covariate.")
    if column.is_derived:
        return Role(column, "other", "It was worked out from the table.")
    if not np.ptp(column.codes):
        return Role(column, "constant", "It is the same for every sample.")
    if column.heading == "individual" or column.only_names(design.subject_codes):
        return Role(column, "name", "It names samples or subjects.", f"--subject {name}")
    if column.gives_away(cohort, design.subject_codes):
        return Role(column, "inseparable", "Its value gives the label away.", f"--ignore {name}")
    if column in design.mixed:
        return Role(replace(column, numbers=None), "batch", "Its values' profiles differ.", f"--study {name}")
    return Role(column, "other", "It marks no subject or batch.", f"--subject {name}, or --study {name}")


def _inseparable(roles: Sequence[Role], label: str) -> tuple[Notice, ...]:
    """Most columns that give the label away only restate it, and get a note."""
    named: dict[str, list[str]] = {"inseparable": [], "restates-label": []}
    for column in (role.column for role in roles if role.name == "inseparable"):
        named["inseparable" if column.is_nuisance(label) else "restates-label"].append(column.name)
    return tuple(Notice(key, columns=names, label=label) for key, names in named.items() if names)


def _contradictions(cohort: Cohort, design: Design) -> tuple[Notice, ...]:
    """A note on the samples whose class is not their subject's usual one, where nearly all subjects have just one."""
    if design.individuals is None or not cohort.target.classes:
        return ()
    counts = cross_count(design.individuals, cohort.y)
    usual = counts.argmax(axis=1)[design.individuals]
    odd = np.flatnonzero(cohort.y != usual)
    if not 0 < len(set(design.individuals[odd])) <= SLIPS * (counts.sum(axis=1) > 1).sum():
        return ()
    own, others = cohort.target.decode(np.array([cohort.y[odd[0]], usual[odd[0]]]))
    subject, samples = cohort.metadata[design.subject_column].iloc[odd[0]], list(cohort.metadata.index[odd])
    return (Notice("label-disagrees", samples=samples, own=own, others=others, subject=subject),)
