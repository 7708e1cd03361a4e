"""Moving a model to one laboratory, from a table of its samples, some of which may have labels.

A ridge regression on the laboratory's own samples learns to repeat the model's answers, and the labels where there
are any. It finds the patterns in that laboratory's taxa which go with them, so it fills in for taxa that the
laboratory can't report. It is averaged with the model, and the sum is then calibrated anew.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phenotax.data.target import Classes, Number, Target, softmax
from phenotax.learners.calibration import fit_slopes
from phenotax.learners.companion import family_inputs
from phenotax.learners.ensemble.ridge import Problem, ridge_path
from phenotax.learners.folds import assign_folds
from phenotax.model.mix import Member, Mix, widen
from phenotax.model.transform import Transform
from phenotax.taxa.ranks import Lineage

PENALTY, FOLDS = 25, 10
# The local ridge's largest share of the score. It has half of that with so many samples, and all of it
# once so much of a training sample's taxa is lost.
LOCAL_SHARE, HALF_LOCAL, MUCH_LOST = 0.9, 30, 0.4
# A guess at the class mix, or at a number's mean, weighs as much as this many labelled samples.
GUESS_WORTH = {Classes: 8, Number: 1}
# Labels decide half of the slope when they are this many, in equal classes.
HALF_SLOPE = 30
# A model is less sure in a new laboratory than it seems. Until labels show more, the deviation of each class's
# log-odds is held to this, times the number of classes. For two classes that is an AUC of about 0.87.
MOST_SPREAD = 0.5
LEAST_SLOPE, OFFSET_STEPS = 0.1, 200


@dataclass(frozen=True, eq=False)
class Laboratory:
    """A laboratory's samples.

    Attributes:
        shares: (samples, the model's features).
        y: The labels of the samples at the positions `labelled`.
        groups: A code for each sample's subject.
        assumed: The class shares, or the mean, that the other samples are taken to have.
        is_guess: Whether `assumed` is a guess, which labels may overrule.
        lost: The share of a training sample's taxa that these samples lack.
    """

    shares: np.ndarray
    target: Target
    labelled: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    assumed: np.ndarray
    is_guess: bool
    lost: float

    @cached_property
    def unlabelled(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.shares)), self.labelled)

    @cached_property
    def contrasts(self) -> int:
        """How many labelled samples have one with another label to be set against."""
        commonest = np.unique(self.y, return_counts=True)[1].max(initial=0)
        return int(min(len(self.y), 2 * (len(self.y) - commonest)))

    @cached_property
    def prior(self) -> np.ndarray:
        """The class shares that probabilities stand on. Labels that lack a class say nothing of them."""
        if isinstance(self.target, Number) or not self.is_guess or len(set(self.y)) < self.target.outputs:
            return self.assumed
        return (np.bincount(self.y) + len(self.unlabelled) * self.assumed) / len(self.shares)


def adapt_mix(
    mix: Mix, scores: np.ndarray, lineages: tuple[Lineage, ...], lab: Laboratory, is_panel: bool = False
) -> Mix:
    """The mix for a laboratory, given its (samples, outputs) scores there. A panel gains no other taxon."""
    n, k = scores.shape
    centred, spread = _centred(scores), _spread(scores)
    wanted = min(spread, MOST_SPREAD * k) if k > 1 else spread
    scale = wanted / spread
    members, blend, offset = (
        _scaled(mix.members, scale),
        scale * centred,
        scale * (mix.offset - scores.mean(0)),
    )

    answers = lab.target.answers(blend + _offset(blend, lab)).reshape(n, k)
    answers[lab.labelled] = lab.target.matrix(lab.y)
    # A table of known controls alone has no pattern to find.
    if np.ptp(answers, axis=0).any() and not is_panel:
        local, its_scores = _local(answers, lineages, lab)
        share = _local_share(lab)
        weight = share * wanted / _spread(its_scores)
        blend = (1 - share) * blend + weight * _centred(its_scores)
        scale = wanted / _spread(blend)
        members = _scaled([*_scaled(members, 1 - share), replace(local, weight=weight)], scale)
        blend, offset = scale * blend, scale * ((1 - share) * offset - weight * its_scores.mean(axis=0))

    slope = _slope(blend, lab)
    return Mix(_scaled(members, slope), slope * offset + _offset(slope * blend, lab))


def _local_share(lab: Laboratory) -> float:
    """The local ridge blurs a model that fits already. It helps as taxa are lost, or labels are many."""
    n, k = len(lab.shares), lab.target.outputs
    need = min(1, lab.lost / MUCH_LOST + lab.contrasts / n / 2)
    # It learns from the differences between classes, so a table of mostly one class teaches it little.
    mix = (lab.target.matrix(lab.y).sum(axis=0) + len(lab.unlabelled) * lab.assumed) / n
    evenness = (1 - mix @ mix) / (1 - 1 / k) if k > 1 else 1
    return float(LOCAL_SHARE * need * evenness * n / (n + HALF_LOCAL))


def _local(answers: np.ndarray, lineages: tuple[Lineage, ...], lab: Laboratory) -> tuple[Member, np.ndarray]:
    """The local ridge and its scores. A labelled sample's are from a fit that didn't see its subject."""
    k, shown = lab.target.outputs, np.flatnonzero(lab.shares.any(axis=0))
    inputs = family_inputs(lab.shares[:, shown], tuple(lineages[j] for j in shown))
    fold = np.zeros(0, int)
    if len(lab.y):
        fold = assign_folds(lab.target, lab.y, lab.groups[lab.labelled], FOLDS, np.random.default_rng(0))
    held, fold = (lab.labelled, fold) if fold.any() else (fold[:0], fold[:0])
    weights = np.ones((len(answers), fold.max(initial=-1) + 2), np.float32)
    for number in range(weights.shape[1] - 1):
        weights[np.isin(lab.groups, lab.groups[held[fold == number]]), number] = 0
    targets = answers[:, 1:] if k == 2 else answers
    targets = ((targets - targets.mean(axis=0)) / _spread(targets)).astype(np.float32)
    repeats = len(answers) / len(set(lab.groups))
    path = ridge_path(inputs.x, Problem(targets, weights, held, fold, repeats), [PENALTY])
    member = inputs.member(path.coefficients[0], path.intercepts[0], 1)
    member = replace(member, transform=member.transform.within(Transform.plain(shown, "relative")))
    scores = member.predictor.scores(member.transform.apply(lab.shares))
    scores[held] = path.held_out[0]
    return member, widen(scores, k)


def _slope(scores: np.ndarray, lab: Laboratory) -> float:
    """How much to stretch centred scores, as far as labels that differ can tell."""
    if not lab.contrasts:
        return 1.0
    own, ones = scores[lab.labelled], np.ones(len(lab.y))
    if isinstance(lab.target, Number):
        y, prior = lab.y - lab.y.mean(), np.zeros(0)
    else:
        seen, y, counts = np.unique(lab.y, return_inverse=True, return_counts=True)
        own, prior = own[:, seen], counts / len(y)
    fitted = fit_slopes((own - own.mean(axis=0))[None], y, ones, prior, LEAST_SLOPE).slope[0]
    return float((lab.contrasts * fitted + HALF_SLOPE) / (lab.contrasts + HALF_SLOPE))


def _offset(scores: np.ndarray, lab: Laboratory) -> np.ndarray:
    """What to add to scores so that they agree, on average, with the labels and with what is assumed of the rest."""
    rest = len(lab.unlabelled)
    worth = 1 / (1 / rest + lab.is_guess / GUESS_WORTH[type(lab.target)]) if rest else 0
    labels = lab.target.matrix(lab.y).sum(axis=0) / max(len(lab.y), 1)
    evidence = [(len(lab.y), lab.labelled, labels), (worth, lab.unlabelled, lab.assumed)]
    total = np.sum(
        [weight * _matching(scores[rows], mean) for weight, rows, mean in evidence if weight], axis=0
    )
    return total / (len(lab.y) + worth) + (np.log(lab.prior) if isinstance(lab.target, Classes) else 0)


def _matching(scores: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The offset that gives a number this mean, or makes scores the log-likelihoods of classes with these shares.

    Scores are log-likelihoods when their mean probabilities equal the shares. As a class's share nears zero that
    still fixes its offset, which is why controls alone are enough.
    """
    if len(mean) == 1:
        return mean - scores.mean(axis=0)
    mean, offset = mean.clip(1e-6), -scores.mean(axis=0)
    for _ in range(OFFSET_STEPS):
        offset += np.log(mean / softmax(scores + offset + np.log(mean)).mean(axis=0))
    return offset


def _centred(scores: np.ndarray) -> np.ndarray:
    return scores - scores.mean(axis=0)


def _spread(scores: np.ndarray) -> float:
    """The deviation between samples. A change that all classes share changes no probability, so it doesn't count."""
    varied = scores - scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else scores
    return float(_centred(varied).std()) + 1e-9


def _scaled(members: Iterable[Member], factor: float) -> tuple[Member, ...]:
    return tuple(replace(member, weight=member.weight * factor) for member in members)
