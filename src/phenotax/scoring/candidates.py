"""The columns that could confound a result, apart from those that only restate the label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.target import Classes, quantile_bins
from phenotax.design.association import association, indicators
from phenotax.design.columns import kind_of, purity
from phenotax.design.subjects import Design
from phenotax.model.covariates import FEWEST_IN_LEVEL, measurements

DEPTH = "sequencing depth"
KNOTS, BINS = 4, 3


@dataclass(frozen=True)
class Candidate:
    """A column: `numbers` (NaN if missing) or else `codes` (-1 if missing) into `levels`."""

    name: str
    known: np.ndarray
    numbers: np.ndarray | None
    codes: np.ndarray
    levels: Sequence[str]

    def inputs(self) -> np.ndarray:
        """Indicators of levels, or a broken line over the ranks of numbers; all zero where missing."""
        if self.numbers is None:
            return indicators(self.codes, FEWEST_IN_LEVEL)
        place = np.full(len(self.known), np.inf)
        ranks = quantile_bins(self.numbers[self.known], 100)
        place[self.known] = ranks / max(ranks.max(), 1) * (KNOTS - 1)
        return np.maximum(1 - np.abs(place[:, None] - np.arange(KNOTS)), 0)

    def parts(self) -> Iterator[tuple[str, np.ndarray]]:
        """The name and samples of each level, or of each third of the numbers."""
        if self.numbers is None:
            yield from ((level, self.codes == code) for code, level in enumerate(self.levels))
            return
        bins = np.full(len(self.known), -1)
        bins[self.known] = quantile_bins(self.numbers[self.known], BINS)
        for code in range(bins.max() + 1):
            values = self.numbers[bins == code]
            yield f"{values.min():g} to {values.max():g}", bins == code


def candidates(cohort: Cohort, design: Design) -> list[Candidate]:
    """Sequencing depth if the table holds counts, and the metadata columns."""
    return [column for column in _columns(cohort, design) if not _restates(column, cohort)]


def _columns(cohort: Cohort, design: Design) -> Iterator[Candidate]:
    if cohort.table.unit == "counts" and np.ptp(depth := cohort.table.totals()) > 0.01 * depth.mean():
        yield Candidate(DEPTH, depth > 0, depth, np.zeros(len(depth), np.intp), ())
    for name, values in cohort.metadata.items():
        if name in (cohort.target.label, design.subject_column) or kind_of(name) == "subject":
            continue
        codes, levels = pd.factorize(values, sort=True)
        # Few distinct numbers, or a batch's number, are codes rather than amounts.
        coded = len(levels) <= KNOTS or kind_of(name) in ("study", "batch", "place")
        numbers = None if coded else measurements(values)
        known = codes >= 0 if numbers is None else ~np.isnan(numbers)
        if known.sum() >= 2 * FEWEST_IN_LEVEL:
            yield Candidate(name, known, numbers, codes, levels)


def _restates(column: Candidate, cohort: Cohort) -> bool:
    """Whether the column gives the label away. If a batch or depth does, that is the worst confounding."""
    kind = kind_of(column.name)
    if kind in ("study", "batch", "place", "method"):
        return False
    y, codes = cohort.y[column.known], column.codes[column.known]
    if column.numbers is None and isinstance(cohort.target, Classes):
        # Allow a few stray entries, but far fewer than guessing the commonest class would get wrong.
        stray = min(0.02, (1 - np.bincount(cohort.y).max() / len(cohort.y)) / 10)
        return kind != "trait" and purity(codes, y) >= 1 - stray
    if column.numbers is None:
        return _are_ranges(codes, y)
    numbers = column.numbers[column.known]
    if isinstance(cohort.target, Classes):
        return _are_ranges(y, numbers)
    ranks = [quantile_bins(values, 100) for values in (numbers, y)]
    return association(ranks[0][:, None], ranks[1][:, None], np.arange(len(y)))[0] > 0.98 - 1 / len(y)


def _are_ranges(codes: np.ndarray, numbers: np.ndarray) -> bool:
    """Whether the codes cut the numbers into ranges, as 'obese' cuts body mass index."""
    ranges = pd.Series(numbers).groupby(codes).agg(["min", "max"]).sort_values(["min", "max"]).to_numpy()
    return bool((ranges[1:, 0] > ranges[:-1, 1]).all())
