"""A trained model, and how it scores a new table."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.sheet import Sheet, align, column, note_codes, upright
from phenotax.data.table import ASSAY, Matrix, Table, dense, membership
from phenotax.data.target import Classes, Target
from phenotax.errors import DOUBTS, NO_SIGNAL, Finding, InputError, some
from phenotax.model.covariates import Adjustment, Encoding
from phenotax.model.explain import pushes
from phenotax.model.genera import BY_GENUS, is_finer, lacks_finer
from phenotax.model.guard import Guard, Verdict
from phenotax.model.guard.causes import Comparison
from phenotax.model.guard.samples import Measures
from phenotax.model.mix import Mix
from phenotax.model.predictors.support_vectors import SupportVectors
from phenotax.model.threads import workers
from phenotax.model.unsure import unsure_calls, unsure_findings
from phenotax.taxa.matching import match, note_other_names
from phenotax.taxa.names import short_name
from phenotax.taxa.ranks import Lineage

# Cells scored at once, so that a large sparse table is never dense.
BLOCK_CELLS = 600_000
TAXA_NAMED = 5


class Scored(NamedTuple):
    """A table's shares of a model's features, once repaired, with each sample's scores and the guard's verdict."""

    shares: Matrix
    scores: np.ndarray
    verdict: Verdict
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """Predicts a label from profiles.

    Attributes:
        target: What it predicts.
        features: The features it knows.
        lineages: One for each feature.
        rank: The rank its table was read at, if any.
        keep_host: Whether host reads were a feature.
        mix: The predictors.
        call_weights: It calls the class with the largest probability times this weight.
        typical: Each predictor's median input, which explanations start from.
        guard: What tells a poor match from a good one.
        adjustment: The covariates' part, if it has one.
        about: Its name, settings, cross-validated scores and provenance.
        usual: Its training samples' class shares, or their mean label. Format 1 lacks it.
        companion: The model of genera that scores tables which lack its finer features.
    """

    target: Target
    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    rank: str | None
    keep_host: bool
    mix: Mix
    call_weights: np.ndarray
    typical: tuple[np.ndarray, ...]
    guard: Guard
    adjustment: Adjustment | None = None
    about: dict[str, Any] = field(default_factory=dict)
    usual: np.ndarray | None = None
    companion: "FittedModel | None" = None

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The doubts that its training raised, which hold for its predictions too."""
        meanings = {
            code: text
            for code, text in (NO_SIGNAL | DOUBTS).items()
            if code in self.about.get("findings", ())
        }
        return tuple(
            Finding(
                code,
                f"The model's training found that {text}. Read its report before relying on these calls.",
            )
            for code, text in meanings.items()
        )

    @property
    def holds_profiles(self) -> bool:
        """Whether training profiles could be recovered from the model."""
        return any(isinstance(member.predictor, SupportVectors) for member in self.mix.members)

    def find(self, table: Table) -> np.ndarray:
        """The position of each of a table's features among the model's, or -1."""
        return match(
            self.features, self.lineages, self.rank, zip(table.features, table.lineages, strict=True)
        )

    def for_table(self, table: Table) -> "FittedModel":
        """The model that scores a table: this one or its companion. Names decide, so every sample gets the same."""
        if not self.companion:
            return self
        shared = np.array([j >= 0 and is_finer(self.features[j], self.lineages[j]) for j in self.find(table)])
        if shared.mean() > 1 / 2 or not lacks_finer(shared, self.companion.find(table)):
            return self
        about = {name: value for name, value in self.about.items() if name not in ("scores", "intervals")}
        return replace(self.companion, about=about | {"model": "genus companion", "settings": {}})

    def predict(
        self, table: Table, sheet: Sheet | None = None, explain: bool = False, guarded: bool = True
    ) -> pd.DataFrame:
        """A row for each sample of a table that was read as the training table was. `sheet` has any covariates."""
        if (model := self.for_table(table)) is not self:
            return model.predict(table.noting(BY_GENUS), sheet, explain, guarded)
        shares, scores, verdict, notes, findings = self.score(table, guarded)
        coverage, poor, unusual = verdict.coverage, verdict.poor, verdict.unusual
        if self.adjustment:
            covariates, codes = read_covariates(table, sheet, self.adjustment.encoding)
            scores, notes = self.adjustment.apply(scores, covariates), (*notes, *codes)
        answers = self.target.answers(scores)
        calls = self.target.call(answers, self.call_weights)
        frame = pd.DataFrame(self.target.columns(answers, calls))
        frame.loc[poor] = np.nan
        unsure, doubt = unsure_calls(self.about, self.target, answers, calls)
        findings += unsure_findings(self.about, self.target, int((unsure & ~poor).sum()))
        flags = ["no call: no reads", "no call: too few of the model's taxa", "unlike the training samples"]
        frame["coverage"], frame["flag"] = (
            coverage.round(3),
            np.select([table.totals() == 0, poor, unusual, unsure], [*flags, doubt], ""),
        )
        if explain:
            frame[["taxa_for", "taxa_against"]] = self._name_pushes(shares, scores, calls)
            frame.loc[poor, ["taxa_for", "taxa_against"]] = np.nan
        frame.insert(0, "sample_id", table.samples)
        frame.attrs["notes"] = [*table.notes, *notes]
        frame.attrs["findings"] = list(map(asdict, (*findings, *self.findings)))
        return frame

    def score(self, table: Table, guarded: bool = True) -> Scored:
        """Match a table's features to the model's and score its samples, refusing a poor match if `guarded`."""
        found = self.find(table)
        known = np.flatnonzero(found >= 0)
        onto = membership(known, found[known], (len(found), len(self.features))).astype(np.float32)
        if table.format == ASSAY:  # The guard needs a whole profile.
            shares, is_empty = dense(table.shares() @ onto), table.totals() == 0
            return Scored(
                shares, self.mix.scores(shares), Verdict(1.0 - is_empty, is_empty, {}, None, len(shares))
            )
        shares, repairs = self.guard.repaired(table, onto)
        step = 1 + BLOCK_CELLS // len(self.features)

        def score_block(start: int) -> tuple[np.ndarray, ...]:
            block = dense(shares[start : start + step])
            return self.mix.scores(block), *self.guard.usual.measure(block)

        parts = [score_block(0)]
        if shares.shape[0] > step:
            with workers() as pool:
                parts += pool.map(score_block, range(step, shares.shape[0], step))
        scores, *measures = (np.concatenate(part) for part in zip(*parts, strict=True))
        notes = note_other_names(
            ((table.features[j], table.lineages[j]), (self.features[found[j]], self.lineages[found[j]]))
            for j in known
        )
        verdict = self.guard.judge(shares, Measures(*measures), table.placed_shares())
        shown = int(np.count_nonzero(shares.sum(axis=0)))
        compared = Comparison(table, self.features, self.lineages, known, shown, verdict)
        if guarded:
            if not (with_reads := table.totals() > 0).any():
                raise InputError(f"{table.source} has no sample with reads. Check the profiler's output.")
            if verdict.poor[with_reads].mean() > 0.5 or self.guard.lacks_taxa(verdict, shown):
                raise compared.refusal()
        return Scored(shares, scores, verdict, (*notes, *repairs, *compared.notes()), (*compared.findings(),))

    def resembles_training(self, table: Table) -> bool:
        """Whether a table seems to be the training samples, or most of them, so that its scores validate nothing."""
        if table.format == ASSAY:
            return False
        model = self.for_table(table)
        shares = model.score(table, guarded=False).shares
        return model.guard.resembles_training(shares[np.flatnonzero(table.totals())])

    def _name_pushes(self, shares: Matrix, scores: np.ndarray, calls: np.ndarray) -> list[list[str]]:
        """For each sample, the taxa that most favour its call over the runner-up, and the reverse."""
        named = []
        for rows, block in pushes(self.mix, self.typical, shares):
            for row, push in enumerate(block, rows.start):
                toward = push[:, 0]
                if isinstance(self.target, Classes):
                    rival = next(c for c in np.argsort(-scores[row]) if c != calls[row])
                    toward = push[:, calls[row]] - push[:, rival]
                order = np.argsort(-toward, kind="stable")
                helping = [j for j in order[:TAXA_NAMED] if toward[j] > 0]
                opposing = [j for j in order[::-1][:TAXA_NAMED] if toward[j] < 0]
                named.append([self._listed(helping, toward), self._listed(opposing, toward)])
        return named

    def _listed(self, features: list[int], push: np.ndarray) -> str:
        return "; ".join(
            f"{short_name(self.features[j], self.lineages[j])} ({push[j]:+.2g})" for j in features
        )


def read_covariates(table: Table, sheet: Sheet | None, encoding: Encoding) -> tuple[pd.DataFrame, list[str]]:
    """The samples' covariates, and a note on any numbers that were taken as missing."""
    if sheet is None:
        raise InputError(
            f"The model uses the covariates {some(encoding.columns)}. Give them with --metadata."
        )
    known = [level for _, levels in encoding.text for level in levels]
    frame, _ = align(sheet, table.samples, known, table.id_heading)
    if absent := [sample for sample in table.samples if sample not in frame.index]:
        raise InputError(f"{sheet.source} lacks {some(absent)}, whose covariates the model needs. Add them.")
    headings = [column(frame, name, "--metadata") for name in encoding.columns]
    frame = frame[headings].set_axis(encoding.columns, axis=1)
    encoding.check(frame, sheet.source)
    return frame, note_codes(upright(sheet, table.samples), headings)
