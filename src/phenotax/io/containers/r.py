"""R's objects as parts: phyloseq, SummarizedExperiment and its kin, matrices and data frames."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from scipy import sparse

from phenotax.data.matrices import Matrix
from phenotax.data.metadata import distinct
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.containers import r_stream as r
from phenotax.io.containers.r_stream import RObject
from phenotax.io.organisms import are_taxa
from phenotax.io.parts import Draft, Frame, Part, chosen_layer, side
from phenotax.io.taxonomies import lineages_in
from phenotax.io.text.opening import Blob

DEPTH = 2  # A workspace may hold a list of tables. Deeper ones are the insides of fitted models and plots.


def parts(file: Blob) -> list[Part]:
    """Everything in an .rds or .RData file that has rows and columns."""
    return list(_parts(r.read_stream(file.data, file.source), "", file.source, DEPTH))


def _parts(x: RObject, name: str, source: str, depth: int) -> Iterator[Frame | Draft]:
    classes = x["class"].value
    if "otu_table" in x.attributes or "taxa_are_rows" in x.attributes:
        yield from _phyloseq(x, name, source)
    elif "sampleMap" in x.attributes:
        yield from _experiments(x, name, source)
    elif "assays" in x.attributes and "colData" in x.attributes:
        yield _experiment(x, name, source)
    elif (cells := _frame(x)) is not None:
        yield Frame(source, "R data frame", cells, name)
    elif (values := _matrix(x, source)) is not None:
        rows, columns = _sides(x)
        if not name or (len(rows) and len(columns)):  # Alone in its file, it is refused for the lack.
            yield Draft(source, "R matrix", values, rows, columns, name, is_oriented=False)
    elif depth and (
        (x.kind in (r.LIST, r.PAIRS) and not classes) or (x.kind == r.ENVIRONMENT and "R6" in classes)
    ):
        for key, element in x.named().items():
            yield from _parts(element, f"{name}${key}" if name else key, source, depth - 1)


def _phyloseq(x: RObject, name: str, source: str) -> Iterator[Draft]:
    counts = x.attributes.get("otu_table", x)
    if (values := _matrix(counts, source)) is not None:
        draft = Draft(source, "R phyloseq", values, *_sides(counts), name)
        draft = draft.turned() if counts["taxa_are_rows"].value[0] else draft
        rows, columns = (
            own if (about := _frame(x[slot])) is None else about.reindex(own.index)
            for own, slot in ((draft.rows, "sam_data"), (draft.columns, "tax_table"))
        )
        yield replace(draft, rows=rows, columns=columns)


def _experiment(x: RObject, name: str, source: str) -> Draft:
    """A SummarizedExperiment, or a class built on it. Features are always its rows."""
    store, ranges = x["assays"], x["rowRanges"]
    # Before Bioconductor 3.10, the assays lay in an environment.
    assays = (
        store["data"] if "data" in store.attributes else store[".xData"].named().get(".->data", RObject())
    )
    found = ((key, _matrix(assay, source)) for key, assay in assays["listData"].named().items())
    layers = {key: values.T for key, values in found if values is not None}
    named = (x["NAMES"], ranges["partitioning"]["NAMES"], ranges["ranges"]["NAMES"])
    names, samples = next((one.value for one in named if one.value), None), _frame(x["colData"])
    if not layers or not names or samples is None or isinstance(samples.index, pd.RangeIndex):
        raise InputError(
            f"{source} holds an experiment that lacks row names, column names or an assay in memory. In R, "
            "set its dimnames, make its assay with as.matrix, and save it again."
        )
    features = side(names, _frame((x if ranges.kind == r.NULL else ranges)["elementMetadata"]))
    values, notes = chosen_layer(layers)
    return Draft(source, f"R {x['class'].value[0]}", values, samples, features, name, notes=notes)


def _experiments(x: RObject, name: str, source: str) -> Iterator[Draft]:
    """A MultiAssayExperiment's first table of taxa, with the others as its companions. Its map gives the samples."""
    links, about, drafts = _frame(x["sampleMap"]), _frame(x["colData"]), []
    assert links is not None and about is not None
    for key, experiment in x["ExperimentList"]["listData"].named().items():
        for draft in (part for part in _parts(experiment, key, source, 0) if isinstance(part, Draft)):
            draft = draft if draft.is_oriented else replace(draft.turned(), is_oriented=True)
            ids = links[links["assay"] == key].set_index("colname")["primary"].reindex(draft.rows.index)
            # Several samples of one subject keep their own names.
            rows = side(ids if ids.is_unique else ids.index, about.reindex(ids))
            rows = rows.join(draft.rows.drop(columns=rows.columns, errors="ignore").set_axis(rows.index))
            drafts.append(replace(draft, rows=rows, source=f"{source} (experiment {key!r})"))
    drafts.sort(key=lambda draft: not (lineages_in(draft.columns) or are_taxa(list(draft.columns.index))))
    yield from (
        replace(first, name=name, source=source, companions=tuple(drafts[1:])) for first in drafts[:1]
    )


