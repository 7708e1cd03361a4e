"""What an adapted model's file says of its making, and of what was assumed."""

import datetime
from typing import Any

from phenotax.data.table import Table
from phenotax.data.target import class_names
from phenotax.errors import counted
from phenotax.learners.levelling import Basis, Laboratory, controls_needed, has_enough_controls
from phenotax.model.fitted import FittedModel
from phenotax.version import __version__

# The entries of the first model's `about` that still hold for the adapted one. Its scores don't.
STILL_TRUE = (
    "model",
    "settings",
    "simulated",
    "findings",
    "set_aside",
    "kept_features",
    "wanted_specificity",
)


def record(model: FittedModel, table: Table, lab: Laboratory) -> dict[str, Any]:
    """What the new file says of itself."""
    names, first = class_names(lab.target), model.about
    labelled = {name: int((lab.y == c).sum()) for c, name in enumerate(names)} if names else len(lab.y)
    return {name: first[name] for name in STILL_TRUE if name in first} | {
        "unit": table.unit,
        "adapted": {
            "date": datetime.date.today().isoformat(),
            "phenotax": __version__,
            "samples": len(lab.shares),
            "labelled": labelled,
            "assumed": " ".join([_assumption(lab), *_threshold(lab, first.get("wanted_specificity"))]),
            "rests_on_guess": lab.rests_on_guess,
            "class_mix": dict(zip(names, lab.prior.tolist(), strict=False)),
        },
        "origin": {name: value for name, value in first.items() if name not in STILL_TRUE},
    }


def _assumption(lab: Laboratory) -> str:
    if not len(lab.unlabelled):
        return "Every sample had a label, so nothing was assumed of their mix."
    rest, names = counted(len(lab.unlabelled), "unlabelled sample"), class_names(lab.target)
    mix = ", ".join(f"{share:.0%} {name!r}" for name, share in zip(names, lab.assumed, strict=False))
    if lab.basis is Basis.STATED:
        return f"It was assumed that the {rest} are {mix}, as --prevalence says."
    unless = ", unless the labelled samples showed otherwise" if len(lab.y) else ""
    if lab.basis is Basis.ESTIMATED:
        return f"The table is like the training one, so the level of the model's answers was kept{unless}."
    if not names:
        assumed = f"The level of the model's answers was kept{unless}."
        doubt = (
            "It may be off in this laboratory, so every answer will be flagged. Give some labels to set it."
        )
    else:
        assumed = f"It was assumed that the {rest} are {mix}, as in training{unless}."
        doubt = (
            "Their profiles can't show whether that is so, so every call will be flagged."
            f" To settle it, give the labels of about ten samples{' or --prevalence' if len(names) == 2 else ''}."
        )
    return f"{assumed} {doubt}" if lab.rests_on_guess else assumed


def _threshold(lab: Laboratory, specificity: float | None) -> list[str]:
    if not specificity:
        return []
    aim = f"{100 * specificity:g}% specificity"
    if has_enough_controls(lab, specificity):
        return [f"The threshold gives {aim} among the labelled controls."]
    remedy = f"Label {controls_needed(specificity)} or more controls to set it from them."
    if lab.basis is Basis.GUESSED:
        return [
            f"The threshold gives {aim} even if no unlabelled sample is a case, so it may miss many cases. {remedy}"
        ]
    return [f"The threshold gives {aim} among the samples that are likely to be controls. {remedy}"]
