"""The guard of a format-1 model, as far as its summaries allow. They came from no held-out sample."""

from typing import Any

import numpy as np

from phenotax.model.guard import Guard
from phenotax.model.guard.samples import Limits, Usual
from phenotax.model.guard.tables import Means

TAG = "Guard of format 1"
# It has no mean for each class, so one class's table must pass as a shift. In the benchmark cohorts that is at most
# this much, unless there are more than two classes or the model tells them apart almost perfectly.
ONE_CLASS_SHIFT, MOST_AUC, MOST_R2 = 0.13, 0.98, 0.6
# Cautious values, from those cohorts, for what it didn't record.
FREEDOM, STRANGENESS = 20.0, 0.7
# A table is shallow if its samples end at this many times the lower quartile of the training shares.
SHALLOW = 3
# A limit on a logarithmic scale that nothing reaches. JSON has no infinity.
NEVER = 1e6


def upgrade(content: Any) -> Any:
    """Hand the guard what the rest of the model says of the training samples. Nothing else changes."""
    about, classes = content["about"]["plain"], len(content["classes"])
    scores = about.get("scores", {})
    score, most = (scores.get("auc"), MOST_AUC) if classes else (scores.get("r2"), MOST_R2)
    known = {
        "kind": TAG,
        "samples": about.get("samples", 0),
        "subjects": about.get("subjects", 1),
        "classes_lie_close": classes <= 2 and score is not None and score < most,
        "floor": min((member["transform"]["floor"] for member in content["mix"]["members"]), default=1),
    }
    return content | {"guard": content["guard"] | known}


def guard(prevalence: np.ndarray, centre: np.ndarray, spread: np.ndarray, **stored: Any) -> Guard:
    """Its samples keep their coverage and limits. It repairs none, so that they keep their probabilities too."""
    rarity = 1 - prevalence
    variance = float(prevalence @ rarity)  # Also the summed rarity of a typical sample's taxa
    halfway = (variance + float(rarity.sum())) / 2
    limits = Limits(
        least_coverage=stored["least_coverage"],
        least_called=stored["least_coverage"],
        least_placed=0.0,
        least_likeness=0.8 * stored["likeness"],
        most_distance=stored["far"],
        # Between a typical sample and one with every taxon, where there is room between them.
        most_surplus=float(np.log((halfway + 1) / (rarity.sum() - halfway + 1)))
        if halfway > 1.5 * variance
        else NEVER,
        most_smallest=NEVER,
    )
    means = Means(
        prevalence[None], np.array([stored["subjects"]]), max(variance, 1), FREEDOM, ONE_CLASS_SHIFT
    )
    return Guard(
        samples=stored["samples"],
        usual=Usual(prevalence, stored["few_found"], centre, spread),
        limits=limits,
        means=(means,) if stored["classes_lie_close"] else (),
        depths=(-NEVER, float(np.log(SHALLOW * stored["floor"])), 1.0),
        strangeness=STRANGENESS,
        repairs=None,
    )
