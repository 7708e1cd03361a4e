"""A trained model: its part for each table, and what turns their logits into predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from phenotax.data.matrices import count_taxa
from phenotax.data.table import Table, Tables
from phenotax.data.target import Target, threshold
from phenotax.model.card import Card
from phenotax.model.covariates import Adjustment
from phenotax.model.fusion import Fusion, Weighting
from phenotax.model.genera import is_finer, lacks_finer
from phenotax.model.predictors.support_vectors import SupportVectors
from phenotax.model.table_model import TableModel
from phenotax.notices.notice import Notice
from phenotax.taxa.names import is_taxon
from phenotax.taxa.ranks import SPECIES


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """Predicts a label from profiles.

    Attributes:
        tables: Its part for each table that it takes, by name.
        weighting: How their logits become one.
        decision_weights: It predicts the class with the largest probability times this weight.
        prior: The class shares under which its probabilities hold, or the mean label.
        adjustment: The covariates' part, if it has one.
        genus_model: The model that scores samples which lack its finer features.
    """

    target: Target
    tables: Mapping[str, TableModel]
    weighting: Weighting
    decision_weights: np.ndarray
    prior: np.ndarray
    adjustment: Adjustment | None = None
    genus_model: "FittedModel | None" = None
    card: Card = field(default_factory=Card)

    @property
    def first(self) -> TableModel:
        return next(iter(self.tables.values()))

    @property
    def threshold(self) -> float | None:
        return threshold(self.decision_weights)

    @property
    def fusion(self) -> Fusion:
        """What scores its tables' profiles, side by side."""
        parts = self.tables.values()
        return Fusion(
            tuple(part.ensemble for part in parts),
            tuple(len(part.features) for part in parts),
            self.weighting,
        )

    @property
    def panel(self) -> np.ndarray:
        """For a panel, the positions of its taxa among its features."""
        return self.first.ensemble.members[0].transform.columns

    def with_fusion(self, fusion: Fusion) -> "FittedModel":
        """The same model with other predictors of the same features."""
        pairs = zip(self.tables.items(), fusion.ensembles, strict=True)
        return replace(
            self,
            tables={name: replace(part, ensemble=ensemble) for (name, part), ensemble in pairs},
            weighting=fusion.weighting,
        )

    @property
    def holds_profiles(self) -> bool:
        """Whether training profiles could be recovered from the model."""
        members = (member for ensemble, _ in self.fusion.parts() for member in ensemble.members)
        return any(isinstance(member.predictor, SupportVectors) for member in members)

    def by_genus(self) -> "FittedModel":
        """Its genus model. One that was not validated by itself takes this model's card, without the scores."""
        assert self.genus_model
        if self.genus_model.card.scores:
            return self.genus_model
        card = replace(
            self.card, model="genus companion", settings={}, scores={}, intervals={}, held_out=None
        )
        return replace(self.genus_model, card=card)

    def genus_notice(self, table: Table, key: str | None = None) -> Notice:
        """The note that its genus model was used for a table's samples."""
        has_finer = any(map(is_finer, table.features, table.lineages))
        return Notice(
            key or ("by-genus/few-finer" if has_finer else "by-genus"),
            samples=table.samples,
            finer="species"
            if all(map(is_taxon, self.first.features, self.first.lineages))
            else "finer features",
            caveat="" if self.by_genus().card.scores else Notice("by-genus/unscored"),
        )

    def needs_genera(self, tables: Tables) -> np.ndarray:
        """Which samples its genus model should score. Their own taxa decide, so that is the same in any company."""
        if not self.genus_model:
            return np.zeros(len(tables.samples), bool)
        table, own = tables.first, self.first
        found, present = own.find(table), table.values > 0
        shared = np.array([j >= 0 and is_finer(own.features[j], own.lineages[j]) for j in found])
        by_genus = count_taxa(present[:, shared]) < 3 / 4 * count_taxa(present)
        if by_genus.any():  # Most tables are spared a second matching.
            if all(
                map(is_taxon, own.features, own.lineages)
            ):  # Such a model can use an ASV only by its species.
                is_fine = [any(lineage[SPECIES : SPECIES + 1]) or not lineage for lineage in table.lineages]
            else:
                is_fine = list(map(is_finer, table.features, table.lineages))
            coarse = (found < 0) & ~np.array(is_fine)
            by_genus &= lacks_finer(present, shared, coarse, self.genus_model.first.find(table))
        # A sample with no reads gets no prediction from either, so it goes with the majority.
        has_reads = table.present()
        by_genus[~has_reads] = 2 * by_genus.sum() > has_reads.sum()
        return by_genus

    def for_tables(self, tables: Tables) -> "FittedModel":
        """The model that scores most of the samples: this one or its genus model."""
        return self.by_genus() if self.needs_genera(tables).mean() > 1 / 2 else self
