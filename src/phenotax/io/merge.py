"""One table from many files, where a taxon that a file doesn't list is zero."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from phenotax.data.matrices import dense
from phenotax.data.metadata import Metadata
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.files import distinct_names
from phenotax.io.reconciling import at_common_rank, one_feature_a_taxon
from phenotax.io.request import sample_name
from phenotax.io.stacking import DENSE_CELLS, Stack, stack
from phenotax.notices.notice import Notice
from phenotax.options import Values
from phenotax.taxa.ranks import ALL, RANKS

# Of the many notes of one kind that a folder's files give, a few speak for the rest.
MAX_ALIKE = 3


def merge(tables: Iterable[Table], source: str, same_ids: bool = False) -> Table:
    """Stack the samples of these tables, at one rank and with one feature for each taxon.

    A table that lists every rank must have the rank ALL. With `same_ids`, OTUs' IDs are taken on trust.
    Tables that are final are only stacked, so that none can change another's samples.
    """
    stacked = stack(tables, source)
    kind, is_final = _common_kind(stacked), all(part.is_final for part in stacked.parts)
    samples = _samples(stacked)
    notes: tuple[Notice, ...] = ()
    if len(stacked.parts) > 1 and kind == "shares" and not is_final:
        stacked, notes = at_common_rank(stacked, source, same_ids)
    parts = stacked.parts
    filled = [part for part, columns in zip(parts, stacked.columns, strict=True) if len(columns)] or parts
    formats, units = (list(dict.fromkeys(x)) for x in zip(*((x.format, x.unit) for x in filled), strict=True))
    if len({part.is_assay for part in filled}) > 1:
        raise InputError(
            f"Some of {source} hold only the panel's taxa, and others whole profiles. Give them apart."
        )
    merged = Table(
        stacked.values,
        samples,
        stacked.features,
        stacked.lineages,
        unit=units[0] if len(units) == 1 else "other",
        rank=max((part.rank for part in filled if part.rank), key=(*RANKS, ALL).index, default=None),
        source=source,
        format=", ".join(formats),
        tool=filled[0].tool if len(formats) == 1 else "",
        database=filled[0].database if len(formats) == 1 else "",
        notes=(*_notes(parts), *notes, *[Notice("formats-differ", formats=formats)] * (len(formats) > 1)),
        host=next((part.host for part in parts if part.host != "as found"), "as found"),
        sheet=_sheet(parts, source),
        files=_files(parts),
        only_taxa=all(part.only_taxa for part in filled),
        aside=tuple(dict.fromkeys(name for part in parts for name in part.aside)),
        kept=tuple(dict.fromkeys(name for part in parts for name in part.kept)),
        placed={sample: share for part in parts for sample, share in part.placed.items()},
        to_species={sample: share for part in parts for sample, share in part.to_species.items()},
        is_final=is_final,
        is_assay=any(part.is_assay for part in parts),
    )
    if kind != "shares":
        return replace(merged, values=_with_gaps(stacked), unit=kind)
    merged = merged if is_final else one_feature_a_taxon(stacked, merged)
    cells = len(samples) * len(merged.features)
    if not stacked.was_sparse and (cells <= DENSE_CELLS or stacked.values.nnz > cells / 3):
        return replace(merged, values=dense(merged.values))
    return merged


def named_apart(tables: Iterable[Table]) -> Iterator[Table]:
    """A name that the first files all give their one sample is no sample's: the file's is, or else its folder's."""
    tables = iter(tables)
    first = list(islice(tables, 3))
    shared = first[0].samples if first[1:] and len({table.samples for table in first}) == 1 else ()
    renames = (sample_name, lambda source: Path(source).absolute().parent.name) if len(shared) == 1 else ()
    rename = next((x for x in renames if len({x(table.source) for table in first}) > 1), None)
    for table in chain(first, tables):
        yield (
            table.renamed({shared[0]: rename(table.source)}) if rename and table.samples == shared else table
        )


def _notes(parts: list[Table]) -> Iterator[Notice]:
    alike: dict[str, dict[Notice, None]] = defaultdict(dict)
    for note in (note for part in parts for note in part.notes):
        if len(alike[note.key]) < MAX_ALIKE:
            alike[note.key][note] = None
    return chain.from_iterable(alike.values())


def _common_kind(stacked: Stack) -> Values:
    """A file of intensities shows its kind only by its gaps, so one such file speaks for the others."""
    kinds = {part.kind.name: part.source for part in stacked.parts}
    if "transformed" in kinds and len(kinds) > 1:
        other = next(source for kind, source in kinds.items() if kind != "transformed")
        raise InputError(
            f"{kinds['transformed']} holds transformed values, and {other} seems not to, so they can't be merged. Give"
            " the untransformed values of both, or if both had the same transform, add --values transformed."
        )
    return next((kind for kind in kinds if kind != "shares"), "shares")


def _with_gaps(stacked: Stack) -> np.ndarray:
    """The values, where a feature that a file doesn't list was not measured."""
    values = np.full(stacked.values.shape, np.nan)
    for start, end, columns in zip(stacked.starts, stacked.starts[1:], stacked.columns, strict=False):
        values[start:end, columns] = dense(stacked.values[start:end][:, columns])
    return values


def _samples(stacked: Stack) -> tuple[str, ...]:
    names = tuple(sample for part in stacked.parts for sample in part.samples)
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        holders = [part for part in stacked.parts if repeated[0] in part.samples]
        remedy = "Give each sample once."
        if len(repeated) > 1 and 2 * len(repeated) > min(len(part.samples) for part in holders):
            remedy += " If they are two kinds of data, give the second with --also NAME=FILE (also=...)."
        files = some(part.source for part in holders)
        raise InputError(f"There are duplicate sample IDs: {repeated[0]!r} is in {files}. {remedy}")
    return names


def _files(parts: list[Table]) -> tuple[str, ...]:
    """Each sample's file. A file for each sample says nothing about batches, so that gives none."""
    if len(parts) == 1:
        return parts[0].files
    if 2 * sum(len(part.samples) > 1 for part in parts) < len(parts):
        return ()
    names = distinct_names([part.source for part in parts])
    return tuple(name for name, part in zip(names, parts, strict=True) for _ in part.samples)


def _sheet(parts: list[Table], source: str) -> Metadata | None:
    """What the files say of their own samples, stacked."""
    if not (sheets := [part.sheet for part in parts if part.sheet]):
        return None
    own = [x.sheet.cells[x.sheet.cells["sample_id"].isin(x.samples)] for x in parts if x.sheet]
    return Metadata(
        pd.concat(own, ignore_index=True).fillna(""),
        source,
        frozenset().union(*(sheet.categorical for sheet in sheets)),
        frozenset().union(*(sheet.numeric for sheet in sheets)),
        {name: scheme for sheet in sheets for name, scheme in sheet.schemes.items()},
    )
