"""A metadata column: its heading, the kind of its values, and whether they give the label away."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_uppercase

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.cohort import FILE, Cohort
from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.data.table import Table
from phenotax.data.target import quantile_bins
from phenotax.design.association import FALSE_ALARMS, indicators
from phenotax.design.groups import cells_of, chance_of_agreement, codes_of
from phenotax.design.headings import Heading, kind_of, words_of
from phenotax.model.covariates import measurements

# These two are worked out from the tables.
DEPTH, GAPS = "sequencing depth", "missing cells"
# Numbers are scored by a broken line with this many knots, so fewer distinct ones are taken as levels.
KNOTS = 4
# Groups of this many samples are small even when they are few.
SMALL = 10
# The headings that say where samples were housed, collected or processed.
SOURCES = ("group", "study", "batch")
# The headings that name a unit outright.
NAMED = ("individual", "group")
_MONTH = r"\d\d?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d{{4}}([-/.])\d\d?\1\d\d?(?!\d)|(?:{_MONTH})([-/. ])(?:{_MONTH}),?\2\d\d(?:\d\d)?(?!\S)",
    re.IGNORECASE,
)
_CODE = re.compile(r"(?=.*\d).*[^\W\d_].*")


@dataclass(frozen=True, eq=False)
class Column:
    """A column as `codes` into its sorted `levels` (-1 if missing) and, if it holds them, as `numbers`."""

    name: str
    codes: np.ndarray
    levels: Sequence[str]
    numbers: np.ndarray | None = None

    @classmethod
    def of(cls, cells: pd.Series) -> "Column":
        codes, levels = pd.factorize(cells.to_numpy(object), sort=True)
        numbers = measurements(cells) if len(levels) > KNOTS else None
        codes = codes if numbers is None else np.where(np.isnan(numbers), -1, codes)
        return cls(str(cells.name), codes, list(levels), numbers)

    @property
    def is_derived(self) -> bool:
        return not self.levels and self.numbers is not None

    @property
    def known(self) -> np.ndarray:
        return self.codes >= 0

    @cached_property
    def groups(self) -> np.ndarray:
        """Its levels as groups, in which each sample with no value stands alone."""
        return codes_of(pd.Series(self.codes).where(self.known))

    @cached_property
    def heading(self) -> Heading:
        """What its heading says, unless its values are plainly dates or measurements."""
        kind = "measure" if self.is_derived else kind_of(self.name)
        has_decimals = self.numbers is not None and np.nansum(self.numbers % 1) > 0
        is_run_by_date = kind == "batch" and self.holds_dates
        # Mouse 3.1 may be the first of cage 3, and mouse 3.1.12 an ear tag.
        return (
            "measure"
            if (self.holds_dates or has_decimals) and not (kind in NAMED or is_run_by_date)
            else kind
        )

    @property
    def holds_dates(self) -> bool:
        return bool(self.levels) and all(map(_DATE.match, self.levels))

    @property
    def holds_codes(self) -> bool:
        """Whether its values are like 'P07', or run as 1, 2, 3 or A, B, C do, and are not words or amounts."""
        if self.numbers is None:
            return all(map(_CODE.fullmatch, self.levels)) or "".join(self.levels) in ascii_uppercase
        steps = np.diff(np.unique(self.numbers[self.known]), prepend=-np.inf)
        return self.heading != "measure" and (self.heading != "other" or bool(np.median(steps) == 1))

    @property
    def has_small_groups(self) -> bool:
        """Whether its groups are many and small, as people are, and not few and large, as batches or body sites are."""
        sizes = np.bincount(self.codes[self.known])
        return bool(sizes @ sizes <= sizes.sum() * max(len(self.levels), SMALL))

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
        holders = len(cells_of(self.codes[self.known], subjects[self.known])[0])
        if self.numbers is None:
            return len(self.levels) > max(KNOTS, 0.8 * holders) and not self.holds_dates
        return self.holds_codes and len(self.levels) >= holders

    def gives_away(self, cohort: Cohort, subjects: np.ndarray) -> bool:
        """Whether it and the label are one grouping, or one merges the other's values, or cuts them into ranges."""
        codes, y = self.codes[self.known], cohort.y[self.known]
        numbers = None if self.numbers is None or self.heading in SOURCES else self.numbers[self.known]
        if len(y) < 2 * MIN_SUBJECTS or not np.ptp(y) or not np.ptp(codes):
            return False
        if not cohort.target.classes and numbers is None:
            return not self.has_small_groups and _are_ranges(codes, y)
        if not cohort.target.classes:
            return abs(pd.Series(numbers).rank().corr(pd.Series(y).rank())) > 0.99
        if numbers is not None:
            return _are_ranges(y, numbers)
        once = cells_of(cells_of(codes, y)[1], subjects[self.known])[0]
        chance = min(chance_of_agreement(codes[once], y[once]), chance_of_agreement(y[once], codes[once]))
        # The levels are sorted, which puts dates in their order if they start with the year.
        return chance < FALSE_ALARMS or (self.holds_dates and _are_ranges(y, codes))

    def is_nuisance(self, label: str) -> bool:
        """Whether it can't be the label in other words. An age or a date can, if the label is one such as a visit."""
        is_time = self.holds_dates or not {"age", "date"}.isdisjoint(words_of(self.name))
        return self.is_derived or self.heading in SOURCES or (is_time and kind_of(label) != "measure")


def columns_of(cohort: Cohort) -> list[Column]:
    """Every column, then each sample's depth and its share of missing cells where those vary."""
    columns = [Column.of(cells) for _, cells in cohort.columns(sorted(cohort.metadata)).items()]
    derived = {}
    if cohort.table.kind.is_relative and cohort.table.present().any():
        derived[DEPTH] = _depths(cohort.table)
    if measured := [table for table in cohort.tables.values() if not table.kind.is_relative]:
        gaps = sum(np.isnan(table.values).sum(axis=1) * table.present() for table in measured)
        cells = sum(len(table.features) * table.present() for table in measured)
        derived[GAPS] = gaps / np.where(cells, cells, np.nan)
    for name, numbers in derived.items():
        if name not in cohort.metadata and np.nanstd(numbers) > 0.01 * np.nanmean(numbers):
            columns.append(
                Column(name, np.where(np.isnan(numbers), -1, np.arange(len(numbers))), (), numbers)
            )
    return columns


def _depths(table: Table) -> np.ndarray:
    """Each sample's reads, or NaN if it has none. Among percentages, the least above zero is about one read."""
    totals = np.where(table.present(), table.totals(), np.nan)
    if table.unit == "counts":
        return totals
    inverses = sparse.csr_array(table.values, dtype=np.float64, copy=True)
    np.reciprocal(inverses.data, out=inverses.data, where=inverses.data > 0)
    return totals * inverses.max(axis=1).toarray().ravel()


def with_source_files(cohort: Cohort) -> Cohort:
    """Give samples that came from several tables a column that says which."""
    if len(set(cohort.table.files) - {""}) < 2 or FILE in cohort.metadata:
        return cohort
    files = [name or None for name in cohort.table.files]
    return replace(cohort, metadata=cohort.metadata.assign(**{FILE: files}))


def _are_ranges(codes: np.ndarray, numbers: np.ndarray) -> bool:
    """Whether no two codes' numbers overlap."""
    ranges = pd.Series(numbers).groupby(codes).agg(["min", "max"]).sort_values(["min", "max"]).to_numpy()
    return len(ranges) > 1 and bool((ranges[1:, 0] > ranges[:-1, 1]).all())
