"""What a report is about: one model's outcome, or those of several on the same splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phenotax.errors import counted
from phenotax.evaluation.outcome import Outcome
from phenotax.folds import quantile_bins
from phenotax.report.wording import amount, shorten


@dataclass(frozen=True, eq=False)
class Run:
    """Outcomes, best first, with the one that is being described as `lead`."""

    outcomes: Sequence[Outcome]
    comparison: dict[str, Any] | None
    lead: Outcome

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], comparison: dict[str, Any] | None) -> "Run":
        """Rank the outcomes by their headline score."""
        metric = cls(outcomes, comparison, outcomes[0]).metric
        ranked = sorted(outcomes, key=lambda outcome: outcome.metrics[metric], reverse=metric != "mae")
        return cls(ranked, comparison if len(ranked) > 1 else None, ranked[0])

    @property
    def metrics(self) -> dict[str, Any]:
        """The lead's."""
        return self.lead.metrics

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a numeric label."""
        return self.lead.cohort.classes

    @property
    def truth(self) -> np.ndarray:
        """The label of each held-out prediction."""
        return self.lead.cohort.y[self.lead.held_out.rows]

    @property
    def usual(self) -> str:
        """The metric that confounders, covariates and permutations are scored by."""
        return "auc" if self.classes else "r2"

    @property
    def metric(self) -> str:
        """The headline metric. The usual one is undefined if all tested samples have one label."""
        spare = "accuracy" if self.classes else "mae"
        return spare if self.metrics[self.usual] is None else self.usual

    @property
    def with_covariates(self) -> bool:
        """Whether the scores are those of a model that also uses covariates."""
        return bool(self.metrics.get("covariates", {}).get("saved"))

    @property
    def size(self) -> str:
        """The samples and their subjects. Without a column of subjects, groups may be mere look-alikes."""
        facts = self.metrics
        samples = counted(facts["samples"], "simulated sample" if facts["simulated"] else "sample")
        if facts["subjects"] == facts["samples"]:
            return samples
        if facts.get("subject_column"):
            return f"{samples} from {counted(facts['subjects'], 'subject')}"
        return f"{samples} (treated as {counted(facts['subjects'], 'subject')})"

    def groups(self) -> tuple[np.ndarray, list[str]]:
        """Each sample's class, or its third of a numeric label, and the names of those."""
        y = self.lead.cohort.y
        if self.classes:
            return y, list(self.classes)
        codes = np.unique(quantile_bins(y, 3), return_inverse=True)[1]
        ends = [(y[codes == code].min(), y[codes == code].max()) for code in range(codes.max() + 1)]
        label = shorten(self.lead.cohort.label, 10)
        return codes, [f"{label} {' to '.join(dict.fromkeys(map(amount, pair)))}" for pair in ends]


def thin(positions: np.ndarray, most: int) -> np.ndarray:
    """At most this many of the positions, evenly spread, with the first and the last."""
    return positions[np.linspace(0, len(positions) - 1, min(most, len(positions))).round().astype(int)]
