"""The look that all figures share, their margins, and their SVG.

Figures never pass through pyplot, and the style is in force only while one is built or rendered.
"""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from phenotax.report.wording import Latin, breadth, distinct, fold

INK, MUTED, GREY, FAINT = "#1f2933", "#56616d", "#9aa5b1", "#e6eaee"
# Okabe and Ito's colours, which colour-blind readers can tell apart. Further series differ in shape too.
BLUE, RED = "#0072b2", "#d55e00"
COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
MARKERS = "os^DvPX"
SHADES = LinearSegmentedColormap.from_list("shades", ["#f1f6fa", "#6fb1d8", "#00507f"])
DASHED: dict[str, Any] = {"color": GREY, "lw": 0.8, "ls": (0, (4, 3)), "zorder": 1}
# Sizes are in points. One width for all gives text one size on the page, and still suits a phone.
WIDTH, HEIGHT, ROW, EDGE = 340, 215, 22, 6
STYLE: dict[Any, Any] = {key: mpl.rcParamsDefault[key] for key in mpl.rcParamsDefault if key != "backend"} | {
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "phenotax",
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.labelpad": 5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "lines.linewidth": 1.6,
    "lines.markersize": 5,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}


@contextmanager
def styled() -> Iterator[None]:
    """Use the report's style, whatever the user's own, and leave theirs as it was."""
    in_force = mpl.rcParams["svg.hashsalt"] == STYLE["svg.hashsalt"]
    with nullcontext() if in_force else mpl.rc_context(STYLE), warnings.catch_warnings():
        # SVG text is drawn with the viewer's fonts, which hold scripts that Matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


