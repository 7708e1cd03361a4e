"""What a file holds, for `phenotax inspect`."""

from collections import Counter
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from phenotax.data.metadata import Metadata, likely_id_column, numbers
from phenotax.data.numerals import NUMBER
from phenotax.data.summing import read_totals
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.files import StrPath
from phenotax.io import long
from phenotax.io.containers.contents import parts_of, role_of
from phenotax.io.containers.parts import Frame
from phenotax.io.layout import is_header, like_a_table
from phenotax.io.orientation import FEATURE_HEADER, is_feature
from phenotax.io.profilers.registry import recognised
from phenotax.io.read import read_table
from phenotax.io.request import Request
from phenotax.io.sheets import grid_sheet, read_metadata
from phenotax.io.stored import as_grid
from phenotax.io.taxonomies import ARTIFACT, read_taxonomy, taxonomy_in
from phenotax.io.text.grid import HEAD, Grid
from phenotax.io.text.opening import STANDARD_INPUT, Blob, open_file
from phenotax.options import Reading
from phenotax.taxa.ranks import RANKS, Lineage

SHOWN = 5
SHOWN_VALUES = 12
MIN_ROWS, MANY_MEASURED = 10, 20


def describe(path: StrPath, **options: Unpack[Reading]) -> dict[str, Any]:
    """Summarise a table, a folder of profiles, a metadata sheet or a taxonomy, as plain JSON-like values.

    `options` are those of `read_table`. The key "kind" says which of "table", "metadata" and "taxonomy" it is.
    """
    kind = kind_of(path)
    if kind == "metadata":
        return describe_sheet(read_metadata(path))
    if kind == "taxonomy":
        lineages = list(read_taxonomy(path).values())
        return {"kind": kind, "source": str(path), "features": len(lineages), "ranks": _ranks(lineages)}
    return _table(read_table(path, **options))


def kind_of(path: StrPath) -> str:
    """Which of "table", "metadata" and "taxonomy" a path holds."""
    is_file = Path(path).is_file() or Path(path) == STANDARD_INPUT
    return _kind(open_file(Path(path), like_a_table)) if is_file else "table"


def _kind(file: Grid | Blob) -> str:
    """What a file is, by its first rows. A sheet of ages and codes also has names beside numbers."""
    if isinstance(file, Blob):
        parts = parts_of(file) or []
        if len(parts) != 1 or not isinstance(parts[0], Frame) or parts[0].cells.empty:
            return "taxonomy" if file.artifact == ARTIFACT else role_of(parts)
        file = as_grid(parts[0].cells.head(HEAD), file.source)
    start = file.only(range(min(len(file), HEAD)))
    try:
        if not file or len(file.lines[-1]) > 5000 or recognised(start, Request()):
            return "table"
        sheet = grid_sheet(start)
        if _is_long(sheet):
            return "table"
        is_taxonomy = bool(taxonomy_in(start))
    except InputError:
        return "table"
    key = likely_id_column(sheet)
    cells = sheet.cells.drop(columns=key)
    numeric = [name for name in cells if cells[name].map(NUMBER.fullmatch).notna().mean() >= 0.5]
    if is_taxonomy:
        has_samples = {name.lower() for name in numeric} - {"confidence", "consensus", "size"}
        return "table" if has_samples else "taxonomy"
    if FEATURE_HEADER.fullmatch(key) or any(
        np.mean(list(map(is_feature, names))) > 0.5 for names in (sheet.cells[key], sheet.cells.columns)
    ):
        return "table"
    # Metadata is mostly codes and rounded amounts, while an instrument's values all differ.
    measured = sum(cells[name].nunique() > 0.7 * len(cells) for name in numeric)
    if len(cells) >= MIN_ROWS and measured >= max(MANY_MEASURED, 0.8 * cells.shape[1]):
        return "table"
    is_narrow = cells.shape[1] <= (3 if is_header(key) else 1)
    return "metadata" if is_narrow or len(numeric) < cells.shape[1] else "table"


def _is_long(sheet: Metadata) -> bool:
    """Whether these rows each hold one feature in one sample."""
    cells, header = sheet.cells, list(sheet.cells)
    numeric = [j for j, name in enumerate(header) if cells[name].map(NUMBER.fullmatch).notna().all()]
    if (value := long.value_column(header, numeric)) is None:
        return False
    keys = cells.drop(columns=header[value])
    return long.pivot(keys, lambda _: np.ones(len(cells)), sheet.source, Request()) is not None


def _ranks(lineages: list[Lineage] | tuple[Lineage, ...]) -> dict[str, int]:
    """How many taxa are named at each rank."""
    distinct = set(lineages)
    counts = {rank: len({x[: i + 1] for x in distinct if any(x[i : i + 1])}) for i, rank in enumerate(RANKS)}
    return {rank: count for rank, count in counts.items() if count}


def _spread(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("min", "median", "max"), np.nanquantile(values, [0, 0.5, 1]).tolist(), strict=True))


def _table(table: Table) -> dict[str, Any]:
    return {
        "kind": "table",
        "source": table.source,
        "format": table.format,
        "samples": len(table.samples),
        "features": len(table.features),
        "first_samples": list(table.samples[:SHOWN]),
        "first_features": list(table.features[:SHOWN]),
        "rank": table.rank,
        "ranks": _ranks(table.lineages),
        "unit": table.unit,
        "depth": _spread(read_totals(table)) if table.kind.is_relative else None,
        "empty_samples": [table.samples[i] for i in np.flatnonzero(~table.present())],
        "notes": list(map(str, table.notes)),
    }


def describe_sheet(sheet: Metadata) -> dict[str, Any]:
    """A sheet's size, and each column's type and commonest values."""
    key = likely_id_column(sheet)
    columns: dict[str, dict[str, Any]] = {}
    for name in sheet.cells.columns.drop(key):
        cells = sheet.cleaned(name)
        counts = Counter(cell for cell in cells if cell is not None)
        values = None if name in sheet.categorical else numbers(pd.Series(cells, dtype=object))
        columns[name] = {
            "type": "categorical" if values is None else "numeric",
            "missing": cells.count(None),
            "distinct": len(counts),
            "values": dict(counts.most_common(SHOWN_VALUES)),
        } | ({} if values is None else _spread(values))
    return {
        "kind": "metadata",
        "source": sheet.source,
        "samples": len(sheet.cells),
        "id_column": key,
        "first_samples": sheet.cells[key].head(SHOWN).tolist(),
        "columns": columns,
    }
