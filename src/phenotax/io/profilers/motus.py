"""mOTUs profiles, single and merged."""

from phenotax.data.table import Table
from phenotax.io import plain
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid


def read(grid: Grid, request: Request) -> Table | None:
    """One rank, keyed on the name with its mOTU ID, since taxids repeat."""
    rows = (i for i, cells in enumerate(grid.head) if cells[:1] in (["#consensus_taxonomy"], ["#mOTU"]))
    row = next(rows, None)
    return None if row is None else plain.by_columns(grid.below(row - 1), request, "mOTUs")
