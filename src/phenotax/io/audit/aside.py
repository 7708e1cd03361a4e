"""Moving what isn't an abundance into a table's sheet."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from phenotax.data.matrices import dense
from phenotax.data.metadata import Metadata, distinct
from phenotax.data.table import Table
from phenotax.io.text.values import as_text
from phenotax.notices.notice import Notice


def with_columns(table: Table, columns: Sequence[tuple[str, Sequence[str], str]]) -> Table:
    """The table with more columns in its sheet: each a name, a cell for every sample, and the reason for its note."""
    if not columns:
        return table
    sheet = table.sheet or Metadata(pd.DataFrame({"sample_id": table.samples}, dtype=object), table.source)
    names = distinct([*sheet.cells.columns, *(name for name, _, _ in columns)])[sheet.cells.shape[1] :]
    added = pd.DataFrame(
        dict(zip(names, (x for _, x, _ in columns), strict=True)), table.samples, dtype=object
    )
    added = added.reindex(sheet.cells["sample_id"], fill_value="").set_axis(sheet.cells.index)
    notes = (
        Notice(f"set-aside/{reason}", names=[name for name, _, own in columns if own == reason])
        for reason in dict.fromkeys(reason for _, _, reason in columns)
    )
    sheet = replace(sheet, cells=pd.concat([sheet.cells, added], axis=1))
    return replace(table, sheet=sheet, aside=(*table.aside, *(name for name, _, _ in columns))).noting(*notes)


def set_aside(table: Table, places: Iterable[int], reason: str) -> Table:
    """Make metadata of the features at these positions."""
    if not (places := list(places)):
        return table
    values = zip(places, dense(table.values[:, places]).T.tolist(), strict=True)
    columns = [(table.features[j], list(map(as_text, own)), reason) for j, own in values]
    return with_columns(table.select(np.setdiff1d(np.arange(len(table.features)), places)), columns)
