"""What `train` and `compare` return, and the files that each is saved as."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from phenotax.api import summary
from phenotax.api.model import Model
from phenotax.checks import CHECKS
from phenotax.files import StrPath
from phenotax.io.outputs import OutputFolder
from phenotax.io.write import write_tsv
from phenotax.report.cohort_table import cohort_table
from phenotax.report.figures.catalogue import NAMES, applicable, draw_figure
from phenotax.report.focus import Focus
from phenotax.report.page import summary_html, write_report
from phenotax.report.plates import FIGURE_FILES
from phenotax.report.text.parts import TRAINING, Text
from phenotax.report.wording import number
from phenotax.run.checkpoints import forget
from phenotax.run.outcome import CrossValidation, Evaluation, Outcome

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Evaluated:
    """What results share. Everything is derived from `evaluation`, so changing a frame or a key changes no other."""

    COMMAND: ClassVar[str]
    FILES: ClassVar[tuple[str, ...]] = (
        "metrics.json", "predictions.tsv", "splits.tsv", "importance.tsv", "report.html", "associations.tsv",
        "cohort.tsv",
    )  # fmt: skip
    TEXT: ClassVar[Text] = TRAINING

    evaluation: Evaluation

    @property
    def metrics(self) -> dict[str, Any]:
        """What metrics.json holds."""
        return (summary.of_comparison if self.evaluation.outcomes[1:] else summary.of_outcome)(
            self.evaluation
        )

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return list(applicable(self.evaluation))

    @property
    def has_report(self) -> bool:
        """Whether saving writes the report."""
        return self.evaluation.outcomes[0].importance is not None

    def plot(self, name: str, ax: "Axes | None" = None) -> "Axes":
        """Draw one of the report's figures, on new axes or on `ax`."""
        return draw_figure(name, self.evaluation, ax)[0]

    def plotted(self, name: str) -> pd.DataFrame:
        """The numbers in one of the report's figures."""
        return draw_figure(name, self.evaluation)[1].numbers

    def save(self, out: StrPath) -> None:
        """Write the files that the command line writes. The report comes last."""
        report = partial(write_report, self.evaluation, text=self.TEXT)
        self.folder(out).replace(self._write_tables, *([report] if self.has_report else []))

    def finished(self, out: Path | None) -> Self:
        """Save to any `out`, where the fits that were kept for resuming are then needless."""
        if out:
            self.save(out)
            forget(out)
        return self

    @classmethod
    def folder(cls, out: StrPath) -> OutputFolder:
        """The output folder, checked."""
        figures = [*NAMES, *(name for check in CHECKS for name in check.FIGURES)]
        names = [f"figures/{name}.{kind}" for name in figures for kind in FIGURE_FILES]
        return OutputFolder(
            out, cls.COMMAND, [*cls.FILES, *names, *(n for check in CHECKS for n in check.OUTPUTS)]
        )

    def __repr__(self) -> str:
        target = self.evaluation.cohort.target
        scores = (
            f"{o.name} {target.headline} {number(o[target.headline].value, 3)}"
            for o in self.evaluation.outcomes
        )
        return f"<phenotax {type(self).__name__} for {target.label!r}: {', '.join(scores)}>"

    def _repr_html_(self) -> str:
        return summary_html(self.evaluation, self.TEXT)

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        raise NotImplementedError

    def _frames(self, outcome: Outcome) -> dict[str, pd.DataFrame]:
        """The tables that an outcome's checks give."""
        return {
            name: frame for check in outcome.checks for name, frame in check.frames(self.evaluation).items()
        }

    def _write_tables(self, folder: Path) -> None:
        text = json.dumps(self.metrics, indent=1, ensure_ascii=False) + "\n"
        (folder / "metrics.json").write_text(text, "utf-8", "replace")  # A file's name may not be Unicode.
        for name, frame in self._tables().items():
            if frame is not None and len(frame):
                write_tsv(frame, folder / f"{name}.tsv")


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidated(Evaluated):
    """What the results of `train` and `compare` share."""

    evaluation: CrossValidation

    @property
    def splits(self) -> pd.DataFrame:
        """Each sample's role in each split."""
        return self.evaluation.plan.to_frame(self.evaluation.cohort.table.samples)

    @property
    def associations(self) -> pd.DataFrame:
        """Each taxon's differential abundance."""
        return self.evaluation.associations.frame.copy()

    @property
    def cohort(self) -> pd.DataFrame:
        """The cohort's characteristics, by class."""
        return cohort_table(Focus.of(self.evaluation))

    def _described(self) -> dict[str, pd.DataFrame | None]:
        """The tables that describe the cohort and not a model. Most go with the report."""
        with_report = {"associations": self.associations, "cohort": self.cohort} if self.has_report else {}
        return {"splits": self.splits, **with_report}


