"""The training and test sets that an estimate rests on."""

import numpy as np
import pandas as pd

from phenotax.cohort import Cohort
from phenotax.errors import InputError, counted, some
from phenotax.evaluation.columns import groups_per_class, strata_of
from phenotax.evaluation.given_splits import as_given
from phenotax.evaluation.plan import Plan, Split, check_training
from phenotax.evaluation.subjects import Design
from phenotax.files import StrPath
from phenotax.folds import assign_folds, cross_count

FOLDS = 5
# Above this many samples, a second repeat changes the estimate too little to earn its time.
LARGE = 1000
# More studies than this are dealt whole into folds, rather than given a fit each.
MOST_STUDIES = 60


def make_splits(
    cohort: Cohort,
    design: Design,
    *,
    folds: int | None = None,
    repeats: int | None = None,
    holdout: float | None = None,
    splits: StrPath | pd.DataFrame | None = None,
    seed: int = 0,
) -> Plan:
    """Plan the validation: by default stratified folds of whole subjects, or one study at a time.

    Args:
        cohort: The samples.
        design: Their subjects and studies. `folds`, `repeats` and `holdout` keep any studies whole.
        folds: Folds of cross-validation.
        repeats: Times to repeat it with other folds.
        holdout: Make one split instead, with this share for the test and as much for validation.
        splits: A file or frame in the form of splits.tsv, used as given.
        seed: Decides the folds.
    """
    _check_options(folds, repeats, holdout, splits)
    if splits is not None:
        return as_given(cohort, design, splits)
    by_default = folds is None and repeats is None and holdout is None
    if design.studies is not None and by_default and len(design.study_names) <= MOST_STUDIES:
        return _leave_studies_out(cohort, design, design.studies)
    if design.studies is None:
        groups, unit = design.groups, "subject" if design.repeated else "sample"
    else:
        groups, unit = design.studies, "study"
    rng = np.random.default_rng(seed)
    if holdout is not None:
        made, description, notes = _holdout(cohort, groups, unit, holdout, rng)
    else:
        made, description, notes = _cross_validation(cohort, groups, unit, folds, repeats, rng)
    if unit != "sample":
        description += f", with {'studies' if unit == 'study' else 'subjects'} kept whole"
    return _finish(cohort, design, made, description, notes)


def _check_options(folds: int | None, repeats: int | None, holdout: float | None, splits: object) -> None:
    options = {"--splits": splits, "--holdout": holdout, "--folds": folds, "--repeats": repeats}
    used = [name for name, value in options.items() if value is not None]
    if len(used) > 1 and used[0] != "--folds":
        raise InputError(f"{used[0]} decides the splits, so {used[1]} can't apply. Pass only one of them.")
    if folds is not None and folds < 2:
        raise InputError(f"--folds must be 2 or more, not {folds}.")
    if repeats is not None and repeats < 1:
        raise InputError(f"--repeats must be 1 or more, not {repeats}.")
    if holdout is not None and not 0 < holdout <= 0.4:
        raise InputError(
            "--holdout is the share of samples to test on, and as many go to validation, so it must be above"
            f" 0 and at most 0.4, not {holdout}. Try 0.15."
        )


def _require_units(cohort: Cohort, groups: np.ndarray, unit: str, needed: int) -> int:
    """How many groups the rarest class has. Refuses a cohort with fewer than are needed."""
    remedy = {"sample": "", "subject": " If these are not repeats, pass --subject none."}.get(
        unit, " To mix the studies, pass --study none."
    )
    counts = groups_per_class(groups, cohort.y) if cohort.classes else np.array([groups.max() + 1])
    if counts.min() >= needed:
        return int(counts.min())
    held = f"only one {unit}" if needed == 2 else f"too few to give each of {needed} sets a {unit}"
    if not cohort.classes:
        raise InputError(f"The cohort can't be split: it has {held}.{remedy}")
    small = [name for name, count in zip(cohort.classes, counts, strict=True) if count < needed]
    raise InputError(
        f"Class {some(small)} of {cohort.label!r} is too small to split: it has {held}. Add samples, or name"
        f" the classes to keep with --classes.{remedy}"
    )


