"""From a verb's table, metadata and label to a cohort."""

from collections.abc import Mapping
from typing import Any

from phenotax.data.cohort import Cohort, join
from phenotax.io.read import read_table
from phenotax.io.sheets import read_metadata
from phenotax.options import Labelling, Option, Reading, pick


def read_cohort(table: Any, metadata: Any, label: str, options: Mapping[str, Any]) -> Cohort:
    """Read profiles and metadata, and join them by sample ID."""
    label = Option("It names the metadata column to predict.", kind=str).checked("label", label)
    sheet = read_metadata(metadata)
    profiles = read_table(table, sample_hint=sheet.values(), ignore=[metadata], **pick(options, Reading))
    return join(profiles, sheet, label, pick(options, Labelling))
