"""Columns such as sex, which each study's sheet may write in its own way."""

from collections.abc import Collection
from itertools import combinations, product

import pandas as pd

from phenotax.data.cells import folded
from phenotax.data.cohort import FILE
from phenotax.data.metadata import heading_key, numbers
from phenotax.errors import InputError, some
from phenotax.notices.notice import Notice

# A column with more values than this in one sheet holds IDs or amounts, and no categories.
MAX_LEVELS = 6


def spelled_out(rows: pd.DataFrame, untouched: Collection[str]) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """The stacked rows, where a sheet that has M and F takes another sheet's male and female."""
    rows, notes = rows.copy(), []
    for name in rows.columns.difference([FILE, *untouched]):
        levels = {study: set(cells.dropna()) for study, cells in rows[name].groupby(rows[FILE].to_numpy())}
        levels = {
            study: own
            for study, own in levels.items()
            if len(own) <= MAX_LEVELS and all(map(str.isalpha, own))
        }
        longest_first = sorted(levels.values(), key=lambda own: (-len("".join(own)), sorted(own)))
        for study, own in levels.items():
            if longer := next(filter(None, (_abbreviated(own, other) for other in longest_first)), None):
                rows[name] = rows[name].mask(rows[FILE] == study, rows[name].replace(longer))
                pairs = ", ".join(f"{short!r} as {long!r}" for short, long in sorted(longer.items()))
                notes.append(Notice("words-borrowed", column=name, study=study, pairs=pairs))
    return rows, tuple(notes)


def _abbreviated(own: set[str], other: set[str]) -> dict[str, str]:
    """The longer word for each of a sheet's values, if every one is the start of exactly one of another's."""
    starts = {short: [long for long in other if folded(long).startswith(folded(short))] for short in own}
    if any(len(found) != 1 or len(found[0]) == len(short) for short, found in starts.items()):
        return {}
    longer = {short: found[0] for short, found in starts.items()}
    return longer if len(set(longer.values())) == len(longer) else {}


def check_covariates(rows: pd.DataFrame, covariates: Collection[str]) -> tuple[Notice, ...]:
    """Refuse a covariate that two sheets write in different ways, and note the sheets that lack one."""
    notes, wanted = [], set(map(heading_key, covariates))
    for name in (name for name in rows if heading_key(name) in wanted):
        given = {study: cells.dropna() for study, cells in rows[name].groupby(rows[FILE].to_numpy())}
        coded = [study for study, cells in given.items() if len(cells) and numbers(cells) is not None]
        worded = [study for study, cells in given.items() if len(cells) and cells.str.isalpha().all()]
        levels = {study: set(map(folded, given[study])) for study in worded}
        # A sheet with one level, such as its own country, need share it with none.
        varied = [study for study in worded if len(levels[study]) > 1]
        strangers = [(a, b) for a, b in combinations(varied, 2) if levels[a].isdisjoint(levels[b])]
        if pairs := [*product(coded, worded), *strangers]:
            first, second = (f"{some(sorted(set(given[study])), 3)} in {study}" for study in pairs[0])
            raise InputError(
                f"The covariate {name!r} is {first}, but {second}. Write it the same way in every sheet."
            )
        if lacking := [study for study, cells in given.items() if cells.empty]:
            notes.append(Notice("covariate-missing", column=name, studies=lacking))
    return tuple(notes)
