"""HUMAnN's pathways and gene families: functions, not taxa."""

from dataclasses import replace

from phenotax.data.table import Table
from phenotax.io import plain
from phenotax.io.audit.repeats import STRATUM
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid

_KINDS = {
    "_Coverage": "pathway coverage",
    "# Pathway": "pathways",
    "# Gene Family": "gene families",
    "# Reaction": "reactions",
}


def read(grid: Grid, request: Request) -> Table | None:
    """Every row. The audit then sets aside the strata by species, as it does in any other container."""
    names = [cell for cells in grid.head for cell in cells[:1] + cells[-1:]]
    titled = any(name.startswith(("# Pathway", "# Gene Family", "# Reaction")) for name in names)
    stratified = any(STRATUM.fullmatch(name) and (".s__" in name or ": " in name) for name in names)
    if not titled and not stratified:
        return None
    # One run writes all three kinds to one folder, and they must not be merged as samples.
    kind = next((kind for mark, kind in _KINDS.items() if any(mark in name for name in names)), "functions")
    # A spreadsheet or a script may have turned the table round.
    is_turned = any(sum(map(_is_function, row[1:50])) > len(row[:50]) / 2 for row in grid.head[:3])
    side = request.samples_in or ("rows" if is_turned else "columns")
    return replace(plain.read(grid, replace(request, samples_in=side)), format=f"HUMAnN {kind}")


def _is_function(name: str) -> bool:
    return ": " in name or name.startswith("UniRef") or bool(STRATUM.fullmatch(name))
