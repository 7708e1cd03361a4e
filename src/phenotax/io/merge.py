"""One table from many files, where a taxon that a file doesn't list is zero."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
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
from phenotax.io.stacking import Stack, stack
from phenotax.options import Values
from phenotax.taxa.ranks import ALL, RANKS

DENSE_CELLS = 5_000_000
MAX_ALIKE = 5
_PARTICULARS = re.compile(r"'.*'(?: and [\d,]+ more)?|\d[\d.,]*")


def merge(tables: Iterable[Table], source: str, same_ids: bool = False) -> Table:
    """Stack the samples of these tables, at one rank and with one feature for each taxon.

    A table that lists every rank must have the rank ALL. With `same_ids`, OTUs' IDs are taken on trust.
    Tables that were read for a model are only stacked, so that none can change another's samples.
    """
    stacked = stack(tables, source)
    samples, kind = _sample_names(stacked), _common_kind(stacked)
    is_final = all(part.is_final for part in stacked.parts)
    notes: tuple[str, ...] = ()
    if len(stacked.parts) > 1 and kind == "shares" and not is_final:
        stacked, notes = at_common_rank(stacked, source, same_ids)
    parts = stacked.parts
    notes = (*_notes(parts), *notes)
    formats = list(dict.fromkeys(part.format for part in parts if part.format))
    if len(formats) > 1:
        notes += (
            f"The files differ in format or database ({some(formats)}), which a model can mistake for biology.",
        )
    if len({part.is_assay for part in parts if part.format}) > 1:
        raise InputError(
            f"Some of {source} hold only the panel's taxa, and others whole profiles. Give them apart."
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
        kept=tuple(dict.fromkeys(name for part in parts for name in part.kept)),
        placed=_placed(parts, samples),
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


def _notes(parts: list[Table]) -> Iterator[str]:
    """Each note once. Of the many that differ only in their names and figures, one file's speaks for the rest."""
    alike: dict[str, dict[str, str]] = {}
    for part in parts:
        for note in map(str, part.notes):
            alike.setdefault(_PARTICULARS.sub("", note.replace(part.source, "")), {}).setdefault(
                note, part.source
            )
    for sources in alike.values():
        if len(sources) <= MAX_ALIKE:
            yield from sources
        else:
            note, source = next(iter(sources.items()))
            yield f"{note} That is for {source}, and other files have notes like it."


def _placed(parts: list[Table], samples: tuple[str, ...]) -> dict[str, float]:
    if not any(part.placed for part in parts):
        return {}
    return dict(zip(samples, np.concatenate([part.placed_shares() for part in parts]).tolist(), strict=True))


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


def _sample_names(stacked: Stack) -> tuple[str, ...]:
    parts = stacked.parts
    names = [sample for part in parts for sample in part.samples]
    if len(names) == len(parts) > 1:
        # A name that every file shares is no sample's: the file's name is, or else its folder's.
        for rename in (sample_name, lambda source: Path(source).absolute().parent.name):
            if len(set(names)) == 1 and len(set(renamed := [rename(part.source) for part in parts])) > 1:
                names = renamed
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        owners = [k for k, part in enumerate(parts) for _ in part.samples]
        holders = [k for k, name in zip(owners, names, strict=True) if name == repeated[0]]
        files, remedy = [parts[k].source for k in holders], "Give each sample once."
        if len(repeated) > 1 and 2 * len(repeated) > min(len(parts[k].samples) for k in holders):
            taxa_first = sorted(
                holders, key=lambda k: not parts[k].kind.is_relative or not any(stacked.table(k).lineages)
            )
            remedy += f" {two_kinds(*(parts[k].source for k in taxa_first[:2]))}"
        raise InputError(f"There are duplicate sample IDs: {repeated[0]!r} is in {some(files)}. {remedy}")
    return tuple(names)


def two_kinds(first: str, second: str) -> str:
    """Advice for two tables of the same samples."""
    if not Path(second).exists():  # It was an object.
        return "If these are two kinds of data on the same samples, give the second as also={'metabolites': table}."
    also = f"{sample_name(second).replace('=', '-')}={second}"
    return (
        "If these are two kinds of data on the same samples, run: "
        f"{shlex.join(['phenotax', 'train', first, '--also', also])}, with your other options."
    )


def _files(parts: list[Table]) -> tuple[str, ...]:
    """Each sample's file. A file for each sample says nothing about batches, so that gives none."""
    if len(parts) == 1:
        return parts[0].files
    if 2 * sum(len(part.samples) > 1 for part in parts) < len(parts):
        return ()
    names = distinct_names([part.source for part in parts])
    return tuple(name for name, part in zip(names, parts, strict=True) for _ in part.samples)


def _sheet(parts: list[Table], samples: tuple[str, ...], source: str) -> Metadata | None:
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
    return Metadata(
        pd.concat([sheet.cells for sheet in sheets], ignore_index=True).fillna(""),
        source,
        frozenset().union(*(sheet.categorical for sheet in sheets)),
        frozenset().union(*(sheet.numeric for sheet in sheets)),
        {name: scheme for sheet in sheets for name, scheme in sheet.schemes.items()},
    )
