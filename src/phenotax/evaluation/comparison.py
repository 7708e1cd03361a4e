"""Several models on the same splits: which to fit, and how they differ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from phenotax import learners
from phenotax.errors import InputError
from phenotax.evaluation.experiment import Experiment
from phenotax.evaluation.outcome import Outcome
from phenotax.evaluation.significance import paired_difference

# MetaNN's notation: the option behind each letter, and its value in the paper.
SWITCHES = {"D": ("dropout", 0.5), "A": ("augment", 1.0)}


@dataclass(frozen=True)
class Entrant:
    """A model with its settings, under the name that the user sees."""

    name: str
    model: str
    settings: dict[str, Any]


def entrants(names: Sequence[str], options: dict[str, Any], ablate: bool, n_classes: int) -> list[Entrant]:
    """Resolve names such as `forest`, `svm+A` or `metann-mlp+D`.

    A name with letters has just those switches on. Each option goes to the models that take it.
    """
    made = {}
    for name in names:
        model, letters = _parse(name)
        own = {option: value for option, value in options.items() if learners.accepts(model, option)}
        able = "".join(letter for letter, (option, _) in SWITCHES.items() if learners.accepts(model, option))
        able = able if n_classes else able.replace("A", "")
        for on in dict.fromkeys(["", *able, able]) if ablate else [letters or None]:
            switched = dict(own)
            for letter in {*able, *on} if on is not None else ():
                option, usual = SWITCHES[letter]
                switched[option] = (own.get(option) or usual) if letter in str(on) else 0.0
            shown = "+".join([model, *(on or "")])
            made[shown] = Entrant(shown, model, learners.resolve(model, switched, n_classes))
    for option, value in options.items():
        if not any(learners.accepts(entrant.model, option) for entrant in made.values()):
            learners.resolve(_parse(names[0])[0], {option: value}, n_classes)  # Raises, naming the option.
    if len(made) < 2:
        raise InputError("compare needs two different models. Give --model again, or add --ablate.")
    return list(made.values())


def compare_outcomes(experiment: Experiment, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Each model's scores, its paired differences from the first, and MetaNN's relative gain."""
    cohort, (first, *others) = experiment.cohort, outcomes
    differences = []
    for other in others:
        paired = paired_difference(
            other.held_out, first.held_out, cohort.y,
            experiment.plan.splits, experiment.design.groups, experiment.seed,
        )  # fmt: skip
        differences += [
            {"model": other.metrics["name"], "metric": name, **row} for name, row in paired.items()
        ]
    scores = [outcome.metrics for outcome in outcomes]
    return {
        "models": [{key: m[key] for key in ("name", *m["intervals"], "intervals")} for m in scores],
        "reference": first.metrics["name"],
        "differences": differences,
        "gain": _gain(scores) if cohort.classes else None,
    }


def _parse(name: str) -> tuple[str, str]:
    model, *switches = re.split(r"\s*\+\s*", name.strip())
    letters = {switch.upper() for switch in switches}
    if letters - set(SWITCHES):
        raise InputError(
            f"A model's name can end in +D (dropout) and +A (augmentation), but not as {name!r} does."
        )
    return model, "".join(letter for letter in SWITCHES if letter in letters)


def _gain(scores: list[dict[str, Any]]) -> dict[str, Any] | None:
    """(best network − best baseline) / best baseline, for each F1. The names are the best by F1-macro."""
    networks = [m for m in scores if learners.accepts(m["model"], "epochs")]
    baselines = [m for m in scores if m not in networks and m["model"] != "ensemble"]
    if not networks or not baselines:
        return None
    gain: dict[str, Any] = {}
    for metric in ("f1_micro", "f1_macro"):
        network, baseline = (max(side, key=itemgetter(metric)) for side in (networks, baselines))
        if not baseline[metric]:
            return None
        gain |= {
            "network": network["name"],
            "baseline": baseline["name"],
            metric: network[metric] / baseline[metric] - 1,
        }
    return gain
