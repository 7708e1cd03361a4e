"""Several models on the same splits: which to fit, and MetaNN's relative gain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from phenotax.data.target import Metric, Target
from phenotax.errors import InputError
from phenotax.learners.method import Method, open_settings
from phenotax.options import flag
from phenotax.run.outcome import Outcome

# MetaNN's notation: the option behind each letter, and its value in the paper.
SWITCHES = {"D": ("dropout", 0.5), "A": ("augment", 1.0)}


@dataclass(frozen=True)
class Gain:
    """(best network − best baseline) / best baseline, for each F1. The names are the best by F1-macro."""

    network: str
    baseline: str
    f1_micro: float
    f1_macro: float


def methods_to_compare(
    names: Sequence[str], ablate: bool, options: Mapping[str, Any], target: Target
) -> list[Method]:
    """Resolve names such as `forest`, `svm+A` or `metann-mlp+D`. Each option goes to the models that take it."""
    parsed = [_parse(name) for name in names]
    taken = {option for model, _ in parsed for option in open_settings(model)}
    if unused := options.keys() - taken:
        raise InputError(f"None of these models uses {', '.join(map(flag, sorted(unused)))}. Leave it out.")
    made = {}
    for model, letters in parsed:
        own = {option: value for option, value in options.items() if option in open_settings(model)}
        able = "".join(letter for letter, (option, _) in SWITCHES.items() if option in open_settings(model))
        able = able.replace("A", "") if not target.classes else able
        for on in ["", *able, able] if ablate else [letters]:
            # A plain name keeps the model's defaults. Any other has just its own switches on.
            off = {SWITCHES[letter][0]: 0.0 for letter in able} if ablate or on else {}
            switched = {option: own.get(option) or usual for option, usual in map(SWITCHES.__getitem__, on)}
            name = "+".join([model, *on])
            made[name] = replace(Method.of(model, own | off | switched, target), name=name)
    if len(made) < 2:
        raise InputError("compare needs two different models. Give --model again, or add --ablate.")
    return list(made.values())


def relative_gain(outcomes: Sequence[Outcome]) -> Gain | None:
    """None unless there are classes, a network and a baseline."""
    networks = [outcome for outcome in outcomes if "epochs" in outcome.settings]
    baselines = [
        outcome for outcome in outcomes if outcome not in networks and outcome.method.model != "ensemble"
    ]

    def best(side: list[Outcome], metric: Metric) -> tuple[float, str]:
        scores = [(outcome[metric].value or 0, outcome.name) for outcome in side]
        return max(scores, key=itemgetter(0), default=(0, ""))

    (micro, _), (macro, network) = best(networks, "f1_micro"), best(networks, "f1_macro")
    (base_micro, _), (base_macro, baseline) = best(baselines, "f1_micro"), best(baselines, "f1_macro")
    if not (networks and base_micro and base_macro):
        return None
    return Gain(network, baseline, micro / base_micro - 1, macro / base_macro - 1)


def _parse(name: str) -> tuple[str, str]:
    model, *switches = re.split(r"\s*\+\s*", name.strip())
    letters = {switch.upper() for switch in switches}
    if letters - set(SWITCHES):
        raise InputError(
            f"A model's name can end in +D (dropout) and +A (augmentation), but not as {name!r} does."
        )
    return model, "".join(letter for letter in SWITCHES if letter in letters)
