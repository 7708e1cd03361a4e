"""Any number of decision trees as flat arrays."""

from dataclasses import dataclass

import numpy as np

# A forest can vote unanimously, and the logarithm needs a floor.
LEAST_VOTE = 1e-9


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

    def scores(self, x: np.ndarray) -> np.ndarray:
        rows = np.repeat(np.arange(len(x)), len(self.roots))
        nodes = np.tile(self.roots, len(x))
        active = np.flatnonzero(self.feature[nodes] >= 0)
        while active.size:
            at = nodes[active]
            right = x[rows[active], self.feature[at]] > self.threshold[at]
            nodes[active] = at = self.children[at, right.astype(np.intp)]
            active = active[self.feature[at] >= 0]
        total = self.value[nodes].reshape(len(x), len(self.roots), -1).sum(axis=1) + self.intercept
        return np.log(total + LEAST_VOTE) if self.votes else total
