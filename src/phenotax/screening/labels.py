"""Which columns a screen can score, and why it passes over the others."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.folds import cross_count
from phenotax.data.labels import interpret
from phenotax.data.metadata import Metadata, column
from phenotax.data.numerals import to_floats
from phenotax.data.target import Classes, Continuous, Target
from phenotax.design.roles import Design
from phenotax.errors import InputError
from phenotax.notices.notice import Notice

# A label needs so many samples. So many subjects must have each class that is scored, or differ from the usual number.
MIN_SAMPLES, MIN_SUBJECTS = 10, 3
# The roles of a column that say why it is no label. A column that the user names needs only to be free of the first.
IN_DESIGN, UNASKED = ("subject", "group", "study"), ("name", "ignored")


class Label(NamedTuple):
    """One label of the cohort's samples. `y` means nothing where `known` is false.

    Attributes:
        is_partial: Whether some of its classes were too rare to score.
    """

    target: Target
    y: np.ndarray
    known: np.ndarray
    is_partial: bool = False


def choose_labels(
    cohort: Cohort,
    design: Design,
    sheet: Metadata,
    targets: pd.DataFrame | None,
    names: Sequence[str],
    covariates: Sequence[str],
) -> tuple[list[Label], tuple[Notice, ...]]:
    """The usable labels of those named, or else of the `targets` or the sheet, and notes on the rest."""
    roles = {role.column.name: role for role in design.roles}
    source = cohort.metadata if targets is None else targets
    asked = [
        column(source, name, "--label", sheet.source if targets is None else "--targets") for name in names
    ]
    labels, passed, notes = [], defaultdict[str, list[str]](list), []
    for name in dict.fromkeys(asked or source.columns):
        found: Label | str
        if targets is not None:
            values = targets[name].to_numpy()
            found = _usable(Label(Continuous(name), values, ~np.isnan(values)), design.groups)
        elif name in covariates:
            found = "covariate"
        elif roles[name].name in IN_DESIGN + UNASKED * (not asked):
            found = roles[name].name
        elif roles[name].column.holds_dates and not asked:
            found = "dates"
        else:
            try:
                found = _of_column(cohort.metadata[name], sheet, design.groups)
            except InputError as error:
                notes.append(Notice("passed-over/unclear", columns=[name], why=str(error)))
                continue
        if isinstance(found, Label):
            labels.append(found)
        else:
            passed["design" if found in IN_DESIGN else found].append(name)
    notes = [Notice(f"passed-over/{reason}", columns=columns) for reason, columns in passed.items()] + notes
    if not labels:
        held = " ".join(map(str, notes)) or "It has only sample IDs. Give --metadata FILE or --targets FILE."
        raise InputError(f"{sheet.source if targets is None else '--targets'} has no label to screen. {held}")
    if partial := [label.target.label for label in labels if label.is_partial]:
        notes.append(Notice("rare-classes", columns=partial))
    return labels, tuple(notes)


def _of_column(cells: pd.Series, sheet: Metadata, subjects: np.ndarray) -> Label | str:
    written = cells.dropna()
    if len(written) < MIN_SAMPLES:
        return "few"
    if (distinct := written.nunique()) < 2:
        return "constant"
    if 2 * distinct > len(written) and not np.isfinite(to_floats(written.tolist())).mean() > 0.5:
        return "name"
    target = interpret(written, sheet, {})[0]
    return _usable(Label(target, *target.encode(cells)), subjects)


def _usable(label: Label, subjects: np.ndarray) -> Label | str:
    """The label without its rare classes, or else why nothing can be learned of it."""
    target, y, known, _ = label
    if known.sum() < MIN_SAMPLES:
        return "few"
    if not target.classes:
        values, sizes = np.unique(y[known], return_counts=True)
        differ = np.unique(subjects[known & (y != values[sizes.argmax()])])
        return label if len(differ) >= MIN_SUBJECTS else "constant"
    common = np.flatnonzero((cross_count(subjects[known], y[known]) > 0).sum(axis=0) >= MIN_SUBJECTS)
    is_kept = np.isin(y, common)
    if len(common) < 2 or 2 * is_kept.sum() < known.sum():
        return "constant" if 2 * is_kept.sum() >= known.sum() else "name"
    kept = Classes(target.label, tuple(target.decode(common)))
    return Label(kept, np.searchsorted(common, y) * is_kept, is_kept, len(common) < target.outputs)
