"""Figures of the taxa that a model leans on."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from phenotax.data.matrices import dense
from phenotax.report.figures import canvas
from phenotax.report.figures.canvas import BLUE, COLOURS, FAINT, GREY, MUTED, RED, beside, legend, literal
from phenotax.report.focus import Focus, thin
from phenotax.report.pieces import Drawn
from phenotax.report.text.kinds import tested_scale
from phenotax.report.wording import listed, percent, probability
from phenotax.scoring.associations import FALSE_DISCOVERIES

TOP = 15
PERCENTILES = (5, 25, 50, 75, 95)
MAX_BARS, MAX_CLASSES = 3, 30


def _top(focus: Focus, only_first_table: bool = False) -> pd.DataFrame:
    top = focus.lead.importance
    assert top is not None
    if only_first_table and "table" in top:
        top = top[top["table"] == next(iter(focus.cohort.tables))]
    top = top.head(TOP)
    used = top["importance"] != 0
    return top[used] if used.any() else top


def importance(ax: Axes, focus: Focus) -> Drawn:
    """A bar for each taxon, coloured by its direction, with its stability."""
    top, many = _top(focus), len(focus.classes) > 2
    looks = {1: (RED, "▲"), -1: (BLUE, "▼"), 0: (GREY, "")}
    bars = [[(0, y - 0.3), (x, y - 0.3), (x, y + 0.3), (0, y + 0.3)] for y, x in enumerate(top["importance"])]
    ax.add_collection(PolyCollection(bars, facecolors=[looks[sign][0] for sign in top["sign"]], linewidths=0))
    ax.axvline(0, color=GREY, lw=0.8)
    ax.set_xlim(min(0, 1.1 * top["importance"].min()), 1.1 * max(top["importance"].max(), 0) or 1)
    ax.locator_params(axis="x", nbins=4)
    key = {}
    for sign, marker in ((1, "^"), (-1, "v"), (0, "s")):
        if (chosen := np.flatnonzero(top["sign"] == sign)).size:
            direction = top["direction"].iloc[chosen[0]]
            name = (
                "no direction" if not sign else f"{direction.split()[0]} in its class" if many else direction
            )
            ends = top["importance"].iloc[chosen].clip(lower=0) + 0.04 * np.ptp(ax.get_xlim())
            key[literal([name])[0]] = ax.plot(
                ends, chosen, marker, color=looks[sign][0], ms=4, clip_on=False
            )[0]
    for y, (share, affected) in enumerate(zip(top["stability"], top["class"], strict=True)):
        beside(ax, y, literal([affected], 16)[0] if many else percent(share))
    beside(ax, -0.85, "Class" if many else "Stability", size=7)
    canvas.rows(ax, list(map(focus.named, top.to_dict("records"))))
    legend(ax, key, lift=9)
    ax.set_xlabel("Importance")
    stability = "its stability: the share of splits in which it was among the 20 most important"
    last = "the class that it affects most" if many else stability
    caption = (
        f"How far each {focus.words.taxon} moves held-out samples toward their true"
        f" label. On the right is {last}."
    )
    return Drawn(caption, top.filter(["name", "table", "importance", "direction", "stability"]))


def associations(ax: Axes, focus: Focus) -> Drawn:
    """The effects with the smallest p-values, with their intervals and any studies' own."""
    every, many = focus.evaluation.associations.frame, len(focus.classes) > 2
    top = _once(every).head(TOP).sort_values("effect", ascending=False, ignore_index=True)
    ax.axvline(0, **canvas.DASHED)
    key, own = {}, top.filter(regex="^effect_")
    if own.shape[1]:
        key["Single studies"] = ax.plot(
            own.to_numpy().ravel(), top.index.repeat(own.shape[1]), "|", color=GREY
        )[0]
    colours = np.where(top["q"] >= FALSE_DISCOVERIES, GREY, np.where(top["effect"] > 0, RED, BLUE))
    ax.hlines(top.index, top["low"], top["high"], colours.tolist())
    subject = "its class" if many else literal(focus.classes[1:] or [focus.cohort.target.label], 16)[0]
    up, down = map(str.capitalize, focus.cohort.target.directions)
    for colour, marker, name in (
        (RED, "^", f"{up} {subject}"),
        (BLUE, "v", f"{down} {subject}"),
        (GREY, "o", "q of 0.05 or more"),
    ):
        if len(chosen := top[colours == colour]):
            key[name] = ax.plot(chosen["effect"], chosen.index, marker, color=colour)[0]
    for y, (q, name) in enumerate(zip(top["q"], top["class"], strict=True)):
        beside(ax, y, literal([name], 16)[0] if many else probability(q))
    beside(ax, -0.85, "Class" if many else "q", size=7)
    canvas.rows(ax, list(map(focus.named, top.to_dict("records"))))
    ax.locator_params(axis="x", nbins=4)
    legend(ax, key, lift=9)
    ax.set_xlabel("Effect, in standard deviations")
    caption = _about_associations(every, focus, pooled=bool(own.shape[1]))
    return Drawn(caption, top.filter(["name", "table", "class", "effect", "low", "high", "q", *own]))


def _once(rows: pd.DataFrame) -> pd.DataFrame:
    """Each feature's first row, of the one that it has for each class."""
    return rows.drop_duplicates([name for name in ("feature", "table") if name in rows])


