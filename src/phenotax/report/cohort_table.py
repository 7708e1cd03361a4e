"""The cohort by class, as a paper's first table has it. No cell describes fewer than five subjects."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from phenotax.design.columns import Column
from phenotax.design.groups import cells_of
from phenotax.report.focus import Focus
from phenotax.report.wording import amount, percent

FEWEST, MANY, MOST_LEVELS, MOST_GROUPS = 5, 40, 25, 8
WITHHELD, NEARLY_ALL = "withheld", "nearly all"
HEADINGS = ("Characteristic", "All")


def cohort_table(focus: Focus) -> pd.DataFrame:
    """What cohort.tsv holds: a column for everyone, and one for each class or each third of a number."""
    design, (codes, names) = focus.evaluation.design, focus.groups()
    if not focus.classes:  # The ends of a range would be two people's own values.
        names = ["Lowest third", "Middle third", "Highest third"] if len(names) == 3 else []
    members = [codes == code for code in range(len(names) * (len(names) <= MOST_GROUPS))]
    members = [np.ones(len(codes), bool), *members]
    rows = [["Samples", *(f"{chosen.sum():,}" for chosen in members)]]
    if design.repeated:
        rows.append(["Subjects", *(f"{len(np.unique(design.groups[chosen])):,}" for chosen in members)])
    columns = [role.column for role in design.roles if role.name not in ("subject", "name", "constant")]
    if not focus.classes:
        columns.insert(0, Column(focus.cohort.target.label, np.arange(len(codes)), (), focus.cohort.y))
    for column in columns:
        rows += _describe(column, members, design.groups)
    if set(HEADINGS) & set(names):
        names = [f"{focus.cohort.target.label}: {name}" for name in names]
    return pd.DataFrame(rows, columns=[*HEADINGS, *names[: len(members) - 1]])


def _describe(column: Column, members: list[np.ndarray], subjects: np.ndarray) -> Iterator[list[str]]:
    """Subjects are counted once, unless the column changes between their samples."""
    varies = len(cells_of(column.codes + 1, subjects)[0]) > subjects.max() + 1
    counted = [np.flatnonzero(chosen) for chosen in members]
    if not varies:
        counted = [rows[np.unique(subjects[rows], return_index=True)[1]] for rows in counted]
    title = f"{column.name} (samples)" if varies and subjects.max() + 1 < len(subjects) else column.name
    if column.numbers is not None:
        known = [rows[column.known[rows]] for rows in counted]
        cells = [_mean(column.numbers[rows]) if _enough(subjects[rows]) else WITHHELD for rows in known]
        yield [
            f"{title}, mean (SD)",
            *_unrecoverable(np.array([cells], object), np.array([[*map(len, known)]]))[0],
        ]
        return
    # A value that few subjects share may itself name someone.
    sizes = np.bincount(column.codes[cells_of(column.codes + 1, subjects)[0]] + 1, minlength=2)[1:]
    named = np.sort(
        [code for code in np.argsort(-sizes, kind="stable")[:MOST_LEVELS] if sizes[code] >= FEWEST]
    )
    if not len(named):
        return
    if len(named) == 1 and 0 < len(np.unique(subjects[column.codes != named[0]])) < FEWEST:
        # Any count would give away the few exceptions. These words hold for a large class wherever those are.
        cells = [NEARLY_ALL if len(np.unique(subjects[rows])) >= MANY else WITHHELD for rows in counted]
        yield [f"{title}: {column.levels[named[0]]}", *cells]
        return
    levels = [(column.levels[code], column.codes == code) for code in named]
    levels += [("other", column.known & ~np.isin(column.codes, named)), ("missing", ~column.known)]
    levels = [(name, chosen) for name, chosen in levels if chosen.any()]
    counts = np.array([[chosen[rows].sum() for rows in counted] for _, chosen in levels])
    shown = np.array(
        [
            [
                f"{chosen[rows].sum():,} ({percent(chosen[rows].mean())})"
                if _enough(subjects[rows[chosen[rows]]])
                or (not chosen[rows].any() and _enough(subjects[rows]))
                else WITHHELD
                for rows in counted
            ]
            for _, chosen in levels
        ],
        object,
    )
    for (name, _), cells in zip(levels, _unrecoverable(shown, counts), strict=True):
        yield [f"{title}: {name}", *cells]


def _enough(subjects: np.ndarray) -> bool:
    return len(np.unique(subjects)) >= FEWEST


def _mean(values: np.ndarray) -> str:
    return f"{amount(values.mean())} ({amount(values.std(ddof=1))})"


def _unrecoverable(cells: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A lone withheld cell could be had by subtraction, so the smallest other in its row or column is withheld too."""
    lines = [*zip(cells, counts, strict=True), *zip(cells.T, counts.T, strict=True)]
    while lone := [(line, sizes) for line, sizes in lines if len(line) > 1 and (line == WITHHELD).sum() == 1]:
        line, sizes = lone[0]
        line[np.where(line == WITHHELD, np.inf, sizes).argmin()] = WITHHELD
    return cells
