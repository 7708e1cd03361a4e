"""Every figure: its name, its place on the page, when it applies and what draws it."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from phenotax.errors import InputError
from phenotax.evaluation.outcome import Outcome
from phenotax.report.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEWEST_EMBEDDED = 5


@dataclass(frozen=True)
class Entry:
    """A figure. `painter` names a function that takes axes and a run, draws, and returns the caption."""

    section: str
    title: str
    painter: str
    applies: Callable[[Run], Any]

    def focus(self, run: Run) -> Run | None:
        """The run, led by the best model that has this figure."""
        return next(filter(self.applies, (replace(run, lead=outcome) for outcome in run.outcomes)), None)

    def paint(self, run: Run, ax: "Axes | None" = None) -> tuple["Axes", str]:
        """Draw on the given axes or on new ones, and return them with the caption."""
        from phenotax.report import canvas

        with canvas.styled():
            panel = ax or canvas.blank()
            caption = pkgutil.resolve_name(f"phenotax.report.{self.painter}")(panel, run)
            if ax is None:
                canvas.fit(panel)
        return panel, caption


def _ranked(run: Run) -> bool:
    return run.metrics.get("auc") is not None


def _explained(run: Run) -> bool:
    return run.lead.importance is not None and len(run.lead.importance) > 0


def _profiled(run: Run) -> bool:
    return len(run.lead.cohort.table.features) >= 3 and (np.bincount(run.groups()[0]) >= 2).sum() >= 2


def _embedded(run: Run) -> bool:
    hidden = run.lead.hidden
    return hidden is not None and len(hidden[0]) >= FEWEST_EMBEDDED and np.ptp(hidden[1], axis=0).any()


def _has(key: str) -> Callable[[Run], Any]:
    return lambda run: run.metrics.get(key) and run.metric == run.usual


FIGURES = {
    "models": Entry("models", "Models side by side", "scores:models", lambda run: run.comparison),
    "differences": Entry(
        "models",
        "Paired differences",
        "scores:differences",
        lambda run: (run.comparison or {}).get("differences"),
    ),
    "roc": Entry("performance", "ROC curve", "curves:roc", _ranked),
    "precision-recall": Entry("performance", "Precision and recall", "curves:precision_recall", _ranked),
    "confusion": Entry("performance", "Confusion matrix", "matrices:confusion", lambda run: run.classes),
    "calibration": Entry("performance", "Calibration", "curves:calibration", lambda run: run.classes),
    "predicted": Entry(
        "performance", "Predicted against true", "curves:predicted", lambda run: not run.classes
    ),
    "errors": Entry("performance", "Errors", "curves:errors", lambda run: not run.classes),
    "importance": Entry("taxa", "The most important taxa", "taxa:importance", _explained),
    "abundance": Entry("taxa", "Their abundance", "taxa:abundance", _explained),
    "studies": Entry("checks", "Scores by study", "scores:studies", _has("studies")),
    "transfer": Entry("checks", "From one study to another", "matrices:transfer", _has("transfer")),
    "confounders": Entry("checks", "What else predicts the label", "scores:confounders", _has("confounders")),
    "covariates": Entry("checks", "What the microbiome adds", "scores:covariates", _has("covariates")),
    "permutation": Entry("checks", "Shuffled labels", "scores:permutation", _has("permutation")),
    "search": Entry("training", "Search trials", "training:search", lambda run: len(run.lead.trials)),
    "loss": Entry("training", "Loss by epoch", "training:loss", lambda run: len(run.lead.history)),
    "accuracy": Entry(
        "training",
        "Accuracy by epoch",
        "training:accuracy",
        lambda run: run.classes and len(run.lead.history),
    ),
    "tsne": Entry("training", "The last hidden layer", "training:tsne", _embedded),
    "profiles-qq": Entry("profiles", "Q-Q plot of profiles", "profiles:quantiles", _profiled),
    "profiles-scatter": Entry("profiles", "Scatter plot of profiles", "profiles:scatter", _profiled),
}
FIGURE_FILES = {name: f"figures/{name}.svg" for name in FIGURES}


def applicable(run: Run) -> dict[str, Run]:
    """The name of each figure that applies, with the run to draw it from."""
    return {name: focused for name, entry in FIGURES.items() if (focused := entry.focus(run))}


def figure_names(outcomes: Sequence[Outcome], comparison: dict[str, Any] | None = None) -> list[str]:
    """The figures that can be drawn for these outcomes, in the order of the page."""
    return list(applicable(Run.of(outcomes, comparison)))


def draw(
    name: str, outcomes: Sequence[Outcome], comparison: dict[str, Any] | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw one figure on `ax`, or on a new figure that pyplot doesn't know of."""
    figures = applicable(Run.of(outcomes, comparison))
    if name not in figures:
        raise InputError(f"This result has no figure {name!r}. Choose from {', '.join(figures)}.")
    return FIGURES[name].paint(figures[name], ax)[0]
