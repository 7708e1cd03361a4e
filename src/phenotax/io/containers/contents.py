"""Taking a container apart, and finding which of its parts is the table, the metadata or the taxonomy."""

import json
from collections.abc import Sequence
from typing import Literal, TypeVar

import pandas as pd

from phenotax.data.metadata import distinct
from phenotax.errors import InputError, some
from phenotax.io.containers import biom_samples, h5ad, hdf5, parquet, r
from phenotax.io.containers.parts import Assay, Frame, Part, are_abundances
from phenotax.io.orientation import is_feature
from phenotax.io.text.opening import Blob, NotATable, damaged
from phenotax.taxa.ranks import RANK_NAMES

Role = Literal["table", "metadata", "taxonomy"]
Found = TypeVar("Found")


def parts_of(file: Blob) -> list[Part] | None:
    """The parts of an R, AnnData or Parquet file; None for a file of another kind."""
    with damaged(file.source, Exception):
        if file.kind == "R":
            return r.parts(file.data, file.source)
        if file.kind == "Parquet":
            return [parquet.frame(file.data, file.source)]
        if file.kind == "HDF5":
            with hdf5.opened(file.data) as root:
                return [h5ad.assay(root, file.source)] if "obs" in root and "var" in root else None
    return None


def role(part: Part) -> Role:
    """What a part seems to be, by its values and names."""
    if isinstance(part, Assay):
        return "table"
    cells = part.keyed()
    numeric = cells.select_dtypes("number").shape[1]
    words = cells.select_dtypes(exclude="number").head(50)
    has_lineages = sum(str(name).lower() in RANK_NAMES for name in words) > 1 or any(
        _are_taxa(column.dropna()) and column.astype(str).str.contains(";|__").any()
        for _, column in words.items()
    )
    if has_lineages and numeric <= 1:  # The one may be the classifier's confidence.
        return "taxonomy"
    is_numbers = numeric == cells.shape[1] > 3
    return "table" if numeric and (has_lineages or is_numbers or names_taxa(part)) else "metadata"


def role_of(parts: Sequence[Part]) -> Role:
    """What a file of these parts is for: a table, unless it holds only other things."""
    roles = set(map(role, parts))
    return "table" if "table" in roles or not roles else min(roles)


def sides(part: Part) -> tuple[pd.Index, pd.Index]:
    """The names of a part's rows and of its columns."""
    return (part.rows.index, part.columns.index) if isinstance(part, Assay) else tuple(part.keyed().axes)


def names_taxa(part: Part) -> bool:
    """Whether taxa or OTUs stand along one of its sides."""
    return any(map(_are_taxa, sides(part)))


def _are_taxa(names: pd.Index | pd.Series) -> bool:
    spread = list(names)[:: max(1, len(names) // 50)]
    return 2 * sum(is_feature(str(name)) for name in spread) > len(spread)


def may_be_abundances(part: Part) -> bool:
    """False for the distances, ordinations and log-ratios that a workspace holds beside its counts."""
    values = part.values if isinstance(part, Assay) else part.keyed().select_dtypes("number").to_numpy(float)
    rows, columns = sides(part)
    return role(part) == "table" and not rows.equals(columns) and are_abundances(values)


def the_one(found: Sequence[tuple[str, Found]], source: str, what: str) -> Found:
    """The only one of these named candidates."""
    if len(found) > 1:
        raise InputError(
            f"{source} holds several objects that could be the {what}: {some((name for name, _ in found), 12)}. "
            "In R, save the one that you mean with saveRDS, and give that file."
        )
    if not found:
        raise NotATable(f"{source} holds no {what} that phenotax can read. Export it as a TSV or CSV file.")
    return found[0][1]


def by_sample_id(about: pd.DataFrame) -> pd.DataFrame:
    """A frame about samples with its index called `sample_id`, and any other column of that name renumbered."""
    if "sample_id" in about and about["sample_id"].astype(str).tolist() == about.index.tolist():
        about = about.drop(columns="sample_id")
    return about.set_axis(distinct(["sample_id", *map(str, about)])[1:], axis=1).rename_axis("sample_id")


def metadata_in(file: Blob) -> pd.DataFrame:
    """What a container says of its samples. The IDs are the index or one of the columns."""
    if file.kind == "archive":
        raise InputError(f"{file.source} is an archive of several files. Unpack the metadata, and give that.")
    parts = parts_of(file)
    if parts is None:
        about = _from_biom(file)
        found = [("", by_sample_id(about))] if about.shape[1] else []
    else:
        found = [(x.name, by_sample_id(x.rows)) for x in parts if isinstance(x, Assay) and x.rows.shape[1]]
        frames = [x for x in parts if isinstance(x, Frame) and (len(parts) == 1 or role(x) == "metadata")]
        found = found or [(x.name, x.keyed()) for x in frames]
    return the_one(_unlike(found), file.source, "metadata")


def taxa_in(file: Blob) -> pd.DataFrame | None:
    """What a container says of its features, indexed likewise; None if it says nothing."""
    parts = parts_of(file) or []
    found = [(x.name, x.columns) for x in parts if isinstance(x, Assay) and x.columns.shape[1]]
    frames = [x for x in parts if isinstance(x, Frame) and (len(parts) == 1 or role(x) == "taxonomy")]
    found = found or [(x.name, x.keyed()) for x in frames]
    return the_one(_unlike(found), file.source, "taxonomy") if found else None


def _unlike(found: list[tuple[str, pd.DataFrame]]) -> list[tuple[str, pd.DataFrame]]:
    """Copies are no choice: a phyloseq object and its rarefied version have the same metadata."""
    return found[:1] if all(cells.equals(found[0][1]) for _, cells in found) else found


def _from_biom(file: Blob) -> pd.DataFrame:
    with damaged(file.source, Exception):
        if file.kind == "JSON":
            content = json.loads(file.data)
            return biom_samples.from_json(content) if "columns" in content else pd.DataFrame()
        if file.kind == "HDF5":
            with hdf5.opened(file.data) as root:
                return biom_samples.from_hdf5(root, file.source) if "sample" in root else pd.DataFrame()
    return pd.DataFrame()
