"""MetaNN's Q-Q and scatter plots: how alike profiles are within a class, and between two."""

import numpy as np
from matplotlib.axes import Axes

from phenotax.report.figures.canvas import cloud, diagonal, legend, literal, percent_ticks, points_of, series
from phenotax.report.focus import Focus, thin
from phenotax.report.pieces import Drawn
from phenotax.report.wording import number, shorten

MAX_SAMPLES, MAX_POINTS = 400, 400


def adjusted_r2(x: np.ndarray, y: np.ndarray) -> float | None:
    """That of a straight line fitted to the points; None if they are too few or don't vary."""
    if len(x) < 3 or not np.ptp(x) or not np.ptp(y):
        return None
    return float(1 - (1 - np.corrcoef(x, y)[0, 1] ** 2) * (len(x) - 1) / (len(x) - 2))


def _pair(focus: Focus, sizes: np.ndarray) -> np.ndarray:
    """The two classes that the model confuses most, or the lowest and highest thirds of a number."""
    usable = np.flatnonzero(sizes >= 2)
    if len(focus.classes) <= 2:
        return usable[[0, -1]]
    counts = np.array(focus.lead.performance.confusion)[np.ix_(usable, usable)]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    pairs = np.transpose(np.triu_indices(len(usable), 1))
    return usable[pairs[(shares + shares.T)[tuple(pairs.T)].argmax()]]


def _profiles(focus: Focus) -> tuple[np.ndarray, list[str]]:
    """Log mean abundances of both halves of one class and of half of another, and the classes' names.

    Halves on both sides make the two comparisons equally noisy.
    """
    codes, names = focus.groups()
    pair = _pair(focus, np.bincount(codes))
    size = min(MAX_SAMPLES, *np.bincount(codes)[pair])
    first, second = (thin(np.flatnonzero(codes == code), size) for code in pair)
    table = focus.cohort.table
    means = np.array(
        [
            table.take(half).relative_abundances().mean(axis=0)
            for half in (first[::2], first[1::2], second[1::2])
        ]
    )
    means = means[:, means.any(axis=0)]
    return np.log10(means + np.quantile(means[means > 0], 0.05)), [names[code] for code in pair]


def _compare(ax: Axes, focus: Focus, ordered: bool, opening: str) -> Drawn:
    logs, names = _profiles(focus)
    logs = np.sort(logs, axis=1) if ordered else logs[:, np.argsort(logs[0], kind="stable")]
    x, shown = logs[0], thin(np.arange(logs.shape[1]), MAX_POINTS)
    diagonal(ax, logs.min(), logs.max())
    first, second = literal(names, 24)
    key = {}
    for code, (name, y) in enumerate(zip((f"Other half of {first}", second), logs[1:], strict=True)):
        fit = adjusted_r2(x, y)
        key[f"{name}: adjusted R² {number(fit, 3)}"] = cloud(ax, x[shown], y[shown], **series(code))
        if fit is not None:
            ax.plot(
                x[[0, -1]], np.polyval(np.polyfit(x, y, 1), x[[0, -1]]), color=series(code)["color"], lw=1
            )
    for axis in (ax.xaxis, ax.yaxis):
        percent_ticks(axis, *ax.get_xlim(), maximum=4)
    ax.set(xlabel=f"Mean abundance in half of {first}", ylabel="Mean abundance in the other samples")
    legend(ax, key)
    which = " These are the two classes that the model confuses most." if len(focus.classes) > 2 else ""
    caption = (
        f"{opening} Half of the “{shorten(names[0], 40)}” samples are set against the other half, and against as many"
        f" “{shorten(names[1], 40)}” samples.{which} Lines are fitted to the logarithms."
    )
    return Drawn(caption, points_of(key, "log10_first_half", "log10_other"))


def quantiles(ax: Axes, focus: Focus) -> Drawn:
    """Sorted abundances against each other."""
    return _compare(ax, focus, True, "Abundances are sorted, which compares the shapes of the communities.")


def scatter(ax: Axes, focus: Focus) -> Drawn:
    """Each taxon's abundance against its own."""
    opening = f"Each point is a {focus.words.taxon}; the more alike the profiles, the higher R²."
    return _compare(ax, focus, False, opening)
