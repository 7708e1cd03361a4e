"""The verb that invents a cohort."""

from pathlib import Path
from typing import Unpack

import pandas as pd

from phenotax.data.table import Table
from phenotax.files import StrPath
from phenotax.io.outputs import OutputFolder
from phenotax.io.write import write_table, write_tsv
from phenotax.options import Simulation, check_options
from phenotax.synthetic.simulation import metann_cohort

COHORT_FILES = ("table.tsv", "metadata.tsv")


def simulate(out: StrPath | None = None, **options: Unpack[Simulation]) -> tuple[Table, pd.DataFrame]:
    """A table and its metadata from MetaNN's generator."""
    table, metadata = metann_cohort(check_options(options, Simulation))
    if out is not None:
        write_cohort(OutputFolder(out, "simulate", COHORT_FILES), table, metadata)
    return table, metadata


def write_cohort(folder: OutputFolder, table: Table, metadata: pd.DataFrame) -> None:
    """Write table.tsv and metadata.tsv together."""

    def write(draft: Path) -> None:
        write_table(table, draft / COHORT_FILES[0])
        write_tsv(metadata, draft / COHORT_FILES[1])

    folder.replace(write)
