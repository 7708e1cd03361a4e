"""The columns that --covariate names, checked before any fit."""

import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.metadata import column
from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.design.roles import Design
from phenotax.errors import InputError, some
from phenotax.model.covariates import Encoding
from phenotax.options import Validation

MAX_KEPT_LEVELS = 5


def covariate_columns(cohort: Cohort, design: Design, options: Validation) -> pd.DataFrame | None:
    """A row for each sample, or None if there are no covariates."""
    names = list(
        dict.fromkeys(column(cohort.metadata, name, "--covariate") for name in options["covariate"] or ())
    )
    names += [cohort.present] if cohort.present and cohort.present not in names else []
    if cohort.target.label in names:
        raise InputError(f"--covariate {cohort.target.label!r} is the label itself. Leave it out.")
    encoding = Encoding.learn(cohort.columns(names), design.groups)
    if unusable := [name for name, levels in encoding.text if not levels]:
        raise InputError(
            f"--covariate {some(unusable)} holds neither numbers nor a value that {MIN_SUBJECTS} subjects "
            "share, so nothing can be learned from it. Leave it out."
        )
    many = [name for name, levels in encoding.text if len(levels) > MAX_KEPT_LEVELS]
    if options.get("keep_covariates") and many and options["subject"] is not None and not design.repeated:
        raise InputError(
            f"--covariate {some(many)} has so many values that they could be people's IDs, which the model file would"
            " then hold. Leave out --subject, so that phenotax can tell, or leave out --keep-covariates."
        )
    if options.get("keep_covariates") and not names:
        raise InputError("--keep-covariates needs at least one --covariate COLUMN.")
    return cohort.columns(names).reset_index(drop=True) if names else None
