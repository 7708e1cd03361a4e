"""What the page says of a saved model on an outside cohort, where that differs from a training run."""

from collections.abc import Iterator
from typing import Any, cast

from phenotax.data.target import CHANCE
from phenotax.errors import counted
from phenotax.report.focus import Focus
from phenotax.report.pieces import Listing, cell
from phenotax.report.text import answer
from phenotax.report.text import reference as ready_made
from phenotax.report.text.methods import choices, intervals, of_checks, units
from phenotax.report.text.parts import Text
from phenotax.report.text.references import cited
from phenotax.report.text.tables import tables
from phenotax.report.wording import number, percent, shorten, shown, span
from phenotax.run.external_validation import ExternalValidation
from phenotax.scoring.scores import TITLES
from phenotax.version import __version__

SEEN = ("training-samples", "adapted-samples")


def verdict(focus: Focus) -> str:
    """The answer in one sentence."""
    codes = {finding.code for finding in focus.lead.findings}
    label = f"“{shorten(focus.cohort.target.label, 60)}”"
    if seen := [finding for finding in focus.lead.findings if finding.code in SEEN]:
        return f"This is no validation: {seen[0].brief}."
    if focus.metric not in CHANCE:
        if not focus.classes:
            return (
                f"Every sample has the same {label}, so this cohort can't show whether the model predicts it."
            )
        return (
            f"Every sample is “{shorten(focus.lead.performance.guess, 60)}”, and the model calls"
            f" {percent(focus.lead['accuracy'].value)} of them so. One class can't show whether it tells classes apart."
        )
    if "reversed" in codes:
        return f"In this cohort, the model has {label} the wrong way round."
    if not answer.has_signal(focus):
        if "off-centre" in codes:
            return f"In this cohort, the model puts {label} in a useful order, but its values are off."
        return f"In this cohort, the model's prediction of {label} can't be told from chance."
    return f"In this cohort, the model {answer.claim(focus)}{answer.gravest_doubt(focus)}."


def context(focus: Focus) -> list[str]:
    """Sentences on the model's own score, and on the samples that had no call or a flag."""
    run, sentences = cast(ExternalValidation, focus.evaluation), []
    when = ", before it was adapted" if run.model.card.adapted else ""
    if (own := run.own(focus.cohort.target.headline)).interval:
        sentences.append(
            f"In its own cross-validation{when}, the model's {TITLES[own.metric]} was {shown(own)} ({span(own)})."
        )
    if reference := run.model.card.reference:
        sentences.append(ready_made.purpose(reference))
    left, flagged = sum(len(step["samples"]) for step in run.left_out), sum(run.flags.values())
    uncalled, scored = run.uncalled, len(run.cohort.y)
    sentences.append(
        f"The scores here are of {f'{scored:,} of' if left else 'all'} the table's {counted(scored + left, 'sample')}"
        + (f", {flagged:,} of them with a flag." if flagged else ".")
        + (f" The model gave {uncalled:,} no call." if uncalled else "")
    )
    return sentences


def listings(focus: Focus) -> Iterator[Listing]:
    """The two sets of scores side by side, the usual tables, and the flags."""
    run, performance = cast(ExternalValidation, focus.evaluation), focus.lead.performance
    scores = [focus.lead[metric] for metric in (*focus.cohort.target.key_metrics, "brier")]
    if len(focus.classes) == 2:
        scores[1:1] = [performance.per_class[1]["sensitivity"], performance.per_class[1]["specificity"]]
    rows: list[list[Any]] = [
        [TITLES[s.metric], cell(s), cell(run.own(s.metric))] for s in scores if s.interval
    ]
    rows.append(
        [
            "Samples",
            f"{len(run.cohort.y):,}",
            f"{run.model.card.samples:,}" if run.model.card.samples else "–",
        ]
    )
    head = ["Score", "This cohort", "Its own cross-validation"]
    yield Listing("own", "Scores with 95% intervals", head, rows, open=True)
    if reference := run.model.card.reference:
        yield Listing(
            "own",
            f"The card of {reference.name}",
            ["", ""],
            list(map(list, ready_made.card(reference).items())),
            open=True,
            prose=True,
        )
        head, *rows = ready_made.study_rows(reference)
        yield Listing("own", "Its AUC in each study", head, rows)
    yield from tables(focus)
    if flags := [[flag.capitalize(), f"{count:,}"] for flag, count in run.flags.items()]:
        yield Listing(
            "checks", "Flags among the scored samples", ["Flag", "Samples"], flags, open=True, prose=True
        )


def methods(focus: Focus, figures: set[str]) -> tuple[list[str], list[str]]:
    """The paragraph, and the work that it cites."""
    run = cast(ExternalValidation, focus.evaluation)
    card, performance = run.model.card, focus.lead.performance
    trained = f", trained on {counted(card.samples, 'sample')}" if card.samples else ""
    trained += " and adapted since" if run.model.card.adapted else ""
    name = f"its model {card.reference.name}" if card.reference else "a saved model"
    sizes = ", ".join(f"{one.samples:,} “{one.name}”" for one in performance.per_class)
    sentences = [
        f"We used phenotax {__version__} to apply {name} of “{run.model.target.label}” ({focus.lead.name}"
        f"{trained}) to {focus.size}{f' ({sizes})' if sizes else ''}.",
        f"Features were matched to the model's by {'taxon' if focus.of_taxa else 'name'},"
        " and the model was not changed.",
    ]
    if run.threshold is not None:
        sentences.append(
            f"A sample was called “{focus.classes[1]}” when its probability passed the model's saved threshold of"
            f" {number(run.threshold)}."
        )
    sentences += [*choices(focus), *units(focus), intervals(focus), *of_checks(focus)]
    if card.validation:
        sentences.append(f"The model's own scores are from {card.validation}.")
    paragraphs = [" ".join(sentences)]
    return paragraphs, cited(paragraphs)


EXTERNAL = Text(verdict, context, listings, methods, "Each prediction comes from the saved model, as it is.")
