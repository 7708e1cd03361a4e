"""The table that an R, AnnData or Parquet file holds, with its own taxonomy and metadata."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.metadata import Metadata
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.containers.contents import Role, may_be_abundances, names_taxa, role, sides, the_one
from phenotax.io.containers.parts import Assay, Frame, Part
from phenotax.io.objects import lineages_in
from phenotax.io.orientation import samples_are_rows
from phenotax.io.request import Request, checked
from phenotax.io.sheets import as_text, own_sheet
from phenotax.io.text.grid import Grid, to_grid
from phenotax.taxa.names import parse_lineage

FORMATS = ("R ", "AnnData", "Parquet")


def read(
    parts: Sequence[Part], source: str, request: Request, read_grid: Callable[[Grid, Request], Table]
) -> Table:
    """The one table among a file's parts. A data frame goes to `read_grid`, as its export to text would."""
    part = _table_among(parts, source, request)
    others = [x for x in parts if isinstance(x, Frame) and x is not part]
    if not request.sample_hint:
        ids = {as_text(name) for x in others if role(x) == "metadata" for name in x.keyed().index}
        request = replace(request, sample_hint=ids, memo={})
    if isinstance(part, Assay):
        table = _from_assay(part, source, request)
    else:
        table = read_grid(as_grid(part.cells, source), request)
        table = replace(table, format=part.format if table.format == "table" else table.format)
    if len(parts) > 1:
        table = table.noting(f"The abundances are those of the object {part.name!r}.")
    if not any(table.lineages) and (taxa := _companion(others, "taxonomy", table.features)):
        table = _with_ranks(table, taxa[1]).noting(f"The taxonomy is that of the object {taxa[0]!r}.")
    if table.sheet is None and (about := _companion(others, "metadata", table.samples)):
        table = replace(table, sheet=own_sheet(about[1], source))
    return table


def _table_among(parts: Sequence[Part], source: str, request: Request) -> Part:
    """Each kind of evidence narrows the choice, unless it would leave nothing."""
    if len(parts) == 1:
        return parts[0]
    hint = set(request.sample_hint)
    found = list(filter(may_be_abundances, parts))
    # A table with a missing or negative value is then refused for that fault.
    found = found or [x for x in parts if role(x) == "table" and names_taxa(x)]
    evidence: tuple[Callable[[Part], bool], ...] = (
        lambda x: not hint.isdisjoint(name for side in sides(x) for name in map(as_text, side)),
        lambda x: isinstance(x, Assay) and x.is_oriented,
        names_taxa,
    )
    for holds in evidence:
        found = list(filter(holds, found)) or found
    return the_one([(x.name, x) for x in found], source, "table of abundances")


def _from_assay(assay: Assay, source: str, request: Request) -> Table:
    values, samples, features, notes = assay.values, assay.rows, assay.columns, assay.notes
    if values.shape != (len(samples), len(features)):
        raise InputError(
            f"{source} lacks a name for each row and column of its matrix. Name them, and save it again."
        )
    if not assay.is_oriented:
        by_rows = samples_are_rows(list(samples.index), list(features.index), "", values, request)
        if by_rows is None:
            notes += ("The matrix's columns were taken as samples; --samples-in rows overrules that.",)
        if not by_rows:
            values, samples, features = values.T, features, samples
    if not isinstance(values, np.ndarray):
        values = sparse.csr_array(values)
        values.sum_duplicates()
        values.eliminate_zeros()
    sheet: Metadata | None = own_sheet(samples, source)
    names = list(samples.index), list(features.index)
    table = checked(
        values, *names, source=source, format=assay.format, notes=notes, sheet=sheet, any_values=True
    )
    return _with_ranks(table, features)


def _with_ranks(table: Table, about: pd.DataFrame) -> Table:
    """The table with the lineages in a frame that has a row for each of its features."""
    lineages = lineages_in(about) or []
    if not any(lineages) and about.shape[1] and about.columns.astype(str).str.fullmatch(r"(?:ta|V)\d+").all():
        # R's own names for columns that were given none
        lineages = [parse_lineage(";".join(map(as_text, row))) for row in about.to_numpy()]
    if not any(lineages):
        return table
    return replace(
        table, lineages=tuple(new or old for new, old in zip(lineages, table.lineages, strict=True))
    )


def _companion(frames: list[Frame], wanted: Role, names: Collection[str]) -> tuple[str, pd.DataFrame] | None:
    """The name and rows of the only frame in this role that lists most of these names."""
    found = []
    for frame in (x for x in frames if role(x) == wanted):
        cells = frame.keyed()
        for keyed in (cells, *(cells.set_index(name) for name in cells.columns[:3])):
            keyed = keyed.set_axis(list(map(as_text, keyed.index)))
            if keyed.index.is_unique and 2 * keyed.index.isin(names).sum() > len(names):
                found.append((frame.name, keyed.reindex(list(names))))
                break
    return found[0] if len(found) == 1 else None


def as_grid(cells: pd.DataFrame, source: str) -> Grid:
    """A data frame as its export to text."""
    has_names = not isinstance(cells.index, pd.RangeIndex)
    text = cells.to_csv(sep="\t", index=has_names, lineterminator="\n", float_format=as_text)
    return to_grid(text, source)
