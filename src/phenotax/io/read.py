"""From whatever the user has to a table at one rank."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from phenotax.data.metadata import has_column
from phenotax.data.summing import LacksRank, at_rank, no_taxa
from phenotax.data.table import Table, Unit
from phenotax.errors import InputError, some
from phenotax.io import objects
from phenotax.io.audit import audit
from phenotax.io.audit.host import microbes
from phenotax.io.audit.non_features import without_metadata, without_named
from phenotax.io.audit.repeats import mark_ranks
from phenotax.io.audit.values import as_kind
from phenotax.io.merge import merge
from phenotax.io.paths import is_general, read_paths
from phenotax.io.reconciling import by_genera_of
from phenotax.io.request import Request, Roles
from phenotax.io.taxonomies import read_taxonomy, with_taxonomy
from phenotax.options import Reading, Values, check_options, checked_kind
from phenotax.taxa.ranks import ALL


def read_table(
    source: Any,
    *,
    samples: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    sample_hint: Collection[str] = (),
    feature_hint: Collection[str] = (),
    ignore: Sequence[Any] = (),
    roles: Roles | None = None,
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
        roles: What the label or a model says of the names in the table.

    Returns:
        The table without unclassified rows. A sample with no reads stays, as a row of zeros.
    """
    options = check_options(options, Reading)
    rank = options["rank"]
    lineages = None if options["taxonomy"] is None else read_taxonomy(options["taxonomy"])
    roles = _with_choices(roles or Roles(), options, lineages or ())
    stated = _stated(options["values"] or ())
    to_rank = roles.for_model or partial(ranked, rank=rank, features=feature_hint)

    def finish(table: Table, is_merged: bool = False) -> Table:
        """All that follows the audit. For a model, each file has it by itself, as if no other had been given."""
        if table.is_final or not table.features or not table.samples:
            return table
        table = _of_its_kind(table, stated, roles)
        if table.kind.is_relative and (len(table.samples) == 1 or is_merged):
            # What one file shows to be metadata is so in all, or it would tell the files apart.
            table = mark_ranks(without_named(table, replace(roles, aside=(*roles.aside, *table.aside))))
        table = _with_kept(table, options)
        if lineages and table.rank != ALL:
            table = with_taxonomy(table, lineages)
        if not table.kind.is_relative:
            return to_rank(_at_no_rank(table, rank))
        table = microbes(table, options["keep_host"], feature_hint)
        if table.features and table.unit == "other" and not table.format.startswith("HUMAnN"):
            table = replace(table, unit=_unit(at_rank(table, None)))
        return to_rank(table) if table.features else table

    if isinstance(source, Table):
        table = _with_kept(without_named(replace(source, is_final=False), roles), options)
        _check_names(table, options)
        table = with_taxonomy(table, lineages) if lineages else table
        if stated and stated != table.kind.name:
            table = as_kind(replace(table, unit="other"), stated)
        if not table.kind.is_relative:
            return _with_values(_at_no_rank(table, rank))
        table = microbes(table, options["keep_host"] or table.host == "kept", feature_hint)
        return to_rank(table) if roles.each_alone or (rank and rank != table.rank) else table
    expected = feature_hint if len(feature_hint) else lineages or ()
    request = Request(
        options["profiler"], options["samples_in"], sample_hint, expected, roles, options["same_ids"], stated
    )
    if roles.each_alone:
        request = replace(request, before_merge=partial(_among_others, finish))
    given = source if isinstance(source, list | tuple) else [source]
    if not given:
        raise InputError("No table was given.")
    if paths := _paths(given):
        table = read_paths(
            paths, request, [path for other in (options["taxonomy"], *ignore) for path in _paths([other])]
        )
    elif all(isinstance(one, pd.DataFrame | str | os.PathLike | Table) for one in given) and given is source:
        table = _merged(given, request)
    else:
        table = audit(objects.read(source, request, samples, features), request)
    table = finish(table, is_merged=len(paths) > 1 or any(map(Path.is_dir, paths)))
    _check_names(table, options)
    if not table.kind.is_relative:
        table = _with_values(table)
    elif not table.features or not table.samples or (paths and not table.values.max()):
        raise no_taxa(table, "holds no taxa: it is empty or has no classified reads")
    return replace(table, is_final=roles.each_alone)


