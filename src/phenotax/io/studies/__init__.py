"""One cohort from several studies' own tables and sheets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.cohort import FILE, Cohort, join
from phenotax.data.metadata import Metadata, align, heading_key, upright
from phenotax.data.relabelling import relabel
from phenotax.data.table import TAXA, Table, Tables
from phenotax.errors import counted
from phenotax.files import distinct_names
from phenotax.io.merge import merge
from phenotax.io.studies.classes import check_classes, check_numbers
from phenotax.io.studies.columns import check_covariates, spelled_out
from phenotax.io.studies.listing import Listing, list_samples, named, with_label
from phenotax.io.studies.sharing import each_sample_once
from phenotax.notices.notice import Notice
from phenotax.options import Labelling, pick

# A column with one of these headings declares its samples' study, unless --study names another.
STUDY_HEADINGS = ("study", "study name")


class Studies(NamedTuple):
    """Several studies as one table and one sheet, after any --relabel.

    Attributes:
        label, study: The headings of those two columns.
        rows: The sheet's rows, by sample.
        sheets: Each study's own.
        repeats: The copies of samples that several studies share.
    """

    table: Table
    sheet: Metadata
    label: str
    study: str
    rows: pd.DataFrame
    sheets: Mapping[str, Metadata]
    notes: tuple[Notice, ...]
    repeats: tuple[Notice, ...]


def join_studies(
    tables: Sequence[Table], given: Sequence[Metadata], label: str, options: Mapping[str, Any]
) -> Cohort:
    """A cohort to train on. A sheet is a study, unless a column says otherwise."""
    studies = stack_studies(tables, given, label, options)
    if options.get("task") != "classification":
        check_numbers(studies.rows[studies.label], studies.rows[FILE], studies.sheets)
    gaps = check_covariates(studies.rows, options.get("covariate") or ())
    cohort = join(
        Tables({TAXA: studies.table}),
        studies.sheet,
        studies.label,
        pick({**options, "relabel": None}, Labelling),
    )
    notes = (*studies.notes, *gaps)
    findings = check_classes(cohort, studies.rows, studies.sheets, options)
    return replace(
        cohort,
        notices=(*notes, *studies.repeats, *cohort.notices, *findings),
        study_column=studies.study if len(studies.sheets) > 1 else None,
    )


def stack_studies(
    tables: Sequence[Table], given: Sequence[Metadata], label: str, options: Mapping[str, Any]
) -> Studies:
    """Join each sheet to its own samples, and merge them all."""
    samples = [sample for table in tables for sample in table.samples]
    sheets = named([upright(sheet, samples) for sheet in given])
    label, sheets, unlabelled = with_label(sheets, label)
    sheets, changes = relabel(sheets, label, options.get("relabel") or ())
    listings, extras = list_samples(tables, sheets, unlabelled, label)
    ids, renames = _distinct_ids(tables, listings)
    merged = _merged(tables, ids, options)
    study, rows = _stacked(listings, ids, options)
    for extra in extras:
        own, _ = align(extra, list(rows.index.unique()))
        rows = rows.join(
            own[[name for name in own if heading_key(name) not in map(heading_key, rows.columns)]]
        )
    written = {new: old for own in ids for old, new in own.items()}
    merged, rows, repeats, sharing = each_sample_once(merged, rows, written, label, study)
    rows, respelled = spelled_out(rows, (label, study))
    sheet = _as_sheet(rows, [*sheets.values(), *extras])
    sheets = {name: one for name, one in sheets.items() if name in set(rows[FILE])}
    notes: tuple[Notice, ...] = (
        *(note for listing in listings for note in listing.notes),
        *changes,
        *renames,
        *sharing,
        *respelled,
    )
    return Studies(merged, sheet, label, study, rows, sheets, notes, repeats)


def _distinct_ids(
    tables: Sequence[Table], listings: Sequence[Listing]
) -> tuple[list[dict[str, str]], tuple[Notice, ...]]:
    """Each table's IDs and their new ones. Tables that have an ID in common get their study's name in front."""
    uses = Counter(sample for table in tables for sample in table.samples)
    study_of = {listing.table: listing.study for listing in listings}
    ids = []
    for number, table in enumerate(tables):
        start = f"{study_of[number]}:" if any(uses[sample] > 1 for sample in table.samples) else ""
        ids.append({sample: start + sample for sample in table.samples})
    if not (reused := sorted(sample for sample, count in uses.items() if count > 1)):
        return ids, ()
    example = next(own[reused[0]] for own in ids if reused[0] in own)
    files = distinct_names([table.source for table in tables])
    pairs = "; ".join(
        f"{files[n]} to {study_of[n]!r}" for n, own in enumerate(ids) if own.keys() - own.values()
    )
    return ids, (Notice("ids-reused", count=len(reused), pairs=pairs, example=example),)


def _merged(tables: Sequence[Table], ids: Sequence[Mapping[str, str]], options: Mapping[str, Any]) -> Table:
    renamed = []
    for table, new in zip(tables, ids, strict=True):
        sheet = table.sheet
        if sheet:
            sheet = replace(sheet, cells=sheet.cells.assign(sample_id=sheet.cells["sample_id"].map(new)))
        renamed.append(replace(table.renamed(new), sheet=sheet))
    source = f"{tables[0].source} and {counted(len(tables) - 1, 'other')}"
    merged = merge(renamed, source, bool(options.get("same_ids"))) if tables[1:] else tables[0]
    kept = options.get("keep_feature") or ()
    return replace(merged, id_heading="", kept=tuple(name for name in kept if name in merged.features))


def _stacked(
    listings: Sequence[Listing], ids: Sequence[Mapping[str, str]], options: Mapping[str, Any]
) -> tuple[str, pd.DataFrame]:
    """The column of studies, and every sheet's rows. Headings that differ only in spelling become one column."""
    option, ignored = options.get("study"), set(map(heading_key, options.get("ignore") or ()))
    usual = [heading for heading in STUDY_HEADINGS if heading not in ignored] or [FILE]
    wanted = [heading_key(option)] if option and option != "none" else usual
    headings: dict[str, str] = {}
    frames = []
    for listing in listings:
        frame = listing.frame.rename(index=ids[listing.table]).assign(**{FILE: listing.study})
        declared = next((name for key in wanted for name in frame if heading_key(name) == key), None)
        keys = {name: wanted[0] if name == declared else heading_key(name) for name in frame}
        frame.columns = [headings.setdefault(key, name) for name, key in keys.items()]
        frames.append(frame.loc[:, ~frame.columns.duplicated()])
    study = headings.get(wanted[0], FILE)
    rows = pd.concat(frames)
    return study, rows.assign(**{study: np.where(rows[study].isna(), rows[FILE], rows[study])})


def _as_sheet(rows: pd.DataFrame, sheets: Sequence[Metadata]) -> Metadata:
    """The stacked rows as one sheet. Each sheet's own words for a missing value are already blank."""
    cells = rows.drop(columns="sample_id", errors="ignore").fillna("").rename_axis("sample_id").reset_index()

    def declared(names: set[str]) -> frozenset[str]:
        return frozenset(name for name in cells if heading_key(name) in set(map(heading_key, names)))

    return Metadata(
        cells.astype(object),
        f"the {len(sheets)} sheets",
        declared({name for sheet in sheets for name in sheet.categorical}),
        declared({name for sheet in sheets for name in sheet.numeric}),
        dict.fromkeys(cells, "blank"),
    )
