"""A metadata column, and how its levels lie against the label. Its name plays no part."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from phenotax.data.cohort import FILE, Cohort
from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.data.target import quantile_bins
from phenotax.design.association import association, indicators
from phenotax.design.groups import are_small, cells_of, codes_of
from phenotax.model.covariates import measurements

# These two are derived from the tables, so no option can name them.
DEPTH, GAPS = "sequencing depth", "missing cells"
# Numbers are scored by a broken line with this many knots, so fewer distinct ones are taken as levels.
KNOTS = 4
# Levels count as holding one label each if this little of the disagreement that chance gives is left within them.
STRAYS = 0.1
_DATE = re.compile(r"\d{4}([-/])\d\d\1\d\d(?!\d)")


@dataclass(frozen=True, eq=False)
class Column:
    """A column as `codes` into its sorted `levels` (-1 if missing) and, if it holds them, as `numbers`."""

    name: str
    codes: np.ndarray
    levels: Sequence[str]
    numbers: np.ndarray | None = None

    @classmethod
    def of(cls, name: str, cohort: Cohort) -> "Column":
        codes, levels = pd.factorize(cohort.metadata[name], sort=True)
        numbers = measurements(cohort.columns([name])[name]) if len(levels) > KNOTS else None
        return cls(
            name, codes if numbers is None else np.where(np.isnan(numbers), -1, codes), levels, numbers
        )

    @property
    def is_derived(self) -> bool:
        return self.name in (DEPTH, GAPS)

    @property
    def known(self) -> np.ndarray:
        return self.codes >= 0

    @cached_property
    def groups(self) -> np.ndarray:
        """Its levels as groups, in which each sample with no value stands alone."""
        return codes_of(pd.Series(self.codes).where(self.known))

    @property
    def is_measured(self) -> bool:
        """Whether its numbers have decimals, which codes don't."""
        return self.numbers is not None and bool(np.nansum(self.numbers % 1))

    def inputs(self) -> np.ndarray:
        """Indicators of levels, or a broken line over the ranks of numbers; all zero where missing."""
        if self.numbers is None:
            return indicators(self.codes, MIN_SUBJECTS)
        place = np.full(len(self.known), np.inf)
        ranks = quantile_bins(self.numbers[self.known], 100)
        place[self.known] = ranks / max(ranks.max(), 1) * (KNOTS - 1)
        return np.maximum(1 - np.abs(place[:, None] - np.arange(KNOTS)), 0)

    def parts(self) -> Iterator[tuple[str, np.ndarray]]:
        """The name and samples of each level, or of each third of the numbers."""
        if self.numbers is None:
            yield from ((level, self.codes == code) for code, level in enumerate(self.levels))
            return
        thirds = np.full(len(self.known), -1)
        thirds[self.known] = quantile_bins(self.numbers[self.known], 3)
        for code in range(thirds.max() + 1):
            values = self.numbers[thirds == code]
            yield f"{values.min():g} to {values.max():g}", thirds == code

    def only_names(self, subjects: np.ndarray) -> bool:
        """Whether it gives nearly every sample or subject a word or a running number of its own."""
        holders = len(cells_of(self.codes[self.known], subjects[self.known])[0]) if self.known.any() else 0
        if self.numbers is None:
            return len(self.levels) > max(KNOTS, 0.8 * holders)
        distinct = np.unique(self.numbers[self.known])
        is_running = not self.is_measured and np.median(np.diff(distinct, prepend=-np.inf)) == 1
        return bool(is_running) and len(distinct) >= holders


def columns_of(cohort: Cohort) -> list[Column]:
    """Every column but the label, with each sample's depth and its share of missing cells where those vary."""
    columns = [Column.of(name, cohort) for name in sorted(set(cohort.metadata) - {cohort.target.label})]
    derived = {}
    if cohort.table.unit == "counts" and cohort.table.present().any():
        totals = cohort.table.totals()
        derived[DEPTH] = np.where(totals > 0, totals, np.nan)  # A sample may have only other tables.
    if measured := [table for table in cohort.tables.values() if not table.kind.is_relative]:
        gaps = sum(np.isnan(table.values).sum(axis=1) * table.present() for table in measured)
        cells = sum(len(table.features) * table.present() for table in measured)
        derived[GAPS] = gaps / np.where(cells, cells, np.nan)
    return columns + [
        Column(name, np.where(np.isnan(numbers), -1, np.arange(len(numbers))), (), numbers)
        for name, numbers in derived.items()
        if np.nanmax(numbers) - np.nanmin(numbers) > 0.01 * np.nanmean(numbers)
    ]


def with_source_files(cohort: Cohort) -> Cohort:
    """Give samples that came from several tables a column that says which."""
    if len(set(cohort.table.files) - {""}) < 2 or FILE in cohort.metadata:
        return cohort
    return replace(
        cohort, metadata=cohort.metadata.assign(**{FILE: [name or None for name in cohort.table.files]})
    )


def chance_of_purity(groups: np.ndarray, y: np.ndarray, subjects: np.ndarray) -> float:
    """How likely chance is to give each group just one label, counting subjects; 1 if they hold several."""
    labels = np.unique(y, return_inverse=True)[1]
    rows, _ = cells_of(cells_of(groups, labels)[1], subjects)
    groups, labels = groups[rows], labels[rows]
    sharing, agreeing = _pairs(groups), _pairs(cells_of(groups, labels)[1])
    by_chance = _pairs(labels) / max(_pairs(0 * labels), 1)
    if not sharing or 1 - agreeing / sharing > STRAYS * (1 - by_chance):
        return 1.0
    return float(by_chance ** (len(rows) - len(np.unique(groups))))


def gives_label_away(column: Column, cohort: Cohort) -> bool:
    """Whether its numbers and the label cut each other into ranges, as body mass index and 'obese' do."""
    y, known = cohort.y[column.known], column.known
    if len(y) < 2 * MIN_SUBJECTS or not np.ptp(y):
        return False
    if cohort.target.classes:
        return column.numbers is not None and _are_ranges(y, column.numbers[known])
    if column.numbers is None:
        return not are_small(column.codes[known]) and _are_ranges(column.codes[known], y)
    ranks = [quantile_bins(values, 100) for values in (column.numbers[known], y)]
    return association(ranks[0][:, None], ranks[1][:, None], np.arange(len(y)))[0] > 0.98 - 1 / len(y)


def dates_part_classes(column: Column, cohort: Cohort) -> bool:
    """Whether it holds many dates, written year first, and each class has a period of its own."""
    if len(column.levels) < 2 * MIN_SUBJECTS or not all(_DATE.match(str(one)) for one in column.levels):
        return False
    places = column.codes[column.known]  # The levels are sorted, which puts such dates in their order.
    return bool(cohort.target.classes) and _are_ranges(cohort.y[column.known], places)


def _pairs(codes: np.ndarray) -> float:
    """How many pairs of samples share a code."""
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1.0) / 2)


def _are_ranges(codes: np.ndarray, numbers: np.ndarray) -> bool:
    """Whether no two codes' numbers overlap."""
    ranges = pd.Series(numbers).groupby(codes).agg(["min", "max"]).sort_values(["min", "max"]).to_numpy()
    return len(ranges) > 1 and bool((ranges[1:, 0] > ranges[:-1, 1]).all())
