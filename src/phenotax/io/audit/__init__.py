"""What each row and column of a table is: an abundance, a repeat of others, or a fact about the samples."""

from phenotax.data.table import Table
from phenotax.io.audit.non_features import without_metadata, without_non_features
from phenotax.io.audit.repeats import mark_ranks, refuse_unmarked_ranks, without_strata
from phenotax.io.audit.samples import without_false_samples, without_statistics
from phenotax.io.audit.values import are_measured_ids, as_kind, refuse_mixed
from phenotax.io.request import Request, first_fault


def audit(table: Table, request: Request) -> Table:
    """One source's table with only its abundances. Its other numbers move to its sheet, and notes name them."""
    if table.only_taxa or not table.features or not table.samples:
        return table
    if table.rank and len(table.samples) == 1:  # A profiler's own list of clades, of which a folder has many
        return table
    table = without_statistics(table, request.sample_hint)
    if not request.values and not request.roles.each_alone:
        refuse_mixed(table)
    # Otherwise the kind is judged once the metadata is out of the way.
    if request.values or first_fault(table) or are_measured_ids(table):
        table = as_kind(table, request.values)
    if not table.kind.is_relative:
        return without_metadata(table, request.roles)
    table = without_false_samples(table, request.sample_hint)
    table = without_strata(table, request.roles)
    table = without_non_features(table, request.roles)
    if not request.roles.each_alone:
        refuse_unmarked_ranks(table)
    # A profile of one sample is quicker to judge once it is merged with the rest.
    return mark_ranks(table) if len(table.samples) > 1 else table
