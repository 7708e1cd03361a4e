"""Figures that are grids of shaded numbers, such as the confusion matrix."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from phenotax.report.figures.canvas import FAINT, HEIGHT, INK, SHADES, columns, reserve, rows
from phenotax.report.focus import Focus
from phenotax.report.pieces import Drawn
from phenotax.report.wording import percent

MAX_CLASSES, MAX_WRITTEN = 30, 250
CORNERS = 0.48 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def draw_grid(ax: Axes, names: Sequence[str], shades: np.ndarray, write: Callable[[int, int], str]) -> None:
    """Draw the cells whose shade, from 0 to 1, is not NaN. Of very many, only the darkest get their number."""
    cells = np.argwhere(~np.isnan(shades))
    cells = cells[np.argsort(-shades[tuple(cells.T)], kind="stable")]
    colours = SHADES(shades[tuple(cells.T)])
    ax.add_collection(PolyCollection(list(cells[:, None, ::-1] + CORNERS), facecolors=colours, linewidths=0))
    if len(names) > 4:
        borders = np.arange(len(names) + 1) - 0.5
        for rule in (ax.hlines, ax.vlines):
            rule(borders, borders[0], borders[-1], FAINT, lw=0.5)
    size, widest = (10 if len(names) <= 4 else 8 if len(names) <= 8 else 7), 0
    for row, column in cells[:MAX_WRITTEN]:
        colour, text = "white" if shades[row, column] > 0.62 else INK, write(row, column)
        ax.text(column, row, text, ha="center", va="center", color=colour, size=size)
        widest = max(widest, *map(len, text.split("\n")))
    rows(ax, names, 13, maximum=22)
    columns(ax, names)
    reserve(ax, max(HEIGHT - 15, 13 * len(names)), len(names) * max(13, 0.56 * size * widest + 3))


def confusion(ax: Axes, focus: Focus) -> Drawn:
    """True against called classes, shaded by the share of each true class."""
    counts = np.array(focus.lead.performance.confusion_by_subject)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MAX_CLASSES])
    counts, shares, few = counts[np.ix_(kept, kept)], shares[np.ix_(kept, kept)], len(kept) <= 4

    def write(row: int, column: int) -> str:
        return f"{counts[row, column]:,}" + (f"\n{percent(shares[row, column])}" if few else "")

    names = [focus.classes[k] for k in kept]
    numbers = (
        pd.DataFrame(counts, names, names).stack().rename_axis(["true", "called"]).reset_index(name="count")
    )
    draw_grid(ax, names, np.where(few | (counts > 0), shares, np.nan), write)
    ax.set(xlabel="Called class", ylabel="True class")
    unit = "subject" if focus.evaluation.design.repeated else "sample"
    caption = f"Each {unit} counts once, and is shaded by its share of the true class. Right calls lie on the diagonal."
    if len(focus.lead.held_out.rows) > np.sum(focus.lead.performance.confusion_by_subject):
        caption += f" A {unit} is called from the mean of its held-out probabilities."
    caption = caption + (
        f" The {len(kept)} largest classes are shown." if len(kept) < len(focus.classes) else ""
    )
    return Drawn(caption, numbers)
