"""One table from many files, where a taxon that a file doesn't list is zero."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from phenotax.data.sheet import Sheet
from phenotax.data.table import Table, dense
from phenotax.errors import InputError, some
from phenotax.files import distinct_names
from phenotax.io.reconciling import at_common_rank, one_feature_a_taxon
from phenotax.io.request import sample_name
from phenotax.io.stacking import stack
from phenotax.taxa.ranks import ALL, RANKS

DENSE_CELLS = 5_000_000


def merge(tables: Iterable[Table], source: str, same_ids: bool = False) -> Table:
    """Stack the samples of these tables, at one rank and with one feature for each taxon.

    A table that lists every rank must have the rank ALL. With `same_ids`, OTUs' IDs are taken on trust.
    """
    stacked = stack(tables, source)
    samples = _sample_names(stacked.parts)
    notes: tuple[str, ...] = ()
    if len(stacked.parts) > 1:
        stacked, notes = at_common_rank(stacked, source, same_ids)
    parts = stacked.parts
    notes = (*dict.fromkeys(note for part in parts for note in part.notes), *notes)
    formats = list(dict.fromkeys(part.format for part in parts if part.format))
    if len(formats) > 1:
        notes += (
            f"The files differ in format or database ({some(formats)}), which a model can mistake for biology.",
        )
    units = {part.unit for part in parts if part.format}
    merged = Table(
        stacked.values,
        samples,
        stacked.features,
        stacked.lineages,
        unit=units.pop() if len(units) == 1 else "other",
        rank=max((part.rank for part in parts if part.rank), key=(*RANKS, ALL).index, default=None),
        source=source,
        format=", ".join(formats),
        notes=notes,
        host=next((part.host for part in parts if part.host != "as found"), "as found"),
        sheet=_sheet(parts, samples, source),
        files=_files(parts),
        aside=tuple(dict.fromkeys(name for part in parts for name in part.aside)),
    )
    merged = one_feature_a_taxon(stacked, merged)
    cells = len(samples) * len(merged.features)
    if not stacked.was_sparse and (cells <= DENSE_CELLS or stacked.values.nnz > cells / 3):
        return replace(merged, values=dense(merged.values))
    return merged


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
    names = distinct_names([part.source for part in parts])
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
        frozenset().union(*(sheet.numeric for sheet in sheets)),
        {name: scheme for sheet in sheets for name, scheme in sheet.schemes.items()},
    )
