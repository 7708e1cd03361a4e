"""A model's part for one table. Each kind of values has a subclass, which matches, scales and judges new samples."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phenotax.data.kinds import Kind
from phenotax.data.matrices import Matrix
from phenotax.data.table import Table
from phenotax.model.ensemble import Ensemble
from phenotax.model.shift.verdict import Verdict
from phenotax.notices.notice import Notice
from phenotax.taxa.ranks import Lineage


class Examined(NamedTuple):
    """A new table, as a model sees it.

    Attributes:
        profiles: Its samples' values of the model's features, repaired or scaled.
        refusal: The reason, if it matches too poorly to be scored.
    """

    profiles: Matrix
    logits: np.ndarray
    verdict: Verdict
    notices: tuple[Notice, ...] = ()
    refusal: Notice | None = None


@dataclass(frozen=True, eq=False)
class TableModel(ABC):
    """The features that a model knows of one table, with a lineage for each, and the predictors of those."""

    features: tuple[str, ...]
    lineages: tuple[Lineage, ...]
    ensemble: Ensemble

    @property
    @abstractmethod
    def kind(self) -> Kind:
        """The kind of values that it takes."""

    @abstractmethod
    def find(self, table: Table) -> np.ndarray:
        """The position of each of a table's features among the model's, or -1."""

    @abstractmethod
    def examine(self, table: Table) -> Examined:
        """Match a table's features to the model's, then score and judge its samples."""

    @abstractmethod
    def resembles_training(self, table: Table) -> bool:
        """Whether a table seems to be the training samples, or most of them, so that its scores validate nothing."""

    @abstractmethod
    def amounts(self, table: Table) -> Matrix:
        """How much of each feature a sample has, for a reader: its share, or its deviations from the mean."""

    @abstractmethod
    def fits(self, probe: np.ndarray) -> bool:
        """Whether the summaries that a file gave it suit a made-up sample of its features."""
