"""A figure as a page shows it, and as the files beside the page."""

import base64
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from phenotax.io.write import write_tsv
from phenotax.report.figures.catalogue import paint
from phenotax.report.pieces import Drawn

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A figure wider than this, in points, takes a whole row of the page.
WIDE = 420
FIGURE_FILES = {"pdf": "application/pdf", "svg": "image/svg+xml", "tsv": "text/tab-separated-values"}
_ID = re.compile(r' id="|href="#|url\(#')


class Plate(NamedTuple):
    """`svg` is Matplotlib's markup, in which users' text is escaped.

    `links` hold its files whole, so that a report which is sent alone still gives them.
    """

    name: str
    section: str
    title: str
    caption: str
    svg: str
    width: float
    links: dict[str, str]


def write_plate(name: str, section: str, title: str, draw: Callable[["Axes"], Drawn], folder: Path) -> Plate:
    """Draw a figure, and write its files under a folder."""
    from phenotax.report.figures.pdf import as_pdf

    ax, (caption, numbers) = paint(draw, final=True)
    svg = ax._repr_svg_()  # type: ignore[attr-defined]
    write_tsv(numbers, table := io.StringIO())
    files = {
        "pdf": as_pdf(ax.figure, svg),  # type: ignore[arg-type]
        "svg": svg.encode(),
        "tsv": table.getvalue().encode(errors="replace"),
    }
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    links = {}
    for kind, content in files.items():
        (folder / "figures" / f"{name}.{kind}").write_bytes(content)
        links[kind] = f"data:{FIGURE_FILES[kind]};base64,{base64.b64encode(content).decode()}"
    return Plate(name, section, title, caption, _inline(svg, name), ax.figure.bbox.width, links)


def _inline(svg: str, name: str) -> str:
    """Give a figure's IDs a prefix, since all figures share the page. Only tags change, never their text."""

    def rename(tag: re.Match[str]) -> str:
        return _ID.sub(rf"\g<0>{name}-", tag[0])

    return re.sub(r"\n *", "\n", re.sub(r"<[^>]*>", rename, svg[svg.index("<svg") :]))
