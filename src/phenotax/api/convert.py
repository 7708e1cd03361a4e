"""The verb that merges profiles into one file."""

from dataclasses import replace
from typing import Any, Unpack

from phenotax.data.table import Table
from phenotax.files import StrPath, refuse_overwrite
from phenotax.io.read import read_table
from phenotax.io.write import write_table
from phenotax.options import Reading, check_options


def convert(table: Any, out: StrPath, **options: Unpack[Reading]) -> Table:
    """Write profiles as one table, .tsv or .biom, in the source's units and with any host reads."""
    options = check_options(options, Reading)
    refuse_overwrite(out, table, options["taxonomy"])
    if isinstance(table, Table) and table.host == "set aside":
        table = replace(table, host="as found")
    merged = read_table(table, ignore=[out], **options | {"keep_host": True})
    write_table(merged, out)
    # Training on the returned table must treat the host's reads as training on the file would.
    return merged if options["keep_host"] else replace(merged, host="as found")
