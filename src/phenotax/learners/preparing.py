"""What is settled before a learner sees its samples: each table's scaling, and the features that it may use."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phenotax.data.scaling import Scaling, as_deviations
from phenotax.learners.screening import screen
from phenotax.learners.training_set import FeatureSet, TrainingSet


class Prepared(NamedTuple):
    """The features that the training samples kept of one table, and the scaling of those if its kind needs one."""

    columns: np.ndarray
    scaling: Scaling | None

    def apply(self, table: FeatureSet) -> FeatureSet:
        table = table.select(self.columns)
        return replace(table, values=self.scaling.apply(table.values)) if self.scaling else table


def prepare(training: TrainingSet, max_present: Callable[[FeatureSet], float]) -> dict[str, Prepared]:
    """Learn what to do with each table."""
    targets, prepared = training.target.matrix(training.y), {}
    for name, table in training.tables.items():
        values, scaling = table.values, table.kind.learn_scaling(table.values)
        if scaling:
            # `screen` counts the cells above zero, so it then drops constants and what few subjects have.
            values = np.abs(as_deviations(scaling.apply(values))) * (np.nan_to_num(values) != 0)
        kept = screen(
            values, table.features, training.groups, targets, table.kind.min_carriers, max_present(table)
        )
        prepared[name] = Prepared(kept, scaling and scaling.select(kept))
    return prepared


def as_prepared(samples: TrainingSet, prepared: dict[str, Prepared]) -> TrainingSet:
    """Any samples, as a learner takes them."""
    return replace(
        samples, tables={name: prepared[name].apply(table) for name, table in samples.tables.items()}
    )
