"""The verb that fits a model."""

from typing import Any, Unpack

from phenotax.api.inputs import read_cohort
from phenotax.api.model_covariates import with_model_covariates
from phenotax.api.results import Result
from phenotax.api.tables import named_tables
from phenotax.checks import CHECKS
from phenotax.data.cohort import Cohort
from phenotax.data.privacy import MIN_CARRIERS
from phenotax.errors import InputError, counted
from phenotax.files import StrPath
from phenotax.io.outputs import locked
from phenotax.learners.method import Method
from phenotax.model.transform import filter_counts
from phenotax.options import PANEL, Settings, TrainOptions, check_options, pick
from phenotax.run.evaluate import evaluate
from phenotax.run.provenance import Command
from phenotax.run.runner import Progress
from phenotax.synthetic.marks import without_synthetic
from phenotax.taxa.ranks import ALL


def train(
    table: Any,
    metadata: Any = None,
    label: str | None = None,
    *,
    out: StrPath | None = None,
    progress: Progress | None = None,
    **options: Unpack[TrainOptions],
) -> Result:
    """Cross-validate a model, then fit it on every sample.

    Args:
        table: Anything that `read_table` takes.
        metadata: A file or DataFrame with a row for each sample. It may be left out if the table holds the label.
        label: The metadata column to predict.
        out: A folder for the results. With one, a stopped run resumes from its finished fits.
        progress: Called with the numbers of finished fits and of all fits.
        **options: Those of the command line, with underscores.
    """
    options = check_options(options, TrainOptions)
    check_together(options)
    folder = None if out is None else Result.folder(out).path
    cohort = without_synthetic(read_cohort(table, metadata, label, options))
    cohort, options = with_model_covariates(cohort, options)
    method = method_for(cohort, options)
    command = Command.of(
        "train", named_tables(table, options["also"]), metadata, label, options, TrainOptions
    )
    with locked(folder):
        evaluation = evaluate(cohort, [method], CHECKS, options, command, folder, progress)
        return Result(evaluation, options["keep_support_vectors"]).finished(folder)


def check_together(options: TrainOptions) -> None:
    """Refuse options that contradict each other, whatever the files hold."""
    if options["keep_support_vectors"] and options["model"] != "svm":
        raise InputError(
            f"--keep-support-vectors is for the model svm, not {options['model']}. Leave it out."
        )
    if options["panel"] and options["model"] != "ensemble":
        raise InputError(
            f"A --panel is a formula of its own, so it can't use --model {options['model']}. Give one of them."
        )
    if options["panel"] and options["keep_covariates"]:
        raise InputError(
            "A --panel is a formula of taxa alone. Leave out --keep-covariates; --covariate still scores them."
        )


def method_for(cohort: Cohort, options: TrainOptions) -> Method:
    """What is to be fitted, if it suits the cohort."""
    if (size := options["panel"]) is None:
        return Method.of(options["model"], pick(options, Settings), cohort.target)
    if not cohort.is_microbiome:
        raise InputError(
            "A --panel is a formula of a few taxa's shares, so it takes one table of counts or relative abundances."
            " For a short formula of other values, use --model lasso."
        )
    if cohort.table.rank == ALL:
        raise InputError(
            "A --panel weighs shares of a sample, and --rank all counts each read once at every rank. Choose one rank."
        )
    least = options["min_abundance"] or 0
    found, minimum = filter_counts(cohort.table.relative_abundances(), options["min_prevalence"] or 0, least)
    minimum = max(minimum, MIN_CARRIERS)  # No model uses a rarer feature.
    if size > (usable := int((found >= minimum).sum())):
        raise InputError(
            f"--panel {size} is more than {cohort.table.source} can give: it has {counted(usable, 'feature')} in"
            f" {minimum:,} samples or more{' at that --min-abundance' if least else ''}. Ask for fewer."
        )
    return Method.of(PANEL, pick(options, Settings), cohort.target).sized(size)
