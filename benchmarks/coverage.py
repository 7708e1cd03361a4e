"""How often the 95% interval for AUC covers the final model's AUC on a large fresh sample.

    python benchmarks/coverage.py [--cohorts 100] [--model ensemble]

Cohorts differ in size, balance, strength of signal and samples a subject. The subject column has a neutral
name, and no option but the label is passed. Exits with status 1 if fewer than 88% are covered.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import phenotax

TAXA, FACTORS, PLANTED = 150, 6, 15
FRESH = 4000
TARGET = 0.88


@dataclass
class Population:
    """Log-normal abundances with shared factors, in which cases differ in a few taxa."""

    means: np.ndarray
    loadings: np.ndarray
    effects: np.ndarray
    prevalence: float

    @classmethod
    def random(cls, rng: np.random.Generator, effect: float) -> "Population":
        effects = np.zeros(TAXA)
        effects[:PLANTED] = effect * rng.choice([-1, 1], PLANTED)
        loadings = rng.normal(0, 0.4, (FACTORS, TAXA))
        return cls(rng.normal(0, 1.5, TAXA), loadings, effects, rng.choice([0.3, 0.5]))

    def draw(self, rng: np.random.Generator, subjects: int, visits: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Counts, with samples in rows, and their metadata."""
        case = rng.permutation(subjects) < self.prevalence * subjects
        logs = (
            self.means + rng.normal(size=(subjects, FACTORS)) @ self.loadings + np.outer(case, self.effects)
        )
        who = np.repeat(np.arange(subjects), visits)
        shares = np.exp((logs + rng.normal(0, 1.3, logs.shape))[who] + rng.normal(0, 0.6, (len(who), TAXA)))
        counts = rng.multinomial(5000, shares / shares.sum(axis=1, keepdims=True))
        ids = pd.Index([f"sample{i}" for i in range(len(who))], name="sample_id")
        metadata = pd.DataFrame({"label": np.where(case[who], "case", "control"), "code": who}, ids)
        return pd.DataFrame(counts, ids, [f"taxon{j}" for j in range(TAXA)]), metadata


def trial(seed: int, model: str) -> dict[str, float]:
    """Train on one cohort, and score its final model on new subjects."""
    rng = np.random.default_rng(seed)
    effect, subjects, visits = (
        (0, 0.4, 0.6, 0.8, 1.1)[seed % 5],
        (50, 100, 200)[seed % 3],
        3 if seed % 4 == 0 else 1,
    )
    population = Population.random(rng, effect)
    result = phenotax.train(*population.draw(rng, subjects, visits), label="label", model=model, report=False)
    counts, metadata = population.draw(rng, FRESH, 1)
    called = result.model.predict(counts).set_index("sample_id").p_case.dropna()
    fresh = roc_auc_score(metadata.label[called.index] == "case", called)
    low, high = result.metrics["intervals"]["auc"]
    return {
        "effect": effect,
        "subjects": subjects,
        "visits": visits,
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
    args = parser.parse_args()
    trials = pd.DataFrame([trial(seed, args.model) for seed in range(args.cohorts)])
    for factor in ("effect", "subjects", "visits"):
        print(trials.groupby(factor)[["estimate", "fresh", "width", "covered"]].mean().round(3), end="\n\n")
    print(f"Covered in {trials.covered.sum()} of {len(trials)} cohorts.")
    sys.exit(int(trials.covered.mean() < TARGET))


if __name__ == "__main__":
    main()
