"""Matching, guarding and scoring a new table: one of shares, one of other values, or several."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phenotax.data.table import ASSAY, Matrix, Table, count_taxa, dense, membership, side_by_side
from phenotax.errors import Finding, InputError
from phenotax.model.fusion import has_data
from phenotax.model.guard.causes import Comparison
from phenotax.model.guard.levels import LevelGuard, note_lacking, refusal, remarks
from phenotax.model.guard.samples import Measures
from phenotax.model.guard.verdict import Fault, Verdict
from phenotax.model.measured import values_of
from phenotax.model.threads import workers
from phenotax.taxa.matching import note_other_names

if TYPE_CHECKING:
    from phenotax.model.fitted import FittedModel

# Cells scored at once, so that a large sparse table is never dense.
BLOCK_CELLS = 600_000


class Scored(NamedTuple):
    """A table's shares of a model's features, once repaired, with each sample's scores and the guard's verdict.

    With several tables their shares or levels lie side by side, and `used` says which tables scored each sample.
    """

    shares: Matrix
    scores: np.ndarray
    verdict: Verdict
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    used: np.ndarray | None = None


def score_shares(model: "FittedModel", table: Table, guarded: bool) -> Scored:
    guard, found = model.share_guard, model.find(table)
    known = np.flatnonzero(found >= 0)
    onto = membership(known, found[known], (len(found), len(model.features))).astype(np.float32)
    if table.format == ASSAY:  # The guard needs a whole profile.
        shares, is_empty = dense(table.shares() @ onto), table.totals() == 0
        return Scored(
            shares, model.mix.scores(shares), Verdict(1.0 - is_empty, is_empty, {}, None, len(shares))
        )
    own, shares, repairs = guard.repaired(table, onto)
    step = 1 + BLOCK_CELLS // len(model.features)

    def score_block(start: int) -> tuple[np.ndarray, ...]:
        block = dense(shares[start : start + step])
        return model.mix.scores(block), *guard.usual.measure(block)

    parts = [score_block(0)]
    if shares.shape[0] > step:
        with workers() as pool:
            parts += pool.map(score_block, range(step, shares.shape[0], step))
    scores, *measures = (np.concatenate(part) for part in zip(*parts, strict=True))
    notes = note_other_names(
        ((table.features[j], table.lineages[j]), (model.features[found[j]], model.lineages[found[j]]))
        for j in known
    )
    unknown = None
    if any(table.features[j] != model.features[found[j]] for j in known):
        unknown = (own > 0) @ (found < 0).astype(np.float32) / np.maximum(count_taxa(own), 1)
    verdict = guard.judge(shares, Measures(*measures), table.placed_shares(), unknown, table.species_shares())
    shown = int(np.count_nonzero(shares.sum(axis=0)))
    compared = Comparison(table, model.features, model.lineages, known, shown, verdict)
    if guarded:
        if not (with_reads := table.totals() > 0).any():
            raise InputError(f"{table.source} has no sample with reads. Check the profiler's output.")
        if verdict.poor[with_reads].mean() > 0.5 or guard.lacks_taxa(verdict, shown):
            raise compared.refusal(shares)
    return Scored(shares, scores, verdict, (*notes, *repairs, *compared.notes()), (*compared.findings(),))


def score_levels(model: "FittedModel", table: Table, guarded: bool) -> Scored:
    assert model.scaling and isinstance(model.guard, LevelGuard)
    levels = model.scaling.levels(values := values_of(table, model.features, model.lineages))
    lost, lacks = np.zeros(len(values)), list[str]()
    if (missing := np.isnan(values))[:, model.guard.telling].any():
        reliance = model.guard.reliance(model.mix, model.typical)
        lost = missing @ reliance
        if model.guard.telling[lacking := np.flatnonzero(missing.all(axis=0))].any():
            lacks = [note_lacking(table, model.features, lacking, reliance)]
    verdict = model.guard.judge(levels, lost)
    if guarded and verdict.poor[table.present()].mean() > 0.5:
        raise refusal(table, verdict, model.features, values)
    notes, findings = remarks(table, verdict)
    return Scored(levels, model.mix.scores(levels), verdict, (*lacks, *notes), findings)


def score_tables(model: "FittedModel", table: Table, guarded: bool) -> Scored:
    """Match and guard each table by itself. One that is too poor for a sample is taken as lacking."""
    n, blocks, notes, findings = len(table.samples), [], list[str](), list[Finding]()
    coverage, (used, unusual) = np.zeros((n, len(model.each))), np.zeros((2, n, len(model.each)), bool)
    for k, (part, one) in enumerate(zip(model.each, table.each, strict=True)):
        if not len(rows := np.flatnonzero(one.present())):
            blocks.append(np.zeros((n, len(part.features)), np.float32))
            continue
        scored = part.score(one.take(rows), guarded)
        sound = np.flatnonzero(~scored.verdict.poor)
        blocks.append(membership(rows[sound], sound, (n, len(rows))).astype(np.float32) @ scored.shares)
        coverage[rows, k], used[rows[sound], k] = scored.verdict.coverage, True
        unusual[rows, k] = scored.verdict.unusual
        notes, findings = [*notes, *scored.notes], [*findings, *scored.findings]
    shares, step = side_by_side(blocks), 1 + BLOCK_CELLS // sum(block.shape[1] for block in blocks)
    scores = np.vstack([model.scorer.scores(dense(shares[i : i + step])) for i in range(0, n, step)])
    least = np.minimum(np.where(used, coverage, 1).min(axis=1), coverage.max(axis=1))
    poor, doubtful = ~has_data(used), has_data(unusual & used)
    verdict = Verdict(least, poor, {Fault.ABUNDANCES: doubtful}, None, n)
    return Scored(shares, scores, verdict, tuple(notes), tuple(findings), used)
