"""Plain tables either way round: classic OTU tables, merged profiles, and exports from R and spreadsheets."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.cells import are_measurements, folded
from phenotax.data.metadata import distinct, heading_key
from phenotax.data.numerals import to_floats
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io import long
from phenotax.io.audit.aside import with_columns
from phenotax.io.audit.non_features import may_be_metadata
from phenotax.io.audit.pooling import pooled, repeats_a_measurement
from phenotax.io.audit.samples import not_samples, statistics
from phenotax.io.audit.values import FOR_ALSO, kind_of
from phenotax.io.layout import LINEAGE_HEADER, Layout, find_layout, is_annotation
from phenotax.io.orientation import is_known, samples_are_rows
from phenotax.io.peaks import read_peaks, with_own_ids
from phenotax.io.request import UNNAMED, Request, checked, sample_name
from phenotax.io.taxonomies import are_ranks, from_ranks
from phenotax.io.text.grid import Grid
from phenotax.io.text.values import read_columns, read_values, read_with_gaps
from phenotax.options import Values
from phenotax.taxa.names import parse_lineage, spell
from phenotax.taxa.ranks import GENUS, LETTERS, RANK_NAMES, RANKS, Lineage

# Headers that say what the numbers are, and not whose they are.
_NO_NAME = re.compile(
    r"|(?:read[ _]?)?counts?|reads|(?:rel(?:ative)?[ _.]?)?abundance|value|percent|fraction|unnamed sample"
    r"|metaphlan\d?[ _]analysis",
    re.IGNORECASE,
)
# A heading's unit, as in 'abundance (%)'. After a number it is part of a name, such as 'DSS 2%'.
PERCENT = re.compile(r"[ _]*[(\[]?(?:(?<!\d)(?<!\d )%|(?<![a-z])percent(?:ages?)?)[)\]]?$", re.IGNORECASE)
Columns = list[tuple[str, list[str]]]


def read(grid: Grid, request: Request) -> Table:
    """Any grid with names along two sides and numbers between them."""
    layout = find_layout(grid, request.sample_hint)
    if table := _long(layout, request):
        return table
    header, corner = layout.header, layout.header[layout.names]
    notes: list[str] = []
    if peaks := read_peaks(layout, request):
        (layout, names, notes), lineages = peaks, None
    else:
        names, lineages = _row_names(layout)
    values, is_clean = _numbers(layout)
    columns = [header[j] for j in layout.numeric]
    by_rows: bool | None = layout.unnamed == "rows"
    if len(columns) == 1 and _NO_NAME.fullmatch(columns[0]):
        columns = [sample_name(grid.source)]
    elif not any(header):
        raise InputError(
            f"{grid.source} has no header. Add a first line that names its {len(header):,} columns."
        )
    elif not lineages and not layout.unnamed:
        by_rows = samples_are_rows(names, columns, corner, values, request, [header[j] for j in layout.text])
    # P-values have gaps and fold changes are negative, so they can't wait for the audit.
    if (
        not (is_clean or by_rows)
        and values.size > 1
        and (odd := statistics(values.T, columns, request.sample_hint))
    ):
        notes.append(not_samples([columns[k] for k in sorted(odd)]))
        layout = replace(layout, numeric=[j for k, j in enumerate(layout.numeric) if k not in odd])
        columns = [header[j] for j in layout.numeric]
    samples, features = (names, columns) if by_rows else (columns, names)
    about = _text_columns(layout) if by_rows else _text_rows(layout)
    if not is_clean:
        kept, values, more = _without_metadata(layout, bool(by_rows), features, lineages, request)
        features, lineages = [features[k] for k in kept], lineages and [lineages[k] for k in kept]
        about += more
    values = values if by_rows else values.T
    notes += [] if by_rows else _notes(layout, samples, by_rows is None)
    is_label = (
        bool(corner) and heading_key(corner) == heading_key(request.roles.label) and not request.sample_hint
    )
    if is_label and not layout.unnamed:  # What stands in the place of IDs is the label.
        about.append((corner, samples))
    if is_label or layout.unnamed:
        word, digits = "row" if by_rows else "column", len(str(len(samples)))
        samples = [f"{word} {i + 1:0{digits}}" for i in range(len(samples))]
        notes.append(f"The samples have no IDs, so they are numbered: {some(samples, 2)}.")
    if lineages and corner.lower() in RANK_NAMES:  # The rows have nothing but their ranks to tell them apart.
        features = [spell(lineage) or "unclassified" for lineage in lineages]
    if len(samples) > 2 and not samples[-1] and np.allclose(values[:-1].sum(axis=0), values[-1], rtol=1e-3):
        samples = [*samples[:-1], UNNAMED]
    is_a_side = not by_rows and len(features) == len(layout.body)
    if is_a_side and not peaks and repeats_a_measurement(values, features, lineages, request.values):
        features = with_own_ids(features, layout)
    values, features, lineages, summed = pooled(
        values, features, lineages, request.values, "" if by_rows else corner
    )
    name = "OTU table" if corner.lower() == "#otu id" else "table"
    table = checked(
        values,
        samples,
        features,
        lineages,
        source=grid.source,
        format=name,
        notes=(*notes, *summed),
        any_values=True,
    )
    if len(features) <= request.roles.assay_size:
        table = replace(table, in_percent=_in_percent(layout, bool(by_rows)))
    return with_columns(replace(table, id_heading=corner) if by_rows else table, about)


def _in_percent(layout: Layout, by_rows: bool) -> tuple[str, ...]:
    """The features with a percent sign in their cells, or all of them if the heading over the table says so."""
    header = layout.header
    names, *columns = read_columns(layout.body, [layout.names, *layout.numeric])
    headings = [header[j] for j in layout.numeric]
    cells = (
        zip(headings, columns, strict=True)
        if by_rows
        else zip(names, zip(*columns, strict=True), strict=True)
    )
    over_all = [header[layout.names], *(headings if len(headings) == 1 and not by_rows else ())]
    is_headed = any(map(PERCENT.search, over_all))
    return tuple(name for name, own in cells if is_headed or any(cell.endswith("%") for cell in own))


def by_columns(grid: Grid, request: Request, name: str) -> Table:
    """A profiler's table that needs nothing but its name, and has a column for each sample."""
    return replace(read(grid, replace(request, samples_in="columns")), format=name)


