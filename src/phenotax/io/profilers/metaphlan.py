"""Profiles with a row for each clade: MetaPhlAn 2 to 4, sylph-tax and Kraken's mpa style."""

import re
from dataclasses import replace
from typing import Any

from phenotax.data.table import Table
from phenotax.io.profilers import described
from phenotax.io.profilers.described import Format
from phenotax.io.request import Request, sample_name
from phenotax.io.text.grid import Grid
from phenotax.taxa.names import parse_name

_PLACEHOLDER = re.compile(r"metaphlan\d?[ _]analysis", re.IGNORECASE)
KRAKEN = Format("Kraken mpa-style", ("clade",), {"reads": "other"})


def read(grid: Grid, request: Request) -> Table | None:
    """One sample's percentages from MetaPhlAn or sylph-tax, or its clade reads from Kraken."""
    first = grid.head[0]
    if (row := grid.find("clade_name", "relative_abundance")) is not None:
        if grid.find("sequence_abundance") == row:
            return _profile(grid, row, "sylph-tax")
        return replace(_profile(grid, row, "MetaPhlAn"), **_tool(grid))
    if first[:1] == ["#SampleID"] and len(first) == 2 and _PLACEHOLDER.fullmatch(first[1]):  # Version 2
        return described.read(grid, 0, Format("MetaPhlAn", ("sampleid",), {".+": "percent"}, ranks="stacked"))
    if _lists_clades_alone(grid):
        headed = replace(grid, lines=[f"clade{grid.delimiter}reads", *grid.lines], numbers=[0, *grid.numbers])
        # Where the second row lies within the first, the file has not been cut down to one rank.
        is_stacked = grid.head[1:] and grid.head[1][0].startswith(f"{first[0]}|")
        return described.read(headed, 0, replace(KRAKEN, ranks="stacked") if is_stacked else KRAKEN)
    return None


def merged(grid: Grid) -> dict[str, Any]:
    """The fields that name the tool of a merged table, which is read as any plain one is."""
    first = grid.head[0][:1]
    has_clades = any("|" in name and parse_name(name).depth for cells in grid.head for name in cells[:1])
    if _tool(grid)["database"] or any(
        _PLACEHOLDER.fullmatch(cell) for cells in grid.head[:3] for cell in cells[:2]
    ):
        return _tool(grid) | {"unit": "percent"}
    if has_clades and first == ["#Classification"]:
        return {"tool": KRAKEN.name, "format": KRAKEN.name}
    return _tool(grid) if has_clades and first == ["#SampleID"] else {}


def _tool(grid: Grid) -> dict[str, Any]:
    database = found[1] if (found := re.match(r'"?#(mpa_\w+)', grid.lines[0])) else ""
    return {
        "tool": "MetaPhlAn",
        "database": database,
        "format": f"MetaPhlAn ({database})".removesuffix(" ()"),
    }


def _lists_clades_alone(grid: Grid) -> bool:
    """Whether a file is just as Kraken writes it, which spares a folder of them the search for a layout."""
    if grid.lines[0][1:2] != "_" or len(columns := grid.columns or []) != 2 or not columns[1][0].isdigit():
        return False
    clades = columns[0]
    return (
        "|" in "".join(clades)
        and all(name[1:2] == "_" for name in clades)
        and len(set(clades)) == len(clades)
    )


def _profile(grid: Grid, row: int, name: str) -> Table:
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
    return described.read(grid, row, form, [sample])
