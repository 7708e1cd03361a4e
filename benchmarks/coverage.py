"""How often the 95% interval for AUC covers the final model's AUC on a large fresh sample.

    python benchmarks/coverage.py [--cohorts 100] [--model ensemble] [--seed 0]

Each design is simulated that many times, from no signal to a strong one. The subject column has a neutral name, and
no option but the label is passed. Exits with status 1 if any design is covered in fewer than 92%.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import phenotax

TAXA, FACTORS, PLANTED = 150, 6, 15
FRESH = 2000
TARGET = 0.92
EFFECTS = (0, 0.4, 0.6, 0.8, 1.1)
# Each design's subjects, the cases among them, and samples a subject.
DESIGNS = {
    "20 people": (20, 10, 1),
    "100 people": (100, 40, 1),
    "50 people, 3 samples each": (50, 25, 3),
    "5 cases in 100": (100, 5, 1),
    "10 cases in 200": (200, 10, 1),
    "8 people, 6 samples each": (8, 4, 6),
    "12 people, 4 samples each": (12, 6, 4),
}


@dataclass
class Population:
    """Log-normal abundances with shared factors, in which cases differ in a few taxa."""

    means: np.ndarray
    loadings: np.ndarray
    effects: np.ndarray

    @classmethod
    def random(cls, rng: np.random.Generator, effect: float) -> "Population":
        effects = np.zeros(TAXA)
        effects[:PLANTED] = effect * rng.choice([-1, 1], PLANTED)
        loadings = rng.normal(0, 0.4, (FACTORS, TAXA))
        return cls(rng.normal(0, 1.5, TAXA), loadings, effects)

    def draw(
        self, rng: np.random.Generator, subjects: int, cases: int, visits: int
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Counts, with samples in rows, and their metadata."""
        case = rng.permutation(subjects) < cases
        logs = (
            self.means + rng.normal(size=(subjects, FACTORS)) @ self.loadings + np.outer(case, self.effects)
        )
        who = np.repeat(np.arange(subjects), visits)
        abundances = np.exp(
            (logs + rng.normal(0, 1.3, logs.shape))[who] + rng.normal(0, 0.6, (len(who), TAXA))
        )
        counts = rng.multinomial(5000, abundances / abundances.sum(axis=1, keepdims=True))
        ids = pd.Index([f"sample{i}" for i in range(len(who))], name="sample_id")
        metadata = pd.DataFrame({"label": np.where(case[who], "case", "control"), "code": who}, ids)
        return pd.DataFrame(counts, ids, [f"taxon{j}" for j in range(TAXA)]), metadata


def trial(design: str, seed: int, model: str) -> dict[str, float]:
    """Train on one cohort, and score its final model on new subjects."""
    rng = np.random.default_rng(seed)
    population = Population.random(rng, EFFECTS[seed % len(EFFECTS)])
    result = phenotax.train(*population.draw(rng, *DESIGNS[design]), label="label", model=model, report=False)
    counts, metadata = population.draw(rng, FRESH, FRESH // 2, 1)
    called = result.model.predict(counts).set_index("sample_id").p_case.dropna()
    fresh = roc_auc_score(metadata.label[called.index] == "case", called)
    low, high = result.metrics["intervals"]["auc"]
    return {
        "design": design,
        "estimate": result.metrics["auc"],
        "fresh": fresh,
        "width": high - low,
        "covered": low <= fresh <= high,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cohorts", type=int, default=100)
    parser.add_argument("--model", default="ensemble")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.cohorts)
    trials = pd.DataFrame([trial(design, seed, args.model) for design in DESIGNS for seed in seeds])
    means = trials.groupby("design", sort=False).mean()
    print(means.round(3).to_string())
    sys.exit(int(means.covered.min() < TARGET))


if __name__ == "__main__":
    main()