def _about_associations(every: pd.DataFrame, focus: Focus, pooled: bool) -> str:
    found, adjusted = every[every["q"] < FALSE_DISCOVERIES], focus.evaluation.associations.adjusted_for
    sentences = [
        f"Of the {len(_once(every)):,} {focus.words.taxa} tested, {len(_once(found)):,} had a q under 0.05."
    ]
    if len(focus.classes) > 2:
        sentences += ["Each is shown for the class that it sets most clearly against the rest."]
    elif len(found):
        up = f"were higher in “{focus.classes[1]}”" if focus.classes else "rose with the label"
        sentences += [f"Of those, {(found['effect'] > 0).sum():,} {up}."]
    design = focus.evaluation.design
    sentences += [
        "The figure has those with the smallest p-values. Each effect is on"
        f" {tested_scale(focus)},"
        f"{' pooled over studies,' * pooled} with its 95% interval."
    ]
    if adjusted:
        sentences += [f"They are adjusted for {listed(adjusted)}."]
    allowed_for = [*adjusted, *[design.study_column] * pooled]
    named = (one["column"] for one in focus.lead.findings if one.code in ("confounder", "depth-confounder"))
    if rivals := [name for name in named if name not in allowed_for]:
        sentences += [f"They may partly reflect {listed(rivals)}; --covariate adjusts for a column."]
    return " ".join(sentences)


def abundance(ax: Axes, focus: Focus) -> Drawn:
    """The top taxa's relative abundance in each class, or in each third of a numeric label."""
    table, top = focus.cohort.table, _top(focus, only_first_table=True)
    shares = (
        dense(table.values[:, [table.features.index(name) for name in top["feature"]]])
        / table.totals().clip(1e-30)[:, None]
    )
    codes, names = focus.groups()
    canvas.rows(ax, list(map(focus.named, top.to_dict("records"))))
    groups = [shares[(codes == code) & table.present()] for code in range(len(names))]
    caption, numbers = (_bars if len(names) <= MAX_BARS else _dots)(ax, focus, groups, names)
    numbers.insert(0, "name", top["name"].to_numpy()[numbers.pop("row")])
    first, *others = focus.cohort.tables
    caption = (
        f"These are the most important features of the table “{first}”. {caption}" if others else caption
    )
    return Drawn(caption, numbers)


def _bars(ax: Axes, focus: Focus, groups: list[np.ndarray], names: list[str]) -> Drawn:
    """Quantiles of the samples that hold each taxon. Most taxa are absent from most, so that is told apart."""
    key, numbers, count = {}, [], groups[0].shape[1]
    ax.hlines(np.arange(count - 1) + 0.5, 0, 1, FAINT, lw=0.6, transform=ax.get_yaxis_transform())
    for code, (name, shares) in enumerate(zip(literal(names, 22), groups, strict=True)):
        found = np.flatnonzero(shares.any(axis=0))
        logs = [np.log10(shares[shares[:, taxon] > 0, taxon]) for taxon in found]
        quantiles = np.reshape([np.percentile(x, PERCENTILES) for x in logs], (-1, len(PERCENTILES)))
        low, first, median, third, high = quantiles.T
        own = pd.DataFrame({"row": range(count), "class": names[code], "found_in": (shares > 0).mean(axis=0)})
        numbers.append(own.join(pd.DataFrame(10**quantiles, found, PERCENTILES).add_prefix("percentile_")))
        y, look = found + 0.72 * ((code + 0.5) / len(groups) - 0.5), canvas.series(code)
        ax.hlines(y, low, high, COLOURS[code], lw=0.7)
        ax.hlines(y, first, third, COLOURS[code], lw=3.6, alpha=0.45)
        key[name] = ax.plot(median, y, ls="", ms=3.8, **look)[0]
        for taxon, share in enumerate(own["found_in"]):
            beside(ax, taxon, percent(share), COLOURS[code], 7.5, offset=25 * code)
    beside(ax, -0.85, "Found in", size=7)
    canvas.percent_ticks(ax.xaxis, *ax.get_xlim(), maximum=3)
    ax.set_xlabel("Relative abundance")
    legend(ax, key, lift=9)
    split = "class" if focus.classes else f"third of “{focus.cohort.target.label}”"
    caption = (
        f"For each {split}: the median, middle half and middle 90% of the samples in which the {focus.words.taxon}"
        " was found. On the right is the share of samples in which it was found, in the order of the key."
    )
    return Drawn(caption, pd.concat(numbers, ignore_index=True))


def _dots(ax: Axes, focus: Focus, groups: list[np.ndarray], names: list[str]) -> Drawn:
    kept = thin(np.arange(len(names)), MAX_CLASSES)
    means = np.array([groups[code].mean(axis=0) for code in kept])
    found = np.array([(groups[code] > 0).mean(axis=0) for code in kept])
    x, y = np.nonzero(found)
    shades = canvas.SHADES(means[x, y] / means.max(axis=0)[y])
    ax.scatter(x, y, 100 * found[x, y], shades, edgecolors=MUTED, linewidths=0.3)
    canvas.columns(ax, [names[code] for code in kept])
    canvas.reserve(ax, max(canvas.ROW * means.shape[1], 44), 13 * len(kept))
    key: dict = {
        f"Found in {percent(share)}": Line2D(
            [], [], ls="", marker="o", ms=10 * share**0.5, mfc="white", mec=MUTED, mew=0.5
        )
        for share in (0.25, 1)
    }
    legend(ax, key | {"Most abundant": Patch(color=canvas.SHADES(1.0))})
    numbers = {"row": y, "class": np.array(names)[kept[x]], "found_in": found[x, y], "mean": means[x, y]}
    caption = (
        f"A dot's area is the share of the class's samples in which the {focus.words.taxon} was found. Its shade is the"
        " mean relative abundance, against that in its richest class."
    )
    caption = caption + (f" {len(kept)} of {len(names)} classes are shown." if len(kept) < len(names) else "")
    return Drawn(caption, pd.DataFrame(numbers))
