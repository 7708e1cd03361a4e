"""Scores of held-out predictions, with their intervals."""

from dataclasses import replace

import numpy as np

from phenotax.data.folds import cross_count
from phenotax.data.matrices import sum_by
from phenotax.data.target import CHANCE
from phenotax.design.groups import cells_of
from phenotax.notices.notice import Notice
from phenotax.scoring.intervals import Resampler, mean_of
from phenotax.scoring.metrics import HeldOut, Series, measure
from phenotax.scoring.operating import operating_points, predictive_values
from phenotax.scoring.ranking import by_split, class_aucs
from phenotax.scoring.scores import Performance, Score, Scores


def assess(
    held_out: HeldOut,
    groups: np.ndarray,
    seed: int = 0,
    decision_weights: np.ndarray | None = None,
    prevalence: float | None = None,
) -> Performance:
    """Every score, given each sample's subject. AUC is the mean over splits, and the others pool them.

    With `decision_weights`, each subject is called too, from the mean of its probabilities, and two classes get their
    operating points. A `prevalence` adds the predictive values.
    """
    target, truth = held_out.target, held_out.truth
    resampler = Resampler(groups[held_out.rows], held_out.split, seed)
    series, of_classes = measure(held_out, resampler.totals)
    strata = target.strata(truth, bins=1)
    subjects = int(resampler.subjects.max()) + 1
    support = [resampler.count(strata == k) for k in range(target.outputs)]

    def bounded(series: Series, usual: int, **supports: int) -> tuple[Score, ...]:
        return tuple(
            resampler.score(metric, float(values[0]), float(values[1:].std()), supports.get(metric, usual))
            for metric, values in series.items()
        )

    supports = {"accuracy": subjects, "f1_micro": subjects}
    if target.positive is not None:  # These describe the positive class alone.
        supports |= {
            "recall": support[1],
            "f1": support[1],
            "precision": resampler.count(held_out.predictions == 1),
        }
    if not target.classes:  # A subject whose number changes tells more than once.
        supports["spearman"] = len(cells_of(resampler.subjects, np.unique(truth, return_inverse=True)[1])[0])
    overall = Scores(bounded(series, resampler.support(strata), **supports), held_out.samples, subjects)
    usual = target.matrix(truth).mean(axis=0)
    probabilities = target.from_matrix(np.tile(usual, (len(truth), 1)))
    guessing = replace(
        held_out, probabilities=probabilities, predictions=target.predict(probabilities, np.ones(1))
    )
    per_split = tuple(point_scores(held_out.take(held_out.split == n)) for n in np.unique(held_out.split))
    performance = Performance(
        overall, target.decode(guessing.predictions[:1]).item(), point_scores(guessing), per_split
    )
    if not target.classes:
        return performance
    per_class = []
    for k, name in enumerate(target.classes):
        each = bounded(of_classes[k], support[k], specificity=resampler.count(truth != k))
        per_class.append(Scores(each, held_out.take(truth == k).samples, name=name))
    # A rare class that is never called has no spread to resample, but its own interval allows for that.
    rates = mean_of("balanced_accuracy", [one["sensitivity"] for one in per_class if one.samples])
    each = tuple(rates if score.metric == rates.metric else score for score in overall.each)
    performance = replace(performance, overall=replace(overall, each=each))
    once = () if decision_weights is None else _confusion(by_subject(held_out, groups, decision_weights))
    pooled = not by_split(truth, held_out.split)
    if decision_weights is not None and target.positive is not None and all(support):
        performance = replace(
            performance,
            operating_points=operating_points(held_out, resampler),
            predictive_values=predictive_values(held_out, resampler, prevalence) if prevalence else None,
        )
    return replace(
        performance,
        per_class=tuple(per_class),
        confusion=_confusion(held_out),
        pooled=pooled,
        confusion_by_subject=once,
    )


def by_subject(
    held_out: HeldOut, groups: np.ndarray, decision_weights: np.ndarray, each_split: bool = False
) -> HeldOut:
    """One prediction for each subject and label, over all splits or in each. `rows` has one of its samples."""
    split = held_out.split * each_split
    first, cells = cells_of(groups[held_out.rows], np.unique(held_out.truth, return_inverse=True)[1])
    first, cells = cells_of(split, cells)
    sizes = np.bincount(cells)
    probabilities = (sum_by(cells, held_out.probabilities).T / sizes).T
    # A subject that was predicted only once keeps the call that it got.
    predictions = np.where(
        sizes == 1, held_out.predictions[first], held_out.target.predict(probabilities, decision_weights)
    )
    return replace(
        held_out.take(first), split=split[first], probabilities=probabilities, predictions=predictions
    )


def _confusion(held_out: HeldOut) -> tuple[tuple[int, ...], ...]:
    k = held_out.target.outputs
    return tuple(map(tuple, cross_count(held_out.truth, held_out.predictions, k, k).tolist()))


def point_scores(held_out: HeldOut) -> Scores:
    """The overall scores alone, without intervals: quick enough for each permutation."""
    series, _ = measure(held_out, lambda terms: terms.sum(axis=0, keepdims=True))
    each = (Score(metric, None if np.isnan(value) else float(value)) for metric, (value,) in series.items())
    return Scores(tuple(each), held_out.samples)


def auc_between(
    scores: np.ndarray, is_second: np.ndarray, cells: np.ndarray, subjects: np.ndarray, split: np.ndarray
) -> Score:
    """How well scores put a second set of predictions above a first. They are compared only within `cells`."""
    if not len(scores) or not (
        aucs := class_aucs(np.column_stack([-scores, scores]), is_second.astype(int), cells)
    ):
        return Score("auc")
    resampler = Resampler(subjects, split)
    return resampler.score(
        "auc", aucs[0].value, resampler.error(aucs[0].influence), resampler.support(is_second)
    )


def chance_findings(headline: Score) -> tuple[Notice, ...]:
    """Say so if the interval of the headline score reaches down to chance."""
    chance = CHANCE[headline.metric]
    is_clear = headline.interval is None or headline.interval[0] > chance
    return () if is_clear else (Notice("chance", score=headline, chance=chance),)
