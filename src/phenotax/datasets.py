"""The verbs that describe and make data: `inspect`, `convert`, `simulate` and `augment`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phenotax import formats, synthetic
from phenotax.errors import InputError
from phenotax.files import StrPath, refuse_overwrite
from phenotax.model.loading import is_model_file, load
from phenotax.options import Labelling, Reading, Simulation, given, sort_into
from phenotax.outputs import OutputFolder
from phenotax.synthetic.marks import MARK
from phenotax.table import Table

COHORT_FILES = ("table.tsv", "metadata.tsv")


def inspect(path: StrPath, **options: Any) -> dict[str, Any]:
    """What a table, a metadata sheet, a taxonomy or a model holds. `options` are those of `read_table`."""
    if not is_model_file(path):
        (reading,) = sort_into(options, Reading)
        return formats.describe(path, **given(replace(reading, keep_host=True)))
    model = load(path)
    return {
        "kind": "model",
        "label": model.label,
        "classes": list(model.classes),
        "threshold": model.threshold,
        "features": len(model.features),
        "rank": model.rank,
        "covariates": model.adjustment.encoding.columns if model.adjustment else [],
        **model.about,
    }


def convert(table: Any, out: StrPath, **options: Any) -> Table:
    """Write profiles as one table, .tsv or .biom, in the source's units and with any host reads."""
    (reading,) = sort_into(options, Reading)
    refuse_overwrite(out, table, reading.taxonomy)
    merged = formats.read_table(table, ignore=[out], **given(replace(reading, keep_host=True)))
    formats.write_table(merged, out)
    return merged


def simulate(out: StrPath | None = None, **options: Any) -> tuple[Table, pd.DataFrame]:
    """A table and its metadata from MetaNN's generator. `options.Simulation` lists the options."""
    table, metadata = synthetic.simulate(**given(*sort_into(options, Simulation)))
    if out is not None:
        write_cohort(OutputFolder(out, "simulate", COHORT_FILES), table, metadata)
    return table, metadata


def augment(
    table: Any,
    metadata: Any,
    label: str,
    *,
    augment: float = 1.0,
    seed: int = 0,
    out: StrPath | None = None,
    **options: Any,
) -> tuple[Table, pd.DataFrame]:
    """The real samples with synthetic ones, drawn from each class's negative binomials, and their metadata.

    Args:
        augment: Synthetic samples for each real one. The other arguments are those of `train`.
    """
    reading, labelling = sort_into(options, Reading, Labelling)
    folder = None if out is None else OutputFolder(out, "augment", COHORT_FILES)
    for name in COHORT_FILES if out is not None else ():
        refuse_overwrite(Path(str(out), name), table, metadata)
    cohort = formats.read_cohort(table, metadata, label, **given(labelling), **given(reading))
    if not cohort.classes:
        raise InputError(
            f"Augmentation needs classes, but {label!r} is numeric. If it has classes, say --task classification."
        )
    enlarged, y = synthetic.augment_table(cohort.table, cohort.y, augment, seed)
    sheet = pd.DataFrame({"sample_id": enlarged.samples, cohort.label: np.array(cohort.classes, object)[y]})
    sheet[MARK] = np.where(np.arange(len(y)) < len(cohort.y), "no", "yes")
    if folder:
        write_cohort(folder, enlarged, sheet)
    return enlarged, sheet


def write_cohort(folder: OutputFolder, table: Table, metadata: pd.DataFrame) -> None:
    """Write table.tsv and metadata.tsv together."""

    def write(draft: Path) -> None:
        formats.write_table(table, draft / COHORT_FILES[0])
        formats.write_tsv(metadata, draft / COHORT_FILES[1])

    folder.replace(write)
