"""The cohort by class, as a paper's first table has it. No cell describes fewer than five subjects."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from phenotax.design.columns import Column
from phenotax.design.groups import cells_of
from phenotax.report.focus import Focus
from phenotax.report.wording import amount, percent

MINIMUM, MANY, MAX_LEVELS, MAX_GROUPS = 5, 40, 25, 8
WITHHELD, NEARLY_ALL = "withheld", "nearly all"
HEADINGS = ("Characteristic", "All")


def cohort_table(focus: Focus) -> pd.DataFrame:
    """What cohort.tsv holds: a column for everyone, and one for each class or each third of a number."""
    design, (codes, names) = focus.evaluation.design, focus.groups()
    if not focus.classes:  # The ends of a range would be two people's own values.
        names = ["Lowest third", "Middle third", "Highest third"] if len(names) == 3 else []
    members = [codes == code for code in range(len(names) * (len(names) <= MAX_GROUPS))]
    members = [np.ones(len(codes), bool), *members]
    rows = [["Samples", *(f"{chosen.sum():,}" for chosen in members)]]
    if design.repeated:
        counts = (f"{len(np.unique(design.subject_codes[chosen])):,}" for chosen in members)
        rows.append(["Groups" if design.individuals is None and design.columns else "Subjects", *counts])
    undescribed = ("subject", "group", "name", "constant", "ignored")
    columns = [role.column for role in design.roles if role.name not in undescribed]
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
        yield [f"{title}, mean (SD)", *_means(column.numbers, counted, subjects)]
        return
    if not (levels := _levels(column, subjects)):
        return
    if len(levels) == 1 and not next(iter(levels.values())).all():
        # Any count would give away the few exceptions. These words hold for a large class wherever those are.
        cells = [NEARLY_ALL if len(np.unique(subjects[rows])) >= MANY else WITHHELD for rows in counted]
        yield [f"{title}: {next(iter(levels))}", *cells]
        return
    holders = [[rows[chosen[rows]] for rows in counted] for chosen in levels.values()]
    withheld = _withheld([[set(subjects[rows]) for rows in line] for line in holders])
    for name, line, hidden in zip(levels, holders, withheld, strict=True):
        cells = [
            f"{len(own):,} ({percent(len(own) / len(rows))})" if len(rows) else "–"
            for own, rows in zip(line, counted, strict=True)
        ]
        yield [f"{title}: {name}", *np.where(hidden, WITHHELD, cells).tolist()]


def _means(numbers: np.ndarray, counted: list[np.ndarray], subjects: np.ndarray) -> list[str]:
    known = [rows[~np.isnan(numbers[rows])] for rows in counted]
    (withheld,) = _withheld([[set(subjects[rows]) for rows in known]])
    return [
        "–" if not len(rows) else WITHHELD if hidden else _mean(numbers[rows])
        for rows, hidden in zip(known, withheld, strict=True)
    ]


def _mean(values: np.ndarray) -> str:
    return f"{amount(values.mean())} ({amount(values.std(ddof=1))})"


def _levels(column: Column, subjects: np.ndarray) -> dict[str, np.ndarray]:
    """The name and samples of each row, all with enough subjects. A value that few share may itself name someone.

    Too few other or missing values join the smallest level, or are left out if there is just one.
    """
    sizes = np.bincount(column.codes[cells_of(column.codes + 1, subjects)[0]] + 1, minlength=2)[1:]
    named = [code for code in np.argsort(-sizes, kind="stable")[:MAX_LEVELS] if sizes[code] >= MINIMUM]
    if not named:
        return {}
    rest = {"other": column.known & ~np.isin(column.codes, named), "missing": ~column.known}
    rest = {name: chosen for name, chosen in rest.items() if chosen.any()}
    rows = {code: (str(column.levels[code]), column.codes == code) for code in sorted(named)}
    everyone_else = ~np.isin(column.codes, named)
    if not all(len(np.unique(subjects[chosen])) >= MINIMUM for chosen in rest.values()):
        name = " or ".join(rest)
        rest = {name: everyone_else} if len(np.unique(subjects[everyone_else])) >= MINIMUM else {}
        if not rest and len(named) > 1:
            smallest, chosen = rows[named[-1]]
            rows[named[-1]] = f"{smallest} or {name}", chosen | everyone_else
    levels = dict(rows.values())
    for name, chosen in rest.items():  # A column may have a value of that name too.
        levels[name] = levels.get(name, False) | chosen
    return levels


def _withheld(holders: list[list[set[int]]]) -> np.ndarray:
    """Which cells to withhold, given the subjects in each. The first column is everyone, and the rest are the classes.

    The totals of rows and columns are known, so hiding a small cell is not enough. A whole block is hidden, grown
    until each of its rows and columns holds enough subjects. Subtraction then gives only those sums.
    """
    sizes = np.array([[len(cell) for cell in line] for line in holders])
    is_small = (sizes > 0) & (sizes < MINIMUM)
    withheld = np.zeros_like(is_small)
    withheld[is_small[:, 0]] = True
    rows, columns = (set(places.tolist()) for places in np.nonzero(is_small[:, 1:]))
    by_row = [line[1:] for line in holders]
    by_column = [list(line) for line in zip(*by_row, strict=True)]
    while rows and (_widen(columns, rows, by_row) or _widen(rows, columns, by_column)):
        pass
    withheld[:, 1:][np.ix_(sorted(rows), sorted(columns))] = True
    return withheld


def _widen(places: set[int], lines: set[int], cells: list[list[set[int]]]) -> bool:
    """Add one place to a block if any of its lines needs it, and say whether it did. The smallest cell is chosen."""
    for line in (cells[number] for number in sorted(lines)):
        spare = [place for place, cell in enumerate(line) if cell and place not in places]
        hidden = [line[place] for place in places]
        if spare and (len(hidden) < 2 or len(set().union(*hidden)) < MINIMUM):
            places.add(min(spare, key=lambda place: len(line[place])))
            return True
    return False
