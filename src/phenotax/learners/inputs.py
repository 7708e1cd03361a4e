"""The filter and transform that a learner's settings ask for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from phenotax.learners.training_set import TrainingSet
from phenotax.model.transform import Joined, Transform

# The settings of `Transform.learn`, at the values that leave relative abundances as they are.
UNTRANSFORMED: dict[str, Any] = {
    "normalise": "relative",
    "min_prevalence": 0.0,
    "min_abundance": 0.0,
    "rescale": "none",
}
# MetaNN drops the features that are in fewer than a tenth of the samples.
FILTERED = UNTRANSFORMED | {"min_prevalence": 0.1}


def learn_transform(training: TrainingSet, settings: Mapping[str, Any]) -> Transform:
    """The filter and transform that the settings ask for, learned from one table's real samples."""
    chosen = {name: settings.get(name, unchanged) for name, unchanged in UNTRANSFORMED.items()}
    real = training.real().table
    # Filters and curves are for abundances. Scaled values are only centred, if the learner has a setting for that.
    if not real.kind.is_relative:
        rescale = "standard" if settings.get("rescale") == "none" else chosen["rescale"]
        chosen = UNTRANSFORMED | {"rescale": rescale}
    if real.listings is not None:  # The threshold is a share of the reads, which every rank counts again.
        chosen["min_abundance"] /= float(np.median(real.listings))
    return Transform.learn(real.values, **chosen)


def learn_inputs(training: TrainingSet, settings: Mapping[str, Any]) -> Transform | Joined:
    """`learn_transform` for each table. Several are scaled to vary as much as the first, so that none is drowned."""
    if len(training.tables) == 1:
        return learn_transform(training, settings)
    tables = training.real().apart()
    own = [learn_transform(table, settings) for table in tables]
    sizes = [
        np.sqrt(one.apply(t.profiles).var(axis=0).sum()) + 1e-6 for one, t in zip(own, tables, strict=True)
    ]
    return Joined(
        tuple(
            replace(one, columns=one.columns + span.start, scale=one.scale * np.float32(size / sizes[0]))
            for one, span, size in zip(own, training.spans(), sizes, strict=True)
        )
    )
