"""Profiles with a row for each clade: MetaPhlAn 2 to 4, sylph-tax and Kraken's mpa style."""

import re
from dataclasses import replace

from phenotax.data.table import Table
from phenotax.io import plain
from phenotax.io.profilers import described
from phenotax.io.profilers.described import Format
from phenotax.io.request import Request, sample_name
from phenotax.io.text.grid import Grid
from phenotax.taxa.names import parse_name

_PLACEHOLDER = re.compile(r"metaphlan\d?[ _]analysis", re.IGNORECASE)
KRAKEN = Format("Kraken mpa-style", ("clade",), {"reads": "other"})


def read(grid: Grid, request: Request) -> Table | None:
    """Percentages from MetaPhlAn and sylph-tax, or clade reads from Kraken."""
    first = grid.head[0]
    database = re.match(r"#(mpa_\w+)", first[0]) if first else None
    name = f"MetaPhlAn ({database[1]})" if database else "MetaPhlAn"
    if (row := grid.find("clade_name", "relative_abundance")) is not None:
        is_sylph = grid.find("sequence_abundance") == row
        return _profile(grid, row, "sylph-tax" if is_sylph else name, request)
    if first[:1] == ["#SampleID"] and len(first) == 2 and _PLACEHOLDER.fullmatch(first[1]):  # Version 2
        form = Format(name, ("sampleid",), {".+": "percent"}, ranks="stacked")
        return described.read(grid, 0, form, request)
    if _lists_clades_alone(grid):
        headed = Grid(
            grid.source, [f"clade{grid.delimiter}reads", *grid.lines], [0, *grid.numbers], grid.delimiter
        )
        return described.read(headed, 0, KRAKEN, request)
    clades = [
        cells for cells in grid.head if len(cells) > 1 and "|" in cells[0] and parse_name(cells[0]).depth
    ]
    if database or any(_PLACEHOLDER.fullmatch(cell) for cells in grid.head[:3] for cell in cells[:2]):
        return replace(plain.by_columns(grid, request, name), unit="percent")
    if clades and first[:1] == ["#SampleID"]:
        return plain.by_columns(grid, request, name)
    is_counted_clade = bool(first) and parse_name(first[0]).depth and first[-1].isdigit()
    if clades and (first[:1] == ["#Classification"] or is_counted_clade):
        return plain.by_columns(grid, request, KRAKEN.name)
    return None


def _lists_clades_alone(grid: Grid) -> bool:
    """Whether a file is just as Kraken writes it, which spares a folder of them the search for a layout."""
    if grid.lines[0][1:3] != "__" or len(columns := grid.columns or []) != 2 or not columns[1][0].isdigit():
        return False
    clades = columns[0]
    return (
        "|" in "".join(clades)
        and all(name[1:3] == "__" for name in clades)
        and len(set(clades)) == len(clades)
    )


def _profile(grid: Grid, row: int, name: str, request: Request) -> Table:
    """One sample, whose other numeric columns are not more samples."""
    sample = sample_name(grid.source)
    for key, value in (cells[:2] for cells in grid.head[:row] if len(cells) > 1):
        if key == "#SampleID" and not _PLACEHOLDER.fullmatch(value):
            sample = sample_name(value) if name == "sylph-tax" else value
        elif key != "#SampleID" and _PLACEHOLDER.fullmatch(value):  # --sample_id_key was used for the name.
            sample = key.lstrip("#")
    # Version 2's read statistics end in a comment.
    if grid.lines[-1].startswith("#") and len(grid) > row + 1:
        grid = grid.only(i for i, line in enumerate(grid.lines) if i <= row or not line.startswith("#"))
    form = Format(name, ("clade_name",), {"relative_abundance": "percent"}, ranks="stacked")
    return described.read(grid, row, form, request, [sample])
