"""What a file holds, for `phenotax inspect`."""

from collections import Counter
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from phenotax.data.metadata import Metadata, likely_id_column, numbers
from phenotax.data.summing import read_totals
from phenotax.data.table import Table
from phenotax.files import StrPath
from phenotax.io.contents import opened, role_of
from phenotax.io.read import read_table
from phenotax.io.sheets import read_metadata, read_taxonomy
from phenotax.options import Reading
from phenotax.taxa.ranks import RANKS, Lineage

SHOWN = 5
SHOWN_VALUES = 12


def describe(path: StrPath, **options: Unpack[Reading]) -> dict[str, Any]:
    """Summarise a table, a folder of profiles, a metadata sheet or a taxonomy, as plain JSON-like values.

    `options` are those of `read_table`. The key "kind" says which of "table", "metadata" and "taxonomy" it is.
    """
    file = None if Path(path).is_dir() else opened(path)
    kind = role_of(file) if file else "table"
    if kind == "metadata":
        return describe_sheet(read_metadata(file))
    if kind == "taxonomy":
        lineages = list(read_taxonomy(file).values())
        return {"kind": kind, "source": str(path), "features": len(lineages), "ranks": _ranks(lineages)}
    return _table(read_table(file or path, **options))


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


def describe_sheet(sheet: Metadata, shown: int = SHOWN_VALUES) -> dict[str, Any]:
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
            "values": dict(counts.most_common(shown)),
        } | ({} if values is None else _spread(values))
    return {
        "kind": "metadata",
        "source": sheet.source,
        "samples": len(sheet.cells),
        "id_column": key,
        "first_samples": sheet.cells[key].head(SHOWN).tolist(),
        "columns": columns,
    }
