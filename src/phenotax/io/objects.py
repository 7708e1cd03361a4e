"""Tables that are already in Python: DataFrames, arrays, sparse matrices, biom.Table and AnnData."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.table import Matrix, Table
from phenotax.errors import InputError, some
from phenotax.io.orientation import samples_are_rows
from phenotax.io.profilers.biom import lineages_of
from phenotax.io.request import Request, checked
from phenotax.io.sheets import as_text
from phenotax.io.taxonomies import from_ranks
from phenotax.taxa.ranks import RANK_NAMES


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
            values, _texts(source.ids()), _texts(names), lineages, source="the biom.Table", format="BIOM"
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
    return checked(values, samples, features, source="the matrix", format="matrix")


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
            "matrix of numbers with samples in rows."
        ) from error
    if not isinstance(values, np.ndarray):
        values.sum_duplicates()
        values.eliminate_zeros()
    return values


def _frame(frame: pd.DataFrame, request: Request) -> Table:
    words = [name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    words = [name for name in words if frame[[name]].map(lambda cell: isinstance(cell, str)).any(axis=None)]
    if len(words) == 1 and isinstance(frame.index, pd.RangeIndex) and words[0] == frame.columns[0]:
        frame, words = frame.set_index(words[0]), []
    if words:
        raise InputError(
            f"The DataFrame has text in {some(words)}. Keep only abundances, with the IDs as its index."
        )
    if frame.shape[1] and all(
        isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes
    ):
        values = _matrix(frame.sparse.to_coo())
    else:
        single = (frame.dtypes == np.float32).all()
        values = _matrix(frame.to_numpy(dtype=np.float32 if single else np.float64, na_value=np.nan))
    rows, columns = _texts(frame.index), _texts(frame.columns)
    if samples_are_rows(rows, columns, as_text(frame.index.name), values, request) is False:
        values, rows, columns = _matrix(values.T), columns, rows
    return checked(values, rows, columns, source="the DataFrame", format="DataFrame")


def _annotated(data: Any) -> Table:
    about = getattr(data, "var", pd.DataFrame())
    ranked = [name for name in about if str(name).lower() in RANK_NAMES]
    if ranked:
        lineages = from_ranks(ranked, [_texts(about[name]) for name in ranked])
    else:
        lineages = lineages_of(about.to_dict("records")) or []
    names = _texts(data.obs_names), _texts(data.var_names)
    return checked(_matrix(data.X), *names, lineages or None, source="the AnnData", format="AnnData")
