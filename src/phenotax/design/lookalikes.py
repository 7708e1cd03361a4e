"""Finding samples of one source, such as replicates or a subject's time series, from profiles alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from phenotax.data.folds import merge_groups
from phenotax.data.matrices import Matrix
from phenotax.data.table import Tables
from phenotax.design.points import TINY, root_points

# Samples are alike when they are this close, relative to their distance from unrelated neighbours. The second
# figure holds where repeats are widespread.
ALIKE, LOOSE = 0.8, 0.87
# A group's gap is the distance between its members over that to the nearest sample outside it. Community types
# fade into each other, so their gap is near 1. Under DUPLICATE a group is always believed, and under APART it is clear.
DUPLICATE, APART = 0.6, 0.75
# With this share of the samples in clear groups, every group is believed.
WIDESPREAD = 0.25
# Larger cohorts are searched in blocks of similar samples, cut in several ways.
WHOLE, BLOCK, CUTS = 4096, 1500, 6
# With fewer samples there is no usual distance, and with fewer features strangers coincide.
MIN_SAMPLES, MIN_FEATURES = 8, 5
NEARLY_AS_MANY = 0.8


def table_to_compare(sizes: Sequence[int]) -> int:
    """Which of several tables, with this many samples each, shows who is alike: the first that isn't much smaller."""
    return next(k for k, size in enumerate(sizes) if size >= NEARLY_AS_MANY * max(sizes))


def telling_table(tables: Tables) -> str:
    """The name of the `table_to_compare`."""
    return list(tables)[table_to_compare(tables.present().sum(axis=0))]


def link_profiles(abundances: Matrix) -> np.ndarray:
    """Group the replicates and look-alikes among (samples, features). Codes are all distinct if nothing repeats."""
    groups, rng = np.arange(abundances.shape[0]), np.random.default_rng(0)
    # Samples that lack the table stand alone, and must not make the rest look close.
    rows = np.flatnonzero(np.asarray(abundances.sum(axis=1)) > 0)
    if len(rows) < MIN_SAMPLES or abundances.shape[1] < MIN_FEATURES:
        return groups
    points, everyone = root_points(abundances[rows], 2048 if len(rows) <= 1000 else 384), np.arange(len(rows))
    for _ in range(CUTS if len(rows) > WHOLE else 1):
        first = np.arange(len(groups))
        for block in blocks(points, everyone, rng) if len(rows) > WHOLE else [everyone]:
            first[rows[block]] = rows[block][_cluster(points[block], rng)]
        groups = merge_groups(groups, first)
        if groups.max() > (1 - WIDESPREAD / 2) * len(groups):  # So few repeats are not worth another cut.
            break
    return groups


def blocks(points: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Halve the rows until they are few, along directions of wide spread, which seldom part repeats."""
    if len(rows) <= BLOCK:
        yield rows
        return
    few = points[rng.choice(rows, 64)]
    few -= few.mean(axis=0)
    direction = (few @ few[0]) @ few
    for half in np.array_split(rows[np.argsort(points[rows] @ direction, kind="stable")], 2):
        yield from blocks(points, half, rng)


def _cluster(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each sample's group, as the position of its first member."""
    distance = np.sqrt(np.maximum(2 - 2 * points @ points.T, TINY**2))
    np.fill_diagonal(distance, np.inf)
    usual = _usual_distance(distance, rng)
    first, gap = _groups_within(ALIKE, distance, usual)
    if (trust := min((gap < APART).mean() / WIDESPREAD, 1)) == 1:
        return _groups_within(LOOSE, distance, usual)[0]
    return np.where(gap < DUPLICATE + trust * (1 - DUPLICATE), first, np.arange(len(points)))


def _groups_within(limit: float, distance: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first member and the gap of each sample's group."""
    first, gap = np.arange(len(distance)), np.ones(len(distance))
    if len(near := np.flatnonzero(distance.min(axis=1) < limit * usual)) < 2:
        return first, gap
    distance = distance[near]
    relative = distance[:, near] / np.minimum(usual[near, None], usual[near])
    # Average linkage, since single links chain whole community types together.
    labels = fcluster(linkage(squareform(relative, checks=False), "average"), limit, "distance")
    _, starts, labels, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    first[near] = near[starts][labels]
    inside = first[near, None] == first
    outsider = np.minimum(np.where(inside, np.inf, distance).min(axis=1), usual[near])
    inside[np.arange(len(near)), near] = False
    mates = distance.sum(axis=1, where=inside) / np.maximum(sizes[labels] - 1, 1)
    gap[near] = np.where(sizes > 1, np.bincount(labels, mates) / np.bincount(labels, outsider), 1)[labels]
    return first, gap


def _usual_distance(distance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How far each sample lies from neighbours that are like it without being its repeats."""
    ordered = np.sort(distance[:, rng.permutation(len(distance))[:600]], axis=1)
    tenth, middle = max(10, ordered.shape[1] // 10), ordered.shape[1] // 2
    # With few sources and many runs of each, even the nearest tenth are repeats: hence the floor.
    usual = np.maximum(ordered[:, min(tenth, middle)], 0.35 * ordered[:, middle])
    # A sample from a small, distant study is far from most others, which must not make its own study look close.
    return np.minimum(usual, np.median(usual))
