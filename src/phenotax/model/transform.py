"""Filters and transforms: learned from training samples, stored as plain arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, get_args

import numpy as np
from scipy import sparse

from phenotax.data.matrices import Matrix, count_down
from phenotax.data.privacy import MIN_SUBJECTS, mean_and_deviation, typical_floor, upper_end
from phenotax.errors import InputError
from phenotax.options import Rescale, TransformName

# Curves that are then scaled to unit length in each sample, which takes out much of its richness and depth.
UNIT_LENGTH: dict[TransformName, TransformName] = {"unit-log": "log", "unit-root4": "root4"}


def css_factors(values: np.ndarray, quantile: float = 0.5) -> np.ndarray:
    """Each sample's sum of values up to a quantile of its non-zero values (Paulson et al. 2013)."""
    ordered = np.sort(values, axis=1)
    present = np.count_nonzero(values, axis=1)
    # An interpolated quantile lies below the next distinct value, so the value under it selects the same.
    position = values.shape[1] - present + np.floor(quantile * (present - 1)).astype(int)
    limit = np.take_along_axis(ordered, position.clip(0, values.shape[1] - 1)[:, None], axis=1)
    return np.asarray((values * (values <= limit)).sum(axis=1, dtype=np.float64))


def filter_counts(abundances: Matrix, min_prevalence: float, min_abundance: float) -> tuple[np.ndarray, int]:
    """In how many samples the filter finds each feature, and how many it asks for."""
    found = count_down(abundances >= min_abundance if min_abundance else abundances > 0)
    return found, max(1, math.ceil(min_prevalence * abundances.shape[0] - 1e-9))


def _upper_ends(values: np.ndarray) -> np.ndarray:
    return upper_end(np.sort(values, axis=0)[-MIN_SUBJECTS:])


def curve(abundances: np.ndarray, name: TransformName, floor: float) -> np.ndarray:
    """Apply a named transform to (samples, features) relative abundances."""
    match name:
        case "relative":
            return abundances
        case "css":
            factors = css_factors(abundances).astype(np.float32)
            return np.log2(1 + 1000 * abundances / np.where(factors > 0, factors, 1)[:, None])
        case "log2":
            return np.log2(1 + 100 * abundances)
        case "clr":
            logs = curve(abundances, "log", floor)
            return logs - logs.mean(axis=1, keepdims=True)
        case "log":
            return np.log(1 + abundances / np.float32(floor))
        case "unit-log" | "unit-root4":
            values = curve(abundances, UNIT_LENGTH[name], floor)
            return values / (np.sqrt(np.einsum("ij,ij->i", values, values))[:, None] + np.float32(1e-30))
        case "sqrt":
            return np.sqrt(abundances)
        case "root4":
            return np.sqrt(np.sqrt(abundances))
        case "presence":
            return (abundances > 0).astype(np.float32)


