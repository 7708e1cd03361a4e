"""Results as plain JSON values: metrics.json and a model's card. Scripts rely on every key here."""

import datetime
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from phenotax.data.conditions import without_names
from phenotax.data.privacy import MIN_SUBJECTS
from phenotax.data.target import class_names
from phenotax.errors import Finding
from phenotax.report.formula import formula
from phenotax.run.comparison import relative_gain
from phenotax.run.curves import Curve
from phenotax.run.outcome import Evaluation, Outcome
from phenotax.scoring.bands import in_bands
from phenotax.scoring.confounders import Confounder
from phenotax.scoring.scores import Performance, Score, Scores


def of_outcome(evaluation: Evaluation) -> dict[str, Any]:
    """The metrics of one method, with its scores first for whoever opens the file."""
    (outcome,) = evaluation.outcomes
    plain = of_performance(outcome.performance, outcome.findings)
    for row, split in zip(plain["per_split"], evaluation.plan.splits, strict=True):
        row["name"] = split.name
    plain["confounders"] = list(map(_confounder, outcome.confounders))
    plain["columns"] = [
        {"name": role.column.name, "role": role.name, "evidence": role.evidence, "override": role.override}
        for role in evaluation.roles(outcome)
    ]
    plain["regroupings"] = [{"how": other.how, "score": other.score.value} for other in outcome.regroupings]
    method = {"model": outcome.method.model, "name": outcome.name, "settings": dict(outcome.settings)}
    return plain | _checks(evaluation, outcome) | _description(evaluation) | deepcopy(method)


def _checks(evaluation: Evaluation, outcome: Outcome) -> dict[str, Any]:
    """What a method gave beyond its scores, for the options and designs that ask for it."""
    design, plain = evaluation.design, dict[str, Any]()
    if outcome.studies:
        plain["studies_basis"] = evaluation.basis
        plain["studies"] = [
            {"study": study.name} | _scores(study) | _sizes(study) for study in outcome.studies
        ]
        plain["transfer"] = {
            t.trained_on: dict(zip(design.study_names, t.scores, strict=True)) for t in outcome.transfer
        }
    if covariates := outcome.covariates:
        scores = {name: _score(score) for name, score in covariates.by_source().items()}
        plain["covariates"] = {"columns": [*covariates.columns], "saved": covariates.saved, "scores": scores}
        plain["covariates"]["added"] = covariates.added and asdict(covariates.added)
    if outcome.tables:
        plain["tables"] = _tables(evaluation, outcome)
    if test := outcome.permutation:
        shuffled = list(test.scores)
        plain["permutation"] = {"permutations": len(shuffled), "p_value": test.p_value, "scores": shuffled}
    if outcome.subjects:
        plain["by_subject"] = _scores(outcome.subjects.scores) | {
            "subjects": outcome.subjects.scores.subjects
        }
    if outcome.learning_curve:
        plain["learning_curve"] = _curve(outcome.learning_curve, "subjects")
    if outcome.panel_curve:
        plain["panel_curve"] = _curve(outcome.panel_curve, "taxa")
    if outcome.chosen:
        plain["formula"] = formula(evaluation)
    return plain


def of_comparison(evaluation: Evaluation) -> dict[str, Any]:
    """Each method's scores and checks, and its paired differences from the first."""
    outcomes, gain = evaluation.outcomes, relative_gain(evaluation.outcomes)
    return {
        "models": [
            {"name": outcome.name}
            | _defined(outcome.performance.overall)
            | _predictive_values(outcome.performance)
            | _checks(evaluation, outcome)
            for outcome in outcomes
        ],
        "reference": outcomes[0].name,
        "differences": [
            {"model": outcome.name} | asdict(gap) for outcome in outcomes for gap in outcome.differences
        ],
        "gain": gain and asdict(gain),
        "findings": list(map(asdict, outcomes[0].findings)),
    } | _description(evaluation)


def of_performance(performance: Performance, findings: Sequence[Finding]) -> dict[str, Any]:
    """The scores of one set of predictions."""
    plain = _values(performance.overall) | {"findings": list(map(asdict, findings))}
    plain |= _scores(performance.overall) | _sizes(performance.overall)
    plain["baseline"] = {"class" if performance.per_class else "mean": performance.guess} | _values(
        performance.baseline
    )
    if performance.per_class:
        plain["auc_basis"] = "pooled" if performance.pooled else "mean over splits"
        plain["per_class"] = {
            one.name: {"samples": one.samples} | _scores(one) for one in performance.per_class
        }
        plain["confusion"] = list(map(list, performance.confusion))
    if performance.confusion_by_subject:
        plain["confusion_by_subject"] = list(map(list, performance.confusion_by_subject))
    if performance.operating_points:
        plain["operating_points"] = [
            {
                "specificity": point.specificity,
                "sensitivity": point.sensitivity.value,
                "interval": list(point.sensitivity.interval or ()),
                "threshold": point.threshold,
            }
            for point in performance.operating_points
        ]
    plain |= _predictive_values(performance)
    splits = enumerate(performance.per_split)
    return plain | {"per_split": [{"split": n, "samples": one.samples} | _values(one) for n, one in splits]}


