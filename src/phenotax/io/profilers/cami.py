"""The CAMI (Bioboxes) profiling format, which many profilers can write. A file may hold several samples."""

from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.profilers import described
from phenotax.io.profilers.described import UNCLASSIFIED, Format, clade
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid


def _taxon(taxid: str, rank: str, path: str) -> str | None:
    return UNCLASSIFIED if path.lower() == UNCLASSIFIED else clade(path.split("|"), rank, taxid)


CAMI = Format(
    "CAMI profile", ("@@taxid", "rank", "taxpathsn"), {"percentage": "percent"}, _taxon, ranks="stacked"
)


def read(grid: Grid, request: Request) -> Table | None:
    """Percentages at every rank, for each @SampleID."""
    if (row := grid.find("@@taxid", "rank", "percentage")) is None:
        return None
    rows, samples, sample = [row], [], ""
    for i, line in enumerate(grid.lines):
        if not line.lstrip('" ').startswith(("@", "#")):
            if i > row:
                rows.append(i)
                samples.append(sample)
        elif (cells := grid.row(i))[0].lower().startswith("@sampleid:"):
            sample = " ".join(cells).partition(":")[2].strip()
        elif cells[0].startswith("@@") and cells[: len(grid.head[row])] != grid.head[row]:
            raise InputError(
                f"{grid.source}, line {grid.numbers[i]}: this sample's columns differ from the first one's. "
                "Keep each sample in its own file."
            )
    return described.read(grid.only(rows), 0, CAMI, samples or [sample])
