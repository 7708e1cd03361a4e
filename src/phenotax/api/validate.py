"""The verb that tests a saved model on an outside cohort."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Unpack

import pandas as pd

from phenotax.api import summary
from phenotax.api.inputs import no_label
from phenotax.api.model import Model, load
from phenotax.api.predict import against_labels
from phenotax.api.results import Evaluated
from phenotax.api.tables import named_tables
from phenotax.errors import DOUBTS, NO_SIGNAL, Finding, InputError
from phenotax.files import StrPath
from phenotax.io.outputs import locked
from phenotax.options import ValidateOptions, check_options
from phenotax.report.text.outside import OUTSIDE
from phenotax.run.outside import Outside
from phenotax.run.provenance import Origin, versions, without_folders


@dataclass(frozen=True, eq=False, repr=False)
class Validated(Evaluated):
    """A saved model's performance on an outside cohort."""

    COMMAND = "validate"
    FILES = ("metrics.json", "predictions.tsv", "report.html")
    TEXT = OUTSIDE

    evaluation: Outside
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
        kept = ("scores", "intervals", "samples", "subjects", "validation", "trained")
        own = {name: deepcopy(run.training[name]) for name in kept if name in run.training}
        return plain | {"flags": run.flags, "no_call": int(run.calls["predicted"].isna().sum()), "own": own}

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for every sample, as `predict` gives it, with its label as `true`."""
        return self.evaluation.calls.copy()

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
        metadata: A file or DataFrame with a row for each sample. It may be left out if the table holds the label.
        label: The metadata column with the truth.
        out: A folder for the report, the predictions and the metrics.
        **options: Those of the command line, with underscores.
    """
    options = check_options(options, ValidateOptions)
    if label is None:
        raise no_label("with the true labels", table, metadata)
    if isinstance(metadata, list | tuple) and len(metadata) == 1:
        metadata = metadata[0]
    if isinstance(metadata, list | tuple):
        raise InputError("A validation takes one sheet. Validate each outside study by itself.")
    folder = None if out is None else Validated.folder(out).path
    fitted = (model if isinstance(model, Model) else load(model)).fitted
    origin = Origin.of(
        "validate", named_tables(table, options["also"]), metadata, label, options, ValidateOptions, model
    )
    with locked(folder):
        run = against_labels(fitted, table, metadata, str(label), options, insist=True)
        outcome = replace(run.outcome, findings=run.outcome.findings + tuple(_of_prediction(run, origin)))
        run = replace(
            run, outcomes=(outcome,), command=origin.command, folders=origin.folders, versions=versions()
        )
        result = Validated(run, options["report"])
        if folder:
            result.save(folder)
    return result


def _of_prediction(run: Outside, origin: Origin) -> Iterator[Finding]:
    """What prediction found. Doubts from training get codes of their own, since they are not about these scores."""
    for finding in run.calls.attrs["findings"]:
        code = f"trained-{finding['code']}" if finding["code"] in NO_SIGNAL | DOUBTS else finding["code"]
        yield Finding(code, without_folders(finding["message"], origin.folders))
