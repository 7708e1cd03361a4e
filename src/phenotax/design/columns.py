"""What a metadata column is, judged by its name and by the profiles of samples that share a value."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.learners.folds import cross_count

Kind = Literal["subject", "study", "batch", "place", "method", "trait", "other"]

_ID = r"( ?(id|no|nr|num|number|code|name|identifier|accession))?"
# The first pattern that matches a whole name, in lower-case words, decides.
_KINDS: dict[Kind, str] = {
    "subject": r"(host |study )?(subject|patient|participant|individual|person|donor|volunteer|animal|mouse"
    rf"|family|household|cage|litter){_ID}|host ?id",
    "study": rf"(source |qiita )?(study|data ?set|cohort|(bio ?)?project){_ID}",
    "batch": rf"(\w+ )*(batch|plate|run|lane|flow ?cell){_ID}",
    "place": rf"((study|clinical|collection|recruitment|sequencing) )?(site|cent(re|er)|hospital|clinic|lab"
    rf"|country|city|location){_ID}",
    "method": r"(.* )?(read|sequence|depth|kit|extraction|platform|instrument|sequencer|primer|protocol"
    r"|storage|method|date)s?( .*)?",
    "trait": r"(.* )?(age|bmi|sex|gender|weight|height|day|week|month|year|time ?point|visit)s?( .*)?",
}
ANCHORS, NEAREST = 600, 128


def kind_of(name: str) -> Kind:
    """What a column's name suggests that it holds."""
    words = " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()))
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, words)), "other")


def codes_of(values: pd.Series) -> np.ndarray:
    """Number a column's values from zero. Each missing value gets a number of its own."""
    codes = pd.factorize(values)[0]
    missing = codes < 0
    codes[missing] = codes.max() + 1 + np.arange(missing.sum())
    return codes


def groups_per_class(cohort: Cohort, groups: np.ndarray) -> np.ndarray:
    """How many groups hold samples of each class. A numeric label counts as one class."""
    return (cross_count(groups, cohort.target.strata(cohort.y, bins=1)) > 0).sum(axis=0)


def can_split(cohort: Cohort, groups: np.ndarray) -> bool:
    """Whether any one group can be held out and leave every class to train on."""
    return bool(groups_per_class(cohort, groups).min() >= 2)


def commonest(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each sample, the commonest value among the samples that share its code."""
    width = values.max() + 1
    pairs, counts = np.unique(codes * width + values, return_counts=True)
    ranked = pairs[np.argsort(-counts, kind="stable")]
    present, first = np.unique(ranked // width, return_index=True)
    return (ranked % width)[first][np.searchsorted(present, codes)]


def purity(codes: np.ndarray, values: np.ndarray) -> float:
    """The share of samples that have the commonest value of their code."""
    return float((commonest(codes, values) == values).mean())


@dataclass(frozen=True)
class Neighbours:
    """The samples nearest to each of some anchor samples, nearest first."""

    anchors: np.ndarray
    nearest: np.ndarray

    @classmethod
    def among(cls, points: np.ndarray) -> "Neighbours":
        """Search points of unit length. A fixed number of anchors keeps the time linear."""
        n = len(points)
        anchors = np.random.default_rng(0).permutation(n)[:ANCHORS]
        most = min(NEAREST, n - 1)
        nearest = []
        for rows in np.array_split(anchors, 1 + n // 10_000):
            distance = -points[rows] @ points.T
            distance[np.arange(len(rows)), rows] = np.inf
            top = np.argpartition(distance, most - 1, axis=1)[:, :most]
            nearest.append(np.take_along_axis(top, np.take_along_axis(distance, top, 1).argsort(axis=1), 1))
        return cls(anchors, np.vstack(nearest))

    def cohesion(self, codes: np.ndarray, groups: np.ndarray) -> float:
        """How far samples that share a code are each other's neighbours: 0 by chance, 1 at most.

        A sample with m such mates scores the share of them among its m nearest. Samples of its own group
        are passed over, so that a subject's age gets no credit for that subject's samples being alike.
        A result that chance could give is returned as 0.
        """
        both = np.unique(codes * len(codes) + groups, return_inverse=True)[1]
        mates = (np.bincount(codes)[codes] - np.bincount(both)[both])[self.anchors]
        anchors, nearest, mates = self.anchors[mates > 0], self.nearest[mates > 0], mates[mates > 0]
        outside = groups[nearest] != groups[anchors, None]
        counted = outside & (outside.cumsum(axis=1) <= mates[:, None])
        tries = np.maximum(counted.sum(axis=1), 1)
        found = ((counted & (codes[nearest] == codes[anchors, None])).sum(axis=1) / tries).sum()
        chance = mates / (len(codes) - np.bincount(groups)[groups[anchors]])
        # Neighbours are mutual, and a group's samples share theirs, so these are fewer trials than they seem.
        overlap = 2 * len(anchors) / max(len(np.unique(groups[anchors])), 1)
        noise = np.sqrt(overlap * (chance * (1 - chance) / tries).sum())
        excess = found - chance.sum()
        return float(excess / (1 - chance).sum()) if excess > 3 * noise + overlap else 0.0
