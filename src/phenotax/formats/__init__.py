"""Reading researchers' files as they are, and writing tables."""

from phenotax.formats.describing import describe
from phenotax.formats.reading import read_cohort, read_table
from phenotax.formats.sheets import read_metadata
from phenotax.formats.writing import write_table, write_tsv

__all__ = ["describe", "read_cohort", "read_metadata", "read_table", "write_table", "write_tsv"]
