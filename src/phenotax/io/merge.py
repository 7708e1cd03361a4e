"""One table from many files, where a taxon that a file doesn't list is zero."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress, count, islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.sheet import Sheet
from phenotax.data.table import Table, dense, membership
from phenotax.errors import InputError, some
from phenotax.io import limits
from phenotax.io.request import sample_name
from phenotax.taxa.matching import related, renumbered
from phenotax.taxa.names import LOCAL_ID, parse_name
from phenotax.taxa.ranks import Lineage

DENSE_CELLS = 5_000_000


def merge(tables: Iterable[Table], source: str) -> Table:
    """Stack the samples of these tables. Only each one's non-zero values are held meanwhile."""
    places: dict[str, int] = defaultdict(count().__next__)
    lineages: list[Lineage] = []
    parts, data, columns, sizes = [], [], [], []
    stays_sparse = False
    for table in tables:
        found = np.fromiter(map(places.__getitem__, table.features), np.int32, len(table.features))
        lineages += [table.lineages[j] for j in np.flatnonzero(found >= len(lineages))]
        if table.features and LOCAL_ID.fullmatch(table.features[0]):
            _refuse_renumbered(table, [lineages[j] for j in found])
        rows, listed = table.values.nonzero()
        is_dense = isinstance(table.values, np.ndarray)
        stays_sparse |= not is_dense
        data.append(table.values[rows, listed] if is_dense else table.values.data)
        columns.append(found[listed])
        sizes.append(np.bincount(rows, minlength=len(table.samples)))
        parts.append(replace(table, values=np.empty((0, 0)), features=(), lineages=()))
        limits.check(source, "features", len(places))
    samples = _sample_names(parts)
    starts = np.concatenate([[0], *sizes]).cumsum()
    limits.check(source, "values", starts[-1])
    shape = (len(samples), len(places))
    values = sparse.csr_array(
        (np.concatenate(data), np.concatenate(columns), starts.astype(np.int32)), shape=shape
    )
    values.sort_indices()
    formats = list(dict.fromkeys(part.format for part in parts if part.format))
    units = {part.unit for part in parts if part.format}
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    if len(formats) > 1:
        notes += (
            f"The files differ in format or database ({some(formats)}), which a model can mistake for biology.",
        )
    unit = units.pop() if len(units) == 1 else "other"
    rank = next((part.rank for part in parts if part.rank), None)
    merged = Table(values, samples, tuple(places), tuple(lineages), unit, rank, source, ", ".join(formats))
    host = next((part.host for part in parts if part.host != "as found"), parts[0].host)
    merged = replace(
        merged, notes=notes, host=host, sheet=_sheet(parts, samples, source), files=_files(parts)
    )
    merged = _one_feature_a_taxid(merged)
    cells = shape[0] * shape[1]
    if not stays_sparse and (cells <= DENSE_CELLS or values.nnz > cells / 3):
        return replace(merged, values=dense(merged.values))
    return merged


def _refuse_renumbered(table: Table, earlier: list[Lineage]) -> None:
    if clashes := list(compress(table.features, map(renumbered, table.features, table.lineages, earlier))):
        raise InputError(
            f"{table.source} gives {some(clashes)} another taxon than an earlier file does, so the files were "
            "numbered separately. Convert each with --rank genus first, or make one table from all the reads."
        )


def _sample_names(parts: list[Table]) -> tuple[str, ...]:
    names = [sample for part in parts for sample in part.samples]
    if len(names) == len(parts) > 1:
        # A name that every file shares is no sample's: the file's name is, or else its folder's.
        for rename in (sample_name, lambda source: Path(source).absolute().parent.name):
            if len(set(names)) == 1 and len(set(renamed := [rename(part.source) for part in parts])) > 1:
                names = renamed
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        owners = [part.source for part in parts for _ in part.samples]
        files = [owner for owner, name in zip(owners, names, strict=True) if name == repeated[0]]
        raise InputError(
            f"There are duplicate sample IDs: {repeated[0]!r} is in {some(files)}. Give each sample once."
        )
    return tuple(names)


def _files(parts: list[Table]) -> tuple[str, ...]:
    """Each sample's file. A file for each sample says nothing about batches, so that gives none."""
    if len(parts) == 1:
        return parts[0].files
    if 2 * sum(len(part.samples) > 1 for part in parts) < len(parts):
        return ()
    paths = [Path(part.source).absolute().parts for part in parts]
    # Files of one name are told apart by as few of their folders as it takes.
    kept = next(n for n in count(1) if len({path[-n:] for path in paths}) == len(set(paths)))
    names = ["/".join(path[-kept:]) for path in paths]
    return tuple(name for name, part in zip(names, parts, strict=True) for _ in part.samples)


def _sheet(parts: list[Table], samples: tuple[str, ...], source: str) -> Sheet | None:
    """What the files say of their own samples, stacked."""
    sheets = []
    names = iter(samples)
    for part in parts:
        renamed = dict(zip(part.samples, islice(names, len(part.samples)), strict=True))
        if part.sheet:
            cells = part.sheet.cells[part.sheet.cells["sample_id"].isin(renamed)]
            sheets.append(replace(part.sheet, cells=cells.assign(sample_id=cells["sample_id"].map(renamed))))
    if not sheets:
        return None
    return Sheet(
        pd.concat([sheet.cells for sheet in sheets], ignore_index=True).fillna(""),
        source,
        frozenset().union(*(sheet.categorical for sheet in sheets)),
        frozenset().union(*(sheet.literal for sheet in sheets)),
    )


def _one_feature_a_taxid(table: Table) -> Table:
    """Pool the names that one taxid has in different releases of a database."""
    first: dict[str, int] = {}
    target = np.arange(len(table.features))
    for j, feature in enumerate(table.features):
        if feature.endswith("]") and (taxid := parse_name(feature).taxid):
            i = first.setdefault(taxid, j)
            if i != j and related(table.lineages[i], table.lineages[j]):
                target[j] = i
    kept, groups = np.unique(target, return_inverse=True)
    if len(kept) == len(target):
        return table
    pooled = table.values @ membership(np.arange(len(target)), groups, (len(target), len(kept)))
    return replace(table.select(kept), values=pooled)