def _numbers(layout: Layout) -> tuple[np.ndarray, bool]:
    """The values as laid out, as far as they can be read, and whether each is a number and none is negative."""
    where = layout.body, layout.header, layout.numeric, layout.names
    with suppress(InputError):
        return (values := read_values(*where)), bool(values.min(initial=0) >= 0)
    with suppress(InputError):
        return read_with_gaps(*where), False
    return np.zeros((1, 1)), False  # The fault may lie in metadata, which needn't be numbers.


def _long(layout: Layout, request: Request) -> Table | None:
    header, body = layout.header, layout.body
    if (value := long.value_column(header, layout.numeric)) is None:
        return None
    others = sorted({layout.names, *layout.text, *layout.numeric} - {value})
    names = distinct([header[j] for j in others])
    cells = pd.DataFrame(dict(zip(names, read_columns(body, others), strict=True)), dtype=object)

    def values(may_have_gaps: bool) -> np.ndarray:
        try:
            return read_values(body, header, [value], layout.names)[:, 0]
        except InputError:
            if not may_have_gaps:
                raise
        return read_with_gaps(body, header, [value], layout.names)[:, 0]

    return long.pivot(cells, values, body.source, request)


def _notes(layout: Layout, samples: list[str], guessed: bool) -> list[str]:
    """What was assumed of a table that has a column for each sample."""
    notes = []
    if guessed:
        notes.append(
            f"The columns ({some(samples, 2)}) were taken as samples; --samples-in rows overrules that."
        )
    if unused := [name for j in layout.text if (name := layout.header[j]) and not is_annotation(name)]:
        notes.append(f"Columns of text were passed over: {some(unused)}.")
    return notes


