"""Metadata columns as predictors, alone or beside a model's scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.data.cells import CODE
from phenotax.data.numerals import to_floats
from phenotax.data.privacy import MIN_SUBJECTS, has_carriers, mean_and_deviation
from phenotax.data.sheet import CATEGORICAL, encode
from phenotax.errors import InputError, some
from phenotax.model.predictors.additive import Linear

# A column of numbers stays one despite a few entries such as 'unknown' or '>90'.
NUMERIC_SHARE = 0.9
# In standard deviations, so that one mistyped value can't decide a prediction.
FURTHEST = 5.0


def measurements(column: pd.Series) -> np.ndarray | None:
    """The column as floats, with NaN for entries that aren't numbers; None if it is a column of text."""
    if column.name in column.attrs.get(CATEGORICAL, ()):
        return None
    values = _parse(column)
    return values if np.isfinite(values).sum() >= max(1, NUMERIC_SHARE * column.notna().sum()) else None


@dataclass(frozen=True)
class Encoding:
    """How covariates become a matrix.

    Attributes:
        numeric: Name, mean and standard deviation of each numeric column.
        text: Name and levels of each other column.
    """

    numeric: tuple[tuple[str, float, float], ...] = ()
    text: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @classmethod
    def learn(cls, frame: pd.DataFrame, subjects: np.ndarray) -> "Encoding":
        """Learn scales and levels from training samples."""
        numeric, text = [], []
        for name, column in frame.items():
            values = measurements(column)
            if values is None:
                counts = pd.Series(subjects).groupby(column.map(str, na_action="ignore").to_numpy()).nunique()
                text.append((str(name), tuple(sorted(counts.index[counts >= MIN_SUBJECTS]))))
            else:
                is_shared = has_carriers(np.isfinite(values)[:, None], subjects, MIN_SUBJECTS)
                (mean,), (deviation,) = mean_and_deviation(np.where(is_shared, values, np.nan)[:, None])
                numeric.append((str(name), float(mean), float(deviation) or 1.0))
        return cls(tuple(numeric), tuple(text))

    @property
    def columns(self) -> list[str]:
        """The metadata columns that `apply` needs."""
        return [entry[0] for entry in self.numeric] + [entry[0] for entry in self.text]

    def check(self, frame: pd.DataFrame, source: str) -> None:
        """Refuse new samples' values that `apply` would silently take for missing ones."""
        unusable = [(name, np.isnan(_parse(frame[name])), "a number") for name, _, _ in self.numeric]
        # A sheet of a few new samples has too few numbers to show that 999 stands apart.
        unusable += [
            (
                name,
                are_far_codes(frame[name], mean, deviation),
                "a real amount, not a code for a missing one",
            )
            for name, mean, deviation in self.numeric
        ]
        unusable += [
            (name, encode(frame[name], levels) < 0, f"one of {some(levels, 10)}")
            for name, levels in self.text
        ]
        for name, unknown, wanted in unusable:
            if len(odd := frame[name][unknown].dropna()):
                raise InputError(
                    f"{source}: the covariate {name!r} is {odd.iloc[0]!r} for {odd.index[0]!r}, but the model "
                    f"needs {wanted}. Correct it, or leave it blank."
                )

    def apply(self, frame: pd.DataFrame) -> np.ndarray:
        """A (samples, inputs) matrix.

        A numeric column gives its standardised value, zero where missing, and a flag for missing. A text
        column gives one indicator a level, all zero for a level that is missing, rare or new.
        """
        parts = [np.empty((len(frame), 0))]
        for name, mean, deviation in self.numeric:
            scaled = ((_parse(frame[name]) - mean) / deviation).clip(-FURTHEST, FURTHEST)
            parts.append(np.column_stack([np.nan_to_num(scaled), np.isnan(scaled)]))
        for name, levels in self.text:
            codes = encode(frame[name], levels)
            parts.append(codes[:, None] == np.arange(len(levels)))
        return np.hstack(parts)


def are_far_codes(column: pd.Series, mean: float, deviation: float) -> np.ndarray:
    is_code = np.array([bool(CODE.fullmatch(str(cell))) for cell in column], bool)
    values = _parse(column)
    # Below zero is far enough where the training samples kept well above it.
    return is_code & (
        (np.abs(values - mean) > FURTHEST * deviation) | ((values < 0) & (mean > 2 * deviation))
    )


def _parse(column: pd.Series) -> np.ndarray:
    values = to_floats(column.map(str, na_action="ignore").fillna("").to_numpy())
    return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A linear model of microbiome scores and covariates, which suits any learner."""

    encoding: Encoding
    linear: Linear

    def apply(self, scores: np.ndarray, covariates: pd.DataFrame) -> np.ndarray:
        """Scores that take the covariates into account."""
        return self.linear.scores(np.hstack([scores, self.encoding.apply(covariates)]))

    def pushes(self, changes: np.ndarray) -> np.ndarray:
        """What (..., outputs) changes in the microbiome's scores do to the adjusted ones."""
        return changes @ self.linear.weights[: changes.shape[-1]]
