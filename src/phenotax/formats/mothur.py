"""mothur's .shared files, which have samples in rows."""

from phenotax.errors import InputError, some
from phenotax.formats.grid import Grid
from phenotax.formats.request import Request, checked
from phenotax.formats.values import read_columns, read_values
from phenotax.table import Table


def read(grid: Grid, request: Request) -> Table | None:
    """The OTUs of the first label, since each label repeats every sample at another cut-off."""
    row = grid.find("label", "group")
    if row is None or len(header := grid.head[row]) < 4 or not header[2].lower().startswith("num"):
        return None
    body = grid.below(row)
    labels, groups, sizes = read_columns(body, [0, 1, 2])
    if not sizes or not sizes[0].isdecimal() or not int(sizes[0]):
        raise InputError(f"{grid.source} has mothur's header, but no row with a number of OTUs below it.")
    rows = [i for i, label in enumerate(labels) if label == labels[0]]
    header = header[: 3 + int(sizes[0])]
    values = read_values(body.only(rows), header, range(3, len(header)), 1)
    table = checked(values, [groups[i] for i in rows], header[3:], source=grid.source, format="mothur shared")
    if others := [label for label in dict.fromkeys(labels) if label != labels[0]]:
        return table.noting(f"The first label, {labels[0]!r}, is used, and not {some(others)}.")
    return table
