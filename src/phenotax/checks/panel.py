"""A panel's formula, and what it gives up against other sizes and against the model of all taxa."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from phenotax.checks.curves import Curve
from phenotax.errors import counted
from phenotax.learners.method import Method
from phenotax.model.fitted import FittedModel
from phenotax.options import PANEL
from phenotax.report.focus import Focus
from phenotax.report.pieces import LONGEST, Drawn, Figure, Line, Listing
from phenotax.report.wording import amount, number, percent, shorten, shown, span
from phenotax.run.check import Check, Tested
from phenotax.run.experiment import Experiment
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.scores import Difference, Score
from phenotax.taxa.names import short_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZES = (1, 2, 3, 5, 10, 20, 50, 100)


@dataclass(frozen=True, eq=False)
class Panel(Check):
    """The curve is made only for a report.

    Attributes:
        taxa: What panel.tsv holds, in the order that the taxa were chosen.
        formula: In words and figures, to work by hand.
        full: The score of the default model. The curve's gain is the panel's score minus that.
    """

    OUTPUTS = ("panel.tsv",)
    FIGURES = ("panel",)

    taxa: pd.DataFrame
    formula: str
    curve: Curve | None = None
    full: Score | None = None

    @classmethod
    def tasks(cls, experiment: Experiment, method: Method) -> list[list[Task]]:
        """Panels of other sizes, up to twice its own or twenty taxa, and last the default model."""
        if method.model != PANEL or not experiment.options["report"]:
            return []
        size, cohort = method.settings["panel"], experiment.cohort
        largest = min(max(2 * size, 20), len(cohort.table.features))
        others = [method.sized(other) for other in SIZES if other != size and other <= largest]
        return list(map(experiment.tasks, [*others, Method.of("ensemble", {}, cohort.target)]))

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        fits = tested.fits
        if not (fits and fits.final and fits.final.model) or (chosen := fits.final.chosen) is None:
            return None
        stability = np.mean(
            [np.isin(chosen, fold.chosen) for fold in fits.own if fold.chosen is not None], axis=0
        )
        taxa = _taxa(fits.final.model, stability)
        formula = _formula(fits.final.model, list(taxa["name"]), fits.final.settings["min_abundance"])
        if not tasks:
            return cls(taxa, formula)
        *others, full = tasks
        by_size = {own[0].method.settings["panel"]: own for own in (*others, fits.scored)}
        scores = (tested.headline(fits.held_out(by_size[size])) for size in sorted(by_size))
        whole = fits.held_out(full)
        curve = Curve(tuple(sorted(by_size)), tuple(scores), fits.gain(tested.held_out, whole))
        return cls(taxa, formula, curve, tested.headline(whole))

    def differences(self) -> Sequence[Difference | None]:
        return [self.curve.gain] if self.curve else []

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        if not (self.curve and self.full):
            return {"formula": self.formula}
        return {
            "panel_curve": self.curve.to_dict("taxa") | {"full": self.full.to_dict()},
            "formula": self.formula,
        }

    def frames(self, evaluation: Evaluation) -> dict[str, pd.DataFrame]:
        return {"panel": self.taxa.copy()}

    def lines(self, focus: Focus) -> Iterator[Line]:
        if self.curve:
            yield self._conclusion()

    def introductions(self, focus: Focus) -> dict[str, str]:
        return {"panel": self.formula}

    def listings(self, focus: Focus) -> Iterator[Listing]:
        rows = [
            [
                focus.named(one, LONGEST),
                shorten(one["direction"], LONGEST),
                amount(one["weight"]),
                percent(one["chosen"]),
            ]
            for one in self.taxa.to_dict("records")
        ]
        head = [focus.words.taxon.capitalize(), "Direction", "Weight", "Splits that chose it"]
        yield Listing("panel", f"Its {focus.words.taxa}", head, rows, open=True)

    def methods(self, focus: Focus) -> list[str]:
        return [f"Each split chose its own {counted(len(self.taxa), 'feature')} from its training samples."]

    def figures(self, focus: Focus) -> dict[str, Figure]:
        return (
            {"panel": Figure("panel", f"Score by number of {focus.words.taxa}", self._draw)}
            if self.curve
            else {}
        )

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.canvas import DASHED, INK, RED, legend

        assert self.curve and self.full
        size = focus.lead.settings["panel"]
        numbers = self.curve.draw(ax, np.log(self.curve.sizes), "taxa").assign(all_taxa=self.full.value)
        own = np.array(self.curve.scores[self.curve.sizes.index(size)].value, float)
        key = {
            f"This panel ({number(float(own))})": ax.plot(
                np.log(size), own, "D", color=RED, mec="white", ms=8
            )[0]
        }
        if (full := self.full.value) is not None:
            key[f"All taxa ({number(full)})"] = ax.axhline(full, color=INK, lw=1, ls=DASHED["ls"])
        ax.set_xlabel("Taxa in the panel")
        legend(ax, key)
        caption = f"Each split chose its own taxa; the band is the 95% interval. {self._conclusion()}"
        return Drawn(caption, numbers)

    def _conclusion(self) -> str:
        if not (self.curve and self.full and (gain := self.curve.gain)):
            return ""
        return (
            f"The default model, on all taxa, has {self.full.title} {shown(self.full)}; the panel differs from it by"
            f" {shown(gain.score)} ({span(gain.score)})."
        )


def _terms(model: FittedModel) -> tuple[np.ndarray, np.ndarray]:
    """The (taxa, scores) weights and the intercepts. Two classes have one score: the log-odds of the positive one."""
    columns = model.panel
    # The model is linear in the fourth roots, so a sample of one taxon alone shows that taxon's weight.
    abundances = np.zeros((1 + len(columns), len(model.first.features)), np.float32)
    abundances[1 + np.arange(len(columns)), columns] = 1
    logits = model.first.ensemble.logits(abundances)
    logits = np.diff(logits) if logits.shape[1] == 2 else logits
    return logits[1:] - logits[0], logits[0]


def _taxa(model: FittedModel, stability: np.ndarray) -> pd.DataFrame:
    (weights, _), target, part = _terms(model), model.target, model.first
    strongest = np.abs(weights).argmax(axis=1)
    weight = weights[np.arange(len(weights)), strongest]
    names = np.array(target.output_names[-weights.shape[1] :])[strongest]
    columns = {
        "feature": [part.features[j] for j in model.panel],
        "weight": weight,
        "direction": [
            f"{target.directions[int(own < 0)]} {name}" for own, name in zip(weight, names, strict=True)
        ],
        "chosen": stability,
        "name": [short_name(part.features[j], part.lineages[j]) for j in model.panel],
    }
    each = zip(target.classes, weights.T, strict=True) if len(target.classes) > 2 else ()
    return pd.DataFrame(columns | {f"weight_{name}": own for name, own in each})


def _formula(model: FittedModel, names: list[str], minimum: float) -> str:
    (weights, intercepts), target = _terms(model), model.target
    sums = [
        f"{intercept:.5g}"
        + "".join(
            f" {'−' if weight < 0 else '+'} {abs(weight):.5g} × r({name})"
            for weight, name in zip(own, names, strict=True)
        )
        for own, intercept in zip(weights.T, intercepts, strict=True)
    ]
    root = "r is the fourth root of a taxon's share of the sample's classified reads, from 0 to 1."
    root += f" A share under {minimum:g} counts as 0." if minimum else ""
    if not (classes := target.classes):
        return f"{target.label} = {sums[0]}, where {root}"
    cuts = np.log(model.decision_weights)
    if target.positive is not None:
        return (
            f"Score = {sums[0]}, where {root} The probability of “{target.positive}” is 1 / (1 + exp(−score)), and"
            f" that is the call when the score is above {cuts[0] - cuts[1]:z.5g}, a probability of"
            f" {model.threshold:.3f}."
        )
    scores = " ".join(f"Score of “{name}” = {own}." for name, own in zip(classes, sums, strict=True))
    added = ", ".join(f"{cut:.5g} for “{name}”" for cut, name in zip(cuts, classes, strict=True))
    return (
        f"{scores} Here {root} Each class's probability is in proportion to exp(score). The call is the class with the"
        f" highest score after adding {added}."
    )
