"""mothur's .shared files, which have samples in rows."""

from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io.request import Request, checked
from phenotax.io.text.grid import Grid
from phenotax.io.text.values import read_columns, read_values


def read(grid: Grid, request: Request) -> Table | None:
    """The OTUs of the first label, since each label repeats every sample at another cut-off."""
    if (row := grid.find("label", "group")) is None:
        return None
    header, body = grid.head[row], grid.below(row)
    keys = (
        grid.places(row, "label", "group")
        + [j for j, name in enumerate(header) if name.lower().startswith("num")][:1]
    )
    if len(keys) < 3 or (keys != [0, 1, 2] and header[keys[2]].lower() != "numotus"):
        return None
    labels, groups, sizes = read_columns(body, keys)
    size = sizes[0].removesuffix(".0") if sizes else ""
    columns = [j for j in range(len(header)) if j not in keys][: int(size) if size.isdecimal() else 0]
    if not columns:
        raise InputError(f"{grid.source} has mothur's header, but no row with a number of OTUs below it.")
    rows = [i for i, label in enumerate(labels) if label == labels[0]]
    values = read_values(body.only(rows), header, columns, keys[1])
    names = [groups[i] for i in rows], [header[j] for j in columns]
    table = checked(values, *names, source=grid.source, format="mothur shared")
    if others := [label for label in dict.fromkeys(labels) if label != labels[0]]:
        return table.noting(f"The first label, {labels[0]!r}, is used, and not {some(others)}.")
    return table
