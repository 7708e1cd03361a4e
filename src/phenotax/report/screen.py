"""The report of a screen."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phenotax.data.conditions import anonymous, categories, without_names
from phenotax.errors import counted
from phenotax.notices.notice import findings_of, notes_of
from phenotax.report.focus import size_of
from phenotax.report.pieces import LONGEST, Drawn, Listing, cell
from phenotax.report.plates import write_plate
from phenotax.report.templating import environment
from phenotax.report.text.references import cited
from phenotax.report.wording import listed, probability, shorten
from phenotax.run.provenance import Command, versions
from phenotax.screening.ridge import PENALTIES
from phenotax.screening.scores import Screened
from phenotax.screening.screen import Screen
from phenotax.synthetic.marks import is_simulated
from phenotax.version import __version__

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LISTED = 500


def write_screen_report(screen: Screen, command: Command, next_step: Command, folder: Path) -> None:
    """Write report.html and its figure. `next_step` trains on the best label."""
    table = screen.cohort.table
    safe = categories(screen.cohort.metadata, screen.design.groups) if command.options.get("where") else []
    head, *rows = score_rows(screen.results[:MAX_LISTED], cell)
    part = (
        f"The best {MAX_LISTED} labels; screen.tsv has all" if screen.results[MAX_LISTED:] else "Every label"
    )
    passed = [[shorten(name, LONGEST), why] for name, why in screen.passed_over.items()][:MAX_LISTED]
    paragraph = " ".join(_methods(screen))
    notes = (note for note in notes_of(screen.notices) if note.code != "passed-over")
    page = environment().get_template("screen.html")
    text = page.render(
        verdict=verdict(screen),
        lede=f"{size(screen)}, {counted(len(table.features), 'feature')}. Tested by {screen.plan.description}.",
        simulated=is_simulated(table),
        findings=[finding.text(shared=True) for finding in findings_of(screen.notices)],
        plate=write_plate("screen", "labels", "The labels, ranked", ranking(screen), folder),
        tables=[
            Listing("labels", part, head, rows, open=len(rows) <= 30),
            Listing("labels", "Passed over", ["Column", "Why"], passed, open=len(passed) <= 30, prose=True),
        ],
        paragraph=paragraph,
        references=cited([paragraph]),
        notes=[anonymous(note, safe).text(shared=True) for note in notes],
        command=str(command.with_conditions(partial(without_names, categories=safe))),
        next_step=str(next_step.with_conditions(partial(without_names, categories=safe))),
        versions=versions(),
    )
    (folder / "report.html").write_text(text, "utf-8", "replace")


def ranking(screen: Screen) -> Callable[["Axes"], Drawn]:
    """What draws the figure."""
    from phenotax.report.figures.screen import ranking

    return partial(ranking, results=screen.results)


def size(screen: Screen) -> str:
    return size_of(screen.design, is_simulated(screen.cohort.table))


def verdict(screen: Screen) -> str:
    """The answer in a sentence, or two if there are covariates."""
    clear = sum(one.microbiome.is_clear for one in screen.results)
    source = "microbiome" if screen.cohort.is_microbiome else "table"
    answer = f"The {source} predicts {f'{clear:,}' if clear else 'none'} of {counted(len(screen.results), 'label')}"
    if not screen.covariates:
        return f"{answer} beyond chance."
    adds = sum(one.added.is_clear for one in screen.results if one.added)
    columns = listed([f"“{shorten(name, 30)}”" for name in screen.covariates])
    return f"{answer} beyond chance, and adds to {columns} for {f'{adds:,}' if adds else 'none'}."


def score_rows(results: list[Screened], show: Callable[..., Any]) -> list[list[Any]]:
    """A table of results, with its headings first."""
    rows: list[list[Any]] = [["Label", "Samples", "Score", "Value", "q"]]
    rows[0] += ["Adds to covariates", "q of that"] if results[0].added else []
    for one in results:
        score, added = one.microbiome.score, one.added
        row = [shorten(one.label.target.label, 50), f"{one.samples:,}", score.title, show(score)]
        row += [probability(one.microbiome.q), *([show(added.score), probability(added.q)] if added else [])]
        rows.append(row)
    return rows


def _methods(screen: Screen) -> list[str]:
    table = screen.cohort.table
    views = (
        "Each was fitted to three views of the relative abundances: presence, square roots, and the fourth roots of"
        " the features and their clades at unit length. The first and last were divided by each feature's standard"
        " deviation plus the median one."
        if table.kind.is_relative
        else "Each was fitted to the standardised values."
    )
    sentences = [
        f"We used phenotax {__version__} to predict {counted(len(screen.results), 'label')} from"
        f" {counted(len(table.features), 'feature')} in {size(screen)}, by {screen.plan.description}. All labels"
        " shared the splits, which were drawn without regard to any.",
        f"A label's model was a weighted mean of ridge regressions (Hoerl and Kennard 1970). {views} The"
        f" {len(PENALTIES)} penalties ran from {PENALTIES[0]:g} to {PENALTIES[-1]:,.0f} times the inputs' total"
        " variance. Each fit's weight was the cube root of its likelihood when each training subject was left out"
        " in turn. Nothing was learned from a split's test samples.",
        "Classes were scored by the area under the ROC curve (AUC), averaged over splits and classes, and numbers by"
        " R². Intervals of 95% counted subjects, with the variance doubled for cross-validation. Two-sided p-values"
        " came from the same standard errors, and were 1 for a score below chance. They were adjusted for the number"
        " of labels to give q (Benjamini and Hochberg 1995).",
    ]
    if screen.covariates:
        sentences += [
            f"Each label was also fitted to {listed(screen.covariates)} by least squares, and the ridge regressions"
            " to what that left. The gain in the score was tested in the same way."
        ]
    return sentences
