"""Each subject's predictions over time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.data.times import Times
from phenotax.report.figures import canvas
from phenotax.report.figures.canvas import GREY
from phenotax.report.focus import Focus, thin
from phenotax.report.pieces import Drawn

MAX_SUBJECTS, MAX_TICKS = 150, 8


def over_time(ax: Axes, focus: Focus, times: Times, periods: np.ndarray) -> Drawn:
    """A thin line for each subject, and a thick one for each class's mean."""
    codes, names = focus.groups()
    points = _points(focus, times).assign(
        period=lambda frame: periods[frame.index], series=lambda frame: codes[frame.index]
    )
    subjects = np.unique(points["subject"])
    drawn = points[points["subject"].isin(thin(subjects, MAX_SUBJECTS))]
    courses = drawn.groupby(["subject", "time"], as_index=False)["prediction"].mean()
    lines = [own[["time", "prediction"]].to_numpy() for _, own in courses.groupby("subject")]
    # A subject whose class changes has a grey line, and its points show the classes.
    own_classes = drawn.groupby("subject")["series"].unique()
    colours = [canvas.series(own[0])["color"] if len(own) == 1 else GREY for own in own_classes]
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=0.5, alpha=0.35))
    handles, means = {}, _means(points)
    for code, name in enumerate(canvas.literal(names)):
        style, own, mean = canvas.series(code), drawn[drawn["series"] == code], means[means["series"] == code]
        ax.plot(own["time"], own["prediction"], ls="", ms=2.2, alpha=0.5, mew=0, **style)
        (handles[name],) = ax.plot(
            mean["time"], mean["prediction"], lw=2.2, mec="white", mew=0.6, ms=6, **style
        )
    canvas.legend(ax, handles)
    if 0 < len(ticks := np.unique(points["time"])) <= MAX_TICKS and times.names:
        ax.set_xticks(ticks, canvas.literal(list(map(times.name, ticks)), 10))
    ax.set(xlabel=canvas.literal([times.title], 50)[0], ylabel=_title(focus))
    shown = f"{MAX_SUBJECTS} of the subjects" if len(subjects) > MAX_SUBJECTS else "the subjects"
    caption = (
        f"Thin lines follow {shown}, each scored by a model that had not seen them. Thick lines are means over all"
        " samples, where there are five subjects or more."
    )
    # Subjects are numbered afresh, since reports get shared.
    numbers = pd.concat([drawn.astype({"subject": str}), means.assign(subject="mean")], ignore_index=True)
    numbers["series"] = np.array(names, object)[numbers["series"]]
    return Drawn(caption, numbers[["subject", "series", "time", "prediction"]])


def _points(focus: Focus, times: Times) -> pd.DataFrame:
    """Each sample's subject, time and mean prediction, indexed by its position."""
    held_out = focus.lead.held_out
    values = held_out.probabilities
    if focus.classes:
        values = values[:, 1] if len(focus.classes) == 2 else values[np.arange(len(values)), held_out.truth]
    means = pd.Series(values, dtype=float).groupby(held_out.rows).mean()
    subjects = focus.evaluation.design.subject_codes
    numbered = 1 + np.random.default_rng(0).permutation(subjects.max() + 1)[subjects]
    frame = pd.DataFrame({"subject": numbered, "time": times.values}).assign(prediction=means)
    return frame.dropna().sort_values(["subject", "time"])


def _means(points: pd.DataFrame) -> pd.DataFrame:
    cells = points.groupby(["series", "period"])
    means = cells[["time", "prediction"]].mean()
    return means[cells["subject"].nunique() >= MIN_SUBJECTS].reset_index()


def _title(focus: Focus) -> str:
    target = focus.cohort.target
    if len(target.classes) > 2:
        return "Probability of the true class"
    (name,) = canvas.literal([target.positive or target.label], 26)
    return f"Probability of {name}" if target.classes else f"Predicted {name}"
