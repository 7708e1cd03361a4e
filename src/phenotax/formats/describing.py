"""What a file holds, for `phenotax inspect`."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phenotax.errors import InputError
from phenotax.files import StrPath
from phenotax.formats.grid import Grid
from phenotax.formats.opening import open_file
from phenotax.formats.reading import read_table
from phenotax.formats.sheets import grid_sheet
from phenotax.formats.taxonomies import taxonomy_in
from phenotax.identifiers import ID_HEADER
from phenotax.metadata import Sheet, cleaned, likely_id_column, numbers
from phenotax.table import Table
from phenotax.taxonomy import RANKS, Lineage, is_opaque

SHOWN = 5
SHOWN_VALUES = 12


def describe(path: StrPath, **options: Any) -> dict[str, Any]:
    """Summarise a table, a folder of profiles, a metadata sheet or a taxonomy, as plain JSON-like values.

    `options` are those of `read_table`. The key "kind" says which of "table", "metadata" and "taxonomy" it is.
    """
    try:
        table = read_table(path, **options)
    except InputError:
        if other := _other(Path(path)):
            return other
        raise
    # A sheet of ages and codes, or a taxonomy with confidences, also has names beside numbers.
    doubtful = table.format == "table" and min(table.values.shape) < 100
    return (doubtful and _other(Path(path), table)) or _table(table)


def _other(path: Path, table: Table | None = None) -> dict[str, Any] | None:
    """The file as a taxonomy or as metadata, if it reads better as one of those."""
    if not path.is_file():
        return None
    file = open_file(path)
    if (table is None or len(table.samples) == 1) and (taxonomy := taxonomy_in(file)):
        if table is None and isinstance(file, Grid) and _numeric_columns(grid_sheet(file)) > 1:
            return None
        if table is None or not any(table.lineages) or table.samples[0].lower() in ("size", "consensus"):
            return {
                "kind": "taxonomy",
                "source": str(path),
                "features": len(taxonomy),
                "ranks": _ranks(list(taxonomy.values())),
            }
    if not isinstance(file, Grid) or len(file) < 2 or (table and _has_taxa(table)):
        return None
    try:
        sheet = grid_sheet(file)
    except InputError:
        return None
    key = likely_id_column(sheet)
    named = bool(key and ID_HEADER.fullmatch(key))
    numeric, width = _numeric_columns(sheet), sheet.cells.shape[1] - 1
    if any(
        "__" in cell or is_opaque(cell) for cell in [*sheet.cells.iloc[:20, 0], *sheet.cells.columns[:20]]
    ):
        return None
    is_sheet = (
        (numeric < width and (named or not file.lines[0][0].isspace()))
        or (named and width <= 3)
        or width == 1
    )
    return _metadata(sheet, key) if is_sheet and sheet.cells[key].nunique() > len(sheet.cells) / 2 else None


def _has_taxa(table: Table) -> bool:
    return 2 * sum(
        bool(x) or is_opaque(f) for f, x in zip(table.features, table.lineages, strict=True)
    ) > len(table.features)


def _numeric_columns(sheet: Sheet) -> int:
    """Columns that are mostly numbers, so that a table with a bad cell is still taken for a table."""
    mostly = sheet.cells.head(50).map(lambda cell: cell.lstrip("-")[:1].isdigit()).mean() >= 0.5
    return int(mostly.drop(likely_id_column(sheet)).sum())


def _ranks(lineages: list[Lineage] | tuple[Lineage, ...]) -> dict[str, int]:
    """How many taxa are named at each rank."""
    distinct = set(lineages)
    counts = {
        rank: len({x[: i + 1] for x in distinct if x[i : i + 1] > ("",)}) for i, rank in enumerate(RANKS)
    }
    return {rank: count for rank, count in counts.items() if count}


def _spread(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("min", "median", "max"), np.nanquantile(values, [0, 0.5, 1]).tolist(), strict=True))


def _table(table: Table) -> dict[str, Any]:
    totals = table.totals()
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
        "depth": _spread(totals),
        "empty_samples": [table.samples[i] for i in np.flatnonzero(totals == 0)],
        "notes": list(table.notes),
    }


def _metadata(sheet: Sheet, key: str) -> dict[str, Any]:
    columns: dict[str, dict[str, Any]] = {}
    for name in sheet.cells.columns.drop(key):
        cells = cleaned(sheet.cells[name].tolist(), name, name in sheet.literal)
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
