"""Every figure: its name, its place on the page, when it applies and what draws it."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from phenotax.data.target import Classes, Number
from phenotax.errors import InputError
from phenotax.report.focus import Focus
from phenotax.run.outcome import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEWEST_EMBEDDED = 5


@dataclass(frozen=True)
class Entry:
    """A figure. `painter` names a function that takes axes and a focus, draws, and returns the caption."""

    section: str
    title: str
    painter: str
    applies: Callable[[Focus], Any]

    def refocused(self, focus: Focus) -> Focus | None:
        """The focus, led by the best model that has this figure."""
        return next(filter(self.applies, (replace(focus, lead=outcome) for outcome in focus.outcomes)), None)

    def paint(self, focus: Focus, ax: "Axes | None" = None, final: bool = False) -> tuple["Axes", str]:
        """Draw on the given axes or on new ones, and return them with the caption. Nobody edits a `final` one."""
        from phenotax.report.figures import canvas

        with canvas.styled():
            panel = ax or canvas.blank()
            caption = pkgutil.resolve_name(f"phenotax.report.figures.{self.painter}")(panel, focus)
            if final:
                canvas.pin_labels(panel)
            if ax is None:
                canvas.fit(panel)
        return panel, caption


def _ranked(focus: Focus) -> bool:
    return focus.lead["auc"].value is not None


def _has_classes(focus: Focus) -> bool:
    return isinstance(focus.cohort.target, Classes)


def _is_number(focus: Focus) -> bool:
    return isinstance(focus.cohort.target, Number)


def _explained(focus: Focus) -> bool:
    return focus.lead.importance is not None and len(focus.lead.importance) > 0


def _profiled(focus: Focus) -> bool:
    # A saved model's report, which has no training samples, is about its predictions alone.
    if not len(focus.evaluation.plan.splits[0].train):
        return False
    return len(focus.cohort.table.features) >= 3 and (np.bincount(focus.groups()[0]) >= 2).sum() >= 2


def _of_shares(focus: Focus) -> bool:
    return focus.of_shares and _profiled(focus)


def _abundant(focus: Focus) -> bool:
    return _explained(focus) and focus.cohort.table.kind == "shares"


def _in_studies(focus: Focus) -> bool:
    return _profiled(focus) and bool(focus.evaluation.design.study_or_batch)


def _associated(focus: Focus) -> bool:
    return _explained(focus) and len(focus.evaluation.associations.frame) > 0


def _embedded(focus: Focus) -> bool:
    hidden = focus.lead.hidden
    return hidden is not None and len(hidden) >= FEWEST_EMBEDDED and np.ptp(hidden, axis=0).any()


def _has(check: str) -> Callable[[Focus], Any]:
    return lambda focus: getattr(focus.lead, check) and focus.metric == focus.cohort.target.headline


FIGURES = {
    "models": Entry("models", "Models side by side", "checks:models", lambda focus: focus.compares),
    "differences": Entry("models", "Paired differences", "checks:differences", lambda focus: focus.compares),
    "roc": Entry("performance", "ROC curve", "curves:roc", _ranked),
    "precision-recall": Entry("performance", "Precision and recall", "curves:precision_recall", _ranked),
    "confusion": Entry("performance", "Confusion matrix", "matrices:confusion", _has_classes),
    "calibration": Entry("performance", "Calibration", "curves:calibration", _ranked),
    "predicted": Entry("performance", "Predicted against true", "curves:predicted", _is_number),
    "errors": Entry("performance", "Errors", "curves:errors", _is_number),
    "tables": Entry("tables", "Alone and together", "checks:tables", _has("tables")),
    "importance": Entry("taxa", "The most important taxa", "taxa:importance", _explained),
    "abundance": Entry("taxa", "Their abundance", "taxa:abundance", _abundant),
    "panel": Entry("panel", "Score by number of taxa", "sizes:panel", lambda focus: focus.lead.panel_curve),
    "associations": Entry("associations", "The clearest differences", "taxa:associations", _associated),
    "learning-curve": Entry(
        "checks", "Would more samples help?", "sizes:learning", lambda focus: focus.lead.learning_curve
    ),
    "studies": Entry("checks", "Scores by study", "checks:studies", _has("studies")),
    "transfer": Entry("checks", "From one study to another", "matrices:transfer", _has("transfer")),
    "confounders": Entry("checks", "What else predicts the label", "checks:confounders", _has("confounders")),
    "covariates": Entry("checks", "What the microbiome adds", "checks:covariates", _has("covariates")),
    "permutation": Entry("checks", "Shuffled labels", "checks:permutation", _has("permutation")),
    "search": Entry("training", "Search trials", "progress:search", lambda focus: len(focus.lead.trials)),
    "loss": Entry("training", "Loss by epoch", "progress:loss", lambda focus: len(focus.lead.history)),
    "accuracy": Entry(
        "training", "Accuracy by epoch", "progress:accuracy", lambda focus: "accuracy" in focus.lead.history
    ),
    "tsne": Entry("training", "The last hidden layer", "progress:tsne", _embedded),
    "pcoa": Entry("profiles", "Principal coordinates", "ordination:by_label", _profiled),
    "pcoa-studies": Entry(
        "profiles", "Principal coordinates by study or batch", "ordination:by_study", _in_studies
    ),
    "profiles-qq": Entry("profiles", "Q-Q plot of profiles", "profiles:quantiles", _of_shares),
    "profiles-scatter": Entry("profiles", "Scatter plot of profiles", "profiles:scatter", _of_shares),
}
FIGURE_FILES = {name: f"figures/{name}.svg" for name in FIGURES}


def applicable(evaluation: Evaluation) -> dict[str, Focus]:
    """The name of each figure that applies, in the order of the page, with the focus to draw it from."""
    focus = Focus.of(evaluation)
    return {name: own for name, entry in FIGURES.items() if (own := entry.refocused(focus))}


def draw_figure(name: str, evaluation: Evaluation, ax: "Axes | None" = None) -> "Axes":
    """Draw one figure on `ax`, or on a new figure that pyplot doesn't know of."""
    figures = applicable(evaluation)
    if name not in figures:
        raise InputError(f"This result has no figure {name!r}. Choose from {', '.join(figures)}.")
    return FIGURES[name].paint(figures[name], ax)[0]
