"""Filters and transforms: learned from training samples, stored as plain arrays."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from phenotax.errors import InputError
from phenotax.options import Rescale, TransformName


def css_factors(values: np.ndarray, quantile: float = 0.5) -> np.ndarray:
    """Each sample's sum of values up to a quantile of its non-zero values (Paulson et al. 2013)."""
    ordered = np.sort(values, axis=1)
    present = np.count_nonzero(values, axis=1)
    # An interpolated quantile lies below the next distinct value, so the value under it selects the same.
    position = values.shape[1] - present + np.floor(quantile * (present - 1)).astype(int)
    limit = np.take_along_axis(ordered, position.clip(0, values.shape[1] - 1)[:, None], axis=1)
    return np.sum(values, axis=1, where=values <= limit, dtype=np.float64)


def typical_floor(shares: np.ndarray) -> float:
    """The lower quartile of the non-zero shares: about where detection ends."""
    present = shares[shares > 0]
    return float(np.quantile(present[:: 1 + present.size // 100_000], 0.25))


def curve(shares: np.ndarray, name: TransformName, floor: float) -> np.ndarray:
    """Apply a named transform to (samples, features) relative abundances."""
    match name:
        case "relative":
            return shares
        case "css":
            factors = css_factors(shares).astype(np.float32)
            return np.log2(1 + 1000 * shares / np.where(factors > 0, factors, 1)[:, None])
        case "log2":
            return np.log2(1 + 100 * shares)
        case "clr":
            logs = curve(shares, "log", floor)
            return logs - logs.mean(axis=1, keepdims=True)
        case "log":
            return np.log(1 + shares / np.float32(floor))
        case "sqrt":
            return np.sqrt(shares)
        case "root4":
            return np.sqrt(np.sqrt(shares))
        case "presence":
            return (shares > 0).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Transform:
    """Turns relative abundances into a predictor's input, one column for each kept feature.

    Attributes:
        columns: Positions of the kept features, in the order the predictor takes them.
        name: The curve applied to each sample.
        min_abundance: Shares below this count as zero.
        floor: The pseudocount of the logarithms.
        centre: Subtracted from each column.
        scale: Then divides each column.
    """

    columns: np.ndarray
    name: TransformName
    min_abundance: float
    floor: float
    centre: np.ndarray
    scale: np.ndarray

    def __post_init__(self) -> None:
        if self.name not in get_args(TransformName) or not (self.scale > 0).all() or not self.floor > 0:
            raise ValueError(f"the transform {self.name!r} is not a valid one")

    @classmethod
    def learn(
        cls,
        shares: np.ndarray,
        transform: TransformName = "relative",
        min_prevalence: float = 0.0,
        min_abundance: float = 0.0,
        rescale: Rescale = "none",
    ) -> "Transform":
        """Learn the filter and the scales from training samples' (samples, features) shares."""
        found = (shares >= min_abundance if min_abundance else shares > 0).sum(axis=0)
        columns = np.flatnonzero(found >= max(1, min_prevalence * len(shares) - 1e-9))
        if not columns.size:
            raise InputError(
                f"No feature reaches a relative abundance of {min_abundance:g} in {min_prevalence:.0%} of "
                "the training samples. Lower --min-prevalence or --min-abundance."
            )
        ones = np.ones(columns.size, np.float32)
        plain = cls(columns, transform, min_abundance, typical_floor(shares), 0 * ones, ones)
        if rescale == "none":
            return plain
        values = plain.apply(shares)
        if rescale == "minmax":
            centre, spread = values.min(axis=0), np.ptp(values, axis=0)
        else:
            # Adding to the deviation stops a nearly constant feature from being blown up into noise.
            centre, spread = values.mean(axis=0), values.std(axis=0)
            spread = spread + np.median(spread) / 2
        return replace(plain, centre=centre, scale=np.where(spread > 0, spread, ones))

    def apply(self, shares: np.ndarray) -> np.ndarray:
        """(samples, all features) shares to (samples, kept features) float32."""
        values = np.take(shares, self.columns, axis=1).astype(np.float32, copy=False)
        if self.min_abundance:
            values[values < self.min_abundance] = 0
        values = curve(values, self.name, self.floor)
        values -= self.centre
        values /= self.scale
        return values
