"""Differential abundance: each taxon by itself against the label, by MaAsLin 2's linear model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from phenotax.data.cohort import Cohort
from phenotax.data.matrices import Matrix, dense, sum_by
from phenotax.data.table import Table
from phenotax.design.association import orthonormal
from phenotax.design.groups import cells_of
from phenotax.design.roles import Design
from phenotax.model.covariates import Encoding
from phenotax.taxa.names import short_name

# A taxon is tested if this share of the samples holds it, and at least this many subjects.
MIN_PREVALENCE, MIN_SUBJECTS = 0.05, 5
MIN_DEGREES_OF_FREEDOM = 3
# Any two subjects share some rare taxon, so a class of two would show discoveries in shuffled labels.
MIN_IN_CLASS = 3
# A q-value under this is a discovery.
FALSE_DISCOVERIES = 0.05
BLOCK_CELLS = 2_000_000
COLUMNS = ("feature", "effect", "low", "high", "p", "q", "name", "class", "log2_change", "prevalence")


class Fitted(NamedTuple):
    """One study's (taxa,) results. `effect` and its errors are in standard deviations of the log abundance.

    Attributes:
        error: The standard error that is tested. `plain_error` assumes independent samples of equal variance.
        change: The effect in doublings.
    """

    effect: np.ndarray
    error: np.ndarray
    plain_error: np.ndarray
    change: np.ndarray
    degrees_of_freedom: float
    is_paired: bool


@dataclass(frozen=True, eq=False)
class Associations:
    """The tests, and how they were made.

    Attributes:
        frame: What associations.tsv holds: a row for each taxon, or with several classes for each taxon and class.
        adjusted_for: The metadata columns in the model.
        is_paired: Whether samples were compared within subjects.
        pooled_over: The column whose values were fitted apart and then pooled, if there is one.
    """

    frame: pd.DataFrame
    adjusted_for: tuple[str, ...] = ()
    is_paired: bool = False
    pooled_over: str | None = None


def associations(cohort: Cohort, design: Design, covariates: Sequence[str] = ()) -> Associations:
    """Test each feature of each table."""
    studies, covariates = _strata(cohort, design, covariates)
    each = {
        name: _of_table(table, cohort, design, studies, covariates) for name, table in cohort.tables.items()
    }
    (frame, _), *others = each.values()
    if others:
        named = [frame.assign(table=name) for name, (frame, _) in each.items()]
        frame = pd.concat([frame for frame in named if len(frame)] or named[:1]).sort_values(
            "p", kind="stable"
        )
        frame = frame[[*COLUMNS, "table", *frame.columns.drop([*COLUMNS, "table"])]].reset_index(drop=True)
    is_paired = any(paired for _, paired in each.values())
    return Associations(
        frame, tuple(covariates), is_paired, design.study_column if "studies" in frame else None
    )


def _of_table(
    table: Table, cohort: Cohort, design: Design, studies: dict[str, np.ndarray], covariates: list[str]
) -> tuple[pd.DataFrame, bool]:
    """One table's rows, from the samples that have it, and whether they are paired. Its q-values are its own."""
    target, present = cohort.target, table.present()
    abundances = table.relative_abundances() if table.kind.is_relative else _filled(table)
    found = abundances > 0 if table.kind.is_relative else np.nan_to_num(table.values) != 0
    prevalence = np.asarray(found.sum(axis=0)) / present.sum()
    tested = np.flatnonzero(prevalence >= MIN_PREVALENCE)
    tested = tested[(sum_by(design.groups, found[:, tested]) > 0).sum(axis=0) >= MIN_SUBJECTS]
    studies = {name: rows[present[rows]] for name, rows in studies.items() if present[rows].any()}
    blocks = _logs if table.kind.takes_logarithm else _as_they_are
    frame = cohort.columns(covariates)
    adjusting = Encoding.learn(frame, design.groups).apply(frame)
    labels, classes = target.contrasts(cohort.y) / target.scale(cohort.y)[1], target.classes
    parts, is_paired = [], False
    for label, name in zip(labels.T, classes[-labels.shape[1] :] or [""], strict=True):
        fits = {
            study: fit
            for study, rows in studies.items()
            if len(tested)
            and (
                fit := _fit(
                    blocks(abundances[rows][:, tested]), label[rows], adjusting[rows], design.groups[rows]
                )
            )
        }
        if fits:
            is_paired |= any(fit.is_paired for fit in fits.values())
            columns = _tested(*fits.values()) if len(studies) == 1 else _pooled(fits)
            parts.append(pd.DataFrame(columns).assign(place=tested, **{"class": name}).dropna(subset="p"))
    if not sum(map(len, parts)):
        return pd.DataFrame(columns=list(COLUMNS)), False
    result = pd.concat(parts).sort_values("p", kind="stable", ignore_index=True)
    places = result.pop("place").to_numpy()
    result = result.assign(
        feature=[table.features[j] for j in places],
        name=[short_name(table.features[j], table.lineages[j]) for j in places],
        q=q_values(result["p"].to_numpy()),
        prevalence=prevalence[places],
    )
    if not table.kind.takes_logarithm:  # The base of any logarithm is unknown.
        result["log2_change"] = np.nan
    return result[[*COLUMNS, *(name for name in result if name not in COLUMNS)]], is_paired


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's false discovery rates."""
    order, q = np.argsort(p, kind="stable")[::-1], np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q


