"""What a report is about: an evaluation, with one of its outcomes in the lead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from phenotax.data.cohort import Cohort
from phenotax.data.target import Metric
from phenotax.design.roles import Design
from phenotax.errors import counted
from phenotax.options import FOR_ABUNDANCES, Values
from phenotax.report.wording import Latin, amount, shorten
from phenotax.run.outcome import Evaluation, Outcome
from phenotax.taxa.names import short_name
from phenotax.taxa.ranks import GENUS


class Words(NamedTuple):
    """What a page calls the features and their source, since those may be pathways or metabolites."""

    taxon: str
    taxa: str
    microbiome: str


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
        return self.cohort.target.classes

    @property
    def compares(self) -> bool:
        return len(self.outcomes) > 1

    @property
    def with_covariates(self) -> bool:
        """Whether the scores are those of a model that also uses covariates."""
        return bool(self.evaluation.options.get("keep_covariates"))

    @property
    def size(self) -> str:
        return size_of(self.evaluation.design, self.evaluation.simulated)

    @property
    def features(self) -> int:
        return sum(len(table.features) for table in self.cohort.tables.values())

    @property
    def kinds(self) -> set[Values]:
        return {table.kind.name for table in self.cohort.tables.values()}

    @property
    def of_taxa(self) -> bool:
        """Whether there is one table of abundances, whose features are known to be taxa, and not pathways, say."""
        return self.cohort.is_microbiome and any(self.cohort.table.lineages)

    @property
    def words(self) -> Words:
        names = ("taxon", "taxa") if self.of_taxa else ("feature", "features")
        return Words(*names, "microbiome" if self.cohort.is_microbiome else "model")

    @property
    def has_headline(self) -> bool:
        """Whether the AUC or R² is defined."""
        return self.metric == self.cohort.target.headline

    def settings(self, outcome: Outcome) -> dict[str, Any]:
        """An outcome's settings, without those that can't apply to these values."""
        unused = () if "shares" in self.kinds else FOR_ABUNDANCES
        return {name: value for name, value in outcome.settings.items() if name not in unused}

    def named(self, row: Mapping[str, Any], maximum: int = 200) -> str:
        """The name of the feature in a row of importance or associations, with its table if there are several."""
        if "table" not in row:
            return self.taxon(row["feature"], maximum)
        return f"{shorten(row['name'], maximum)} [{shorten(row['table'], 16)}]"

    def taxon(self, feature: str, maximum: int = 200) -> str:
        """A feature's short name, as `Latin` if it starts with a genus."""
        table = self.cohort.table
        lineage = table.lineages[table.features.index(feature)]
        name = shorten(short_name(feature, lineage), maximum)
        return (
            Latin(name)
            if len(lineage) > GENUS and (self.cohort.is_microbiome or any(lineage[:GENUS]))
            else name
        )

    def groups(self) -> tuple[np.ndarray, list[str]]:
        """Each sample's class, or its third of a numeric label, and the names of those."""
        target, y = self.cohort.target, self.cohort.y
        codes = target.strata(y, bins=3)
        if target.classes:
            return codes, list(target.classes)
        ends = [(y[codes == code].min(), y[codes == code].max()) for code in range(codes.max() + 1)]
        return codes, [
            f"{shorten(target.label, 10)} {' to '.join(dict.fromkeys(map(amount, pair)))}" for pair in ends
        ]


def size_of(design: Design, simulated: bool) -> str:
    """The samples and their subjects. Without a column of subjects, groups may be mere look-alikes."""
    samples = counted(len(design.groups), "simulated sample" if simulated else "sample")
    if not design.repeated:
        return samples
    subjects, groups = counted(design.subjects, "subject"), counted(int(design.groups.max()) + 1, "group")
    if not design.columns:
        return f"{samples} treated as {subjects}"
    return (
        samples
        + f" from {subjects}" * (design.individuals is not None)
        + f" in {groups}" * bool(design.group_columns)
    )


def thin(positions: np.ndarray, maximum: int) -> np.ndarray:
    """At most this many of the positions, evenly spread, with the first and the last."""
    return positions[np.linspace(0, len(positions) - 1, min(maximum, len(positions))).round().astype(int)]
