"""From whatever the user has to a table at one rank."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from phenotax.data.summing import at_rank, no_taxa
from phenotax.data.table import Table, Unit
from phenotax.errors import InputError
from phenotax.io import objects
from phenotax.io.audit import lists_every_rank, microbes
from phenotax.io.paths import read_paths
from phenotax.io.request import Request
from phenotax.io.taxonomies import read_taxonomy, with_taxonomy
from phenotax.options import Reading, check_options
from phenotax.taxa.ranks import ALL


def read_table(
    source: Any,
    *,
    samples: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    sample_hint: Collection[str] = (),
    feature_hint: Collection[str] = (),
    ignore: Sequence[Any] = (),
    **options: Unpack[Reading],
) -> Table:
    """Read abundances in any supported format, recognised by content.

    Args:
        source: A file, a folder, a list of them, a DataFrame, a dense or sparse matrix, a biom.Table, an
            AnnData or a Table.
        samples: The IDs of a matrix's samples.
        features: The names of a matrix's features.
        sample_hint: Text that includes the sample IDs, which settles the orientation.
        feature_hint: Names that the features are expected to have, likewise.
        ignore: Files in a folder that aren't profiles, such as the metadata.

    Returns:
        The table without unclassified rows. A sample with no reads stays, as a row of zeros.
    """
    options = check_options(options, Reading)
    rank = "domain" if options["rank"] == "kingdom" else options["rank"]
    lineages = None if options["taxonomy"] is None else read_taxonomy(options["taxonomy"])
    if isinstance(source, Table):
        table = with_taxonomy(source, lineages) if lineages else source
        table = microbes(table, options["keep_host"] or table.host == "kept")
        return at_rank(table, rank) if rank and rank != table.rank else table
    expected = feature_hint if len(feature_hint) else lineages or ()
    request = Request(options["profiler"], options["samples_in"], sample_hint, expected)
    given = source if isinstance(source, list | tuple) else [source]
    if not given:
        raise InputError("No table was given.")
    if paths := _paths(given):
        table = read_paths(paths, request, _paths([options["taxonomy"]]) + _paths(ignore))
    else:
        table = objects.read(source, request, samples, features)
    if table.rank is None and lists_every_rank(table):
        table = replace(table, rank=ALL)
    if lineages and table.rank != ALL:
        table = with_taxonomy(table, lineages)
    table = microbes(table, options["keep_host"])
    if table.features and table.samples:
        if table.unit == "other" and not table.format.startswith("HUMAnN"):
            table = replace(table, unit=_unit(at_rank(table, None)))
        table = at_rank(table, rank)
    if not table.features or not table.samples or (paths and not table.values.max()):
        raise no_taxa(table, "holds no taxa: it is empty or has no classified reads")
    return table


def _paths(sources: Sequence[Any]) -> list[Path]:
    are_paths = all(isinstance(source, str | os.PathLike) for source in sources)
    return list(map(Path, sources)) if are_paths else []


def _unit(table: Table) -> Unit:
    """What the values seem to measure. Filtered proportions sum to less than their whole."""
    data = table.values if isinstance(table.values, np.ndarray) else table.values.data
    data = data.T if data.flags.f_contiguous else data
    if all((block == block.round()).all() for block in np.array_split(data, 1 + data.size // (1 << 20))):
        return "counts"
    largest = table.totals().max()
    return "fraction" if largest <= 1.02 else "percent" if largest <= 102 else "other"