def flatten(sums: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """Sets of features as one run of positions, and the bounds of each set in it."""
    return np.fromiter(chain.from_iterable(sums), np.int32), np.cumsum([0, *map(len, sums)], dtype=np.int32)


def adder(columns: np.ndarray, starts: np.ndarray, width: int) -> sparse.csc_array:
    """The (features, sums) matrix that adds up each of the `flatten`ed sets."""
    matrix = sparse.csc_array((np.ones(len(columns), np.float32), columns, starts), (width, len(starts) - 1))
    matrix.check_format()  # SciPy trusts positions, and these may come from a file.
    return matrix


@dataclass(frozen=True, eq=False)
class Transform:
    """Turns relative abundances into a predictor's inputs.

    Attributes:
        columns: Positions of the kept features, in the order the predictor takes them.
        name: The curve applied to each sample.
        min_abundance: Shares below this count as zero.
        floor: The pseudocount of the logarithms.
        centre: Subtracted from each column.
        scale: Then divides each column.
        starts: If set, an input is the sum of a run of `columns`, such as a clade; these are the runs' bounds.
    """

    columns: np.ndarray
    name: TransformName
    min_abundance: float
    floor: float
    centre: np.ndarray
    scale: np.ndarray
    starts: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.name not in get_args(TransformName) or not (self.scale > 0).all() or not self.floor > 0:
            raise ValueError(f"the transform {self.name!r} is not a valid one")

    @classmethod
    def plain(cls, columns: np.ndarray, name: TransformName, floor: float = 1.0) -> "Transform":
        """A curve alone."""
        ones = np.ones(len(columns), np.float32)
        return cls(columns, name, 0.0, floor, 0 * ones, ones)

    @classmethod
    def summing(
        cls, columns: np.ndarray, starts: np.ndarray, name: TransformName, floor: float = 1.0
    ) -> "Transform":
        """A curve of the sum of each of the `flatten`ed sets of features."""
        plain = cls.plain(starts[:-1], name, floor)
        return replace(plain, columns=columns, starts=starts if len(columns) >= len(starts) else None)

    @classmethod
    def learn(
        cls,
        abundances: np.ndarray,
        normalise: TransformName = "relative",
        min_prevalence: float = 0.0,
        min_abundance: float = 0.0,
        rescale: Rescale = "none",
    ) -> "Transform":
        """Learn the filter and the scales from training samples' (samples, features) abundances."""
        found, minimum = filter_counts(abundances, min_prevalence, min_abundance)
        columns = np.flatnonzero(found >= minimum)
        if not columns.size:
            raise InputError(
                f"No feature reaches a relative abundance of {min_abundance:g} in {min_prevalence:.0%} of "
                "the training samples. Lower --min-prevalence or --min-abundance."
            )
        plain = replace(cls.plain(columns, normalise, typical_floor(abundances)), min_abundance=min_abundance)
        if rescale == "none":
            return plain
        values = plain.apply(abundances)
        if rescale == "minmax":
            centre = -_upper_ends(np.maximum(-values, 0))
            spread = _upper_ends(np.maximum(values, 0)) - centre
        else:
            # Adding to the deviation stops a nearly constant feature from being blown up into noise.
            centre, spread = (part.astype(np.float32) for part in mean_and_deviation(values))
            spread = spread + np.median(spread) / 2
        return replace(plain, centre=centre, scale=np.where(spread > 0, spread, plain.scale))

    def within(self, kept: "Transform") -> "Transform":
        """This transform of the features that `kept` selects, as a transform of all features."""
        return replace(self, columns=kept.columns[self.columns], min_abundance=kept.min_abundance)

    def ordered_by(self, keys: Sequence[Any]) -> "Transform":
        """The same inputs, in the order of their features' keys."""
        order = sorted(range(len(self.columns)), key=lambda i: keys[self.columns[i]])
        return replace(self, columns=self.columns[order], centre=self.centre[order], scale=self.scale[order])

    def apply(self, abundances: np.ndarray) -> np.ndarray:
        """(samples, all features) abundances to (samples, inputs) float32, which may be the same array."""
        values = np.ascontiguousarray(abundances, np.float32)
        if self.min_abundance:
            values = np.where(values < self.min_abundance, 0, values)
        if self.starts is not None:
            values = np.ascontiguousarray(values @ adder(self.columns, self.starts, abundances.shape[1]))
        elif not np.array_equal(self.columns, np.arange(values.shape[1])):
            values = np.take(values, self.columns, axis=1)
        values = curve(values, self.name, self.floor)
        if self.centre.any() or (self.scale != 1).any():
            values = np.subtract(values, self.centre, dtype=np.float32)
            values /= self.scale
        return values

    def credit(self, total: np.ndarray, amounts: np.ndarray, abundances: np.ndarray) -> None:
        """Add (samples, inputs, outputs) amounts to their features' in `total`.

        A sum's amount is divided among its features by their abundance in the sample, or equally if it has none.
        """
        if self.starts is None:
            total[:, self.columns] += amounts
            return
        matrix, parts = adder(self.columns, self.starts, abundances.shape[1]), abundances + np.float32(1e-12)
        sums = parts @ matrix
        for output in range(total.shape[2]):
            total[:, :, output] += parts * ((amounts[:, :, output] / sums) @ matrix.T)


@dataclass(frozen=True, eq=False)
class Joined:
    """A transform for each of several tables, with their inputs side by side. `Transform` documents the methods."""

    parts: tuple[Transform, ...]

    @property
    def columns(self) -> np.ndarray:
        return np.concatenate([part.columns for part in self.parts])

    def ordered_by(self, keys: Sequence[Any]) -> "Joined":
        return Joined(tuple(part.ordered_by(keys) for part in self.parts))

    def apply(self, abundances: np.ndarray) -> np.ndarray:
        return np.hstack([part.apply(abundances) for part in self.parts])

    def credit(self, total: np.ndarray, amounts: np.ndarray, abundances: np.ndarray) -> None:
        total[:, self.columns] += amounts
