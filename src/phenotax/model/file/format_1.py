"""The shift detector of a format-1 model, as far as its summaries allow. They came from no held-out sample."""

from typing import Any

import numpy as np

from phenotax.model.shift.abundances import AbundanceDetector
from phenotax.model.shift.samples import Limits, Usual
from phenotax.model.shift.tables import Means

TAG = "Guard of format 1"
# It has no mean for each class, so one class's table must pass as a shift. In the benchmark cohorts that is at most
# this much, unless there are more than two classes or the model tells them apart almost perfectly.
ONE_CLASS_SHIFT, MAX_AUC, MAX_R2 = 0.13, 0.98, 0.6
# Cautious values, from those cohorts, for what it didn't record.
DEGREES_OF_FREEDOM, STRANGENESS = 20.0, 0.7
# A table is shallow if its samples end at this many times the lower quartile of the training shares.
SHALLOW = 3
# A limit on a logarithmic scale that nothing reaches. JSON has no infinity.
NEVER = 1e6


def upgrade(content: Any) -> Any:
    """Hand the shift detector what the rest of the model says of the training samples. Nothing else changes."""
    about, classes = content["about"]["plain"], len(content["classes"])
    scores = about.get("scores", {})
    score, limit = (scores.get("auc"), MAX_AUC) if classes else (scores.get("r2"), MAX_R2)
    known = {
        "kind": TAG,
        "samples": about.get("samples", 0),
        "subjects": about.get("subjects", 1),
        "classes_lie_close": classes <= 2 and score is not None and score < limit,
        "floor": min((member["transform"]["floor"] for member in content["mix"]["members"]), default=1),
    }
    return content | {"guard": content["guard"] | known}


def detector(
    prevalence: np.ndarray, centre: np.ndarray, spread: np.ndarray, **stored: Any
) -> AbundanceDetector:
    """Its samples keep their coverage and limits. It repairs none, so that they keep their probabilities too."""
    rarity = 1 - prevalence
    variance = float(prevalence @ rarity)  # Also the summed rarity of a typical sample's taxa
    halfway = (variance + float(rarity.sum())) / 2
    limits = Limits(
        min_coverage=stored["least_coverage"],
        min_called=stored["least_coverage"],
        min_placed=0.0,
        min_similarity=0.8 * stored["likeness"],
        max_distance=stored["far"],
        # Between a typical sample and one with every taxon, where there is room between them.
        max_surplus=float(np.log((halfway + 1) / (rarity.sum() - halfway + 1)))
        if halfway > 1.5 * variance
        else NEVER,
        max_smallest=NEVER,
    )
    means = Means(
        prevalence[None],
        np.array([stored["subjects"]]),
        max(variance, 1),
        DEGREES_OF_FREEDOM,
        ONE_CLASS_SHIFT,
    )
    return AbundanceDetector(
        samples=stored["samples"],
        usual=Usual(prevalence, stored["few_found"], centre, spread),
        limits=limits,
        means=(means,) if stored["classes_lie_close"] else (),
        depths=(-NEVER, float(np.log(SHALLOW * stored["floor"])), 1.0),
        strangeness=STRANGENESS,
        repairs=None,
    )
