"""Covariates as predictors, alone or beside a model's scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.covariates import Encoding
from phenotax.glm import fit_glm
from phenotax.model.predictors import Linear


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A penalised linear model of microbiome scores and covariates, which suits any learner."""

    encoding: Encoding
    linear: Linear

    @classmethod
    def learn(
        cls, scores: np.ndarray, covariates: pd.DataFrame, y: np.ndarray, n_classes: int
    ) -> "Adjustment":
        """Fit to scores that were held out from their own fit. With no score columns, covariates stand alone."""
        encoding = Encoding.learn(covariates)
        scale = 1.0 if n_classes else float(y.std()) or 1.0
        weights, intercept = fit_glm(np.hstack([scores / scale, encoding.apply(covariates)]), y, n_classes)
        weights[: scores.shape[1]] /= scale
        return cls(encoding, Linear(weights, intercept))

    def apply(self, scores: np.ndarray, covariates: pd.DataFrame) -> np.ndarray:
        """Scores that take the covariates into account."""
        return self.linear.scores(np.hstack([scores, self.encoding.apply(covariates)]))
