"""Telling which side of a table holds the samples."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.identifiers import SAMPLE_HEADER
from phenotax.data.matrices import dense, some_rows
from phenotax.data.metadata import heading_key
from phenotax.errors import InputError, some
from phenotax.io.headings import FEATURE_HEADER, PLACE_HEADERS, SAMPLE_FIGURE, VALUE_HEADER
from phenotax.io.organisms import are_functions, are_taxa, spread
from phenotax.io.parts import Draft
from phenotax.io.request import Request
from phenotax.io.taxonomies import lineages_in
from phenotax.notices.notice import Notice

# Features differ in size so many times more than samples do, and by this much in natural logarithms.
LEVELS_APART, MIN_SPREAD, MIN_LEVELS = 2, 1, 5
# The letters in a compound's or a function's name, where an ID has only a few
MIN_LETTERS = 6

Sign = Callable[[Draft, Request], object]


def oriented(draft: Draft, request: Request) -> Draft:
    """The draft with its samples in rows, by the first sign that holds for one side and not for the other.

    A guess from the values gets a note, and so does turning a DataFrame, whose samples are otherwise its rows.
    """
    if request.samples_in:
        return draft.turned() if request.samples_in == "columns" else draft
    has_names = any(draft.rows.index)
    is_shared = draft.columns.index.name == draft.rows.index.name  # The corner usually heads the rows.
    probe = replace(draft, columns=draft.columns.rename_axis("")) if is_shared else draft
    ways = {"rows": probe, "columns": probe.turned()}
    for sign in (*BY_NAMES, *(BY_GUESS if has_names else ())):
        if len(fitting := [way for way, one in ways.items() if sign(one, request)]) == 1:
            way, is_told = fitting[0], fitting == ["columns"] if draft.usually_rows else sign in BY_GUESS
            note = Notice("samples-in", way=way, sample=ways[way].rows.index[len(ways[way].rows) // 2])
            return (draft if way == "rows" else draft.turned()).noting(*[note] * is_told)
    if draft.usually_rows:
        return draft
    if not has_names:
        raise InputError(
            f"{draft.source} has no column that names its rows. Add one or, if the rows are samples that have no"
            " IDs, add --samples-in rows."
        )
    raise InputError(
        f"Nothing in {draft.source} shows whether its samples are the rows ({some(draft.rows.index, 2)}) or the"
        f" columns ({some(draft.columns.index, 2)}). Add --samples-in rows or --samples-in columns."
    )


def _share(side: pd.DataFrame, test: Callable[[str], object]) -> float:
    names = spread(side.index)
    return sum(bool(test(name)) for name in names) / max(1, len(names))


def _are_listed(draft: Draft, request: Request) -> bool:
    # Rows that are only numbered also match the metadata's ages.
    return _share(draft.rows, lambda name: not name.isdigit() and request.lists_sample(name)) > 1 / 2


def _has_expected_features(draft: Draft, request: Request) -> bool:
    return _share(draft.columns, request.lists_feature) > 1 / 2


def _has_named_features(draft: Draft, request: Request) -> bool:
    return are_taxa(names := list(draft.columns.index)) or are_functions(names)


def _has_described_features(draft: Draft, request: Request) -> bool:
    """They have lineages, or an m/z. A sample may have a mass."""
    headings = [str(draft.columns.index.name), *map(str, draft.columns), *draft.rows.index[:100]]
    has_mz = any(PLACE_HEADERS["m/z"].fullmatch(name) and "z" in name.lower() for name in headings)
    return has_mz or bool(lineages_in(draft.columns.head(200)))


def _has_the_label(draft: Draft, request: Request) -> bool:
    named = set(map(heading_key, request.roles.aside))
    return bool(named) and not named.isdisjoint(
        map(heading_key, map(str, (*draft.rows, *draft.columns.index)))
    )


def _has_a_heading_of_features(draft: Draft, request: Request) -> bool:
    is_one_sample = all(map(VALUE_HEADER.fullmatch, draft.rows.index))
    return is_one_sample or bool(FEATURE_HEADER.fullmatch(str(draft.columns.index.name)))


def _has_some_listed(draft: Draft, request: Request) -> bool:
    lead = _share(draft.rows, request.lists_sample) - _share(draft.columns, request.lists_sample)
    is_by_chance = all(map(str.isdigit, draft.rows.index)) and _has_steady_rows(draft.turned(), request)
    return (lead > 0 and not is_by_chance) or _share(draft.columns, request.lists_feature) > 0


def _has_steady_rows(draft: Draft, request: Request) -> bool:
    cells = np.nan_to_num(dense(some_rows(some_rows(draft.values).T).T))
    if min(cells.shape) < MIN_LEVELS or (cells < 0).any() or not cells.any():
        return False
    # Quartiles, so that a blank or a column of masses counts for nothing.
    rows, columns = (
        np.ptp(np.quantile(np.log(x[x > 0]), [0.25, 0.75])) for x in (cells.sum(1), cells.sum(0))
    )
    return bool(columns > max(MIN_SPREAD, LEVELS_APART * rows))


def _has_figures_of_samples(draft: Draft, request: Request) -> bool:
    """Such as an age or a treatment. Features too have a class, a total and a mean."""
    names = (str(name) for name in (*draft.rows, *draft.columns.index[:50], *draft.columns.index[-50:]))
    return any(
        SAMPLE_FIGURE.fullmatch(x) and not re.search("(?i)class|total|sum|mean|average", x) for x in names
    )


def _has_worded_features(draft: Draft, request: Request) -> bool:
    names = spread(draft.columns.index)
    stems = {stem for name in names if len(stem := re.sub(r"[\W\d_]", "", name)) >= MIN_LETTERS}
    return 2 * len(stems) > len(names)


def _has_a_heading_of_samples(draft: Draft, request: Request) -> bool:
    """This comes late, since MetaboAnalyst heads its tables so either way round."""
    return bool(SAMPLE_HEADER.fullmatch(str(draft.rows.index.name)))


def _is_one_sample(draft: Draft, request: Request) -> bool:
    return len(draft.rows) == 1


BY_NAMES: tuple[Sign, ...] = (
    _are_listed,
    _has_expected_features,
    _has_named_features,
    _has_described_features,
    _has_a_heading_of_features,
    _has_the_label,
    _has_some_listed,
)
BY_GUESS: tuple[Sign, ...] = (
    _has_steady_rows,
    _has_figures_of_samples,
    _has_worded_features,
    _has_a_heading_of_samples,
    _is_one_sample,
)
