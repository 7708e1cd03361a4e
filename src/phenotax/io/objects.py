"""Tables that are already in Python: DataFrames, arrays, sparse matrices, biom.Table and AnnData."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.matrices import Matrix
from phenotax.errors import InputError
from phenotax.io.containers.biom import described
from phenotax.io.parts import Draft, Frame, chosen_layer, side


def part_of(
    source: Any,
    samples_in: str | None,
    samples: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
) -> Frame | Draft:
    """Any object that holds a matrix. A bare one has its samples in rows, unless `samples_in` says otherwise."""
    if isinstance(source, Draft):
        return source
    if isinstance(source, pd.DataFrame | pd.Series):
        frame = source.to_frame().T if isinstance(source, pd.Series) else source
        if isinstance(frame.index, pd.RangeIndex):  # In Python, those numbers are IDs as good as any.
            frame = frame.set_axis(pd.Index(frame.index.to_numpy(), name=frame.index.name))
        return Frame("the DataFrame", "DataFrame", frame, usually_rows=True)
    if hasattr(source, "matrix_data"):
        rows, columns = (described(source.ids(x), source.metadata(axis=x)) for x in ("sample", "observation"))
        return Draft("the biom.Table", "BIOM", _matrix(source.matrix_data.T), rows, columns)
    if hasattr(source, "obs_names"):
        layers = {name: _matrix(x) for name, x in getattr(source, "layers", {}).items() if name}
        values, notes = chosen_layer(
            layers if layers and source.X is None else {"X": _matrix(source.X)} | layers
        )
        rows, columns = (
            side(getattr(source, f"{x}_names"), getattr(source, x, None)) for x in ("obs", "var")
        )
        return Draft("the AnnData", "AnnData", values, rows, columns, notes=notes)
    values = _matrix(source).T if samples_in == "columns" else _matrix(source)
    # Padded, so that sorting by name keeps the columns in order.
    numbered = [f"feature{j:0{len(str(values.shape[1]))}}" for j in range(values.shape[1])]
    rows = side(range(values.shape[0]) if samples is None else samples)
    return Draft(
        "the matrix",
        "matrix",
        values,
        rows,
        side(numbered if features is None else features),
        is_bare=samples is None,
    )


def _matrix(source: Any) -> Matrix:
    try:
        values = sparse.csr_array(source, copy=True) if sparse.issparse(source) else np.asarray(source)
        if values.dtype.kind == "c" or values.ndim != 2:
            raise ValueError(f"it has {values.ndim} dimensions of type {values.dtype}")
        return values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"This {type(source).__name__} can't be read as a table ({error}). Give a path, a DataFrame or a "
            "matrix of numbers with samples in rows. From R, save the object with saveRDS and give that file."
        ) from error
