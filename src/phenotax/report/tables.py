"""The page's tables, as plain text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from phenotax.report.run import Run
from phenotax.report.wording import METRICS, amount, number, percent, score, shorten, span

MOST_ROWS, MOST_TAXA, MOST_CLASSES, LONGEST = 200, 30, 3, 80


class Listing(NamedTuple):
    """A table for a section of the page. A cell is text, or a value and the interval to set after it."""

    section: str
    title: str
    head: list[str]
    rows: list[list[Any]]
    open: bool = False


def tables(run: Run) -> Iterator[Listing]:
    """Those that apply, each cut to a length that a page can hold."""
    for table in (_models(run), _scores(run), _classes(run), _taxa(run), _levels(run), _trials(run)):
        if len(table.rows) > MOST_ROWS:
            yield table._replace(title=f"{table.title} (the first {MOST_ROWS})", rows=table.rows[:MOST_ROWS])
        elif table.rows:
            yield table


def _cell(scores: dict[str, Any], metric: str) -> tuple[str, str]:
    return score(metric, scores[metric]), span(metric, scores["intervals"].get(metric))


def _models(run: Run) -> Listing:
    shown = ["auc", "balanced_accuracy", "accuracy", "f1_macro"] if run.classes else ["r2", "mae", "spearman"]
    every = [outcome.metrics for outcome in run.outcomes if run.comparison]
    rows = [[scores["name"], *(_cell(scores, metric) for metric in shown)] for scores in every]
    return Listing("models", "Scores with 95% intervals", ["Model", *(METRICS[m] for m in shown)], rows, True)


def _scores(run: Run) -> Listing:
    baseline = run.metrics["baseline"]
    guess = f"“{shorten(baseline['class'], 30)}”" if run.classes else "the mean"
    rows = [
        [name, _cell(run.metrics, metric), score(metric, baseline.get(metric))]
        for metric, name in METRICS.items()
        if metric in run.metrics
    ]
    head = ["Score", f"{run.metrics['name']} (95% interval)", f"Always guessing {guess}"]
    return Listing("performance", "All scores", head, rows)


def _classes(run: Run) -> Listing:
    shown = {
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
        "precision": "Precision",
        "auc": "AUC",
    }
    rows = [
        [shorten(name, LONGEST), f"{scores['samples']:,}", *(_cell(scores, metric) for metric in shown)]
        for name, scores in run.metrics.get("per_class", {}).items()
    ]
    return Listing("performance", "Scores by class", ["Class", "Samples", *shown.values()], rows)


def _taxa(run: Run) -> Listing:
    frame = next((each.importance for each in run.outcomes if each.importance is not None), None)
    names = {f"_{name}": f" in {shorten(name, 24)}" for name in run.classes} or {"": ""}
    names = names if len(names) <= MOST_CLASSES else {}
    rows = [
        [
            shorten(taxon["name"], LONGEST),
            shorten(taxon["direction"], LONGEST),
            amount(taxon["importance"]),
            percent(taxon["stability"]),
            *(percent(taxon[f"prevalence{suffix}"]) for suffix in names),
            *(amount(100 * taxon[f"abundance{suffix}"]) + "%" for suffix in names),
        ]
        for taxon in ([] if frame is None else frame.head(MOST_TAXA).to_dict("records"))
    ]
    by_class = [
        f"{measure}{where}" for measure in ("Prevalence", "Mean abundance") for where in names.values()
    ]
    head = ["Taxon", "Direction", "Importance", "Stability", *by_class]
    return Listing("taxa", "The top taxa in numbers (importance.tsv has them all)", head, rows)


def _levels(run: Run) -> Listing:
    rows = [
        [
            shorten(column["name"], LONGEST),
            shorten(level["level"], LONGEST),
            f"{level['samples']:,}",
            (number(level["score"]), span(run.usual, level["interval"])),
        ]
        for column in run.metrics.get("confounders") or ()
        for level in (column.get("within") or {}).get("levels", ())
    ]
    head = ["Column", "Level", "Samples", METRICS[run.usual]]
    return Listing("checks", "The microbiome's score within each level of its rivals", head, rows)


def _trials(run: Run) -> Listing:
    frame = next((each.trials for each in run.outcomes if len(each.trials)), run.lead.trials)
    chosen = frame[frame["chosen"]].drop(columns="chosen") if len(frame) else frame
    rows = [
        [amount(value) if isinstance(value, float) else str(value) for value in row]
        for row in chosen.itertuples(index=False)
    ]
    return Listing(
        "training",
        "The trial that each search chose",
        [name.replace("_", " ").capitalize() for name in chosen],
        rows,
    )
