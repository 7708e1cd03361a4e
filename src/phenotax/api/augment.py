"""The verb that adds synthetic samples to a table."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from phenotax.api.inputs import read_cohort
from phenotax.api.simulate import COHORT_FILES, write_cohort
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.files import StrPath, refuse_overwrite
from phenotax.io.outputs import OutputFolder
from phenotax.options import AugmentOptions, check_options
from phenotax.synthetic.augmentation import augment_table
from phenotax.synthetic.marks import MARK


def augment(
    table: Any,
    metadata: Any = None,
    label: str | None = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[AugmentOptions],
) -> tuple[Table, pd.DataFrame]:
    """The real samples with synthetic ones, drawn from each class's negative binomials, and their metadata."""
    options = check_options(options, AugmentOptions)
    folder = None if out is None else OutputFolder(out, "augment", COHORT_FILES)
    for name in COHORT_FILES:
        refuse_overwrite(folder.path / name if folder else None, table, metadata)
    cohort = read_cohort(table, metadata, label, options)
    if not cohort.target.classes:
        raise InputError(
            f"Augmentation needs classes, but {label!r} is numeric. If it has classes, say --task classification."
        )
    if not cohort.is_microbiome:
        raise InputError("Augmentation draws reads, so it takes one table of counts or relative abundances.")
    enlarged, y = augment_table(cohort.table, cohort.y, options["augment"], options["seed"])
    sheet = pd.DataFrame({"sample_id": enlarged.samples, cohort.target.label: cohort.target.decode(y)})
    sheet[MARK] = np.where(np.arange(len(y)) < len(cohort.y), "no", "yes")
    if folder:
        write_cohort(folder, enlarged, sheet)
    return enlarged, sheet
