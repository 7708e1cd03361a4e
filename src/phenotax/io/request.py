"""What every reader is told, and the checks that every table passes."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from phenotax.data.identifiers import without_suffixes
from phenotax.data.matrices import Matrix
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io import limits
from phenotax.options import Values
from phenotax.taxa.names import parse_lineage, spell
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
        for_model: A saved model's last step in reading each file, which takes the place of choosing a rank.
        assay_size: A table of up to this many features is an assay's, whose total or remainder may be any size.
    """

    label: str = ""
    aside: tuple[str, ...] = ()
    kept: frozenset[str] = frozenset()
    headings: tuple[str, ...] = ()
    for_model: Callable[[Table], Table] | None = None
    assay_size: int = 0

    @property
    def each_alone(self) -> bool:
        """Whether a sample must read the same in any company, as it must for a saved model."""
        return self.for_model is not None


@dataclass(frozen=True)
class Request:
    """The options that readers need. `memo` lets a reader reuse work across the files of one call.

    `before_merge` is applied to each of several files' tables.
    """

    profiler: str | None = None
    samples_in: str | None = None
    sample_hint: Collection[str] = ()
    feature_hint: Collection[str] = ()
    roles: Roles = Roles()
    same_ids: bool = False
    values: Values | None = None
    before_merge: Callable[[Table], Table] = lambda table: table
    memo: dict[Any, Any] = field(default_factory=dict)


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
    return parse_lineage(lineage), feature or name


def lacks_names(features: Sequence[str]) -> bool:
    """Whether most features have no name. A few blanks are only the reads that no taxon was found for."""
    return len(features) > 1 and 2 * features.count("") > len(features)


def checked(
    values: Matrix,
    samples: Sequence[str],
    features: Sequence[str],
    lineages: Sequence[Lineage] | None = None,
    *,
    source: str,
    any_values: bool = False,
    **details: Any,
) -> Table:
    """A table from (samples, features) values, refusing duplicate names and values that aren't abundances.

    Lineages default to what the features' names say. `details` are the other fields of Table. A format
    that may hold `any_values` leaves those to the audit.
    """
    limits.check(source, "samples", len(samples))
    limits.check(source, "features", len(features))
    if values.shape != (len(samples), len(features)):
        raise InputError(
            f"{source} names {len(samples):,} samples and {len(features):,} features, but its values have the "
            f"shape {values.shape}."
        )
    if "" in samples:
        raise InputError(f"{source}: sample number {samples.index('') + 1} has no ID. Name it, or remove it.")
    if lacks_names(features):
        raise InputError(
            f"{source}: {features.count(''):,} of the {len(features):,} features have no name. Give each its "
            "taxon or ID."
        )
    if lineages is None:
        pairs = list(map(taken_apart, features))
        lineages, features = [lineage for lineage, _ in pairs], [name for _, name in pairs]
    if not all(features):
        features = [name or UNNAMED for name in features]
    for what, names in (("sample IDs", samples), ("feature names", features)):
        if len(set(names)) < len(names):
            repeated = [name for name, uses in Counter(names).items() if uses > 1]
            raise InputError(
                f"{source} has duplicate {what}: {some(repeated)}. Rename, merge or remove them."
            )
    table = Table(values, tuple(samples), tuple(features), tuple(lineages), source=source, **details)
    if not any_values and (fault := first_fault(table)):
        raise InputError(f"{fault} Give counts or relative abundances, with 0 for an absent taxon.")
    return table


def first_fault(table: Table, kind: Values = "shares") -> str:
    """A sentence on the first cell that a table of this kind can't hold, if there is one."""
    values, minimum = table.values, -LARGEST if kind == "transformed" else 0
    data = values if isinstance(values, np.ndarray) else values.data
    if not data.size or (data.min() >= minimum and data.max() < LARGEST):
        return ""
    faulty = ~((data >= minimum) & (data < LARGEST)) & ((kind == "shares") | ~np.isnan(data))
    if not faulty[np.unravel_index(first := int(faulty.argmax()), faulty.shape)]:
        return ""
    if isinstance(values, np.ndarray):
        row, column = divmod(first, len(table.features))
    else:
        row, column = int(np.searchsorted(values.indptr, first, side="right")) - 1, values.indices[first]
    value = values[row, column]
    problem = "missing" if np.isnan(value) else f"negative ({value:g})" if value < 0 else f"{value:g}"
    cell = f"{some([table.features[column]])} in sample {table.samples[row]!r}"
    return f"{table.source}: the value of {cell} is {problem}."
