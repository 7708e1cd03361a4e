"""What else predicts the label: sequencing depth or a metadata column, scored on the same splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from phenotax.data.cohort import Cohort
from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.data.target import CHANCE, Metric
from phenotax.design.association import FALSE_ALARMS, association
from phenotax.design.columns import DEPTH, GAPS, Column
from phenotax.design.plan import Plan
from phenotax.design.roles import Design
from phenotax.notices.notice import Notice
from phenotax.scoring.intervals import Resampler
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.ranking import Estimate, average, class_aucs
from phenotax.scoring.scores import Score, Scores

# A column rivals the microbiome if its gain over chance is this share of the microbiome's, and at least MIN_GAIN.
RIVAL_SHARE = 0.5
MIN_GAIN = {"auc": 0.08, "r2": 0.05}
# The microbiome's score holds within a rival's levels unless it loses this share of its gain, and at least MIN_LOSS.
LOST_SHARE, MIN_LOSS = 1 / 3, 0.05
# From this score, samples that are alike in a column seldom differ in their label, which leaves nothing to compare.
TOO_HIGH = {"auc": 0.9, "r2": 0.8}
# The share of the samples from which a level is large.
LARGE = 0.25
PENALTY = 2.0
MAX_FINDINGS = 3
DERIVED = {DEPTH: "depth-confounder", GAPS: "confounder/gaps"}


@dataclass(frozen=True)
class Confounder:
    """What a column predicts alone.

    Attributes:
        within: Only for a column that rivals the microbiome: the microbiome's score among samples that share a
            level of it. `levels` has its score in each.
    """

    name: str
    score: Score
    within: Score | None = None
    levels: tuple[Scores, ...] = ()


def check_confounders(
    cohort: Cohort, design: Design, plan: Plan, held_out: HeldOut, covariates: Sequence[str] = ()
) -> tuple[tuple[Confounder, ...], tuple[Notice, ...]]:
    """Score each column alone, best first, and name those that may account for the microbiome's score."""
    metric, targets = cohort.target.headline, cohort.target.matrix(cohort.y)
    resampler = Resampler(design.groups[held_out.rows], held_out.split)
    if (microbiome := _estimate(held_out)) is None:
        return (), ()
    roles = [role for role in design.roles if role.name in ("other", "batch")]
    bar = CHANCE[metric] + max(MIN_GAIN[metric], RIVAL_SHARE * (microbiome.value - CHANCE[metric]))
    trained = np.zeros((len(plan.splits), len(cohort.y)))
    for number, split in enumerate(plan.splits):
        trained[number, split.train] = 1
    checked, doubts, residuals = [], [], _unexplained_predictions(held_out, targets)
    for role in roles:
        column, known, inputs = role.column, role.column.known, role.column.inputs()
        if known.sum() < 2 * MIN_SUBJECTS or inputs.shape[1] < 2 or inputs.sum() < known.sum() / 2:
            continue  # It is nearly empty or constant, or mostly names single samples.
        alone = _estimate(
            replace(held_out, probabilities=_predict(column, inputs, targets, trained, held_out))
        )
        assert alone is not None  # The truth and splits are the microbiome's.
        entry = Confounder(column.name, _scored(alone, metric, resampler))
        if alone.value >= bar and _chance_of_link(column, targets, residuals, design) < FALSE_ALARMS / len(
            roles
        ):
            entry = Confounder(entry.name, entry.score, *_within(column, held_out, resampler))
            # A covariate was declared as a comparator, and has its own scores. A batch is no comparator.
            if column.name not in covariates or role.name == "batch":
                doubts += _doubt(entry, column, cohort, microbiome.value)
        checked.append(entry)
    checked.sort(key=lambda entry: -(entry.score.value or 0))
    doubts.sort(key=lambda doubt: -doubt["score"].value)
    return tuple(checked), tuple(doubts[:MAX_FINDINGS])


def telling_blanks(cohort: Cohort, design: Design, covariates: Sequence[str]) -> Iterator[Notice]:
    """A fit is told which values are missing, so a covariate that only cases have gives the label away."""
    for name in covariates:
        blank = cohort.metadata[[name]].isna().to_numpy(np.float64)
        explained, p = association(blank, cohort.target.matrix(cohort.y), design.groups)
        if explained >= MIN_GAIN["r2"] and p < FALSE_ALARMS:
            yield Notice("confounder/blanks", column=name, label=cohort.target.label)


def _predict(
    column: Column, inputs: np.ndarray, targets: np.ndarray, trained: np.ndarray, held_out: HeldOut
) -> np.ndarray:
    """Held-out predictions by ridge regression on the column, for all splits at once."""
    n, d = inputs.shape
    weights = trained * column.known
    means = weights @ targets / np.maximum(weights.sum(axis=1, keepdims=True), 1)
    sizes = weights @ inputs
    moments = (weights @ (inputs[:, :, None] * targets[:, None, :]).reshape(n, -1)).reshape(
        len(weights), d, -1
    )
    moments -= sizes[:, :, None] * means[:, None, :]
    if column.numbers is None:
        effects = moments / (sizes[:, :, None] + PENALTY)
    else:
        grams = (weights @ (inputs[:, :, None] * inputs[:, None, :]).reshape(n, -1)).reshape(-1, d, d)
        effects = np.linalg.solve(grams + PENALTY * np.eye(d), moments)
    predicted = np.empty((len(held_out.rows), targets.shape[1]))
    for number, chosen in pd.Series(held_out.split).groupby(held_out.split).indices.items():
        predicted[chosen] = means[number] + inputs[held_out.rows[chosen]] @ effects[number]
    return predicted.reshape(held_out.probabilities.shape)


