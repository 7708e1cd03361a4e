"""What a report or the terminal's summary is put together from."""

import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from phenotax.report.wording import shown, span
from phenotax.scoring.scores import Score

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from phenotax.report.focus import Focus

# A sentence for the terminal, or rows to set in columns.
Line = str | list[list[str]]
# Users' names are cut to this length in a table.
LONGEST = 80


class Drawn(NamedTuple):
    """What drawing a figure gives: its caption, and the numbers that anyone can draw it again from."""

    caption: str
    numbers: "pd.DataFrame"


class Figure(NamedTuple):
    """A figure for a section of the page. One that `is_shared` is of no single model."""

    section: str
    title: str
    draw: Callable[["Axes", "Focus"], Drawn]
    is_shared: bool = False

    def of(self, focus: "Focus") -> Callable[["Axes"], Drawn]:
        return lambda ax: self.draw(ax, focus)


class Listing(NamedTuple):
    """A table for a section of the page. A cell is text, or a value and the interval to set after it."""

    section: str
    title: str
    head: list[str]
    rows: list[list[Any]]
    open: bool = False
    prose: bool = False


def cell(score: Score) -> tuple[str, str]:
    return shown(score), span(score)


def lazily(painter: str, **data: Any) -> Callable[["Axes", "Focus"], Drawn]:
    """A function of `report.figures`, such as 'curves:roc', which loads Matplotlib only when it is called."""
    return lambda ax, focus: pkgutil.resolve_name(f"phenotax.report.figures.{painter}")(ax, focus, **data)
