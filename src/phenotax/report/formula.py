"""A panel's taxa and weights, as a table and as a formula to work by hand."""

import numpy as np
import pandas as pd

from phenotax.data.target import class_names
from phenotax.run.outcome import Evaluation
from phenotax.scoring.importance import direction_words
from phenotax.taxa.names import short_name


def _terms(evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """The (taxa, scores) weights and the intercepts. Two classes have one score: the log-odds of the positive one."""
    final = evaluation.outcomes[0].final
    assert final and final.model
    columns = final.model.mix.members[0].transform.columns
    # The model is linear in the fourth roots, so a sample of one taxon alone shows that taxon's weight.
    shares = np.zeros((1 + len(columns), len(final.model.features)), np.float32)
    shares[1 + np.arange(len(columns)), columns] = 1
    scores = final.model.mix.scores(shares)
    scores = np.diff(scores) if scores.shape[1] == 2 else scores
    return scores[1:] - scores[0], scores[0]


def panel_table(evaluation: Evaluation) -> pd.DataFrame | None:
    """What panel.tsv holds, in the order that the taxa were chosen; None for any other model."""
    outcome, table, target = evaluation.outcomes[0], evaluation.cohort.table, evaluation.cohort.target
    if not outcome.final or (chosen := outcome.final.chosen) is None:
        return None
    (weights, _), classes = _terms(evaluation), class_names(target)
    strongest = np.abs(weights).argmax(axis=1)
    weight = weights[np.arange(len(weights)), strongest]
    words = direction_words(target)
    names = np.array(classes[-weights.shape[1] :] or [target.label])[strongest]
    columns = {
        "feature": [table.features[j] for j in chosen],
        "weight": weight,
        "direction": [f"{words[int(own < 0)]} {name}" for own, name in zip(weight, names, strict=True)],
        "chosen": np.mean([np.isin(chosen, other) for other in outcome.chosen], axis=0),
        "name": [short_name(table.features[j], table.lineages[j]) for j in chosen],
    }
    each = zip(classes, weights.T, strict=True) if len(classes) > 2 else ()
    return pd.DataFrame(columns | {f"weight_{name}": own for name, own in each})


def formula(evaluation: Evaluation) -> str | None:
    """The formula in words and figures; None for any other model."""
    if (panel := panel_table(evaluation)) is None:
        return None
    (weights, intercepts), target = _terms(evaluation), evaluation.cohort.target
    sums = [
        f"{intercept:.5g}"
        + "".join(
            f" {'−' if weight < 0 else '+'} {abs(weight):.5g} × r({name})"
            for weight, name in zip(own, panel["name"], strict=True)
        )
        for own, intercept in zip(weights.T, intercepts, strict=True)
    ]
    least = evaluation.outcomes[0].settings["min_abundance"]
    root = "r is the fourth root of a taxon's share of the sample's classified reads, from 0 to 1."
    root += f" A share under {least:g} counts as 0." if least else ""
    if not (classes := class_names(target)):
        return f"{target.label} = {sums[0]}, where {root}"
    cuts = np.log(evaluation.outcomes[0].call_weights)
    if target.positive is not None:
        return (
            f"Score = {sums[0]}, where {root} The probability of “{target.positive}” is 1 / (1 + exp(−score)), and"
            f" that is the call when the score is above {cuts[0] - cuts[1]:z.5g}, a probability of"
            f" {evaluation.threshold:.3f}."
        )
    scores = " ".join(f"Score of “{name}” = {own}." for name, own in zip(classes, sums, strict=True))
    added = ", ".join(f"{cut:.5g} for “{name}”" for cut, name in zip(cuts, classes, strict=True))
    return (
        f"{scores} Here {root} Each class's probability is in proportion to exp(score). The call is the class with the"
        f" highest score after adding {added}."
    )
