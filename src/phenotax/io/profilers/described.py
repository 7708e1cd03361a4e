"""One reader for every profile that is a header over named columns. A `Format` says what the columns hold."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd

from phenotax.data.matrices import membership
from phenotax.data.numerals import NUMBER
from phenotax.data.table import Table, Unit
from phenotax.errors import InputError, some
from phenotax.io import limits
from phenotax.io.headings import is_feature_figure
from phenotax.io.organisms import is_word
from phenotax.io.request import ID_MARK, profile, sample_name
from phenotax.io.text.grid import Grid, heading
from phenotax.io.text.values import read_columns, read_values
from phenotax.taxa.names import clade_name, parse_lineage, parse_name
from phenotax.taxa.ranks import ALL, RANK_NAMES, RANKS

UNCLASSIFIED = "unclassified"
# As a pattern of `Format.values`: every column of numbers that doesn't describe the taxon is a sample.
OTHER_COLUMNS = "(?P<sample>.+)"
_NO_SAMPLE = ("", "unnamed sample")


@dataclass(frozen=True, eq=False)
class Format:
    """What a profiler's columns hold. Headings are in lower case, with _ for a space.

    Attributes:
        name: What users call it. Files of different names aren't merged.
        about: The headings that describe a row's taxon. One that a file lacks counts as empty.
        values: Patterns for the headings of abundances, with their units; the first that fits is used. A group
            called `sample` names the column's sample.
        taxon: A feature's name from the cells of `about`, or None to skip the row. By default, the first cell.
        sample: In a table with a row for each sample and taxon, the headings that may name the sample.
        ranks: 'stacked' if a clade's value includes the rows below it, and 'flat' if it surely doesn't.
        pooled: Whether rows may share a taxon, and are then summed.
        zero: What the tool writes in place of a zero, if anything.
    """

    name: str
    about: tuple[str, ...]
    values: Mapping[str, Unit]
    taxon: Callable[..., str | None] | None = None
    sample: tuple[str, ...] = ()
    ranks: Literal["stacked", "flat"] | None = None
    pooled: bool = False
    zero: str | None = None


def read(grid: Grid, row: int, form: Format, samples: Sequence[str] = ()) -> Table:
    """The table below the header in this row. `samples` names the file's one sample, or else each row's."""
    header, body = grid.row(row), grid.below(row)
    headings = list(map(heading, header))
    columns, names, unit = _value_columns(body, header, form)
    text = [name for name in (*form.about, *form.sample) if name in headings]
    values = read_values(body, header, columns, headings.index(text[0]), form.zero)
    if _ends_in_total(body, values):
        body, values, samples = body.only(range(len(body) - 1)), values[:-1], samples[: len(body) - 1]
    cells = dict(zip(text, read_columns(body, list(map(headings.index, text))), strict=True))
    about = [cells.get(name, [""] * len(body)) for name in form.about]
    features: list = list(map(_remembering(form.taxon), *about)) if form.taxon else about[0]
    samples = samples or next((cells[name] for name in form.sample if any(cells.get(name, ()))), ())
    if len(set(samples)) == 1:
        names, samples = [samples[0]], ()
    if samples or form.pooled or (form.taxon and (None in features or features.count(UNCLASSIFIED) > 1)):
        values, features, found = _gathered(body, values, features, samples, form.pooled)
        names = found or names
    names = [sample_name(grid.source) if name in _NO_SAMPLE else name for name in names]
    table = profile(
        values.T, names, features, grid.source, tool=form.name, unit=unit, only_taxa=len(names) == 1
    )
    return replace(table, rank=_rank(table, form))


def _value_columns(body: Grid, header: list[str], form: Format) -> tuple[list[int], list[str], Unit]:
    """The columns of abundances, their samples where the headings give them, and their unit."""
    others = [j for j, name in enumerate(header) if name and heading(name) not in form.about]
    for pattern, unit in form.values.items():
        if pattern == OTHER_COLUMNS and len(others) > 1:
            others = [j for j in others if not holds_words(body, j) and not _is_figure(header[j])]
        fits = re.compile(pattern.replace("_", "[ _]"), re.IGNORECASE).fullmatch
        if found := {j: match for j in others if (match := fits(header[j]))}:
            return list(found), [match.groupdict().get("sample") or "" for match in found.values()], unit
    raise InputError(
        f"{body.source} is from {form.name}, but has no column of abundances among {some(header, 8)}. "
        "Give the file as the profiler wrote it."
    )


def holds_words(body: Grid, column: int) -> bool:
    """Whether a column starts with text and no numbers."""
    cells = [row[column] for row in body.head if column < len(row) and row[column]]
    return bool(cells) and not any(map(NUMBER.fullmatch, cells))


def _is_figure(name: str) -> bool:
    return is_word(name) and is_feature_figure(name)


def _ends_in_total(body: Grid, values: np.ndarray) -> bool:
    """No tool writes a row of totals, but a person may add one."""
    if len(body) < 3 or not _is_figure(next(filter(None, body.row(len(body) - 1)), "")):
        return False
    return bool(np.allclose(values[:-1].sum(axis=0), values[-1], rtol=1e-2))


@lru_cache(maxsize=4)
def _remembering(taxon: Callable[..., str | None]) -> Callable[..., str | None]:
    """A folder repeats the same taxa in every file."""
    return lru_cache(maxsize=1 << 16)(taxon)


def _gathered(
    body: Grid, values: np.ndarray, features: list, samples: Sequence[str], pooled: bool
) -> tuple[np.ndarray, list[str], list[str]]:
    """The values as (features, samples) with one row a feature, those features, and any samples of the rows."""
    places, distinct = pd.factorize(np.array(features, dtype=object))
    owners, names = pd.factorize(np.array(samples or [""] * len(body), dtype=object))
    kept = np.flatnonzero(places >= 0)
    twice = kept[pd.Index(places[kept] * len(names) + owners[kept]).duplicated()]
    if not pooled and (again := [i for i in twice if features[i] != UNCLASSIFIED]):
        raise InputError(
            f"{body.source}, line {body.numbers[again[0]]}: {some([features[again[0]]])} is listed twice for one "
            "sample. Give each sample once, under a name of its own."
        )
    if not samples:
        return membership(places[kept], kept, (len(distinct), len(body))) @ values, list(distinct), []
    limits.check(body.source, "values", len(distinct) * len(names))
    wide = np.zeros((len(distinct), len(names)))
    np.add.at(wide, (places[kept], owners[kept]), values[kept, 0])
    return wide, list(distinct), list(names)


def _rank(table: Table, form: Format) -> str | None:
    if form.ranks == "stacked":
        depths = filter(None, (parse_name(feature).depth for feature in table.features))
        first = next(depths, 0)
        return ALL if any(depth != first for depth in depths) else None
    finest = max(map(len, table.lineages), default=0) if form.ranks == "flat" else 0
    return RANKS[finest - 1] if finest else None


def clade(path: Sequence[str], rank: str, taxid: str = "") -> str | None:
    """The feature at the end of a path of names, whose rank the file states. None if that rank isn't kept."""
    level = RANK_NAMES.get(rank.lower())
    *above, name = (name[3:] if name[1:3] == "__" else name for name in map(str.strip, path))
    if level is None or (rank.lower() == "kingdom" and above):  # NCBI's kingdoms are below its domains.
        return None
    if len(above) != level:  # The path skips ranks, or has clades between them.
        above = [*parse_lineage(";".join(path)), *[""] * level][:level] if above else [""] * level
    return clade_name((*above, name), taxid if taxid[:1].isdigit() else "")


def part_of(lineage: str, name: str) -> str:
    """The feature for a genome or cluster that has a name of its own within a taxon."""
    return f"{lineage}{ID_MARK}{name}" if lineage else name


def named_by_files(table: Table) -> Table:
    """The table with its samples' paths cut to what tells them apart: the file's name, or else its folder's."""
    for name in (sample_name, lambda path: ["", *path.split("/")][-2]):
        names = tuple(map(name, table.samples))
        if all(names) and len(set(names)) == len(names):
            return replace(table, samples=names)
    return table
