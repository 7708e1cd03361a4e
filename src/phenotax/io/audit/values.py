"""Whether a table's values are shares of a whole, intensities or already transformed. Only this judges that."""

from dataclasses import replace

import numpy as np

from phenotax.data.cells import UNDETECTED, is_gap
from phenotax.data.matrices import dense, some_rows
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.io import limits
from phenotax.io.headings import FUNCTION_HEADER, PERCENT
from phenotax.io.naming import places_of
from phenotax.io.organisms import Sign, are_functions, are_taxa, signs
from phenotax.io.parts import Draft
from phenotax.io.request import Request, first_fault
from phenotax.io.text.values import Written
from phenotax.notices.notice import Notice
from phenotax.options import Values

# Negative values in a smaller share of the features, or with fewer levels, are slips or codes and no transform.
SIGNED, MIN_LEVELS = 0.2, 3
# Totals are the same if the smallest is this share of the largest.
SAME = 0.98
# Sequencing finds a few reads of something, while an instrument's smallest peak is far above this.
FEW_READS = 10
# Some taxon has fewer reads than this, while copies by qPCR are more.
MIN_COPIES = 1000
# Few runs give a sample so many reads, while a gram of stool has more cells.
MAX_READS = 1e9
# The logarithms of counts and copies lie in this range: from log10 of 2 to log2 of 10^12.
MIN_LOG, MAX_LOG = 0.3, 40
# Values that could also be percentages must stay in the range of base 10, and within so many times their median.
MAX_LOG10, MAX_SKEW = 13, 4
JUDGED_FEATURES, MIN_VALUES = 2000, 10


