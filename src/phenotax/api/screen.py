"""The verb that scores many labels at once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from phenotax.api.inputs import named_columns, read_inputs
from phenotax.api.model_covariates import with_model_covariates
from phenotax.api.tables import named_tables
from phenotax.data.cohort import join_unlabelled
from phenotax.data.table import Tables
from phenotax.data.targets_table import as_labels
from phenotax.errors import InputError
from phenotax.files import StrPath
from phenotax.io.outputs import OutputFolder, locked
from phenotax.io.request import Roles
from phenotax.io.write import write_tsv
from phenotax.notices.notice import findings_of, notes_of
from phenotax.options import Choosing, Option, ScreenOptions, check_options, pick
from phenotax.report.figures.catalogue import paint
from phenotax.report.plates import FIGURE_FILES
from phenotax.report.screen import ranking, verdict, write_screen_report
from phenotax.run.provenance import Command, versions
from phenotax.screening.scores import Screened, TestedScore
from phenotax.screening.screen import Screen
from phenotax.synthetic.marks import without_synthetic

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FILES = (
    "screen.tsv",
    "splits.tsv",
    "metrics.json",
    "report.html",
    *(f"figures/screen.{kind}" for kind in FIGURE_FILES),
)


@dataclass(frozen=True, eq=False, repr=False)
class Screening:
    """How well each of many labels is predicted, on the same splits."""

    screen: Screen
    command: Command
    has_report: bool = True

    @property
    def scores(self) -> pd.DataFrame:
        """What screen.tsv holds: a row for each label, best first."""
        return pd.DataFrame(map(self._row, self.screen.results))

    @property
    def splits(self) -> pd.DataFrame:
        """Each sample's role in each split."""
        return self.screen.plan.to_frame(self.screen.cohort.table.samples)

    @property
    def metrics(self) -> dict[str, Any]:
        """What metrics.json holds: all about the run but its scores."""
        screen = self.screen
        return {
            "labels": len(screen.results),
            "passed_over": screen.passed_over,
            "findings": [finding.to_dict() for finding in findings_of(screen.notices)],
            "notes": list(map(str, notes_of(screen.notices))),
            "samples": len(screen.cohort.y),
            "subjects": screen.design.subjects,
            "subject_column": screen.design.subject_column,
            "features": len(screen.cohort.table.features),
            "validation": screen.plan.description,
            "command": str(self.command),
            "versions": dict(versions()),
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the report's figure, on new axes or on `ax`."""
        return paint(ranking(self.screen), ax)[0]

    def save(self, out: StrPath) -> None:
        """Write the files that the command line writes."""
        report = partial(
            write_screen_report, self.screen, self.command, self._training(self.screen.results[0])
        )
        OutputFolder(out, "screen", FILES).replace(self._write_tables, *([report] if self.has_report else []))

    def __repr__(self) -> str:
        return f"<phenotax Screening: {verdict(self.screen)}>"

    def _write_tables(self, folder: Path) -> None:
        write_tsv(self.scores, folder / "screen.tsv")
        write_tsv(self.splits, folder / "splits.tsv")
        text = json.dumps(self.metrics, indent=1, ensure_ascii=False) + "\n"
        (folder / "metrics.json").write_text(text, "utf-8", "replace")

    def _row(self, one: Screened) -> dict[str, Any]:
        target = one.label.target
        row = {"label": target.label, "metric": target.headline} | _columns(one.microbiome, "score", "")
        row |= {"samples": one.samples, "subjects": one.subjects, "classes": len(target.classes) or None}
        if one.added:
            row |= {
                "covariates": one.covariates and one.covariates.value,
                "both": one.both and one.both.value,
            }
            row |= _columns(one.added, "added", "added_")
        return row | {"command": str(self._training(one))}

    def _training(self, one: Screened) -> Command:
        """The command that trains on one label."""
        target = one.label.target
        own = {"label": target.label, "classes": list(target.classes) if one.label.is_partial else None}
        return replace(self.command, verb="train", options={**self.command.options, **own})


def _columns(tested: TestedScore, name: str, prefix: str) -> dict[str, Any]:
    low, high = tested.score.interval or (None, None)
    rest = {"low": low, "high": high, "p": tested.p, "q": tested.q}
    return {name: tested.score.value} | {prefix + key: value for key, value in rest.items()}


def screen(
    table: Any,
    metadata: Any = None,
    label: str | Sequence[str] | None = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[ScreenOptions],
) -> Screening:
    """Score many labels with a quick model, to see which are worth training on.

    Args:
        table: Anything that `read_table` takes.
        metadata: A file or DataFrame with a row for each sample.
        label: The columns to score, or features of `targets`. By default, every usable one.
        out: A folder for the results.
        **options: Those of the command line, with underscores.
    """
    options = check_options(options, ScreenOptions)
    names = (
        ()
        if label is None
        else Option("It names columns.", kind=str, many=True).checked("label", label) or ()
    )
    if isinstance(metadata, list | tuple) and len(metadata) > 1:
        raise InputError("A screen takes one sheet. Stack the sheets, with a column for --study.")
    folder = None if out is None else OutputFolder(out, "screen", FILES).path
    tables, sheet, targets = read_inputs(table, metadata, Roles(aside=named_columns(names, options)), options)
    first = Tables(list(tables.items())[:1])  # A file may hold further kinds of data.
    cohort = without_synthetic(join_unlabelled(first, sheet, pick(options, Choosing)))
    cohort, options = with_model_covariates(cohort, options)
    labels = None
    if targets:
        labels, notes = as_labels(targets)
        labels, cohort = (
            labels.loc[list(cohort.table.samples)],
            replace(cohort, notices=cohort.notices + notes),
        )
    command = Command.of("screen", named_tables(table, None), metadata, list(names), options, ScreenOptions)
    with locked(folder):
        result = Screening(Screen.run(cohort, sheet, labels, names, options), command, options["report"])
        if folder:
            result.save(folder)
    return result
