"""A model's part for a table of counts or relative abundances."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from phenotax.data.kinds import ABUNDANCES, Kind
from phenotax.data.matrices import Matrix, count_taxa, dense, membership
from phenotax.data.table import Table
from phenotax.model.reference import Reference
from phenotax.model.shift.abundances import AbundanceDetector
from phenotax.model.shift.causes import Comparison
from phenotax.model.shift.samples import Measures
from phenotax.model.shift.verdict import Fault, Verdict
from phenotax.model.table_model import Examined, TableModel
from phenotax.model.threads import workers
from phenotax.notices.notice import Notice
from phenotax.taxa.matching import match, note_other_names

# Cells scored at once, so that a large sparse table is never dense.
BLOCK_CELLS = 600_000


@dataclass(frozen=True, eq=False)
class AbundanceModel(TableModel):
    """`rank` is the one that its table was read at, if any, and `keep_host` whether host reads were a feature."""

    detector: AbundanceDetector
    rank: str | None = None
    keep_host: bool = False

    @property
    def kind(self) -> Kind:
        return ABUNDANCES

    def find(self, table: Table) -> np.ndarray:
        return match(
            self.features, self.lineages, self.rank, zip(table.features, table.lineages, strict=True)
        )

    def amounts(self, table: Table) -> Matrix:
        return table.relative_abundances() @ self._onto(self.find(table))

    def examine(self, table: Table) -> Examined:
        if table.is_assay:  # The shift detector needs a whole profile.
            abundances, is_empty = dense(self.amounts(table)), ~table.present()
            return Examined(
                abundances,
                self.ensemble.logits(abundances),
                Verdict(1.0 - is_empty, is_empty, {}, None, len(abundances)),
            )
        found = self.find(table)
        own, abundances, repairs = self.detector.repaired(table, self._onto(found))
        logits, measures = self._score_and_measure(abundances)

        known = np.flatnonzero(found >= 0)
        theirs = [(table.features[j], table.lineages[j]) for j in known]
        ours = [(self.features[j], self.lineages[j]) for j in found[known]]
        unknown = None
        if any(their_name != our_name for (their_name, _), (our_name, _) in zip(theirs, ours, strict=True)):
            unknown = (own > 0) @ (found < 0).astype(np.float32) / np.maximum(count_taxa(own), 1)
        verdict = self.detector.judge(
            abundances, measures, table.placed_shares(), unknown, table.species_shares()
        )

        shown = int(np.count_nonzero(abundances.sum(axis=0)))
        compared = Comparison(table, self.features, self.lineages, known, shown, verdict)
        is_refused = verdict.is_mostly_poor(table.present()) or self.detector.lacks_taxa(verdict, shown)
        notices = (*note_other_names(zip(theirs, ours, strict=True)), *repairs, *compared.notices())
        return Examined(
            abundances, logits, verdict, notices, compared.refusal(abundances) if is_refused else None
        )

    def examine_community(self, table: Table, reference: Reference) -> Examined:
        """`examine` for a ready-made model, to which every table is another laboratory's."""
        _, abundances, repairs = self.detector.repaired(table, self._onto(self.find(table)))
        logits, measures = self._score_and_measure(abundances)
        verdict = self.detector.judge_community(measures, table.placed_shares())
        odd = [table.samples[i] for i in np.flatnonzero(verdict.faults[Fault.COMMUNITY])]
        values = {"source": table.source, "samples": odd, "population": reference.population}
        notices = [
            Notice("shifted-table/community" if verdict.shift else "unusual-samples/community", **values)
        ]
        refusal = Notice("refused/community", theirs=table.features, **values)
        return Examined(
            abundances,
            logits,
            verdict,
            (*repairs, *notices * bool(odd)),
            refusal if verdict.is_mostly_poor(table.present()) else None,
        )

    def resembles_training(self, table: Table) -> bool:
        if table.is_assay:
            return False
        _, abundances, _ = self.detector.repaired(table, self._onto(self.find(table)))
        return self.detector.resembles_training(abundances[np.flatnonzero(table.present())])

    def fits(self, probe: np.ndarray) -> bool:
        shapes_agree = all(means.fits(probe) for means in self.detector.means)
        return shapes_agree and bool(np.isfinite(self.detector.judge(probe).coverage).all())

    def _onto(self, found: np.ndarray) -> sparse.csr_array:
        """The (table's features, model's features) matrix of matches."""
        known = np.flatnonzero(found >= 0)
        return membership(known, found[known], (len(found), len(self.features))).astype(np.float32)

    def _score_and_measure(self, abundances: Matrix) -> tuple[np.ndarray, Measures]:
        step = 1 + BLOCK_CELLS // len(self.features)

        def of_block(start: int) -> tuple[np.ndarray, ...]:
            block = dense(abundances[start : start + step])
            return self.ensemble.logits(block), *self.detector.usual.measure(block)

        blocks = [of_block(0)]
        if abundances.shape[0] > step:
            with workers() as pool:
                blocks += pool.map(of_block, range(step, abundances.shape[0], step))
        logits, *measures = (np.concatenate(part) for part in zip(*blocks, strict=True))
        return logits, Measures(*measures)
