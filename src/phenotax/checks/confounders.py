"""What each metadata column was taken for, and what it predicts alone."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from phenotax.design.roles import Role
from phenotax.errors import counted
from phenotax.notices.notice import Notice, is_at_chance
from phenotax.report.focus import Focus
from phenotax.report.pieces import LONGEST, Drawn, Figure, Listing, cell
from phenotax.report.wording import shorten
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.confounders import Confounder, check_confounders, telling_blanks
from phenotax.scoring.scores import TITLES, Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DRAWN = 10


@dataclass(frozen=True, eq=False)
class Confounders(Check):
    """A saved model's validation has no splits to score columns on, so it has only their roles."""

    FIGURES = ("confounders",)

    roles: tuple[Role, ...]
    columns: tuple[Confounder, ...] = ()
    findings: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self:
        design = tested.design
        if not (fits := tested.fits):
            return cls(design.roles)
        frame, microbiome = fits.experiment.training_set.covariates, fits.held_out(source="microbiome")
        covariates = () if frame is None else tuple(frame)
        columns, doubts = check_confounders(
            tested.cohort, design, fits.experiment.plan, microbiome, covariates
        )
        # A score at chance leaves nothing to explain.
        findings = (
            *(() if is_at_chance(tested.notices) else doubts),
            *telling_blanks(tested.cohort, design, covariates),
        )
        rivals = {column.name: column.score for column in columns if column.within}
        roles = (_as_rival(role, rivals.get(role.column.name)) for role in design.roles)
        return cls(tuple(roles), columns, findings)

    def notices(self) -> Sequence[Notice]:
        return self.findings

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        roles = [
            {
                "name": role.column.name,
                "role": role.name,
                "evidence": role.evidence,
                "override": role.override,
            }
            for role in self.roles
        ]
        return {"confounders": list(map(_to_dict, self.columns)), "columns": roles}

    def methods(self, focus: Focus) -> list[str]:
        scored = counted(len(self.columns), "possible confounder")
        return [f"On the same splits we scored {scored}, each alone."] if self.columns else []

    def listings(self, focus: Focus) -> Iterator[Listing]:
        rows: list[list[Any]] = [
            [shorten(role.column.name, LONGEST), role.name, role.evidence, role.override]
            for role in self.roles
        ]
        head = ["Column", "Role", "Evidence", "To overrule it"]
        yield Listing(
            "checks", "What each column was taken for", head, rows, open=len(rows) <= 12, prose=True
        )
        rows = [
            [
                shorten(column.name, LONGEST),
                shorten(level.name, LONGEST),
                f"{level.samples:,}",
                cell(*level.each),
            ]
            for column in self.columns
            for level in column.levels
        ]
        head = ["Column", "Level", "Samples", TITLES[focus.cohort.target.headline]]
        yield Listing(
            "checks", f"The {focus.words.microbiome}'s score within each level of its rivals", head, rows
        )

    def figures(self, focus: Focus) -> dict[str, Figure]:
        figure = Figure("checks", "What else predicts the label", self._draw)
        return {"confounders": figure} if self.columns and focus.has_headline else {}

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.canvas import MUTED, RED
        from phenotax.report.figures.scores import BARS, Row, draw_scores

        microbiome = focus.words.microbiome
        model = "Model" if focus.with_covariates else microbiome.capitalize()
        rows = [Row(model, focus.lead[focus.metric])]
        for column in sorted(self.columns, key=lambda column: not column.within)[:MAX_DRAWN]:
            rows.append(Row(column.name, column.score, *((RED, "s") if column.within else (MUTED, "o"))))
            if column.within:
                rows.append(Row(f"{model} within {shorten(column.name, 24)}", column.within))
        numbers = draw_scores(ax, rows, focus.metric)
        caption = f"What each column predicts alone, on the same splits. {BARS}"
        if any(column.within for column in self.columns):
            caption += f" An orange square rivals the {microbiome}, whose score within its levels follows."
        else:
            caption += f" None was found to rival the {microbiome}."
        if len(self.columns) > MAX_DRAWN:
            caption += f" The best {MAX_DRAWN} of {len(self.columns)} are shown."
        return Drawn((caption), numbers)


def _as_rival(role: Role, score: Score | None) -> Role:
    """A column's role, given the score with which it rivals the microbiome, if it does."""
    if score is None:
        return role
    evidence = f"It predicts the label alone, with {score.title} {score.value:.2f}."
    return Role(role.column, "confounder", evidence, f"--ignore {shlex.quote(role.column.name)}")


def _to_dict(column: Confounder) -> dict[str, Any]:
    plain = {"name": column.name, **column.score.to_dict(), "rivals": column.within is not None}
    if column.within:
        levels = [
            {"level": one.name, "samples": one.samples, **one.each[0].to_dict()} for one in column.levels
        ]
        plain["within"] = column.within.to_dict() | {"levels": levels}
    return plain
