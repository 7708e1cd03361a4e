"""Which figures a result has, and drawing one."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from phenotax.errors import InputError
from phenotax.report.focus import Focus
from phenotax.report.pieces import Drawn, Figure, lazily
from phenotax.run.outcome import CrossValidation, Evaluation, Outcome

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Those that are no check's.
NAMES = (
    "models", "differences", "roc", "precision-recall", "confusion", "calibration", "predicted", "errors", "importance",
    "abundance", "associations", "pcoa", "pcoa-studies", "profiles-qq", "profiles-scatter",
)  # fmt: skip


def applicable(evaluation: Evaluation, on_request: bool = False) -> dict[str, tuple[Figure, Focus]]:
    """Each figure that applies, with the focus to draw it from: that of the best model which has the figure.

    A few are drawn only `on_request`.
    """
    best, found = Focus.of(evaluation), dict[str, tuple[Figure, Focus]]()
    for outcome in best.outcomes:
        focus = replace(best, lead=outcome)
        figures = _of_predictions(focus) | _of_features(focus)
        for check in outcome.checks:
            figures |= check.figures(focus)
        found |= {name: (figure, focus) for name, figure in figures.items() if name not in found}
    # A saved model's report is about its predictions alone.
    of_cohort = _of_cohort(best, on_request) if isinstance(evaluation, CrossValidation) else {}
    return found | {name: (figure, best) for name, figure in of_cohort.items()}


def _of_predictions(focus: Focus) -> dict[str, Figure]:
    figures, is_ranked = {}, focus.lead["auc"].value is not None
    if focus.compares:
        figures["models"] = Figure("models", "Models side by side", lazily("scores:models"), True)
        figures["differences"] = Figure("models", "Paired differences", lazily("scores:differences"), True)
    if is_ranked:
        figures["roc"] = Figure("performance", "ROC curve", lazily("curves:roc"), True)
        figures["precision-recall"] = Figure(
            "performance", "Precision and recall", lazily("curves:precision_recall"), True
        )
    if focus.classes:
        figures["confusion"] = Figure("performance", "Confusion matrix", lazily("matrices:confusion"))
    else:
        figures["predicted"] = Figure("performance", "Predicted against true", lazily("curves:predicted"))
        figures["errors"] = Figure("performance", "Errors", lazily("curves:errors"))
    if is_ranked:
        figures["calibration"] = Figure("performance", "Calibration", lazily("curves:calibration"))
    return figures


def _of_features(focus: Focus) -> dict[str, Figure]:
    if focus.lead.importance is None or focus.lead.importance.empty:
        return {}
    figures = {
        "importance": Figure("taxa", f"The most important {focus.words.taxa}", lazily("taxa:importance"))
    }
    if focus.cohort.table.kind.is_relative:
        figures["abundance"] = Figure("taxa", "Their abundance", lazily("taxa:abundance"))
    if len(focus.evaluation.associations.frame):
        figures["associations"] = Figure(
            "associations", "The clearest differences", lazily("taxa:associations"), True
        )
    return figures


def _of_cohort(focus: Focus, on_request: bool) -> dict[str, Figure]:
    if len(focus.cohort.table.features) < 3 or (np.bincount(focus.groups()[0]) >= 2).sum() < 2:
        return {}
    figures = {"pcoa": Figure("profiles", "Principal coordinates", lazily("ordination:by_label"), True)}
    if focus.evaluation.design.study_or_batch:
        title = "Principal coordinates by study or batch"
        figures["pcoa-studies"] = Figure("profiles", title, lazily("ordination:by_study"), True)
    if focus.cohort.is_microbiome and (on_request or any(map(_is_like_metann, focus.outcomes))):
        figures["profiles-qq"] = Figure(
            "profiles", "Q-Q plot of profiles", lazily("profiles:quantiles"), True
        )
        figures["profiles-scatter"] = Figure(
            "profiles", "Scatter plot of profiles", lazily("profiles:scatter"), True
        )
    return figures


def _is_like_metann(outcome: Outcome) -> bool:
    """Its plots of profiles are there to justify augmentation."""
    return outcome.method.model.startswith("metann") or bool(outcome.settings.get("augment"))


def paint(
    draw: Callable[["Axes"], Drawn], ax: "Axes | None" = None, final: bool = False
) -> tuple["Axes", Drawn]:
    """Draw on the given axes or on new ones, and return them too. Nobody edits a `final` one."""
    from phenotax.report.figures import canvas

    with canvas.styled():
        panel = ax or canvas.blank()
        drawn = draw(panel)
        if final:
            canvas.pin_labels(panel)
        if ax is None:
            canvas.fit(panel)
    return panel, drawn


def draw_figure(name: str, evaluation: Evaluation, ax: "Axes | None" = None) -> tuple["Axes", Drawn]:
    """Draw one figure on `ax`, or on a new figure that pyplot doesn't know of."""
    figures = applicable(evaluation, on_request=True)
    if name not in figures:
        raise InputError(f"This result has no figure {name!r}. Choose from {', '.join(figures)}.")
    figure, focus = figures[name]
    return paint(figure.of(focus), ax)
