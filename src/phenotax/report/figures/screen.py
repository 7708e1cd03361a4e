"""The labels of a screen, ranked."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from phenotax.data.target import CHANCE
from phenotax.report.figures.canvas import BLUE, GREY
from phenotax.report.figures.scores import LOWEST, Row, forest
from phenotax.report.pieces import Drawn
from phenotax.report.wording import number
from phenotax.scoring.scores import TITLES
from phenotax.screening.scores import Screened, from_chance

MAX_ROWS = 30


def ranking(ax: Axes, results: Sequence[Screened]) -> Drawn:
    """The best labels' scores. AUCs and R²s together go on one scale, from chance to perfect."""
    best = results[:MAX_ROWS]
    metric, *others = {one.microbiome.score.metric for one in best}
    rows = []
    for one in best:
        score = one.microbiome.score
        remark = f"{score.title} " * bool(others) + number(score.value)
        remark += f", adds {number(one.added.score.value)}" if one.added else ""
        style = (BLUE, "o") if one.microbiome.is_clear else (GREY, "s")
        rows.append(Row(one.label.target.label, from_chance(score) if others else score, *style, remark))
    title, chance = ("From chance (0) to perfect (1)", 0) if others else (TITLES[metric], CHANCE[metric])
    numbers = forest(ax, rows, title, chance, LOWEST).assign(q=[one.microbiome.q for one in best])
    caption = (
        f"The best {MAX_ROWS} of {len(results):,} labels. "
        * (len(results) > MAX_ROWS)
        + "Bars are 95% intervals, and the dashed line is chance. A blue dot is clear of chance at a false discovery"
        " rate of 5%, and a grey square is not."
        + " The axis has R² as it is, and twice the AUC's lead over 0.5."
        * bool(others)
    )
    return Drawn(caption, numbers)
