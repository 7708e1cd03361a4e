"""What a file or an object holds before it is audited."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from phenotax.data.matrices import Matrix, dense
from phenotax.data.metadata import distinct
from phenotax.io.text.grid import Grid
from phenotax.io.text.values import Written, as_text
from phenotax.notices.notice import Notice

Column = tuple[str, list[str]]  # A heading and its cells


@dataclass(frozen=True, eq=False)
class Draft:
    """A matrix of numbers, and what its source says of each side.

    Attributes:
        source: The file or object, as messages name it.
        format: Its kind, in its users' words.
        values: (rows, columns), with NaN for a cell that holds no number.
        rows: Indexed by the rows' names, which are empty if it has none. Its columns say whatever else is known.
        columns: The same for the columns.
        name: The object's name, in a file of several.
        is_oriented: Whether the rows are known to be the samples.
        usually_rows: Whether they are if nothing shows otherwise, as in Python.
        is_bare: Whether the samples had no IDs, and are numbered from 0.
        made_by: The program that wrote it, if it says.
        written: The cells as text, if any isn't a plain number.
        apart: The names of numbers that stand among the text, away from the main block.
        companions: The other kinds of data that the same object holds on these samples.
    """

    source: str
    format: str
    values: Matrix
    rows: pd.DataFrame
    columns: pd.DataFrame
    name: str = ""
    is_oriented: bool = True
    usually_rows: bool = False
    is_bare: bool = False
    made_by: str = ""
    notes: tuple[Notice, ...] = ()
    written: Written | None = None
    apart: frozenset[str] = frozenset()
    companions: tuple["Draft", ...] = ()

    def turned(self) -> "Draft":
        """The same with rows for columns."""
        written = self.written and self.written.turned()
        return replace(self, values=self.values.T, rows=self.columns, columns=self.rows, written=written)

    def without(self, rows: np.ndarray) -> "Draft":
        """The draft without the rows of a mask."""
        if not rows.any():
            return self
        kept = np.flatnonzero(~rows)
        written = self.written and self.written.take(kept)
        return replace(self, values=self.values[kept], rows=self.rows.iloc[kept], written=written)

    def texts(self, row: int) -> list[str]:
        """A row's cells as a person typed them, or would have."""
        numbers = map(as_text, dense(self.values[[row]])[0].tolist())
        if self.written is None:
            return list(numbers)
        return [
            text or x for text, x in zip(self.written.texts[self.written.codes[row]], numbers, strict=True)
        ]

    def noting(self, *notes: Notice) -> "Draft":
        """The same draft with more notes."""
        return replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True, eq=False)
class Frame:
    """Columns of any type, which may be abundances, metadata or a taxonomy. A RangeIndex stands for no row names."""

    source: str
    format: str
    cells: pd.DataFrame
    name: str = ""
    usually_rows: bool = False

    def row_names(self) -> list[Column]:
        """Each level of the index as text."""
        index = self.cells.index
        return [
            (as_text(x), list(map(as_text, index.get_level_values(k)))) for k, x in enumerate(index.names)
        ]


Part = Grid | Frame | Draft


def text_columns(columns: Sequence[Column], index: pd.Index | None = None) -> pd.DataFrame:
    """These columns as a frame, in which a repeated heading is numbered."""
    headings = distinct([heading for heading, _ in columns])
    return pd.DataFrame(
        dict(zip(headings, (cells for _, cells in columns), strict=True)), index, dtype=object
    )


def side(names: Iterable[object], about: pd.DataFrame | None = None) -> pd.DataFrame:
    """One side of a draft, from its names and any frame that has a row for each."""
    index = pd.Index([as_text(name) for name in names], dtype=object)
    return pd.DataFrame(index=index) if about is None else about.set_axis(index)


def by_sample_id(about: pd.DataFrame) -> pd.DataFrame:
    """A frame about samples with its index called `sample_id`, and any other column of that name renumbered."""
    if "sample_id" in about and about["sample_id"].astype(str).tolist() == about.index.tolist():
        about = about.drop(columns="sample_id")
    return about.set_axis(distinct(["sample_id", *map(str, about)])[1:], axis=1).rename_axis("sample_id")


def chosen_layer(layers: dict[str, Matrix]) -> tuple[Matrix, tuple[Notice, ...]]:
    """Of several versions of one matrix, the counts, or else the first that isn't transformed. With a note."""

    def merit(name: str) -> tuple[bool, bool, bool]:
        values = layers[name]
        is_usable = 0 not in values.shape and bool(values.min() >= 0)
        is_whole = is_usable and values.max() > 1 and abs(values - np.rint(values)).max() == 0
        return is_usable, name == "counts", bool(is_whole)

    if len(layers) == 1:
        return next(iter(layers.values())), ()
    name = max(layers, key=merit)
    return layers[name], (Notice("part-chosen", name=name, others=[x for x in layers if x != name]),)
