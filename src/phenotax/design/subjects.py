"""Which samples share a person, an animal or a cage, and so must not be split apart. No label plays a part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from phenotax.data.folds import merge_groups
from phenotax.data.table import Tables
from phenotax.design.association import FALSE_ALARMS
from phenotax.design.columns import NAMED, Column
from phenotax.design.groups import cells_of, chance_of_agreement, lies_within
from phenotax.design.likeness import Space
from phenotax.design.lookalikes import link_profiles, telling_table

# The ICC that marks a common source by itself, and the one that bears out a heading. One sex or age gives far less.
SOURCE_ICC, SLIGHT_ICC = 0.1, 0.03
MIN_GROUPS = 4
# The stem of a sample ID: before its last or first separator, or before a suffix such as 'b' or 'T2'.
STEMS = (r"^(.+)[-_. :]", r"^([^-_. :]+)[-_. :]", r"^(.*\d)[A-Za-z]+\d*$")
# A stem with this many times the usual number of samples is a study's prefix, and no subject's.
UNEVEN = 25


@dataclass(frozen=True, eq=False)
class Subjects:
    """Who gave each sample.

    Attributes:
        groups: For each sample, what no split may divide, numbered from zero; all distinct when nothing repeats.
        source: The evidence for `groups`.
        columns: Those that gave them, finest first.
        individuals: Each sample's person or animal, if the first of `columns` is known to name those.
        lookalikes: The positions of the samples that were put with others for their profiles alone.
        crossed: Other columns that could name units, and whose values the groups divide.
    """

    groups: np.ndarray
    source: Literal["option", "column", "stems", "profiles", "none"] = "none"
    columns: tuple[str, ...] = ()
    individuals: np.ndarray | None = None
    lookalikes: tuple[int, ...] = ()
    crossed: tuple[str, ...] = ()

    @property
    def subject_codes(self) -> np.ndarray:
        """Each sample's individual or, where those are unknown, its group."""
        return self.groups if self.individuals is None else self.individuals

    @property
    def subjects(self) -> int:
        return int(self.subject_codes.max()) + 1

    @property
    def subject_column(self) -> str | None:
        return self.columns[-1 if self.individuals is None else 0] if self.columns else None

    @property
    def group_columns(self) -> tuple[str, ...]:
        """The columns of cages, families and the like."""
        return self.columns if self.individuals is None else self.columns[1:]

    @property
    def unit(self) -> str:
        """What the splits deal out."""
        return "sample" if not self.repeated else "group" if self.group_columns else "subject"

    @property
    def repeated(self) -> bool:
        """Whether any group has several samples."""
        return int(self.groups.max()) + 1 < len(self.groups)


def find_subjects(tables: Tables, columns: Sequence[Column], space: Space) -> Subjects:
    """Go by the columns. For the samples that none describes, go by the stems of their IDs or by their profiles."""
    found = subjects_in_columns(columns, space)
    # A lone value says that a sample has no repeats only if its column names subjects, as an accession doesn't.
    named = (
        one.known for one in columns if one.name in found.columns and one.heading not in ("code", "other")
    )
    described = sum(named, np.bincount(found.groups)[found.groups] - 1)
    if not len(rows := np.flatnonzero(described == 0)):
        return found
    linked = link_profiles(tables[telling_table(tables)].profiles()[rows])
    if not found.columns and (stems := _stems(tables.samples, linked, space)):
        return Subjects(stems.groups, "stems")
    if not (lookalikes := tuple(rows[np.bincount(linked)[linked] > 1])):
        return found
    groups = found.groups.copy()
    groups[rows] = len(groups) + linked
    found = replace(found, groups=np.unique(groups, return_inverse=True)[1], lookalikes=lookalikes)
    return found if found.columns else replace(found, source="profiles")


def subjects_in_columns(columns: Sequence[Column], space: Space) -> Subjects:
    """The column of individuals, and then each column that joins them into larger groups."""
    units = [column for column in columns if _is_unit(column, columns, space)]
    units.sort(key=lambda one: (one.heading not in NAMED, -len(one.levels)))
    used, individuals = [], None
    if individual := _individual(columns, units):
        individuals = individual.groups
        across = [one for one in units if not lies_within(individuals, one.groups)]
        if across and not _is_borne_out(individual, columns, space):  # Each cage has a mouse 1.
            units = [one for one in units if one is not individual]
            individuals = _numbered_within(individual, across[0], space)
        used = [] if individuals is None else [individual.name]
    groups = np.arange(len(space.points)) if individuals is None else individuals
    for column in units:
        joined = merge_groups(groups, column.groups)
        if not MIN_GROUPS <= joined.max() + 1 <= groups.max() or not lies_within(groups, column.groups):
            continue
        # Any column that merely holds whole subjects has their ICC, so it is measured again between them.
        if column.heading in NAMED or space.icc(column.codes, groups).reaches(SOURCE_ICC):
            groups, used = joined, [*used, column.name]
    crossed = [
        one for one in units if not lies_within(one.groups, groups) and not lies_within(groups, one.groups)
    ]
    names = tuple(one.name for one in crossed)
    return Subjects(groups, "column" if used else "none", tuple(used), individuals, crossed=names)


