"""Invented cohorts: MetaNN's generator, and a realistic one with known signals."""

from itertools import cycle

import numpy as np
import pandas as pd

from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.options import Simulation
from phenotax.synthetic.augmentation import BLOCK, draw_negative_binomial, shape_of
from phenotax.taxa.ranks import RANKS, Lineage

# MetaNN's three kinds of feature: each one's percentage of the features, its shape, and the range of its means.
# In the authors' script the percentages differ from class to class.
BLOCKS = {
    "text": [(30, 40, 30)],
    "script": [
        (10, 20, 70), (30, 20, 50), (20, 30, 50), (40, 10, 50), (50, 20, 30), (30, 10, 60), (20, 50, 30), (40, 50, 10),
    ],
}  # fmt: skip
SHAPES = np.array([0.1, 1.0, 10.0])
MEANS = np.array([(5.0, 10.0), (1.0, 5.0), (0.0, 1.0)])
# Each rank's invented names, and how many species one of its taxa holds.
DOMAIN = "Fictibiota"
INVENTED = (("Fabulota", 240), ("Mythia", 120), ("Fabulales", 48), ("Fabulaceae", 16), ("Fabula", 4))
# The planted taxa's combined shift, in standard deviations, which gives an AUC of about 0.9.
SEPARATION = 3.2


def metann_cohort(options: Simulation) -> tuple[Table, pd.DataFrame]:
    """Counts from MetaNN's generator, and their sheet. One seed gives the same true counts at any error rates."""
    classes, features = options["classes"], options["features"]
    samples_per_class = options["samples_per_class"]
    e1, e2, e3 = options["e1"], options["e2"], options["e3"]
    if e2 + e3 > 1 + 1e-9:
        raise InputError(f"A count has one error at most, so --e2 and --e3 can't add up to {e2 + e3:g}.")
    truth, noise = np.random.default_rng(options["seed"]).spawn(2)
    by_script = options["design"] == "script"
    errors = (e1, e3, e2) if by_script else (e1, e2, e3)
    counts = np.empty((classes, samples_per_class, features), np.int32)
    for members, blocks in zip(counts, cycle(BLOCKS[options["design"]])):
        kind = truth.permutation(
            np.searchsorted(np.cumsum(blocks) / 100, (np.arange(features) + 0.5) / features)
        )
        mean = truth.uniform(*MEANS[kind].T)
        # The script's counts have a variance of about max(mean, 1), whatever their kind.
        shape = shape_of(mean, np.maximum(mean, 1)) if by_script else SHAPES[kind]
        for rows in _row_blocks(members):
            rows[:] = _misread(draw_negative_binomial(mean, shape, len(rows), truth), *errors, noise)
    samples = _numbered("sample", classes * samples_per_class)
    values, names = counts.reshape(-1, features), _numbered("otu", features)
    table = Table(values, samples, names, ((),) * features, "counts", source="the simulated table")
    labels = np.repeat(_numbered("class", classes), samples_per_class)
    return table, pd.DataFrame({"sample_id": samples, "label": labels})


def _misread(counts: np.ndarray, e1: float, e2: float, e3: float, rng: np.random.Generator) -> np.ndarray:
    """Give each count at most one of the three errors."""
    chance = rng.random(counts.shape)
    moved = counts + rng.choice([-1, 1], counts.shape) * rng.integers(1, counts + 2)
    invented = np.where(chance < e1, rng.integers(1, 6, counts.shape), 0)
    return np.select([counts == 0, chance < e2, chance < e2 + e3], [invented, 0, moved.clip(min=0)], counts)


def planted_cohort(
    samples: int = 200, features: int = 500, planted: int = 10, seed: int = 0
) -> tuple[Table, pd.DataFrame, dict[str, int]]:
    """Sparse counts of invented species in cases and controls, a few of which differ between them.

    Species range from ubiquitous to rare, vary together, and are read at uneven depths.

    Returns:
        The table; a sheet of `sample_id`, `label`, `age` and `sex`, the last two unrelated to the label;
        and each planted feature's name, with 1 if it is raised in cases or -1 if it is lowered.
    """
    rng = np.random.default_rng(seed)
    # A species is present where its latent normal passes a threshold, and more abundant the further past.
    rarity = (rng.permutation(features) + 0.5) / features
    threshold = (2.6 * rarity**0.45 - 0.8 + 0.25 * np.log(rarity)).astype(np.float32)
    level = (rng.normal(0, 1, features) - threshold).astype(np.float32)
    loadings = rng.normal(0, 0.2, (5, features)).astype(np.float32)
    chosen = rng.choice(np.argsort(rarity)[: max(planted, features // 6)], planted, replace=False)
    signs = np.resize([1, -1], planted)
    shift = np.zeros(features, np.float32)
    shift[chosen] = signs * SEPARATION / np.sqrt(max(planted, 1))
    case = rng.permutation(samples) < samples // 2

    counts = np.empty((samples, features), np.int32)
    for rows, cases in zip(_row_blocks(counts), _row_blocks(case, features), strict=True):
        latent = 0.9 * rng.standard_normal(rows.shape, np.float32)
        latent += rng.standard_normal((len(rows), len(loadings)), np.float32) @ loadings
        latent += np.outer(cases - np.float32(0.5), shift)
        present = latent > threshold
        present[:, rarity.argmin()] = True  # So that no sample is empty.
        abundance = np.exp(level + 1.2 * latent) * present
        depths = rng.lognormal(np.log(max(20_000, 20 * features)), 0.4, (len(rows), 1))
        rows[:] = 0
        rows[present] = rng.poisson((abundance * depths / abundance.sum(axis=1, keepdims=True))[present])

    lineages = tuple(_invent(i, len(str(features))) for i in range(features))
    names = tuple("|".join(f"{r[0]}__{n}" for r, n in zip(RANKS, line, strict=False)) for line in lineages)
    ids = _numbered("sample", samples)
    table = Table(counts, ids, names, lineages, "counts", source="the simulated table")
    metadata = pd.DataFrame({"sample_id": ids, "label": np.where(case, "case", "control")})
    metadata["age"], metadata["sex"] = rng.integers(20, 80, samples), rng.choice(["female", "male"], samples)
    return table, metadata, {names[i]: int(sign) for i, sign in zip(chosen, signs, strict=True)}


def _invent(species: int, digits: int) -> Lineage:
    above = [f"{name}{species // size + 1:0{digits}}" for name, size in INVENTED]
    return (DOMAIN, *above, f"{above[-1]}_ficta{species + 1:0{digits}}")


def _row_blocks(values: np.ndarray, width: int | None = None) -> list[np.ndarray]:
    """Views of a few rows each, which bound the memory that drawing takes."""
    step = max(1, BLOCK // (width or values.shape[1]))
    return [values[start : start + step] for start in range(0, len(values), step)]


def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{i + 1:0{len(str(count))}}" for i in range(count))
