"""Whether a table's values are shares of a whole, intensities or already transformed, or a mixture of those."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phenotax.data.matrices import Matrix, dense
from phenotax.data.table import Table
from phenotax.errors import InputError, counted, some
from phenotax.io import limits
from phenotax.io.audit.kinds import Kind, judge_names
from phenotax.io.audit.sums import is_closed, ranked, some_rows
from phenotax.io.orientation import NUMBERED
from phenotax.io.request import first_fault
from phenotax.options import Values
from phenotax.taxa.names import is_opaque, parse_lineage
from phenotax.taxa.ranks import Lineage

# Negative values in a smaller share of the features are slips or codes, and no transform.
SIGNED = 0.2
# Sequencing finds a few reads of something, while an instrument's smallest peak is far above this.
FEW_READS = 10
# A typical feature follows its sample's overall level this closely where sequencing depth sets both.
TOGETHER = 0.5
# A sample with this many times less of everything than most is a blank.
BLANK = 20
# A table mixes kinds if each has this many features. Fewer numbers among taxa are set aside as metadata.
MANY, MAX_JUDGED = 30, 2000
MIN_SAMPLES = 8
# Up to this many plain words beside a list of IDs are likelier metadata than the compounds that have a name.
FEW_WORDS = 8
# Without the name, the option would change the first table.
FOR_ALSO = "For a table given with --also, put its name first, as in --values metabolites=intensities."
ASSUMED: dict[Values, str] = {
    "shares": "Each sample is scaled to sum to one.",
    "intensities": "They are not scaled to a total. Each feature's logarithm is standardised.",
    "transformed": "Each feature is standardised. If the transform was fitted to all the samples, as z-scores and"
    " batch corrections are, then test samples shaped it, which is outside phenotax's control.",
}


def kind_of(
    values: Matrix, features: Sequence[str], lineages: Sequence[Lineage] | None
) -> tuple[Values, str]:
    """What the (samples, features) values are, and the evidence. Shares need none, unless they are in doubt."""
    step = 1 + len(features) // MAX_JUDGED
    if not isinstance(values, np.ndarray) and not values.nnz > values.shape[0] * values.shape[1] / 2:
        return "shares", ""
    cells = dense(some_rows(values)[:, ::step])
    known = cells[np.isfinite(cells)]
    is_whole, found = bool((known == known.round()).all()), known[known > 0]
    if (cells < 0).any():
        is_signed = (cells < 0).any(axis=0).mean() >= SIGNED and len(np.unique(known[known < 0])) >= 3
        return ("transformed", "many are negative") if is_signed else ("shares", "")
    if not len(found):
        return "shares", ""
    totals = np.nan_to_num(dense(some_rows(values))).sum(axis=1, dtype=np.float64)
    totals = totals[totals > 0]
    if len(totals) < MIN_SAMPLES or totals.min() > 0.98 * totals.max():
        return "shares", ""
    looks = ""
    if is_whole and found.min() <= FEW_READS:
        looks = "they look like read counts"
    elif totals.max() <= 1.02:
        looks = "no sample sums to over 1"
    # Reads leave zeros. Without any, these could as well be concentrations.
    if (looks and len(found) < len(known)) or are_organisms(features[::step], lineages and lineages[::step]):
        return "shares", ""
    if looks:
        return "shares", looks
    if 2 * len(found) < cells.size:
        return "shares", "most are zero"
    if len(known) < cells.size:
        return "intensities", "they have gaps and are not of taxa"
    if _rise_together(cells[cells.any(axis=1)]):
        return "shares", "they rise and fall together, as they would with sequencing depth"
    return "intensities", "they are not of taxa, nor counts, and make no whole"


def are_organisms(features: Sequence[str], lineages: Sequence[Lineage] | None) -> bool:
    """Whether most names are of taxa or OTUs. Other IDs, such as K00001 and HMDB01, say nothing either way."""
    kinds = judge_names(features, lineages).kinds
    are_taxa = [
        kind == Kind.KNOWN
        or (kind == Kind.WRITTEN and bool(any(lineage) or is_opaque(name) or NUMBERED.search(name)))
        for kind, name, lineage in zip(kinds, features, lineages or map(parse_lineage, features), strict=True)
    ]
    return 2 * sum(are_taxa) > len(features)


def are_measured_ids(table: Table) -> bool:
    """Whether features named by IDs are no shares, so that the plain words beside them may be named compounds."""
    names = judge_names(table.features, table.lineages)
    if not names.uniform or names.odd.sum() <= FEW_WORDS or table.format.startswith("HUMAnN"):
        return False
    ids = table.select(np.flatnonzero(~names.odd))
    return not are_organisms(ids.features, ids.lineages) and (
        not table.kind.is_relative or kind_of(ids.values, ids.features, ids.lineages)[0] != "shares"
    )


def _rise_together(cells: np.ndarray) -> bool:
    """Whether one factor scales all of a sample's values, as depth does those of genes and pathways."""
    common = cells[:, (cells > 0).mean(axis=0) >= 0.9]
    if common.shape[1] < MANY:
        return False
    logs = np.log(np.where(common > 0, common, np.median(common, axis=0)))
    level = np.median(logs - logs.mean(axis=0), axis=1, keepdims=True)
    # Blanks are low in everything. The plain ones are left out, and ranks limit the sway of the rest.
    real = level[:, 0] > np.median(level) - np.log(BLANK)
    return bool(np.median(ranked(level[real]).T @ ranked(logs[real])) > TOGETHER)


