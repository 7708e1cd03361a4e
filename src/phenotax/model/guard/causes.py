"""What a verdict means to a user: the likely cause of each fault, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phenotax.data.table import Matrix, Table
from phenotax.errors import Finding, InputError, counted, some
from phenotax.model.guard.verdict import Fault, Verdict
from phenotax.taxa.names import LOCAL_ID
from phenotax.taxa.ranks import Lineage

ADAPT = "`phenotax adapt MODEL TABLE --out FILE`"
# To be adapted to, most samples must have this share of their reads or values in the model's features.
LEAST_TO_ADAPT = 0.25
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
# Each fault's likely cause in a whole table, and what would remove it.
CAUSES = {
    Fault.SET_ASIDE: ("another database, or a taxonomy that lacks some features", "Profile as in training"),
    Fault.SPECIES: (
        "shotgun sequencing, where that table was 16S",
        "Use the model from before it was adapted",
    ),
    Fault.DATABASE: ("another profiler or database version", "Profile as in training"),
    Fault.SHALLOW: (
        "a detection limit, rounding, or shallow sequencing such as 16S",
        "Give the unfiltered table",
    ),
    Fault.SURPLUS: ("a pseudocount, or a less strict profiler", "Give the table with its zeros"),
    Fault.DEEP: ("deeper sequencing, or a filter on the training table", "Process it as in training"),
    Fault.TAXA: (
        "another profiler, database version or population, or a filter on taxa",
        "Profile as in training",
    ),
    Fault.ABUNDANCES: (
        "another extraction kit, laboratory or population",
        "Process the samples as in training",
    ),
}
RENUMBERED = (
    "OTUs or ASVs that another run numbered, so that one name stands for different organisms",
    "Give both tables their own --taxonomy and train at --rank genus",
)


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

    def notes(self) -> list[str]:
        """Why single samples were flagged, and what the guard can't see."""
        verdict, notes = self.verdict, []
        for fault, has in verdict.faults.items():
            if has.any() and fault != verdict.shift:
                names = some(self.table.samples[i] for i in np.flatnonzero(has))
                notes.append(f"{SIGNS[fault]}, in {counted(int(has.sum()), 'sample')}: {names}.")
        if not verdict.shift and self.by_number:
            notes.append(
                f"Features such as {some(self.features, 1)} were matched by number, which holds only if one run "
                "numbered these samples and the training samples."
            )
        return notes

    def findings(self) -> list[Finding]:
        """Why the whole table was flagged, if it was."""
        if (fault := self.verdict.shift) is None:
            return []
        renumbered = fault in (Fault.TAXA, Fault.ABUNDANCES, Fault.SURPLUS) and self.by_number
        cause, remedy = RENUMBERED if renumbered else CAUSES[fault]
        otherwise = "If the numbers do agree" if renumbered else "Failing that"
        message = (
            f"Every call is flagged, since {self.table.source} is unlike the training samples, so calls may lean "
            f"to one side. {SIGNS[fault]}. The likely cause is {cause}. {remedy}. {otherwise}, run {ADAPT} to make "
            "a model for tables like this one."
        )
        return [Finding("shifted-table", message)]

    def refusal(self, shares: Matrix) -> InputError:
        """The error for a table that can't be scored at all, given its `shares` of the model's features."""
        table, features = self.table, self.features
        if len(self.matched) < min(len(table.features), len(features)) / 2:
            cause = (
                f"Its names, such as {some(table.features, 2)}, seem to come from another profiler, database or "
                f"rank than the model's, such as {some(features, 2)}. Profile the samples as the training "
                "samples were, or add lineages with --taxonomy."
            )
        else:
            cause = (
                "It seems to have been filtered, sequenced too shallowly or taken from another body site. "
                "Give the whole, unfiltered table of samples like those in training."
            )
        coverage = np.median(self.verdict.coverage[table.totals() > 0])
        can_adapt = np.median(shares.sum(axis=1)) >= LEAST_TO_ADAPT
        return InputError(
            f"{table.source} matches the model too poorly to be scored: it shows {self.shown:,} of the model's "
            f"{len(features):,} features, and its median coverage is {coverage:.0%}. {cause}"
            + (f" If it is another laboratory's, try {ADAPT}." if can_adapt else "")
        )
