"""The page's tables, as plain text."""

from collections.abc import Iterator

from phenotax.data.table import Table
from phenotax.report.cohort_table import cohort_table
from phenotax.report.focus import Focus
from phenotax.report.pieces import LONGEST, Listing, cell
from phenotax.report.wording import amount, number, percent, probability, shorten, shown
from phenotax.scoring.scores import TITLES

MAX_ROWS, MAX_TAXA, MAX_CLASSES = 200, 30, 3


def tables(focus: Focus) -> Iterator[Listing]:
    """Those that apply, each cut to a length that a page can hold."""
    own = (_models, _scores, _classes, _clinical, _taxa, _associations, _cohort, _left_out)
    of_checks = (table for check in focus.lead.checks for table in check.listings(focus))
    for table in (*(make(focus) for make in own), *of_checks):
        if len(table.rows) > MAX_ROWS:
            yield table._replace(title=f"{table.title} (the first {MAX_ROWS})", rows=table.rows[:MAX_ROWS])
        elif table.rows:
            yield table


def _models(focus: Focus) -> Listing:
    metrics = focus.cohort.target.key_metrics
    outcomes = focus.outcomes if focus.compares else ()
    rows = [[outcome.name, *(cell(outcome[metric]) for metric in metrics)] for outcome in outcomes]
    return Listing(
        "models", "Scores with 95% intervals", ["Model", *(TITLES[m] for m in metrics)], rows, True
    )


def _scores(focus: Focus) -> Listing:
    performance = focus.lead.performance
    guess = f"“{shorten(performance.guess, 30)}”" if performance.per_class else "the mean"
    scores = [score for score in performance.overall.each if score.metric in TITLES]
    rows = [[score.title, cell(score), shown(performance.baseline[score.metric])] for score in scores]
    head = ["Score", f"{focus.lead.name} (95% interval)", f"Always guessing {guess}"]
    return Listing("performance", "All scores", head, rows)


def _classes(focus: Focus) -> Listing:
    # Of two classes, each one's scores only mirror the other's.
    per_class = focus.lead.performance.per_class if len(focus.classes) > 2 else ()
    rows = [[shorten(one.name, LONGEST), f"{one.samples:,}", *map(cell, one.each)] for one in per_class]
    head = [TITLES[score.metric] for one in per_class[:1] for score in one.each]
    return Listing("performance", "Scores by class", ["Class", "Samples", *head], rows)


def _clinical(focus: Focus) -> Listing:
    performance = focus.lead.performance
    rows = [
        [f"Sensitivity at {point.specificity:.0%} specificity", cell(point.sensitivity)]
        for point in performance.operating_points
    ]
    if values := performance.predictive_values:
        where = f"at a prevalence of {100 * values.prevalence:g}%"
        rows += [
            [f"{TITLES[score.metric]} {where}", cell(score)] for score in (values.positive, values.negative)
        ]
    return Listing("performance", "As a test", ["Score", "Value (95% interval)"], rows, open=True)


def _associations(focus: Focus) -> Listing:
    is_tested, many = focus.lead.importance is not None, len(focus.classes) > 2
    rows = [
        [
            focus.named(taxon, LONGEST),
            *[shorten(taxon["class"], LONGEST)] * many,
            (number(taxon["effect"]), f"{number(taxon['low'])} to {number(taxon['high'])}"),
            probability(taxon["p"]),
            probability(taxon["q"]),
        ]
        for taxon in (
            focus.evaluation.associations.frame.head(MAX_TAXA).to_dict("records") if is_tested else []
        )
    ]
    head = [focus.words.taxon.capitalize(), *["Class"] * many, "Effect (95% interval)", "p", "q"]
    return Listing("associations", "The clearest in numbers (associations.tsv has them all)", head, rows)


def _cohort(focus: Focus) -> Listing:
    frame = cohort_table(focus).map(lambda text: shorten(text, LONGEST))
    title = "The cohort (figures on fewer than five subjects are withheld)"
    return Listing(
        "profiles",
        title,
        [shorten(name, 30) for name in frame],
        frame.to_numpy().tolist(),
        open=len(frame) <= 20,
    )


def _taxa(focus: Focus) -> Listing:
    frame = next((each.importance for each in focus.outcomes if each.importance is not None), None)
    names = {f"_{name}": f" in {shorten(name, 24)}" for name in focus.classes} or {"": ""}
    names = names if len(names) <= MAX_CLASSES else {}
    rows = [
        [
            focus.named(taxon, LONGEST),
            shorten(taxon["direction"], LONGEST),
            amount(taxon["importance"]),
            percent(taxon["stability"]),
            *(percent(taxon[f"prevalence{suffix}"]) for suffix in names),
            *(
                _mean(
                    taxon[f"abundance{suffix}"],
                    focus.cohort.tables.get(taxon.get("table"), focus.cohort.table),
                )
                for suffix in names
            ),
        ]
        for taxon in ([] if frame is None else frame.head(MAX_TAXA).to_dict("records"))
    ]
    by_class = [f"{measure}{where}" for measure in ("Found", "Mean") for where in names.values()]
    head = [focus.words.taxon.capitalize(), "Direction", "Importance", "Stability", *by_class]
    return Listing("taxa", f"The top {focus.words.taxa} in numbers (importance.tsv has them all)", head, rows)


def _mean(value: float, table: Table) -> str:
    return f"{amount(100 * value)}%" if table.kind.is_relative else amount(value)


def _left_out(focus: Focus) -> Listing:
    steps = list(map(focus.evaluation.anonymous, focus.evaluation.left_out))
    remaining = len(focus.cohort.y) + sum(len(step["samples"]) for step in steps)
    rows = [["All samples", "", f"{remaining:,}"]] if steps else []
    for step in steps:
        remaining -= len(step["samples"])
        rows.append(
            [f"Those {shorten(step.brief, 2 * LONGEST)}", f"{len(step['samples']):,}", f"{remaining:,}"]
        )
    return Listing("checks", "Who was left out, and why", ["Step", "Left out", "Remaining"], rows, open=True)
