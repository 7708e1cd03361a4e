"""Where a laboratory's scores should be centred and cut, from its labels and what is known of its class mix.

A table's logits can be low because few of its samples are cases, or because the laboratory's methods lower them all.
Their skew and spread don't tell which. Labels do, and so does a table that is otherwise like the training one.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from phenotax.data.target import Target, softmax
from phenotax.learners.calibration import fit_slopes
from phenotax.learners.threshold import weights_for_controls

# A class mix, or a number's mean, that the user didn't state weighs as much as this many labelled samples.
MIX_WORTH, MEAN_WORTH = 8, 1
# Labels decide half of the slope when they are this many, in equal classes.
HALF_SLOPE = 30
# Weak scores tell little of a mix, so it is estimated as if the table had this share more samples, mixed as assumed.
STEADYING = 0.2
MIN_SLOPE, STEPS, SETTLED = 0.1, 200, 1e-6


class Basis(Enum):
    """Where the class mix, or the mean, of the unlabelled samples comes from."""

    STATED = auto()
    ESTIMATED = auto()  # From the model's probabilities, in a table like the training one
    GUESSED = auto()


@dataclass(frozen=True, eq=False)
class Laboratory:
    """A laboratory's samples.

    Attributes:
        shares: (samples, the model's features).
        y: The labels of the samples at the positions `labelled`.
        groups: A code for each sample's subject.
        assumed: The class shares, or the mean, that the other samples are taken to have.
        basis: Where that comes from. Labels may overrule it unless it was stated.
        lost: The share of a training sample's taxa that these samples lack.
        is_shifted: Whether the model's shift detector flags the table.
    """

    abundances: np.ndarray
    target: Target
    labelled: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    assumed: np.ndarray
    basis: Basis
    lost: float
    is_shifted: bool

    @cached_property
    def unlabelled(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.abundances)), self.labelled)

    @cached_property
    def contrasts(self) -> int:
        """How many labelled samples can be paired off with a sample of another label."""
        commonest = np.unique(self.y, return_counts=True)[1].max(initial=0)
        return int(min(len(self.y), 2 * (len(self.y) - commonest)))

    @cached_property
    def worth(self) -> float:
        """How many labelled samples the assumption weighs as."""
        doubt = 0 if self.basis is Basis.STATED else 1 / (MIX_WORTH if self.target.classes else MEAN_WORTH)
        return 1 / (1 / len(self.unlabelled) + doubt) if len(self.unlabelled) else 0

    @property
    def rests_on_guess(self) -> bool:
        """Whether a guess does more than the labels to set the level of the probabilities."""
        return self.basis is Basis.GUESSED and self.worth > len(self.y)

    @property
    def prior(self) -> np.ndarray:
        """The class shares that the new probabilities assume: those that the user stated, or else equal ones.

        An estimate would be a guess that every probability hangs on. With equal shares, the likeliest class is called.
        """
        return (
            self.assumed
            if self.basis is Basis.STATED
            else np.full(self.target.outputs, 1 / self.target.outputs)
        )


def estimate_mix(likelihoods: np.ndarray, start: np.ndarray, steadying: float = 0) -> np.ndarray:
    """The class shares that best explain (samples, classes) log-likelihoods, by expectation-maximisation."""
    mix = start
    for _ in range(STEPS):
        mix = (softmax(likelihoods + np.log(mix)).mean(axis=0) + steadying * start) / (1 + steadying)
        mix = mix.clip(1e-6)
    return mix / mix.sum()


def recalibration(logits: np.ndarray, lab: Laboratory) -> tuple[float, np.ndarray]:
    """The slope and offset that suit scores to the laboratory."""
    slope = _slope(logits, lab)
    return slope, level(slope * logits, lab, lab.prior)


def _slope(logits: np.ndarray, lab: Laboratory) -> float:
    """How much to stretch scores, as far as labels that differ can tell."""
    if not lab.contrasts:
        return 1.0
    own, ones = logits[lab.labelled], np.ones(len(lab.y))
    if not lab.target.classes:
        y, prior = lab.y - lab.y.mean(), np.zeros(0)
    else:
        seen, y, counts = np.unique(lab.y, return_inverse=True, return_counts=True)
        own, prior = own[:, seen], counts / len(y)
    fitted = fit_slopes((own - own.mean(axis=0))[None], y, ones, prior, MIN_SLOPE).slope[0]
    return float((lab.contrasts * fitted + HALF_SLOPE) / (lab.contrasts + HALF_SLOPE))


def level(logits: np.ndarray, lab: Laboratory, prior: np.ndarray) -> np.ndarray:
    """What to add to scores so that they agree with the labels and with what is assumed of the rest.

    Their probabilities then hold where the classes have the shares `prior`.
    """
    labels = lab.target.matrix(lab.y).sum(axis=0) / max(len(lab.y), 1)
    evidence = [(len(lab.y), lab.labelled, labels), (lab.worth, lab.unlabelled, lab.assumed)]
    total = np.sum(
        [weight * _matching(logits[rows], mean) for weight, rows, mean in evidence if weight], axis=0
    )
    offset = total / (len(lab.y) + lab.worth)
    return offset + np.log(prior) if lab.target.classes else offset


def likely_probabilities(logits: np.ndarray, lab: Laboratory) -> np.ndarray:
    """The best guess at each sample's label, under the class shares that the table seems to have."""
    mix = lab.assumed
    if lab.target.outputs > 1 and lab.basis is not Basis.STATED and len(lab.unlabelled):
        likelihoods = logits + level(logits, lab, np.ones(len(mix)))
        mix = estimate_mix(likelihoods[lab.unlabelled], mix, STEADYING)
    return lab.target.probabilities(logits + level(logits, lab, mix))


def _matching(logits: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The offset that gives a number this mean, or makes scores the log-likelihoods of classes with these shares.

    Scores are log-likelihoods when their mean probabilities equal the shares. As a class's share nears zero that
    still fixes its offset, which is why controls alone are enough.
    """
    if len(mean) == 1:
        return mean - logits.mean(axis=0)
    mean, offset = mean.clip(1e-6), -logits.mean(axis=0)
    for _ in range(STEPS):
        offset += (step := np.log(mean / softmax(logits + offset + np.log(mean)).mean(axis=0)))
        if np.abs(step).max() < SETTLED:
            break
    return offset


def controls_needed(specificity: float) -> int:
    """A new control exceeds all of n others with a chance of 1 / (n + 1), so fewer can't set a threshold."""
    return int(np.ceil(specificity / (1 - specificity) - 1e-9))


def has_enough_controls(lab: Laboratory, specificity: float) -> bool:
    return len(set(lab.groups[lab.labelled[lab.y == 0]])) >= controls_needed(specificity)


def decision_weights(logits: np.ndarray, lab: Laboratory, specificity: float | None) -> np.ndarray:
    """Weights for these logits' probabilities, under which all errors count alike or else a specificity holds."""
    if specificity is None:
        return 1 / lab.prior
    controls = np.zeros(len(logits))
    controls[lab.labelled] = lab.y == 0
    if not has_enough_controls(lab, specificity):
        # Where the mix is a guess, any sample may be a control. Cases among them can only raise the threshold.
        likely = likely_probabilities(logits, lab)[lab.unlabelled, 0]
        controls[lab.unlabelled] = 1 if lab.basis is Basis.GUESSED else likely
        # Every sample helps to show the controls' spread, however few of them are controls.
        controls /= controls[controls > 0].mean()
    controls /= np.bincount(lab.groups)[lab.groups]
    return weights_for_controls(specificity, softmax(logits)[controls > 0, 1], controls[controls > 0])
