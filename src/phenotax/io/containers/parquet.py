"""Parquet, through the optional pyarrow."""

import io

import pandas as pd

from phenotax.io import limits
from phenotax.io.containers.parts import Frame
from phenotax.io.text.opening import NotATable


def frame(data: bytes, source: str) -> Frame:
    """The file's columns, with the index that pandas may have stored."""
    try:
        from pyarrow import parquet
    except ImportError:
        raise NotATable(
            f"{source} is a Parquet file, which needs phenotax's extra 'parquet'. Install that, or run "
            "pip install pyarrow, or export the table with pandas' to_csv."
        ) from None
    file = parquet.ParquetFile(io.BytesIO(data))
    about = file.metadata
    limits.check(source, "values", about.num_rows * about.num_columns)
    size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    limits.check_unpacked(source, "bytes", size, len(data))
    table = file.read(use_threads=False)
    table.validate(full=True)  # Damaged text would otherwise fail only when it is used.
    cells = table.to_pandas(use_threads=False)
    if isinstance(cells.index, pd.MultiIndex) or cells.index.name not in (None, *cells.columns):
        cells = cells.reset_index()
    return Frame("", "Parquet", cells)
