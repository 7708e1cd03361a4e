"""Synthetic samples from distributions fitted to each class (MetaNN; Lo and Marculescu 2019)."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from phenotax.data.matrices import Matrix, close, dense
from phenotax.data.table import Table

# Values drawn at once, which bounds the memory that a wide table takes.
BLOCK = 2_000_000
# Samples of a class that lend their correlations. More would cost time and change little.
DONORS = 256
DEEPEST = 1e9


def fit_negative_binomial(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and shape, by the method of moments."""
    mean = counts.mean(axis=0, dtype=np.float64)
    return mean, shape_of(mean, counts.var(axis=0, dtype=np.float64, ddof=min(1, len(counts) - 1)))


def shape_of(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """m² / (v − m), which is infinite (Poisson) where the variance v is at most the mean m."""
    return np.divide(mean**2, variance - mean, out=np.full_like(mean, np.inf), where=variance > mean)


def draw_negative_binomial(
    mean: np.ndarray, shape: np.ndarray, n: int, rng: np.random.Generator
) -> np.ndarray:
    """(n, features) counts: Poisson, at rates drawn from Gamma(shape, mean / shape)."""
    rates, spread = np.tile(mean, (n, 1)), np.isfinite(shape)
    rates[:, spread] = rng.gamma(shape[spread], mean[spread] / shape[spread], (n, spread.sum()))
    return rng.poisson(rates)


def nominal_depth(abundances: Matrix, depths: np.ndarray | None) -> float:
    """The median depth or, for proportions, that at which a typical sample's rarest taxon is one read."""
    if depths is None:
        sampled = sparse.csr_array(abundances[:: 1 + abundances.shape[0] // 200])
        rows = np.split(sampled.data, sampled.indptr[1:-1])
        depths = np.array([1 / float(row[row > 0].min(initial=1)) for row in rows])
    return float(np.clip(np.median(depths), 1, DEEPEST))


def draw_like(
    abundances: Matrix, y: np.ndarray, depth: float, amount: float, rng: np.random.Generator
) -> tuple[Matrix, np.ndarray]:
    """Draw `amount` new samples for each real one, class by class.

    Returns:
        Counts of about `depth` reads a sample, sparse if `abundances` is, and for each new sample the
        position of a real one of its class.
    """
    order, like = _in_proportion(y, amount, rng)
    classes = zip(*np.unique(y[like], return_counts=True), strict=True)
    parts = [_draw_class(abundances[order[y[order] == c]], depth, n, rng) for c, n in classes]
    return (
        np.vstack(parts) if isinstance(abundances, np.ndarray) else sparse.vstack(parts, format="csr")
    ), like


def _in_proportion(y: np.ndarray, amount: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The samples shuffled within their classes, and `amount` for each of them at even steps through those."""
    order = np.lexsort((rng.random(len(y)), y))
    total = max(1, round(amount * len(y)))
    return order, order[((np.arange(total) + 0.5) * len(y) / total).astype(np.intp)]


def _draw_class(abundances: Matrix, depth: float, n: int, rng: np.random.Generator) -> Matrix:
    """Counts with each feature's fitted distribution, and the correlations of these shuffled samples."""
    is_dense = isinstance(abundances, np.ndarray)
    columns = abundances if is_dense else sparse.csc_array(abundances)
    mixing = rng.standard_normal((n, min(abundances.shape[0], DONORS)), np.float32)
    step, blocks = max(1, BLOCK // max(n, abundances.shape[0])), []
    for start in range(0, abundances.shape[1], step):
        real = dense(columns[:, start : start + step]) * np.float32(depth)
        block, found = np.zeros((n, real.shape[1]), np.float32), real.any(axis=0)
        real = real[:, found]
        counts = draw_negative_binomial(*fit_negative_binomial(real), n, rng)
        # A Gaussian copula by ranks: random blends of real samples are normal, with their covariance.
        donors = real[: mixing.shape[1]]
        ranks = (mixing @ (donors - donors.mean(axis=0))).argsort(axis=0)
        np.put_along_axis(counts, ranks, np.sort(counts, axis=0), axis=0)
        block[:, found] = counts
        blocks.append(block if is_dense else sparse.csr_array(block))
    return np.hstack(blocks) if is_dense else sparse.hstack(blocks, format="csr")


def augment_abundances(
    abundances: np.ndarray, y: np.ndarray, depths: np.ndarray | None, amount: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """New relative abundances, and for each the position of a real sample of its class."""
    # Features left out of a very wide table still take their part of each sample.
    rest = (1 - abundances.sum(axis=1, keepdims=True)).clip(min=0)
    counts, like = draw_like(np.hstack([abundances, rest]), y, nominal_depth(abundances, depths), amount, rng)
    return dense(close(counts))[:, :-1], like


def augment_scaled(
    scaled: np.ndarray, y: np.ndarray, amount: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """As `augment_shares`. Levels are no counts, so each class's come from a multivariate normal distribution."""
    order, like = _in_proportion(y, amount, rng)
    parts = []
    for c, n in zip(*np.unique(y[like], return_counts=True), strict=True):
        donors = scaled[order[y[order] == c]][:DONORS]
        mixing = rng.standard_normal((n, len(donors)), np.float32) / np.float32(np.sqrt(len(donors)))
        parts.append((donors.mean(axis=0) + mixing @ (donors - donors.mean(axis=0))).clip(0, 1))
    return np.vstack(parts), like


def augment_table(table: Table, y: np.ndarray, amount: float, seed: int) -> tuple[Table, np.ndarray]:
    """The real samples, unchanged, then `amount` synthetic ones for each, with the classes of all.

    Synthetic samples are named `synthetic-0001` and so on. They are in the table's unit, with its
    median total: exactly, or for counts on average.
    """
    abundances, totals, counted = table.relative_abundances(), table.totals(), table.unit == "counts"
    depth = nominal_depth(abundances, totals if counted else None)
    new, like = draw_like(abundances, y, depth, amount, np.random.default_rng(seed))
    new = new.astype(np.int64) if counted else close(new) * float(np.median(totals))
    prefix = "synthetic-"
    while any(sample.startswith(prefix) for sample in table.samples):
        prefix = "synthetic-" + prefix
    names = tuple(f"{prefix}{i + 1:0{max(4, len(str(len(like))))}}" for i in range(len(like)))
    parts = [table.values, new]
    values = np.vstack(parts) if isinstance(new, np.ndarray) else sparse.vstack(parts, format="csr")
    augmented = replace(table, values=values, samples=table.samples + names, files=())
    return augmented, np.concatenate([y, y[like]])
