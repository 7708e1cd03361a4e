"""Pooling the rare taxa that mark a class in many studies, as oral species do in colorectal cancer.

A sample has only one or two of them, and which ones differs between studies. A ridge regression weighs each by
its own slight evidence. Their sum is common enough to be weighed well.
"""

import numpy as np
from scipy import sparse

from phenotax.learners.ensemble.ridge import Problem
from phenotax.learners.ensemble.views import Profiles
from phenotax.model.ensemble import Member
from phenotax.model.predictors.additive import Linear
from phenotax.model.transform import Transform, flatten

# A marker is in fewer samples than this share, and follows its class within studies by this many standard errors.
RARE, MIN_Z = 0.12, 3
# The pseudocount lies this far below the usual limit of detection, so that a trace counts nearly as much as plenty.
TRACE = 0.01
# Chosen and weighed on the same samples, a pool looks better than it is, and the ridges hold some of it already.
# So it gets this many log-odds for each deviation and unit of correlation, about a third of what it would alone.
WEIGHT = 0.7


def pooled_markers(profiles: Profiles, classes: np.ndarray, problem: Problem) -> Member | None:
    """A member that adds the log of each class's pool to its log-odds. `classes` is (samples, classes), one-hot."""
    assert problem.studies is not None
    n, weights, studies = len(classes), problem.weights[:, -1:], problem.studies
    abundances = profiles.abundances[:, : profiles.features]
    rare = np.flatnonzero(np.diff(abundances.indptr) < RARE * n)
    abundances = abundances[:, rare]
    within = classes - studies @ (studies.T @ (weights * classes) / (studies.T @ weights))
    z = _correlations(abundances.power(0.25), within, weights) * np.sqrt(n / problem.repeats)
    if not len(marked := np.flatnonzero((z > MIN_Z).any(axis=0))):
        return None
    pools, floor = z[:, marked] > MIN_Z, TRACE * profiles.floor
    loads = np.log1p(abundances @ pools / floor)
    slopes = np.zeros((len(marked), classes.shape[1]), np.float32)
    own = np.arange(len(marked)), marked
    slopes[own] = WEIGHT * _correlations(sparse.csc_array(loads), within, weights)[own] / loads.std(axis=0)
    transform = Transform.summing(*flatten([rare[pool].tolist() for pool in pools.T]), "log", floor)
    return Member(transform, Linear(slopes, -loads.mean(axis=0) @ slopes))


def _correlations(x: sparse.csc_array, centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted correlation of each column of `x` with each centred column."""
    shares = weights / weights.sum()
    variances = np.maximum(x.power(2).T @ shares - (x.T @ shares) ** 2, 0)
    return x.T @ (shares * centred) / (np.sqrt(variances * (shares.T @ centred**2)) + 1e-12)
