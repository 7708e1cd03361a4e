"""BIOM 1.0 (JSON) and 2.1 (HDF5), alone or inside a QIIME 2 artifact. Both are read straight into sparse form."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.io.containers.hdf5 import load
from phenotax.io.parts import Draft, side
from phenotax.io.text.opening import Blob, NotATable

_RANKS = "observation/group-metadata/ranks"  # taxpasta names the rank of each place in its lineages.


def described(ids: Iterable[object], records: Sequence[Mapping[str, Any] | None] | None) -> pd.DataFrame:
    """One side, from each member's keys and values, if any has them."""
    rows = [{key: _joined(x) for key, x in (record or {}).items()} for record in records or ()]
    return side(ids, pd.DataFrame(rows, dtype=object) if any(rows) else None)


def _joined(value: Any) -> Any:
    """A taxonomy may be a list or one string."""
    return ";".join(str(name or "") for name in value) if isinstance(value, list | tuple) else value


def from_json(file: Blob) -> list[Draft]:
    content = json.loads(file.data)
    if not {"rows", "columns", "data"} <= content.keys():
        raise NotATable(f"{file.source} is JSON, but not a BIOM table: it lacks rows, columns or data.")
    samples, features = (
        described([one["id"] for one in entries], [one.get("metadata") for one in entries])
        for entries in (content["columns"], content["rows"])
    )
    data = np.array(content.pop("data"), dtype=np.float64)
    if {"dense": True, "sparse": False}[content["matrix_type"].strip().lower()]:
        values = sparse.csr_array(data.reshape(len(features), len(samples)).T)
    else:
        triples = data.reshape(len(data), 3)
        columns, rows = np.nan_to_num(triples[:, 1::-1], nan=-1).clip(-1, 2**31).astype(np.int64).T
        values = sparse.csr_array((triples[:, 2], (columns, rows)), shape=(len(samples), len(features)))
    return [Draft(file.source, file.caption or "BIOM 1.0", values, samples, features)]


def from_hdf5(root: Any, file: Blob) -> Draft:
    # Not biom.load_table, which builds a dictionary for every feature and holds the matrix twice.
    if "observation" not in root:
        raise NotATable(f"{file.source} is an HDF5 file, but neither BIOM nor AnnData.")

    def axis(name: str, what: str) -> pd.DataFrame:
        ids, stored = load(root[f"{name}/ids"], file.source, what), root.get(f"{name}/metadata", {})
        arrays = {key.replace("@@SLASH@@", "/"): load(x, file.source, what) for key, x in stored.items()}
        if _RANKS in root and "taxonomy" in arrays:
            ranks = load(root[_RANKS], file.source, what)[0].split(";")
            return side(ids, pd.DataFrame(dict(zip(ranks, arrays["taxonomy"].T, strict=False)), dtype=object))
        columns = {key: x if x.ndim == 1 else list(map(_joined, x.tolist())) for key, x in arrays.items()}
        return side(ids, pd.DataFrame(columns) if columns else None)

    samples, features = axis("sample", "samples"), axis("observation", "features")
    parts = tuple(
        load(root[f"sample/matrix/{x}"], file.source, "values") for x in ("data", "indices", "indptr")
    )
    shape = (len(samples), len(features))
    values = sparse.csr_array(parts if parts[0].size else shape, shape=shape, dtype=np.float64)
    values.check_format(full_check=True)
    made_by = str(root.attrs.get("generated-by"))
    return Draft(file.source, file.caption or "BIOM 2.1", values, samples, features, made_by=made_by)
