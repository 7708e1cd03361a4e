"""What every reader is told, and the checks that every table passes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from phenotax.data.identifiers import loosely, without_suffixes
from phenotax.data.matrices import Matrix
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io import limits
from phenotax.options import Values
from phenotax.taxa.names import parse_lineage, spell
from phenotax.taxa.ncbi import spelling
from phenotax.taxa.ranks import Lineage

UNNAMED = "(unnamed)"
# Joins a lineage to a feature's ID, so that a table of one name column keeps both.
ID_MARK = ";id__"
LARGEST = 1e30


@dataclass(frozen=True)
class Roles:
    """What is known of a table's names before it is audited.

    Attributes:
        label: The name of the column to predict.
        aside: Names that are metadata wherever they stand, such as the label's.
        kept: Features that are abundances, whatever they look like.
        headings: The columns of the metadata.
        table: The name that options know the table by, unless it is the first.
    """

    label: str = ""
    aside: tuple[str, ...] = ()
    kept: frozenset[str] = frozenset()
    headings: tuple[str, ...] = ()
    table: str = ""


@dataclass(frozen=True)
class Request:
    """The options that readers need. `trees` collects the taxa of Kraken's reports, which a folder's files repeat."""

    profiler: str | None = None
    samples_in: str | None = None
    sample_hint: Collection[str] = ()
    feature_hint: Collection[str] = ()
    roles: Roles = Roles()
    values: Values | None = None
    taxonomy: Mapping[str, Lineage] = field(default_factory=dict)
    trees: list[Any] = field(default_factory=list)

    def lists_sample(self, name: str) -> bool:
        """Whether the metadata has this ID, in any spelling."""
        return bool(self.sample_hint) and (name in self.sample_hint or loosely(name) in self._samples)

    def lists_feature(self, name: str) -> bool:
        """Whether the expected features or the taxonomy have this name, in any spelling."""
        return name in self.taxonomy or (bool(self._features) and spelling(name) in self._features)

    @cached_property
    def _samples(self) -> set[str]:
        return set(map(loosely, self.sample_hint))

    @cached_property
    def _features(self) -> set[str]:
        return set(map(spelling, self.feature_hint)) - {""}


def sample_name(source: str) -> str:
    """The sample that a one-sample file stands for."""
    return without_suffixes(Path(source).name)


def full_name(feature: str, lineage: Lineage) -> str:
    """A feature's name, with its lineage in front where the name doesn't already give it."""
    return feature if parse_lineage(feature) == lineage else f"{spell(lineage)}{ID_MARK}{feature}"


@lru_cache(maxsize=1 << 16)
def taken_apart(name: str) -> tuple[Lineage, str]:
    """The reverse of `full_name`."""
    lineage, _, feature = name.partition(ID_MARK)
    return parse_lineage(lineage), feature or name or UNNAMED


def profile(values: Matrix, samples: Sequence[str], names: Sequence[str], source: str, **more: Any) -> Table:
    """A profiler's table, from (samples, features) abundances. `more` has other fields of Table."""
    pairs = list(map(taken_apart, names))
    features, lineages = tuple(name for _, name in pairs), tuple(lineage for lineage, _ in pairs)
    more.setdefault("format", more["tool"])
    table = checked(Table(values, tuple(samples), features, lineages, source=source, **more))
    if fault := first_fault(values):
        raise InputError(
            f"{source}: the value of {some([features[fault[1]]])} in sample {samples[fault[0]]!r} is"
            f" {values[fault]:g}, which is no abundance. Give the file as the tool wrote it."
        )
    return table


def checked(table: Table) -> Table:
    """Refuse a table that is too large, or whose names don't tell its samples and its features apart."""
    source, samples = table.source, table.samples
    limits.check(source, "samples", len(samples))
    limits.check(source, "features", len(table.features))
    if "" in samples:
        raise InputError(f"{source}: sample number {samples.index('') + 1} has no ID. Name it, or remove it.")
    for what, names in (("sample IDs", samples), ("feature names", table.features)):
        if len(set(names)) < len(names):
            repeated = [name for name, uses in Counter(names).items() if uses > 1]
            raise InputError(f"{source} has duplicate {what}: {some(repeated)}. Give each a name of its own.")
    return table


def first_fault(values: Matrix, kind: Values = "shares") -> tuple[int, int] | None:
    """The row and column of the first value that a table of this kind can't hold."""
    minimum = -LARGEST if kind == "transformed" else 0
    data = values if isinstance(values, np.ndarray) else values.data
    if not data.size or (data.min() >= minimum and data.max() < LARGEST):
        return None
    faulty = ~((data >= minimum) & (data < LARGEST)) & ((kind == "shares") | ~np.isnan(data))
    if not faulty.any():
        return None
    first = int(faulty.argmax())
    if isinstance(values, np.ndarray):
        return divmod(first, values.shape[1])
    return int(np.searchsorted(values.indptr, first, side="right")) - 1, int(values.indices[first])
