"""R's objects as parts: phyloseq, SummarizedExperiment and its kin, matrices and data frames."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.matrices import Matrix
from phenotax.data.metadata import distinct
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.containers.parts import Assay, Frame, Part, chosen_layer
from phenotax.io.containers.r_stream import (
    ENVIRONMENT,
    INTEGER,
    LIST,
    LOGICAL,
    MISSING_INTEGER,
    NULL,
    PAIRS,
    REAL,
    STRINGS,
    RObject,
    read_stream,
)

DEPTH = 2  # A workspace may hold a list of tables. Deeper ones are the insides of fitted models and plots.


def parts(data: bytes, source: str) -> list[Part]:
    """Everything in an .rds or .RData file that has rows and columns."""
    return list(_parts(read_stream(data), "", source, DEPTH))


def _parts(x: RObject, name: str, source: str, depth: int) -> Iterator[Part]:
    classes = x["class"].value
    if "otu_table" in x.attributes:
        yield from _phyloseq(x["otu_table"], x["sam_data"], x["tax_table"], name, source)
    elif "taxa_are_rows" in x.attributes:
        yield from _phyloseq(x, RObject(), RObject(), name, source)
    elif "assays" in x.attributes and "colData" in x.attributes:
        yield _experiment(x, name, source)
    elif (cells := _frame(x)) is not None:
        yield Frame(name, "R data frame", cells)
    elif (values := _matrix(x, source)) is not None:
        rows, columns = _sides(x)
        if not name or (len(rows) and len(columns)):  # Alone in its file, it is refused for the lack.
            yield Assay(name, "R matrix", values, rows, columns, is_oriented=False)
    elif depth and ((x.kind in (LIST, PAIRS) and not classes) or (x.kind == ENVIRONMENT and "R6" in classes)):
        for key, element in x.named().items():
            yield from _parts(element, f"{name}${key}" if name else key, source, depth - 1)


def _phyloseq(counts: RObject, about: RObject, taxa: RObject, name: str, source: str) -> Iterator[Assay]:
    if (values := _matrix(counts, source)) is None:
        return
    samples, features = _sides(counts)
    if counts["taxa_are_rows"].value[0]:
        values, samples, features = values.T, features, samples
    if (sheet := _frame(about)) is not None:
        samples = sheet.reindex(samples.index)
    if (ranks := _frame(taxa)) is not None:
        features = ranks.reindex(features.index)
    yield Assay(name, "R phyloseq", values, samples, features)


def _experiment(x: RObject, name: str, source: str) -> Assay:
    """A SummarizedExperiment, or a class built on it. Features are always its rows."""
    store = x["assays"]
    # Before Bioconductor 3.10, the assays lay in an environment.
    assays = (
        store["data"] if "data" in store.attributes else store[".xData"].named().get(".->data", RObject())
    )
    layers = {
        key: values.T
        for key, assay in assays["listData"].named().items()
        if (values := _matrix(assay, source)) is not None
    }
    ranges = x["rowRanges"]
    named = (x["NAMES"], ranges["partitioning"]["NAMES"], ranges["ranges"]["NAMES"])
    names = next((found.value for found in named if found.value), None)
    samples, features = (
        _frame(x["colData"]),
        _frame((x if ranges.kind == NULL else ranges)["elementMetadata"]),
    )
    if not layers or not names or samples is None or isinstance(samples.index, pd.RangeIndex):
        raise InputError(
            f"{source} holds an experiment that lacks row names, column names or an assay in memory. In R, "
            "set its dimnames, make its assay with as.matrix, and save it again."
        )
    features = pd.DataFrame(index=_index(names)) if features is None else features.set_axis(_index(names))
    values, notes = chosen_layer(layers, "assay")
    return Assay(name, f"R {x['class'].value[0]}", values, samples, features, notes=notes)


def _index(names: Any) -> pd.Index:
    return pd.Index(["" if name is None else str(name).strip() for name in names], dtype=object)


def _sides(x: RObject) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A matrix's row and column names, as frames with no columns."""
    rows, columns = x["dimnames"].value or x["Dimnames"].value or (RObject(), RObject())
    return pd.DataFrame(index=_index(rows.value)), pd.DataFrame(index=_index(columns.value))


