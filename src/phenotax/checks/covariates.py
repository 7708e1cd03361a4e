"""What the microbiome adds to some metadata columns."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np

from phenotax.errors import some
from phenotax.notices.notice import Notice, is_at_chance
from phenotax.report.focus import Focus
from phenotax.report.pieces import Drawn, Figure, Line, Listing, cell, lazily
from phenotax.report.wording import listed, shorten, shown, span
from phenotax.run.check import Check, Source, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess, chance_findings
from phenotax.scoring.scores import Difference, OperatingPoint, Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Covariates(Check):
    """The headline score from each source, on the same splits.

    Attributes:
        saved: Whether the covariates are part of the model.
        points: For two classes, each one's sensitivities at the same specificities.
        added: The score of both together minus that of the covariates alone.
        carry_it: Whether such a model beats chance only through them.
    """

    FIGURES = ("covariates", "covariates-roc")

    columns: tuple[str, ...]
    saved: bool
    held_out: dict[Source, HeldOut]
    scores: dict[Source, Score]
    points: dict[Source, tuple[OperatingPoint, ...]]
    added: Difference | None
    carry_it: bool

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        if not (fits := tested.fits) or (columns := fits.experiment.training_set.covariates) is None:
            return None
        held_out = {source: fits.held_out(source=source) for source in get_args(Source)}
        performance = {
            source: assess(own, tested.design.groups, tested.seed, tested.decision_weights)
            for source, own in held_out.items()
        }
        scores = {source: own.overall[tested.cohort.target.headline] for source, own in performance.items()}
        points = {source: own.operating_points for source, own in performance.items()}
        saved = tested.options["keep_covariates"]
        carry_it = saved and not is_at_chance(tested.notices) and bool(chance_findings(scores["microbiome"]))
        added = fits.gain(held_out["both"], held_out["covariates"])
        return cls(tuple(columns), saved, held_out, scores, points, added, carry_it)

    def notices(self) -> Sequence[Notice]:
        return [Notice("covariates-only", columns=self.columns)] * self.carry_it

    def differences(self) -> Sequence[Difference | None]:
        return [self.added]

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        scores = {source: score.to_dict() for source, score in self.scores.items()}
        added = self.added and asdict(self.added)
        return {
            "covariates": {
                "columns": list(self.columns),
                "saved": self.saved,
                "scores": scores,
                "added": added,
                "operating_points": {
                    source: [one.to_dict() for one in own] for source, own in self.points.items()
                },
            }
        }

    def predictions(self) -> dict[str, np.ndarray]:
        return {
            f"{source}_{name}": values
            for source, own in self.held_out.items()
            for name, values in own.target.columns(own.probabilities, own.predictions).items()
            if name != "predicted" or not own.target.classes
        }

    def listings(self, focus: Focus) -> Iterator[Listing]:
        head = [f"Sensitivity at {point.specificity:.0%} specificity" for point in self.points["both"]]
        rows = [
            [_title(source, focus), cell(score), *(cell(point.sensitivity) for point in self.points[source])]
            for source, score in self.scores.items()
        ]
        yield Listing(
            "checks", "With the covariates", ["Scored", self.scores["both"].title, *head], rows, True
        )

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield f"{self.scores['both'].title} with the covariates {some(self.columns)}:"
        added = [["the microbiome adds", f"{self.added.score}"]] if self.added else []
        rows = [[source, f"{score}"] for source, score in self.scores.items()]
        for row, points in zip(rows, self.points.values(), strict=True):
            row += [
                f"sensitivity {one.sensitivity.value:.2f} at {one.specificity:.0%} specificity"
                for one in points[:1]
            ]
        yield rows + added

    def verdict(self, focus: Focus) -> str:
        if not self.added:
            return ""
        columns, amount = listed([f"“{shorten(name, 30)}”" for name in self.columns]), self.added.score
        if self.added.low <= 0:
            return f"It adds nothing clear to {columns}: {shown(amount)} in {amount.title} ({span(amount)})."
        return f"It adds {shown(amount)} ({span(amount)}) to the {amount.title} of {columns}."

    def methods(self, focus: Focus) -> list[str]:
        saved = "which are part of the saved model" if self.saved else "which the saved model doesn't use"
        return [
            f"The {focus.words.microbiome} was also scored with covariates ({listed(self.columns)}), {saved}."
        ]

    def figures(self, focus: Focus) -> dict[str, Figure]:
        title = f"What the {focus.words.microbiome} adds"
        figures = {"covariates": Figure("checks", title, self._draw)}
        if focus.classes:
            named = {
                f"{_title(name, focus)} ({shown(self.scores[name])})": own
                for name, own in self.held_out.items()
            }
            draw = lazily("curves:roc_side_by_side", named=named)
            figures["covariates-roc"] = Figure("checks", "ROC curves with the covariates", draw)
        return figures if focus.has_headline else {}

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.canvas import MUTED
        from phenotax.report.figures.scores import BARS, Row, draw_scores

        microbiome = focus.words.microbiome
        rows = [
            Row(microbiome.capitalize(), self.scores["microbiome"]),
            Row("Covariates", self.scores["covariates"], MUTED),
            Row("Both", self.scores["both"]),
        ]
        numbers = draw_scores(ax, rows, focus.metric)
        caption = (
            f"Covariates: {listed(self.columns)}. The {microbiome} adds to them as far as both together outscore the"
            f" covariates alone. {BARS}"
        )
        return Drawn(caption, numbers)


def _title(source: Source, focus: Focus) -> str:
    return (focus.words.microbiome if source == "microbiome" else source).capitalize()
