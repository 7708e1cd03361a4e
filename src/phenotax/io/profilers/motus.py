"""mOTUs 2 to 4, single and merged."""

from phenotax.data.table import Table
from phenotax.io.profilers import described
from phenotax.io.profilers.described import OTHER_COLUMNS, UNCLASSIFIED, Format, part_of
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid


def _motu(name: str, lineage: str, lineage_before_version_4: str, _taxid: str) -> str:
    if name.endswith("unassigned") or name == "-1":
        return UNCLASSIFIED
    return part_of(lineage or lineage_before_version_4, name)


# Taxids repeat, so a row is known by its name, which ends in its mOTU's ID.
BY_NAME = Format("mOTUs", ("consensus_taxonomy", "ncbi_tax_id"), {OTHER_COLUMNS: "other"})
BY_ID = Format("mOTUs", ("motu", "taxonomy", *BY_NAME.about), BY_NAME.values, _motu)
EVERY_RANK = Format("mOTUs", ("motus2_clade",), BY_NAME.values, ranks="stacked")
_CORNERS = {"#consensus_taxonomy": BY_NAME, "#mOTU": BY_ID, "#mOTUs2_clade": EVERY_RANK}


def read(grid: Grid, request: Request) -> Table | None:
    """Counts or fractions, at the rank that was asked of mOTUs."""
    for row, cells in enumerate(grid.head):
        corner = cells[0] if cells else ""
        if corner in _CORNERS:
            return described.read(grid, row, _CORNERS[corner])
        # Version 4 has no # there, and other tables call any cluster a MOTU.
        if corner.lower() == "motu" and (
            grid.lines[0].lower().startswith("#tool") or "mOTUv" in "".join(grid.lines[row : row + 3])
        ):
            return described.read(grid, row, BY_ID)
    return None
