"""From whatever the user has to a table at one rank."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path, PurePath
from typing import Any, Unpack

import numpy as np
import pandas as pd

from phenotax.data.metadata import has_column
from phenotax.data.summing import LacksRank, at_rank, classified_reads, no_taxa
from phenotax.data.table import Table, Unit
from phenotax.errors import InputError, counted, some
from phenotax.io.audit.aside import set_aside
from phenotax.io.audit.host import microbes
from phenotax.io.audit.non_features import named
from phenotax.io.audit.values import with_kind
from phenotax.io.contents import Contents, blaming, opened
from phenotax.io.merge import merge, named_apart
from phenotax.io.objects import part_of
from phenotax.io.paths import tables_in, tables_in_archive
from phenotax.io.request import Request, Roles
from phenotax.io.sheets import read_taxonomy
from phenotax.io.stored import table_in, table_of
from phenotax.io.taxonomies import with_taxonomy
from phenotax.notices.notice import Notice
from phenotax.options import Reading, Values, check_options, checked_kind
from phenotax.taxa.ranks import ALL, SPECIES, cut

Step = Callable[[Table], Table]


def read_table(
    source: Any,
    *,
    samples: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    sample_hint: Collection[str] = (),
    feature_hint: Collection[str] = (),
    ignore: Sequence[Any] = (),
    roles: Roles | None = None,
    each: Step | None = None,
    **options: Unpack[Reading],
) -> Table:
    """Read abundances in any supported format, recognised by content.

    Args:
        source: A file, a folder, a list of them, a DataFrame, a dense or sparse matrix, a biom.Table, an
            AnnData or a Table.
        samples: The IDs of a matrix's samples.
        features: The names of a matrix's features.
        sample_hint: Text that includes the sample IDs, which settles the layout.
        feature_hint: Names that the features are expected to have, likewise.
        ignore: Files in a folder that aren't profiles, such as the metadata.
        roles: What the label or a model says of the names in the table.
        each: A last step in place of choosing a rank. Each file then has it as if no other had been given.

    Returns:
        The table without unclassified rows. A sample with no reads stays, as a row of zeros.
    """
    options = check_options(options, Reading)
    taxonomy = {} if options["taxonomy"] is None else read_taxonomy(options["taxonomy"])
    roles, stated = _with_choices(roles or Roles(), options), _stated(options["values"] or ())
    request = Request(
        options["profiler"], options["samples_in"], sample_hint, feature_hint, roles, stated, taxonomy
    )

    def finish(table: Table) -> Table:
        if not table.features or not table.samples:
            return table
        # What one file shows to be metadata is so in all, or it would tell the files apart.
        known = replace(roles, aside=(*roles.aside, *table.aside))
        table = set_aside(table, named(table.features, known), "asked")
        vouched = [name for name in options["keep_feature"] or () if name in table.features]
        table = replace(table, kept=(*table.kept, *vouched))
        table = with_taxonomy(table, taxonomy) if taxonomy and table.rank != ALL else table
        table = with_kind(table, request) if stated and stated != table.kind.name else table
        if table.kind.is_relative:
            table = microbes(table, options["keep_host"] or table.host == "kept", feature_hint)
            table = replace(table, unit=_unit(table))
        rank = options["rank"] or (source.rank if isinstance(source, Table) else None)
        return table if not table.features else each(table) if each else ranked(table, rank)

    skipped: list[PurePath] = []
    others = _paths([options["taxonomy"], *ignore])
    found, name = _tables(source, request, others, skipped, (samples, features))
    if isinstance(found, Table):
        with blaming(found.source):
            table = finish(found)
    elif each:
        table = _each_alone(named_apart(found), finish, name)
    else:
        table = finish(merge(named_apart(found), name, options["same_ids"]))
    if skipped:
        table = table.noting(Notice("files-skipped", files=sorted(path.name for path in skipped)))
    _check_names(table, options)
    is_file = isinstance(source, Contents) or _paths(source if isinstance(source, list | tuple) else [source])
    if not table.features or not table.samples or (is_file and not table.present().any()):
        raise no_taxa(table, "holds no taxa or values: it is empty, or has no classified reads")
    return replace(table, is_final=bool(each))


def _tables(
    source: Any,
    request: Request,
    others: list[Path],
    skipped: list[PurePath],
    names: tuple[Any, Any] = (None, None),
) -> tuple[Table | Iterable[Table], str]:
    """A source's audited table, or those of its many files with a name for them all."""
    given = list(source) if isinstance(source, list | tuple) else [source]
    if not given:
        raise InputError("No table was given.")
    paths, first = _paths(given), given[0]
    if len(paths) == len(given) and (paths[1:] or paths[0].is_dir()):
        name = f"{paths[0]} and {counted(len(paths) - 1, 'other')}" if paths[1:] else str(paths[0])
        return tables_in(paths, request, others, skipped), name
    if given[1:] and all(isinstance(one, pd.DataFrame | str | os.PathLike | Table) for one in given):
        found = [_tables(one, request, others, skipped)[0] for one in given]
        for n, one in enumerate(given):
            if isinstance(one, pd.DataFrame) and isinstance(table := found[n], Table):
                found[n] = replace(table, source=f"table {n + 1}")
        tables = chain.from_iterable([x] if isinstance(x, Table) else x for x in found)
        return tables, f"the {len(given)} tables"
    if isinstance(first, Table):
        return replace(first, is_final=False), ""
    if isinstance(first, str | os.PathLike | Contents) and not given[1:]:
        if (file := opened(first)).archive:
            return tables_in_archive(file.archive, request, skipped), file.source
        return table_in(file, request), ""
    part = part_of(first if isinstance(first, pd.DataFrame) else source, request.samples_in, *names)
    return table_of(part, request), ""


