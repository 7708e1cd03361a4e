"""Plain tables either way round: classic OTU tables, merged profiles, and exports from R and spreadsheets."""

import re
from dataclasses import replace

import numpy as np

from phenotax.data.table import Table, membership
from phenotax.errors import InputError, some
from phenotax.io.layout import LINEAGE_HEADER, Layout, find_layout, is_annotation
from phenotax.io.orientation import is_feature, samples_are_rows
from phenotax.io.request import Request, checked, sample_name
from phenotax.io.taxonomies import from_ranks
from phenotax.io.text.grid import Grid
from phenotax.io.text.values import read_columns, read_values
from phenotax.taxa.names import parse_lineage, spell
from phenotax.taxa.ranks import RANK_NAMES, Lineage

_TOTAL = re.compile(
    r"(?:grand |row |column )?(?:totals?|sum|mean|average)(?:[ _.]?(?:reads|counts?|abundance|sequences))?:?",
    re.IGNORECASE,
)
# Headers that say what the numbers are, and not whose they are.
_NO_NAME = re.compile(
    r"|(?:read[ _]?)?counts?|reads|(?:rel(?:ative)?[ _.]?)?abundance|value|percent|fraction|unnamed sample"
    r"|metaphlan\d?[ _]analysis",
    re.IGNORECASE,
)
_PREFIXED = re.compile(r"^(?:[dk]|D_0)__|[;|]")
_ALSO_TAXA = re.compile(
    r"|archaea|eukaryota|viruses|others?|un(?:classified|assigned|known).*", re.IGNORECASE
)


def read(grid: Grid, request: Request) -> Table:
    """Any grid with names along two sides and numbers between them."""
    layout = find_layout(grid, request.sample_hint)
    header, corner = layout.header, layout.header[layout.names]
    names, lineages = _row_names(layout)
    rows = [i for i, name in enumerate(names) if not _TOTAL.fullmatch(name)]
    numeric = [j for j in layout.numeric if not _TOTAL.fullmatch(header[j])] or layout.numeric
    has_totals = len(rows) < len(names) or numeric != layout.numeric
    # QIIME 2's bar plots add the metadata as more columns, and MetAML and MicrobiomeAnalyst put it on top.
    numeric, metadata = _taxa_alone(header, numeric, corner == "index")
    if not lineages and (layout.skipped or names[0].startswith("#CLASS")):
        rows, above = _taxa_alone(names, rows)
        metadata += above
    values = read_values(layout.body.only(rows), header, numeric, layout.names)
    if len(rows) > 2 and not names[rows[-1]] and np.allclose(values[:-1].sum(axis=0), values[-1], rtol=1e-3):
        rows, values, has_totals = rows[:-1], values[:-1], True
    notes = ["A row or column of totals or means was set aside."] if has_totals else []
    names, columns = [names[i] for i in rows], [header[j] for j in numeric]
    lineages = [lineages[i] for i in rows] if lineages else None
    by_rows: bool | None = False
    if len(columns) == 1 and _NO_NAME.fullmatch(columns[0]):
        columns = [sample_name(grid.source)]
    elif not any(header):
        raise InputError(
            f"{grid.source} has no header. Add a first line that names its {len(header):,} columns."
        )
    elif not lineages:
        by_rows = samples_are_rows(names, columns, corner, values, request)
    if by_rows is None:
        notes.append(
            f"The columns ({some(columns, 2)}) were taken as samples; --samples-in rows overrules that."
        )
    text = [header[j] for j in layout.text if header[j]]
    if not by_rows and (unused := [name for name in text if not is_annotation(name)]):
        notes.append(f"Columns of text were passed over: {some(unused)}.")
    if metadata := (text if by_rows else layout.skipped) + metadata:
        notes.append(f"Set aside as metadata, not abundances: {some(metadata)}.")
    if lineages and corner.lower() in RANK_NAMES:
        values, names, lineages = _pooled(values, lineages)
    parts = (values, names, columns) if by_rows else (values.T, columns, names)
    name = "OTU table" if corner.lower() == "#otu id" else "table"
    table = checked(*parts, lineages, source=grid.source, format=name, notes=tuple(notes))
    return replace(table, id_heading=corner) if by_rows else table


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


def _pooled(values: np.ndarray, lineages: list[Lineage]) -> tuple[np.ndarray, list[str], list[Lineage]]:
    """Sum rows that have nothing but their ranks to tell them apart."""
    places: dict[Lineage, int] = {}
    groups = np.array([places.setdefault(lineage, len(places)) for lineage in lineages])
    sums = membership(groups, np.arange(len(groups)), (len(places), len(groups))) @ values
    return sums, [spell(lineage) or "unclassified" for lineage in places], list(places)


def _taxa_alone(names: list[str], places: list[int], expected: bool = False) -> tuple[list[int], list[str]]:
    """Among lineages, other names before or after them are metadata. Gives the places to keep, and those names.

    Unless metadata is `expected`, most of the names must be lineages.
    """
    written = [
        k for k, place in enumerate(places) if _PREFIXED.search(names[place]) and parse_lineage(names[place])
    ]
    if len(written) <= (0 if expected else len(places) / 2):
        return places, []
    ends = places[: written[0]] + places[written[-1] + 1 :]
    others = [place for place in ends if not (is_feature(names[place]) or _ALSO_TAXA.fullmatch(names[place]))]
    return sorted(set(places) - set(others)), [names[place] for place in others]
