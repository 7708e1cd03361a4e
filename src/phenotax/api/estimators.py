"""The models as scikit-learn estimators."""

import warnings
from dataclasses import dataclass, make_dataclass, replace
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from phenotax.api.for_model import read_for
from phenotax.api.model import Model
from phenotax.data.summing import rank_to_record
from phenotax.data.table import TAXA, Table, Tables
from phenotax.data.target import Classes, Continuous, Target
from phenotax.design.groups import codes_of
from phenotax.errors import InputError
from phenotax.io.read import read_table
from phenotax.learners.method import Method
from phenotax.learners.training_set import TrainingSet
from phenotax.model.card import Card
from phenotax.model.predictions import predict_with
from phenotax.notices.notice import Notice
from phenotax.options import Settings, TrainOptions, check_options, described, pick
from phenotax.run.tasks import Task, run_task

# scikit-learn reads an estimator's parameters from its constructor, so each setting must be a keyword there.
_Settings: Any = make_dataclass(
    "_Settings", [(name, Any, None) for name in described(Settings)], kw_only=True, eq=False, repr=False
)


@dataclass(eq=False, repr=False)
class _Estimator(_Settings):
    model: str = "ensemble"
    seed: int = 0
    random_state: Any = None

    if TYPE_CHECKING:

        def __init__(
            self, model: str = ..., seed: int = ..., random_state: Any = ..., **settings: Unpack[Settings]
        ) -> None: ...

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        # scikit-learn's toy problems are not compositions: scaling each sample to one loses their signal.
        (tags.classifier_tags or tags.regressor_tags).poor_score = True
        return tags

    def _fit(self, table: Table, target: Target, y: np.ndarray, groups: Any) -> Self:
        check_consistent_length(table.values, y, groups)
        if table.aside:  # An estimator prints no notes.
            warnings.warn(str(Notice("set-aside/estimator", names=table.aside)), stacklevel=3)
        if len(y) < 2:
            raise InputError("Training needs more than 1 sample.")
        # An order that depends on the content alone, so that rows and columns may come in any order.
        columns = np.argsort(np.array(table.features), kind="stable")
        table = replace(table.select(columns), rank=rank_to_record(table))
        rows = np.lexsort((table.values @ np.sqrt(np.arange(2.0, len(columns) + 2)), y))
        subjects = rows if groups is None else np.asarray(groups)[rows]
        training = TrainingSet.of(
            Tables({TAXA: table.take(rows)}), target, y[rows], codes_of(pd.Series(subjects))
        )
        given = {name: getattr(self, name) for name in ("model", "seed", *described(Settings))}
        options = check_options(given, TrainOptions)
        method = Method.of(options["model"], pick(options, Settings), target)
        method.check_tables(Tables({TAXA: table}))
        seed = options["seed"]
        if self.random_state is not None:
            seed = check_random_state(self.random_state).randint(2**31)
        with threadpool_limits(1):
            fold = run_task(training, Task(method, int(seed), regroup=groups is None))
        assert fold.model is not None
        self.model_ = Model(replace(fold.model, card=Card(method.model, fold.settings)))
        return self

    def _table(self, X: Any, reset: bool) -> Table:
        named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
        if isinstance(X, Table) and reset:  # Later DataFrames and arrays need its names.
            self.feature_names_in_, self.n_features_in_ = np.array(X.features, object), len(X.features)
        if isinstance(X, Table) or (named and not reset and hasattr(self, "feature_names_in_")):
            # Named features are matched by name, so their order and number are free.
            source = X if isinstance(X, Table) else X.reset_index(drop=True)
            return (
                read_table(source)
                if reset
                else read_for(self.model_.fitted, source, {"samples_in": "rows"}).first
            )
        # Only names can tell other values from shares, so an array holds shares.
        limits: dict[str, Any] = (
            {"ensure_all_finite": "allow-nan"} if named else {"ensure_non_negative": True}
        )
        values = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64, **limits)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(values.shape[1])])
        values = sparse.csr_array(values) if sparse.issparse(values) else values
        samples = list(map(str, range(values.shape[0])))
        return read_table(values, samples=samples, features=list(names), values=None if named else "shares")

    def _probabilities(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        fitted, by_name = self.model_.fitted, isinstance(X, Table) or hasattr(self, "feature_names_in_")
        predicted = predict_with(fitted, Tables({TAXA: self._table(X, reset=False)}))
        return (predicted.accepted() if by_name else predicted).probabilities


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
        return self._fit(table, Classes("label", tuple(map(str, self.classes_))), positions, groups)

    def predict_proba(self, X: Any) -> np.ndarray:
        """(samples, classes) probabilities."""
        return self._probabilities(X)

    def predict(self, X: Any) -> np.ndarray:
        """The class with the largest probability / (its share in training)^(2/3), as `phenotax predict` calls it."""
        probabilities, fitted = self._probabilities(X), self.model_.fitted
        return self.classes_[fitted.target.predict(probabilities, fitted.decision_weights)]


class Regressor(_Estimator, RegressorMixin, BaseEstimator):
    """Predicts a number from abundances. Its arguments are those of `Classifier`."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to every sample. `groups` gives their subjects, which inner validation keeps whole."""
        return self._fit(self._table(X, reset=True), Continuous("label"), _checked(y, np.float64), groups)

    def predict(self, X: Any) -> np.ndarray:
        """One number for each sample."""
        return self._probabilities(X)


def _checked(y: Any, dtype: Any) -> np.ndarray:
    return check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")
