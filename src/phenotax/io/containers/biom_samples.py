"""What a BIOM file says of its samples, as a frame indexed by their IDs."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from phenotax.io.containers.hdf5 import load


def from_json(content: Mapping[str, Any]) -> pd.DataFrame:
    """From BIOM 1.0, where each sample has its own keys."""
    entries = content["columns"]
    return from_records([str(one["id"]).strip() for one in entries], [one.get("metadata") for one in entries])


def from_records(ids: list[str], records: Sequence[Mapping[str, Any] | None] | None) -> pd.DataFrame:
    """From each sample's keys and values, if any sample has them."""
    rows = [
        {key: x for key, x in (record or {}).items() if not isinstance(x, list | dict)}
        for record in records or [None] * len(ids)
    ]
    return pd.DataFrame(rows, ids, dtype=object)


def from_hdf5(root: Any, source: str) -> pd.DataFrame:
    """From BIOM 2.1, which has a dataset for each key, and spells a slash in its name as @@SLASH@@."""
    columns = {
        name.replace("@@SLASH@@", "/"): load(stored, source, "samples")
        for name, stored in root.get("sample/metadata", {}).items()
        if getattr(stored, "shape", None) == root["sample/ids"].shape
    }
    return pd.DataFrame(columns, [str(name).strip() for name in load(root["sample/ids"], source, "samples")])
