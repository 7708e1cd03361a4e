"""The verb that fits a model to another laboratory."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np

from phenotax.api.inputs import label_sheet, sheet_for
from phenotax.api.model import Model, fitted_of, load, read_for
from phenotax.api.tables import files_of, named_tables
from phenotax.data.known_labels import known_labels
from phenotax.data.table import ASSAY
from phenotax.errors import InputError
from phenotax.files import StrPath, refuse_overwrite
from phenotax.model.file.storage import is_model_file
from phenotax.model.fitted import FittedModel
from phenotax.model.genera import BY_GENUS
from phenotax.options import AdaptOptions, Choosing, check_options, pick
from phenotax.run.adaptation import adapted


def adapt(
    model: Model | StrPath,
    table: Any,
    metadata: Any = None,
    label: str | None = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[AdaptOptions],
) -> Model:
    """Make a new model for the laboratory that a table came from, and save it to any `out`.

    Args:
        table: Anything that `read_table` takes, with ten samples or more.
        metadata: A file or DataFrame with some samples' labels, and any covariates that the model uses.
        label: Its column of labels. About ten controls are enough. `about["adapted"]` says what was assumed.
    """
    return adapt_and_note(model, table, metadata, label, out, check_options(options, AdaptOptions))[0]


def adapt_and_note(
    model: Model | StrPath,
    table: Any,
    metadata: Any,
    label: str | None,
    out: StrPath | None,
    options: AdaptOptions,
) -> tuple[Model, tuple[str, ...]]:
    """The new model, and what was assumed or left out on the way."""
    refuse_overwrite(
        out, model, files_of(named_tables(table, options["also"])), metadata, options["taxonomy"]
    )
    if out is not None:
        _check_output(Path(out))
    first = fitted_of(model)
    if label is None and ((metadata is not None and not first.adjustment) or pick(options, Choosing)):
        raise InputError(
            "--metadata, --relabel and --where are for known labels. Name their column with --label COLUMN."
        )
    _check_model(first, options)
    profiles = read_for(first, table, options, metadata, label)
    if profiles.format == ASSAY:
        raise InputError(
            f"{profiles.source} holds only a panel's taxa, and adapting needs whole profiles. To see how the panel"
            " does on this assay, run `phenotax validate` with the samples' labels."
        )
    if (fitted := first.for_table(profiles)) is not first:
        profiles = profiles.noting(BY_GENUS)
    # As in training, so that the order of the rows can't decide which labels share a fold.
    profiles = profiles.take(np.argsort(np.array(profiles.samples, object)))
    labels = None
    if label is not None:
        sheet = label_sheet(profiles, table, metadata, label)
        profiles, labels = known_labels(fitted.target, profiles, sheet, label, options).of_wanted(profiles)
        # Samples with no label are used here, so the notes that they were left out would be untrue.
        profiles = profiles.noting(
            *(n for n in labels.notes if "with no row" not in n and "with no label" not in n)
        )
    covariates = sheet_for(profiles, table, metadata) if fitted.adjustment else None
    new, notes = adapted(fitted, profiles, labels, options["prevalence"], covariates)
    if out is not None:
        Model(new).save(out, keep_support_vectors=options["keep_support_vectors"])
    return Model(new), (*(note for one in profiles.each for note in one.notes), *notes)


def _check_output(out: Path) -> None:
    """Only an earlier adapted model is replaced, since that is quick to make again."""
    if out.is_file() and out.stat().st_size and not (is_model_file(out) and "adapted" in load(out).about):
        raise InputError(
            f"{out} already exists and is not an adapted model. Choose another --out, or move it away."
        )


def _check_model(model: FittedModel, options: AdaptOptions) -> None:
    if "adapted" in model.about:
        raise InputError(
            "The model is already adapted to one laboratory, and would take its own guesses for evidence. "
            "Adapt the model that `phenotax train` wrote."
        )
    if options["prevalence"] is not None and model.target.positive is None:
        raise InputError(
            "--prevalence is for a model of two classes. Give some samples' labels with --label."
        )
