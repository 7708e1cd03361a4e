"""A page for each predicted sample, which prints on one sheet."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phenotax.data.table import ASSAY, Table, membership
from phenotax.data.target import class_names, threshold
from phenotax.model.fitted import FittedModel
from phenotax.model.measured import values_of
from phenotax.report.templating import environment
from phenotax.report.text.model import flag_meaning, model_card
from phenotax.report.wording import Latin, amount, listed, percent, shorten
from phenotax.taxa.ranks import GENUS
from phenotax.version import __version__

INDEX = "index.html"
MOST_CLASSES = 4
# One entry of `taxa_for` or `taxa_against`.
_PUSH = re.compile(r"(.+?) \(([-+][\d.]+(?:e[-+]\d+)?)\)(?:; |$)", re.DOTALL)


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


class Push(NamedTuple):
    """A feature that moved a call: how far, how much the sample has, and how many training samples had it.

    `table` is empty if the model has only one.
    """

    name: str
    table: str
    push: float
    amount: str
    usual: str


def page_names(samples: int) -> list[str]:
    """The pages are numbered by row, since a sample's ID is no safe name for a file."""
    return [f"sample-{row:0{len(str(samples))}}.html" for row in range(1, samples + 1)]


def write_pages(model: FittedModel, table: Table, calls: pd.DataFrame, folder: Path) -> None:
    """Write a page for each row of a table's explained predictions, and an index of them."""
    templates, names = environment(), page_names(len(calls))
    common = {"trained": model.about.get("trained"), "version": __version__}
    kinds = {part.kind for part in model.each}
    common |= {
        "has_shares": "shares" in kinds,
        "has_levels": kinds != {"shares"},
        "has_several": bool(model.also),
    }
    rows = {}
    for scorer, own in (scorers := model.scorers(table)):
        places = np.flatnonzero(calls["sample_id"].isin([table.samples[i] for i in own]))
        card = model_card(scorer)
        for i, sample in zip(places, _samples(scorer, table, calls.iloc[places]), strict=True):
            page = templates.get_template("sample.html").render(**common, model=card, **sample)
            (folder / names[i]).write_text(page, "utf-8", "replace")
            rows[i] = {part: sample[part] for part in ("sample", "call", "flag")} | {"page": names[i]}
    common |= {"model": model_card(scorers[0][0]), "samples": [rows[i] for i in sorted(rows)]}
    (folder / INDEX).write_text(templates.get_template("samples.html").render(**common), "utf-8", "replace")


def _samples(model: FittedModel, table: Table, calls: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """What each sample's page says of it."""
    classes, cut = class_names(model.target), threshold(model.call_weights)
    features, place = _Features(model, table), {sample: row for row, sample in enumerate(table.samples)}
    for row in calls.to_dict("records"):
        sample = {
            "sample": row["sample_id"],
            "flag": flag_meaning(row["flag"]),
            "coverage": None if table.format == ASSAY else percent(row["coverage"]),
            "call": None,
        }
        if pd.isna(call := row["predicted"]):
            yield sample
            continue
        lacks = row.get("lacks", "").split(", ")
        used = [shorten(part.name, 20) for part in model.each if part.name not in lacks]
        chances = sorted(((row[f"p_{name}"], name) for name in classes), key=lambda pair: -pair[0])
        yield sample | {
            "scored_from": listed(used),
            "lacks": len(model.each) - len(used),
            "call": call if classes else amount(call),
            "chances": [
                (name, percent(chance), round(100 * chance, 1)) for chance, name in chances[:MOST_CLASSES]
            ],
            "unlisted": max(len(classes) - MOST_CLASSES, 0),
            "rival": next((name for _, name in chances if name != call), None),
            "positive": model.target.positive,
            "threshold": cut and percent(cut),
            "strip": _strip(model, row),
            "pushes": [
                features.pushes(row[side], place[row["sample_id"]]) for side in ("taxa_for", "taxa_against")
            ],
        }


def _strip(model: FittedModel, row: dict[str, Any]) -> Strip | None:
    if not (bands := model.about.get("held_out")) or "scores" not in model.about:
        return None
    edges, classes = bands["edges"], class_names(model.target)

    def place(value: float) -> float:
        return round(float(np.interp(value, [edges[0], edges[-1]], [0, 100])), 1)

    if not classes:
        rows = [("Their true values", bands["true"]), ("Their predictions", bands["predicted"])]
        ticks = [(place(edge), f"{edge:g}".replace("-", "−")) for edge in edges[::2]]
        return Strip(shorten(model.target.label, 60), rows, ticks, place(row["predicted"]))
    name, cut = model.target.positive or row["predicted"], threshold(model.call_weights)
    c, rest = classes.index(name), classes[0] if len(classes) == 2 else "Other classes"
    rows = [(name, bands["own"][c]), (rest, bands["others"][c])]
    ticks = [(place(edge), percent(edge)) for edge in edges[::2]]
    return Strip(
        f"Probability of “{shorten(name, 50)}”", rows, ticks, place(row[f"p_{name}"]), cut and place(cut)
    )


class _Features:
    """Says how much of a named feature a sample has, since an absent one can push a call too."""

    def __init__(self, model: FittedModel, table: Table) -> None:
        parts = [_Part(part, one) for part, one in zip(model.each, table.each, strict=True)]
        places = [(part, j) for part in parts for j in range(len(part.model.features))]
        self.uses = Counter(names := model.feature_names())
        self.places, self.has_several = dict(zip(names, places, strict=True)), bool(model.also)

    def pushes(self, listing: str, row: int) -> list[Push]:
        pushes = []
        for name, push in _PUSH.findall(listing):
            part, j = self.places.get(name, (None, 0))
            table = part.model.name if part and self.has_several else ""
            short = shorten(name.removesuffix(f" [{table}]"), 44)
            if not part or self.uses[name] > 1:
                pushes.append(Push(short, table, float(push), "", ""))
                continue
            is_latin = len(part.model.lineages[j]) > GENUS and not part.model.scaling
            pushes.append(
                Push(Latin(short) if is_latin else short, table, float(push), *part.amounts(row, j))
            )
        return pushes


class _Part:
    """One table's shares of a model's features or, for other values, their deviations from the training mean."""

    def __init__(self, model: FittedModel, table: Table) -> None:
        self.model = model
        if model.scaling:
            self.values = model.scaling.deviations(values_of(table, model.features, model.lineages))
            return
        known = np.flatnonzero((found := model.find(table)) >= 0)
        self.values = table.shares() @ membership(known, found[known], (len(found), len(model.features)))

    def amounts(self, row: int, j: int) -> tuple[str, str]:
        """How much of a feature a sample has, and how many training samples had any."""
        value = float(self.values[row, j])
        if self.model.scaling:
            return "missing" if np.isnan(value) else f"{value:+.1f} SD".replace("-", "−"), ""
        share = f"{float(f'{100 * value:.2g}'):g}%" if value >= 1e-5 else "<0.001%"
        return share if value else "not found", percent(self.model.share_guard.usual.prevalence[j])
