"""SingleM's taxonomic profiles, as `pipe` and `summarise` write them."""

from phenotax.data.table import Table
from phenotax.io.profilers import described
from phenotax.io.profilers.described import UNCLASSIFIED, Format
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid
from phenotax.io.text.opening import NotATable


def _taxon(taxonomy: str) -> str:
    return taxonomy.removeprefix("Root").strip("; ").replace("; ", ";") or UNCLASSIFIED


def _clade(taxonomy: str) -> str | None:
    return None if taxonomy == "Root" else _taxon(taxonomy)


# A genus's coverage is what could not be given to any of its species, unless the profile was filled.
PROFILE = Format("SingleM", ("taxonomy",), {"coverage": "other"}, _taxon, ("sample",), "flat")
FILLED = Format("SingleM filled", ("taxonomy",), {"filled_coverage": "other"}, _clade, ("sample",), "stacked")


def read(grid: Grid, request: Request) -> Table | None:
    """Each taxon's coverage."""
    if grid.find("gene", "sample", "sequence", "num_hits") is not None:
        raise NotATable(
            f"{grid.source} is SingleM's OTU table, which counts each organism once for every marker gene. Give "
            "the profile that singlem pipe writes with -p."
        )
    for form in (FILLED, PROFILE):
        if (row := grid.find("sample", "taxonomy", *form.values)) is not None:
            return described.read(grid, row, form)
    return None
