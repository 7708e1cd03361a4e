"""The verb that uses a model."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from phenotax.api.for_model import read_for
from phenotax.api.inputs import label_sheet, sheet_for
from phenotax.api.model import Model, fitted_of, with_notices
from phenotax.api.tables import files_of, named_tables
from phenotax.data.table import Tables
from phenotax.errors import InputError
from phenotax.files import StrPath, refuse_overwrite
from phenotax.io.outputs import OutputFolder
from phenotax.io.write import write_tsv
from phenotax.model import predictions
from phenotax.model.fitted import FittedModel
from phenotax.model.predictions import Predictions
from phenotax.options import Choosing, Dividing, PredictOptions, check_options, flag, pick

if TYPE_CHECKING:
    from phenotax.run.external_validation import ExternalValidation


def predict(
    model: Model | StrPath, table: Any, *, out: StrPath | None = None, **options: Unpack[PredictOptions]
) -> pd.DataFrame:
    """Score new samples, as `Model.predict` does, and write the frame to any `out`.

    With a `label`, the frame gains a `true` column, and the scores against it as `attrs["metrics"]`.
    """
    return as_frame(*predict_and_check(model, table, out, check_options(options, PredictOptions)))


def as_frame(predicted: Predictions, outside: "ExternalValidation | None") -> pd.DataFrame:
    frame = with_notices(predicted)
    if outside:
        from phenotax.api.summary import of_checks, of_performance

        for name, values in outside.predictions().filter(["true", "gap"]).items():
            frame[name] = values
        scores = of_performance(outside.outcome.performance, outside.outcome.findings)
        scores |= of_checks(outside, outside.outcome)
        frame.attrs["metrics"] = scores | {"notes": list(map(str, outside.notes))}
    return frame


def predict_and_check(
    model: Model | StrPath, table: Any, out: StrPath | None, options: PredictOptions
) -> tuple[Predictions, "ExternalValidation | None"]:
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
    if label is None and (given := [*pick(options, Choosing), *pick(options, Dividing)]):
        raise InputError(f"{flag(given[0])} is for scoring against --label COLUMN, so give that too.")
    tables, outside = read_for(fitted, table, options, metadata, label), None
    if label is None:
        sheet = sheet_for(tables.first, table, metadata)
        predicted = predictions.predict(fitted, tables, sheet, options["explain"]).accepted()
    else:
        outside = against_labels(fitted, tables, table, metadata, label, options)
        predicted = outside.predicted
    if out is not None:
        write_tsv(as_frame(predicted, outside), out)
    if pages:
        from phenotax.report.samples import write_pages

        pages.replace(partial(write_pages, fitted, predicted))
    return predicted, outside


def against_labels(
    model: FittedModel,
    tables: Tables,
    table: Any,
    metadata: Any,
    label: str,
    options: Mapping[str, Any],
    insist: bool = False,
) -> "ExternalValidation":
    """Predict the `tables` that were read from `table`, and score the predictions against their labels.

    With `insist`, a table that prediction refuses is scored all the same, as its labels put the calls to the test.
    """
    from phenotax.checks import CHECKS  # Plain prediction starts faster without these.
    from phenotax.data.known_labels import known_labels
    from phenotax.run.external_validation import validate_externally

    sheet = label_sheet(tables.first, table, metadata, label)
    labels = known_labels(model.target, tables.first, sheet, label, options)
    tables, labels = labels.of_wanted(tables)
    covariates = sheet_for(tables.first, table, metadata) if model.adjustment else None
    predicted = predictions.predict(model, tables, covariates, bool(options.get("explain")))
    is_testable = insist and predicted.is_called[labels.known].any()
    predicted = predicted.in_spite_of_refusal() if is_testable else predicted.accepted()
    scorer = model.by_genus() if predicted.by_genus.mean() > 1 / 2 else model
    return validate_externally(scorer, predicted, labels, CHECKS, options)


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
