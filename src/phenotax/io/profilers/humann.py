"""HUMAnN's pathways and gene families: functions, not taxa."""

import re

import numpy as np

from phenotax.data.table import Table
from phenotax.io import plain
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid

_STRATUM = re.compile(r"(?![a-z]__)[^|]+\|(?:g__[^|]+\.s__[^|]+|unclassified)")
_KINDS = {"_Coverage": "pathway coverage", "# Pathway": "pathways", "# Gene Family": "gene families"}
_NOT_FUNCTIONS = ("UNMAPPED", "UNINTEGRATED", "UNGROUPED", "READS_UNMAPPED")


def read(grid: Grid, request: Request) -> Table | None:
    """Each function's total. Its strata by species needn't add up, and are used only if they stand alone."""
    names = [cell for cells in grid.head for cell in cells[:1] + cells[-1:]]
    titled = any(name.startswith(("# Pathway", "# Gene Family")) for name in names)
    stratified = any(_STRATUM.fullmatch(name) and ("|g__" in name or ": " in name) for name in names)
    if not titled and not stratified:
        return None
    # One run writes all three kinds to one folder, and they must not be merged as samples.
    kind = next((kind for mark, kind in _KINDS.items() if any(mark in name for name in names)), "functions")
    table = plain.by_columns(grid, request, f"HUMAnN {kind}")
    real = np.array([name.split("|")[0] not in _NOT_FUNCTIONS for name in table.features])
    totals = real & np.array(["|" not in name for name in table.features])
    kept = np.flatnonzero(totals if totals.any() else real)
    if len(kept) == len(real):
        return table
    return table.select(kept).noting(
        f"Rows of unmapped reads{' and of strata by species' if totals.any() else ''} were set aside."
    )
