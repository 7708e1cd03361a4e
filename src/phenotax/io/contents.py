"""Taking a file apart, and telling which of its parts is the table, the metadata or the taxonomy."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

import pandas as pd

from phenotax.data.identifiers import ID_HEADER, SAMPLE_HEADER
from phenotax.data.numerals import NUMBER
from phenotax.errors import InputError, some
from phenotax.files import StrPath
from phenotax.io import long
from phenotax.io.containers import biom, h5ad, hdf5, parquet, r
from phenotax.io.headings import FEATURE_HEADER, heads_samples, is_feature_figure, is_header, text_frame
from phenotax.io.layout import layout_of
from phenotax.io.organisms import are_functions, are_taxa, is_word, pattern_of
from phenotax.io.parts import Draft, Frame, Part, by_sample_id, text_columns
from phenotax.io.profilers.registry import recognised
from phenotax.io.request import Request
from phenotax.io.taxonomies import taxonomy_of
from phenotax.io.text.grid import HEAD, Grid
from phenotax.io.text.opening import Blob, NotATable, damaged, open_file
from phenotax.io.text.values import as_text, read_columns

Role = Literal["table", "metadata", "taxonomy"]
Found = TypeVar("Found", bound=Part)

# No sheet of metadata has more columns.
MAX_COLUMNS = 2000
# Numbers make a table if so many columns are a series such as S1, S2, or so many are measurements.
MIN_SERIES, MIN_MEASURED = 4, 20


@dataclass(frozen=True)
class Contents:
    """A file's parts: its one grid, a workbook's sheets or a container's objects. An archive has none."""

    source: str
    parts: Sequence[Part]
    archive: Blob | None = None


@contextmanager
def blaming(file: object) -> Iterator[None]:
    """Mark any refusal as being about this file."""
    try:
        yield
    except InputError as error:
        error.file = error.file or str(file)
        raise


def opened(source: StrPath | Contents) -> Contents:
    """A file's contents. A pipe can be read only once, so these may be passed on in its place."""
    if isinstance(source, Contents):
        return source
    with blaming(source):
        return contents_of(open_file(Path(source)))


def contents_of(file: Blob | list[Grid]) -> Contents:
    if isinstance(file, list):
        return Contents(file[0].source.removesuffix(f" (sheet {file[0].name!r})"), file)
    if file.kind == "archive":
        return Contents(file.source, (), file)
    with damaged(file.source, Exception):
        if file.kind == "HDF5":
            with hdf5.opened(file.data) as root:
                is_anndata = "obs" in root and "var" in root
                return Contents(file.source, [(h5ad.draft if is_anndata else biom.from_hdf5)(root, file)])
        readers: dict[str, Callable[[Blob], Sequence[Part]]] = {
            "R": r.parts,
            "Parquet": parquet.parts,
            "JSON": biom.from_json,
        }
        return Contents(file.source, readers[file.kind](file))


def text_of(part: Grid | Frame) -> pd.DataFrame:
    """A part's cells as text below their headings. A frame's row names come first, unless it has other IDs."""
    if isinstance(part, Grid):
        return text_frame(part)
    headings = list(map(as_text, part.cells.columns))
    is_needless = isinstance(part.cells.index, pd.RangeIndex) and any(map(ID_HEADER.fullmatch, headings))
    columns = [x for x in part.row_names() if not is_needless and (not x[0] or x[0] not in headings)]
    columns += zip(headings, read_columns(part.cells, range(len(headings))), strict=True)
    return text_columns(columns)


def role(part: Part) -> Role:
    """What a part is, by its first rows. This is the one place that guesses so."""
    if isinstance(part, Draft) or (isinstance(part, Grid) and not part):
        return "table"
    if isinstance(part, Grid):
        start: Grid | Frame = (grid := part.only(range(min(len(part), HEAD))))
        width = max(map(len, grid.head))
    else:
        start, width = replace(part, cells=part.cells.head(HEAD)), part.cells.shape[1]
    try:
        if width > MAX_COLUMNS or (isinstance(start, Grid) and recognised(start, Request())):
            return "table"
        with suppress(NotATable):
            if long.pivot(layout_of(start), Request()):
                return "table"
        cells = text_of(start)
        is_counted = isinstance(start, Frame) and not cells.columns[0] and list(cells.iloc[:1, 0]) == ["0"]
        return _role_of_cells(cells.iloc[:, 1:] if is_counted else cells)
    except InputError:
        return "table"


