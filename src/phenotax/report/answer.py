"""What the page says first: the verdict, the headline scores and the findings."""

from typing import Any, NamedTuple

from phenotax.evaluation.metrics import CHANCE
from phenotax.report.run import Run
from phenotax.report.wording import METRICS, listed, number, percent, score, shorten, span

# The least score that earns each word.
GRADES = {
    "auc": {0.9: "very well", 0.8: "well", 0.7: "moderately well"},
    "r2": {0.75: "very well", 0.5: "well", 0.25: "moderately well"},
}
NO_SIGNAL = {"chance", "permutation"}
DOUBTS = {
    "splits-leak": "the given splits may inflate the score",
    "splits-mix-studies": "the given splits mix studies",
    "repeated-samples": "repeated samples may inflate the score",
    "depth-confounder": "sequencing depth may explain some or all of this",
    "confounder": "a confounder may explain some or all of this",
}


class Tile(NamedTuple):
    """A score as it is shown."""

    name: str
    value: str
    interval: str
    meaning: str


def has_signal(run: Run) -> bool:
    """Whether the score's interval clears chance, and so does any permutation test."""
    return run.metric in CHANCE and not _codes(run) & NO_SIGNAL


def verdict(run: Run) -> str:
    """The answer in one sentence, with the gravest doubt about it."""
    facts, metric = run.metrics, run.metric
    label, names = f"“{shorten(facts['label'], 60)}”", [f"“{shorten(name, 60)}”" for name in run.classes]
    if metric not in CHANCE:
        return f"Every tested sample has the same {label}, so these splits can't show whether it can be predicted."
    if not has_signal(run):
        return f"The prediction of {label} can't be told from chance."
    grade = next((word for least, word in GRADES[metric].items() if facts[metric] >= least), "only weakly")
    if len(names) > 2:
        # With many classes a high AUC can go with many wrong calls, so it earns no grade.
        claim = f"tells {len(names)} classes of {label} apart with {percent(facts['accuracy'])} accuracy"
    else:
        claim = f"tells {names[1]} from {names[0]} {grade}" if names else f"predicts {label} {grade}"
    subject = "With its covariates, the microbiome" if run.with_covariates else "The microbiome"
    doubt = next((f", but {clause}" for code, clause in DOUBTS.items() if code in _codes(run)), "")
    return f"{subject} {claim}{doubt}."


def _codes(run: Run) -> set[str]:
    return {finding["code"] for finding in run.metrics["findings"]}


def tiles(run: Run) -> list[Tile]:
    """The headline score, then three that say what it comes to in practice."""
    facts, baseline = run.metrics, run.metrics["baseline"]
    meanings = {
        "auc": "How often it ranks two samples of different classes rightly.",
        "r2": "The share of the label's variance that the predictions explain.",
        "balanced_accuracy": "Right calls, with each class counted equally",
        "spearman": "Agreement in rank order",
    } | {
        metric: f"Guessing gives {score(metric, baseline.get(metric))}"
        for metric in ("accuracy", "f1_macro", "mae", "rmse")
    }
    chosen = ["balanced_accuracy", "f1_macro", "accuracy"] if run.classes else ["spearman", "mae", "rmse"]
    shown = [
        Tile(
            METRICS[name], score(name, facts[name]), span(name, facts["intervals"].get(name)), meanings[name]
        )
        for name in dict.fromkeys([run.metric, *chosen])
    ]
    if len(run.classes) == 2 and run.metric == "auc":
        shown[1:3] = [
            _recall(run, "Sensitivity", run.classes[1]),
            _recall(run, "Specificity", run.classes[0]),
        ]
    return shown


def _recall(run: Run, title: str, name: str) -> Tile:
    scores = run.metrics["per_class"][name]
    value, interval = scores["sensitivity"], scores["intervals"].get("sensitivity")
    return Tile(
        title,
        number(value),
        span("recall", interval),
        f"Share of “{shorten(name, 30)}” samples called right",
    )


def gauge(run: Run) -> dict[str, Any] | None:
    """Where chance, the score and its interval lie on a scale from 0 to 1, in percent."""
    if run.metric not in CHANCE:
        return None
    values = (CHANCE[run.metric], run.metrics[run.metric], *run.metrics["intervals"][run.metric])
    places = (round(100 * min(max(value, 0), 1), 1) for value in values)
    return dict(zip(("chance", "value", "low", "high"), places, strict=True))


def ranking(run: Run) -> list[str]:
    """Sentences on which model won, whether that is more than chance, and MetaNN's gain."""
    if not run.comparison:
        return []
    reference, metric = run.comparison["reference"], METRICS[run.metric]
    gaps = [gap for gap in run.comparison["differences"] if gap["metric"] == run.metric]
    clear = [gap for gap in gaps if not gap["low"] <= 0 <= gap["high"]]
    sentences = [
        f"Of {len(run.outcomes)} models, {run.metrics['name']} has the best {metric}, and its scores are shown here."
        " The best of several is a little optimistic."
    ]
    for side, sign in (("above", 1), ("below", -1)):
        if names := [gap["model"] for gap in clear if sign * gap["difference"] > 0]:
            sentences.append(f"Clearly {side} {reference}: {listed(names)}.")
    if not clear:
        sentences.append(f"No other model's {metric} can be told from that of {reference}.")
    if gain := run.comparison.get("gain"):
        macro, micro = (f"{gain[key]:+.1%}".replace("-", "−") for key in ("f1_macro", "f1_micro"))
        sentences.append(
            f"The relative gain of the best network ({gain['network']}) over the best baseline ({gain['baseline']})"
            f" is {macro} in F1-macro and {micro} in F1-micro."
        )
    return sentences


def findings(run: Run) -> list[str]:
    """The lead's findings, then any other kind that another model has, except that it is at chance."""
    return [finding["message"] for finding in run.metrics["findings"]] + [
        f"{outcome.metrics['name']}: {finding['message']}"
        for outcome in run.outcomes
        for finding in outcome.metrics["findings"]
        if finding["code"] not in _codes(run) | NO_SIGNAL
    ]
