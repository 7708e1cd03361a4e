"""The headline score against a size: of the training set, or of a panel."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from phenotax.scoring.scores import Difference, Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Curve:
    """The score at each size, in rising order, and the one difference that sums it up."""

    sizes: tuple[int, ...]
    scores: tuple[Score, ...]
    gain: Difference | None

    def to_dict(self, unit: str) -> dict[str, Any]:
        points = [{unit: size} | score.to_dict() for size, score in zip(self.sizes, self.scores, strict=True)]
        return {"points": points, "gain": self.gain and asdict(self.gain)}

    def draw(self, ax: "Axes", x: np.ndarray, unit: str) -> pd.DataFrame:
        """Draw each size at its place in `x`, and give the numbers."""
        from phenotax.report.figures.canvas import BLUE

        ends = np.array([score.interval or (None, None) for score in self.scores], float)
        ax.fill_between(x, *ends.clip(-1).T, color=BLUE, alpha=0.15, lw=0)
        ax.plot(x, np.array([score.value for score in self.scores], float), "o-", color=BLUE)
        ax.set_xticks(x, [f"{size:,}" for size in self.sizes])
        ax.set_ylabel(self.scores[0].title)
        values = [score.value for score in self.scores]
        return pd.DataFrame({unit: self.sizes, "score": values, "low": ends[:, 0], "high": ends[:, 1]})
