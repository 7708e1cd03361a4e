"""The HTML page, and the summary that a notebook shows."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from phenotax.errors import counted
from phenotax.evaluation.outcome import Outcome
from phenotax.report import answer
from phenotax.report.catalogue import FIGURE_FILES, FIGURES, applicable
from phenotax.report.methods import methods
from phenotax.report.run import Run
from phenotax.report.tables import tables
from phenotax.report.wording import printable, shorten

if TYPE_CHECKING:
    from jinja2 import Environment

SECTIONS = {
    "models": ("Models", "How do the models compare?"),
    "performance": ("Performance", "How well does it predict?"),
    "taxa": ("Taxa", "Which taxa does it use?"),
    "checks": ("Checks", "Does the result hold up?"),
    "training": ("Training", "How did training go?"),
    "profiles": ("Profiles", "How alike are the profiles?"),
}
# Figures that show every model, or none.
SHARED = ("models", "differences", "roc", "precision-recall", "profiles-qq", "profiles-scatter")
# A figure wider than this, in points, takes a whole row of the page.
WIDE = 420


class Plate(NamedTuple):
    """A figure as the page shows it. `svg` is Matplotlib's markup, in which users' text is escaped."""

    name: str
    section: str
    title: str
    caption: str
    svg: str
    width: float


def write_report(outcomes: Sequence[Outcome], folder: Path, comparison: dict[str, Any] | None = None) -> None:
    """Write report.html and figures/<name>.svg into a folder."""
    run, plates = Run.of(outcomes, comparison), []
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for name, focused in applicable(run).items():
        entry = FIGURES[name]
        ax, caption = entry.paint(focused)
        svg = ax._repr_svg_()  # type: ignore[attr-defined]
        (folder / FIGURE_FILES[name]).write_text(svg, encoding="utf-8")
        title = (
            f"{entry.title}: {focused.metrics['name']}"
            if run.comparison and name not in SHARED
            else entry.title
        )
        plates.append(Plate(name, entry.section, title, caption, _inline(svg, name), ax.figure.bbox.width))
    paragraphs, references = methods(run, {plate.name for plate in plates})
    used = {plate.section for plate in plates}
    page = _render(
        "report.html",
        run,
        sections={name: titles for name, titles in SECTIONS.items() if name in used},
        plates=plates,
        wide=WIDE,
        tables=list(tables(run)),
        paragraphs=paragraphs,
        source=Path(run.metrics["source"]).name,  # Reports get shared, and folders name people.
        references=references,
        notes=dict.fromkeys(note for outcome in run.outcomes for note in outcome.metrics["notes"]),
    )
    (folder / "report.html").write_text(page, "utf-8", "replace")


def summary_html(outcomes: Sequence[Outcome], comparison: dict[str, Any] | None = None) -> str:
    """The verdict, scores and findings as a fragment of HTML that takes its colours from the notebook."""
    run = Run.of(outcomes, comparison)
    return _render("summary.html", run, models=[table for table in tables(run) if table.section == "models"])


def _inline(svg: str, name: str) -> str:
    """Give a figure's IDs a prefix, since all figures share the page. Only tags change, never their text."""

    def rename(tag: re.Match[str]) -> str:
        return re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{name}-", tag[0])

    return re.sub(r"\n *", "\n", re.sub(r"<[^>]*>", rename, svg[svg.index("<svg") :]))


def _render(template: str, run: Run, **parts: Any) -> str:
    top = run.lead.importance if answer.has_signal(run) else None
    return (
        _environment()
        .get_template(template)
        .render(
            run=run,
            facts=run.metrics,
            verdict=answer.verdict(run),
            tiles=answer.tiles(run),
            gauge=answer.gauge(run),
            ranking=answer.ranking(run),
            findings=answer.findings(run),
            taxa=[] if top is None else top[top["importance"] > 0].head(5).to_dict("records"),
            **parts,
        )
    )


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("phenotax.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"counted": counted, "shorten": shorten}
    return environment
