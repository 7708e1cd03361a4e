"""Choosing samples by their metadata, as --where asks. A condition is only ever compared, never run as code."""

import operator
import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd

from phenotax.data.metadata import column, heading_key, numbers
from phenotax.data.numerals import to_floats
from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.data.relabelling import spellings
from phenotax.errors import InputError, some
from phenotax.notices.notice import Notice, left_out

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SIGN = re.compile(r"!=|<=|>=|==|=|<|>")
# Dates that are written year first sort as text does.
DATE = re.compile(r"\d{4}-\d\d-\d\d")


def choose(
    frame: pd.DataFrame, conditions: Iterable[str], source: str
) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """The rows that meet every condition, and who each one left out. A missing value meets none."""
    steps: tuple[Notice, ...] = ()
    kept = np.ones(len(frame), bool)
    for condition in conditions:
        name, sign, value = _parse(condition, frame, source)
        cells = frame[name]
        compare = _in_order if sign in _ORDERS else _among
        known, meets = cells.notna().to_numpy(), compare(cells, sign, value, f"--where {condition!r}")
        if not (kept & known & meets).any():
            whose = "the samples" if kept.all() else "the samples that the conditions before it keep"
            raise InputError(
                f"--where {condition!r} keeps no sample. In {whose}, {name!r} has {_contents(cells[kept])}."
            )
        steps += left_out("where-blank", frame.index[kept & ~known], column=name, condition=condition)
        steps += left_out("where", frame.index[kept & known & ~meets], condition=condition)
        kept &= known & meets
    return frame[kept], steps


def without_names(condition: str, categories: Collection[str]) -> str:
    """A condition as a shared file may hold it. Unless it is on a category, its value could be someone's ID."""
    name, sign, _ = next(_readings(condition))
    is_safe = sign in _ORDERS or heading_key(name) in map(heading_key, categories)
    return condition if is_safe else f"{name}{sign}…"


def anonymous(notice: Notice, categories: Collection[str]) -> Notice:
    """A notice with any condition of it `without_names`."""
    has_condition = "condition" in notice.values
    return (
        notice.having(condition=without_names(notice["condition"], categories)) if has_condition else notice
    )


def categories(frame: pd.DataFrame, subjects: np.ndarray) -> list[str]:
    """The columns whose every value is that of several subjects, so that none can identify one."""
    return [
        str(name)
        for name, cells in frame.items()
        if pd.Series(subjects).groupby(cells.to_numpy()).nunique().min() >= MIN_SUBJECTS
    ]


def _readings(condition: str) -> Iterator[tuple[str, str, str]]:
    for sign in _SIGN.finditer(condition):
        yield _bare(condition[: sign.start()]), sign[0], _bare(condition[sign.end() :])


def _parse(condition: str, frame: pd.DataFrame, source: str) -> tuple[str, str, str]:
    """A condition's column, sign and value. A heading may hold a sign itself, as 'BMI>30' does."""
    readings = list(_readings(condition))
    headings = set(map(heading_key, frame.columns))
    readings.sort(key=lambda reading: heading_key(reading[0]) not in headings)
    if not readings or not all(readings[0]):
        raise InputError(
            f"--where {condition!r} is no condition. Write a column, then =, !=, <, <=, > or >=, then a value, as in "
            f"'age>=18', with quotes so that the shell leaves it alone. The columns are {some(frame.columns, 30)}."
        )
    name, sign, value = readings[0]
    return column(frame, name, f"--where {condition!r}", source), sign, value


def _bare(text: str) -> str:
    """Text without the quotes that R and pandas would want around it."""
    return re.sub(r"""^(["'`])(.*)\1$""", r"\2", text.strip())


def _among(cells: pd.Series, sign: str, value: str, option: str) -> np.ndarray:
    """Which cells are, or with != are not, the value or any of several with commas between them."""
    spelled = {cell: cell for cell in cells.dropna().unique()}
    named = []
    for one in [value] if spellings(value, spelled) else map(_bare, value.split(",")):
        found = spellings(one, spelled) if one not in spelled else [one]
        if (amounts := numbers(cells)) is not None:
            found += list(cells[amounts == to_floats([one])[0]])
        if not found:  # With !=, a slip of typing would otherwise keep everyone.
            raise InputError(f"{option} names {one!r}, but {cells.name!r} has {_contents(cells)}.")
        named += found
    return cells.isin(named).to_numpy() != (sign == "!=")


def _in_order(cells: pd.Series, sign: str, value: str, option: str) -> np.ndarray:
    """Which numbers, or dates that are written year first, lie on this side of the value."""
    if DATE.fullmatch(value) and all(map(DATE.match, cells.dropna())):
        return np.array([_ORDERS[sign](str(cell)[: len(value)], value) for cell in cells])
    amounts, (limit,) = numbers(cells), to_floats([value])
    if amounts is None or not np.isfinite(limit):
        given = cells.dropna().unique().tolist()
        text = [cell for cell, number in zip(given, to_floats(given), strict=True) if not np.isfinite(number)]
        fault = f"{cells.name!r} has {some(text) or 'none'}" if amounts is None else f"{value!r} is not one"
        raise InputError(f"{option} compares numbers, but {fault}. For text, use = or !=.")
    return np.asarray(_ORDERS[sign](amounts, limit))


def _contents(cells: pd.Series) -> str:
    distinct, amounts = sorted(cells.dropna().unique()), numbers(cells)
    if amounts is not None and len(distinct) > 12:
        return f"numbers from {np.nanmin(amounts):g} to {np.nanmax(amounts):g}"
    return some(distinct, 12) or "no values"
