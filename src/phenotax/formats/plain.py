"""Plain tables either way round: classic OTU tables, merged profiles, and exports from R and spreadsheets."""

import re
from dataclasses import replace

import numpy as np

from phenotax.errors import counted, some
from phenotax.formats.grid import Grid
from phenotax.formats.layout import LINEAGE_HEADER, Layout, find_layout
from phenotax.formats.orientation import samples_are_rows
from phenotax.formats.request import Request, checked, sample_name
from phenotax.formats.taxonomies import from_ranks
from phenotax.formats.values import read_columns, read_values
from phenotax.table import Table, membership
from phenotax.taxonomy import RANK_NAMES, Lineage, parse_lineage, parse_name, spell

_TOTAL = re.compile(r"(?:grand |row |column )?(?:totals?|sum):?", re.IGNORECASE)
# Headers that say what the numbers are, and not whose they are.
_NO_NAME = re.compile(
    r"|(?:read[ _]?)?counts?|reads|(?:rel(?:ative)?[ _.]?)?abundance|value|percent|fraction|unnamed sample"
    r"|metaphlan\d?_analysis",
    re.IGNORECASE,
)


def read(grid: Grid, request: Request) -> Table:
    """Any grid with names along two sides and numbers between them."""
    layout = find_layout(grid, request.sample_hint)
    header = layout.header
    names, lineages = _row_names(layout)
    values = read_values(layout.body, header, layout.numeric, layout.names)
    columns = [header[j] for j in layout.numeric]
    notes = []
    rows_kept, columns_kept = _not_totals(names, values), _not_totals(columns, values.T)
    if not (rows_kept.all() and columns_kept.all()):
        notes.append("A row or column of totals was set aside.")
        values = values[np.ix_(rows_kept, columns_kept)]
        names, columns = (
            [x for x, kept in zip(*side, strict=True) if kept]
            for side in ((names, rows_kept), (columns, columns_kept))
        )
        lineages = lineages and [lineage for lineage, kept in zip(lineages, rows_kept, strict=True) if kept]
    unnamed = len(columns) == 1 and _NO_NAME.fullmatch(columns[0])
    by_rows = (
        False
        if lineages or unnamed
        else samples_are_rows(names, columns, header[layout.names], values, request)
    )
    if by_rows is None:
        notes.append(
            f"The columns ({some(columns, 2)}) were taken as the samples; --samples-in rows overrules that."
        )
    if unnamed:
        columns = [sample_name(grid.source)]
    elif not any(header):
        columns = [f"{sample_name(grid.source)}.{j}" for j in range(1, len(columns) + 1)]
    if lineages and header[layout.names].lower() in RANK_NAMES:
        values, names, lineages = _pooled(values, lineages)
    parts = (values, names, columns) if by_rows else (values.T, columns, names)
    table = checked(*parts, lineages, source=grid.source, format=_format(layout), notes=tuple(notes))
    words = [header[j] for j in layout.text] if by_rows else layout.skipped
    return _without_metadata(table, words) if words else table


def by_columns(grid: Grid, request: Request, name: str) -> Table:
    """A profiler's table that needs nothing but its name, and has a column for each sample."""
    return replace(read(grid, replace(request, samples_in="columns")), format=name)


def _row_names(layout: Layout) -> tuple[list[str], list[Lineage] | None]:
    """The rows' names, and their lineages where other columns give them."""
    header, body = layout.header, layout.body
    ranked = [j for j in sorted([layout.names, *layout.text]) if header[j].lower() in RANK_NAMES]
    joined = [j for j in layout.text if LINEAGE_HEADER.fullmatch(header[j]) or not header[j]]
    if len(ranked) > 1:
        names, *ranks = read_columns(body, [layout.names, *ranked])
        return names, from_ranks([header[j] for j in ranked], ranks)
    names, *texts = read_columns(body, [layout.names, *joined[:1]])
    lineages = [parse_lineage(text) for column in texts for text in column]
    return names, lineages if any(lineages) else None


def _not_totals(names: list[str], values: np.ndarray) -> np.ndarray:
    kept = np.array([not _TOTAL.fullmatch(name) for name in names])
    if len(names) > 2 and not names[-1]:
        kept[-1] = not np.allclose(values[:-1].sum(axis=0), values[-1], rtol=1e-3)
    return kept


def _pooled(values: np.ndarray, lineages: list[Lineage]) -> tuple[np.ndarray, list[str], list[Lineage]]:
    """Sum rows that have nothing but their ranks to tell them apart."""
    places: dict[Lineage, int] = {}
    groups = np.array([places.setdefault(lineage, len(places)) for lineage in lineages])
    sums = membership(groups, np.arange(len(groups)), (len(places), len(groups))) @ values
    return sums, [spell(lineage) or "unclassified" for lineage in places], list(places)


def _without_metadata(table: Table, words: list[str]) -> Table:
    """Text among the features is metadata. Beside lineages, so are the numbers with other names."""
    taxa = np.array([parse_name(name).depth > 0 or "_" in name[-2:] for name in table.features])
    if np.mean([";" in name or "|" in name for name in table.features]) > 0.5 and not taxa.all():
        words = words + [name for name, taxon in zip(table.features, taxa, strict=True) if not taxon]
        table = table.select(np.flatnonzero(taxa))
    note = f"Set aside {counted(len(words), 'field')} of metadata among the features: {some(words)}."
    return replace(table, notes=(*table.notes, note))


def _format(layout: Layout) -> str:
    corner = layout.header[layout.names].lower()
    return "OTU table" if corner == "#otu id" else "table"