def as_kind(table: Table, stated: Values | None) -> Table:
    """The table as the kind that was stated or that its values show, refusing a cell that doesn't fit."""
    kind, evidence = (stated, "") if stated else kind_of(table.values, table.features, table.lineages)
    if fault := first_fault(table, kind):
        remedy = "Correct it, or if the values are logarithms or the like, add --values transformed."
        if kind == "transformed" or not fault.endswith(("missing.", ").")):
            remedy = "Correct it."
        elif stated == "shares":
            remedy = "Give counts or relative abundances, not transformed values, with 0 for an absent taxon."
        elif stated == "intensities":
            remedy = "Intensities are expected here, so give the values from before any transform."
        elif kind == "shares":
            remedy = (
                "Counts and relative abundances need a number in every cell, with 0 for an absent taxon. For"
                " intensities add --values intensities, and for transformed values --values transformed."
            )
        raise InputError(f"{fault} {remedy} {FOR_ALSO}" if "--values" in remedy else f"{fault} {remedy}")
    why = f", since {evidence}; --values overrules that" if evidence else ""
    assumed = f"The values of {table.source} were taken as {kind}{why}. {ASSUMED[kind]}"
    if kind == "shares":
        return table.noting(assumed) if evidence else table
    limits.check(table.source, "values", len(table.samples) * len(table.features))
    values = dense(table.values)
    # Joining tables by hand leaves a sample that was never measured as a row of zeros.
    if len(table.features) > 1 and (blank := ~np.nan_to_num(values).any(axis=1)).any():
        values = np.where(blank[:, None], np.nan, values)
    table = replace(table, values=values, unit=kind, rank=None).noting(assumed)
    if gaps := int(np.isnan(values[table.present()]).sum()):
        return table.noting(
            f"{table.source} has {counted(gaps, 'missing cell')}. Each counts as its feature's mean, so write 0 for"
            " what was measured and not found."
        )
    return table


def refuse_mixed(table: Table) -> None:
    """Refuse taxa with another kind of data pasted on, since one scaling would drown one of them."""
    if len(table.features) < MANY + 5 or len(table.samples) < MIN_SAMPLES:
        return
    if not isinstance(table.values, np.ndarray):
        return
    values = np.nan_to_num(some_rows(table.values)).astype(np.float64, copy=False)
    for taxa in _candidates(table, values):
        if taxa.sum() >= 5 and (~taxa).sum() >= MANY and _differ(values[:, taxa], values[:, ~taxa]):
            first, second = (some(np.array(table.features, object)[part], 2) for part in (taxa, ~taxa))
            raise InputError(
                f"{table.source} mixes two kinds of data, and scaling them as one would drown one kind: the abundances"
                f" {first}, and the values of {second}. Save each kind as a table of its own, and run: phenotax train"
                f" taxa.tsv --also other=other.tsv, with your other options. To read it"
                " as one kind all the same, add --values shares or --values intensities."
            )


def _candidates(table: Table, values: np.ndarray) -> list[np.ndarray]:
    """Masks of the features that may be the abundances: those named as taxa, and a run that makes a whole."""
    masks, places = [~judge_names(table.features, table.lineages).doubtful], np.arange(values.shape[1])
    for order in (places, places[::-1]):
        sums = values[:, order].cumsum(axis=1)
        for whole in (1, 100):
            if (ends := np.flatnonzero((np.abs(sums / whole - 1) < 1e-3).mean(axis=0) > 0.9)).size:
                masks.append(np.isin(places, order[: ends[-1] + 1]))
    return masks


def _differ(taxa: np.ndarray, rest: np.ndarray) -> bool:
    """Whether most of the rest could not be more of the same abundances."""
    sums, rest = taxa.sum(axis=1), rest[:, rest.any(axis=0)]
    if taxa.min() < 0 or not rest.size:
        return False
    # Columns of metadata are mostly codes, while measurements differ in nearly every sample.
    rest = rest[:, (np.diff(np.sort(rest, axis=0), axis=0) > 0).mean(axis=0) > 0.25]
    if rest.shape[1] < MANY:
        return False
    are_counts = (taxa == taxa.round()).all() and sums.max() > 102
    misfits = (rest < 0).any(axis=0) | (are_counts & (rest != rest.round()).any(axis=0))
    if not are_counts and (is_closed(sums, 0.02) or np.median(rest.sum(axis=1)) > 100 * sums.max()):
        misfits |= rest.max(axis=0) > 1.02 * sums.max()
    return bool(misfits.mean() > 0.5)
