"""Metadata sheets and taxonomies: text, a workbook, QIIME 2's form, a container's own, or a DataFrame."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from phenotax.data.cells import SCHEMES
from phenotax.data.metadata import Metadata
from phenotax.errors import InputError, some
from phenotax.io.contents import Contents, blaming, described_in, opened, role, text_of
from phenotax.io.parts import Draft, Frame
from phenotax.io.taxonomies import taxonomy_of
from phenotax.io.text.grid import Grid
from phenotax.io.text.values import as_text
from phenotax.taxa.names import parse_lineage
from phenotax.taxa.ranks import Lineage


def read_metadata(source: Any) -> Metadata:
    """Read a sheet from a path, a DataFrame or a Series. Every cell is kept as text."""
    if isinstance(source, Metadata):
        return source
    if isinstance(source, pd.DataFrame | pd.Series):
        return sheet_of(_frame(source, "the metadata"))
    if not isinstance(source, str | os.PathLike | Contents):
        raise InputError(
            f"The metadata must be a path, a DataFrame or a Series, not {type(source).__name__}."
        )
    with blaming((file := opened(source)).source):
        return sheet_of(described_in(file, "metadata"))


def read_taxonomy(source: Any) -> dict[str, Lineage]:
    """Each feature's lineage, from a file, a DataFrame, a Series or a mapping of IDs to lineages."""
    if isinstance(source, Mapping):
        return {
            as_text(name): parse_lineage(x) if isinstance(x, str) else tuple(x) for name, x in source.items()
        }
    is_object = isinstance(source, pd.DataFrame | pd.Series)
    file = Contents("The taxonomy", [_frame(source, "The taxonomy")]) if is_object else opened(source)
    with blaming(file.source):
        if found := taxonomy_of(text_of(part := described_in(file, "taxonomy")), part.source):
            return found
        raise InputError(
            f"{part.source} is not a taxonomy. It needs feature IDs, and either a column of lineages called Taxon or"
            " one column a rank (Kingdom, Phylum and so on)."
        )


def holds_profiles(path: Path) -> bool:
    """Whether a path is a table, and no sheet. A pipe is never looked at, since it can be read only once."""
    if not path.is_file():
        return path.is_dir()
    return not any(
        x.rows.shape[1] if isinstance(x, Draft) else role(x) != "table" for x in opened(path).parts
    )


def _frame(source: pd.DataFrame | pd.Series, name: str) -> Frame:
    is_series = isinstance(source, pd.Series)
    return Frame(
        name, "", source.to_frame("label" if source.name is None else source.name) if is_series else source
    )


def sheet_of(part: Grid | Frame) -> Metadata:
    """A part as metadata, with the types that it declares."""
    if isinstance(part, Frame):
        if part.cells.empty:
            raise InputError("The metadata is empty.")
        factors = (
            as_text(name) for name, kind in part.cells.dtypes.items() if isinstance(kind, pd.CategoricalDtype)
        )
        return Metadata(text_of(part), part.source, frozenset(factors))
    cells = text_of(part)
    declared = {row[0].lower(): row for row in part.head if row and row[0].lower().startswith("#q2:")}
    types = _directive(declared.get("#q2:types", []), list(cells), ("categorical", "numeric"), part.source)
    schemes = _directive(declared.get("#q2:missing", []), list(cells), SCHEMES, part.source)
    categorical = frozenset(name for name in types if types[name] == "categorical")
    unnamed = [name for name in cells if not name.split(" (")[0] and not cells[name].any()]
    return Metadata(
        cells.drop(columns=unnamed), part.source, categorical, frozenset(types) - categorical, schemes
    )


def _directive(row: list[str], header: list[str], allowed: Collection[str], source: str) -> dict[str, str]:
    """What one of QIIME 2's #q2: rows declares for each column, in lower case."""
    declared = {name: cell for name, cell in zip(header[1:], row[1:], strict=False) if cell}
    for name, cell in declared.items():
        if cell.lower() not in allowed:
            raise InputError(
                f"{source}: the row {row[0]} has {cell!r} for column {name!r}. Use one of {some(allowed)}, or "
                "leave the cell empty."
            )
    return {name: cell.lower() for name, cell in declared.items()}