def kind_of(table: Table, draft: Draft) -> tuple[Values, str]:
    """What the values are, and the key of the evidence. Shares need none, unless they are in doubt."""
    rows = some_rows(table.values)
    cells = dense(rows[:, :: 1 + len(table.features) // JUDGED_FEATURES])
    known = cells[np.isfinite(cells)]
    if len(np.unique(known[known < 0])) >= MIN_LEVELS and (cells < 0).any(axis=0).mean() >= SIGNED:
        return "transformed", "negative"
    totals = np.asarray(np.nansum(rows, 1, np.float64) if isinstance(rows, np.ndarray) else rows.sum(axis=1))
    found, totals = known[known > 0], totals[totals > 0]
    if not len(found):
        return "shares", ""
    are_logarithms = _are_logarithms(found, totals)
    are_equal = totals.min() > SAME * totals.max() and (len(totals) > 2 or is_closed(totals))
    # Many logarithms have much the same sum too.
    if are_equal and (totals.max() <= 102 or not are_logarithms):
        return "shares", ""
    is_of_taxa, are_reads = are_taxa(table.features, table.lineages), _are_reads(found)
    has_zeros, is_mostly_zero = len(found) < len(known), 2 * len(found) < len(known)
    is_part = totals.max() <= (102 if is_of_taxa else 1.02)
    if not is_of_taxa and places_of(draft.columns):
        return "intensities", "peaks"
    if (is_of_taxa or has_zeros) and are_logarithms:
        return "transformed", "logarithms"
    # One sample's file lists only what was found, so its lack of zeros shows nothing.
    has_no_rare_taxa = is_of_taxa and found.min() > MIN_COPIES and not is_mostly_zero and len(totals) > 2
    if not are_reads and (has_no_rare_taxa or np.median(totals) > MAX_READS):
        return "intensities", "absolute"
    if is_of_taxa:
        return "shares", "" if is_part or are_reads else "taxa"
    if are_functions(table.features) or FUNCTION_HEADER.fullmatch(str(draft.columns.index.name)):
        return "shares", ""
    if (are_reads or is_part) and len(table.features) > 1:
        # Reads leave zeros. Without any, these could as well be concentrations.
        return "shares", "" if has_zeros else "reads" if are_reads else "fractions"
    return ("shares", "zeros") if is_mostly_zero and len(known) == cells.size else ("intensities", "measured")


def is_closed(totals: np.ndarray) -> bool:
    """Whether every total is 1, or every one is 100, but for rounding."""
    return any(np.allclose(totals, whole, rtol=0.005) for whole in (1, 100))


def _are_reads(found: np.ndarray) -> bool:
    """Whole numbers, of which some are small. If all are multiples of 1,000, they are reads in another unit."""
    if (found % 1).any() or found.max() >= 2**53:
        return False
    return bool(found.min() <= FEW_READS * np.gcd.reduce(found.astype(np.int64)))


def _are_logarithms(found: np.ndarray, totals: np.ndarray) -> bool:
    top = MAX_LOG if totals.max() > 102 else min(MAX_LOG10, MAX_SKEW * float(np.median(found)))
    is_in_range = np.quantile(found, 0.1) >= MIN_LOG and 1 < found.max() <= top
    return bool(is_in_range and (found % 1).any() and len(found) >= MIN_VALUES)


def with_kind(table: Table, request: Request, draft: Draft | None = None) -> Table:
    """The table as the kind that was stated or that its draft shows, refusing a cell that doesn't fit."""
    kind, evidence = (
        (request.values or "shares", "") if request.values or not draft else kind_of(table, draft)
    )
    _check_cells(table, kind, request, draft.written if draft else None)
    why = Notice(f"evidence/{evidence}") if evidence else ""
    note = Notice(f"values/{kind}", source=table.source, why=why)
    if kind == "shares":
        table = table if table.kind.is_relative else replace(table, unit="other")
        return table.noting(note) if evidence else table
    limits.check(table.source, "values", len(table.samples) * len(table.features))
    values = dense(table.values)
    # Joining tables by hand leaves a sample that was never measured as a row of zeros.
    if len(table.features) > 1 and (blank := ~np.nan_to_num(values).any(axis=1)).any():
        values = np.where(blank[:, None], np.nan, values)
    table = replace(table, values=values, unit=kind).noting(note)
    gaps = int(np.isnan(values[table.present()]).sum())
    return table.noting(Notice("missing-cells", source=table.source, cells=gaps)) if gaps else table


def _check_cells(table: Table, kind: Values, request: Request, written: Written | None) -> None:
    fault = first_fault(table.values, kind)
    if written:
        is_faulty = written.where(lambda text: not is_gap(text)) & np.isnan(table.values)
        if (
            kind == "transformed"
        ):  # Zero is not their least value, so it can't stand for what was not detected.
            is_faulty |= written.where(UNDETECTED.fullmatch)
        fault = next(((i, j) for i, j in np.argwhere(is_faulty)), fault)
    if fault is None:
        return
    (i, j), value = fault, table.values[fault]
    text, line = written.cell(i, j) if written else ("", 0)
    option = f"--values {request.roles.table}{'=' if request.roles.table else ''}"
    is_taxon = signs([table.features[j]], [table.lineages[j]])[0] <= Sign.HARMLESS
    if value == 0:
        problem = f"{text!r}, which can't count as zero among logarithms. Write the limit of detection on their scale"
    elif not np.isnan(value):
        problem = f"negative ({value:g}). Correct it" if value < 0 else f"{value:g}. Correct it"
        problem += f" or, for logarithms and the like, add {option}transformed" * bool(
            value < 0 and not request.values
        )
    elif not is_gap(text):
        problem = f"{text[:40]!r}, not a number. Correct it"
    else:
        problem = f"missing{f' ({text!r})' * bool(text)}. Write 0 where nothing was found"
        problem += f" or, if these are measurements, add {option}intensities" * (
            not is_taxon and not request.values
        )
    raise InputError(
        f"{table.source}{f', line {line}' * bool(line)}: the value of {some([table.features[j]])} in sample"
        f" {table.samples[i]!r} is {problem}.{' If that is no abundance, add --set-aside NAME.' * (not is_taxon)}"
    )


def in_percent(table: Table, draft: Draft) -> tuple[str, ...]:
    """The features with a percent sign in their cells, or all of them if the heading over the table says so."""
    if any(PERCENT.search(str(side.index.name)) for side in (draft.rows, draft.columns)):
        return table.features
    if draft.written is None:
        return ()
    is_marked = draft.written.where(lambda text: text.endswith("%")).any(axis=0)
    return tuple(table.features[j] for j in np.flatnonzero(is_marked))
