"""How the fits went: a search's trials, a network's epochs and its last hidden layer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from phenotax.report.focus import Focus
from phenotax.report.pieces import Figure, Listing, lazily
from phenotax.report.wording import amount
from phenotax.run.check import Check, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import FINAL, Task

MIN_EMBEDDED = 5


@dataclass(frozen=True, eq=False)
class Training(Check):
    """Each frame has a `split` column, and is empty where it doesn't apply.

    Attributes:
        history: For a network, `epoch`, `loss`, `accuracy` and any validation curves.
        trials: For a search, `trial`, `score`, `chosen` and each trial's settings. `final_trials` has the last fit's.
        hidden: For a network, the values in its last hidden layer of the first split's test samples, at `rows`.
    """

    OUTPUTS = ("history.tsv", "trials.tsv")
    FIGURES = ("search", "loss", "accuracy", "tsne")

    history: pd.DataFrame
    trials: pd.DataFrame
    final_trials: list[dict[str, Any]]
    hidden: np.ndarray | None
    rows: np.ndarray

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        if not (fits := tested.fits):
            return None
        splits = fits.experiment.plan.splits
        named = [(split.name, fold) for split, fold in zip(splits, fits.own, strict=True)]
        history = pd.DataFrame([{"split": name, **row} for name, fold in named for row in fold.history])
        trials = pd.DataFrame([{"split": name, **row} for name, fold in named for row in fold.trials])
        final = [{"split": FINAL, **row} for row in fits.final.trials] if fits.final else []
        return cls(history, trials, final, fits.own[0].hidden, splits[0].test)

    def frames(self, evaluation: Evaluation) -> dict[str, pd.DataFrame]:
        trials = pd.DataFrame([*self.trials.to_dict("records"), *self.final_trials])
        return {"history": self.history.copy(), "trials": trials}

    def listings(self, focus: Focus) -> Iterator[Listing]:
        if len(self.trials):
            chosen = self.trials[self.trials["chosen"]].drop(columns="chosen")
            rows = [
                [amount(value) if isinstance(value, float) else str(value) for value in row]
                for row in chosen.itertuples(index=False)
            ]
            head = [name.replace("_", " ").capitalize() for name in chosen]
            yield Listing("training", "The trial that each search chose", head, rows)

    def figures(self, focus: Focus) -> dict[str, Figure]:
        figures = {}
        if len(self.trials):
            figures["search"] = Figure(
                "training", "Search trials", lazily("progress:search", trials=self.trials)
            )
        for measure in ("loss", "accuracy"):
            if measure in self.history:
                draw = lazily(f"progress:{measure}", history=self.history)
                figures[measure] = Figure("training", f"{measure.capitalize()} by epoch", draw)
        if self.hidden is not None and len(self.hidden) >= MIN_EMBEDDED and np.ptp(self.hidden, axis=0).any():
            draw = lazily("progress:tsne", hidden=self.hidden, rows=self.rows)
            figures["tsne"] = Figure("training", "The last hidden layer", draw)
        return figures
