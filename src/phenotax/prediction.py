"""The verb that uses a model: `predict`."""

from typing import Any

import pandas as pd

from phenotax.errors import InputError
from phenotax.files import StrPath, refuse_overwrite
from phenotax.formats import read_metadata, write_tsv
from phenotax.model.loading import load
from phenotax.model.model import Model
from phenotax.options import Reading, given, sort_into


def predict(
    model: Model | StrPath,
    table: Any,
    *,
    metadata: Any = None,
    label: str | None = None,
    explain: bool = False,
    out: StrPath | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Score new samples, as `Model.predict` does, and test the model on them if their labels are known.

    Args:
        model: A model or its file.
        table: Anything that `read_table` takes, with its options in `options`.
        metadata: A file or DataFrame with the samples' labels or covariates.
        label: The column with the true labels. The frame gains a `true` column and `attrs["metrics"]`.
        explain: Name the taxa that pushed each call.
        out: A file to write the frame to.
    """
    (reading,) = sort_into(options, Reading)
    refuse_overwrite(out, model, table, metadata, reading.taxonomy)
    model = model if isinstance(model, Model) else load(model)
    if label is not None and metadata is None:
        raise InputError("--label names a column of the metadata, so it needs --metadata FILE.")
    if metadata is not None and label is None and not model.adjustment:
        raise InputError(
            "The model has no covariates, so --metadata needs --label COLUMN to score it against."
        )
    profiles = model.read(table, ignore=[metadata] if metadata is not None else [], **given(reading))
    sheet = None if metadata is None else read_metadata(metadata)
    frame = model.predict(profiles, sheet, explain=explain)
    notes = list(profiles.notes)
    if sheet is not None and label is not None:
        from phenotax.evaluation.outside import score_outside  # Plain prediction starts faster without it.

        truth, frame.attrs["metrics"] = score_outside(model, profiles, frame, sheet, label)
        frame["true"] = truth.to_numpy()
    frame.attrs["notes"] = notes
    if out is not None:
        write_tsv(frame, out)
    return frame
