"""The calls of an adapted model that hang on what its laboratory's table could not show."""

from typing import Any

import numpy as np

from phenotax.data.target import Classes, Target
from phenotax.errors import Finding, counted

# The record of the call weights that a table of nearly all one class would have given, for each class.
OTHER_WEIGHTS = "other_call_weights"
DEPENDS_ON_MIX, LEVEL_UNKNOWN = "depends on the unknown class mix", "level not set by labels"


def unsure_calls(
    about: dict[str, Any], target: Target, answers: np.ndarray, calls: np.ndarray
) -> tuple[np.ndarray, str]:
    """Which samples another mix of classes would have given another call, and their flag.

    A number's level moves every answer, so all are unsure or none is.
    """
    if not isinstance(target, Classes):
        return np.full(len(calls), bool(about.get("adapted", {}).get("rests_on_guess"))), LEVEL_UNKNOWN
    unsure = np.zeros(len(calls), bool)
    for weights in about.get(OTHER_WEIGHTS, ()):
        unsure |= target.call(answers, np.array(weights)) != calls
    return unsure, DEPENDS_ON_MIX


def unsure_findings(about: dict[str, Any], target: Target, flagged: int) -> tuple[Finding, ...]:
    """Why those samples are flagged, and what would settle them."""
    if not about.get("adapted", {}).get("rests_on_guess"):
        return ()
    if isinstance(target, Classes):
        remedy = " or --prevalence" if target.positive else ""
        message = (
            "The model was adapted without knowing its table's mix of classes, so its probabilities may all be too"
            f" high or too low. Another mix would change the call of {counted(flagged, 'flagged sample')}. Adapt the"
            f" first model again, with the labels of about ten samples{remedy}."
        )
    else:
        message = (
            "The model was adapted with no labels to a table unlike the training one, so its answers may all be too"
            " high or too low, although their order is not affected. Adapt the first model again, with the values of"
            " about ten samples."
        )
    return (Finding("level-unknown", message),)
