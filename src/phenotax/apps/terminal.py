"""What the command line prints. Messages go to standard error, and users' text is never markup."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phenotax.errors import counted, some
from phenotax.notices.notice import Notice, findings_of, has_telling_taxa, notes_of
from phenotax.scoring.scores import TITLES, Performance

if TYPE_CHECKING:
    import pandas as pd

    from phenotax.api.model import Model
    from phenotax.api.results import Result
    from phenotax.api.screen import Screening
    from phenotax.api.validate import Validated
    from phenotax.data.table import Table
    from phenotax.data.target import Target
    from phenotax.model.predictions import Predictions
    from phenotax.model.reference import Reference
    from phenotax.report.pieces import Line
    from phenotax.run.external_validation import ExternalValidation
    from phenotax.run.outcome import Evaluation, Outcome

MAX_CLASSES, MAX_LABELS = 5, 15
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "", style: str | None = None) -> None:
    """Print a line, with a style if a person is watching."""
    if style and sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        Console(stderr=True, soft_wrap=True).print(Text(visible(text), style))
    else:
        print(visible(text), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Give a callback that moves a bar of fits, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    # A network's first fit can take minutes, in which only the spinner and the time move.
    columns = (SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        fits = bar.add_task("Reading", total=None)
        yield lambda done, total: bar.update(
            fits, completed=done, total=total, description="Fitting" if done < total else "Writing"
        )


def show_result(result: "Result", out: Path) -> None:
    """What was read, what it scored, and where the files are."""
    evaluation, outcome = result.evaluation, result.outcome
    _show_input(evaluation)
    say(f"\n{_design(evaluation)}, tested by {evaluation.validation}.")
    say(f"{outcome.name}, with 95% intervals:", "bold")
    _show_scores(outcome.performance, evaluation.cohort.target)
    if evaluation.threshold is not None:
        say(f"Calls {evaluation.cohort.target.positive!r} at a probability above {evaluation.threshold:.2f}.")
    _show_lines(_lines_of_checks(evaluation, outcome))
    if outcome.importance is not None and has_telling_taxa(outcome.findings):
        say("Leading taxa:" if evaluation.cohort.is_microbiome else "Leading features:")
        _show_rows(outcome.importance.filter(["name", "table", "direction"]).head(5).to_numpy().tolist())
    _show_findings(outcome.findings)
    if result.model.fitted.holds_profiles and not result.keep_support_vectors:
        say(
            "\nThe svm was not saved, as its support vectors are training profiles. --keep-support-vectors saves it."
        )
    _show_folder(out, outcome.importance is not None)


def show_comparison(evaluation: "Evaluation", out: Path) -> None:
    """Each model's scores and its differences from the first."""
    from phenotax.run.comparison import relative_gain

    (first, *others), metrics = evaluation.outcomes, evaluation.cohort.target.key_metrics
    _show_input(evaluation)
    say(f"\nBy {evaluation.validation} (95% intervals):", "bold")
    rows = (
        [outcome.name, *(format(outcome[metric]) for metric in metrics)] for outcome in evaluation.outcomes
    )
    _show_rows([["", *(TITLES[metric] for metric in metrics)], *rows])
    say(f"Minus {first.name}:", "bold")
    gaps = {(o.name, d.metric): format(d.score) for o in others for d in o.differences}
    _show_rows(
        [[other.name, *(gaps.get((other.name, metric), "") for metric in metrics)] for other in others]
    )
    if gain := relative_gain(evaluation.outcomes):
        say(f"Relative gain of {gain.network} over {gain.baseline}: {gain.f1_macro:+.1%} F1-macro.")
    for outcome in evaluation.outcomes:
        values = _predictive_values(outcome.performance)
        if lines := [*([values] if values else []), *_lines_of_checks(evaluation, outcome)]:
            say(f"\n{outcome.name}:", "bold")
            _show_lines(lines)
    _show_findings(first.findings)
    _show_folder(out, first.importance is not None)


