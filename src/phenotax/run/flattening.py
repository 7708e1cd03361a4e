"""Making a model that scored at chance give unsure answers."""

from dataclasses import replace

import numpy as np

from phenotax.data.target import Classes, softmax
from phenotax.model.fitted import FittedModel
from phenotax.model.predictors.additive import Linear

# Its scores on its own training samples may vary by this much: in log-odds, or in the label's deviations.
MOST_SPREAD = 0.15


def flattened(
    model: FittedModel, own_scores: tuple[np.ndarray, ...], y: np.ndarray, keep_calls: bool
) -> FittedModel:
    """The model with its answers pulled in to the class shares, or to the mean, but in the same order.

    A fit always finds some pattern, and would be sure of it. `own_scores` has its scores for the training samples,
    then any companion's. With `keep_calls` the threshold moves with the answers, as it was set for a specificity.
    """
    scores = own_scores[0]
    if model.companion:
        model = replace(model, companion=flattened(model.companion, own_scores[1:], y, keep_calls))
    target, centre = model.target, scores.mean(axis=0)
    usual = target.matrix(y).mean(axis=0)
    usual = np.log(usual) if isinstance(target, Classes) else usual
    shrink = min(1, MOST_SPREAD * target.scale(y)[1] / (float((scores - centre).std()) + 1e-12))
    if keep_calls:
        weights = softmax((np.log(model.call_weights) + centre) * shrink - usual)
        model = replace(model, call_weights=weights)
    if model.adjustment:
        linear = model.adjustment.linear
        linear = Linear(linear.weights * shrink, (linear.intercept - centre) * shrink + usual)
        return replace(model, adjustment=replace(model.adjustment, linear=linear))
    return model.scored_by(model.scorer.rescaled(centre, shrink, usual))
