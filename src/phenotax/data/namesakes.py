"""Whether an ID that two studies both use is one person, or two who were given the same number."""

import numpy as np
from scipy.special import bdtrc

from phenotax.data.matrices import dense
from phenotax.data.table import Table

# Above this share of IDs recognised, the rest are taken to be the same people too. Below the second, none is.
MAXIMUM, FEW = 0.75, 0.25
FALSE_ALARMS = 0.01
COMMONEST_FEATURES = 1000


def same_people(table: Table, ids: np.ndarray, one: np.ndarray, other: np.ndarray) -> set[str]:
    """The IDs that two sets of rows share, and that their profiles bear out.

    A profile is personal enough that the one most like it, in the other study, is that of its own donor.
    """
    asked = np.isin(ids[one], ids[other])
    if not asked.any():
        return set()
    ours, theirs = table.take(one).relative_abundances(), table.take(other).relative_abundances()
    # Taxa that only one study reports say nothing of who is who.
    prevalence = np.minimum((ours > 0).mean(axis=0), (theirs > 0).mean(axis=0))
    features = np.argsort(-prevalence, kind="stable")[:COMMONEST_FEATURES]
    similarity = _points(dense(ours[:, features]))[asked] @ _points(dense(theirs[:, features])).T
    wanted = ids[one][asked]
    found = ids[other][similarity.argmax(axis=1)] == wanted
    by_chance = (wanted[:, None] == ids[other]).mean()
    if found.mean() < FEW or bdtrc(int(found.sum()) - 1, len(found), by_chance) > FALSE_ALARMS:
        return set()
    # Among strangers, a few are each other's nearest by luck, but far less alike than one person's profiles are.
    nearest = similarity.max(axis=1)
    clear = found & (nearest > np.median(nearest[found]) / 2)
    return set(wanted if found.mean() > MAXIMUM else wanted[clear])


def _points(abundances: np.ndarray) -> np.ndarray:
    """Directions from the study's own mean, which takes out most of what a laboratory adds."""
    points = np.sqrt(np.sqrt(abundances))
    points -= points.mean(axis=0)
    return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9)