def _each_alone(tables: Iterable[Table], finish: Step, source: str) -> Table:
    """The finished tables, stacked. A failed sample's profile is left with no features, and stops no other."""
    failures: list[LacksRank] = []

    def finished() -> Iterator[Table]:
        for _, run in groupby(tables, _likeness):
            table = first = next(run)
            if first.only_taxa:
                table = merge((replace(one, is_final=True) for one in chain([first], run)), first.source)
            try:
                table = finish(table)
            except LacksRank as error:
                if len(first.samples) > 1:
                    raise
                failures.append(error)
                table = replace(
                    table.select(np.arange(0)), notes=(Notice("lacks-rank", samples=table.samples),)
                )
            yield replace(table, is_final=True)

    if not (merged := merge(finished(), source)).features and failures:
        raise failures[0]
    return merged


def _likeness(table: Table) -> object:
    """Equal for profiles that give the same whether they are finished together or alone, which is far slower."""
    listed = set(table.lineages)
    parents = {lineage[:-1] for lineage in listed} - listed if table.rank == ALL else ()
    # Another file's row for a clade would hide that this one must sum it from below.
    if not table.only_taxa or any(any(x) and cut(x, len(x)) not in listed for x in parents):
        return object()
    return table.format, table.unit, table.rank, min(max(map(len, listed), default=0), SPECIES + 1)


def ranked(table: Table, rank: str | None) -> Table:
    """The table at a rank. Shares and amounts of taxa add up, and logarithms don't."""
    can_be_summed = table.kind.is_relative or (table.kind.takes_logarithm and any(table.lineages))
    if rank and rank != table.rank and not can_be_summed:
        raise InputError(
            f"--rank adds up abundances, but the values of {table.source} are {table.kind.name}. Leave it out, or if"
            " they are counts or relative abundances, add --values shares."
        )
    return at_rank(table, "domain" if rank == "kingdom" else rank)


def _stated(kinds: Collection[str]) -> Values | None:
    if len(kinds) > 1:
        raise InputError(f"One table holds one kind of values, but --values has {some(kinds)}. Give one.")
    return next(map(checked_kind, kinds), None)


def _with_choices(roles: Roles, options: Reading) -> Roles:
    """Add the user's word on names, which overrules a model's."""
    aside, kept = options["set_aside"] or (), options["keep_feature"] or ()
    if both := sorted(set(kept) & {*aside, roles.label}):
        raise InputError(f"{some(both)} can't be both a feature and metadata. Take it out of --keep-feature.")
    return replace(roles, aside=(*roles.aside, *aside), kept=roles.kept.difference(aside).union(kept))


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
    return [Path(source) for source in sources if isinstance(source, str | os.PathLike)]


def _unit(table: Table) -> Unit:
    """What the values seem to measure. Filtered proportions sum to less than their whole."""
    # HUMAnN's values are per kilobase, however small or whole they are.
    if table.unit != "other" or not table.features or table.tool.startswith("HUMAnN"):
        return table.unit
    data = table.values if isinstance(table.values, np.ndarray) else table.values.data
    data = data.T if data.flags.f_contiguous else data
    if all((block == block.round()).all() for block in np.array_split(data, 1 + data.size // (1 << 20))):
        return "counts"
    largest = classified_reads(table).max()
    return "fraction" if largest <= 1.02 else "percent" if largest <= 102 else "other"
