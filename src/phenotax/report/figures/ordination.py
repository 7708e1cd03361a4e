"""Figures of the samples on their principal coordinates."""

import numpy as np
from matplotlib.axes import Axes

from phenotax.design.studies import study_codes
from phenotax.report.figures.canvas import GREY, cloud, legend, literal, points_of, series
from phenotax.report.focus import Focus
from phenotax.report.pieces import Drawn
from phenotax.report.text.kinds import distance
from phenotax.report.wording import percent

MAX_NAMED = 12


def _draw(ax: Axes, focus: Focus, codes: np.ndarray, names: list[str], remark: str) -> Drawn:
    rows, points, explained = focus.evaluation.ordination
    codes, key = codes[rows], {}
    sizes = np.bincount(codes)
    named = np.sort(np.argsort(-sizes, kind="stable")[: min(MAX_NAMED, np.count_nonzero(sizes))])
    for place, (code, name) in enumerate(zip(named, literal([names[c] for c in named], 20), strict=True)):
        x, y = points[codes == code].T
        key[name] = cloud(ax, x, y, **series(code if len(names) <= MAX_NAMED else place), among=len(rows))
    if (rest := ~np.isin(codes, named)).any():
        key["The others"] = cloud(ax, points[rest, 0], points[rest, 1], GREY, among=len(rows))
    ax.set(xlabel=f"Axis 1 ({percent(explained[0])})", ylabel=f"Axis 2 ({percent(explained[1])})")
    legend(ax, key)
    some = f" {len(rows)} samples are shown, drawn at random." if len(rows) < len(focus.cohort.y) else ""
    caption = f"Samples with like profiles lie close together, by {distance(focus)}.{some} {remark}"
    return Drawn(caption, points_of(key, "axis_1", "axis_2"))


def by_label(ax: Axes, focus: Focus) -> Drawn:
    """Coloured by class, or by third of a number."""
    caveat = f"Groups that overlap here can still differ in single {focus.words.taxa}."
    return _draw(ax, focus, *focus.groups(), caveat)


def by_study(ax: Axes, focus: Focus) -> Drawn:
    """Coloured by study or batch."""
    column = focus.evaluation.design.study_or_batch
    codes, names = study_codes(focus.cohort.metadata[column])
    return _draw(ax, focus, codes, list(names), f"Colours are the values of “{column}”.")
