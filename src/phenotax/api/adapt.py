"""The verb that fits a model to another laboratory."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np

from phenotax.adaptation.adapt import adapted
from phenotax.api.for_model import read_for
from phenotax.api.inputs import label_sheet, sheet_for
from phenotax.api.model import Model, fitted_of, load
from phenotax.api.tables import files_of, named_tables
from phenotax.data.known_labels import known_labels
from phenotax.errors import InputError
from phenotax.files import StrPath, refuse_overwrite
from phenotax.model.file.storage import is_model_file
from phenotax.model.fitted import FittedModel
from phenotax.notices.notice import Notice
from phenotax.options import AdaptOptions, Choosing, check_options, pick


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
) -> tuple[Model, list[Notice]]:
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
    check_model(first, options)
    tables = read_for(first, table, options, metadata, label)
    if tables.first.is_assay:
        raise InputError(
            f"{tables.first.source} holds only a panel's taxa, and adapting needs whole profiles. To see how the panel"
            " does on this assay, run `phenotax validate` with the samples' labels."
        )
    fitted = first.for_tables(tables)
    notes = [*tables.notes, *([] if fitted is first else [first.genus_notice(tables.first)])]
    # As in training, so that the order of the rows can't decide which labels share a fold.
    tables = tables.take(np.argsort(np.array(tables.samples, object)))
    labels = None
    if label is not None:
        sheet = label_sheet(tables.first, table, metadata, label)
        tables, labels = known_labels(fitted.target, tables.first, sheet, label, options).of_wanted(tables)
        # Samples with no label are not left out here.
        notes += [note for note in labels.notices if note.key not in ("left-out/no-row", "left-out/no-label")]
    covariates = sheet_for(tables.first, table, metadata) if fitted.adjustment else None
    new, later = adapted(fitted, tables, labels, options["prevalence"], covariates)
    if out is not None:
        Model(new).save(out, keep_support_vectors=options["keep_support_vectors"])
    return Model(new), [*notes, *later]


def _check_output(out: Path) -> None:
    """Only an earlier adapted model is replaced, since that is quick to make again."""
    if out.is_file() and out.stat().st_size and not (is_model_file(out) and load(out).fitted.card.adapted):
        raise InputError(
            f"{out} already exists and is not an adapted model. Choose another --out, or move it away."
        )


def check_model(model: FittedModel, options: AdaptOptions) -> None:
    """Refuse a model that can't be adapted with these options."""
    if model.card.adapted:
        raise InputError(
            "The model is already adapted to one laboratory, and would take its own guesses for evidence. "
            "Adapt the model that training gave."
        )
    if options["prevalence"] is not None and model.target.positive is None:
        raise InputError(
            "--prevalence is for a model of two classes. Give some samples' labels with --label."
        )
