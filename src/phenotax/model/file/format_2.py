"""Format 2 kept each further table as a model inside the first, and had other names for some parts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phenotax.data.table import TAXA
from phenotax.model.file import format_1
from phenotax.model.fitted import FittedModel
from phenotax.model.fusion import Weighting

TAG = "Model of format 2"
TAGS = {
    "Mix": "Ensemble",
    "Weighing": "Weighting",
    "Guard": "AbundanceDetector",
    "LevelGuard": "MeasurementDetector",
}
FIELDS = {"people": "effective_size", "freedom": "degrees_of_freedom", "least_likeness": "min_similarity"}


def upgrade(model: Any) -> Any:
    """Rearrange and rename. No number changes."""
    weighting = model.get("weighing")
    if weighting:
        joint = weighting["joint"] and _with_typical(weighting["joint"], weighting["typical"])
        weighting = {
            "kind": "Weighing",
            "weights": weighting["weights"],
            "neutral": weighting["neutral"],
            "joint": joint,
        }
    return {
        "kind": TAG,
        "label": model["label"],
        "classes": model["classes"],
        "tables": [
            [part.get("name", TAXA), _renamed(_table(part))] for part in (model, *model.get("also", ()))
        ],
        "weighting": _renamed(weighting),
        "decision_weights": model["call_weights"],
        "prior": model.get("usual"),
        "adjustment": model["adjustment"],
        "genus_model": model.get("companion") and upgrade(model["companion"]),
        "card": model["about"],
    }


def with_prior(build: Callable[..., FittedModel]) -> Callable[..., FittedModel]:
    """What builds such a model. One of a single table had no weighting, and format 1 had no prior either."""

    def completed(**stored: Any) -> FittedModel:
        if stored["prior"] is None:  # Its decision weights are the class shares to the power −2/3.
            odds = stored["decision_weights"] ** -1.5
            stored["prior"] = odds / odds.sum() if len(odds) else np.zeros(1)
        if stored["weighting"] is None:
            stored["weighting"] = Weighting(np.ones(1), np.zeros(len(stored["prior"])))
        return build(**stored)

    return completed


def _table(model: Any) -> Any:
    part = {name: model[name] for name in ("features", "lineages")}
    part |= {"ensemble": _with_typical(model["mix"], model["typical"]), "detector": model["guard"]}
    if model.get("scaling"):
        return part | {"kind": "MeasurementModel", "scaling": model["scaling"]}
    return part | {"kind": "AbundanceModel", "rank": model["rank"], "keep_host": model["keep_host"]}


def _with_typical(ensemble: Any, typical: Any) -> Any:
    members = zip(ensemble["members"], typical, strict=True)
    return ensemble | {"members": [member | {"typical": own} for member, own in members]}


def _renamed(value: Any) -> Any:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value[:1]):
        return list(map(_renamed, value))
    if not isinstance(value, dict) or value.get("kind") == format_1.TAG:
        return value
    names = (FIELDS.get(name, name.replace("least_", "min_").replace("most_", "max_")) for name in value)
    renamed = dict(zip(names, map(_renamed, value.values()), strict=True))
    return renamed | {"kind": TAGS[value["kind"]]} if value.get("kind") in TAGS else renamed
