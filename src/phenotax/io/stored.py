"""One pass from a file's parts to its audited table, with any taxonomy and metadata that lie beside that."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io import long
from phenotax.io.audit import audit
from phenotax.io.audit.repeats import mark_ranks
from phenotax.io.contents import Contents, blaming, role, text_of, the_one
from phenotax.io.headings import heads_samples
from phenotax.io.layout import draft_of, layout_of
from phenotax.io.organisms import are_taxa, spread
from phenotax.io.parts import Draft, Frame, Part
from phenotax.io.profilers import taxpasta
from phenotax.io.profilers.registry import merged_by, recognised
from phenotax.io.request import Request
from phenotax.io.sheets import sheet_of
from phenotax.io.taxonomies import taxonomy_of, with_taxonomy
from phenotax.io.text.grid import Grid
from phenotax.io.text.opening import NotATable
from phenotax.io.text.values import as_text
from phenotax.notices.notice import Notice


def table_of(part: Part, request: Request) -> Table:
    """A profiler's table as its format describes it, and any other by its layout."""
    if isinstance(part, Draft):
        draft = taxpasta.from_biom(part, request) if part.made_by.startswith("taxpasta") else part
        return audit(draft, request)
    if isinstance(part, Grid) and (table := recognised(part, request)):
        return mark_ranks(table)
    tool = merged_by(part) if isinstance(part, Grid) else {}
    request = replace(request, values=request.values or "shares") if tool else request
    layout = layout_of(part)
    return replace(audit(long.pivot(layout, request) or draft_of(layout, request), request), **tool)


def table_in(file: Contents, request: Request) -> Table:
    """The one table among a file's parts."""
    with blaming(file.source):
        if file.archive:
            raise NotATable(f"{file.source} is an archive. To read the profiles in it, give it by name.")
        if len(file.parts) == 1:
            return _only_table(file.parts[0], request)
        roles = [(part, role(part)) for part in file.parts]
        others = {
            wanted: [x for x, own in roles if own == wanted and not isinstance(x, Draft)]
            for _, wanted in roles
        }
        sheets = [sheet_of(part) for part in others.get("metadata", ()) if not text_of(part).empty]
        hint = request.sample_hint or {
            cell
            for sheet in sheets
            for name, ids in sheet.cells.items()
            if heads_samples(name)
            for cell in ids
        }
        tables = [part for part, own in roles if own == "table"]
        part = _best(tables or others.get("metadata", []), file.source, replace(request, sample_hint=hint))
        table = table_of(part, replace(request, sample_hint=hint))
        table = table.noting(
            Notice("part-chosen", name=part.name, others=[x.name for x in file.parts if x is not part])
        )
        for other in () if any(table.lineages) else others.get("taxonomy", ()):
            with suppress(InputError):  # It may be of other features.
                table = with_taxonomy(table, taxonomy_of(text_of(other), other.source) or {})
                table = table.noting(Notice("taxonomy-chosen", name=other.name))
                break
        for sheet in () if table.sheet else sheets:
            for key, ids in sheet.cells.items():
                if ids.is_unique and 2 * ids.isin(table.samples).sum() > len(table.samples):
                    cells = sheet.cells.drop(columns=[key, "sample_id"], errors="ignore")
                    cells.insert(0, "sample_id", ids)
                    return replace(table, sheet=replace(sheet, cells=cells))
        return table


def _only_table(part: Part, request: Request) -> Table:
    """A sheet that is given as the table fails on some cell, which is not the cause."""
    try:
        return table_of(part, request)
    except InputError as error:
        if isinstance(error, NotATable) or (own := role(part)) == "table":
            raise
        raise InputError(f"{error} If this file is the {own}, give it as --{own}.") from None


def _best(found: Sequence[Part], source: str, request: Request) -> Part:
    """Each kind of evidence narrows the choice, unless it would leave nothing."""
    evidence: tuple[Callable[[Part], object], ...] = (
        _may_be_abundances,
        lambda x: any(
            request.lists_sample(name) and not name.isdigit() for side in _sides(x) for name in side
        ),
        lambda x: isinstance(x, Draft) and x.is_oriented,
        lambda x: any(map(are_taxa, _sides(x))),
    )
    for holds in evidence:
        found = list(filter(holds, found)) or found
    return the_one(found, source, "table of abundances")


def _sides(part: Part) -> list[list[str]]:
    """Some of the names along a part's top and its side."""
    if isinstance(part, Grid):
        return [*part.head[:3], *([cell for row in part.head for cell in row[j : j + 1]] for j in (0, 1))]
    if isinstance(part, Draft):
        return [list(spread(side.index)) for side in (part.rows, part.columns)]
    sides = part.cells.columns, part.cells.index, *(column for _, column in part.cells.iloc[:, :1].items())
    return [list(map(as_text, spread(pd.Index(side)))) for side in sides]


def _may_be_abundances(part: Part) -> bool:
    """False for the distances, ordinations and log-ratios that a workspace holds beside its counts."""
    if isinstance(part, Grid):
        return len(part) > 1
    values = part.cells.select_dtypes("number").to_numpy(float) if isinstance(part, Frame) else part.values
    return _sides(part)[0] != _sides(part)[1] and 0 not in values.shape and bool(values.min() >= 0)
