"""Any number of decision trees as flat arrays."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

# A forest can vote unanimously, and the logarithm needs a floor.
MIN_VOTE = 1e-9
# Paths followed at once: few enough for their working arrays to stay in the processor's cache.
PATHS = 50_000


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees whose leaves are added up.

    Attributes:
        roots: Each tree's first node.
        feature: (nodes,) the input that a node tests, or -1 at a leaf.
        threshold: (nodes,) float64; a float32 input at or below it goes left.
        children: (nodes, 2) left and right, both later than their parent; unused at a leaf.
        value: (nodes, outputs), already weighted for adding.
        intercept: (outputs,).
        votes: Whether the sums are probabilities, not log-odds.
    """

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    value: np.ndarray
    intercept: np.ndarray
    votes: bool = False

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.feature >= 0)
        nodes, branches = len(self.feature), self.children[inner]
        whole = len(self.threshold) == len(self.value) == nodes and self.children.shape == (nodes, 2)
        if not (
            whole and (self.roots >= 0).all() and ((branches > inner[:, None]) & (branches < nodes)).all()
        ):
            raise ValueError("a tree's branches don't end in leaves")

    def logits(self, x: np.ndarray) -> np.ndarray:
        parts = np.array_split(x, 1 + len(x) * len(self.roots) // PATHS)
        return self._link(np.vstack([self._total(self._leaves(part)) for part in parts]))

    def contributions(self, x: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """As `explain.input_pushes`, following again only the paths that a typical value would divert."""
        (n, width), trees = x.shape, len(self.roots)
        steps: list[tuple[np.ndarray, ...]] = []
        leaves = self._leaves(x, steps)
        path, node, right = (np.concatenate(part) for part in zip(*steps, strict=True))
        diverted = (typical[self.feature[node]] > self.threshold[node]) != right
        path, swapped = np.divmod(np.unique(path[diverted] * width + self.feature[node[diverted]]), width)
        rows = path // trees
        other = self._descend(x, rows, self.roots[path % trees], (swapped, typical))
        change = np.zeros((n, width, len(self.intercept)))
        np.add.at(change, (rows, swapped), self.value[leaves.ravel()[path]] - self.value[other])
        total = self._total(leaves)[:, None]
        return self._link(total) - self._link(total - change)

    def _leaves(self, x: np.ndarray, steps: list[tuple[np.ndarray, ...]] | None = None) -> np.ndarray:
        rows = np.repeat(np.arange(len(x)), len(self.roots))
        return self._descend(x, rows, np.tile(self.roots, len(x)), steps=steps).reshape(-1, len(self.roots))

    def _descend(
        self,
        x: np.ndarray,
        rows: np.ndarray,
        nodes: np.ndarray,
        swap: tuple[np.ndarray, np.ndarray] | None = None,
        steps: list[tuple[np.ndarray, ...]] | None = None,
    ) -> np.ndarray:
        """Move each node down to its leaf for a row of `x`.

        `swap` gives an input for each path, and the values that stand in for inputs. `steps` collects the
        paths, nodes and turns of each level.
        """
        cells, branches, starts = x.ravel(), self.children.ravel(), rows * x.shape[1]
        active, at = np.arange(len(nodes)), nodes
        while True:
            feature = self.feature.take(at)
            inner = np.flatnonzero(feature >= 0)
            active, at, feature = active.take(inner), at.take(inner), feature.take(inner)
            tested = cells.take(starts.take(active) + feature)
            if swap is not None:
                tested = np.where(swap[0][active] == feature, swap[1][feature], tested)
            right = tested > self.threshold.take(at)
            if steps is not None:
                steps.append((active, at, right))
            if not active.size:
                return nodes
            nodes[active] = at = branches.take(2 * at + right)

    def _total(self, leaves: np.ndarray) -> np.ndarray:
        starts = np.arange(len(leaves) + 1) * leaves.shape[1]
        reached = (np.ones(leaves.size), leaves.ravel(), starts)
        return sparse.csr_array(reached, shape=(len(leaves), len(self.value))) @ self.value + self.intercept

    def _link(self, total: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(total, 0) + MIN_VOTE) if self.votes else total
