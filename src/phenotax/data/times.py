"""When each sample was taken, from a column of numbers, dates, or names such as D7 and week 12."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.metadata import numbers
from phenotax.errors import InputError, some

_DATE_FORMATS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%Y", "%d-%b-%y")
_TIME_OF_DAY = re.compile(r"[ T]\d\d?:\d\d.*")
_NAME = re.compile(r"(?P<before>\D*?)(?P<dash>-?)(?P<number>\d+(?:\.\d+)?)(?P<after>\D*)")
_DAYS = {
    "h|hrs?|hours?": 1 / 24,
    "d|days?": 1,
    "w|wks?|weeks?": 7,
    "m|mo|months?": 30.44,
    "y|yrs?|years?": 365.25,
}
_START = "baseline"


class Times(NamedTuple):
    """Each sample's time, with NaN for none.

    Attributes:
        title: What the values measure, for an axis.
        names: Each value as the sheet writes it, where that is no plain number.
    """

    column: str
    values: np.ndarray
    title: str
    names: dict[float, str]

    def name(self, value: float) -> str:
        return self.names.get(value, f"{value:g}")


def read_times(cells: pd.Series, subjects: np.ndarray) -> Times:
    """Dates become days since each subject's first sample, as a calendar date could identify someone."""
    column, written = str(cells.name), list(cells.dropna().unique())
    if (values := numbers(cells)) is not None:
        return Times(column, values, column, {})
    if days := _of_dates(column, written):
        known = cells.map(days).astype(float)
        has_repeats = len(np.unique(subjects)) < len(subjects)
        first = known.groupby(subjects * has_repeats).transform("min")
        return Times(column, (known - first).to_numpy(), "Days since the first sample", {})
    if named := _of_names(written):
        names = {value: name for name, value in reversed(named.items())}
        return Times(column, cells.map(named).to_numpy(float), column, names)
    raise InputError(
        f"--time {column!r} can't be put in order: it has {some(sorted(written), 12) or 'no values'}. Give numbers,"
        " dates, or names with one number each, such as D7 or week 12."
    )


def _of_dates(column: str, written: Sequence[str]) -> dict[str, float]:
    """Each date as a number of days, if one format reads them all."""
    plain = [re.sub(r"[./ ]", "-", _TIME_OF_DAY.sub("", text)) for text in written]
    tried = (pd.to_datetime(plain, format=form, errors="coerce") for form in _DATE_FORMATS)
    readings = {tuple(day.toordinal() for day in days) for days in tried if days.notna().all()}
    if len(readings) > 1:
        raise InputError(
            f"--time {column!r} has dates such as {some(written)}, which may give the day or the month first. Write"
            " them as 2024-03-31."
        )
    return dict(zip(written, readings.pop(), strict=True)) if readings else {}


def _of_names(written: Sequence[str]) -> dict[str, float]:
    """Each name's number, if all have the same words. Names in several units of time are taken in days."""
    names = [name for name in written if name.casefold() != _START]
    parts = [found for name in names if (found := _NAME.fullmatch(name))]
    if not parts or len(parts) < len(names):
        return {}
    units = [re.sub(r"[\W_]", "", part["before"] + part["after"]).casefold() for part in parts]
    scales = [1.0] * len(units) if len(set(units)) == 1 else list(map(_in_days, units))
    # A dash that only some names have is a minus sign, as in D-7 beside D7.
    has_signs = not all(part["dash"] for part in parts)
    values = dict.fromkeys(written, 0.0)
    for name, part, scale in zip(names, parts, scales, strict=True):
        values[name] = float(part["dash"] * has_signs + part["number"]) * scale
    return values if all(scales) else {}


def _in_days(unit: str) -> float:
    return next((days for pattern, days in _DAYS.items() if re.fullmatch(pattern, unit)), 0)