def _sides(x: RObject) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A matrix's row and column names, as frames with no columns."""
    rows, columns = x["dimnames"].value or x["Dimnames"].value or (RObject(), RObject())
    return side(rows.value), side(columns.value)


def _numbers(x: RObject) -> np.ndarray:
    if "integer64" in x["class"].value:  # data.table keeps large counts in the bits of a double.
        return np.where(x.value.view(">i8") == -(2**63), np.nan, x.value.view(">i8"))
    values = x.value.astype(np.float64)
    # R's NA is a special NaN, on which NumPy's arithmetic warns.
    values[np.isnan(values) if x.kind == r.REAL else x.value == r.MISSING_INTEGER] = np.nan
    return values


def _matrix(x: RObject, source: str) -> Matrix | None:
    """The numbers of a matrix, of a data frame of only those or of the Matrix package's; None for anything else."""
    if (cells := _frame(x)) is not None:
        return cells.to_numpy(float) if cells.select_dtypes("number").shape == cells.shape else None
    if x.kind in (r.INTEGER, r.REAL) and len(x["dim"].value) == 2:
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
    if x.kind == r.STRINGS and len(x["dim"].value) == 2:
        rows, columns = (one.index if len(one) else None for one in _sides(x))
        cells = np.array(x.value, object).reshape(x["dim"].value.astype(int), order="F")
        return pd.DataFrame(cells, rows, columns)
    if "nrows" in x.attributes and "listData" in x.attributes:
        lists, names, size = x["listData"], x["rownames"].value, int(x["nrows"].value[0])
    elif x.kind == r.LIST and "row.names" in x.attributes:
        lists, names, size = x, x["row.names"].value, len(x["row.names"].value)
        if x["row.names"].kind != r.STRINGS:
            is_counted = size == 2 and names[0] == r.MISSING_INTEGER  # R's short form of 1 to n
            names, size = ((), abs(int(names[1]))) if is_counted else (names.astype(int), size)
    else:
        return None
    limits.check("An R data frame", "features", size)
    limits.check("An R data frame", "values", size * len(lists.value))
    headers = distinct(list(side(lists["names"].value).index))
    found = {header: _column(column) for header, column in zip(headers, lists.value, strict=False)}
    kept = {header: cells for header, cells in found.items() if cells is not None and len(cells) == size}
    return pd.DataFrame(kept, index=side(names).index if len(names) else pd.RangeIndex(size))


def _column(x: RObject) -> Any:
    """A vector as R would print it; None for a list or another thing that isn't one value a row."""
    classes = x["class"].value
    if "Rle" in classes and (runs := _column(x["values"])) is not None:
        lengths = x["lengths"].value.astype(int)
        return runs.repeat(lengths) if lengths.sum() <= limits.LIMITS["features"] else None
    if x.kind == r.STRINGS:
        return np.array(x.value, object)
    if x.kind not in (r.LOGICAL, r.INTEGER, r.REAL):
        return None
    values = _numbers(x)
    if "factor" in classes:
        levels = np.array([None, *x["levels"].value], object)
        return pd.Categorical(levels[np.nan_to_num(values).astype(int)])
    if x.kind == r.LOGICAL:
        return np.array(["FALSE", "TRUE", None], object)[np.where(np.isnan(values), 2, values != 0)]
    if "Date" in classes or "POSIXct" in classes:
        seconds = values * (86_400 if "Date" in classes else 1)
        times = pd.to_datetime(
            np.where(np.isfinite(seconds), seconds, np.nan), unit="s", utc=True, errors="coerce"
        )
        # R too takes a zone that it doesn't know, such as PST, for UTC.
        times = times.tz_convert(next(iter(available_timezones().intersection(x["tzone"].value[:1])), "UTC"))
        return times.strftime("%Y-%m-%d %H:%M:%S").str.removesuffix(" 00:00:00").to_numpy(object)
    return values
