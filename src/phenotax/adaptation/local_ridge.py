"""Moving a model to one laboratory, from a table of its samples, some of which may have labels.

A ridge regression on the laboratory's own samples learns to repeat the model's predictions, and any labels.
It finds the patterns in that laboratory's taxa which go with them, so it fills in for taxa that the
laboratory can't report. It is averaged with the model, and the sum is then calibrated anew.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from phenotax.adaptation.recalibration import Laboratory, likely_probabilities, recalibration
from phenotax.data.folds import assign_folds
from phenotax.data.privacy import blur_rare
from phenotax.learners.ensemble.ridge import Problem, ridge_path
from phenotax.learners.genus_model import family_inputs
from phenotax.model.covariates import Adjustment
from phenotax.model.ensemble import Ensemble, Member, widen
from phenotax.model.predictors.additive import Linear
from phenotax.model.transform import Transform
from phenotax.taxa.ranks import Lineage

PENALTY, FOLDS = 25, 10
# The local ridge's largest share of the score. It has half of that with so many samples, and all of it
# once so much of a training sample's taxa is lost.
LOCAL_SHARE, HALF_LOCAL, MUCH_LOST = 0.9, 30, 0.4
# A model is less sure in a new laboratory than it seems. Until labels show more, the deviation of each class's
# log-odds is held to this, times the number of classes. For two classes that is an AUC of about 0.87.
MAX_SPREAD = 0.5


def adapt_ensemble(
    ensemble: Ensemble,
    logits: np.ndarray,
    lineages: tuple[Lineage, ...],
    lab: Laboratory,
    is_panel: bool = False,
) -> tuple[Ensemble, np.ndarray]:
    """The ensemble for a laboratory, given its (samples, outputs) logits there. A panel gains no other taxon.

    Also the new logits. A labelled sample's come from a ridge that didn't see its label.
    """
    n, k = logits.shape
    centred, spread = _centred(logits), _spread(logits)
    wanted = min(spread, MAX_SPREAD * k) if k > 1 and lab.is_shifted else spread
    scale = wanted / spread
    members = _scaled(ensemble.members, scale)
    blend = scale * centred
    offset = scale * (ensemble.offset - logits.mean(0))

    # A table of known controls alone has no pattern to find.
    has_pattern = len(lab.unlabelled) or lab.contrasts
    if (share := _local_share(lab)) and has_pattern and not is_panel:
        probabilities = likely_probabilities(blend, lab).reshape(n, k)
        local, its_logits = _local(probabilities, lineages, lab)
        weight = share * wanted / _spread(its_logits)
        blend = (1 - share) * blend + weight * _centred(its_logits)
        scale = wanted / _spread(blend)
        members = _scaled([*_scaled(members, 1 - share), replace(local, weight=weight)], scale)
        blend, offset = scale * blend, scale * ((1 - share) * offset - weight * its_logits.mean(axis=0))

    slope, added = recalibration(blend, lab)
    return Ensemble(_scaled(members, slope), slope * offset + added), slope * blend + added


def adapt_adjustment(
    adjustment: Adjustment, adjusted: np.ndarray, lab: Laboratory
) -> tuple[Adjustment, np.ndarray]:
    """The covariates' part, calibrated anew on the `adjusted` scores that it gave, and its new logits.

    Each covariate keeps its weight against the microbiome, which a few labels could not estimate better.
    """
    slope, added = recalibration(adjusted, lab)
    linear = adjustment.linear
    linear = Linear(slope * linear.weights, slope * linear.intercept + added)
    return replace(adjustment, linear=linear), slope * adjusted + added


def _local_share(lab: Laboratory) -> float:
    """The local ridge blurs a model that fits already. It helps as taxa are lost, or labels are many."""
    n, k = len(lab.abundances), lab.target.outputs
    need = min(1, lab.is_shifted * lab.lost / MUCH_LOST + lab.contrasts / n / 2)
    # It learns from the differences between classes, so a table of mostly one class teaches it little.
    mix = (lab.target.matrix(lab.y).sum(axis=0) + len(lab.unlabelled) * lab.assumed) / n
    evenness = (1 - mix @ mix) / (1 - 1 / k) if k > 1 else 1
    return float(LOCAL_SHARE * need * evenness * n / (n + HALF_LOCAL))


def _local(
    probabilities: np.ndarray, lineages: tuple[Lineage, ...], lab: Laboratory
) -> tuple[Member, np.ndarray]:
    """The local ridge and its logits, given the model's probabilities.

    A labelled sample's scores are from a fit in which its subject was unlabelled. They then compare with those of
    the unlabelled samples, as they would not if the fit had left the subject out.
    """
    (n, k), shown = probabilities.shape, np.flatnonzero(lab.abundances.any(axis=0))
    inputs = family_inputs(blur_rare(lab.abundances[:, shown], lab.groups), tuple(lineages[j] for j in shown))
    none = fold = np.zeros(0, int)
    if len(lab.y):
        fold = assign_folds(lab.target, lab.y, lab.groups[lab.labelled], FOLDS, np.random.default_rng(0))
    # One set of targets for each fold, and a last with every label.
    targets = np.repeat(probabilities[:, None], fold.max(initial=-1) + 2, axis=1)
    targets[lab.labelled] = lab.target.matrix(lab.y)[:, None]
    targets[lab.labelled, fold] = probabilities[lab.labelled]
    targets = targets[:, :, 1:] if k == 2 else targets
    targets = (targets - targets[:, -1].mean(axis=0)) / _spread(targets[:, -1])
    problem = Problem(
        targets.reshape(n, -1).astype(np.float32),
        np.ones((n, 1), np.float32),
        none,
        none,
        n / len(set(lab.groups)),
    )
    path, width = ridge_path(inputs.x, problem, [PENALTY]), targets.shape[2]
    every = inputs.member(path.coefficients[0], path.intercepts[0], 1)
    fits = every.predictor.logits(every.transform.apply(lab.abundances[:, shown])).reshape(targets.shape)
    logits = fits[:, -1].copy()
    logits[lab.labelled] = fits[lab.labelled, fold]
    member = inputs.member(path.coefficients[0][:, -width:], path.intercepts[0][-width:], 1)
    member = member.within(Transform.plain(shown, "relative"))
    return member, widen(logits, k)


def _centred(logits: np.ndarray) -> np.ndarray:
    return logits - logits.mean(axis=0)


def _spread(logits: np.ndarray) -> float:
    """The deviation between samples. A change that all classes share changes no probability, so it doesn't count."""
    varied = logits - logits.mean(axis=1, keepdims=True) if logits.shape[1] > 1 else logits
    return float(_centred(varied).std()) + 1e-9


def _scaled(members: Iterable[Member], factor: float) -> tuple[Member, ...]:
    return tuple(replace(member, weight=member.weight * factor) for member in members)
