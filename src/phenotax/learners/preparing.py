"""What is settled before a learner sees its samples: each table's scaling, and the features that it may use."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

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
            values, scaling = table.shares, None
            if table.kind != "shares":
                measured = dense(values)
                scaling = Scaling.learn(measured, table.kind == "intensities")
                # `screen` counts the cells above zero, so it then drops constants and what only one sample has.
                is_shared = np.count_nonzero(np.nan_to_num(measured), axis=0) > 1
                values = np.abs(as_deviations(scaling.levels(measured))) * is_shared
            columns.append(span.start + (kept := screen(values, targets, most_present)))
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
