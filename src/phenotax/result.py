"""What `train` and `compare` return, and the files that each is saved as."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from phenotax import report
from phenotax.evaluation.outcome import Outcome
from phenotax.files import StrPath
from phenotax.formats import write_tsv
from phenotax.model.model import Model
from phenotax.outputs import OutputFolder

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Evaluated:
    """What results share.

    Attributes:
        outcomes: Each model's performance.
        metrics: What metrics.json holds.
        predictions: The held-out predictions.
        splits: Each sample's role in each split.
    """

    COMMAND: ClassVar[str]
    FILES: ClassVar[tuple[str, ...]] = ("metrics.json", "predictions.tsv", "splits.tsv", "report.html")

    outcomes: Sequence[Outcome]
    metrics: dict[str, Any]
    predictions: pd.DataFrame
    splits: pd.DataFrame

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return report.figure_names(self.outcomes, self._comparison())

    def plot(self, name: str, ax: "Axes | None" = None) -> "Axes":
        """Draw one of the report's figures, on new axes or on `ax`."""
        return report.draw(name, self.outcomes, self._comparison(), ax)

    def save(self, out: StrPath) -> None:
        """Write the files that the command line writes. The report comes last."""
        stages = [self._write_tables]
        if self.outcomes[0].importance is not None:
            stages.append(partial(report.write_report, self.outcomes, comparison=self._comparison()))
        self.folder(out).replace(*stages)

    @classmethod
    def folder(cls, out: StrPath) -> OutputFolder:
        """The output folder, checked."""
        return OutputFolder(out, cls.COMMAND, [*cls.FILES, *report.FIGURE_FILES.values()])

    def __repr__(self) -> str:
        metric = "auc" if "auc" in self.outcomes[0].metrics else "r2"
        values = ((o.metrics["name"], o.metrics[metric]) for o in self.outcomes)
        scores = (f"{name} {metric} {'undefined' if v is None else f'{v:.3f}'}" for name, v in values)
        return f"<phenotax {type(self).__name__} for {self.metrics['label']!r}: {', '.join(scores)}>"

    def _repr_html_(self) -> str:
        return report.summary_html(self.outcomes, self._comparison())

    def _comparison(self) -> dict[str, Any] | None:
        return self.metrics if len(self.outcomes) > 1 else None

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        return {"predictions": self.predictions, "splits": self.splits}

    def _write_tables(self, folder: Path) -> None:
        text = json.dumps(self.metrics, indent=1, ensure_ascii=False) + "\n"
        (folder / "metrics.json").write_text(text, "utf-8", "replace")  # A file's name may not be Unicode.
        for name, frame in self._tables().items():
            if frame is not None and len(frame):
                write_tsv(frame, folder / f"{name}.tsv")


@dataclass(frozen=True, eq=False, repr=False)
class Result(Evaluated):
    """A model fitted on every sample, with its cross-validated performance.

    Attributes:
        model: The final model.
        trials: Each trial of a search, in each split and in the final fit (`all`).
        keep_support_vectors: Whether `save` may write a model that holds training profiles.
    """

    COMMAND = "train"
    FILES = (*Evaluated.FILES, "model.phenotax", "importance.tsv", "trials.tsv", "history.tsv")

    model: Model
    trials: pd.DataFrame
    keep_support_vectors: bool = False

    @property
    def importance(self) -> pd.DataFrame | None:
        """Each feature's importance, direction and stability; None with `report=False`."""
        return self.outcomes[0].importance

    @property
    def history(self) -> pd.DataFrame:
        """A network's loss and accuracy after each epoch of each split."""
        return self.outcomes[0].history

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        return super()._tables() | {
            "importance": self.importance,
            "trials": self.trials,
            "history": self.history,
        }

    def _write_tables(self, folder: Path) -> None:
        if self.keep_support_vectors or not self.model.holds_profiles:
            self.model.save(folder / "model.phenotax", keep_support_vectors=True)
        super()._write_tables(folder)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Evaluated):
    """Several models' performance on the same splits. `predictions` has a `model` column."""

    COMMAND = "compare"
    FILES = (*Evaluated.FILES, "comparison.tsv", "differences.tsv", "importance.tsv", "trials.tsv")

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each model, with each score and the ends of its 95% interval."""
        rows = [{"model": entry["name"]} for entry in self.metrics["models"]]
        for row, entry in zip(rows, self.metrics["models"], strict=True):
            for name, (low, high) in entry["intervals"].items():
                row |= {name: entry[name], f"{name}_low": low, f"{name}_high": high}
        return pd.DataFrame(rows)

    @property
    def differences(self) -> pd.DataFrame:
        """Each model's score minus the first model's, with a 95% interval and a p-value."""
        return pd.DataFrame(self.metrics["differences"]).assign(reference=self.metrics["reference"])

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        own = {"comparison": self.scores, "differences": self.differences}
        for name in ("importance", "trials"):
            frames = ((o.metrics["name"], getattr(o, name)) for o in self.outcomes)
            if named := [frame.assign(model=model) for model, frame in frames if frame is not None]:
                own[name] = pd.concat(named)
        return super()._tables() | own
