"""What a container can hold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.data.matrices import Matrix


@dataclass(frozen=True, eq=False)
class Assay:
    """A matrix of numbers, and what its container says of each side.

    Attributes:
        name: The object's name; empty if it has none.
        format: Its kind, in its users' words.
        values: (rows, columns).
        rows: Indexed by the rows' names. It has no columns if nothing more is known.
        columns: The same for the columns.
        is_oriented: Whether the rows are known to be the samples.
        notes: What was chosen, in sentences for the user.
    """

    name: str
    format: str
    values: Matrix
    rows: pd.DataFrame
    columns: pd.DataFrame
    is_oriented: bool = True
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Frame:
    """Columns of any type, which may be abundances, metadata or a taxonomy. A RangeIndex stands for no row names."""

    name: str
    format: str
    cells: pd.DataFrame

    def keyed(self) -> pd.DataFrame:
        """The cells with an index that is the file's own: the row names, or else the first column."""
        is_unnamed = isinstance(self.cells.index, pd.RangeIndex) and self.cells.shape[1] > 1
        return self.cells.set_index(self.cells.columns[0]) if is_unnamed else self.cells


Part = Assay | Frame


def are_abundances(values: Matrix) -> bool:
    """Whether no value is negative or missing, as some are after a log-ratio or scaling."""
    return 0 not in values.shape and bool(values.min() >= 0)


def chosen_layer(layers: dict[str, Matrix], word: str) -> tuple[Matrix, tuple[str, ...]]:
    """Of several versions of one matrix, the counts, or else the first that isn't transformed. With a note."""

    def merit(name: str) -> tuple[bool, bool, bool]:
        values = layers[name]
        is_usable = are_abundances(values)
        is_whole = is_usable and values.max() > 1 and abs(values - np.rint(values)).max() == 0
        return is_usable, name == "counts", bool(is_whole)

    if len(layers) == 1:
        return next(iter(layers.values())), ()
    name = max(layers, key=merit)
    others = ", ".join(repr(other) for other in layers if other != name)
    return layers[name], (f"The {word} {name!r} was read, and not {others}.",)
