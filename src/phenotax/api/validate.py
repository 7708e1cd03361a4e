"""The verb that tests a saved model on an outside cohort."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Unpack

import pandas as pd

from phenotax.api import summary
from phenotax.api.for_model import read_for
from phenotax.api.inputs import no_label, read_each, read_sheets
from phenotax.api.model import Model, fitted_of
from phenotax.api.predict import against_labels
from phenotax.api.results import Evaluated
from phenotax.api.tables import named_tables
from phenotax.errors import InputError
from phenotax.files import StrPath
from phenotax.io.outputs import locked
from phenotax.model.fitted import FittedModel
from phenotax.options import ValidateOptions, Validating, check_options, described
from phenotax.report.text.external_validation import EXTERNAL
from phenotax.run.external_validation import ExternalValidation
from phenotax.run.provenance import Command


@dataclass(frozen=True, eq=False, repr=False)
class Validated(Evaluated):
    """A saved model's performance on an outside cohort."""

    COMMAND = "validate"
    FILES = ("metrics.json", "predictions.tsv", "report.html")
    TEXT = EXTERNAL

    evaluation: ExternalValidation
    report: bool = True

    @property
    def metrics(self) -> dict[str, Any]:
        """What metrics.json holds."""
        run, performance = self.evaluation, self.evaluation.outcome.performance
        plain = summary.of_outcome(run)
        if run.threshold is not None:
            for score in (performance.per_class[1][rate] for rate in ("sensitivity", "specificity")):
                plain[score.metric] = score.value
                plain["intervals"] |= {score.metric: list(score.interval)} if score.interval else {}
        card = asdict(run.model.card)
        own = {
            name: card[name]
            for name in ("scores", "intervals", "samples", "subjects", "validation", "trained")
            if card[name]
        }
        return plain | {"flags": run.flags, "no_call": run.uncalled, "own": own}

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for every sample, as `predict` gives it, with its label as `true`."""
        return self.evaluation.predictions()

    @property
    def has_report(self) -> bool:
        return self.report

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        return {"predictions": self.predictions}


def validate(
    model: Model | StrPath,
    table: Any,
    metadata: Any = None,
    label: str | None = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[ValidateOptions],
) -> Validated:
    """Test a saved model on a labelled cohort that it has not seen. Nothing is fitted.

    Args:
        model: A model, or its file.
        table: Anything that `read_table` takes.
        metadata: A file or DataFrame with a row for each sample, or a list with one for each study. It may be
            left out if the table holds the label.
        label: The metadata column with the truth.
        out: A folder for the report, the predictions and the metrics.
        **options: Those of the command line, with underscores.
    """
    options = check_options(options, ValidateOptions)
    if label is None:
        raise no_label("with the true labels", table, metadata)
    if isinstance(metadata, list | tuple) and len(metadata) < 2:
        metadata = next(iter(metadata), None)
    folder = None if out is None else Validated.folder(out).path
    fitted = fitted_of(model)
    command = Command.of(
        "validate", named_tables(table, options["also"]), metadata, label, options, ValidateOptions, model
    )
    with locked(folder):
        if isinstance(metadata, list | tuple):
            run = _on_studies(fitted, table, metadata, str(label), options)
        else:
            profiles = read_for(fitted, table, options, metadata, str(label))
            run = against_labels(fitted, profiles, table, metadata, str(label), options, insist=True)
        result = Validated(replace(run, command=command, options=options), options["report"])
        if folder:
            result.save(folder)
    return result


def _on_studies(
    model: FittedModel, table: Any, metadata: Sequence[Any], label: str, options: ValidateOptions
) -> ExternalValidation:
    """Score several studies together, and each of them, as a column of studies would have it."""
    from phenotax.io.studies import stack_studies

    if len(model.tables) > 1 or options["also"]:
        raise InputError(
            "With several kinds of data, a validation takes one sheet. Validate each study by itself."
        )
    sheets = read_sheets(metadata)
    tables = read_each(table, len(sheets), lambda one: read_for(model, one, options, metadata, label).first)
    studies = stack_studies(tables, sheets, label, options)
    merged = studies.table.noting(*studies.notes)
    rest = {name: options.get(name) for name in described(Validating)}
    rest |= {"relabel": None, "study": options["study"] or studies.study}
    profiles = read_for(model, merged, rest, studies.sheet, studies.label)
    return against_labels(model, profiles, merged, studies.sheet, studies.label, rest, insist=True)
