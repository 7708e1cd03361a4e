"""Each of several tables by itself, and what the others add to it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from phenotax.report.focus import Focus
from phenotax.report.pieces import LONGEST, Drawn, Figure, Line, Listing, cell
from phenotax.report.wording import percent, shorten, shown, span
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.scores import Difference, Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class TableScore:
    """One table, on the same splits and on the samples that have it.

    Attributes:
        gain: The headline score of all the tables together minus this one's, on those samples.
        weight: Its mean share of the weights, for a model that weighs the tables.
    """

    score: Score
    gain: Difference | None
    weight: float | None


@dataclass(frozen=True)
class EachTable(Check):
    """`together` is the score of all the tables, without any covariates."""

    FIGURES = ("tables",)

    together: Score
    alone: dict[str, TableScore]

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        cohort, target = tested.cohort, tested.cohort.target
        if not (fits := tested.fits) or len(cohort.tables) == 1:
            return None
        together, scores = fits.held_out(source="microbiome"), {}
        weights = [fold.table_weights for fold in fits.own if fold.table_weights is not None]
        for k, (name, table) in enumerate(cohort.tables.items()):
            share = float(np.mean([one[k] / one.sum() for one in weights])) if weights else None
            if not (has := table.present()[together.rows]).any():
                scores[name] = TableScore(Score(target.headline), None, share)
                continue
            probabilities = np.concatenate([fold.alone[k] for fold in fits.own])
            predictions = target.predict(probabilities, target.decision_weights(cohort.y))
            alone = replace(together, probabilities=probabilities, predictions=predictions).take(has)
            scores[name] = TableScore(tested.headline(alone), fits.gain(together.take(has), alone), share)
        return cls(tested.headline(together), scores)

    def differences(self) -> Sequence[Difference | None]:
        return [own.gain for own in self.alone.values()]

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        tables = [
            {
                "name": name,
                "values": table.kind.name,
                "samples": int(table.present().sum()),
                "features": len(table.features),
                **own.score.to_dict(),
                "added": own.gain and asdict(own.gain),
                "weight": own.weight,
            }
            for (name, table), own in zip(evaluation.cohort.tables.items(), self.alone.values(), strict=True)
        ]
        return {"tables": tables}

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield f"{self.together.title} with each table:"
        rows = [
            [name, f"{own.score}", f"{own.gain.score}" if own.gain else ""]
            for name, own in self.alone.items()
        ]
        yield [["", "alone", "gain from the others"], *rows]

    def introductions(self, focus: Focus) -> dict[str, str]:
        """Which table is best alone, and whether the others add to it."""
        scored = [
            (name, one.score, one.gain) for name, one in self.alone.items() if one.score.interval and one.gain
        ]
        if not scored:
            return {}
        name, score, gain = max(scored, key=lambda entry: entry[1].value or 0)
        verdict = (
            "they add up"
            if gain.low > 0
            else "the others do harm"
            if gain.high < 0
            else "there is no clear gain"
        )
        sentences = (
            f"Alone, “{name}” has the best {score.title}, {shown(score)}. All the tables together differ from it by"
            f" {shown(gain.score)} ({span(gain.score)}), so {verdict}."
        )
        return {"tables": sentences}

    def listings(self, focus: Focus) -> Iterator[Listing]:
        tables = focus.cohort.tables
        rows = [
            [
                shorten(f"{outcome.name}: {name}" if focus.compares else name, LONGEST),
                tables[name].kind.name,
                f"{len(tables[name].features):,}",
                f"{tables[name].present().sum():,}",
                cell(own.score),
                cell(own.gain.score) if own.gain else "–",
                percent(own.weight),
            ]
            for outcome in focus.outcomes
            if (check := outcome.check(EachTable))
            for name, own in check.alone.items()
        ]
        head = [
            "Table",
            "Values",
            "Features",
            "Samples",
            f"{self.together.title} alone",
            "Gain from the others",
            "Weight",
        ]
        yield Listing("tables", "Each table, on the samples that have it", head, rows, open=True)

    def figures(self, focus: Focus) -> dict[str, Figure]:
        return {"tables": Figure("tables", "Alone and together", self._draw)} if focus.has_headline else {}

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.canvas import MUTED
        from phenotax.report.figures.scores import BARS, Row, draw_scores

        alone = [Row(name, own.score, MUTED) for name, own in self.alone.items()]
        numbers = draw_scores(ax, [Row("Together", self.together), *alone], focus.metric)
        caption = (
            f"Each table alone and all together, on the same splits. {BARS} The paired"
            " gains below are more exact."
        )
        return Drawn(caption, numbers)
