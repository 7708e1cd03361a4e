"""The verb that sets models side by side."""

from typing import Any, Unpack

from phenotax.api.inputs import read_cohort
from phenotax.api.model_covariates import with_model_covariates
from phenotax.api.results import Comparison
from phenotax.api.tables import named_tables
from phenotax.checks import CHECKS
from phenotax.files import StrPath
from phenotax.io.outputs import locked
from phenotax.options import CompareOptions, Settings, check_options, pick
from phenotax.run.comparison import methods_to_compare
from phenotax.run.evaluate import evaluate
from phenotax.run.provenance import Command
from phenotax.run.runner import Progress
from phenotax.synthetic.marks import without_synthetic


def compare(
    table: Any,
    metadata: Any = None,
    label: str | None = None,
    *,
    out: StrPath | None = None,
    progress: Progress | None = None,
    **options: Unpack[CompareOptions],
) -> Comparison:
    """Test several models on the same splits. The arguments are those of `train`."""
    options = check_options(options, CompareOptions)
    folder = None if out is None else Comparison.folder(out).path
    cohort = without_synthetic(read_cohort(table, metadata, label, options))
    cohort, options = with_model_covariates(cohort, options)
    methods = methods_to_compare(options["model"], options["ablate"], pick(options, Settings), cohort.target)
    command = Command.of(
        "compare", named_tables(table, options["also"]), metadata, label, options, CompareOptions
    )
    with locked(folder):
        return Comparison(evaluate(cohort, methods, CHECKS, options, command, folder, progress)).finished(
            folder
        )
