"""What a saved model says of itself and of its calls, for a reader who has not seen its report."""

from typing import Any

import numpy as np

from phenotax.data.target import Metric
from phenotax.errors import counted
from phenotax.model.abundance_model import AbundanceModel
from phenotax.model.card import Card
from phenotax.model.fitted import FittedModel
from phenotax.model.predictions import Flag, Predictions
from phenotax.report.text import reference as ready_made
from phenotax.report.wording import listed, percent, shorten, shown, span
from phenotax.scoring.scores import TITLES, own_score
from phenotax.taxa.names import short_name
from phenotax.taxa.ranks import RANKS

MAX_NAMED = 5
ADAPTED_TO = "of the samples that the model was adapted to"
FLAGS = {
    Flag.NONE: "",
    Flag.NO_VALUES: "No call: the sample has no values.",
    Flag.POOR_VALUES: "No call: too many of the sample's values are missing, or far outside the training range.",
    Flag.NO_READS: "No call: the sample has no reads.",
    Flag.FEW_TAXA: "No call: the sample has too few of the model's taxa, or they make up too little of it.",
    Flag.UNLIKE: "Don't rely on this call: the sample is unlike those that the model learned from.",
    Flag.DEPENDS_ON_MIX: "Don't rely on this call: it depends on this laboratory's mix of classes, which isn't known.",
    Flag.LEVEL_UNKNOWN: "Don't rely on this number: no labels have shown whether this laboratory's run high or low.",
}


def flag_meanings(predicted: Predictions) -> list[str]:
    """Each sample's flag, and any tables that it was scored without, in sentences."""
    lacks = np.where(predicted.is_called, predicted.tables.lacking(predicted.used), "")
    parts = zip(predicted.flags, lacks, strict=True)
    return [" ".join(filter(None, [FLAGS[flag], gap and f"Scored without {gap}."])) for flag, gap in parts]


def model_card(model: FittedModel) -> dict[str, Any]:
    """Its `label`, its `scores`, the `basis` of those, its training `cohort`, and the `doubts` about it."""
    card = model.card
    doubts = list(card.doubts.values())
    return {
        "label": model.target.label,
        "simulated": card.simulated,
        "origin": _origin(card),
        "profiles": _profiles(model),
        "scores": [] if card.adapted else _scores(model),
        "basis": _basis(card),
        "cohort": _cohort(model),
        "mix": _mix(model),
        "reference": ADAPTED_TO if card.adapted else "training samples",
        "scaled_on": "samples that it was scaled on" if card.adapted else "training samples",
        "card": list(ready_made.card(card.reference).values()) if card.reference else [],
        "is_unadapted": bool(card.unadapted_reference),
        "doubts": f"Its training found that {listed(doubts[:3])}." if doubts else "",
    }


def _origin(card: Card) -> str:
    """What tells it from other models of the same label, as it follows the words "a model"."""
    if card.adapted:
        return f"adapted to {counted(card.adapted.samples, 'sample')} on {card.adapted.date}"
    if card.reference:
        return f"that is ready-made, {card.reference.name}"
    return (
        f"trained on {counted(card.samples, 'sample')} on {card.trained}"
        if card.samples and card.trained
        else ""
    )


def _profiles(model: FittedModel) -> str:
    """What its training table was like, so that a user can tell whether theirs is."""
    part = model.first
    if not isinstance(part, AbundanceModel):
        return ""
    rank = f" at the rank of {part.rank}" if part.rank in RANKS else ""
    tool = f", from {model.card.profiler}" if model.card.profiler and not model.card.adapted else ""
    commonest = part.detector.usual.centre.argmax()
    example = shorten(short_name(part.features[commonest], part.lineages[commonest]), 44)
    return f"It knows {len(part.features):,} taxa{rank}{tool}, such as {example}."


def _mix(model: FittedModel) -> str:
    """The mix of classes under which its probabilities hold."""
    if not model.card.adapted:
        return "the training cohort's mix of classes"
    if np.allclose(model.prior, model.prior[0]):
        return "that the classes are equally common"
    commonest = model.prior.argmax() if model.target.positive is None else 1
    return f"that {percent(model.prior[commonest])} of people are “{shorten(model.target.classes[commonest], 24)}”"


def _scores(model: FittedModel) -> list[dict[str, str]]:
    names = [f"“{shorten(name, 24)}”" for name in model.target.classes]
    meanings: dict[Metric, str] = {
        "r2": "1 is perfect, and 0 is guessing",
        "mae": "How far off it is on average",
    }
    if names:
        meanings = {"auc": "1 is perfect, and 0.5 is chance"}
        if len(names) == 2:
            meanings["sensitivity"] = f"Share of {names[1]} called right"
            meanings["specificity"] = f"Share of {names[0]} called right"
        meanings["accuracy"] = "Share of all calls that were right"
    scores = (own_score(model.card, metric) for metric in meanings if metric in model.card.scores)
    return [
        {"name": TITLES[s.metric], "value": shown(s), "interval": span(s), "meaning": meanings[s.metric]}
        for s in scores
    ]


def _basis(card: Card) -> str:
    if card.adapted:
        return (
            f"It was adapted to {counted(card.adapted.samples, 'sample')} from another laboratory, and has"
            " no score of its own until it is validated there."
        )
    if not card.scores:
        return (
            "These samples were scored by their genera, in a part of the model that has no score of its own."
        )
    return f"The scores come from {card.validation}, with 95% intervals."


def _cohort(model: FittedModel) -> str:
    card = model.card
    if not card.samples:
        return ""
    cohort = counted(card.samples, "sample")
    if card.subjects and card.subjects < card.samples:
        cohort += f" from {counted(card.subjects, 'subject')}"
    if card.studies:
        cohort += f" in {card.studies:,} studies"
    sizes = zip(model.target.classes, card.class_sizes, strict=False)
    classes = [f"{size:,} “{shorten(name, 24)}”" for name, size in sizes]
    if len(classes) > MAX_NAMED:
        classes[MAX_NAMED - 1 :] = [f"{len(classes) - MAX_NAMED + 1} other classes"]
    learned = f"It learned from {cohort}{f', and was tested on {listed(classes)}' if classes else ''}."
    if model.adjustment:
        learned += f" It also uses {shorten(listed(model.adjustment.encoding.columns), 80)}."
    return learned
