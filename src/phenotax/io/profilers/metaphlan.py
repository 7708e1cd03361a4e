"""Profiles with a row for each clade: MetaPhlAn 2 to 4, sylph-tax and Kraken's mpa style."""

import re
from dataclasses import replace

from phenotax.data.table import Table
from phenotax.io import plain
from phenotax.io.request import Request, checked, sample_name
from phenotax.io.text.grid import Grid
from phenotax.io.text.values import read_columns, read_values
from phenotax.taxa.names import parse_name
from phenotax.taxa.ranks import ALL

_PLACEHOLDER = re.compile(r"metaphlan\d?[ _]analysis", re.IGNORECASE)


def read(grid: Grid, request: Request) -> Table | None:
    """Percentages from MetaPhlAn and sylph-tax, or clade reads from Kraken."""
    first = grid.head[0]
    database = re.match(r"#(mpa_\w+)", first[0]) if first else None
    name = f"MetaPhlAn ({database[1]})" if database else "MetaPhlAn"
    if (row := grid.find("clade_name", "relative_abundance")) is not None:
        return _profile(grid, row, "sylph-tax" if grid.find("sequence_abundance") == row else name)
    clades = [
        cells for cells in grid.head if len(cells) > 1 and "|" in cells[0] and parse_name(cells[0]).depth
    ]
    if database or any(_PLACEHOLDER.fullmatch(cell) for cells in grid.head[:3] for cell in cells[:2]):
        return replace(plain.by_columns(grid, request, name), unit="percent")
    if clades and first[:1] == ["#SampleID"]:
        return plain.by_columns(grid, request, name)
    is_counted_clade = bool(first) and parse_name(first[0]).depth and first[-1].isdigit()
    if clades and (first[:1] == ["#Classification"] or is_counted_clade):
        return plain.by_columns(grid, request, "Kraken mpa-style")
    return None


def _profile(grid: Grid, row: int, name: str) -> Table:
    """One sample, whose other numeric columns are not more samples."""
    sample = sample_name(grid.source)
    for key, value in (cells[:2] for cells in grid.head[:row] if len(cells) > 1):
        if key == "#SampleID" and not _PLACEHOLDER.fullmatch(value):
            sample = sample_name(value) if name == "sylph-tax" else value
        elif key != "#SampleID" and _PLACEHOLDER.fullmatch(value):  # --sample_id_key was used for the name.
            sample = key.lstrip("#")
    # Version 2 ends its read statistics with a comment.
    body = grid.only(i for i in range(row + 1, len(grid)) if not grid.lines[i].startswith("#"))
    names, abundance = grid.places(row, "clade_name", "relative_abundance")
    values = read_values(body, grid.head[row], [abundance], names).T
    table = checked(
        values, [sample], read_columns(body, [names])[0], source=grid.source, format=name, unit="percent"
    )
    depths = {parse_name(feature).depth for feature in table.features} - {0}
    return replace(table, rank=ALL) if len(depths) > 1 and 1 in depths else table