def _strata(
    cohort: Cohort, design: Design, covariates: Sequence[str]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """The samples of each held-out study, and the columns to adjust for. Studies that share subjects can't be
    pooled as if independent, so their column joins the covariates."""
    everyone, studies = {"": np.arange(len(cohort.y))}, design.studies
    if studies is None or design.study_column is None:
        return everyone, list(covariates)
    if len(cells_of(studies, design.groups)[0]) > 1.1 * (design.groups.max() + 1):
        return everyone, list(dict.fromkeys([*covariates, design.study_column]))
    return {name: np.flatnonzero(studies == code) for code, name in enumerate(design.study_names)}, list(
        covariates
    )


def _fit(
    blocks: Iterator[np.ndarray], label: np.ndarray, adjusting: np.ndarray, subjects: np.ndarray
) -> Fitted | None:
    """Regress each taxon on the label, after the covariates. None if too little of the label is left to test."""
    # A subject counts once for each label that it has, by the mean of those samples.
    first, cells = cells_of(subjects, np.unique(label, return_inverse=True)[1])
    subjects, sizes = np.unique(subjects[first], return_inverse=True)[1], np.bincount(cells)[:, None]
    n, people, x = len(first), int(subjects.max()) + 1, label[first, None]
    if len(sides := np.unique(x, return_counts=True)[1]) == 2 and sides.min() < MIN_IN_CLASS:
        return None
    is_paired = bool(_within(subjects, x).var() > x.var() / 2)
    # Where the label changes within subjects, each one is its own control.
    own = subjects if is_paired else 0 * subjects
    basis = orthonormal(_within(own, sum_by(cells, adjusting) / sizes))

    def adjusted(values: np.ndarray) -> np.ndarray:
        values = _within(own, values)
        return values - basis @ (basis.T @ values)

    degrees_of_freedom, left = n - own.max() - 2 - basis.shape[1], adjusted(x)[:, 0]
    if (
        min(degrees_of_freedom, people - 2) < MIN_DEGREES_OF_FREEDOM
        or (weight := left @ left) <= 1e-6 * n * x.var()
    ):
        return None
    parts = []
    for logs in blocks:
        means = sum_by(cells, logs) / sizes
        y = adjusted(means)
        change = left @ y / weight
        residuals = y - np.outer(left, change)
        plain = np.sqrt((residuals**2).sum(axis=0) / degrees_of_freedom / weight)
        by_subject = sum_by(subjects, left[:, None] * residuals)
        robust = np.sqrt((by_subject**2).sum(axis=0) * people / (people - 1)) / weight
        # On sparse shares each error is too small where the other is not, so the larger is taken.
        parts.append([change, np.maximum(plain, robust), plain, _deviation(means, x)])
    change, error, plain, deviation = np.concatenate(parts, axis=1)
    deviation[error < 1e-9] = np.nan  # The taxon doesn't vary here.
    return Fitted(
        change / deviation,
        error / deviation,
        plain / deviation,
        change,
        min(degrees_of_freedom, people - 1),
        is_paired,
    )


def _logs(abundances: Matrix) -> Iterator[np.ndarray]:
    """Base-2 logarithms of a few taxa at a time, with each zero at half the taxon's least share."""
    step = 1 + BLOCK_CELLS // abundances.shape[0]
    for start in range(0, abundances.shape[1], step):
        block = dense(abundances[:, start : start + step])
        yield np.log2(
            np.maximum(block, block.min(axis=0, where=block > 0, initial=block.max() or 1) / 2),
            dtype=np.float64,
        )


def _as_they_are(values: Matrix) -> Iterator[np.ndarray]:
    yield dense(values).astype(np.float64)


def _filled(table: Table) -> np.ndarray:
    """The values with each missing cell at its feature's median, which can only weaken an effect."""
    values = pd.DataFrame(table.values)
    return values.fillna(values.median()).fillna(0).to_numpy()


def _within(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - (sum_by(groups, values) / np.bincount(groups)[:, None])[groups]


def _deviation(values: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Each column's standard deviation around its line on x: for two classes, the one within them."""
    basis, centred = orthonormal(x), values - values.mean(axis=0)
    return np.sqrt(((centred - basis @ (basis.T @ centred)) ** 2).sum(axis=0) / (len(x) - 2))


def _tested(fit: Fitted) -> dict[str, np.ndarray]:
    half = stdtrit(fit.degrees_of_freedom, 0.975) * fit.error
    p = 2 * stdtr(fit.degrees_of_freedom, -np.abs(fit.effect / fit.error))
    return {
        "effect": fit.effect,
        "low": fit.effect - half,
        "high": fit.effect + half,
        "p": p,
        "log2_change": fit.change,
    }


def _pooled(fits: dict[str, Fitted]) -> dict[str, np.ndarray]:
    """DerSimonian and Laird's random-effects mean of the studies that hold each taxon, then each study's effect."""
    each = {name: _tested(fit) for name, fit in fits.items()}
    effect, change, plain = (
        np.array([getattr(fit, name) for fit in fits.values()])
        for name in ("effect", "change", "plain_error")
    )
    # A small study's error is widened to the normal one that gives its own p-value.
    z = -ndtri(np.array([own["p"] for own in each.values()]).clip(1e-300) / 2)
    error = np.array([fit.error for fit in fits.values()])
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = np.where(z > 0.1, np.maximum(np.abs(effect) / z, error), error) ** 2
        weights, count = 1 / variance, np.isfinite(effect).sum(axis=0)
        total = np.nansum(weights, axis=0)
        spread = np.nansum(weights * (effect - np.nansum(weights * effect, axis=0) / total) ** 2, axis=0)
        between = (spread - count + 1) / (total - np.nansum(weights**2, axis=0) / total)
        between = np.where(count > 1, np.maximum(between, 0), 0)
        # The robust error of a rare taxon grows with its effect, so weighing by it would bias the mean.
        weights = 1 / (plain**2 + between)
        weights /= np.nansum(weights, axis=0)
        mean = np.where(count > 0, np.nansum(weights * effect, axis=0), np.nan)
        error = np.sqrt(np.nansum(weights**2 * (variance + between), axis=0))
        columns = {
            "effect": mean,
            "low": mean + ndtri(0.025) * error,
            "high": mean + ndtri(0.975) * error,
            "p": 2 * ndtr(-np.abs(mean / error)),
            "log2_change": np.nansum(weights * change, axis=0),
            "studies": count,
            "i2": np.where(count > 1, np.maximum(1 - (count - 1) / spread, 0), np.nan),
        }
    return columns | {
        f"{key}_{name}": own[key] for name, own in each.items() for key in ("effect", "low", "high")
    }
