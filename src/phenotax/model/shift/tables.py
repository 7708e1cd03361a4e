"""Whether a table's samples, taken together, are like the training samples in some mix of their classes."""

from dataclasses import dataclass, replace

import numpy as np

from phenotax.data.matrices import membership

# The share of tables like the training one that may be flagged. Two views and the depth divide it between them.
FALSE_ALARMS = 0.01
EACH_TEST = FALSE_ALARMS / 3
# A shift below this share of the variance between people is let pass. The sexes or clinics of one study differ so much.
HARMLESS_SHIFT = 0.05
# A new study may lie this many times as far from the training studies as they typically do from each other.
STUDY_REACH = 2.1
# A study of fewer people than this tells nothing of how studies differ.
MIN_EFFECTIVE_SIZE = 4
# The stored means are rounded to multiples of this, or in a small class of half a deviation of one member.
GRAIN = 0.04
# Two samples may be one person's if their departures from the table's mean have this cosine.
LOOKALIKE = 0.4
# A table may be one person's if its samples differ by less than this share of what strangers do.
ONE_PERSON = 0.75


@dataclass(frozen=True, eq=False)
class Means:
    """The classes' mean profiles in one view, and how far a table's mean may stray from a mix of them.

    Attributes:
        centres: (classes, features).
        effective_size: How many independent samples each centre is worth.
        variance: A new sample's mean squared distance from its centre, in the most varied class.
        degrees_of_freedom: The degrees of freedom of that distance, fewer than the features since they vary together.
        tolerance: The shift that is let pass, as a share of the variance.
    """

    centres: np.ndarray
    effective_size: np.ndarray
    variance: float
    degrees_of_freedom: float
    tolerance: float = HARMLESS_SHIFT

    @classmethod
    def learn(
        cls, view: np.ndarray, classes: np.ndarray, subjects: np.ndarray, paired: np.ndarray
    ) -> "Means":
        """`classes` are numbered from zero, and the rows in `paired` are few enough to compare in pairs."""
        centres, effective_size, variances = _by_class(view, classes, subjects)
        residuals = view[paired] - centres[classes[paired]]
        products = (residuals @ residuals.T).astype(np.float64)
        strangers = products[subjects[paired, None] != subjects[paired]]
        degrees_of_freedom = products.diagonal().mean() ** 2 / (
            np.square(strangers).sum() / max(strangers.size, 1) + 1e-9
        )
        return cls(
            centres,
            effective_size,
            max(float(variances.max()), 1),
            float(np.clip(degrees_of_freedom, 1, view.shape[1])),
        )

    def across(
        self, view: np.ndarray, classes: np.ndarray, subjects: np.ndarray, studies: np.ndarray
    ) -> "Means":
        """The same, with room for a new study that differs from these as they do from each other."""
        shifts = []
        for study in np.unique(studies):
            held = studies == study
            if (
                min(effective_size := kish_size(subjects[held]), kish_size(subjects[~held]))
                >= MIN_EFFECTIVE_SIZE
            ):
                centres, sizes, _ = _by_class(view[~held], classes[~held], subjects[~held])
                shift, noise = replace(self, centres=centres, effective_size=sizes).shift(
                    view[held], effective_size
                )
                shifts.append(shift - noise)
        if (k := len(shifts)) < 2:
            return self
        # A few studies overstate the distance, since each was measured from fewer still, and they earn less trust.
        typical = float(np.median(shifts)) * (1 - 1 / k)
        return replace(self, tolerance=max(self.tolerance, STUDY_REACH * typical))

    def fits(self, view: np.ndarray) -> bool:
        return self.centres.shape == (len(self.effective_size), view.shape[1])

    def rounded(self) -> "Means":
        """Exact centres would give away the abundance of a taxon that only one member of a class has."""
        grain = np.maximum(GRAIN, 0.5 / self.effective_size[:, None]).astype(np.float32)
        return replace(self, centres=np.round(self.centres / grain) * grain)

    def shift(self, view: np.ndarray, effective_size: float) -> tuple[float, float]:
        """The squared distance of a table's mean from the nearest mix of classes, and what chance gives.

        Both are shares of the variance.
        """
        mean = view.mean(axis=0)
        mix = nearest_mix(self.centres, mean)
        shift = np.square(mean - mix @ self.centres).sum() / self.variance
        return float(shift), float(1 / effective_size + mix**2 @ (1 / self.effective_size))

    def is_shifted(self, view: np.ndarray, effective_size: float) -> bool:
        shift, noise = self.shift(view, effective_size)
        return shift > self.tolerance + noise and shift > noise * chi_squared(
            1 - EACH_TEST, self.degrees_of_freedom
        )


