"""What else predicts the label: sequencing depth or a metadata column, scored on the same splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from phenotax.data.cohort import Cohort
from phenotax.data.labels import names_an_amount
from phenotax.data.matrices import sum_by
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
PENALTY = 2.0
MAX_FINDINGS = 5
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
    """Score each column alone, best first, and name those that rival the microbiome."""
    metric, targets = cohort.target.headline, cohort.target.matrix(cohort.y)
    resampler = Resampler(design.groups[held_out.rows], held_out.split)
    if (microbiome := _estimate(held_out)) is None:
        return (), ()
    # An age can be the only mark of repeated people. Only its heading tells it from IDs that were given class by class.
    checkable = (
        role.column
        for role in design.roles
        if role.name in ("other", "batch", "study")
        or (role.name == "subject" and names_an_amount(role.column.name))
    )
    columns = [column for column in checkable if column.known.sum() >= 2 * MIN_SUBJECTS]
    blanks = _blanks(design, covariates)
    columns += blanks
    bar = CHANCE[metric] + max(MIN_GAIN[metric], RIVAL_SHARE * (microbiome.value - CHANCE[metric]))
    trained = np.zeros((len(plan.splits), len(cohort.y)))
    for number, split in enumerate(plan.splits):
        trained[number, split.train] = 1
    residuals = _unexplained_predictions(held_out, targets)
    checked = []
    for column in columns:
        inputs = column.inputs()
        if inputs.shape[1] < 2 or inputs.sum() < column.known.sum() / 2:
            continue  # It is constant, or mostly names single samples.
        alone = _estimate(
            replace(held_out, probabilities=_predict(column, inputs, targets, trained, held_out))
        )
        assert alone is not None  # The truth and splits are the microbiome's.
        rivals = alone.value >= bar and _is_real(column, inputs, targets, residuals, design, len(columns))
        within = _within(column, held_out, resampler) if rivals else (None, ())
        checked.append(Confounder(column.name, _scored(alone, metric, resampler), *within))
    checked.sort(key=lambda entry: -(entry.score.value or 0))
    named = [entry for entry in checked if entry.within][:MAX_FINDINGS]
    fitted = {*covariates, *(column.name for column in blanks)}
    return tuple(checked), tuple(_finding(e, cohort, microbiome.value, e.name in fitted) for e in named)


def _blanks(design: Design, covariates: Sequence[str]) -> list[Column]:
    """Whether each covariate was recorded. Its fit is told that, so one that only cases have gives the label away."""
    return [
        Column(f"{column.name} (blank or not)", column.known.astype(int), ("blank", "recorded"))
        for column in (role.column for role in design.roles)
        if column.name in covariates and (~column.known).sum() >= MIN_SUBJECTS
    ]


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
    left = values - labels @ np.linalg.lstsq(labels, values)[0]
    residuals = np.zeros_like(targets)
    residuals[: held_out.rows.max() + 1] = sum_by(held_out.rows, left)
    return residuals


def _is_real(
    column: Column,
    inputs: np.ndarray,
    targets: np.ndarray,
    residuals: np.ndarray,
    design: Design,
    tried: int,
) -> bool:
    """Whether the column's link to the label is beyond chance, given how many columns were tried.

    A confounder also sways the microbiome's predictions among samples with the same label. That is
    independent evidence, which a column linked by luck lacks, so it is added by Fisher's method.
    """
    known = column.known
    with_label, with_model = (
        association(inputs[known], other[known], design.groups[known])[1] for other in (targets, residuals)
    )
    combined = chdtrc(4, -2 * np.log(max(with_label * with_model, 1e-300))) if with_label < 0.02 else 1.0
    return bool(min(with_label, combined) < FALSE_ALARMS / 2 / tried)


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


def _finding(entry: Confounder, cohort: Cohort, score: float, is_covariate: bool) -> Notice:
    within = entry.within and entry.within.value
    return Notice(
        DERIVED.get(entry.name, "confounder/covariate" if is_covariate else "confounder"),
        column=entry.name,
        label=cohort.target.label,
        score=entry.score,
        own=score,
        source="microbiome" if cohort.is_microbiome else "model",
        within=Notice("within-levels/none" if within is None else "within-levels", value=within),
    )
