"""The calls of an adapted model that hang on what its laboratory's table could not show."""

from typing import Any

import numpy as np

from phenotax.data.target import Classes, Target
from phenotax.errors import Finding

DEPENDS_ON_MIX, LEVEL_UNKNOWN = "depends on the unknown class mix", "level not set by labels"


def unsure_calls(
    about: dict[str, Any], target: Target, answers: np.ndarray, calls: np.ndarray
) -> tuple[np.ndarray, str]:
    """Whether each call rests on a guess at the laboratory's level, and its flag. That moves every answer."""
    is_guessed = bool(about.get("adapted", {}).get("rests_on_guess"))
    return np.full(len(calls), is_guessed), DEPENDS_ON_MIX if isinstance(target, Classes) else LEVEL_UNKNOWN


def unsure_findings(about: dict[str, Any], target: Target, flagged: int) -> tuple[Finding, ...]:
    """Why those samples are flagged, and what would settle them."""
    if not about.get("adapted", {}).get("rests_on_guess"):
        return ()
    if isinstance(target, Classes):
        remedy = " or --prevalence" if target.positive else ""
        message = (
            "The model was adapted without knowing its table's mix of classes, so its probabilities may all be too"
            " high or too low, and every call is flagged. Their order is not affected. Adapt the"
            f" first model again, with the labels of about ten samples{remedy}."
        )
    else:
        message = (
            "The model was adapted with no labels to a table unlike the training one, so its answers may all be too"
            " high or too low, although their order is not affected. Adapt the first model again, with the values of"
            " about ten samples."
        )
    return (Finding("level-unknown", message),)
