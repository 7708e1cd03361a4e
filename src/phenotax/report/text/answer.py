"""What the page says first: the verdict, the headline scores and the findings."""

from typing import Any, NamedTuple

from phenotax.data.target import CHANCE
from phenotax.notices.notice import doubts, has_telling_taxa, is_at_chance
from phenotax.notices.wording import Gravity
from phenotax.report.focus import Focus
from phenotax.report.wording import listed, percent, shorten, shown, span
from phenotax.run.comparison import relative_gain
from phenotax.scoring.scores import TITLES, Score

# The least score that earns each word.
GRADES = {
    "auc": {0.9: "very well", 0.8: "well", 0.7: "moderately well"},
    "r2": {0.75: "very well", 0.5: "well", 0.25: "moderately well"},
}


class Tile(NamedTuple):
    """A score as it is shown."""

    name: str
    value: str
    interval: str
    meaning: str


def has_signal(focus: Focus) -> bool:
    """Whether the score's interval clears chance, and so does any permutation test."""
    return focus.metric in CHANCE and not is_at_chance(focus.lead.findings)


def names_taxa(focus: Focus) -> bool:
    """Whether to show the leading taxa, which at chance are only the luckiest."""
    return has_signal(focus) and has_telling_taxa(focus.lead.findings)


def verdict(focus: Focus) -> str:
    """The answer in one sentence, with the gravest doubt about it."""
    label = f"“{shorten(focus.cohort.target.label, 60)}”"
    if focus.metric not in CHANCE:
        return f"Every tested sample has the same {label}, so these splits can't show whether it can be predicted."
    if not has_signal(focus):
        return f"The prediction of {label} can't be told from chance."
    subject = "model of all the tables" if len(focus.cohort.tables) > 1 else focus.words.microbiome
    subject = f"With its covariates, the {subject}" if focus.with_covariates else f"The {subject}"
    added = filter(None, (check.verdict(focus) for check in focus.lead.checks))
    return " ".join([f"{subject} {claim(focus)}{gravest_doubt(focus)}.", *added])


def gravest_doubt(focus: Focus) -> str:
    """A clause to end a verdict with, if there is a doubt."""
    own = (finding.code for finding in focus.lead.findings if finding.gravity is Gravity.DOUBT)
    return next((f", but {clause}" for clause in doubts(own).values()), "")


def claim(focus: Focus) -> str:
    """What a score above chance comes to, as the predicate of a sentence."""
    label = f"“{shorten(focus.cohort.target.label, 60)}”"
    names = [f"“{shorten(name, 60)}”" for name in focus.classes]
    if len(names) > 2:
        # With many classes a high AUC can go with many wrong calls, so the calls earn the grade.
        accuracy, guessing = focus.lead["balanced_accuracy"].value or 0, 1 / len(names)
        return (
            f"tells {len(names)} classes of {label} apart {_grade((accuracy - guessing) / (1 - guessing), 'r2')}"
            f" (balanced accuracy {percent(accuracy)}, where guessing gives {percent(guessing)})"
        )
    grade = _grade(focus.lead[focus.metric].value or 0, focus.metric)
    return f"tells {names[1]} from {names[0]} {grade}" if names else f"predicts {label} {grade}"


def _grade(value: float, metric: str) -> str:
    return next((word for minimum, word in GRADES[metric].items() if value >= minimum), "only weakly")


def tiles(focus: Focus) -> list[Tile]:
    """The headline score, then three that say what it comes to in practice."""
    performance = focus.lead.performance
    meanings = {
        "auc": "How often it ranks two samples of different classes rightly.",
        "r2": "The share of the label's variance that the predictions explain.",
        "balanced_accuracy": "Right calls, with each class counted equally",
        "spearman": "Agreement in rank order",
    }

    def tile(name: str, score: Score, meaning: str | None) -> Tile:
        meaning = meaning or f"Guessing gives {shown(performance.baseline[score.metric])}"
        return Tile(name, shown(score), span(score), meaning)

    metrics = dict.fromkeys([focus.metric, *focus.cohort.target.key_metrics[1:]])
    made = [tile(TITLES[metric], focus.lead[metric], meanings.get(metric)) for metric in metrics]
    if len(performance.per_class) == 2 and focus.metric == "auc":
        made[1:3] = [
            tile(title, one["sensitivity"], f"Share of “{shorten(one.name, 30)}” samples called right")
            for title, one in zip(("Sensitivity", "Specificity"), performance.per_class[::-1], strict=True)
        ]
    return made[:1] + [tile for tile in made[1:] if tile.interval]


def gauge(focus: Focus) -> dict[str, Any] | None:
    """Where chance, the score and its interval lie on a scale from 0 to 1, in percent."""
    if focus.metric not in CHANCE:
        return None
    score = focus.lead[focus.metric]
    values = (CHANCE[focus.metric], score.value or 0, *(score.interval or ()))
    places = (round(100 * min(max(value, 0), 1), 1) for value in values)
    return dict(zip(("chance", "value", "low", "high"), places, strict=True))


def ranking(focus: Focus) -> list[str]:
    """Sentences on which model won, whether that is more than chance, and MetaNN's gain."""
    if not focus.compares:
        return []
    reference, metric = focus.evaluation.outcomes[0].name, TITLES[focus.metric]
    gaps = {
        o.name: gap for o in focus.evaluation.outcomes for gap in o.differences if gap.metric == focus.metric
    }
    clear = {name: gap for name, gap in gaps.items() if not gap.low <= 0 <= gap.high}
    sentences = [
        f"Of {len(focus.outcomes)} models, {focus.lead.name} has the best {metric}, and its scores are shown here."
        " The best of several is a little optimistic."
    ]
    for side, sign in (("above", 1), ("below", -1)):
        if names := [name for name, gap in clear.items() if sign * gap.difference > 0]:
            sentences.append(f"Clearly {side} {reference}: {listed(names)}.")
    if not clear:
        sentences.append(f"No other model's {metric} can be told from that of {reference}.")
    if gain := relative_gain(focus.evaluation.outcomes):
        macro, micro = (f"{one:+.1%}".replace("-", "−") for one in (gain.f1_macro, gain.f1_micro))
        sentences.append(
            f"The relative gain of the best network ({gain.network}) over the best baseline ({gain.baseline})"
            f" is {macro} in F1-macro and {micro} in F1-micro."
        )
    return sentences


def findings(focus: Focus) -> list[str]:
    """The lead's findings, then any other kind that another model has, except that it is at chance."""
    said = {finding.code for finding in focus.lead.findings}
    others = [
        f"{outcome.name}: {finding.text(shared=True)}"
        for outcome in focus.outcomes
        for finding in outcome.findings
        if finding.code not in said and finding.gravity is not Gravity.NO_SIGNAL
    ]
    return [finding.text(shared=True) for finding in focus.lead.findings] + others