def show_screen(result: "Screening", out: Path) -> None:
    """The best labels, and those that were passed over."""
    from phenotax.report.screen import score_rows, size, verdict

    screen = result.screen
    _show_read(screen.cohort.table)
    _show_notes(screen.notices)
    say(f"\n{size(screen)}, tested by {screen.plan.description}.")
    say(verdict(screen), "bold")
    _show_rows(score_rows(screen.results[:MAX_LABELS], format))
    if rest := len(screen.results[MAX_LABELS:]):
        say(f"  and {rest:,} more in screen.tsv")
    _show_findings(screen.notices)
    _show_folder(out, result.has_report)


def show_frame(frame: "pd.DataFrame") -> None:
    """Write a frame to standard output: exactly into a file or a pipe, and harmlessly onto a screen."""
    from phenotax.io.write import write_tsv

    write_tsv(frame, text := io.StringIO())
    cells = text.getvalue().split("\t")
    sys.stdout.write("\t".join(map(visible, cells) if sys.stdout.isatty() else cells))


def show_predictions(predicted: "Predictions", outside: "ExternalValidation | None") -> None:
    """How many samples were scored, which were flagged, and the scores if labels were given."""
    import numpy as np

    _show_notes(outside.notes if outside else predicted.notices)
    samples, flags = np.array(predicted.tables.samples, object), predicted.flag_texts()
    scored = f"Scored {predicted.is_called.sum():,} of {counted(len(samples), 'sample')}"
    say(f"{scored}, with a median coverage of {np.median(predicted.coverage):.0%}.")
    for flag in sorted(set(flags) - {""}):
        say(f"{flag.capitalize()}: {some(samples[flags == flag])}.", "yellow")
    if outside:
        _show_outside(outside)
    else:
        _show_findings(predicted.notices)


def show_validation(result: "Validated", out: Path) -> None:
    """What was read, what the model scored on it, and where the files are."""
    _show_input(result.evaluation)
    for flag, count in result.evaluation.flags.items():
        say(f"{flag.capitalize()}: {counted(count, 'scored sample')}.", "yellow")
    _show_outside(result.evaluation)
    _show_folder(out, result.has_report)


def _show_outside(outside: "ExternalValidation") -> None:
    outcome, target = outside.outcome, outside.cohort.target
    say(f"\nAgainst the labels of {_design(outside)}, with 95% intervals:", "bold")
    _show_scores(outcome.performance, target)
    if (own := outside.own(target.headline)).interval:
        say(f"In its own cross-validation, the model's {TITLES[own.metric]} was {own}.")
    _show_lines(_lines_of_checks(outside, outcome))
    _show_findings(outcome.findings)


def _lines_of_checks(evaluation: "Evaluation", outcome: "Outcome") -> list["Line"]:
    from phenotax.report.focus import Focus

    focus = replace(Focus.of(evaluation), lead=outcome)
    return [line for check in outcome.checks for line in check.lines(focus)]


def _show_lines(lines: Sequence["Line"]) -> None:
    for line in lines:
        if isinstance(line, str):
            say(line)
        else:
            _show_rows(line)


def _show_notes(notices: Iterable[Notice]) -> None:
    for note in notes_of(notices):
        say(str(note), "dim")


def show_adapted(model: "Model", notes: Sequence[Notice], out: Path) -> None:
    """What a model was adapted to, and what that assumed."""
    record = model.fitted.card.adapted
    assert record
    _show_notes(notes)
    say(f"Adapted to {counted(record.samples, 'sample')}. Labelled: {_inline(record.labelled)}.")
    say(record.assumed, "yellow")
    if model.threshold is not None:
        say(f"Calls {model.classes[1]!r} at a probability above {model.threshold:.2f}.")
    _show_findings(model.fitted.card.notices)
    say(f"Wrote {out}. It has no score of its own: run phenotax validate on other labelled samples.", "bold")


def show_models(references: Sequence["Reference"]) -> None:
    """Print the ready-made models to standard output."""
    from phenotax.report.text.reference import accuracy, purpose

    for reference in references:
        print(f"{purpose(reference)}\n  {accuracy(reference)}\n")
    print("To score samples: phenotax predict NAME TABLE\nFor a model's whole card: phenotax inspect NAME")


