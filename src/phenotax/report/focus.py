"""What a report is about: an evaluation, with one of its outcomes in the lead."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.table import Table
from phenotax.data.target import Classes, Metric, class_names
from phenotax.errors import counted
from phenotax.options import FOR_SHARES, Values
from phenotax.report.wording import Latin, amount, shorten
from phenotax.run.outcome import Evaluation, Outcome
from phenotax.taxa.names import short_name
from phenotax.taxa.ranks import GENUS

NOT_TAXA = {"taxa": "features", "Taxa": "Features", "taxon": "feature", "Taxon": "Feature"}
NOT_SHARES = {"microbiome": "model", "Microbiome": "Model"}
# A quotation is matched whole, so that a name of the user's stays as it is.
WORD = re.compile(r"“[^”]*”|\w+")


@dataclass(frozen=True, eq=False)
class Focus:
    """An evaluation's outcomes, best first, with the one that is being described as `lead`.

    Attributes:
        metric: The headline metric, or the spare one if all tested samples have one label.
    """

    evaluation: Evaluation
    outcomes: Sequence[Outcome]
    lead: Outcome
    metric: Metric

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Focus":
        target = evaluation.cohort.target
        metric = target.spare if evaluation.outcomes[0][target.headline].value is None else target.headline
        ranked = sorted(
            evaluation.outcomes, key=lambda outcome: outcome[metric].value or 0, reverse=metric != "mae"
        )
        return cls(evaluation, ranked, ranked[0], metric)

    @property
    def cohort(self) -> Cohort:
        return self.evaluation.cohort

    @property
    def classes(self) -> tuple[str, ...]:
        """The names to write on a page; none for a number."""
        return class_names(self.cohort.target)

    @property
    def compares(self) -> bool:
        return len(self.outcomes) > 1

    @property
    def with_covariates(self) -> bool:
        """Whether the scores are those of a model that also uses covariates."""
        return bool(self.lead.covariates and self.lead.covariates.saved)

    @property
    def size(self) -> str:
        """The samples and their subjects. Without a column of subjects, groups may be mere look-alikes."""
        design = self.evaluation.design
        samples = counted(len(self.cohort.y), "simulated sample" if self.evaluation.simulated else "sample")
        if not design.repeated:
            return samples
        subjects = counted(design.subjects, "subject")
        return f"{samples} from {subjects}" if design.subject_column else f"{samples} (treated as {subjects})"

    @property
    def tables(self) -> dict[str, Table]:
        return {table.name: table for table in self.cohort.table.each}

    @property
    def features(self) -> int:
        return sum(len(table.features) for table in self.tables.values())

    @property
    def kinds(self) -> set[Values]:
        return {table.kind for table in self.tables.values()}

    @property
    def of_shares(self) -> bool:
        """Whether there is just one table, of relative abundances."""
        return not self.cohort.table.also and self.cohort.table.kind == "shares"

    @property
    def of_taxa(self) -> bool:
        """Whether that table's features are known to be taxa, and not pathways, say."""
        return self.of_shares and any(self.cohort.table.lineages)

    def worded(self, text: str) -> str:
        """One of the page's own sentences about taxa or the microbiome, made true of other data."""
        swaps = ({} if self.of_taxa else NOT_TAXA) | ({} if self.of_shares else NOT_SHARES)
        return WORD.sub(lambda word: swaps.get(word[0], word[0]), text)

    def settings(self, outcome: Outcome) -> dict[str, Any]:
        """An outcome's settings, without those that can't apply to these values."""
        unused = () if "shares" in self.kinds else FOR_SHARES
        return {name: value for name, value in outcome.settings.items() if name not in unused}

    def named(self, row: Mapping[str, Any], most: int = 200) -> str:
        """The name of the feature in a row of importance or associations, with its table if there are several."""
        if "table" not in row:
            return self.taxon(row["feature"], most)
        return f"{shorten(row['name'], most)} [{shorten(row['table'], 16)}]"

    def taxon(self, feature: str, most: int = 200) -> str:
        """A feature's short name, as `Latin` if it starts with a genus."""
        table = self.cohort.table
        lineage = table.lineages[table.features.index(feature)]
        name = shorten(short_name(feature, lineage), most)
        return Latin(name) if len(lineage) > GENUS and (self.of_shares or any(lineage[:GENUS])) else name

    def groups(self) -> tuple[np.ndarray, list[str]]:
        """Each sample's class, or its third of a numeric label, and the names of those."""
        target, y = self.cohort.target, self.cohort.y
        codes = target.strata(y, bins=3)
        if isinstance(target, Classes):
            return codes, list(target.classes)
        ends = [(y[codes == code].min(), y[codes == code].max()) for code in range(codes.max() + 1)]
        return codes, [
            f"{shorten(target.label, 10)} {' to '.join(dict.fromkeys(map(amount, pair)))}" for pair in ends
        ]


def thin(positions: np.ndarray, most: int) -> np.ndarray:
    """At most this many of the positions, evenly spread, with the first and the last."""
    return positions[np.linspace(0, len(positions) - 1, min(most, len(positions))).round().astype(int)]
