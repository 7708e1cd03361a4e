"""Figures of how a model was fitted: search trials, a network's epochs and its last hidden layer."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phenotax.report.figures.canvas import BLUE, GREY, RED, cloud, legend, literal, points_of, series
from phenotax.report.focus import Focus, thin
from phenotax.report.pieces import Drawn

MAX_EPOCHS, MAX_TRIALS, MAX_EMBEDDED, MAX_CLASSES = 200, 1000, 500, 30


def search(ax: Axes, focus: Focus, trials: pd.DataFrame) -> Drawn:
    """Each trial's validation score, with the winner of each search."""
    scores, numbers, chosen = (trials[name].to_numpy(float) for name in ("score", "trial", "chosen"))
    split = trials["split"].factorize()[0]
    x = numbers + 0.5 * ((split + 0.5) / (split.max() + 1) - 0.5)
    lost, won = (thin(np.flatnonzero(chosen == side), MAX_TRIALS) for side in (0, 1))
    key = {"Tried": cloud(ax, x[lost], scores[lost], color=GREY)}
    key["Chosen"] = ax.plot(x[won], scores[won], "D", color=BLUE, mec="white", ms=6.5)[0]
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.set(xlabel="Trial", ylabel=f"Validation {'balanced accuracy' if focus.classes else 'R²'}")
    legend(ax, key)
    failed = int(np.isnan(scores).sum())
    caption = (
        "Each split ran its own search, without its test samples, so these scores only chose the settings."
        " The first trial is the default setting."
        + (f" Trials that could not be fitted: {failed}." if failed else "")
    )
    return Drawn(caption, points_of(key, "trial", "score"))


def _epochs(ax: Axes, history: pd.DataFrame, measure: str, caption: str) -> Drawn:
    key, numbers = {}, []
    for column, name, colour, style in (
        (measure, "Training", BLUE, "-"),
        (f"validation_{measure}", "Validation", RED, "--"),
    ):
        if column in history and history[column].notna().any():
            spread = history.groupby("epoch")[column].agg(["min", "mean", "max"])
            spread = spread.iloc[thin(np.arange(len(spread)), MAX_EPOCHS)]
            numbers.append(spread.reset_index().assign(series=name))
            ax.fill_between(spread.index, spread["min"], spread["max"], color=colour, alpha=0.15, lw=0)
            key[name] = ax.plot(
                spread["mean"], color=colour, ls=style, marker="o" if len(spread) == 1 else ""
            )[0]
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.set(xlabel="Epoch", ylabel=measure.capitalize())
    legend(ax, key)
    splits = history["split"].nunique()
    caption += f" The line is the mean of {splits} networks, and the band their range." if splits > 1 else ""
    return Drawn(caption, pd.concat(numbers, ignore_index=True))


def loss(ax: Axes, focus: Focus, history: pd.DataFrame) -> Drawn:
    """The loss in each epoch."""
    return _epochs(ax, history, "loss", "A loss that still falls steeply at the end calls for more epochs.")


def accuracy(ax: Axes, focus: Focus, history: pd.DataFrame) -> Drawn:
    """The accuracy in each epoch."""
    return _epochs(
        ax, history, "accuracy", "Training accuracy shows learning, and not how new samples will fare."
    )


def tsne(ax: Axes, focus: Focus, hidden: np.ndarray, rows: np.ndarray) -> Drawn:
    """One network's last hidden layer for its test samples, in two dimensions."""
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    shown = thin(np.arange(len(hidden)), MAX_EMBEDDED)
    samples, values = rows[shown], hidden[shown]
    embedding = TSNE(perplexity=min(30, (len(samples) - 1) / 3), max_iter=500, init="random", random_state=0)
    with threadpool_limits(1):  # Sums over several threads differ from run to run.
        points = embedding.fit_transform(values / np.abs(values).max())
    codes, names = focus.groups()
    codes, names = codes[samples], literal(names, 22)
    key = {
        names[code]: ax.plot(*points[codes == code].T, ls="", mec="white", mew=0.4, ms=5.5, **series(code))[0]
        for code in np.unique(codes)
    }
    ax.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    legend(ax, dict(list(key.items())[:MAX_CLASSES]))
    caption = (
        f"t-SNE of {len(samples):,} samples that the first split's network never saw. Colours that keep apart show"
        " that it has learned to separate them; distances between clusters mean little."
    )
    return Drawn(caption, points_of(key, "tsne_1", "tsne_2"))
