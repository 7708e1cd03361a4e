"""The scores in each subgroup, such as women and men."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.metadata import column as find_column
from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.errors import InputError, some
from phenotax.learners.method import Method
from phenotax.model.covariates import measurements
from phenotax.report.cohort_table import WITHHELD
from phenotax.report.focus import Focus
from phenotax.report.pieces import LONGEST, Drawn, Figure, Line, Listing, cell
from phenotax.report.wording import listed, shorten
from phenotax.run.check import Check, Tested
from phenotax.run.experiment import Experiment
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess
from phenotax.scoring.scores import Score, Scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A column of more numbers than this is cut into thirds.
MAX_NUMBERS, MAX_DRAWN = 6, 40
RARE, MISSING = "rarer values", "missing"


class Subgroup(NamedTuple):
    """The `scores` have the name of its value. Those that are `withheld` rest on too few subjects, and are empty."""

    column: str
    scores: Scores
    withheld: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.column}: {self.scores.name}" if self.column else self.scores.name

    def to_dict(self) -> dict[str, Any]:
        sizes = {"samples": self.scores.samples or None, "subjects": self.scores.subjects}
        return sizes | self.scores.to_dict() | {"withheld": list(self.withheld)}


@dataclass(frozen=True)
class Subgroups(Check):
    FIGURES = ("subgroups",)

    each: tuple[Subgroup, ...]

    @classmethod
    def tasks(cls, experiment: Experiment, method: Method) -> list[list[Task]]:
        """It needs no fits, but a wrong column must be refused before the others'."""
        subgroups(experiment.cohort, experiment.design.groups, experiment.options)
        return []

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        held_out, groups = tested.held_out, tested.design.groups
        each = tuple(
            scored(column, name, held_out.take(members[held_out.rows]), tested)
            for (column, name), members in subgroups(tested.cohort, groups, tested.options).items()
            if members[held_out.rows].any()
        )
        return cls(each) if each else None

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        rows = [{"column": one.column, "value": one.scores.name} | one.to_dict() for one in self.each]
        return {"subgroups": rows}

    def lines(self, focus: Focus) -> Iterator[Line]:
        yield "In each subgroup:"
        yield as_rows("Subgroup", self.each, format)

    def listings(self, focus: Focus) -> Iterator[Listing]:
        head, *rows = as_rows("Subgroup", self.each, cell)
        title = "Scores in each subgroup (those of fewer than five subjects are withheld)"
        yield Listing("checks", title, head, rows, open=True)

    def figures(self, focus: Focus) -> dict[str, Figure]:
        return {"subgroups": Figure("checks", "Scores by subgroup", self._draw)} if focus.has_headline else {}

    def methods(self, focus: Focus) -> list[str]:
        columns = listed([f"“{name}”" for name in dict.fromkeys(one.column for one in self.each)])
        return [f"The same predictions were also scored within the subgroups of {columns}."]

    def _draw(self, ax: "Axes", focus: Focus) -> Drawn:
        from phenotax.report.figures.scores import BARS, RED, Row, draw_scores

        rows = [Row(one.name, one.scores[focus.metric]) for one in self.each[:MAX_DRAWN]]
        numbers = draw_scores(ax, [Row("Overall", focus.lead[focus.metric], RED, "D"), *rows], focus.metric)
        caption = (
            f"One model scored everyone. {BARS} Subgroups whose bars overlap much may differ only by chance."
        )
        return Drawn(caption, numbers)


def as_rows(title: str, each: Sequence[Subgroup], show: Callable[[Score], Any]) -> list[list[Any]]:
    """A table of subgroups, with its headings first."""
    rows = [[title, "Samples", *(score.title for score in each[0].scores.each)]]
    for one in each:
        size = f"{one.scores.samples:,}" if one.scores.samples else WITHHELD
        cells = (WITHHELD if score.metric in one.withheld else show(score) for score in one.scores.each)
        rows.append([shorten(one.name, LONGEST), size, *cells])
    return rows


def subgroups(
    cohort: Cohort, subjects: np.ndarray, options: Mapping[str, Any]
) -> dict[tuple[str, str], np.ndarray]:
    """Which samples have each value of each --by column. A value that few have could name them, so those are pooled."""
    found: dict[tuple[str, str], np.ndarray] = {}
    for name in dict.fromkeys(find_column(cohort.metadata, name, "--by") for name in options.get("by") or ()):
        if name == cohort.target.label:
            raise InputError(f"--by {name!r} is the label itself. Choose another column.")
        values = _values(cohort.columns([name])[name])
        sizes = pd.Series(subjects).groupby(values, observed=True).nunique()
        if not len(common := sizes.index[sizes >= MIN_SUBJECTS]):
            raise InputError(
                f"No value of --by {name!r} has {MIN_SUBJECTS} subjects, so none can be reported. It has"
                f" {some(sizes.index)}. Choose a column of larger groups."
            )
        members = {str(value): values == value for value in common}
        rest = {RARE: ~values.isin(common) & ~values.isna(), MISSING: values.isna()}
        for value, chosen in rest.items():
            members[value] = members.get(value, False) | chosen
        found |= {(name, value): chosen for value, chosen in members.items()}
    return found


def _values(column: pd.Series) -> pd.Categorical:
    """A column's values in their order, with amounts in thirds."""
    if (numbers := measurements(column)) is None:
        return pd.Categorical(column.to_numpy(object))
    if column.nunique() <= MAX_NUMBERS:
        return pd.Categorical(column.to_numpy(object), column.iloc[np.argsort(numbers)].dropna().unique())
    # To two digits, so that no cut is one person's own value.
    cuts = sorted({float(f"{cut:.2g}") for cut in np.nanquantile(numbers, [1 / 3, 2 / 3])})
    middle = [f"over {cuts[0]:g}, up to {cuts[1]:g}"] if cuts[1:] else []
    return pd.cut(
        numbers, [-np.inf, *cuts, np.inf], labels=[f"up to {cuts[0]:g}", *middle, f"over {cuts[-1]:g}"]
    )


def scored(column: str, name: str, held_out: HeldOut, tested: Tested) -> Subgroup:
    """The main scores of some of the predictions."""
    target, groups = held_out.target, tested.design.groups
    performance, subjects = assess(held_out, groups, tested.seed), groups[held_out.rows]
    strata = target.strata(held_out.truth, bins=1)
    sizes = [len(np.unique(subjects[strata == k])) for k in range(target.outputs)]
    everyone = len(np.unique(subjects))
    if target.positive is None:
        rest_on = {performance.overall[metric]: everyone for metric in target.key_metrics[:3]}
    else:
        rates = performance.per_class[1]
        rest_on = {
            performance.overall["auc"]: min(sizes),
            rates["sensitivity"]: sizes[1],
            rates["specificity"]: sizes[0],
        }
    withheld = tuple(score.metric for score, size in rest_on.items() if size < MIN_SUBJECTS)
    each = tuple(Score(score.metric) if score.metric in withheld else score for score in rest_on)
    if everyone < MIN_SUBJECTS:
        return Subgroup(column, Scores(each, 0, name=name), withheld)
    return Subgroup(column, Scores(each, held_out.samples, everyone, name), withheld)
