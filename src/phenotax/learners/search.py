"""MegaD's random search with early stopping, for any learner."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from phenotax.errors import InputError
from phenotax.learners.contract import Fit
from phenotax.learners.inner import out_of_fold
from phenotax.learners.training_set import TrainingSet


def random_search(
    train: Callable[[dict[str, Any], TrainingSet], Fit],
    draw: Callable[[np.random.Generator], dict[str, Any]],
    settings: dict[str, Any],
    fixed: Collection[str],
    training: TrainingSet,
    validation: TrainingSet | None,
    rng: np.random.Generator,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Try the given settings, then random ones, and return the best with a row for each trial.

    Every trial is scored on the same samples: `validation` if given, or else inner folds of `examples`.
    A trial that can't be fitted, such as a network that diverges, has no score and loses.
    """
    draws = [{k: v for k, v in draw(rng).items() if k not in fixed} for _ in range(settings["search"] - 1)]
    varied = list(dict.fromkeys(name for drawn in draws for name in drawn))
    candidates = [settings] + [settings | drawn for drawn in draws if drawn]
    seed = rng.integers(2**63)

    def assess(candidate: dict[str, Any]) -> float:
        if validation is not None:
            return merit(train(candidate, training).model.logits(validation.profiles), validation)
        return merit(out_of_fold(partial(train, candidate), training, np.random.default_rng(seed)), training)

    scores: list[float] = []
    for candidate in candidates:
        try:
            scores.append(assess(candidate))
        except InputError:
            scores.append(-np.inf)
        best = int(np.argmax(scores))
        if len(scores) - 1 - best >= settings["patience"]:
            break
    trials = [
        {"trial": i + 1, "score": score if np.isfinite(score) else None, "chosen": i == best}
        | {name: _cell(candidates[i].get(name)) for name in varied}
        for i, score in enumerate(scores)
    ]
    return candidates[best], trials


def merit(scores: np.ndarray, training: TrainingSet) -> float:
    """Accuracy, with the same weight for each class, or R² for a numeric label."""
    return training.target.merit(scores, training.y) if np.isfinite(scores).all() else -np.inf


def _cell(value: Any) -> Any:
    return " ".join(map(str, value)) if isinstance(value, tuple) else value


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Draw a setting that matters by its order of magnitude, to three digits."""
    return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.3g}")


def draw_features(rng: np.random.Generator) -> dict[str, Any]:
    """A search trial for a model that tunes itself: only its inputs are left to choose."""
    return {
        "normalise": str(rng.choice(["log", "clr", "sqrt", "root4", "presence"])),
        "min_prevalence": round(rng.uniform(0, 0.2), 2),
    }
