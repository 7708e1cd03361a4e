"""From the fit on every sample to the model that is saved."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phenotax.data.scaling import Scaling
from phenotax.data.target import Classes, quantile_bins
from phenotax.learners.companion import fit_companion
from phenotax.learners.contract import Fit
from phenotax.learners.examples import Examples
from phenotax.learners.inner import out_of_fold
from phenotax.learners.threshold import weights_for
from phenotax.model.covariates import Adjustment
from phenotax.model.explain import typical_of_each
from phenotax.model.fitted import FittedModel
from phenotax.model.fusion import Fusion
from phenotax.model.guard import Guard
from phenotax.model.guard.levels import LevelGuard
from phenotax.model.mix import Mix

BANDS = 5


def final_model(
    examples: Examples,
    scorer: Mix | Fusion,
    scalings: Sequence[Scaling | None],
    call_weights: np.ndarray,
    adjustment: Adjustment | None,
) -> FittedModel:
    """The scorer, with the summaries of its training samples by which it flags and explains new ones."""
    tables, typical = examples.each(), typical_of_each(scorer, examples.shares)
    usual = examples.target.matrix(examples.y).mean(axis=0)
    mixes = [scorer] if isinstance(scorer, Mix) else scorer.mixes
    first, *others = (
        FittedModel(
            table.target,
            table.features,
            table.lineages,
            table.rank,
            table.keep_host,
            mix,
            call_weights,
            medians,
            _guard(table.with_data() if examples.parts else table),
            usual=usual,
            name=table.name,
            scaling=scaling,
        )
        for table, mix, medians, scaling in zip(tables, mixes, typical, scalings, strict=False)
    )
    model = replace(first, adjustment=adjustment)
    if isinstance(scorer, Fusion):
        weighing = replace(scorer.weighing, typical=typical[-1] if scorer.weighing.joint else ())
        model = replace(model, also=tuple(others), weighing=weighing)
    return model


def final_companion(
    genera: Examples, call_weights: np.ndarray, specificity: float | None, rng: np.random.Generator
) -> FittedModel:
    """`final_model` for the companion of genera, which needs a threshold of its own to keep a specificity."""
    if specificity:
        inner = out_of_fold(lambda part: Fit(fit_companion(part, rng)), genera, rng)
        call_weights = weights_for(specificity, inner, genera)
    return final_model(genera, fit_companion(genera, rng), (None,), call_weights, None)


def _guard(examples: Examples) -> Guard | LevelGuard:
    # A numeric label is cut into bands, so that a table of only high or low values isn't flagged for that.
    classes = examples.y if isinstance(examples.target, Classes) else quantile_bins(examples.y, BANDS)
    if examples.kind != "shares":
        return LevelGuard.learn(examples.shares, classes, examples.groups, examples.batches)
    return Guard.learn(
        examples.shares, classes, examples.groups, examples.batches, examples.placed, examples.taxa
    )
