"""Writing tables that spreadsheets open safely and phenotax reads back unchanged."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.matrices import dense
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.files import StrPath, atomic
from phenotax.io.request import full_name
from phenotax.io.text.grid import FORMULA
from phenotax.taxa.ranks import LETTERS
from phenotax.version import __version__

_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_frame(frame: pd.DataFrame, path: StrPath) -> None:
    """Write a frame as a workbook or as text, by the name's ending."""
    (_write_workbook if Path(path).suffix.lower() == ".xlsx" else write_tsv)(frame, path)


def write_tsv(frame: pd.DataFrame, target: StrPath | IO[str]) -> None:
    """Write a frame without its index, to a path (whole or not at all) or to a text stream. A .csv gets commas."""
    safe = frame.copy(deep=False)
    is_csv = isinstance(target, str | Path) and Path(target).suffix.lower() == ".csv"
    for j, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind) and any(map(_is_formula, frame.iloc[:, j].unique())):
            safe.isetitem(j, frame.iloc[:, j].astype(object).map(_as_text))
    with _stream(target) as stream:
        safe.to_csv(
            stream,
            sep="," if is_csv else "\t",
            index=False,
            header=[str(_as_text(name)) for name in frame],
            lineterminator="\n",
        )


def write_table(table: Table, target: StrPath) -> None:
    """Write a table in its own unit: as BIOM 2.1 or as TSV, by the name's ending."""
    if (ending := Path(target).suffix.lower()) == ".biom":
        return _write_biom(table, target)
    if ending not in (".tsv", ".txt", ""):
        raise InputError(f"Can't write {target}: its name must end in .tsv or .biom.")
    by_feature = table.values.T if isinstance(table.values, np.ndarray) else table.values.T.tocsr()
    step = 1 + 1_000_000 // len(table.samples)
    names = map(full_name, table.features, table.lineages)
    with _stream(target) as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow(["feature", *map(_as_text, table.samples)])
        for start in range(0, len(table.features), step):
            block = dense(by_feature[start : start + step])
            if block.max() < 2**53 and (block == block.round()).all():
                block = block.astype(np.int64)
            writer.writerows([_as_text(next(names)), *row] for row in block.tolist())


def _is_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(FORMULA.match(cell)) and not _PLAIN_NUMBER.fullmatch(cell)


def _as_text(cell: object) -> object:
    return f"'{cell}" if _is_formula(cell) else cell


@contextmanager
def _stream(target: StrPath | IO[str]) -> Iterator[IO[str]]:
    if hasattr(target, "write"):
        yield target  # type: ignore[misc]
        return
    with atomic(target) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield stream


def _write_workbook(frame: pd.DataFrame, path: StrPath) -> None:
    """Text is stored as text, so a spreadsheet makes no number of 007, no date of 1-2, and no formula of anything."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", value))
        # The format keeps it text when it is edited, too.
        text.data_type, text.number_format = "s", "@"
        return text if value else None

    book = Workbook(write_only=True)
    sheet = book.create_sheet("phenotax")
    sheet.freeze_panes = "B2"
    for place, name in enumerate(frame, 1):
        longest = max(len(text) for text in (name, *frame[name]) if isinstance(text, str))
        sheet.column_dimensions[get_column_letter(place)].width = np.clip(longest + 2, 12, 50)
    for row in (frame.columns, *frame.itertuples(index=False)):
        sheet.append([cell(value) for value in row])
    with atomic(path) as draft:
        book.save(draft)


def _write_biom(table: Table, path: StrPath) -> None:
    import biom
    import h5py

    depth = max(map(len, table.lineages))
    padded = (zip_longest(LETTERS[:depth], lineage, fillvalue="") for lineage in table.lineages)
    taxonomy = [{"taxonomy": [f"{letter}__{name}" for letter, name in ranks]} for ranks in padded]
    values = sparse.csr_matrix(table.values.T, dtype=np.float64)  # biom-format takes no sparse array.
    content = biom.Table(values, table.features, table.samples, taxonomy if depth else None, type="OTU table")
    with atomic(path) as draft, h5py.File(draft, "w") as file:
        content.to_hdf5(file, f"phenotax {__version__}")
