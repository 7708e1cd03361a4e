"""The HTML page, and the summary that a notebook shows."""

from pathlib import Path
from typing import Any

from phenotax.report.figures.catalogue import applicable
from phenotax.report.focus import Focus
from phenotax.report.plates import WIDE, Plate, write_plate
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
    "time": ("Time", "How does it change over time?"),
    "gap": ("Gap", "Who is ahead of or behind their true value?"),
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

    plates = []
    with styled():  # Once for them all, as setting the style is slow.
        for name, (figure, focused) in applicable(focus.evaluation).items():
            is_of_one = focus.compares and not figure.is_shared
            title = f"{figure.title}: {focused.lead.name}" if is_of_one else figure.title
            plates.append(write_plate(name, figure.section, title, figure.of(focused), folder))
    return plates


def summary_html(evaluation: Evaluation, text: Text = TRAINING) -> str:
    """The verdict, scores and findings as a fragment of HTML that takes its colours from the notebook."""
    focus = Focus.of(evaluation)
    return _render(
        "summary.html", focus, text, models=[table for table in tables(focus) if table.section == "models"]
    )


def _render(template: str, focus: Focus, text: Text, **parts: Any) -> str:
    top = focus.lead.importance if answer.names_taxa(focus) else None
    taxa = [] if top is None else top[top["importance"] > 0].head(5).to_dict("records")
    taxa = [taxon | {"name": focus.named(taxon, 60)} for taxon in taxa]
    parts |= {part.__name__: part(focus) for part in (answer.tiles, answer.gauge, answer.findings)}
    parts |= {"verdict": text.verdict(focus), "context": text.context(focus), "intro": text.source}
    return environment().get_template(template).render(focus=focus, run=focus.evaluation, taxa=taxa, **parts)
