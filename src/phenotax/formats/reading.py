"""From whatever the user has to a table at one rank, or a cohort."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from phenotax.cohort import Cohort, join
from phenotax.errors import InputError
from phenotax.formats import objects
from phenotax.formats.registry import read_paths
from phenotax.formats.request import Request
from phenotax.formats.sheets import read_metadata
from phenotax.formats.taxonomies import read_taxonomy, with_taxonomy
from phenotax.labels import Task
from phenotax.ranks import ALL, at_rank, lists_every_rank, microbes, no_taxa
from phenotax.table import Table, Unit
from phenotax.taxonomy import RANKS


def read_table(
    source: Any,
    *,
    rank: str | None = None,
    taxonomy: Any = None,
    profiler: str | None = None,
    samples_in: str | None = None,
    keep_host: bool = False,
    sample_hint: Collection[str] = (),
    feature_hint: Collection[str] = (),
    samples: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[Any] = (),
) -> Table:
    """Read abundances in any supported format, recognised by content.

    Args:
        source: A file, a folder, a list of them, a DataFrame, a dense or sparse matrix, a biom.Table, an
            AnnData or a Table.
        rank: The rank to use, or 'all' for every rank's clades. By default a table that lists every rank
            gives its species, and any other table is left as it is.
        taxonomy: A file, DataFrame or mapping that gives the features' lineages.
        profiler: The tool behind a taxpasta table, which doesn't say what its numbers mean.
        samples_in: 'rows' or 'columns', where the table doesn't show it.
        keep_host: Keep the host's reads as features.
        sample_hint: Text that includes the sample IDs, which settles the orientation.
        feature_hint: Names that the features are expected to have, likewise.
        samples: The IDs of a matrix's samples.
        features: The names of a matrix's features.
        ignore: Files in a folder that aren't profiles, such as the metadata.

    Returns:
        The table without unclassified rows. A sample with no reads stays, as a row of zeros.
    """
    rank = _choice("--rank", "domain" if rank == "kingdom" else rank, (*RANKS, ALL))
    samples_in = _choice("--samples-in", samples_in, ("rows", "columns"))
    lineages = None if taxonomy is None else read_taxonomy(taxonomy)
    if isinstance(source, Table):
        table = with_taxonomy(source, lineages) if lineages else source
        return at_rank(table, rank) if rank and rank != table.rank else table
    request = Request(
        profiler, samples_in, sample_hint, feature_hint if len(feature_hint) else lineages or ()
    )
    given = source if isinstance(source, list | tuple) else [source]
    if not given:
        raise InputError("No table was given.")
    if paths := _paths(given):
        table = read_paths(paths, request, _paths([taxonomy]) + _paths(ignore))
    else:
        table = objects.read(source, request, samples, features)
    if table.rank is None and lists_every_rank(table):
        table = replace(table, rank=ALL)
    if lineages and table.rank != ALL:
        table = with_taxonomy(table, lineages)
    table = microbes(table, keep_host)
    if table.features and table.samples:
        if table.unit == "other" and not table.format.startswith("HUMAnN"):
            table = replace(table, unit=_unit(at_rank(table, None)))
        table = at_rank(table, rank)
    if not table.features or not table.samples or (paths and not table.values.max()):
        raise no_taxa(table, "holds no taxa: it is empty or has no classified reads")
    return table


def read_cohort(
    table_source: Any,
    metadata_source: Any,
    label: str,
    *,
    classes: Sequence[str] | None = None,
    positive: str | None = None,
    task: Task = "auto",
    **options: Any,
) -> Cohort:
    """Read profiles and metadata, and join them by sample ID. `options` are those of `read_table`."""
    sheet = read_metadata(metadata_source)
    table = read_table(
        table_source, **{"sample_hint": sheet.values(), "ignore": [metadata_source], **options}
    )
    return join(table, sheet, label, classes=classes, positive=positive, task=task)


def _paths(sources: Sequence[Any]) -> list[Path]:
    are_paths = all(isinstance(source, str | os.PathLike) for source in sources)
    return list(map(Path, sources)) if are_paths else []


def _choice(option: str, value: str | None, allowed: Sequence[str]) -> str | None:
    if value is not None and str(value).lower() not in allowed:
        raise InputError(f"{option} is one of {', '.join(allowed)}, not {value!r}.")
    return value and value.lower()


def _unit(table: Table) -> Unit:
    """What the values seem to measure. Filtered proportions sum to less than their whole."""
    data = table.values if isinstance(table.values, np.ndarray) else table.values.data
    data = data.T if data.flags.f_contiguous else data
    if all((block == block.round()).all() for block in np.array_split(data, 1 + data.size // (1 << 20))):
        return "counts"
    largest = table.totals().max()
    return "fraction" if largest <= 1.02 else "percent" if largest <= 102 else "other"
