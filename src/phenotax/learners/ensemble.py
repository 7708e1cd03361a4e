"""The default model."""

from phenotax.learners.base import Learner
from phenotax.learners.penalised import RIDGE

ENSEMBLE: Learner = RIDGE
