"""Moving what isn't an abundance into a table's sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.matrices import dense
from phenotax.data.metadata import Metadata, distinct
from phenotax.data.table import Table
from phenotax.errors import some

SAMPLE_ID = "sample_id"


def with_columns(table: Table, columns: Sequence[tuple[str, Sequence[str]]], why: str = "") -> Table:
    """The table with more columns in its sheet, each a name and a cell for every sample, and a note of them."""
    if not columns:
        return table
    sheet = table.sheet or Metadata(pd.DataFrame({SAMPLE_ID: table.samples}, dtype=object), table.source)
    names = distinct([*sheet.cells.columns, *(name for name, _ in columns)])[sheet.cells.shape[1] :]
    added = pd.DataFrame(
        dict(zip(names, (cells for _, cells in columns), strict=True)), table.samples, dtype=object
    )
    added = added.reindex(sheet.cells[SAMPLE_ID], fill_value="").set_axis(sheet.cells.index)
    table = replace(table, sheet=replace(sheet, cells=pd.concat([sheet.cells, added], axis=1)))
    return table.noting(f"Set aside as metadata, not abundances: {some(names, 8)}.{why}")


def set_aside(table: Table, reasons: Mapping[int, str]) -> Table:
    """Make metadata of the features at these positions. A reason is empty if the user asked for it."""
    if not reasons:
        return table
    values = dense(table.values[:, list(reasons)])
    rest = table.select(np.setdiff1d(np.arange(len(table.features)), list(reasons)))
    rest = replace(rest, aside=(*table.aside, *(table.features[j] for j in reasons)))
    for reason in dict.fromkeys(reasons.values()):
        columns = [
            (table.features[j], [as_cell(value) for value in values[:, k]])
            for k, j in enumerate(reasons)
            if reasons[j] == reason
        ]
        rest = with_columns(rest, columns, reason and f" {reason}; --keep-feature NAME overrules that.")
    return rest


def as_cell(value: float) -> str:
    """A number as a person would have typed it."""
    return "" if np.isnan(value) else np.format_float_positional(value, trim="-")