class Renderer(RendererSVG):
    """Writes SVG, and measures each text once for all figures, where Matplotlib would for each use of each."""

    def __init__(self, width: float, height: float, text: io.StringIO) -> None:
        super().__init__(width, height, text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return _measured(s, prop.copy(), ismath)


@lru_cache(maxsize=4096)
def _measured(text: str, font: FontProperties, is_math: Any) -> tuple[float, float, float]:
    return text_to_path.get_text_width_height_descent(text, font, is_math)


class StyledFigure(Figure):
    """A figure that keeps its style when it is saved later, and shows itself in a notebook."""

    def draw(self, renderer: Any) -> None:
        with styled():
            super().draw(renderer)

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        with styled():
            renderer = Renderer(self.get_figwidth() * 72, self.get_figheight() * 72, text)
            self.draw(renderer)
            renderer.finalize()
        return text.getvalue()


class OwnAxes(Axes):
    """Axes that show their figure when they are the value of a notebook cell."""

    def _repr_svg_(self) -> str:
        return self.figure._repr_svg_()  # type: ignore[union-attr]


def blank() -> OwnAxes:
    """Axes on a figure of their own, to be drawn on and then passed to `fit`."""
    figure = StyledFigure(figsize=(WIDTH / 72, HEIGHT / 72), dpi=72)
    FigureCanvasSVG(figure)
    ax = OwnAxes(figure, (0, 0, 1, 1))
    figure.add_axes(ax)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return ax


def reserve(ax: Axes, height: float, width: float = 0) -> None:
    """Ask for a plotting area of this height and at least this width. A user's own figure keeps its size."""
    if isinstance(ax, OwnAxes):
        ax.min_size = (width, height)  # type: ignore[attr-defined]


def fit(ax: Axes) -> None:
    """Size the figure around its labels, measuring them once where a layout engine would draw twice."""
    renderer, box = Renderer(WIDTH, HEIGHT, io.StringIO()), ax.bbox.frozen()
    minimum, height = getattr(ax, "min_size", (0, HEIGHT))
    under, aside = (axis.get_tightbbox(renderer) or box for axis in (ax.xaxis, ax.yaxis))
    notes = [text.get_window_extent(renderer) for text in ax.texts if isinstance(text, Annotation)]
    keys = [key.get_window_extent(renderer)] if (key := ax.get_legend()) else []
    left = EDGE + max(box.x0 - min(under.x0, aside.x0), 0)
    right = EDGE + max([10, *(part.x1 - box.x1 for part in [under, *notes])])
    bottom = EDGE + max(box.y0 - under.y0, 0)
    top = EDGE + max([4, *(part.y1 - box.y1 for part in keys)])
    title = ax.xaxis.label.get_window_extent(renderer).width - 2 * (min(left, right) - EDGE)
    width = max(WIDTH - left - right, minimum, 100, title, *(part.width - left + EDGE for part in keys))
    height = max(height, ax.yaxis.label.get_window_extent(renderer).height)
    whole = (left + width + right, bottom + height + top)
    ax.figure.set_size_inches(whole[0] / 72, whole[1] / 72)  # type: ignore[union-attr]
    ax.set_position((left / whole[0], bottom / whole[1], width / whole[0], height / whole[1]))


def pin_labels(ax: Axes) -> None:
    """Fix each axis's label beyond its ticks. Matplotlib would measure them all again at every look at the label."""
    renderer, box = Renderer(WIDTH, HEIGHT, io.StringIO()), ax.bbox.frozen()
    for axis, x, y in ((ax.xaxis, 0.5, 0), (ax.yaxis, 0, 0.5)):
        axis.set_label_coords(x, y)
        if not axis.get_label_text():
            continue
        axis.label.set_visible(False)
        ticks = axis.get_tightbbox(renderer) or box
        axis.label.set_visible(True)
        right, up = np.minimum(ticks.p0 - box.p0, 0) - axis.labelpad
        right, up = (0, up) if axis is ax.xaxis else (right, 0)
        axis.set_label_coords(x, y, offset_copy(ax.transAxes, ax.figure, right, up, "points"))  # type: ignore[arg-type]


def points_of(lines: Mapping[str, Line2D], x: str, y: str) -> pd.DataFrame:
    """The points of some named lines as a table, with these headings."""
    parts = (
        pd.DataFrame({"series": name.replace(r"\$", "$"), x: line.get_xdata(False), y: line.get_ydata(False)})
        for name, line in lines.items()
    )
    return pd.concat(parts, ignore_index=True)


def literal(names: Sequence[object], maximum: int = 30) -> list[str]:
    """Users' names, shortened but still distinct, with no dollar sign read as mathematics."""
    return [name.replace("$", r"\$") for name in distinct(names, maximum)]


def series(position: int) -> dict[str, Any]:
    """A colour and marker; no two of the first 49 are alike."""
    turn, colour = divmod(position, len(COLOURS))
    return {"color": COLOURS[colour], "marker": MARKERS[(colour + turn) % len(MARKERS)]}


def legend(ax: Axes, handles: Mapping[str, Any], lift: float = 4) -> None:
    """Put a key above the axes, where it can hide no data. Users' names must be `literal` already."""
    names = list(handles)
    across = (
        len(names) if sum(breadth(name) + 7 for name in names) <= 72 else 72 // (max(map(breadth, names)) + 7)
    )
    key = ax.legend(  # type: ignore[call-overload]
        list(handles.values()),
        ["-"] * len(names),  # Matplotlib would drop a name that starts with an underscore.
        loc="lower right",
        bbox_to_anchor=(1, 1),
        bbox_transform=offset_copy(ax.transAxes, ax.figure, y=lift, units="points"),  # type: ignore[arg-type]
        ncols=max(across, 1),
        frameon=False,
        borderpad=0.5,
        borderaxespad=0,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1.2,
        labelspacing=0.35,
    )
    for text, name in zip(key.get_texts(), names, strict=True):
        text.set_text(name)


def rows(ax: Axes, names: Sequence[object], height: float = ROW, maximum: int = 24) -> None:
    """Give the axes one named row for each name, the first on top. In a full row a name may take two lines."""
    labels = (
        [fold(name, maximum) for name in literal(names, 2 * maximum - 2)]
        if height >= ROW
        else literal(names, maximum)
    )
    ax.tick_params(axis="y", left=False, length=0, pad=5)
    ax.set_yticks(range(len(names)), labels, size=8.5, linespacing=1)
    for text, name in zip(ax.get_yticklabels(), names, strict=True):
        text.set_fontstyle("italic" if isinstance(name, Latin) else "normal")
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.spines["left"].set_visible(False)
    reserve(ax, max(height * len(names), 44))


def columns(ax: Axes, names: Sequence[str]) -> None:
    """Give the axes one named column for each name, slanting names that would touch."""
    short = literal(names, 22)
    folded = [fold(name, 16) for name in short]
    ax.tick_params(axis="x", bottom=False, length=0, pad=6)
    if len(names) * max(breadth(line) + 2 for name in folded for line in name.split("\n")) <= 36:
        ax.set_xticks(range(len(names)), folded, size=8.5)
    else:
        ax.set_xticks(
            range(len(names)), short, size=8.5, rotation=50, ha="right", va="center", rotation_mode="anchor"
        )
    ax.set_xlim(-0.5, len(names) - 0.5)
    ax.spines["bottom"].set_visible(False)


def percent_ticks(axis: Axis, low: float, high: float, maximum: int) -> None:
    """Mark an axis of log10 shares in percent: at powers of ten, or near its ends if it spans too few."""
    ticks = np.arange(min(np.floor(high), 0), np.ceil(low) - 1, -1)
    if len(ticks) > 1:
        ticks = ticks[:: int(np.ceil(len(ticks) / maximum))]
    else:
        ticks = np.interp([0.15, 0.85], [0, 1], [low, min(high, 0)])
    shares = sorted({float(f"{100 * 10**tick:.2g}") for tick in ticks})
    labels = [
        f"{share:g}" if share < 1e-5 else np.format_float_positional(share, trim="-") for share in shares
    ]
    axis.set_ticks(np.log10(shares) - 2, [f"{label}%" for label in labels])


def cloud(ax: Axes, x: np.ndarray, y: np.ndarray, color: str, marker: str = "o", among: int = 0) -> Line2D:
    """Points, which are smaller and fainter the more there are, here or `among` all that the axes hold."""
    size, alpha = (5, 0.8) if (among or len(x)) < 100 else (3.4, 0.55)
    return ax.plot(x, y, marker, color=color, ms=size, alpha=alpha, mew=0)[0]


def beside(ax: Axes, row: float, text: str, colour: str = MUTED, size: float = 8, offset: float = 0) -> None:
    """Write in the right margin, level with a row."""
    place = {"xycoords": ax.get_yaxis_transform(), "xytext": (6 + offset, 0), "textcoords": "offset points"}
    ax.annotate(text, (1, row), va="center", color=colour, size=size, annotation_clip=False, **place)  # type: ignore[arg-type]


def diagonal(ax: Axes, low: float = 0, high: float = 1) -> None:
    """Give both axes one range, and mark where they are equal."""
    ax.plot([low, high], [low, high], **DASHED)
    room = 0.02 * (high - low) or 0.5
    ax.set(xlim=(low - room, high + room), ylim=(low - room, high + room))
