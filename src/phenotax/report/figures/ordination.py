"""Principal coordinates of Bray-Curtis dissimilarity."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.spatial.distance import pdist, squareform

from phenotax.data.table import Table, dense
from phenotax.report.figures.canvas import GREY, cloud, legend, literal, series
from phenotax.report.focus import Focus
from phenotax.report.wording import percent

MOST_SAMPLES, MOST_FEATURES, MOST_NAMED = 400, 1000, 12


class Ordination(NamedTuple):
    """The rows that are shown, their (rows, 2) coordinates, and each axis's share of the variation."""

    rows: np.ndarray
    points: np.ndarray
    explained: np.ndarray


def ordinate(table: Table) -> Ordination:
    """Gower's classical scaling. In a wide table, the least abundant features count as one."""
    rows = np.sort(np.random.default_rng(0).permutation(len(table.samples))[:MOST_SAMPLES])
    shares = table.take(rows).shares()
    major = dense(shares[:, np.argsort(-shares.sum(axis=0), kind="stable")[:MOST_FEATURES]])
    # Between shares that sum to one, Bray-Curtis is half the city-block distance.
    squares = squareform(pdist(np.column_stack([major, 1 - major.sum(axis=1)]), "cityblock") / 2) ** 2
    squares -= squares.mean(axis=0)
    values, axes = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    values, axes = values[::-1].clip(0), axes[:, :-3:-1]
    axes *= np.copysign(1, (axes**3).sum(axis=0))  # Each axis's sign is otherwise arbitrary.
    return Ordination(rows, axes * np.sqrt(values[:2]), values[:2] / (values.sum() or 1))


def _draw(ax: Axes, focus: Focus, codes: np.ndarray, names: list[str]) -> str:
    rows, points, explained = ordinate(focus.cohort.table)
    codes, key = codes[rows], {}
    sizes = np.bincount(codes)
    named = np.sort(np.argsort(-sizes, kind="stable")[: min(MOST_NAMED, np.count_nonzero(sizes))])
    for place, (code, name) in enumerate(zip(named, literal([names[c] for c in named], 20), strict=True)):
        x, y = points[codes == code].T
        key[name] = cloud(ax, x, y, **series(place), among=len(rows))
    if (rest := ~np.isin(codes, named)).any():
        key["The others"] = cloud(ax, points[rest, 0], points[rest, 1], GREY, among=len(rows))
    ax.set(xlabel=f"Axis 1 ({percent(explained[0])})", ylabel=f"Axis 2 ({percent(explained[1])})")
    legend(ax, key)
    some = f" {len(rows)} samples are shown, drawn at random." if len(rows) < len(focus.cohort.y) else ""
    return f"Samples with like profiles lie close together, by Bray-Curtis dissimilarity.{some}"


def by_label(ax: Axes, focus: Focus) -> str:
    """Coloured by class, or by third of a number."""
    return f"{_draw(ax, focus, *focus.groups())} Groups that overlap here can still differ in rarer taxa."


def by_study(ax: Axes, focus: Focus) -> str:
    """Coloured by study or batch."""
    design = focus.evaluation.design
    column = design.study_column or design.batch_column
    codes, names = pd.factorize(focus.cohort.metadata[column].fillna("unknown"), sort=True)
    return f"{_draw(ax, focus, codes, list(names))} Colours are the values of “{column}”."
