"""Saved models as covariates, to see what a new signature adds to a known one."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from phenotax.api.for_model import read_for
from phenotax.data.cohort import Cohort
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.model.file.storage import is_model_file, read_model
from phenotax.model.predictions import predict
from phenotax.notices.notice import Notice
from phenotax.options import Group


def with_model_covariates(cohort: Cohort, options: Group) -> tuple[Cohort, Group]:
    """Give each --covariate that names a model a column of its scores. That goes by the file's name, not its folder."""
    columns = []
    for given in options["covariate"] or ():
        if given in cohort.metadata or not is_model_file(given):
            columns.append(given)
            continue
        if options["keep_covariates"]:
            raise InputError(
                f"One model can't hold another. Leave out --keep-covariates, or --covariate {given}."
            )
        columns.append(name := Path(given).name)
        metadata = cohort.metadata.assign(**{name: _scores(given, cohort.table)})
        cohort = replace(
            cohort, metadata=metadata, notices=(*cohort.notices, Notice("model-as-covariate", name=name))
        )
    return cohort, cast(Group, {**options, "covariate": tuple(columns) or None})


def _scores(name: str, table: Table) -> list[str | None]:
    """A model's log-odds or numbers, as cells of a sheet."""
    model = read_model(name)
    if len(model.target.classes) > 2 or model.adjustment or len(model.tables) > 1:
        raise InputError(
            f"--covariate {name} must be a model of two classes or a number, from one table alone."
        )
    predicted = predict(model, read_for(model, table, {})).accepted()
    scores = predicted.probabilities
    if model.target.classes:
        scores = np.diff(np.log(scores.clip(1e-12)))[:, 0]
    return [
        f"{score:.6g}" if called else None for score, called in zip(scores, predicted.is_called, strict=True)
    ]
