"""The verb that uses a model."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from phenotax.api.inputs import label_sheet, sheet_for
from phenotax.api.model import Model, fitted_of, read_for
from phenotax.api.tables import files_of, named_tables
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.files import StrPath, refuse_overwrite
from phenotax.io.outputs import OutputFolder
from phenotax.io.write import write_tsv
from phenotax.model.fitted import FittedModel
from phenotax.options import Choosing, PredictOptions, check_options, pick

if TYPE_CHECKING:
    from phenotax.run.outside import Outside


def predict(
    model: Model | StrPath, table: Any, *, out: StrPath | None = None, **options: Unpack[PredictOptions]
) -> pd.DataFrame:
    """Score new samples, as `Model.predict` does, and write the frame to any `out`.

    With a `label`, the frame gains a `true` column, and the scores against it as `attrs["metrics"]`.
    """
    frame, outside = predict_and_check(model, table, out, check_options(options, PredictOptions))
    if outside:
        from phenotax.api.summary import of_performance

        scores = of_performance(outside.outcome.performance, outside.outcome.findings)
        frame.attrs["metrics"] = scores | {"notes": outside.notes}
    return frame


def predict_and_check(
    model: Model | StrPath, table: Any, out: StrPath | None, options: PredictOptions
) -> tuple[pd.DataFrame, "Outside | None"]:
    """The predictions, and how they compare with any labels."""
    metadata, label = options["metadata"], options["label"]
    refuse_overwrite(
        out, model, files_of(named_tables(table, options["also"])), metadata, options["taxonomy"]
    )
    if out is not None:
        _check_output(Path(out))
    pages = None if options["pages"] is None else OutputFolder(options["pages"], "predict", ["index.html"])
    options = options | {"explain": options["explain"] or bool(pages)}
    fitted = fitted_of(model)
    if metadata is not None and label is None and not fitted.adjustment:
        raise InputError(
            "The model has no covariates, so --metadata needs --label COLUMN to score it against."
        )
    if label is None and pick(options, Choosing):
        raise InputError("--relabel and --where are for scoring against --label COLUMN, so give that too.")
    profiles = read_for(fitted, table, options, metadata, label)
    outside = None if label is None else against_labels(fitted, profiles, table, metadata, label, options)
    if outside:
        frame = outside.calls
    else:
        frame = fitted.predict(profiles, sheet_for(profiles, table, metadata), options["explain"])
    if out is not None:
        write_tsv(frame, out)
    if pages:
        from phenotax.report.samples import write_pages

        pages.replace(partial(write_pages, fitted, profiles, frame))
    return frame, outside


def against_labels(
    model: FittedModel,
    profiles: Table,
    table: Any,
    metadata: Any,
    label: str,
    options: Mapping[str, Any],
    insist: bool = False,
) -> "Outside":
    """Predict the `profiles` that were read from `table`, and score the predictions against their labels.

    With `insist`, a table that prediction refuses is scored all the same, as its labels put the calls to the test.
    """
    from phenotax.data.known_labels import known_labels  # Plain prediction starts faster without these.
    from phenotax.run.outside import score_outside

    sheet = label_sheet(profiles, table, metadata, label)
    labels = known_labels(model.target, profiles, sheet, label, pick(options, Choosing))
    profiles, labels = labels.of_wanted(profiles)
    covariates = sheet_for(profiles, table, metadata) if model.adjustment else None
    try:
        calls = model.predict(profiles, covariates, bool(options.get("explain")))
    except InputError as refusal:
        if not insist or not profiles.present_in_any().any():
            raise
        calls = model.predict(profiles, covariates, guarded=False)
        if calls["predicted"][labels.known].isna().all():
            raise
        calls.loc[calls["flag"] == "", "flag"] = "unlike the training samples"
        message = f"`phenotax predict` refuses this table, which was scored only to be validated. {refusal}"
        calls.attrs["findings"].insert(0, {"code": "poor-match", "message": message})
    return score_outside(model.for_table(profiles), profiles, calls, labels, options)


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
