"""A first guess at which dropped tables are other kinds of data on the same samples. The user can correct it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from phenotax.api.model import load
from phenotax.data.identifiers import pair
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.read import read_table
from phenotax.io.sheets import read_metadata

# A narrower table may be a sheet of clinical numbers, which must not enter a model unasked.
MIN_FEATURES = 30


def other_data(paths: Sequence[str], sheets: Sequence[str], model: str | None) -> dict[str, str]:
    """The paths that hold other data, each with the model's name for it, or else the first path of its kind."""
    if model is None:
        hint = set().union(*(read_metadata(sheet).values() for sheet in sheets))
        return _by_samples(_readable(paths, sample_hint=hint, ignore=sheets))
    parts = load(model).fitted.tables
    if len(parts) == 1:
        return {}
    features = [name for part in parts.values() for name in part.features]
    tables = _readable(paths, feature_hint=features, ignore=sheets)
    best = {
        path: max(parts, key=lambda name: (parts[name].find(table) >= 0).mean())
        for path, table in tables.items()
    }
    return {path: name for path, name in best.items() if name != next(iter(parts))}


def _readable(paths: Sequence[str], **hints: Any) -> dict[str, Table]:
    """A table that can't be read stays among the profiles, where its fault is then shown."""
    tables = {}
    for path in paths:
        with suppress(InputError):
            tables[path] = read_table(path, **hints)
    return tables


def _by_samples(tables: dict[str, Table]) -> dict[str, str]:
    """Batches of one kind have other samples, and two kinds have other features. Taxa are the first kind."""
    profiles: list[Table] = []
    others: dict[str, str] = {}
    for path, table in sorted(tables.items(), key=lambda item: _likeness_to_taxa(item[1]), reverse=True):
        twins = [one for one in profiles if _overlap(table.samples, one.samples)]
        is_copy = any(_overlap(table.features, one.features, max) for one in twins)
        if is_copy or not twins or len(table.features) < MIN_FEATURES:
            profiles.append(table)
            continue
        batches = (
            kind for one, kind in others.items() if _overlap(table.features, tables[one].features, max)
        )
        others[path] = next(batches, path)
    return others


def _likeness_to_taxa(table: Table) -> tuple[bool, bool]:
    return table.kind.is_relative, 2 * sum(map(any, table.lineages)) > len(table.lineages)


def _overlap(some: Sequence[str], others: Sequence[str], of: Any = min) -> bool:
    """Whether two lists have over half of the shorter one's names in common, or with `max`, of the longer one's."""
    return bool(2 * len(pair(some, others).pairs) > of(len(some), len(others)))
