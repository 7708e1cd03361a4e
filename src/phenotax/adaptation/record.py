"""What an adapted model's file says of its making, and of what was assumed."""

import datetime

from phenotax.adaptation.recalibration import Basis, Laboratory, controls_needed, has_enough_controls
from phenotax.errors import counted
from phenotax.model.card import Adaptation
from phenotax.version import __version__


def record(lab: Laboratory, unit: str, specificity: float | None) -> Adaptation:
    names = lab.target.classes
    return Adaptation(
        date=datetime.date.today().isoformat(),
        phenotax=__version__,
        samples=len(lab.abundances),
        labelled={name: int((lab.y == c).sum()) for c, name in enumerate(names)} if names else len(lab.y),
        assumed=" ".join([_assumption(lab), *_threshold(lab, specificity)]),
        rests_on_guess=lab.rests_on_guess,
        class_mix=dict(zip(names, lab.prior.tolist(), strict=False)),
        unit=unit,
    )


def _assumption(lab: Laboratory) -> str:
    if not len(lab.unlabelled):
        return "Every sample had a label, so nothing was assumed of their mix."
    rest, names = counted(len(lab.unlabelled), "unlabelled sample"), lab.target.classes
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
