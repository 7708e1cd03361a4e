"""The training and test sets that an estimate rests on."""

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.folds import assign_folds
from phenotax.design.given_splits import as_given
from phenotax.design.groups import groups_per_class
from phenotax.design.plan import Plan, Split, check_training
from phenotax.design.roles import Design
from phenotax.errors import InputError, some
from phenotax.notices.notice import Notice
from phenotax.options import Validation

FOLDS = 5
# Above this many samples, a second repeat changes the estimate too little to earn its time.
LARGE = 1000
# More studies than this are dealt whole into folds, rather than given a fit each.
MAX_STUDIES = 60


def make_splits(cohort: Cohort, design: Design, options: Validation, seed: int = 0) -> Plan:
    """Plan the validation: by default stratified folds of whole subjects, or one study at a time.

    With `folds`, `repeats` or `holdout`, any studies are dealt whole into the sets.
    """
    used = [name for name in ("splits", "holdout", "folds", "repeats") if options.get(name) is not None]
    if len(used) > 1 and used[0] != "folds":
        raise InputError(
            f"--{used[0]} decides the splits, so --{used[1]} can't apply. Pass only one of them."
        )
    folds, repeats, holdout = options.get("folds"), options.get("repeats"), options.get("holdout")
    if (splits := options.get("splits")) is not None:
        return as_given(cohort, design, splits)
    if design.studies is not None and not used and len(design.study_names) <= MAX_STUDIES:
        return _leave_studies_out(cohort, design, design.studies)
    groups, unit = (design.groups, design.unit) if design.studies is None else (design.studies, "study")
    rng = np.random.default_rng(seed)
    if holdout is not None:
        made, description, notes = _holdout(cohort, groups, unit, holdout, rng)
    else:
        made, description, notes = _cross_validation(cohort, groups, unit, folds, repeats, rng)
    if unit != "sample":
        description += f", with {'studies' if unit == 'study' else unit + 's'} kept whole"
    return _finish(cohort, design, made, description, notes)


def _require_units(cohort: Cohort, groups: np.ndarray, unit: str, needed: int) -> int:
    """How many groups the rarest class has. Refuses a cohort with fewer than are needed."""
    remedies = {"sample": "", "study": " To mix the studies, pass --study none."}
    remedy = remedies.get(unit, " If these are not repeats, pass --subject none.")
    counts = groups_per_class(cohort, groups)
    if counts.min() >= needed:
        return int(counts.min())
    held = f"only one {unit}" if needed == 2 else f"too few to give each of {needed} sets a {unit}"
    if not cohort.target.classes:
        raise InputError(f"The cohort can't be split: it has {held}.{remedy}")
    small = cohort.target.decode(np.flatnonzero(counts < needed))
    raise InputError(
        f"Class {some(small)} of {cohort.target.label!r} is too small to split: it has {held}. Add samples, name"
        f" the classes to keep with --classes, or mend a slip with --relabel OLD=NEW.{remedy}"
    )


def _cross_validation(
    cohort: Cohort,
    groups: np.ndarray,
    unit: str,
    folds: int | None,
    repeats: int | None,
    rng: np.random.Generator,
) -> tuple[list[Split], str, list[Notice]]:
    rarest, n_groups = _require_units(cohort, groups, unit, 2), int(groups.max()) + 1
    wanted, notes = folds or FOLDS, []
    used = min(wanted, n_groups)
    if used < wanted:
        notes.append(Notice("fewer-folds", used=used, wanted=wanted, unit=unit))
    elif folds is None and cohort.target.outputs == 2 and rarest < used:
        # A fold of one class has no AUC. With more classes, a rare one may miss some folds.
        used = rarest
        notes.append(Notice("fewer-folds", used=used, wanted=wanted, unit=f"{unit} of the rarer class"))
    if repeats is None:
        repeats = 1 if len(groups) > LARGE or used == n_groups else 2
    made = []
    for repeat in range(repeats):
        fold = assign_folds(cohort.target, cohort.y, groups, used, rng)
        made += [
            Split(f"repeat{repeat + 1}-fold{k + 1}", np.flatnonzero(fold != k), np.flatnonzero(fold == k))
            for k in range(used)
        ]
    repeated = f", repeated {repeats} times" if repeats > 1 else ""
    return made, f"{used}-fold cross-validation{repeated}", notes


def _holdout(
    cohort: Cohort, groups: np.ndarray, unit: str, share: float, rng: np.random.Generator
) -> tuple[list[Split], str, list[Notice]]:
    _require_units(cohort, groups, unit, 3)
    part = assign_folds(cohort.target, cohort.y, groups, (1 - 2 * share, share, share), rng)
    train, test, validation = (np.flatnonzero(part == k) for k in range(3))
    sizes = f"{len(train):,} training, {len(validation):,} validation and {len(test):,} test samples"
    return [Split("holdout", train, test, validation)], f"one split into {sizes}", []


def _leave_studies_out(cohort: Cohort, design: Design, studies: np.ndarray) -> Plan:
    _require_units(cohort, studies, "study", 2)
    made = [
        Split(name, np.flatnonzero(studies != k), np.flatnonzero(studies == k))
        for k, name in enumerate(design.study_names)
    ]
    return _finish(cohort, design, made, f"leave-one-study-out validation over {len(made)} studies", [])


def _finish(cohort: Cohort, design: Design, made: list[Split], description: str, notes: list[Notice]) -> Plan:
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
        notes.append(Notice("subject-in-test-study", samples=removed))
    return Plan(tuple(kept), description, (*notes, *findings))
