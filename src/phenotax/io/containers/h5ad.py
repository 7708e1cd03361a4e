"""AnnData's .h5ad files, as written since anndata 0.7. Samples are always the rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.matrices import Matrix
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.containers.hdf5 import load
from phenotax.io.parts import Draft, chosen_layer
from phenotax.io.text.opening import Blob


def draft(root: Any, file: Blob) -> Draft:
    """The matrix, `obs` and `var` of an opened file."""
    source = file.source
    stored = ({"X": root["X"]} if "X" in root else {}) | dict(root.get("layers", {}))
    if not stored or "_index" not in root["obs"].attrs:
        raise InputError(
            f"{source} has no matrix, or is from an anndata before 0.7. Write it again with X set."
        )
    samples, features = _frame(root["obs"], source, "samples"), _frame(root["var"], source, "features")
    shape = (len(samples), len(features))
    values, notes = chosen_layer({name: _matrix(x, shape, source) for name, x in stored.items()})
    return Draft(source, "AnnData", values, samples, features, notes=notes)


def _matrix(stored: Any, shape: tuple[int, int], source: str) -> Matrix:
    if hasattr(stored, "dtype"):
        values = load(stored, source, "samples")
        return values if values.dtype == np.float32 else values.astype(np.float64)
    form = stored.attrs.get("encoding-type") or stored.attrs["h5sparse_format"]
    build = {"csr": sparse.csr_array, "csc": sparse.csc_array}[form[:3]]
    arrays = tuple(load(stored[part], source, "values") for part in ("data", "indices", "indptr"))
    matrix = build(arrays, shape=shape, dtype=np.float64)
    matrix.check_format(full_check=True)
    return sparse.csr_array(matrix)


def _frame(group: Any, source: str, what: str) -> pd.DataFrame:
    names = pd.Index([str(name).strip() for name in _column(group, group.attrs["_index"], source, what)])
    limits.check(source, "values", len(names) * len(group.attrs["column-order"]))
    return pd.DataFrame(
        {name: _column(group, name, source, what) for name in group.attrs["column-order"]}, names
    )


def _column(group: Any, name: str, source: str, what: str) -> Any:
    stored = group[name]
    if "categories" in stored.attrs:  # As anndata 0.7 wrote them
        levels = load(group[stored.attrs["categories"]], source, what)
        return pd.Categorical.from_codes(load(stored, source, what), levels)
    if hasattr(stored, "dtype"):
        return load(stored, source, what)
    if "codes" in stored:
        levels = _column(stored, "categories", source, what)
        return pd.Categorical.from_codes(load(stored["codes"], source, what), levels)
    values, is_missing = (load(stored[part], source, what) for part in ("values", "mask"))
    return np.where(is_missing, np.array(None), values.astype(object))