def _numbers(x: RObject) -> np.ndarray:
    if "integer64" in x["class"].value:  # data.table keeps large counts in the bits of a double.
        return np.where(x.value.view(">i8") == -(2**63), np.nan, x.value.view(">i8"))
    values = x.value.astype(np.float64)
    # R's NA is a special NaN, on which NumPy's arithmetic warns.
    values[np.isnan(values) if x.kind == REAL else x.value == MISSING_INTEGER] = np.nan
    return values


def _matrix(x: RObject, source: str) -> Matrix | None:
    """The numbers of a plain matrix, or of a general one from the Matrix package; None for anything else."""
    if x.kind in (INTEGER, REAL) and len(x["dim"].value) == 2:
        limits.check(source, "values", len(x.value))
        return _numbers(x).reshape(x["dim"].value.astype(int), order="F")
    form = next(iter(x["class"].value), "")
    if form not in ("dgeMatrix", "dgCMatrix", "dgRMatrix", "dgTMatrix"):
        return None
    shape, values = tuple(map(int, x["Dim"].value)), _numbers(x["x"])
    limits.check(source, "features", max(shape))
    if form == "dgeMatrix":
        return values.reshape(shape, order="F")
    i, j, starts = (np.array(x[slot].value, np.int32) for slot in "ijp")
    if form == "dgTMatrix":
        return sparse.csr_array((values, (i, j)), shape=shape)
    build, places = (sparse.csc_array, i) if form == "dgCMatrix" else (sparse.csr_array, j)
    matrix = build((values, places, starts), shape=shape)
    matrix.check_format(full_check=True)
    return sparse.csr_array(matrix)


def _frame(x: RObject) -> pd.DataFrame | None:
    """A data frame, a tibble, Bioconductor's DataFrame or a matrix of text; None for anything else."""
    if x.kind == STRINGS and len(x["dim"].value) == 2:
        rows, columns = (side.index if len(side) else None for side in _sides(x))
        cells = np.array(x.value, object).reshape(x["dim"].value.astype(int), order="F")
        return pd.DataFrame(cells, rows, columns)
    if "nrows" in x.attributes and "listData" in x.attributes:
        lists, names, size = x["listData"], x["rownames"].value, int(x["nrows"].value[0])
    elif x.kind == LIST and "row.names" in x.attributes:
        lists, names, size = x, x["row.names"].value, len(x["row.names"].value)
        if x["row.names"].kind != STRINGS:
            is_counted = size == 2 and names[0] == MISSING_INTEGER  # R's short form of 1 to n
            names, size = ((), abs(int(names[1]))) if is_counted else (names.astype(int), size)
    else:
        return None
    limits.check("An R data frame", "features", size)
    headers = distinct(list(_index(lists["names"].value)))
    found = {header: _column(column) for header, column in zip(headers, lists.value, strict=False)}
    kept = {header: cells for header, cells in found.items() if cells is not None and len(cells) == size}
    return pd.DataFrame(kept, index=_index(names) if len(names) else pd.RangeIndex(size))


def _column(x: RObject) -> Any:
    """A vector as R would print it; None for a list or another thing that isn't one value a row."""
    classes = x["class"].value
    if "Rle" in classes and (runs := _column(x["values"])) is not None:
        lengths = x["lengths"].value.astype(int)
        return runs.repeat(lengths) if lengths.sum() <= limits.LIMITS["features"] else None
    if x.kind == STRINGS:
        return np.array(x.value, object)
    if x.kind not in (LOGICAL, INTEGER, REAL):
        return None
    values = _numbers(x)
    if "factor" in classes:
        levels = np.array([None, *x["levels"].value], object)
        return pd.Categorical(levels[np.nan_to_num(values).astype(int)])
    if x.kind == LOGICAL:
        return np.array(["FALSE", "TRUE", None], object)[np.where(np.isnan(values), 2, values != 0)]
    if "Date" in classes or "POSIXct" in classes:
        seconds = values * (86_400 if "Date" in classes else 1)
        times = pd.to_datetime(
            np.where(np.isfinite(seconds), seconds, np.nan), unit="s", utc=True, errors="coerce"
        )
        times = times.tz_convert(next(iter(x["tzone"].value), "") or "UTC")
        return times.strftime("%Y-%m-%d %H:%M:%S").str.removesuffix(" 00:00:00").to_numpy(object)
    return values
