"""Finding samples of one source, such as replicates or a subject's time series, from profiles alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from phenotax.data.folds import merge_groups
from phenotax.data.matrices import Matrix, sum_by
from phenotax.data.table import Tables
from phenotax.design.points import TINY, root_points, unit_length

# Samples are alike when they are this close, relative to their distance from unrelated neighbours.
ALIKE = 0.8
# A group's gap is the distance between its members over that to the nearest sample outside it. Community types
# fade into each other, so their gap is near 1. Under DUPLICATE a group is always believed, and under APART it is clear.
DUPLICATE, APART = 0.6, 0.75
# With this share of the samples in clear groups, every group is believed.
WIDESPREAD = 0.25
# Larger cohorts are searched in blocks of similar samples, cut in several ways.
WHOLE, BLOCK, CUTS = 4096, 1500, 4
# With fewer samples there is no usual distance, and with fewer features strangers coincide.
MIN_SAMPLES, MIN_FEATURES = 8, 5
NEARLY_AS_MANY = 0.8


def table_to_compare(sizes: Sequence[int]) -> int:
    """Which of several tables, with this many samples each, shows who is alike: the first that isn't much smaller."""
    return next(k for k, size in enumerate(sizes) if size >= NEARLY_AS_MANY * max(sizes))


def telling_table(tables: Tables) -> str:
    """The name of the `table_to_compare`."""
    return list(tables)[table_to_compare(tables.present().sum(axis=0))]


def link_profiles(abundances: Matrix, classes: np.ndarray | None = None) -> np.ndarray:
    """Group replicates and look-alikes. Returns codes from zero, all distinct if nothing repeats.

    Args:
        shares: Relative abundances, (samples, features).
        classes: Class positions, if the label has classes. Samples must then be closer than is usual
            within their class, so that a small, distinct class is not taken for one subject.
    """
    present = np.asarray(abundances.sum(axis=1)) > 0
    if not present.all():  # Samples that lack the table stand alone, and must not make the rest look close.
        groups, rows = np.arange(-len(present), 0), np.flatnonzero(present)
        if len(rows):
            groups[rows] = link_profiles(abundances[rows], None if classes is None else classes[rows])
        return np.unique(groups, return_inverse=True)[1]
    points = root_points(abundances, 2048 if abundances.shape[0] <= 1000 else 384)
    rng = np.random.default_rng(0)
    groups, trust = _clear_groups(points, classes, rng)
    if not trust:
        return groups
    for _ in range(CUTS - 1 if len(points) > WHOLE and trust == 1 else 0):
        groups = merge_groups(groups, _clear_groups(points, classes, rng)[0])
    # Groups may repeat in turn, as the runs of one stool and the stools of one dog do.
    first = np.unique(groups, return_index=True)[1]
    centres = unit_length(sum_by(groups, points).astype(np.float32))
    return _clear_groups(centres, None if classes is None else classes[first], rng, trust)[0][groups]


def _clear_groups(
    points: np.ndarray, classes: np.ndarray | None, rng: np.random.Generator, trust: float | None = None
) -> tuple[np.ndarray, float]:
    """The groups that are clear enough, and the trust (0 to 1) in looser ones, which grows with clear repeats."""
    groups, gap = _search(points, classes, rng)
    if trust is None:
        trust = min(float((gap < APART).mean()) / WIDESPREAD, 1)
    kept = gap < DUPLICATE + trust * (1 - DUPLICATE)
    return np.unique(np.where(kept, groups, np.arange(-len(gap), 0)), return_inverse=True)[1], trust


def _search(
    points: np.ndarray, classes: np.ndarray | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`_cluster` at any size."""
    n = len(points)
    groups, gap = np.arange(n), np.ones(n)
    if n >= MIN_SAMPLES and points.shape[1] >= MIN_FEATURES:
        for rows in [np.arange(n)] if n <= WHOLE else blocks(points, np.arange(n), rng):
            first, gap[rows] = _cluster(points[rows], None if classes is None else classes[rows], rng)
            groups[rows] = rows[first]
    return np.unique(groups, return_inverse=True)[1], gap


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


def _cluster(
    points: np.ndarray, classes: np.ndarray | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's group, as its first member, and how close that group is relative to outsiders."""
    n = len(points)
    distance = points @ points.T
    distance *= -2
    distance += 2
    np.sqrt(np.maximum(distance, TINY**2, out=distance), out=distance)
    np.fill_diagonal(distance, np.inf)
    usual = _usual_distance(distance, classes, rng)
    first, gap = np.arange(n), np.ones(n)
    near = np.flatnonzero(distance.min(axis=1) < ALIKE * usual)
    if len(near) < 2:
        return first, gap
    distance = distance[near]
    relative = distance[:, near] / np.minimum(usual[near, None], usual[near])
    # Average linkage, since single links chain whole community types together.
    labels = fcluster(linkage(squareform(relative, checks=False), "average"), ALIKE, "distance")
    _, starts, labels, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    first[near] = near[starts][labels]
    inside = first[near, None] == first
    outsider = np.minimum(np.where(inside, np.inf, distance).min(axis=1), usual[near])
    inside[np.arange(len(near)), near] = False
    mates = distance.sum(axis=1, where=inside) / np.maximum(sizes[labels] - 1, 1)
    gap[near] = np.where(sizes > 1, np.bincount(labels, mates) / np.bincount(labels, outsider), 1)[labels]
    return first, gap


def _usual_distance(distance: np.ndarray, classes: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """How far each sample lies from neighbours that are like it without being its repeats."""
    n = len(distance)
    landmarks = rng.permutation(n)[:600]
    ordered = np.sort(distance[:, landmarks], axis=1)
    middle = len(landmarks) // 2
    # With few sources and many runs of each, even the nearest tenth are repeats: hence the floor.
    usual = np.maximum(ordered[:, min(max(10, len(landmarks) // 10), middle)], 0.35 * ordered[:, middle])
    if classes is not None:
        for position in np.unique(classes):
            rows = np.flatnonzero(classes == position)
            within = np.sort(distance[np.ix_(rows, rng.permutation(rows)[:100])], axis=1)
            usual[rows] = np.minimum(usual[rows], within[:, (within.shape[1] - 1) // 2])
    # A sample from a small, distant study is far from most others, which must not make its own study look close.
    return np.minimum(usual, np.median(usual))
