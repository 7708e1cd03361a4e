"""What the command line prints. Messages go to standard error, and users' text is never markup."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phenotax.errors import counted, some

if TYPE_CHECKING:
    import pandas as pd

    from phenotax.result import Comparison, Result
    from phenotax.table import Table

SCORES = {
    "auc": "AUC", "pr_auc": "PR area", "accuracy": "accuracy", "balanced_accuracy": "balanced accuracy",
    "precision": "precision", "recall": "recall", "f1": "F1", "f1_macro": "F1-macro",
    "r2": "R²", "mae": "mean absolute error", "spearman": "Spearman",
}  # fmt: skip
COMPARED = ("auc", "accuracy", "f1_macro", "r2", "mae")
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
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        fits = bar.add_task("Reading", total=None)
        yield lambda done, total: bar.update(
            fits, completed=done, total=total, description="Fitting" if done < total else "Writing"
        )


def show_result(result: "Result", out: Path) -> None:
    """What was read, what it scored, and where the files are."""
    metrics = result.metrics
    _show_input(metrics)
    say(f"\n{metrics['model']}, by {metrics['validation']} (95% intervals):", "bold")
    _show_scores(metrics)
    if metrics["threshold"] is not None:
        say(f"Calls {metrics['positive']!r} at a probability above {metrics['threshold']:.2f}.")
    headline = "auc" if metrics["classes"] else "r2"
    if studies := metrics.get("studies"):
        say(f"{SCORES[headline]} by study:")
        _show_rows([[row["study"], _scored(row, headline)] for row in studies])
    if covariates := metrics.get("covariates"):
        say(f"{SCORES[headline]} with the covariates {some(covariates['columns'])}:")
        _show_rows([[name, _ranged(s["score"], s["interval"])] for name, s in covariates["scores"].items()])
    if test := metrics.get("permutation"):
        say(f"Permutation test: p = {test['p_value']:.3g} from {counted(test['permutations'], 'shuffle')}.")
    if result.importance is not None:
        say("Leading taxa:")
        _show_rows(result.importance[["name", "direction"]].head(5).to_numpy().tolist())
    _show_findings(metrics)
    if result.model.holds_profiles and not result.keep_support_vectors:
        say(
            "\nThe svm was not saved, as its support vectors are training profiles. --keep-support-vectors saves it."
        )
    _show_folder(out, result.importance is not None)


def show_comparison(comparison: "Comparison", out: Path) -> None:
    """Each model's scores and its differences from the first."""
    metrics = comparison.metrics
    _show_input(metrics)
    say(f"\nBy {metrics['validation']} (95% intervals):", "bold")
    names = [name for name in COMPARED if name in metrics["models"][0]]
    header = ["", *(SCORES[name] for name in names)]
    _show_rows([header, *([m["name"], *(_scored(m, name) for name in names)] for m in metrics["models"])])
    say(f"Minus {metrics['reference']}:", "bold")
    gaps = {
        (d["model"], d["metric"]): _ranged(d["difference"], [d["low"], d["high"]])
        for d in metrics["differences"]
    }
    _show_rows(
        [[m["name"], *(gaps.get((m["name"], name), "") for name in names)] for m in metrics["models"][1:]]
    )
    if gain := metrics["gain"]:
        say(f"Relative gain of {gain['network']} over {gain['baseline']}: {gain['f1_macro']:+.1%} F1-macro.")
    _show_findings(metrics)
    _show_folder(out, comparison.outcomes[0].importance is not None)


def show_predictions(frame: "pd.DataFrame") -> None:
    """How many samples were scored, which were flagged, and the scores if labels were given."""
    metrics = frame.attrs.get("metrics", {})
    for note in [*frame.attrs["notes"], *metrics.get("notes", [])]:
        say(note, "dim")
    scored = f"Scored {frame['predicted'].count():,} of {counted(len(frame), 'sample')}"
    say(f"{scored}, with a median coverage of {frame['coverage'].median():.0%}.")
    for flag in sorted(set(frame["flag"]) - {""}):
        say(f"{flag.capitalize()}: {some(frame['sample_id'][frame['flag'] == flag])}.", "yellow")
    if metrics:
        say(f"Against the labels of {counted(metrics['samples'], 'sample')} (95% intervals):", "bold")
        _show_scores(metrics)
        _show_findings(metrics)


def show_table(table: "Table", out: Path) -> None:
    """What was written."""
    for note in table.notes:
        say(note, "dim")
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
        if key == "source" or value is None or value == []:
            continue
        if isinstance(value, dict) and any(isinstance(part, dict) for part in value.values()):
            lines = [f"{key}:", *(f"  {name}: {_inline(part)}" for name, part in value.items())]
        elif key == "notes":
            lines = value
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


def _show_input(metrics: dict[str, Any]) -> None:
    if metrics["simulated"]:
        say("This cohort is simulated: its taxa and its phenotype are invented.", "bold")
    kind = ", ".join(
        str(part)
        for part in (metrics["format"], metrics["unit"], metrics["rank"])
        if part and part != "other"
    )
    size = f"{counted(metrics['samples'], 'sample')} and {counted(metrics['features'], 'feature')}"
    say(f"Read {size} from {metrics['source']} ({kind}).")
    for note in metrics["notes"]:
        say(note, "dim")


def _show_scores(metrics: dict[str, Any]) -> None:
    rows = [
        [title, _scored(metrics, name)] for name, title in SCORES.items() if metrics.get(name) is not None
    ]
    if "class" in (baseline := metrics["baseline"]):
        sizes = ", ".join(f"{name} {entry['samples']:,}" for name, entry in metrics["per_class"].items())
        rows += [["classes", sizes], ["majority class", f"{baseline['accuracy']:.3f} accuracy"]]
    _show_rows(rows)


def _show_findings(metrics: dict[str, Any]) -> None:
    for finding in metrics["findings"]:
        say(f"\nFinding ({finding['code']}): {finding['message']}", "yellow")


def _show_folder(out: Path, with_report: bool) -> None:
    say(f"\nResults are in {out}" + (f". Open {out / 'report.html'}" if with_report else ""), "bold")


def _show_rows(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  " + "   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _scored(metrics: dict[str, Any], name: str) -> str:
    return _ranged(metrics.get(name), metrics["intervals"].get(name))


def _ranged(value: float | None, interval: list[float] | None) -> str:
    if value is None or interval is None:
        return "undefined"
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"
