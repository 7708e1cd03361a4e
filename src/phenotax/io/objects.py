"""Tables that are already in Python: DataFrames, arrays, sparse matrices, biom.Table and AnnData."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.cells import UNDETECTED, are_measurements
from phenotax.data.matrices import Matrix
from phenotax.data.numerals import NUMBER
from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io import long, plain
from phenotax.io.audit.aside import with_columns
from phenotax.io.audit.kinds import judge_names
from phenotax.io.audit.non_features import may_be_metadata
from phenotax.io.audit.pooling import pooled
from phenotax.io.audit.values import are_organisms, kind_of
from phenotax.io.containers.biom_samples import from_records
from phenotax.io.containers.parts import chosen_layer
from phenotax.io.layout import is_header
from phenotax.io.orientation import samples_are_rows
from phenotax.io.peaks import may_list_peaks
from phenotax.io.profilers.biom import lineages_of
from phenotax.io.request import Request, checked
from phenotax.io.sheets import as_text, frame_sheet, own_sheet
from phenotax.io.taxonomies import are_ranks, from_ranks
from phenotax.io.text.grid import to_grid
from phenotax.taxa.ranks import RANK_NAMES, Lineage

_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def read(
    source: Any, request: Request, samples: Sequence[str] | None, features: Sequence[str] | None
) -> Table:
    """Any object that holds a matrix. Samples are its rows unless its names or the request say otherwise."""
    if isinstance(source, pd.Series):
        source = source.to_frame().T
    if isinstance(source, pd.DataFrame):
        return _frame(source, request)
    if hasattr(source, "matrix_data"):
        names, lineages = source.ids("observation"), lineages_of(source.metadata(axis="observation"))
        values = _matrix(source.matrix_data.T)
        return checked(
            values,
            _texts(source.ids()),
            _texts(names),
            lineages,
            source="the biom.Table",
            format="BIOM",
            sheet=own_sheet(from_records(_texts(source.ids()), source.metadata()), "the biom.Table"),
            any_values=True,
        )
    if hasattr(source, "obs_names"):
        return _annotated(source)
    values = _matrix(source)
    if request.samples_in == "columns":
        values = _matrix(values.T)
    # Padded, so that sorting by name keeps the columns in order.
    numbered = [f"feature{j:0{len(str(values.shape[1]))}}" for j in range(values.shape[1])]
    samples = _texts(range(values.shape[0]) if samples is None else samples)
    features = numbered if features is None else _texts(features)
    return checked(values, samples, features, source="the matrix", format="matrix", any_values=True)


def _texts(names: Any) -> list[str]:
    return [as_text(name) for name in names]


def _matrix(source: Any) -> Matrix:
    try:
        values = sparse.csr_array(source, copy=True) if sparse.issparse(source) else np.asarray(source)
        if values.dtype.kind == "c" or values.ndim != 2:
            raise ValueError(f"it has {values.ndim} dimensions of type {values.dtype}")
        values = values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"This {type(source).__name__} can't be read as a table ({error}). Give a path, a DataFrame or a "
            "matrix of numbers with samples in rows. From R, save the object with saveRDS and give that file."
        ) from error
    if not isinstance(values, np.ndarray):
        values.sum_duplicates()
        values.eliminate_zeros()
    return values


def _frame(frame: pd.DataFrame, request: Request) -> Table:
    frame = frame.set_axis(pd.Index(_texts(frame.columns), dtype=object), axis=1)
    header, source = list(frame.columns), "the DataFrame"
    others = [j for j, kind in enumerate(frame.dtypes) if not pd.api.types.is_numeric_dtype(kind)]
    words = [j for j in others if pd.api.types.infer_dtype(frame.iloc[:, j]) not in _NUMERIC]
    numeric = sorted(set(range(len(header))) - set(words))
    if words and (value := long.value_column(header, numeric)) is not None:
        cells = frame_sheet(frame.drop(columns=header[value])).cells
        if table := long.pivot(cells, lambda _: _values(frame.iloc[:, [value]])[:, 0], source, request):
            return table
    has_gaps = any(_are_measured(_texts(frame.iloc[:, j])) for j in words) and not are_organisms(header, None)
    # Rows of metadata on top, a column for each rank, or ND among numbers make it a table as files have them.
    if words and (not numeric or has_gaps or sum(header[j].lower() in RANK_NAMES for j in words) > 2):
        return _as_a_file(frame, source, request)
    text = [(header[j], _texts(frame.iloc[:, j])) for j in words]
    corner, rows, columns = as_text(frame.index.name), _texts(frame.index), [header[j] for j in numeric]
    ids = [
        k
        for k, (name, cells) in enumerate(text)
        if is_header(name) or (not words[k] and len(set(cells)) == len(cells))
    ]
    if ids and isinstance(frame.index, pd.RangeIndex):
        corner, rows = text.pop(ids[0])
    values = _values(frame.iloc[:, numeric] if words else frame)
    lineages = None
    if samples_are_rows(rows, columns, corner, values, request, [name for name, _ in text]) is False:
        values, rows, columns = _matrix(values.T), columns, rows
        lineages, text = lineages_in(pd.DataFrame(dict(text))), []
        # A new table's rows would have the same numbers in any order, so those must not name the features.
        is_numbered = not corner and pd.api.types.is_integer_dtype(frame.index) and 0 in words
        if may_list_peaks(header) or (is_numbered and not any(lineages or ())):
            return _as_a_file(frame, source, replace(request, samples_in="columns"))
    if isinstance(values, np.ndarray) and values.size and not values.min() >= 0:
        found = [j for j in may_be_metadata(columns, lineages, request.roles) if not values[:, j].min() >= 0]
        kept = [j for j in range(len(columns)) if j not in found]
        rest = values[:, kept], [columns[j] for j in kept], lineages and [lineages[j] for j in kept]
        # Other values have gaps and signs of their own.
        if found and kept and (request.values or kind_of(*rest)[0]) == "shares":
            text += [(columns[j], _texts(values[:, j].tolist())) for j in found]
            values, columns, lineages = rest
    _refuse_damaged(text, request)
    values, columns, lineages, notes = pooled(values, columns, lineages, request.values)
    table = checked(
        values,
        rows,
        columns,
        lineages,
        source=source,
        format="DataFrame",
        notes=tuple(notes),
        any_values=True,
    )
    return with_columns(table, text)


def _as_a_file(frame: pd.DataFrame, source: str, request: Request) -> Table:
    is_numbered = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index)
    is_named = not isinstance(frame.index, pd.RangeIndex) and not (
        is_numbered and request.samples_in == "columns"
    )
    return replace(
        plain.read(to_grid(frame.to_csv(sep="\t", index=is_named), source), request), format="DataFrame"
    )


def _are_measured(cells: list[str]) -> bool:
    """Whether a column of text is one of measurements, with ND, N/A or a slip among them."""
    numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
    return (any(map(UNDETECTED.fullmatch, cells)) and are_measurements(cells)) or (
        len(cells) / 2 < numbers < len(cells) and any("." in cell for cell in cells)
    )


def _values(frame: pd.DataFrame) -> Matrix:
    if frame.shape[1] and all(
        isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes
    ):
        return _matrix(frame.sparse.to_coo())
    single = (frame.dtypes == np.float32).all()
    return _matrix(frame.to_numpy(dtype=np.float32 if single else np.float64, na_value=np.nan))


def _refuse_damaged(text: list[tuple[str, list[str]]], request: Request) -> None:
    """A taxon's column of numbers with a word in it is a fault, and no metadata."""
    kinds = judge_names([name for name, _ in text]).doubtful
    for (name, cells), doubtful in zip(text, kinds, strict=True):
        if not doubtful and name not in request.roles.aside and any(map(NUMBER.fullmatch, cells)):
            raise InputError(f"The DataFrame has text in {name!r}. Every abundance must be a number.")


def lineages_in(about: pd.DataFrame) -> list[Lineage] | None:
    """From the columns that describe the features."""
    if ranked := [name for name in about if str(name).lower() in RANK_NAMES]:
        ranks = [_texts(about[name]) for name in ranked]
        return from_ranks(ranked, ranks) if are_ranks(ranked, ranks) else None
    return lineages_of(about.to_dict("records")) or None


def _annotated(data: Any) -> Table:
    lineages = lineages_in(getattr(data, "var", pd.DataFrame()))
    samples, features = _texts(data.obs_names), _texts(data.var_names)
    layers = {name: _matrix(x) for name, x in getattr(data, "layers", {}).items() if name}
    layers = layers if layers and data.X is None else {"X": _matrix(data.X)} | layers
    values, notes = chosen_layer(layers, "layer")
    sheet = own_sheet(getattr(data, "obs", pd.DataFrame(index=samples)).set_axis(samples), "the AnnData")
    about: Any = {"source": "the AnnData", "format": "AnnData", "notes": notes, "sheet": sheet}
    return checked(values, samples, features, lineages or None, **about, any_values=True)
