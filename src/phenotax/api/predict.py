"""The verb that uses a model."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from phenotax.api.inputs import label_sheet, sheet_for
from phenotax.api.model import Model, load, read_for
from phenotax.errors import InputError
from phenotax.files import StrPath, refuse_overwrite
from phenotax.io.write import write_tsv
from phenotax.options import PredictOptions, Reading, check_options, pick

if TYPE_CHECKING:
    from phenotax.run.outside import OutsideCheck


def predict(
    model: Model | StrPath, table: Any, *, out: StrPath | None = None, **options: Unpack[PredictOptions]
) -> pd.DataFrame:
    """Score new samples, as `Model.predict` does, and write the frame to any `out`.

    With a `label`, the frame gains a `true` column, and the scores against it as `attrs["metrics"]`.
    """
    frame, outside = predict_and_check(model, table, out, check_options(options, PredictOptions))
    if outside:
        from phenotax.api.summary import of_performance

        frame.attrs["metrics"] = of_performance(outside.performance, outside.findings) | {
            "notes": list(outside.notes)
        }
    return frame


def predict_and_check(
    model: Model | StrPath, table: Any, out: StrPath | None, options: PredictOptions
) -> tuple[pd.DataFrame, "OutsideCheck | None"]:
    """The predictions, and how they compare with any labels."""
    metadata, label = options["metadata"], options["label"]
    refuse_overwrite(out, model, table, metadata, options["taxonomy"])
    if out is not None:
        _check_output(Path(out))
    fitted = (model if isinstance(model, Model) else load(model)).fitted
    if metadata is not None and label is None and not fitted.adjustment:
        raise InputError(
            "The model has no covariates, so --metadata needs --label COLUMN to score it against."
        )
    if label is None and options["relabel"]:
        raise InputError("--relabel renames the classes of --label COLUMN, so give that too.")
    profiles = read_for(fitted, table, pick(options, Reading), metadata, label)
    frame = fitted.predict(profiles, sheet_for(profiles, table, metadata), options["explain"])
    outside = None
    if label is not None:
        from phenotax.data.known_labels import known_labels  # Plain prediction starts faster without these.
        from phenotax.run.outside import score_outside

        sheet = label_sheet(profiles, table, metadata, label)
        outside = score_outside(profiles, frame, known_labels(fitted.target, profiles, sheet, label, options))
        frame["true"] = outside.truth.to_numpy()
    if out is not None:
        write_tsv(frame, out)
    return frame, outside


def _check_output(out: Path) -> None:
    """Refuse a name that promises another format, and a file that isn't earlier predictions."""
    if out.suffix.lower() not in (".tsv", ".txt", ".tab", ".csv", ""):
        raise InputError(f"Can't write {out}: its name must end in .tsv or .csv, both of which Excel opens.")
    if out.is_file():
        with out.open("rb") as file:
            start = file.read(20)
        if start and not re.match(rb"sample_id[\t,]predicted", start):
            raise InputError(
                f"{out} already exists and doesn't hold predictions. Choose another --out, or move it away."
            )
