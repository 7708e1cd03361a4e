"""BIOM 1.0 (JSON) and 2.1 (HDF5), alone or inside a QIIME 2 artifact. Both are read straight into sparse form."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.containers import biom_samples, hdf5
from phenotax.io.layout import LINEAGE_HEADER
from phenotax.io.request import Request, checked
from phenotax.io.sheets import own_sheet
from phenotax.io.taxonomies import by_named_ranks
from phenotax.io.text.opening import Blob, NotATable, damaged
from phenotax.taxa.names import parse_lineage
from phenotax.taxa.ranks import Lineage

_RANKS = "observation/group-metadata/ranks"  # taxpasta names the rank of each place in its lineages.
_ABUNDANCES = ("FeatureTable[Frequency]", "FeatureTable[RelativeFrequency]", "FeatureTable[PresenceAbsence]")

# Values, what is known of the samples, features and lineages
Content = tuple[sparse.csr_array, pd.DataFrame, list[str], list[Lineage] | None]


def read(file: Blob, request: Request) -> Table:
    """The table in a BIOM file or an artifact."""
    if file.artifact and file.artifact not in _ABUNDANCES:
        is_taxonomy = "Taxonomy" in file.artifact
        advice = "Give it with --taxonomy" if is_taxonomy else "A FeatureTable[Frequency] is needed"
        raise NotATable(
            f"{file.source} is a QIIME 2 artifact of type {file.artifact}, not of abundances. {advice}."
        )
    is_hdf5 = file.kind == "HDF5"
    with damaged(
        file.source, OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError, OverflowError
    ):
        values, about, features, lineages = (_hdf5 if is_hdf5 else _json)(file)
        values.check_format(full_check=True)
    samples, sheet = list(about.index), own_sheet(about, file.source)
    values.sum_duplicates()
    values.eliminate_zeros()
    name = "QIIME 2 artifact" if file.artifact else "BIOM 2.1" if is_hdf5 else "BIOM 1.0"
    if is_hdf5 and b"taxpasta==" in file.data:  # What it puts in 'generated-by'
        _refuse_stacked_ranks(file.source, values, request.profiler)
        features = ["unclassified" if taxid in ("0", "NCBI:txid0") else taxid for taxid in features]
    return checked(
        values, samples, features, lineages, source=file.source, format=name, sheet=sheet, any_values=True
    )


def _refuse_stacked_ranks(source: str, values: sparse.csr_array, profiler: str | None) -> None:
    """taxpasta gives each read once, except from MetaPhlAn, where every rank sums to a hundred million."""
    if profiler.lower() == "metaphlan" if profiler else (values.sum(axis=1) > 1.5e8).any():
        raise InputError(
            f"{source} is from taxpasta, whose BIOM files stack MetaPhlAn's ranks without naming them. Write a "
            "TSV with --add-rank, or, if it is from another tool, name that with --profiler."
        )


def lineages_of(metadata: Sequence[Mapping[str, Any] | None] | None) -> list[Lineage] | None:
    """Lineages from each feature's metadata, where the taxonomy is a list or one string; None if absent."""
    keys = {key for entry in metadata or () for key in entry or () if LINEAGE_HEADER.fullmatch(str(key))}
    if not metadata or not keys:
        return None
    key = min(keys)
    return _lineages([(entry or {}).get(key) for entry in metadata])


def _lineages(taxonomies: Sequence[Any]) -> list[Lineage] | None:
    texts = (
        ";".join(name or "" for name in x) if isinstance(x, list | tuple) else str(x) for x in taxonomies
    )
    lineages = [parse_lineage(text) for text in texts]
    return lineages if any(lineages) else None


def _json(file: Blob) -> Content:
    content = json.loads(file.data)
    if not {"rows", "columns", "data"} <= content.keys():
        raise NotATable(f"{file.source} is JSON, but not a BIOM table: it lacks rows, columns or data.")
    about, features = biom_samples.from_json(content), [str(entry["id"]).strip() for entry in content["rows"]]
    data = np.array(content.pop("data"), dtype=np.float64)
    if {"dense": True, "sparse": False}[content["matrix_type"].strip().lower()]:
        values = sparse.csr_array(data.reshape(len(features), len(about)).T)
    else:
        triples = data.reshape(len(data), 3)
        columns, rows = np.nan_to_num(triples[:, 1::-1], nan=-1).clip(-1, 2**31).astype(np.int64).T
        values = sparse.csr_array((triples[:, 2], (columns, rows)), shape=(len(about), len(features)))
    return values, about, features, lineages_of([entry.get("metadata") for entry in content["rows"]])


def _hdf5(file: Blob) -> Content:
    # Not biom.load_table, which builds a dictionary for every feature and holds the matrix twice.
    with hdf5.opened(file.data) as content:
        if "observation" not in content:
            raise NotATable(f"{file.source} is an HDF5 file, but neither BIOM nor AnnData.")

        def load(name: str, what: str) -> Any:
            found = hdf5.load(content[name], file.source, what)
            return found.tolist() if found.dtype == object else found

        about = biom_samples.from_hdf5(content, file.source)
        features = [str(name).strip() for name in load("observation/ids", "features")]
        parts = tuple(load(f"sample/matrix/{part}", "values") for part in ("data", "indices", "indptr"))
        shape = (len(about), len(features))
        values = sparse.csr_array(parts if parts[0].size else shape, shape=shape, dtype=np.float64)
        keys = sorted(filter(LINEAGE_HEADER.fullmatch, content.get("observation/metadata", ())))
        taxonomies = load(f"observation/metadata/{keys[0]}", "features") if keys else []
        if taxonomies and _RANKS in content:
            lineages = by_named_ranks(load(_RANKS, "features")[0].split(";"), taxonomies)
        else:
            lineages = _lineages(taxonomies)
    if lineages and len(lineages) != len(features):
        raise ValueError("its taxonomy doesn't fit its features")
    return values, about, features, lineages
