"""How often each 95% interval covers the final model's score on a large fresh sample, and how wide it is.

    python benchmarks/coverage.py [--cohorts 200] [--model ensemble] [--seed 0]

Each design is simulated that many times, from no signal to a strong one. Exits with status 1 unless the headline
score's interval covers 92% to 99% in every design.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn import metrics

import phenotax

TAXA, FACTORS, PLANTED = 150, 6, 15
FRESH = 2000
TARGET = (0.92, 0.99)
EFFECTS = (0, 0.4, 0.6, 0.8, 1.1)


class Design(NamedTuple):
    """With no `cases` the label is a number, which `changes` between a subject's samples or not."""

    subjects: int
    cases: int = 0
    visits: int = 1
    changes: bool = False


DESIGNS = {
    "20 people": Design(20, 10),
    "100 people": Design(100, 40),
    "50 people, 3 samples each": Design(50, 25, 3),
    "5 cases in 100": Design(100, 5),
    "10 cases in 200": Design(200, 10),
    "8 people, 6 samples each": Design(8, 4, 6),
    "12 people, 4 samples each": Design(12, 6, 4),
    "a number, 30 people": Design(30),
    "a number, 120 people": Design(120),
    "a number, 11 people, 4 samples each": Design(11, visits=4),
    "age, 11 children, 12 samples each": Design(11, visits=12, changes=True),
}


@dataclass
class Population:
    """Log-normal abundances with shared factors, in which a few taxa follow the label."""

    means: np.ndarray
    loadings: np.ndarray
    effects: np.ndarray

    @classmethod
    def random(cls, rng: np.random.Generator, effect: float) -> "Population":
        effects = np.zeros(TAXA)
        effects[:PLANTED] = effect * rng.choice([-1, 1], PLANTED)
        loadings = rng.normal(0, 0.4, (FACTORS, TAXA))
        return cls(rng.normal(0, 1.5, TAXA), loadings, effects)

    def draw(self, rng: np.random.Generator, design: Design) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Counts, with samples in rows, and their metadata."""
        who = np.repeat(np.arange(design.subjects), design.visits)
        if design.cases:
            y = (rng.permutation(design.subjects) < design.cases)[who]
        else:
            y = rng.normal(0, 0.7, len(who))[np.arange(len(who)) if design.changes else who]
        own = self.means + rng.normal(size=(design.subjects, FACTORS)) @ self.loadings
        own += rng.normal(0, 1.3, own.shape)
        abundances = np.exp(own[who] + np.outer(y, self.effects) + rng.normal(0, 0.6, (len(who), TAXA)))
        counts = rng.multinomial(5000, abundances / abundances.sum(axis=1, keepdims=True))
        ids = pd.Index([f"sample{i}" for i in range(len(who))], name="sample_id")
        label = np.where(y, "case", "control") if design.cases else y
        metadata = pd.DataFrame({"label": label, "subject": who}, ids)
        return pd.DataFrame(counts, ids, [f"taxon{j}" for j in range(TAXA)]), metadata


def true_scores(calls: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    if "p_case" not in calls:
        return {
            "r2": metrics.r2_score(truth, calls.predicted),
            "spearman": spearmanr(truth, calls.predicted).statistic,
            "mae": metrics.mean_absolute_error(truth, calls.predicted),
        }
    return {
        "auc": metrics.roc_auc_score(truth == "case", calls.p_case),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, calls.predicted),
        "recall": metrics.recall_score(truth, calls.predicted, pos_label="case"),
    }


def simulate(design: Design, seed: int, model: str) -> tuple[phenotax.Result, dict[str, float]]:
    """Train on one cohort, and score its final model on new subjects."""
    rng = np.random.default_rng(seed)
    population = Population.random(rng, EFFECTS[seed % len(EFFECTS)])
    cohort = population.draw(rng, design)
    result = phenotax.train(*cohort, label="label", subject="subject", model=model, report=False, jobs=1)
    counts, metadata = population.draw(rng, Design(FRESH, FRESH // 2 if design.cases else 0))
    calls = result.model.predict(counts).set_index("sample_id").dropna(subset="predicted")
    return result, true_scores(calls, metadata.label[calls.index])


def trials(seeds: range, model: str) -> Iterator[dict[str, object]]:
    for name, design in DESIGNS.items():
        for seed in seeds:
            result, fresh = simulate(design, seed, model)
            for metric, value in fresh.items():
                low, high = result.metrics["intervals"][metric]
                yield {"metric": metric, "design": name, "covered": low <= value <= high, "width": high - low}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--model", default="ensemble")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rows = pd.DataFrame(trials(range(args.seed, args.seed + args.cohorts), args.model))
    means = rows.groupby(["metric", "design"], sort=False).mean()
    print(means.round(3).to_string())
    sys.exit(int(not means.covered[["auc", "r2"]].between(*TARGET).all()))


if __name__ == "__main__":
    main()
