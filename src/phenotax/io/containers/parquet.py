"""Parquet, through the optional pyarrow."""

import io

from phenotax.io import limits
from phenotax.io.parts import Frame
from phenotax.io.text.opening import Blob, NotATable


def parts(blob: Blob) -> list[Frame]:
    """The file's columns, with the index that pandas may have stored."""
    data, source = blob.data, blob.source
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
    return [Frame(source, "Parquet", table.to_pandas(use_threads=False))]
