"""Samples that several studies have in common, as two studies of one hospital may have their controls."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from phenotax.data.cohort import FILE
from phenotax.data.matrices import count_taxa
from phenotax.data.metadata import class_key
from phenotax.data.namesakes import same_people
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.notices.notice import Notice, left_out

# Two people can have the very same profile if it is as simple as this.
MIN_TAXA = 10
# A sheet with this share of its samples in another is a copy of it, and no study of its own.
COPY = 0.9


def each_sample_once(
    table: Table, rows: pd.DataFrame, written: Mapping[str, str], label: str, study: str
) -> tuple[Table, pd.DataFrame, tuple[Notice, ...], list[Notice]]:
    """The table and its rows with one copy of each shared sample, the copies that were left out, and notes.

    Shared samples are dealt to their studies in turn. Each study so keeps some of its controls, and no model is tested
    on a sample that it was trained on. Among copies of one sheet, the last is taken to correct the others.

    Args:
        rows: Each sheet's rows, by sample, with the sheet in the column FILE.
        written: Each sample's ID as its own table has it.
    """
    places = pd.Index(table.samples).get_indexer(rows.index)
    ids = np.array([written[sample] for sample in table.samples], object)
    sheets, labels = rows[FILE].to_numpy(), rows[label].to_numpy()
    specimens = pd.Series(_specimens(table, ids, places, sheets))
    shared = [own for own in specimens.groupby(specimens).indices.values() if len(set(sheets[own])) > 1]
    if not shared:
        return table, rows, (), []
    kept, originals = np.ones(len(rows), bool), _originals(specimens, sheets)
    for turn, own in enumerate(sorted(shared, key=lambda own: (str(labels[own[0]]), min(ids[places[own]])))):
        known = sorted((row for row in own if pd.notna(labels[row])), key=sheets.__getitem__) or list(own)
        if len({class_key(labels[row]) for row in known}) > 1:
            claims = " and ".join(
                f"{labels[row]!r} as {ids[places[row]]!r} of {sheets[row]}" for row in known
            )
            raise InputError(
                f"One sample is in several sheets with different labels: it is {claims}. If one sheet corrects the"
                " other, give only that one. If those are one class, join them with --relabel OLD=NEW."
            )
        kept[own] = False
        is_one_study = len({originals.get(sheet, sheet) for sheet in sheets[own]}) == 1
        kept[max(known) if is_one_study else known[turn % len(known)]] = True
    notes = [Notice("sheet-copy", copy=copy, sheet=one) for copy, one in originals.items()]
    rows = rows.replace(dict.fromkeys((FILE, study), originals))
    if shared := [own for own in shared if rows[FILE].iloc[own].nunique() > 1]:
        names = sorted(set(rows[FILE].iloc[np.concatenate(shared)]))
        notes.append(Notice("studies-share", studies=names, samples=[ids[places[own[0]]] for own in shared]))
    # What only the other sheet says of a sample is kept too.
    rows = rows.where(rows.notna(), rows.groupby(specimens.to_numpy()).transform("first").to_numpy())
    copies = np.setdiff1d(places[~kept], places[kept])
    steps = left_out("repeats", (table.samples[number] for number in copies))
    return table.take(np.setdiff1d(np.arange(len(table.samples)), copies)), rows[kept], steps, notes


def _originals(specimens: pd.Series, sheets: np.ndarray) -> dict[str, str]:
    """For each sheet that is a copy, the largest one that has its samples."""
    listed = sorted(specimens.groupby(sheets, sort=False).agg(set).items(), key=lambda pair: -len(pair[1]))
    originals: dict[str, str] = {}
    for (name, own), (copy, copied) in combinations(listed, 2):
        if len(own & copied) >= COPY * len(copied):
            originals.setdefault(copy, originals.get(name, name))
    return originals


def _specimens(table: Table, ids: np.ndarray, places: np.ndarray, studies: np.ndarray) -> np.ndarray:
    """A code for each row, which is shared by copies of a profile, and by an ID whose profiles are one person's."""
    shares = table.relative_abundances()
    # One number that differs between any two profiles that differ.
    prints = (shares @ np.random.default_rng(0).random(shares.shape[1])).round(12)
    is_simple = count_taxa(shares) < MIN_TAXA
    codes = np.unique(np.where(is_simple, -1 - np.arange(len(prints)), prints), return_inverse=True)[1]
    for one, other in combinations((places[studies == study] for study in np.unique(studies)), 2):
        row_of = dict(zip(ids[other], other, strict=True))
        same = same_people(table, ids, np.setdiff1d(one, other), other)
        for row in (row for row in one if ids[row] in same):
            codes[codes == codes[row_of[ids[row]]]] = codes[row]
    return codes[places]
