"""The score against the number of subjects, or of a panel's taxa."""

import numpy as np
from matplotlib.axes import Axes

from phenotax.report.figures.canvas import BLUE, DASHED, INK, RED, legend
from phenotax.report.focus import Focus
from phenotax.report.text.sizes import learning_verdict, panel_verdict
from phenotax.report.wording import number
from phenotax.run.curves import Curve
from phenotax.scoring.scores import TITLES


def _draw(ax: Axes, focus: Focus, curve: Curve, x: np.ndarray) -> np.ndarray:
    values = np.array([score.value for score in curve.scores], float)
    ends = np.array([score.interval or (None, None) for score in curve.scores], float)
    ax.fill_between(x, *ends.clip(-1).T, color=BLUE, alpha=0.15, lw=0)
    ax.plot(x, values, "o-", color=BLUE)
    ax.set_xticks(x, [f"{size:,}" for size in curve.sizes])
    ax.set_ylabel(TITLES[focus.cohort.target.headline])
    return values


def learning(ax: Axes, focus: Focus) -> str:
    """The score with a quarter to all of the training subjects."""
    curve = focus.lead.learning_curve
    assert curve
    _draw(ax, focus, curve, np.array(curve.sizes))
    ax.set_xlabel("Subjects trained on")
    return (
        f"Every point is tested on the same samples; the band is its 95% interval. {learning_verdict(curve)}"
    )


def panel(ax: Axes, focus: Focus) -> str:
    """The score of each size of panel, beside that of the model of all taxa."""
    curve = focus.lead.panel_curve
    assert curve and curve.full
    x, size = np.log(curve.sizes), focus.lead.settings["panel"]
    own = _draw(ax, focus, curve, x)[curve.sizes.index(size)]
    key = {f"This panel ({number(own)})": ax.plot(np.log(size), own, "D", color=RED, mec="white", ms=8)[0]}
    if (full := curve.full.value) is not None:
        key[f"All taxa ({number(full)})"] = ax.axhline(full, color=INK, lw=1, ls=DASHED["ls"])
    ax.set_xlabel("Taxa in the panel")
    legend(ax, key)
    return f"Each split chose its own taxa; the band is the 95% interval. {panel_verdict(curve)}"
