"""A page for each predicted sample, which prints on one sheet."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phenotax.data.matrices import Matrix, count_taxa
from phenotax.data.table import Table
from phenotax.model.abundance_model import AbundanceModel
from phenotax.model.fitted import FittedModel
from phenotax.model.predictions import Contribution, Predictions
from phenotax.report.templating import environment
from phenotax.report.text.model import flag_meanings, model_card
from phenotax.report.wording import Latin, amount, listed, percent, shorten
from phenotax.taxa.ranks import GENUS
from phenotax.version import __version__

INDEX = "index.html"
MAX_CLASSES = 4


class Strip(NamedTuple):
    """Where a sample lies among the held-out training samples. Places are percentages of the axis.

    Attributes:
        rows: Each histogram's name, and the percentage in each band.
        ticks: Each place that is labelled, with its text.
        cut: The place of the threshold, if there is one.
    """

    axis: str
    rows: list[tuple[str, list[int]]]
    ticks: list[tuple[float, str]]
    place: float
    cut: float | None = None


class Known(NamedTuple):
    """How many of the model's taxa a sample has, their `share` of its reads with a taxon, and that of the others."""

    taxa: int
    of: int
    share: str
    unplaced: str


class ContributionRow(NamedTuple):
    """A feature that moved a call: how far, how much the sample has, and how many training samples had it.

    `table` is empty if the model has only one.
    """

    name: str
    table: str
    contribution: float
    amount: str
    usual: str


def page_names(samples: int) -> list[str]:
    """The pages are numbered by row, since a sample's ID is no safe name for a file."""
    return [f"sample-{row:0{len(str(samples))}}.html" for row in range(1, samples + 1)]


def write_pages(model: FittedModel, predicted: Predictions, folder: Path) -> None:
    """Write a page for each sample of some explained predictions, and an index of them."""
    templates, names = environment(), page_names(len(predicted.flags))
    is_relative = [part.kind.is_relative for part in model.tables.values()]
    common = {
        "version": __version__,
        "has_abundances": any(is_relative),
        "has_measurements": not all(is_relative),
        "has_several": len(is_relative) > 1,
    }
    listed_samples, flags = {}, flag_meanings(predicted)
    for by_genus in set(predicted.by_genus):
        scorer = model.by_genus() if by_genus else model
        card = model_card(scorer)
        amounts = {name: part.amounts(predicted.tables[name]) for name, part in scorer.tables.items()}
        known = _known(predicted.tables.first, next(iter(amounts.values())))
        for row in np.flatnonzero(predicted.by_genus == by_genus).tolist():
            sample = _sample(scorer, predicted, amounts, row) | {"flag": flags[row], "known": known[row]}
            page = templates.get_template("sample.html").render(**common, model=card, **sample)
            (folder / names[row]).write_text(page, "utf-8", "replace")
            listed_samples[row] = {key: sample[key] for key in ("sample", "call", "flag")} | {
                "page": names[row]
            }
    samples = [listed_samples[row] for row in sorted(listed_samples)]
    index = templates.get_template("samples.html").render(**common, model=model_card(model), samples=samples)
    (folder / INDEX).write_text(index, "utf-8", "replace")


def _known(table: Table, amounts: Matrix) -> list[Known | None]:
    """Each sample's, if the table holds whole profiles. Coverage mixes all of these, so a page doesn't give it."""
    if table.is_assay or not table.kind.is_relative:
        return [None] * len(table.samples)
    parts = zip(
        table.present(), count_taxa(amounts), amounts.sum(axis=1), 1 - table.placed_shares(), strict=True
    )
    return [
        Known(
            int(taxa),
            amounts.shape[1],
            percent(round(float(share), 3)),
            percent(aside) if aside >= 0.005 else "",
        )
        if has_reads
        else None
        for has_reads, taxa, share, aside in parts
    ]


def _sample(
    model: FittedModel, predicted: Predictions, amounts: Mapping[str, Matrix], row: int
) -> dict[str, Any]:
    """What one sample's page says of it."""
    sample = {
        "sample": predicted.tables.samples[row],
        "coverage": percent(predicted.coverage[row].round(3)),
        "call": None,
    }
    if not predicted.used[row].any():
        return sample
    assert predicted.explanations
    classes, answer, call = model.target.classes, predicted.probabilities[row], predicted.predictions[row]
    used = [shorten(name, 20) for name, has in zip(model.tables, predicted.used[row], strict=True) if has]
    chances = sorted(((answer[c], name) for c, name in enumerate(classes)), key=lambda pair: -pair[0])
    called = classes[call] if classes else amount(call)
    return sample | {
        "scored_from": listed(used),
        "lacks": len(model.tables) - len(used),
        "call": called,
        "percentile": None if predicted.percentiles is None else int(predicted.percentiles[row]),
        "chances": [
            (name, percent(chance), round(100 * chance, 1)) for chance, name in chances[:MAX_CLASSES]
        ],
        "unlisted": max(len(classes) - MAX_CLASSES, 0),
        "rival": next((name for _, name in chances if name != called), None),
        "positive": model.target.positive,
        "threshold": model.threshold and percent(model.threshold),
        "strip": _strip(model, answer, call),
        "contributions": [
            [
                _contribution_row(
                    model, contribution, float(amounts[contribution.table][row, contribution.column])
                )
                for contribution in side
            ]
            for side in predicted.explanations[row]
        ],
    }


def _strip(model: FittedModel, answer: Any, call: Any) -> Strip | None:
    if model.card.adapted or not (bands := model.card.held_out):
        return None
    edges, classes = bands["edges"], model.target.classes

    def place(value: float) -> float:
        return round(float(np.interp(value, [edges[0], edges[-1]], [0, 100])), 1)

    if not classes:
        rows = [("Their true values", bands["true"]), ("Their predictions", bands["predicted"])]
        ticks = [(place(edge), f"{edge:g}".replace("-", "−")) for edge in edges[::2]]
        return Strip(shorten(model.target.label, 60), rows, ticks, place(answer))
    c, rest = (1, classes[0]) if len(classes) == 2 else (call, "Other classes")
    rows = [(classes[c], bands["own"][c]), (rest, bands["others"][c])]
    ticks = [(place(edge), percent(edge)) for edge in edges[::2]]
    axis = f"Probability of “{shorten(classes[c], 50)}”"
    return Strip(axis, rows, ticks, place(answer[c]), model.threshold and place(model.threshold))


def _contribution_row(model: FittedModel, contribution: Contribution, value: float) -> ContributionRow:
    """It says how much of the feature the sample has, since an absent one can move a prediction too."""
    part, name = model.tables[contribution.table], shorten(contribution.name, 44)
    table, size = contribution.table if len(model.tables) > 1 else "", float(f"{contribution.size:.2g}")
    if not isinstance(part, AbundanceModel):
        return ContributionRow(
            name, table, size, "missing" if np.isnan(value) else f"{value:+.1f} SD".replace("-", "−"), ""
        )
    share = f"{float(f'{100 * value:.2g}'):g}%" if value >= 1e-5 else "<0.001%"
    name = Latin(name) if len(part.lineages[contribution.column]) > GENUS else name
    return ContributionRow(
        name,
        table,
        size,
        share if value else "not found",
        percent(part.detector.usual.prevalence[contribution.column]),
    )
