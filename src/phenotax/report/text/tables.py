"""The page's tables, as plain text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from phenotax.data.table import Table
from phenotax.design.lookalikes import telling_table
from phenotax.report.cohort_table import cohort_table
from phenotax.report.focus import Focus
from phenotax.report.formula import panel_table
from phenotax.report.wording import amount, number, percent, probability, shorten, shown, span
from phenotax.scoring.scores import TITLES, Score

MOST_ROWS, MOST_TAXA, MOST_CLASSES, LONGEST = 200, 30, 3, 80


class Listing(NamedTuple):
    """A table for a section of the page. A cell is text, or a value and the interval to set after it."""

    section: str
    title: str
    head: list[str]
    rows: list[list[Any]]
    open: bool = False
    prose: bool = False


def tables(focus: Focus) -> Iterator[Listing]:
    """Those that apply, each cut to a length that a page can hold."""
    for table in (
        _models(focus),
        _scores(focus),
        _classes(focus),
        _clinical(focus),
        _subjects(focus),
        _tables(focus),
        _taxa(focus),
        _panel(focus),
        _associations(focus),
        _cohort(focus),
        _left_out(focus),
        _roles(focus),
        _regroupings(focus),
        _levels(focus),
        _trials(focus),
    ):
        if len(table.rows) > MOST_ROWS:
            yield table._replace(title=f"{table.title} (the first {MOST_ROWS})", rows=table.rows[:MOST_ROWS])
        elif table.rows:
            yield table


def cell(score: Score) -> tuple[str, str]:
    return shown(score), span(score)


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
    scores = (score for score in performance.overall.each if score.metric in TITLES)
    rows = [
        [TITLES[score.metric], cell(score), shown(performance.baseline[score.metric])] for score in scores
    ]
    head = ["Score", f"{focus.lead.name} (95% interval)", f"Always guessing {guess}"]
    return Listing("performance", "All scores", head, rows)


def _classes(focus: Focus) -> Listing:
    per_class = focus.lead.performance.per_class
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


def _subjects(focus: Focus) -> Listing:
    metrics, called = focus.cohort.target.key_metrics, focus.lead.subjects
    rows = (
        [[TITLES[metric], cell(called.scores[metric]), cell(focus.lead[metric])] for metric in metrics]
        if called
        else []
    )
    return Listing(
        "performance",
        "With each subject's samples averaged",
        ["Score", "By subject", "By sample"],
        rows,
        True,
    )


def _panel(focus: Focus) -> Listing:
    panel = panel_table(focus.evaluation)
    rows = [
        [
            focus.named(taxon, LONGEST),
            shorten(taxon["direction"], LONGEST),
            amount(taxon["weight"]),
            percent(taxon["chosen"]),
        ]
        for taxon in ([] if panel is None else panel.to_dict("records"))
    ]
    return Listing(
        "panel",
        focus.worded("Its taxa"),
        [focus.worded("Taxon"), "Direction", "Weight", "Splits that chose it"],
        rows,
        open=True,
    )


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
            focus.evaluation.associations.frame.head(MOST_TAXA).to_dict("records") if is_tested else []
        )
    ]
    head = [focus.worded("Taxon"), *["Class"] * many, "Effect (95% interval)", "p", "q"]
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
    names = names if len(names) <= MOST_CLASSES else {}
    rows = [
        [
            focus.named(taxon, LONGEST),
            shorten(taxon["direction"], LONGEST),
            amount(taxon["importance"]),
            percent(taxon["stability"]),
            *(percent(taxon[f"prevalence{suffix}"]) for suffix in names),
            *(
                _mean(taxon[f"abundance{suffix}"], focus.tables.get(taxon.get("table"), focus.cohort.table))
                for suffix in names
            ),
        ]
        for taxon in ([] if frame is None else frame.head(MOST_TAXA).to_dict("records"))
    ]
    by_class = [f"{measure}{where}" for measure in ("Found", "Mean") for where in names.values()]
    head = [focus.worded("Taxon"), "Direction", "Importance", "Stability", *by_class]
    return Listing("taxa", focus.worded("The top taxa in numbers (importance.tsv has them all)"), head, rows)


def _mean(value: float, table: Table) -> str:
    return f"{amount(100 * value)}%" if table.kind == "shares" else amount(value)


def _tables(focus: Focus) -> Listing:
    rows = [
        [
            shorten(f"{outcome.name}: {own.name}" if focus.compares else own.name, LONGEST),
            focus.tables[own.name].kind,
            f"{len(focus.tables[own.name].features):,}",
            f"{focus.tables[own.name].present().sum():,}",
            cell(own.score),
            cell(own.gain.score) if own.gain else "–",
            percent(own.weight),
        ]
        for outcome in focus.outcomes
        for own in outcome.tables
    ]
    alone = f"{TITLES[focus.cohort.target.headline]} alone"
    head = ["Table", "Values", "Features", "Samples", alone, "Gain from the others", "Weight"]
    return Listing("tables", "Each table, on the samples that have it", head, rows, open=True)


def _left_out(focus: Focus) -> Listing:
    steps = focus.cohort.left_out
    remaining = len(focus.cohort.y) + sum(len(step.samples) for step in steps)
    rows = [["All samples", "", f"{remaining:,}"]] if steps else []
    for step in steps:
        remaining -= len(step.samples)
        rows.append(
            [f"Those {shorten(step.reason, 2 * LONGEST)}", f"{len(step.samples):,}", f"{remaining:,}"]
        )
    return Listing("checks", "Who was left out, and why", ["Step", "Left out", "Remaining"], rows, open=True)


def _roles(focus: Focus) -> Listing:
    roles = focus.evaluation.roles(focus.lead)
    rows = [[shorten(role.column.name, LONGEST), role.name, role.evidence, role.override] for role in roles]
    head = ["Column", "Role", "Evidence", "To overrule it"]
    return Listing("checks", "What each column was taken for", head, rows, open=len(rows) <= 12, prose=True)


def _regroupings(focus: Focus) -> Listing:
    rows = [
        [f"{other.how[0].upper()}{other.how[1:]}", shown(other.score)] for other in focus.lead.regroupings
    ]
    head = ["Validation", TITLES[focus.cohort.target.headline]]
    of_table = (
        f" on “{shorten(telling_table(focus.cohort.table).name, 30)}”" if focus.cohort.table.also else ""
    )
    return Listing("checks", f"A quick model's score{of_table} with other groupings", head, rows, open=True)


def _levels(focus: Focus) -> Listing:
    rows = []
    for column in focus.lead.confounders:
        for level in column.levels:
            names = shorten(column.name, LONGEST), shorten(level.name, LONGEST)
            rows.append([*names, f"{level.samples:,}", cell(*level.each)])
    head = ["Column", "Level", "Samples", TITLES[focus.cohort.target.headline]]
    return Listing(
        "checks", focus.worded("The microbiome's score within each level of its rivals"), head, rows
    )


def _trials(focus: Focus) -> Listing:
    frame = next((each.trials for each in focus.outcomes if len(each.trials)), focus.lead.trials)
    chosen = frame[frame["chosen"]].drop(columns="chosen") if len(frame) else frame
    rows = [
        [amount(value) if isinstance(value, float) else str(value) for value in row]
        for row in chosen.itertuples(index=False)
    ]
    head = [name.replace("_", " ").capitalize() for name in chosen]
    return Listing("training", "The trial that each search chose", head, rows)
