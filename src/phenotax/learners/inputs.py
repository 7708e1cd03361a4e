"""The filter and transform that a learner's settings ask for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from phenotax.learners.examples import Examples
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


def learn_transform(examples: Examples, settings: Mapping[str, Any]) -> Transform:
    """The filter and transform that the settings ask for, learned from one table's real samples."""
    chosen = {name: settings.get(name, unchanged) for name, unchanged in UNTRANSFORMED.items()}
    real = examples.real()
    # Filters and curves are for shares. Levels are only centred, if the learner has a setting for that.
    if real.kind != "shares":
        rescale = "standard" if settings.get("rescale") == "none" else chosen["rescale"]
        chosen = UNTRANSFORMED | {"rescale": rescale}
    if real.listings is not None:  # The threshold is a share of the reads, which every rank counts again.
        chosen["min_abundance"] /= float(np.median(real.listings))
    return Transform.learn(real.shares, **chosen)


def learn_inputs(examples: Examples, settings: Mapping[str, Any]) -> Transform | Joined:
    """`learn_transform` for each table. Several are scaled to vary as much as the first, so that none is drowned."""
    if not examples.parts:
        return learn_transform(examples, settings)
    tables = examples.real().each()
    own = [learn_transform(table, settings) for table in tables]
    sizes = [
        np.sqrt(one.apply(t.shares).var(axis=0).sum()) + 1e-6 for one, t in zip(own, tables, strict=True)
    ]
    return Joined(
        tuple(
            replace(one, columns=one.columns + span.start, scale=one.scale * np.float32(size / sizes[0]))
            for one, span, size in zip(own, examples.spans(), sizes, strict=True)
        )
    )
