"""What a saved model says of itself and of its calls, for a reader who has not seen its report."""

from typing import Any

import numpy as np

from phenotax.data.target import Metric, class_names
from phenotax.errors import counted
from phenotax.model.fitted import FEW_TAXA, NO_READS, NO_VALUES, POOR_VALUES, UNLIKE, FittedModel
from phenotax.model.unsure import DEPENDS_ON_MIX, LEVEL_UNKNOWN
from phenotax.report.wording import listed, percent, shorten, shown, span
from phenotax.scoring.scores import TITLES, Score

MOST_NAMED = 5
ADAPTED_TO = "of the samples that the model was adapted to"
FLAGS = {
    NO_VALUES: "No call: the sample has no values.",
    POOR_VALUES: "No call: too many of the sample's values are missing, or far outside the training range.",
    NO_READS: "No call: the sample has no reads.",
    FEW_TAXA: "No call: too little of the sample lies in taxa that the model knows.",
    UNLIKE: "Don't rely on this call: the sample is unlike those that the model learned from.",
    DEPENDS_ON_MIX: "Don't rely on this call: it depends on this laboratory's mix of classes, which isn't known.",
    LEVEL_UNKNOWN: "Don't rely on this number: no labels have shown whether this laboratory's run too high or too low.",
}


def flag_meaning(flag: str) -> str:
    """A flag of a table of predictions as a sentence."""
    return " ".join(FLAGS.get(part, f"{part[0].upper()}{part[1:]}.") for part in flag.split("; ") if part)


def model_card(model: FittedModel) -> dict[str, Any]:
    """Its `label`, its `scores`, the `basis` of those, its training `cohort`, and the `doubts` about it."""
    about = model.about
    doubts = list(model.doubts.values())
    return {
        "label": model.target.label,
        "simulated": bool(about.get("simulated")),
        "scores": _scores(model),
        "basis": _basis(about),
        "cohort": _cohort(model),
        "mix": _mix(model),
        "reference": ADAPTED_TO if "adapted" in about else "training samples",
        "scaled_on": "samples that it was scaled on" if "adapted" in about else "training samples",
        "doubts": f"Its training found that {listed(doubts[:3])}." if doubts else "",
    }


def _mix(model: FittedModel) -> str:
    """The mix of classes under which its probabilities hold."""
    if "adapted" not in model.about or model.usual is None:
        return "the training cohort's mix of classes"
    if np.allclose(model.usual, model.usual[0]):
        return "that the classes are equally common"
    commonest = model.usual.argmax() if model.target.positive is None else 1
    return f"that {percent(model.usual[commonest])} of people are “{shorten(class_names(model.target)[commonest], 24)}”"


def _scores(model: FittedModel) -> list[dict[str, str]]:
    names = [f"“{shorten(name, 24)}”" for name in class_names(model.target)]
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
    values, intervals = model.about.get("scores", {}), model.about.get("intervals", {})
    scores = (Score(m, values[m], intervals.get(m)) for m in meanings if values.get(m) is not None)
    return [
        {"name": TITLES[s.metric], "value": shown(s), "interval": span(s), "meaning": meanings[s.metric]}
        for s in scores
    ]


def _basis(about: dict[str, Any]) -> str:
    if "adapted" in about:
        return (
            f"It was adapted to {counted(about['adapted']['samples'], 'sample')} from another laboratory, and has"
            " no score of its own until it is validated there."
        )
    if "scores" not in about:
        return (
            "These samples were scored by their genera, in a part of the model that has no score of its own."
        )
    return f"The scores come from {about['validation']}, with 95% intervals."


def _cohort(model: FittedModel) -> str:
    about = model.training
    if "samples" not in about:
        return ""
    cohort = counted(about["samples"], "sample")
    if about.get("subjects", about["samples"]) < about["samples"]:
        cohort += f" from {counted(about['subjects'], 'subject')}"
    if about.get("studies"):
        cohort += f" in {about['studies']:,} studies"
    sizes = zip(class_names(model.target), about.get("class_sizes", ()), strict=False)
    classes = [f"{size:,} “{shorten(name, 24)}”" for name, size in sizes]
    if len(classes) > MOST_NAMED:
        classes[MOST_NAMED - 1 :] = [f"{len(classes) - MOST_NAMED + 1} other classes"]
    learned = f"It learned from {cohort}{f', and was tested on {listed(classes)}' if classes else ''}."
    if model.adjustment:
        learned += f" It also uses {shorten(listed(model.adjustment.encoding.columns), 80)}."
    return learned