def _estimate(held_out: HeldOut) -> Estimate | None:
    """The AUC of class scores or the R² of numbers; None if the truth doesn't vary."""
    values, truth = held_out.probabilities, held_out.truth
    if not len(truth) or not np.ptp(truth):
        return None
    if held_out.target.classes:
        return aucs[0] if (aucs := class_aucs(values, truth, held_out.split)) else None
    errors, spread = (values - truth) ** 2, (truth - truth.mean()) ** 2
    unexplained = errors.sum() / spread.sum()
    return Estimate(float(1 - unexplained), (unexplained * spread - errors) / spread.sum())


def _unexplained_predictions(held_out: HeldOut, targets: np.ndarray) -> np.ndarray:
    """The part of each sample's prediction that its label doesn't explain; zero if it was never tested."""
    values = held_out.probabilities.reshape(len(held_out.rows), -1)
    labels = np.column_stack([targets[held_out.rows], np.ones(len(values))])
    residuals = np.zeros_like(targets)
    np.add.at(residuals, held_out.rows, values - labels @ np.linalg.lstsq(labels, values)[0])
    return residuals


def _chance_of_link(column: Column, targets: np.ndarray, residuals: np.ndarray, design: Design) -> float:
    """The p-value of the column's link to the label.

    A confounder also sways the microbiome's predictions among samples with the same label. That is
    independent evidence, which a column linked by luck lacks, so it is added by Fisher's method.
    """
    inputs, groups = column.inputs()[column.known], design.groups[column.known]
    with_label, with_model = (
        association(inputs, one[column.known], groups)[1] for one in (targets, residuals)
    )
    combined = chdtrc(4, -2 * np.log(max(with_label * with_model, 1e-300))) if with_label < 0.02 else 1.0
    return 2 * float(min(with_label, combined))


def _within(column: Column, held_out: HeldOut, resampler: Resampler) -> tuple[Score, tuple[Scores, ...]]:
    target, levels, estimates, weights = held_out.target, [], [], []
    for level, members in column.parts():
        chosen = members[held_out.rows]
        if (part := held_out.take(chosen)).samples < MIN_SUBJECTS:
            continue
        if not target.classes:  # The level's own mean is the column's doing.
            part = replace(
                part, probabilities=part.probabilities - part.probabilities.mean() + part.truth.mean()
            )
        if estimate := _estimate(part):
            influence = np.zeros(len(chosen))
            influence[chosen] = estimate.influence
            estimates.append(estimate := Estimate(estimate.value, influence))
            # A level counts by how much its labels vary.
            weights.append(len(part.truth) * target.matrix(part.truth).var(axis=0).sum())
        levels.append(
            Scores((_scored(estimate, target.headline, resampler, part.samples),), part.samples, name=level)
        )
    overall = average(estimates, np.array(weights)) if estimates else None
    return _scored(overall, target.headline, resampler), tuple(levels)


def _scored(estimate: Estimate | None, metric: Metric, resampler: Resampler, support: int = 0) -> Score:
    if estimate is None:
        return Score(metric)
    return resampler.score(
        metric,
        estimate.value,
        resampler.error(estimate.influence),
        support or resampler.degrees_of_freedom + 1,
    )


def _doubt(rival: Confounder, column: Column, cohort: Cohort, own: float) -> list[Notice]:
    """A finding, unless the microbiome's `own` score holds on average over the rival's levels and in each large one."""
    metric, within = rival.score.metric, rival.within.value if rival.within else None
    holds = own - max(LOST_SHARE * (own - CHANCE[metric]), MIN_LOSS)
    large = (one for one in rival.levels if column.numbers is None and one.samples >= LARGE * len(cohort.y))
    fallen = [
        (score, one.name) for one in large if (score := one.each[0].value) is not None and score < holds
    ]
    source = "microbiome" if cohort.is_microbiome else "model"
    if within is not None and within < holds:
        alike = "the same" if column.numbers is None else "a similar"
        reason = Notice("within-levels", source=source, own=own, within=within, alike=alike)
    elif fallen:
        reason = Notice(
            "within-levels/one", source=source, own=own, within=min(fallen)[0], level=min(fallen)[1]
        )
    elif (rival.score.value or 0) >= TOO_HIGH[metric] and column.is_nuisance(cohort.target.label):
        reason = Notice("within-levels/none", source=source)
    else:
        return []
    key = DERIVED.get(rival.name, "confounder")
    return [Notice(key, column=rival.name, label=cohort.target.label, score=rival.score, reason=reason)]
