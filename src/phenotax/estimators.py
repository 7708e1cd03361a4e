"""The models as scikit-learn estimators."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import (
    Tags,
    check_array,
    check_consistent_length,
    check_random_state,
    column_or_1d,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from phenotax import learners
from phenotax.cohort import Cohort
from phenotax.errors import InputError
from phenotax.evaluation.fits import Data, Task, final_split, run_task
from phenotax.evaluation.subjects import Design
from phenotax.formats import read_table
from phenotax.model import calls
from phenotax.options import Settings
from phenotax.ranks import rank_to_record
from phenotax.table import Table


@dataclass(eq=False, repr=False)
class _Estimator(Settings):
    model: str = "ensemble"
    seed: int = 0
    random_state: Any = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        # scikit-learn's toy problems are not compositions: scaling each sample to one loses their signal.
        (tags.classifier_tags or tags.regressor_tags).poor_score = True
        return tags

    def _fit(self, table: Table, y: np.ndarray, classes: tuple[str, ...], groups: Any) -> Self:
        check_consistent_length(table.values, y, groups)
        if len(y) < 2:
            raise InputError("Training needs more than 1 sample.")
        # An order that depends on the content alone, so that rows and columns may come in any order.
        columns = np.argsort(np.array(table.features), kind="stable")
        table = replace(table.select(columns), rank=rank_to_record(table))
        rows = np.lexsort((table.values @ np.sqrt(np.arange(2.0, len(columns) + 2)), y))
        codes = None if groups is None else pd.factorize(np.asarray(groups)[rows], use_na_sentinel=False)[0]
        cohort = Cohort(table.take(rows), pd.DataFrame(index=rows), "label", y[rows], classes)
        data = Data.of(cohort, None if codes is None else Design(codes, "option"))
        options = {field.name: getattr(self, field.name) for field in fields(Settings)}
        seed = (
            self.seed
            if self.random_state is None
            else int(check_random_state(self.random_state).randint(2**31))
        )
        task = Task(
            self.model, learners.resolve(self.model, options, len(classes)), final_split(len(y)), seed
        )
        with threadpool_limits(1):
            fold = run_task(data, task)
        assert fold.model is not None
        self.model_ = replace(fold.model, about={"model": self.model, "settings": fold.settings})
        return self

    def _table(self, X: Any, reset: bool) -> Table:
        named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
        if isinstance(X, Table) or (named and not reset and hasattr(self, "feature_names_in_")):
            # Named features are matched by name, so their order and number are free.
            source = X if isinstance(X, Table) else X.reset_index(drop=True)
            return read_table(source) if reset else self.model_.read(source, samples_in="rows")
        values = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=np.float64, ensure_non_negative=True
        )
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(values.shape[1])])
        values = sparse.csr_array(values) if sparse.issparse(values) else values
        return read_table(values, samples=list(map(str, range(values.shape[0]))), features=list(names))

    def _answers(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = self._table(X, reset=False)
        by_name = isinstance(X, Table) or hasattr(self, "feature_names_in_")
        return calls.answers(self.model_.score(table, guarded=by_name).scores)


class Classifier(_Estimator, ClassifierMixin, BaseEstimator):
    """Predicts classes from abundances: a DataFrame, array or sparse matrix with samples in rows, or a Table.

    Args:
        model: The model's name.
        seed: Decides every random choice.
        random_state: scikit-learn's name for it, which takes over if it is set.
        **settings: Those of `phenotax.options.Settings`.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        model_: The fitted `phenotax.Model`, which can be saved.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to every sample. `groups` gives their subjects, which inner validation keeps whole."""
        table, y = self._table(X, reset=True), _checked(y, None)
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y has only one class, {self.classes_[0]!r}. Training needs two.")
        return self._fit(table, positions, tuple(map(str, self.classes_)), groups)

    def predict_proba(self, X: Any) -> np.ndarray:
        """(samples, classes) probabilities."""
        return self._answers(X)

    def predict(self, X: Any) -> np.ndarray:
        """The class with the largest probability / (its share in training)^(2/3), as `phenotax predict` calls it."""
        positions = calls.call(self._answers(X), self.model_.call_weights)
        return self.classes_[positions]


class Regressor(_Estimator, RegressorMixin, BaseEstimator):
    """Predicts a number from abundances. Its arguments are those of `Classifier`."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to every sample. `groups` gives their subjects, which inner validation keeps whole."""
        return self._fit(self._table(X, reset=True), _checked(y, np.float64), (), groups)

    def predict(self, X: Any) -> np.ndarray:
        """One number for each sample."""
        return self._answers(X)


def _checked(y: Any, dtype: Any) -> np.ndarray:
    return check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")