def model_card(evaluation: Evaluation) -> dict[str, Any]:
    """What a model file says of itself. Findings give only their codes, as their text can name samples."""
    (outcome,), description = evaluation.outcomes, _description(evaluation)
    kept = (
        "samples",
        "subjects",
        "unit",
        "validation",
        "seed",
        "simulated",
        "versions",
        "wanted_specificity",
    )
    overall, per_class = outcome.performance.overall, outcome.performance.per_class
    rates = (per_class[1]["sensitivity"], per_class[1]["specificity"]) if len(per_class) == 2 else ()
    scores = _defined(replace(overall, each=overall.each + rates))
    return {
        "model": outcome.method.model,
        "settings": deepcopy(dict(outcome.settings)),
        **{name: description[name] for name in kept},
        "trained": datetime.date.today().isoformat(),
        "intervals": scores.pop("intervals"),
        "scores": scores,
        "class_sizes": [one.samples for one in per_class],
        "studies": len(evaluation.design.study_names),
        "held_out": in_bands(outcome.held_out),
        "findings": [finding.code for finding in outcome.findings],
        "set_aside": [name for table in evaluation.cohort.table.each for name in table.aside],
        "kept_features": list(evaluation.cohort.table.kept),
        "relabel": list(evaluation.options.get("relabel") or ()),
        "where": [
            without_names(condition, _categories(evaluation))
            for condition in evaluation.options.get("where") or ()
        ],
    }


def _predictive_values(performance: Performance) -> dict[str, Any]:
    if not (values := performance.predictive_values):
        return {}
    scores = Scores((values.positive, values.negative), performance.overall.samples)
    return {"predictive_values": {"prevalence": values.prevalence} | _scores(scores)}


def _categories(evaluation: Evaluation) -> list[str]:
    """The columns whose every value is that of several subjects, so that none can identify one."""
    subjects = pd.Series(evaluation.design.groups)
    return [
        str(name)
        for name, cells in evaluation.cohort.metadata.items()
        if subjects.groupby(cells.to_numpy()).nunique().min() >= MIN_SUBJECTS
    ]


def _description(evaluation: Evaluation) -> dict[str, Any]:
    target, table = evaluation.cohort.target, evaluation.cohort.table
    return {
        "notes": evaluation.notes,
        "label": target.label,
        "classes": list(class_names(target)),
        "positive": target.positive,
        "threshold": evaluation.threshold,
        "wanted_specificity": evaluation.outcomes[0].specificity,
        **{name: getattr(table, name) for name in ("source", "format", "unit", "rank")},
        "samples": len(table.samples),
        "subjects": evaluation.design.subjects,
        "subject_column": evaluation.design.subject_column,
        "left_out": [
            {"reason": step.reason, "samples": len(step.samples)} for step in evaluation.cohort.left_out
        ],
        "features": sum(len(one.features) for one in table.each),
        "validation": evaluation.plan.description,
        "seed": evaluation.seed,
        "simulated": evaluation.simulated,
        "command": evaluation.command,
        "versions": dict(evaluation.versions),
    }


def _tables(evaluation: Evaluation, outcome: Outcome) -> list[dict[str, Any]]:
    return [
        {
            "name": table.name,
            "values": table.kind,
            "samples": int(table.present().sum()),
            "features": len(table.features),
            **_score(own.score),
            "added": own.gain and asdict(own.gain),
            "weight": own.weight,
        }
        for table, own in zip(evaluation.cohort.table.each, outcome.tables, strict=True)
    ]


def _values(scores: Scores) -> dict[str, Any]:
    return {score.metric: score.value for score in scores.each}


def _scores(scores: Scores) -> dict[str, Any]:
    return _values(scores) | {"intervals": {s.metric: list(s.interval) for s in scores.each if s.interval}}


def _defined(scores: Scores) -> dict[str, Any]:
    return {name: value for name, value in _scores(scores).items() if value is not None}


def _sizes(scores: Scores) -> dict[str, Any]:
    return {"samples": scores.samples, "subjects": scores.subjects}


def _score(score: Score) -> dict[str, Any]:
    return {"score": score.value, "interval": score.interval and list(score.interval)}


def _curve(curve: Curve, unit: str) -> dict[str, Any]:
    points = [{unit: size} | _score(score) for size, score in zip(curve.sizes, curve.scores, strict=True)]
    return {"points": points, "gain": curve.gain and asdict(curve.gain)} | (
        {"full": _score(curve.full)} if curve.full else {}
    )


def _confounder(column: Confounder) -> dict[str, Any]:
    plain = {"name": column.name, **_score(column.score), "rivals": column.within is not None}
    if column.within:
        levels = [
            {"level": level.name, "samples": level.samples, **_score(*level.each)} for level in column.levels
        ]
        plain["within"] = _score(column.within) | {"levels": levels}
    return plain
