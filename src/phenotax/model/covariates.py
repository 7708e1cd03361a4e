"""Metadata columns as predictors, alone or beside a model's logits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from phenotax.data.cells import CODE
from phenotax.data.metadata import Metadata, align, encode, note_codes, upright
from phenotax.data.metadata import column as find_column
from phenotax.data.numerals import to_floats
from phenotax.data.privacy import MIN_SUBJECTS, has_carriers, mean_and_deviation
from phenotax.data.table import Table
from phenotax.errors import InputError, some
from phenotax.model.predictors.additive import Linear
from phenotax.notices.notice import Notice

# A column of numbers stays one despite a few entries such as 'unknown' or '>90'.
NUMERIC_SHARE = 0.9
# In standard deviations, so that one mistyped value can't decide a prediction.
FURTHEST = 5.0


def measurements(column: pd.Series) -> np.ndarray | None:
    """The column as floats, with NaN for entries that aren't numbers; None if it holds text or categories."""
    if column.dtype == "category":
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
                _are_far_codes(frame[name], mean, deviation),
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


def _are_far_codes(column: pd.Series, mean: float, deviation: float) -> np.ndarray:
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
    """A linear model of microbiome logits and covariates, which suits any learner."""

    encoding: Encoding
    linear: Linear

    def apply(self, logits: np.ndarray, covariates: pd.DataFrame) -> np.ndarray:
        """Scores that take the covariates into account."""
        return self.linear.logits(np.hstack([logits, self.encoding.apply(covariates)]))

    def contributions(self, changes: np.ndarray) -> np.ndarray:
        """What (..., outputs) changes in the microbiome's scores do to the adjusted ones."""
        return changes @ self.linear.weights[: changes.shape[-1]]


def read_covariates(
    table: Table, sheet: Metadata | None, encoding: Encoding
) -> tuple[pd.DataFrame, list[Notice]]:
    """New samples' covariates, and a note on any numbers that were taken as missing."""
    if sheet is None:
        raise InputError(
            f"The model uses the covariates {some(encoding.columns)}. Give them with --metadata."
        )
    known = [level for _, levels in encoding.text for level in levels]
    frame, _ = align(sheet, table.samples, known, table.id_heading)
    if absent := [sample for sample in table.samples if sample not in frame.index]:
        raise InputError(f"{sheet.source} lacks {some(absent)}, whose covariates the model needs. Add them.")
    headings = [find_column(frame, name, "--metadata") for name in encoding.columns]
    frame = frame[headings].set_axis(encoding.columns, axis=1)
    encoding.check(frame, sheet.source)
    for (name, mean, deviation), heading in zip(encoding.numeric, headings, strict=False):
        # Only the other rows make these look like codes, so a sample by itself would get another answer.
        codes = pd.Series(sorted(upright(sheet, table.samples).codes(heading)), dtype=object)
        if len(unsure := codes[~_are_far_codes(codes, mean, deviation)]):
            raise InputError(
                f"{sheet.source}: {unsure.iloc[0]!r} in {name!r} may be an amount, or a code for a missing one. Leave"
                " such cells blank if they are missing, or else add a #q2:missing row that says blank."
            )
    return frame, note_codes(upright(sheet, table.samples), headings)
