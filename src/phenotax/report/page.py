"""The HTML page, and the summary that a notebook shows."""

import base64
import io
import re
from pathlib import Path
from typing import Any, NamedTuple

from phenotax.io.write import write_tsv
from phenotax.report.figures.catalogue import applicable, paint
from phenotax.report.focus import Focus
from phenotax.report.templating import environment
from phenotax.report.text import answer
from phenotax.report.text.checklist import SOURCE, checklist
from phenotax.report.text.parts import TRAINING, Text
from phenotax.report.text.tables import tables
from phenotax.run.outcome import Evaluation
from phenotax.run.provenance import versions
from phenotax.scoring.associations import FALSE_DISCOVERIES

SECTIONS = {
    "models": ("Models", "How do the models compare?"),
    "own": ("Comparison", "Does it do as well as in its own cohort?"),
    "performance": ("Performance", "How well does it predict?"),
    "tables": ("Tables", "Which kind of data predicts best?"),
    "taxa": ("{Taxa}", "Which {taxa} does it use?"),
    "panel": ("Panel", "What does the panel measure?"),
    "associations": ("Associations", "Which {taxa} differ?"),
    "checks": ("Checks", "Does the result hold up?"),
    "training": ("Training", "How did training go?"),
    "profiles": ("Cohort", "Who was studied?"),
}
# MetaNN's plots, which few readers need.
FOLDED = ("profiles-qq", "profiles-scatter")
# A figure wider than this, in points, takes a whole row of the page.
WIDE = 420
FIGURE_FILES = {"pdf": "application/pdf", "svg": "image/svg+xml", "tsv": "text/tab-separated-values"}
_ID = re.compile(r' id="|href="#|url\(#')


class Plate(NamedTuple):
    """A figure as the page shows it. `svg` is Matplotlib's markup, in which users' text is escaped.

    `links` hold its files whole, so that a report which is sent alone still gives them.
    """

    name: str
    section: str
    title: str
    caption: str
    svg: str
    width: float
    links: dict[str, str]


def write_report(evaluation: Evaluation, folder: Path, text: Text = TRAINING) -> None:
    """Write report.html and each figure's files into a folder."""
    focus = Focus.of(evaluation)
    plates = _plates(focus, folder)
    listings = list(text.tables(focus))
    if not answer.names_taxa(focus):
        found = any(plate.name == "associations" for plate in plates) and any(
            evaluation.associations.frame["q"] < FALSE_DISCOVERIES
        )
        hidden = ("taxa",) if found else ("taxa", "associations")
        plates = [plate for plate in plates if plate.section not in hidden]
        listings = [listing for listing in listings if listing.section not in hidden]
    paragraphs, references = text.methods(focus, {plate.name for plate in plates})
    used = {plate.section for plate in plates} | {listing.section for listing in listings}
    page = _render(
        "report.html",
        focus,
        text,
        sections={
            name: [_titled(title, focus) for title in titles]
            for name, titles in SECTIONS.items()
            if name in used
        },
        introductions={
            name: text for check in focus.lead.checks for name, text in check.introductions(focus).items()
        },
        plates=[plate for plate in plates if plate.name not in FOLDED],
        folded=[plate for plate in plates if plate.name in FOLDED],
        wide=WIDE,
        tables=listings,
        paragraphs=paragraphs,
        references=references,
        checklist=checklist(focus, [plate.name for plate in plates]),
        checklist_source=SOURCE,
        # Reports get shared, and folders and IDs name people.
        sources={name: Path(table.source).name for name, table in focus.cohort.tables.items()},
        notes=[evaluation.anonymous(note).text(shared=True) for note in evaluation.notes],
        command=evaluation.command and str(evaluation.command.with_conditions(evaluation.shareable)),
        versions=versions(),
    )
    (folder / "report.html").write_text(page, "utf-8", "replace")


def _titled(title: str, focus: Focus) -> str:
    return title.format(taxa=focus.words.taxa, Taxa=focus.words.taxa.capitalize())


def _plates(focus: Focus, folder: Path) -> list[Plate]:
    """Draw each figure that applies, and write its files."""
    from phenotax.report.figures.canvas import styled
    from phenotax.report.figures.pdf import as_pdf

    (folder / "figures").mkdir(parents=True, exist_ok=True)
    plates = []
    with styled():  # Once for them all, as setting the style is slow.
        for name, (figure, focused) in applicable(focus.evaluation).items():
            ax, (caption, numbers) = paint(figure, focused, final=True)
            svg = ax._repr_svg_()  # type: ignore[attr-defined]
            write_tsv(numbers, table := io.StringIO())
            files = {
                "pdf": as_pdf(ax.figure, svg),  # type: ignore[arg-type]
                "svg": svg.encode(),
                "tsv": table.getvalue().encode(errors="replace"),
            }
            links = {}
            for kind, content in files.items():
                (folder / "figures" / f"{name}.{kind}").write_bytes(content)
                links[kind] = f"data:{FIGURE_FILES[kind]};base64,{base64.b64encode(content).decode()}"
            title = (
                f"{figure.title}: {focused.lead.name}"
                if focus.compares and not figure.is_shared
                else figure.title
            )
            plates.append(
                Plate(name, figure.section, title, caption, _inline(svg, name), ax.figure.bbox.width, links)
            )
    return plates


def summary_html(evaluation: Evaluation, text: Text = TRAINING) -> str:
    """The verdict, scores and findings as a fragment of HTML that takes its colours from the notebook."""
    focus = Focus.of(evaluation)
    return _render(
        "summary.html", focus, text, models=[table for table in tables(focus) if table.section == "models"]
    )


def _inline(svg: str, name: str) -> str:
    """Give a figure's IDs a prefix, since all figures share the page. Only tags change, never their text."""

    def rename(tag: re.Match[str]) -> str:
        return _ID.sub(rf"\g<0>{name}-", tag[0])

    return re.sub(r"\n *", "\n", re.sub(r"<[^>]*>", rename, svg[svg.index("<svg") :]))


def _render(template: str, focus: Focus, text: Text, **parts: Any) -> str:
    top = focus.lead.importance if answer.names_taxa(focus) else None
    taxa = [] if top is None else top[top["importance"] > 0].head(5).to_dict("records")
    taxa = [taxon | {"name": focus.named(taxon, 60)} for taxon in taxa]
    parts |= {part.__name__: part(focus) for part in (answer.tiles, answer.gauge, answer.findings)}
    parts |= {"verdict": text.verdict(focus), "context": text.context(focus), "intro": text.source}
    return environment().get_template(template).render(focus=focus, run=focus.evaluation, taxa=taxa, **parts)