@dataclass(frozen=True, eq=False, repr=False)
class Result(CrossValidated):
    """A model fitted on every sample, with its cross-validated performance."""

    COMMAND = "train"
    FILES = (*Evaluated.FILES, "model.phenotax")

    keep_support_vectors: bool = False

    @property
    def outcome(self) -> Outcome:
        """The scores and findings, typed."""
        return self.evaluation.outcomes[0]

    @cached_property
    def model(self) -> Model:
        """The final model."""
        assert self.outcome.model
        return Model(replace(self.outcome.model, card=summary.model_card(self.evaluation)))

    @property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions."""
        return self.evaluation.predictions(self.outcome)

    @property
    def importance(self) -> pd.DataFrame | None:
        """Each feature's importance, direction and stability; None with `report=False`."""
        return None if self.outcome.importance is None else self.outcome.importance.copy()

    @property
    def subjects(self) -> pd.DataFrame | None:
        """One held-out call for each subject; None unless some have several samples with one label."""
        return self._frames(self.outcome).get("subjects")

    @property
    def panel(self) -> pd.DataFrame | None:
        """A panel's taxa and weights; None without `panel`."""
        return self._frames(self.outcome).get("panel")

    @property
    def history(self) -> pd.DataFrame:
        """A network's loss and accuracy after each epoch of each split."""
        return self._frames(self.outcome)["history"]

    @property
    def trials(self) -> pd.DataFrame:
        """Each trial of a search, in each split and in the final fit (`all`)."""
        return self._frames(self.outcome)["trials"]

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        own = {"predictions": self.predictions, "importance": self.importance}
        return {**own, **self._frames(self.outcome), **self._described()}

    def _write_tables(self, folder: Path) -> None:
        if self.keep_support_vectors or not self.model.fitted.holds_profiles:
            self.model.save(folder / "model.phenotax", keep_support_vectors=True)
        super()._write_tables(folder)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(CrossValidated):
    """Several models' performance on the same splits."""

    COMMAND = "compare"
    FILES = (*Evaluated.FILES, "comparison.tsv", "differences.tsv")

    @property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions, with a `model` column."""
        return self._stacked(self.evaluation.predictions)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each model, with each score and the ends of its 95% interval."""
        rows: list[dict[str, Any]] = [{"model": outcome.name} for outcome in self.evaluation.outcomes]
        for row, outcome in zip(rows, self.evaluation.outcomes, strict=True):
            for score in outcome.performance.overall.each:
                if score.interval:
                    row[score.metric] = score.value
                    row[f"{score.metric}_low"], row[f"{score.metric}_high"] = score.interval
        return pd.DataFrame(rows)

    @property
    def differences(self) -> pd.DataFrame:
        """Each model's score minus the first model's, with a 95% interval and a p-value."""
        outcomes = self.evaluation.outcomes
        rows = [{"model": outcome.name} | asdict(gap) for outcome in outcomes for gap in outcome.differences]
        return pd.DataFrame(rows).assign(reference=outcomes[0].name)

    def _stacked(self, frame_of: Callable[[Outcome], pd.DataFrame | None]) -> pd.DataFrame:
        frames = ((outcome.name, frame_of(outcome)) for outcome in self.evaluation.outcomes)
        named = [frame.assign(model=name) for name, frame in frames if frame is not None]
        return pd.concat(named or [pd.DataFrame()], ignore_index=True)

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        tables = {"predictions": self.predictions, "comparison": self.scores, "differences": self.differences}
        tables["importance"] = self._stacked(lambda outcome: outcome.importance)
        frames = {outcome: self._frames(outcome) for outcome in self.evaluation.outcomes}
        for name in frames[self.evaluation.outcome]:
            tables[name] = self._stacked({outcome: own.get(name) for outcome, own in frames.items()}.get)
        return {**tables, **self._described()}