def ranked(table: Table, rank: str | None, features: Collection[str]) -> Table:
    """The table at a rank, with each species in the genus that these features call it by."""
    rank = "domain" if rank == "kingdom" else rank
    return at_rank(by_genera_of(table, rank, features), rank) if table.kind.is_relative else table


def _of_its_kind(table: Table, stated: Values | None, roles: Roles) -> Table:
    """The table as intensities or transformed values, if that is stated or its values show it."""
    if not table.kind.is_relative or stated == "shares":
        return table
    if not stated and not (table.unit == "other" and is_general(table)):
        return table
    table = as_kind(table, stated)
    return table if table.kind.is_relative else without_metadata(table, roles)


def _among_others(finish: Callable[[Table], Table], table: Table) -> Table:
    """One of several files, finished. A failed sample's profile gets no call, and doesn't stop the rest."""
    try:
        table = finish(table)
    except LacksRank as error:
        if len(table.samples) > 1:
            raise
        table = replace(table.select(np.arange(0)), rank=None, format="", notes=(str(error),))
    return replace(table, is_final=True)


def _merged(sources: Sequence[Any], request: Request) -> Table:
    """A list that holds objects, as a list of files would be read."""

    def read(source: Any, name: str) -> Table:
        if isinstance(source, pd.DataFrame):
            return audit(replace(objects.read(source, request, None, None), source=name), request)
        return (
            replace(source, is_final=False)
            if isinstance(source, Table)
            else read_paths([Path(source)], request)
        )

    tables = [read(source, f"table {n}") for n, source in enumerate(sources, 1)]
    if len(tables) == 1:
        return tables[0]
    return merge(map(request.before_merge, tables), f"the {len(tables)} tables", request.same_ids)


def _stated(kinds: Collection[str]) -> Values | None:
    if len(kinds) > 1:
        raise InputError(f"One table holds one kind of values, but --values has {some(kinds)}. Give one.")
    return next(map(checked_kind, kinds), None)


def _at_no_rank(table: Table, rank: str | None) -> Table:
    if rank:
        raise InputError(
            f"--rank adds up abundances, but the values of {table.source} are {table.kind.name}. Leave it out, or if"
            " they are counts or relative abundances, add --values shares."
        )
    return table


def _with_values(table: Table) -> Table:
    if not table.features or not table.present().any():
        raise InputError(f"{table.source} holds no values.")
    return table


def _with_choices(roles: Roles, options: Reading, taxa: Collection[str]) -> Roles:
    """Add the user's word on names. What a taxonomy lists is a taxon."""
    aside, kept = options["set_aside"] or (), options["keep_feature"] or ()
    if both := sorted(set(kept) & {*aside, *(() if roles.each_alone else roles.aside)}):
        raise InputError(f"{some(both)} can't be both a feature and metadata. Take it out of --keep-feature.")
    known = roles.kept.union(taxa).difference(aside)
    return replace(roles, aside=(*roles.aside, *aside), kept=known.union(kept))


def _with_kept(table: Table, options: Reading) -> Table:
    kept = [name for name in options["keep_feature"] or () if name in table.features]
    return replace(table, kept=(*table.kept, *kept))


def _check_names(table: Table, options: Reading) -> None:
    """Refuse a name that the table lacks, since a slip of typing would otherwise leave a leak in place."""
    aside, kept = options["set_aside"] or (), options["keep_feature"] or ()
    if absent := [name for name in aside if not (table.sheet and has_column(table.sheet, name))]:
        raise InputError(
            f"{table.source} has no row or column {some(absent)} for --set-aside. Check the name."
        )
    if absent := [name for name in kept if name not in table.kept]:
        raise InputError(
            f"{table.source} has no abundances called {some(absent)} for --keep-feature. Check the name."
        )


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
