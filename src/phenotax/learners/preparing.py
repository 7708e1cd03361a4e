"""What is settled before a learner sees its samples: each table's scaling, and the features that it may use."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phenotax.data.privacy import MIN_CARRIERS, MIN_SUBJECTS
from phenotax.data.scaling import Scaling, as_deviations
from phenotax.data.table import dense, side_by_side
from phenotax.learners.examples import Examples
from phenotax.learners.screening import screen


class Preparation(NamedTuple):
    """What the training samples decided.

    Attributes:
        columns: The features that are kept, as positions among those of all tables.
        scalings: For each table, that of its kept features, or None for shares.
    """

    columns: np.ndarray
    scalings: tuple[Scaling | None, ...]

    @classmethod
    def learn(cls, training: Examples, most_present: float) -> "Preparation":
        targets, columns, scalings = training.target.matrix(training.y), [], list[Scaling | None]()
        for table, span in zip(training.each(), training.spans(), strict=True):
            values, scaling, carriers = table.shares, None, MIN_CARRIERS
            if table.kind != "shares":
                measured = dense(values)
                scaling = Scaling.learn(measured, table.kind == "intensities")
                # `screen` counts the cells above zero, so it then drops constants and what few subjects have.
                values = np.abs(as_deviations(scaling.levels(measured))) * (np.nan_to_num(measured) != 0)
                carriers = MIN_SUBJECTS  # These have no common scale on which to blur a rare feature.
            kept = screen(values, training.groups, targets, carriers, most_present)
            columns.append(span.start + kept)
            scalings.append(scaling and scaling.select(kept))
        return cls(np.concatenate(columns), tuple(scalings))

    def apply(self, examples: Examples) -> Examples:
        """The kept features, as dense shares or levels."""
        examples = examples.select(self.columns)
        if not any(self.scalings):
            return examples
        pairs = zip(examples.each(), self.scalings, strict=True)
        blocks = [scaling.levels(table.shares) if scaling else table.shares for table, scaling in pairs]
        return replace(examples, shares=side_by_side(blocks))
