"""From the fit on every sample to the model that is saved."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phenotax.data.scaling import Scaling
from phenotax.data.target import Classes, quantile_bins
from phenotax.learners.contract import Examples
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
) -> tuple[FittedModel, np.ndarray]:
    """The model, with its scores for a few hundred of its training samples."""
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
            _guard(table.with_data() if examples.sources else table),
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
    own = examples.take(np.arange(0, len(examples.y), 1 + len(examples.y) // 500))
    scores = scorer.scores(own.shares)
    return model, adjustment.apply(scores, own.covariates) if adjustment else scores


def _guard(examples: Examples) -> Guard | LevelGuard:
    # A numeric label is cut into bands, so that a table of only high or low values isn't flagged for that.
    classes = examples.y if isinstance(examples.target, Classes) else quantile_bins(examples.y, BANDS)
    if examples.kind != "shares":
        return LevelGuard.learn(examples.shares, classes, examples.groups, examples.batches)
    return Guard.learn(examples.shares, classes, examples.groups, examples.batches, examples.placed)