def _cross_validation(
    cohort: Cohort,
    groups: np.ndarray,
    unit: str,
    folds: int | None,
    repeats: int | None,
    rng: np.random.Generator,
) -> tuple[list[Split], str, list[str]]:
    rarest, n_groups = _require_units(cohort, groups, unit, 2), int(groups.max()) + 1
    wanted, notes = folds or FOLDS, []
    used = min(wanted, n_groups)
    if used < wanted:
        notes.append(f"There are {used} folds instead of {wanted}, one for each {unit}.")
    elif folds is None and len(cohort.classes) == 2 and rarest < used:
        # A fold of one class has no AUC. With more classes, a rare one may miss some folds.
        used = rarest
        notes.append(f"There are {used} folds instead of {wanted}, one for each {unit} of the rarer class.")
    if repeats is None:
        repeats = 1 if len(groups) > LARGE or used == n_groups else 2
    made = []
    for repeat in range(repeats):
        fold = assign_folds(cohort.y, len(cohort.classes), groups, used, rng)
        made += [
            Split(f"repeat{repeat + 1}-fold{k + 1}", np.flatnonzero(fold != k), np.flatnonzero(fold == k))
            for k in range(used)
        ]
    return (
        made,
        f"{used}-fold cross-validation" + (f", repeated {repeats} times" if repeats > 1 else ""),
        notes,
    )


def _holdout(
    cohort: Cohort, groups: np.ndarray, unit: str, share: float, rng: np.random.Generator
) -> tuple[list[Split], str, list[str]]:
    _require_units(cohort, groups, unit, 3)
    # Each group goes to the set that is furthest short of its share of the group's classes. The first
    # three groups of a class go one to each set.
    strata = strata_of(cohort) if cohort.classes or len(groups) >= 60 else np.zeros(len(groups), np.intp)
    counts = cross_count(groups, strata)
    wanted = np.array([1 - 2 * share, share, share])[:, None]
    held, part = np.zeros((3, counts.shape[1])), np.empty(len(counts), np.intp)
    for group in rng.permutation(len(counts)):
        fullness = np.where(held > 0, (held + counts[group] / 2) / wanted, 0) / counts.sum(axis=0)
        part[group] = (fullness @ counts[group]).argmin()
        held[part[group]] += counts[group]
    train, test, validation = (np.flatnonzero(part[groups] == k) for k in range(3))
    sizes = f"{len(train):,} training, {len(validation):,} validation and {len(test):,} test samples"
    return [Split("holdout", train, test, validation)], f"one split into {sizes}", []


def _leave_studies_out(cohort: Cohort, design: Design, studies: np.ndarray) -> Plan:
    _require_units(cohort, studies, "study", 2)
    made = [
        Split(name, np.flatnonzero(studies != k), np.flatnonzero(studies == k))
        for k, name in enumerate(design.study_names)
    ]
    return _finish(cohort, design, made, f"leave-one-study-out validation over {len(made)} studies", [])


def _finish(cohort: Cohort, design: Design, made: list[Split], description: str, notes: list[str]) -> Plan:
    """Take out of training any subject that is also held out, as one who joined two studies is."""
    kept, removed = [], 0
    for split in made:
        train = split.train[~np.isin(design.groups[split.train], design.groups[split.test])]
        validation = split.validation
        if validation is not None:
            train = train[~np.isin(design.groups[train], design.groups[validation])]
            validation = validation[~np.isin(design.groups[validation], design.groups[split.test])]
        removed = max(removed, len(split.train) - len(train))
        kept.append(Split(split.name, train, split.test, validation))
    findings = check_training(cohort, kept, "Pass fewer --classes, or another --subject or --study.")
    if removed:
        notes.append(
            f"Up to {counted(removed, 'sample')} left a training set, as their subject was in the test study."
        )
    return Plan(tuple(kept), description, tuple(notes), findings)