def show_table(table: "Table", out: Path) -> None:
    """What was written."""
    for note in table.notes:
        say(str(note), "dim")
    say(
        f"Wrote {counted(len(table.samples), 'sample')} and {counted(len(table.features), 'feature')} to {out}."
    )


def show_description(path: Path, description: dict[str, Any], as_json: bool) -> None:
    """Print what a file holds to standard output."""
    if as_json:
        print(json.dumps(description))
        return
    print(visible(str(path)))
    for key, value in description.items():
        if key == "source" or value in (None, [], {}):
            continue
        if key == "reference":  # The card says the rest in words.
            lines = _in_columns(
                [list(value["studies"][0]), *([*map(_inline, row.values())] for row in value["studies"])]
            )
        elif isinstance(value, dict) and any(isinstance(part, dict) for part in value.values()):
            lines = [f"{key}:", *(f"  {name}: {_inline(part)}" for name, part in value.items())]
        elif key in ("notes", "card"):
            lines = value
        elif key == "first_features":  # They can be whole sequences.
            lines = [f"first features: {some(value, len(value))}"]
        else:
            lines = [f"{key.replace('_', ' ')}: {_inline(value)}"]
        print(*(visible(f"  {line}") for line in lines), sep="\n")


def _inline(value: Any, nested: bool = False) -> str:
    if isinstance(value, dict):
        text = ", ".join(f"{key}: {_inline(part, True)}" for key, part in value.items())
    elif isinstance(value, list | tuple):
        text = ", ".join(_inline(part, True) for part in value)
    else:
        return f"{value:.{3 if abs(value) < 100 else 10}g}" if isinstance(value, float) else str(value)
    return f"({text})" if nested else text


def _show_input(evaluation: "Evaluation") -> None:
    if evaluation.simulated:
        say("This cohort is simulated: its taxa and its phenotype are invented.", "bold")
    for table in evaluation.cohort.tables.values():
        _show_read(table)
    _show_notes(evaluation.notes)


def _show_read(table: "Table") -> None:
    kind = ", ".join(part for part in (table.format, table.unit, table.rank) if part and part != "other")
    size = f"{counted(int(table.present().sum()), 'sample')} and {counted(len(table.features), 'feature')}"
    say(f"Read {size} from {table.source} ({kind}).")


def _design(evaluation: "Evaluation") -> str:
    from phenotax.report.focus import Focus

    classes = [f"{one.samples:,} {one.name}" for one in evaluation.outcome.performance.per_class]
    if len(classes) > MAX_CLASSES:
        classes = [f"{len(classes)} classes"]
    return Focus.of(evaluation).size + (f" ({', '.join(classes)})" if classes else "")


def _show_scores(performance: Performance, target: "Target") -> None:
    """The few that most readers want. The report and metrics.json have the rest."""
    scores = [performance.overall[metric] for metric in target.key_metrics]
    if target.positive is not None:
        scores[2:] = (performance.per_class[1][rate] for rate in ("sensitivity", "specificity"))
    _show_rows(
        [[score.title, format(score)] for score in scores if score.interval] + _predictive_values(performance)
    )


def _predictive_values(performance: Performance) -> list[list[str]]:
    if not (values := performance.predictive_values):
        return []
    at = f"at {100 * values.prevalence:g}% prevalence"
    return [[f"{TITLES[one.metric]} {at}", format(one)] for one in (values.positive, values.negative)]


def _show_findings(notices: Iterable[Notice]) -> None:
    for finding in findings_of(notices):
        say(f"\nFinding ({finding.code}): {finding}", "yellow")


def _show_folder(out: Path, with_report: bool) -> None:
    say(f"\nResults are in {out}" + (f". Open {out / 'report.html'}" if with_report else ""), "bold")


def _show_rows(rows: list[list[str]]) -> None:
    for line in _in_columns(rows):
        say(line)


def _in_columns(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return ["  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
