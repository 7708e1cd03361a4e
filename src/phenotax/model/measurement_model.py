"""A model's part for a table of intensities or transformed values, which can't be summed."""

from dataclasses import dataclass, replace

import numpy as np

from phenotax.data.identifiers import pair
from phenotax.data.kinds import INTENSITIES, TRANSFORMED, Kind
from phenotax.data.matrices import Matrix, dense
from phenotax.data.scaling import Scaling
from phenotax.data.table import Table
from phenotax.model.shift.measurements import MeasurementDetector, refusal, remarks
from phenotax.model.table_model import Examined, TableModel
from phenotax.notices.notice import Notice
from phenotax.taxa.matching import match
from phenotax.taxa.names import is_taxon
from phenotax.taxa.ranks import ALL, GENUS


@dataclass(frozen=True, eq=False)
class MeasurementModel(TableModel):
    detector: MeasurementDetector
    scaling: Scaling

    @property
    def kind(self) -> Kind:
        return TRANSFORMED if self.scaling.reference is None else INTENSITIES

    def find(self, table: Table) -> np.ndarray:
        """A feature of the model that two of the table's could be matches neither."""
        place = {feature: j for j, feature in enumerate(self.features)}
        pairs = pair(
            table.features, self.features
        ).pairs  # R and spreadsheets change these names as they do IDs.
        found = np.array([place.get(pairs.get(feature, ""), -1) for feature in table.features], int)
        named = list(zip(table.features, table.lineages, strict=True))
        # A name such as 'Cholic acid' is shaped like a species', so only a written lineage is looked up as a taxon.
        taxa = [j for j in np.flatnonzero(found < 0) if is_taxon(*named[j]) and any(named[j][1][:GENUS])]
        renamed = match(self.features, self.lineages, ALL, (named[j] for j in taxa))
        found[taxa] = np.where(np.isin(renamed, found), -1, renamed)
        return np.where(np.bincount(found + 1)[found + 1] == 1, found, -1)

    def values(self, table: Table) -> np.ndarray:
        """The table's values of the model's features, with NaN for any that it lacks."""
        known = np.flatnonzero((found := self.find(table)) >= 0)
        values = np.full((len(table.samples), len(self.features)), np.nan, np.float32)
        values[:, found[known]] = dense(table.values[:, known])
        return values

    def with_its_names(self, table: Table) -> Table:
        """The table with the model's names for its features, so that files that spell them apart can merge."""
        matches = zip(table.features, self.find(table), strict=True)
        return replace(table, features=tuple(name if j < 0 else self.features[j] for name, j in matches))

    def amounts(self, table: Table) -> Matrix:
        return self.scaling.deviations(self.values(table))

    def examine(self, table: Table) -> Examined:
        values = self.values(table)
        scaled, missing, telling = self.scaling.apply(values), np.isnan(values), self.detector.telling
        reliance = (
            self.detector.reliance(self.ensemble)
            if missing[table.present()][:, telling].any()
            else 0.0 * telling
        )
        verdict = self.detector.judge(scaled, missing @ reliance)
        notices = remarks(table, verdict)
        if telling[lacking := np.flatnonzero(missing.all(axis=0))].any():
            names = [self.features[j] for j in lacking[np.argsort(-reliance[lacking], kind="stable")]]
            weight = float(reliance[lacking].sum())
            notices = (
                Notice("features-missing", source=table.source, features=names, weight=weight),
                *notices,
            )
        error = (
            refusal(table, verdict, self.features, values)
            if verdict.is_mostly_poor(table.present())
            else None
        )
        return Examined(scaled, self.ensemble.logits(scaled), verdict, notices, error)

    def resembles_training(self, table: Table) -> bool:
        # Every cohort's z-scores have means near zero, so those show nothing.
        was_centred = np.mean((self.scaling.centre / self.scaling.spread) ** 2) < 4 / self.detector.samples
        if self.kind is TRANSFORMED and was_centred:
            return False
        return self.detector.resembles_training(self.scaling.apply(self.values(table)[table.present()]))

    def fits(self, probe: np.ndarray) -> bool:
        return self.detector.means.fits(probe) and self.scaling.apply(probe).shape == probe.shape
