"""What else predicts the label: sequencing depth or a metadata column, scored on the same splits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from phenotax.cohort import Cohort
from phenotax.covariates import FEWEST_IN_LEVEL
from phenotax.errors import Finding
from phenotax.evaluation.association import association, sum_by, targets_of
from phenotax.evaluation.candidates import DEPTH, Candidate, candidates
from phenotax.evaluation.intervals import Resampler
from phenotax.evaluation.metrics import CHANCE, HeldOut
from phenotax.evaluation.plan import Plan
from phenotax.evaluation.ranking import Estimate, average, class_aucs
from phenotax.evaluation.subjects import Design

# A rival gets this share of the way from chance to the microbiome's score, and at least this far.
RIVAL_SHARE = 0.5
LEAST_GAIN = {"auc": 0.08, "r2": 0.05}
# The chance of naming any column at all, however many there are, when none is related to the label.
FALSE_ALARMS = 0.01
PENALTY = 2.0
MOST_FINDINGS = 5


def check_confounders(
    cohort: Cohort, design: Design, plan: Plan, held_out: HeldOut, covariates: Sequence[str] = ()
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """Score each column alone, best first, and name those that rival the microbiome.

    Each entry has `name`, `score` (AUC or R²), `interval` and `rivals`. A rival also has `within`: the
    microbiome's `score` and `interval` among samples that share a level, and `levels`, a list of `level`,
    `samples`, `score` and `interval`. A score is None where no level has two classes. Columns among
    `covariates` are scored, but need no finding.
    """
    metric = "auc" if cohort.classes else "r2"
    truth, targets = cohort.y[held_out.rows], targets_of(cohort)
    resampler = Resampler(design.groups[held_out.rows], held_out.split)
    microbiome = _estimate(held_out.values, truth, held_out.split)
    columns = candidates(cohort, design)
    if microbiome is None:
        return [], []
    bar = CHANCE[metric] + max(LEAST_GAIN[metric], RIVAL_SHARE * (microbiome.value - CHANCE[metric]))
    trained = np.zeros((len(plan.splits), len(cohort.y)))
    for number, split in enumerate(plan.splits):
        trained[number, split.train] = 1
    leaning = _leaning(held_out, targets)
    checked = []
    for column in columns:
        inputs = column.inputs()
        if inputs.shape[1] < 2 or inputs.sum() < column.known.sum() / 2:
            continue  # It is constant, or mostly names single samples.
        alone = _estimate(_predict(column, inputs, targets, trained, held_out), truth, held_out.split)
        assert alone is not None  # The truth and splits are the microbiome's.
        rivals = alone.value >= bar and _is_real(column, inputs, targets, leaning, design, len(columns))
        entry = {"name": column.name, **_describe(alone, metric, resampler), "rivals": rivals}
        if rivals:
            entry["within"] = _within(column, held_out, truth, metric, resampler)
        checked.append(entry)
    checked.sort(key=lambda entry: -entry["score"])
    named = [entry for entry in checked if entry["rivals"] and entry["name"] not in covariates]
    return checked, [
        _finding(entry, cohort.label, metric, microbiome.value) for entry in named[:MOST_FINDINGS]
    ]


def _predict(
    column: Candidate, inputs: np.ndarray, targets: np.ndarray, trained: np.ndarray, held_out: HeldOut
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
    return predicted if held_out.calls is not None else predicted[:, 0]


def _estimate(values: np.ndarray, truth: np.ndarray, split: np.ndarray) -> Estimate | None:
    """The AUC of class scores or the R² of numbers; None if the truth doesn't vary."""
    if not len(truth) or not np.ptp(truth):
        return None
    if values.ndim == 2:
        return aucs[0] if (aucs := class_aucs(values, truth, split)) else None
    errors, spread = (values - truth) ** 2, (truth - truth.mean()) ** 2
    unexplained = errors.sum() / spread.sum()
    return Estimate(float(1 - unexplained), (unexplained * spread - errors) / spread.sum())


