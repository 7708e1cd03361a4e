"""From the fit on every sample to the model that is saved."""

from collections.abc import Mapping

import numpy as np

from phenotax.data.scaling import Scaling
from phenotax.learners.contract import Fit
from phenotax.learners.genus_model import fit_genus_model
from phenotax.learners.inner import out_of_fold
from phenotax.learners.preparing import Prepared
from phenotax.learners.threshold import weights_for
from phenotax.learners.training_set import TrainingSet
from phenotax.model.abundance_model import AbundanceModel
from phenotax.model.covariates import Adjustment
from phenotax.model.ensemble import Ensemble
from phenotax.model.fitted import FittedModel
from phenotax.model.fusion import Fusion
from phenotax.model.measurement_model import MeasurementModel
from phenotax.model.shift.abundances import AbundanceDetector
from phenotax.model.shift.measurements import MeasurementDetector
from phenotax.model.table_model import TableModel

BANDS = 5


def final_model(
    training: TrainingSet,
    fusion: Fusion,
    prepared: Mapping[str, Prepared],
    decision_weights: np.ndarray,
    adjustment: Adjustment | None,
) -> FittedModel:
    """The predictors, with the summaries of their training samples by which they flag and explain new ones."""
    fusion = fusion.explainable(training.profiles)
    tables = {
        name: _table_model(own.complete(), ensemble, prepared[name].scaling if prepared else None)
        for name, own, ensemble in zip(training.tables, training.apart(), fusion.ensembles, strict=True)
    }
    prior = training.target.matrix(training.y).mean(axis=0)
    return FittedModel(training.target, tables, fusion.weighting, decision_weights, prior, adjustment)


def final_genus_model(
    genera: TrainingSet, decision_weights: np.ndarray, specificity: float | None, rng: np.random.Generator
) -> FittedModel:
    """`final_model` for the model of genera, which needs a threshold of its own to keep a specificity."""
    if specificity:
        inner = out_of_fold(lambda part: Fit(fit_genus_model(part, rng)), genera, rng)
        decision_weights = weights_for(specificity, inner, genera)
    fusion = Fusion.of_one(fit_genus_model(genera, rng), len(genera.table.features), genera.neutral())
    return final_model(genera, fusion, {}, decision_weights, None)


def _table_model(training: TrainingSet, ensemble: Ensemble, scaling: Scaling | None) -> TableModel:
    # A numeric label is cut into bands, so that a table of only high or low values isn't flagged for that.
    table, bands = training.table, training.target.strata(training.y, BANDS)
    samples = table.values, bands, training.groups, training.batches
    if scaling:
        return MeasurementModel(
            table.features, table.lineages, ensemble, MeasurementDetector.learn(*samples), scaling
        )
    detector = AbundanceDetector.learn(*samples, table.placed, table.taxa)
    return AbundanceModel(table.features, table.lineages, ensemble, detector, table.rank, table.keep_host)