def _row_names(layout: Layout) -> tuple[list[str], list[Lineage] | None]:
    """The rows' names, and their lineages where other columns give them."""
    header, body = layout.header, layout.body
    if layout.unnamed == "rows":
        return [""] * len(body), None
    ranked = [j for j in sorted([layout.names, *layout.text]) if header[j].lower() in RANK_NAMES]
    joined = [j for j in layout.text if LINEAGE_HEADER.fullmatch(header[j]) or not header[j]]
    spread = layout.numeric[:: 1 + len(layout.numeric) // 50]
    # Beside columns of taxa, Class and Species describe the samples.
    if len(ranked) > 1 and 2 * sum(is_known(header[j]) for j in spread) <= len(spread):
        names, *ranks = read_columns(body, [layout.names, *ranked])
        if are_ranks(headings := [header[j] for j in ranked], ranks):
            return names, from_ranks(headings, ranks)
        if layout.names in ranked:  # Lipids are listed by class and species.
            return max(ranks, key=lambda column: len(set(column))), None
    names, *texts = read_columns(body, [layout.names, *joined[:1]])
    if prefixed := _with_stated_ranks(texts[0] if texts and any(texts[0]) else names, layout):
        return prefixed, None
    lineages = [parse_lineage(text) for column in texts for text in column]
    return names, lineages if any(lineages) else None


def _with_stated_ranks(names: list[str], layout: Layout) -> list[str] | None:
    """Plain names with a prefix such as g__, if a column gives them several ranks."""

    def holds_ranks(j: int) -> bool:
        return len({row[j].lower() for row in layout.body.head if j < len(row)} & set(RANKS[: GENUS + 1])) > 2

    column = next(filter(holds_ranks, layout.text), None)
    if column is None or 2 * sum(not name or ";" in name or "__" in name for name in names) > len(names):
        return None
    stated = [folded(rank).rstrip(".") for rank in read_columns(layout.body, [column])[0]]
    letters = {rank: LETTERS[level] for rank, level in RANK_NAMES.items()}
    if "domain" in stated or "superkingdom" in stated:  # NCBI's kingdoms are below its domains.
        del letters["kingdom"]
    return [f"{letters.get(rank, 'x')}__{name}" for rank, name in zip(stated, names, strict=True)]


def _text_columns(layout: Layout) -> Columns:
    named = [j for j in layout.text if layout.header[j]]
    cells = read_columns(layout.body, named) if named else []
    return [(layout.header[j], column) for j, column in zip(named, cells, strict=True)]


def _text_rows(layout: Layout) -> Columns:
    return [(row[0], [row[j] if j < len(row) else "" for j in layout.numeric]) for row in layout.about]


def _without_metadata(
    layout: Layout, by_rows: bool, features: list[str], lineages: list[Lineage] | None, request: Request
) -> tuple[list[int], np.ndarray, Columns]:
    """Read a table in which some cells are words, gaps or negative. Among abundances, those are metadata.

    Returns:
        The positions of the features that remain, their values as laid out, and the columns of metadata.
    """
    body, numeric = layout.body, layout.numeric

    def read_without(found: Collection[int]) -> tuple[list[int], np.ndarray, Values]:
        kept = [k for k in range(len(features)) if k not in found]
        rows, columns = (body, [numeric[k] for k in kept]) if by_rows else (body.only(kept), numeric)
        values = read_with_gaps(rows, layout.header, columns, layout.names)
        names, taxa = [features[k] for k in kept], lineages and [lineages[k] for k in kept]
        kind = request.values or kind_of(values if by_rows else values.T, names, taxa)[0]
        try:  # Shares can have no gap, and this names the line of any.
            values = read_values(rows, layout.header, columns, layout.names) if kind == "shares" else values
        except InputError as error:
            advice = (
                "" if request.values else f" If these are intensities, add --values intensities. {FOR_ALSO}"
            )
            raise InputError(f"{error}{advice}") from None
        return kept, values, kind

    suspects = may_be_metadata(features, lineages, request.roles)
    if by_rows:
        texts = read_columns(body, [numeric[k] for k in suspects]) if suspects else []
    else:
        texts = [cells for _, cells in _text_rows(replace(layout, about=[body.row(k) for k in suspects]))]
    found = {k: cells for k, cells in zip(suspects, texts, strict=True) if not (to_floats(cells) >= 0).all()}
    found = found if len(found) < len(features) else {}
    kept, values, kind = read_without(found)
    if kind != "shares" and found:  # Other values have gaps and signs of their own.
        found = {k: cells for k, cells in found.items() if not are_measurements(cells)}
        kept, values, _ = read_without(found)
    return kept, values, [(features[k], cells) for k, cells in found.items()]
