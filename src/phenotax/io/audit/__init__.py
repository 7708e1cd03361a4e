"""From a draft to a table: which rows and columns are samples and abundances, and of what kind."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io.audit.aside import with_columns
from phenotax.io.audit.non_features import non_features
from phenotax.io.audit.pooling import pooled
from phenotax.io.audit.repeats import mark_ranks, refuse_unmarked_ranks, without_strata
from phenotax.io.audit.samples import with_ids, without_non_samples
from phenotax.io.audit.values import in_percent, with_kind
from phenotax.io.layout import no_numbers
from phenotax.io.naming import feature_names
from phenotax.io.orientation import oriented
from phenotax.io.parts import Draft, Frame, by_sample_id
from phenotax.io.request import Request, checked
from phenotax.io.sheets import sheet_of
from phenotax.notices.notice import Notice


def audit(draft: Draft, request: Request) -> Table:
    """The table of a draft's abundances. Whatever else it says of the samples becomes its sheet."""
    if draft.values.shape != (len(draft.rows), len(draft.columns)):
        raise InputError(
            f"{draft.source} names {len(draft.rows):,} rows and {len(draft.columns):,} columns, but its values have"
            f" the shape {draft.values.shape}. Give each row and column a name."
        )
    is_laid_out = not draft.is_oriented  # Only then can other things stand among the samples.
    draft = without_non_samples(oriented(draft, request), request) if is_laid_out else draft
    draft = without_strata(with_ids(draft, request), request)
    names, lineages, notes = feature_names(draft.columns, request)
    if 2 * list(draft.columns.index).count("") > len(names) > 1 and len(set(names)) < len(names):
        raise InputError(f"Most features of {draft.source} have no name. Give each its taxon or ID.")
    table = Table(draft.values, tuple(draft.rows.index), tuple(names), tuple(lineages), source=draft.source)
    reasons = non_features(table, draft, request)
    if len(reasons) == len(names) > 0:
        raise no_numbers(draft.source)
    aside = [(names[j], draft.turned().texts(j), reason) for j, reason in reasons.items()]
    is_aside = np.isin(np.arange(len(names)), list(reasons))
    draft = draft.turned().without(is_aside).turned()
    if not isinstance(values := draft.values, np.ndarray):
        values = sparse.csr_array(values)
        values.sum_duplicates()
        values.eliminate_zeros()
    table = replace(
        table,
        values=values,
        features=tuple(name for name, out in zip(names, is_aside, strict=True) if not out),
        lineages=tuple(lineage for lineage, out in zip(lineages, is_aside, strict=True) if not out),
        format=draft.format,
        notes=(*draft.notes, *notes),
        id_heading=str(draft.rows.index.name or ""),
        is_bare=draft.is_bare,
        companions={other.name: other for other in draft.companions},
    )
    if headings := [name for name in draft.rows if str(name).split(" (")[0]]:
        sheet = sheet_of(Frame(draft.source, "", by_sample_id(draft.rows[headings])))
        table = replace(table, sheet=sheet).noting(*[Notice("set-aside/asked", names=headings)] * is_laid_out)
    table = with_columns(table, aside)
    table = with_kind(replace(table, in_percent=in_percent(table, draft)), request, draft)
    table = mark_ranks(checked(pooled(table)))
    refuse_unmarked_ranks(table)
    return table