def _role_of_cells(cells: pd.DataFrame) -> Role:
    key = next((name for name in cells.columns[:2] if is_header(name)), cells.columns[0])
    others = cells.drop(columns=key)
    numeric = [name for name, x in others.items() if 2 * sum(map(bool, map(NUMBER.fullmatch, x))) >= len(x)]
    values = [name for name in numeric if not is_feature_figure(name)]
    is_mostly_text = 2 * len(values) < others.shape[1] and all(map(is_word, values))
    if is_mostly_text and not SAMPLE_HEADER.fullmatch(key) and taxonomy_of(cells, ""):
        return "taxonomy"
    sides = list(cells[key]), numeric
    if values and (FEATURE_HEADER.fullmatch(key) or any(are_taxa(x) or are_functions(x) for x in sides)):
        return "table"
    series = max(Counter(pattern_of(name) for name in values if not is_word(name)).values(), default=0)
    # Metadata is mostly codes and rounded amounts, while an instrument's values all differ.
    measured = sum(cells[name].nunique() > 0.7 * len(cells) for name in values)
    are_all_numbers = len(numeric) == others.shape[1] > (3 if is_header(key) else 1)
    width = others.shape[1]
    is_block = series >= max(MIN_SERIES, width / 2) or measured >= max(MIN_MEASURED, 2 * width / 3)
    return "table" if values and (are_all_numbers or is_block) else "metadata"


def role_of(file: Contents) -> Role:
    """What a file is for: a table, unless it holds only other things."""
    roles = set(map(role, file.parts))
    return "table" if "table" in roles or not roles else min(roles)


def the_one(found: Sequence[Found], source: str, what: str) -> Found:
    """The first of a workbook's sheets, or the only one of a container's objects."""
    if not found:
        raise NotATable(f"{source} holds no {what} that phenotax can read. Give it as a TSV or CSV file.")
    if found[1:] and not isinstance(found[0], Grid):
        raise InputError(
            f"{source} holds several objects that could be the {what}: {some((x.name for x in found), 12)}. "
            "In R, save the one that you mean with saveRDS, and give that file."
        )
    return found[0]


def described_in(file: Contents, wanted: Role) -> Grid | Frame:
    """The part that describes the samples or the features. Of a draft, that is one of its sides."""
    if file.archive:
        raise InputError(f"{file.source} is an archive of several files. Unpack the {wanted}, and give that.")
    drafts = [x for x in file.parts if isinstance(x, Draft)]
    sides = [(x, by_sample_id(x.rows) if wanted == "metadata" else x.columns) for x in drafts]
    found: list[Grid | Frame] = [
        Frame(x.source, x.format, cells, x.name) for x, cells in sides if cells.shape[1]
    ]
    others = [x for x in file.parts if not isinstance(x, Draft)]
    found = found or [x for x in others if len(file.parts) == 1 or role(x) == wanted]
    if found[1:] and isinstance(found[0], Grid):  # A cover sheet has no IDs, and few rows.
        return max(found, key=_as_a_sheet)
    # Copies are no choice: a phyloseq object and its rarefied version have the same metadata.
    frames = [x.cells for x in found if isinstance(x, Frame)]
    return the_one(found[:1] if all(x.equals(frames[0]) for x in frames) else found, file.source, wanted)


def _as_a_sheet(part: Grid | Frame) -> float:
    cells = text_of(part)
    has_ids = cells.shape[1] > 1 and any(map(heads_samples, cells))
    return float("inf") if has_ids else len(cells) * (cells.shape[1] > 1)