def _leaning(held_out: HeldOut, targets: np.ndarray) -> np.ndarray:
    """The part of each sample's prediction that its label doesn't explain; zero if it was never tested."""
    values = held_out.values.reshape(len(held_out.rows), -1)
    labels = np.column_stack([targets[held_out.rows], np.ones(len(values))])
    left = values - labels @ np.linalg.lstsq(labels, values)[0]
    leaning = np.zeros_like(targets)
    leaning[: held_out.rows.max() + 1] = sum_by(held_out.rows, left)
    return leaning


def _is_real(
    column: Candidate,
    inputs: np.ndarray,
    targets: np.ndarray,
    leaning: np.ndarray,
    design: Design,
    tried: int,
) -> bool:
    """Whether the column's link to the label is beyond chance, given how many columns were tried.

    A confounder also sways the microbiome's predictions among samples with the same label. That is
    independent evidence, which a column linked by luck lacks, so it is added by Fisher's method.
    """
    known = column.known
    with_label, with_model = (
        association(inputs[known], other[known], design.groups[known])[1] for other in (targets, leaning)
    )
    combined = chdtrc(4, -2 * np.log(max(with_label * with_model, 1e-300))) if with_label < 0.02 else 1.0
    return bool(min(with_label, combined) < FALSE_ALARMS / 2 / tried)


def _within(
    column: Candidate, held_out: HeldOut, truth: np.ndarray, metric: str, resampler: Resampler
) -> dict[str, Any]:
    levels, estimates, weights = [], [], []
    for level, members in column.parts():
        chosen = members[held_out.rows]
        if (samples := len(np.unique(held_out.rows[chosen]))) < FEWEST_IN_LEVEL:
            continue
        values, true = held_out.values[chosen], truth[chosen]
        if metric == "r2":
            values = values - values.mean() + true.mean()  # The level's own mean is the column's doing.
        if estimate := _estimate(values, true, held_out.split[chosen]):
            influence = np.zeros(len(truth))
            influence[chosen] = estimate.influence
            estimates.append(estimate := Estimate(estimate.value, influence))
            # A level counts by how much its labels vary.
            weights.append(
                len(true)
                * (true.var() if metric == "r2" else 1 - ((np.bincount(true) / len(true)) ** 2).sum())
            )
        levels.append({"level": level, "samples": samples, **_describe(estimate, metric, resampler, samples)})
    overall = average(estimates, np.array(weights)) if estimates else None
    return {**_describe(overall, metric, resampler), "levels": levels}


def _describe(
    estimate: Estimate | None, metric: str, resampler: Resampler, support: int = 0
) -> dict[str, Any]:
    if estimate is None:
        return {"score": None, "interval": None}
    error = resampler.error(estimate.influence)
    return {
        "score": estimate.value,
        "interval": resampler.interval(metric, estimate.value, error, support or resampler.freedom + 1),
    }


def _finding(entry: dict[str, Any], label: str, metric: str, microbiome: float) -> Finding:
    name, within, is_depth = entry["name"], entry["within"]["score"], entry["name"] == DEPTH
    opening = (
        f"{'Sequencing depth' if is_depth else f'Column {name!r}'} alone predicts {label!r} with"
        f" {'AUC' if metric == 'auc' else 'R²'} {entry['score']:.2f}, against the microbiome's"
        f" {microbiome:.2f}"
    )
    if within is None:
        rest = "and samples that are alike in it share a label, so this cohort can't tell the two apart"
    else:
        advice = (
            "check how the classes were sequenced"
            if is_depth
            else f"pass --covariate {name} to see what the microbiome adds"
        )
        rest = f"which is {within:.2f} among samples that are alike in it; report both, and {advice}"
    return Finding("depth-confounder" if is_depth else "confounder", f"{opening}, {rest}.")