def _by_class(view: np.ndarray, classes: np.ndarray, subjects: np.ndarray) -> tuple[np.ndarray, ...]:
    codes, positions, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    adder = membership(positions, np.arange(len(view)), (len(codes), len(view))).astype(np.float32)
    centres = adder @ view / sizes[:, None].astype(np.float32)
    effective_size = np.array([kish_size(subjects[classes == code]) for code in codes])
    within = adder @ np.einsum("ij,ij->i", view, view) / sizes - np.square(centres).sum(axis=1)
    return centres, effective_size, within * effective_size / np.maximum(effective_size - 1, 1)


def halves(view: np.ndarray) -> np.ndarray:
    """Which side of the mean each sample lies on, along the direction in which they vary most."""
    centred = view - view.mean(axis=0)
    places = np.random.default_rng(0).standard_normal(len(view), np.float32)
    for _ in range(12):  # Power iteration, which settles quickly wherever there are two real groups
        places = centred @ (places @ centred)
        places /= np.abs(places).max() + np.float32(1e-9)
    return places > 0


def kish_size(subjects: np.ndarray) -> float:
    """How many independent samples would give as steady a mean, if one subject's samples are all alike (Kish 1965)."""
    sizes = np.unique(subjects, return_counts=True)[1]
    return float(sizes.sum() ** 2 / max(np.square(sizes).sum(), 1))


def nearest_mix(centres: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The shares of the classes whose mix comes nearest to a mean. Classes that would need less than none leave."""
    mix, used = np.zeros(len(centres)), np.arange(len(centres))
    while True:
        gaps = (centres[used] - mean).astype(np.float64)
        weights = np.linalg.solve(gaps @ gaps.T + 1e-6 * np.eye(len(used)), np.ones(len(used)))
        if weights.min() >= 0:
            mix[used] = weights / weights.sum()
            return mix
        used = np.delete(used, weights.argmin())


def chi_squared(chance: float, degrees_of_freedom: float) -> float:
    """A quantile of chi-squared over its degrees of freedom."""
    from scipy.special import chdtri  # It is slow to load, and most tables pass without it.

    return float(chdtri(degrees_of_freedom, 1 - chance) / degrees_of_freedom)


def cosines(vectors: np.ndarray) -> np.ndarray:
    """(samples, features) to the (samples, samples) cosines between them."""
    units = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-9))
    return units @ units.T


def strangeness(marks: np.ndarray, classes: np.ndarray, subjects: np.ndarray) -> float:
    """How unlike the marks of two strangers are, as one minus their mean cosine, in the class where they are least."""
    gaps, strangers = 1 - cosines(marks), subjects[:, None] != subjects
    pairs = (strangers & np.outer(classes == code, classes == code) for code in np.unique(classes))
    return min((float(gaps[own].mean()) for own in pairs if own.any()), default=1.0)


def estimate_effective_size(marks: np.ndarray, present: np.ndarray, strangeness: float) -> float:
    """How many independent samples a table is worth, since it doesn't say which are one person's.

    A few people's samples form clusters about the table's own mean, wherever a laboratory has put that. One
    person's form none, but differ far less than strangers do.
    """
    n = len(marks)
    if n < 2:
        return 1.0
    pairs = np.triu_indices(n, 1)
    clustered = np.mean(cosines(present - present.mean(axis=0))[pairs] > LOOKALIKE - 1 / n)
    sameness = 1 - (1 - cosines(marks)[pairs].mean()) / (ONE_PERSON * strangeness + 1e-9)
    return float(n / (1 + (n - 1) * np.clip(max(clustered, 2 * sameness), 0, 1)))