def _numbered_within(individual: Column, cage: Column, space: Space) -> np.ndarray | None:
    """Each number in each cage as an individual, unless its samples are no more alike than cage mates are."""
    pairs = cells_of(individual.groups, cage.groups)[1]
    have_repeats = pairs.max() + 1 < len(pairs)
    # Then the cages' numbers were used again too, and nothing says who is who.
    return None if have_repeats and space.icc(pairs).share <= space.icc(cage.codes).share else pairs


def _stems(samples: Sequence[str], linked: np.ndarray, space: Space) -> Column | None:
    """The widest stems of the sample IDs that have alike profiles, and that keep the look-alikes together."""
    stems = [Column.of(pd.Series(samples).str.extract(pattern, expand=False)) for pattern in STEMS]
    for stem in sorted(stems, key=lambda stem: stem.groups.max()):
        if len(stem.levels) < MIN_GROUPS or not stem.has_small_groups:
            continue
        sizes = np.bincount(stem.groups)
        if (
            sizes.max() <= UNEVEN * np.median(sizes)
            and lies_within(linked, stem.groups)
            and space.icc(stem.codes).reaches(SOURCE_ICC)
        ):
            return stem
    return None


def _individual(columns: Sequence[Column], units: Sequence[Column]) -> Column | None:
    """The finest column whose heading names an individual, or else is that of some ID. One with repeats comes first."""
    named = [one for one in columns if one.heading == "individual" and not _is_flag(one)]
    groups = max((len(one.levels) for one in units if one.heading == "group"), default=0)
    ids = [one for one in units if one.heading in ("id", "study") and len(one.levels) > groups]
    return max(named or ids, key=lambda one: (one in units, len(one.levels)), default=None)


def _is_unit(column: Column, columns: Sequence[Column], space: Space) -> bool:
    """Whether samples that share a value seem to share a source. The less its heading says, the more is asked."""
    if not MIN_GROUPS <= len(column.levels) < column.known.sum():
        return False
    match column.heading:
        case "individual" | "group":
            return column.has_small_groups or _is_borne_out(column, columns, space)
        case "id":
            could_be = column.has_small_groups or column.holds_codes
            return could_be and _is_borne_out(column, columns, space)
        case "study":  # A 'study ID' is often a participant's number.
            could_be = column.has_small_groups and column.name.lower().startswith("study")
            return could_be and _is_borne_out(column, columns, space)
        case "code" | "other" if column.has_small_groups and column.holds_codes:
            return space.icc(column.codes).reaches(SOURCE_ICC) and not _crosses_two(column, columns)
    return False


def _is_borne_out(column: Column, columns: Sequence[Column], space: Space) -> bool:
    """Whether its groups have alike profiles, or another column stays constant within them, as sex does."""
    return space.icc(column.codes).reaches(SLIGHT_ICC) or bool(_constant_within(column, columns))


def _constant_within(column: Column, columns: Sequence[Column]) -> list[Column]:
    known, coarser = column.known, (other for other in columns if len(other.levels) < len(column.levels))
    bar = FALSE_ALARMS / len(columns)
    return [one for one in coarser if chance_of_agreement(column.codes[known], one.codes[known] + 1) < bar]


def _crosses_two(column: Column, columns: Sequence[Column]) -> bool:
    """Whether it only spells out two other columns, as 'day 7, treated' does."""
    return any(
        len(cells_of(one.codes + 1, other.codes + 1)[0]) == len(column.levels)
        and len(column.levels) >= 0.75 * len(one.levels) * len(other.levels)
        for one, other in combinations(_constant_within(column, columns), 2)
    )


def _is_flag(column: Column) -> bool:
    """Whether it says what a sample is, such as 'patient' or not, and not whose it is."""
    are_ids = column.holds_codes or all(level.isdigit() and int(level) for level in column.levels)
    return len(column.levels) < (2 if are_ids else MIN_GROUPS)
