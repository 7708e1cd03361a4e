"""mOTUs profiles, single and merged."""

from phenotax.formats import plain
from phenotax.formats.grid import Grid
from phenotax.formats.request import Request
from phenotax.table import Table


def read(grid: Grid, request: Request) -> Table | None:
    """One rank, keyed on the name with its mOTU ID, since taxids repeat."""
    rows = (i for i, cells in enumerate(grid.head) if cells[:1] in (["#consensus_taxonomy"], ["#mOTU"]))
    row = next(rows, None)
    return None if row is None else plain.by_columns(grid.below(row - 1), request, "mOTUs")
