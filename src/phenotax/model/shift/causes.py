"""What a verdict means to a user: the likely cause of each fault, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phenotax.data.matrices import Matrix
from phenotax.data.table import Table
from phenotax.model.shift.verdict import Fault, Verdict
from phenotax.notices.notice import Notice
from phenotax.taxa.names import LOCAL_ID
from phenotax.taxa.ranks import Lineage

# To be adapted to, most samples must have this share of their reads or values in the model's features.
MIN_TO_ADAPT = 0.25
SIGNS = {
    Fault.SET_ASIDE: "Far more reads were set aside for having no taxon than in training",
    Fault.DATABASE: "Names are written in another way than in training, and many of the taxa are new to the model",
    Fault.SPECIES: "Species are named, where the table that the model was adapted to had few",
    Fault.SHALLOW: "Low abundances are missing",
    Fault.SURPLUS: "Far more of the rare taxa are present than in training",
    Fault.DEEP: "Abundances go far lower than in training",
    Fault.TAXA: "The taxa differ from those in training",
    Fault.ABUNDANCES: "The taxa are the usual ones, but their abundances differ",
}
_SAME_PROFILER = "Ask whoever trained the model which profiler and database version to use"
# Each fault's likely cause in a whole table, and what would remove it.
CAUSES = {
    Fault.SET_ASIDE: ("another database, or a taxonomy that lacks some features", _SAME_PROFILER),
    Fault.SPECIES: (
        "shotgun sequencing, where that table was 16S",
        "Use the model from before it was adapted",
    ),
    Fault.DATABASE: ("another profiler or database version", _SAME_PROFILER),
    Fault.SHALLOW: (
        "a detection limit, rounding, or shallow sequencing such as 16S",
        "Give the unfiltered table",
    ),
    Fault.SURPLUS: ("a pseudocount, or a less strict profiler", "Give the table with its zeros"),
    Fault.DEEP: (
        "deeper sequencing, or a filter on the training table",
        "Ask whoever trained the model how deeply to sequence, and how to filter",
    ),
    Fault.TAXA: (
        "another profiler, database version or population, or a filter on taxa",
        _SAME_PROFILER,
    ),
    Fault.ABUNDANCES: (
        "another extraction kit, laboratory or population",
        "Ask whoever trained the model how its samples were stored and extracted",
    ),
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """A table beside a model's features.

    Attributes:
        matched: The positions of the table's features that the model knows.
        shown: How many of the model's features its samples have.
    """

    table: Table
    features: Sequence[str]
    lineages: Sequence[Lineage]
    matched: np.ndarray
    shown: int
    verdict: Verdict

    @property
    def by_number(self) -> bool:
        """Whether most matches rest on a number alone, with no lineage on both sides to confirm it."""
        placed = {name for name, lineage in zip(self.features, self.lineages, strict=True) if lineage}
        names = (self.table.features[j] for j in self.matched)
        confirmed = (self.table.features[j] in placed and self.table.lineages[j] for j in self.matched)
        numbers = (
            not sure and (name.isdigit() or LOCAL_ID.fullmatch(name))
            for name, sure in zip(names, confirmed, strict=True)
        )
        return sum(map(bool, numbers)) > len(self.matched) / 2

    def notices(self) -> list[Notice]:
        """Why single samples and the whole table were flagged, and what the shift detector can't see."""
        shift, notices = self.verdict.shift, []
        for fault, has in self.verdict.faults.items():
            if has.any() and fault != shift:
                samples = [self.table.samples[i] for i in np.flatnonzero(has)]
                notices.append(Notice("unusual-samples", sign=SIGNS[fault], fault=fault, samples=samples))
        if shift is None:
            return notices + [Notice("matched-by-number", features=self.features)] * self.by_number
        is_renumbered = shift in (Fault.TAXA, Fault.ABUNDANCES, Fault.SURPLUS) and self.by_number
        key, (cause, remedy) = "shifted-table/renumbered" if is_renumbered else "shifted-table", CAUSES[shift]
        shifted = Notice(
            key, source=self.table.source, fault=shift, sign=SIGNS[shift], cause=cause, remedy=remedy
        )
        return [*notices, shifted]

    def refusal(self, abundances: Matrix) -> Notice:
        """Why the table can't be scored at all, given its profiles in the model's features."""
        table, known = self.table, abundances.sum(axis=1)
        has_other_names = len(self.matched) < min(len(table.features), len(self.features)) / 2
        return Notice(
            "refused/names" if has_other_names else "refused/taxa",
            source=table.source,
            shown=self.shown,
            known=float(np.median((known * table.placed_shares())[table.present()])),
            theirs=table.features,
            ours=self.features,
            adapt=Notice("may-adapt") if np.median(known) >= MIN_TO_ADAPT else "",
        )
