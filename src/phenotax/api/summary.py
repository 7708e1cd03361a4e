"""Results as plain JSON values: metrics.json and a model's card. Scripts rely on every key here."""

import datetime
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from typing import Any

from phenotax.model.card import Card
from phenotax.model.gap import Usual
from phenotax.notices.notice import Notice
from phenotax.run.comparison import relative_gain
from phenotax.run.outcome import Evaluation, Outcome
from phenotax.run.provenance import versions
from phenotax.scoring.bands import in_bands
from phenotax.scoring.scores import Performance, Scores


def of_outcome(evaluation: Evaluation) -> dict[str, Any]:
    """The metrics of one method, with its scores first for whoever opens the file."""
    outcome = evaluation.outcome
    plain = of_performance(outcome.performance, outcome.findings)
    for row, name in zip(plain["per_split"], evaluation.split_names, strict=True):
        row["name"] = name
    method = {"model": outcome.method.model, "name": outcome.name, "settings": dict(outcome.settings)}
    return plain | of_checks(evaluation, outcome) | _description(evaluation) | deepcopy(method)


def of_checks(evaluation: Evaluation, outcome: Outcome) -> dict[str, Any]:
    """The keys that an outcome's checks add."""
    return {name: value for check in outcome.checks for name, value in check.keys(evaluation).items()}


def of_comparison(evaluation: Evaluation) -> dict[str, Any]:
    """Each method's scores and checks, and its paired differences from the first."""
    outcomes, gain = evaluation.outcomes, relative_gain(evaluation.outcomes)
    return {
        "models": [
            {"name": outcome.name}
            | _defined(outcome.performance.overall)
            | _predictive_values(outcome.performance)
            | of_checks(evaluation, outcome)
            for outcome in outcomes
        ],
        "reference": outcomes[0].name,
        "differences": [
            {"model": outcome.name} | asdict(gap) for outcome in outcomes for gap in outcome.differences
        ],
        "gain": gain and asdict(gain),
        "findings": [finding.to_dict() for finding in outcomes[0].findings],
    } | _description(evaluation)


def of_performance(performance: Performance, findings: Sequence[Notice]) -> dict[str, Any]:
    """The scores of one set of predictions."""
    plain = performance.overall.values() | {"findings": [finding.to_dict() for finding in findings]}
    plain |= performance.overall.to_dict() | _sizes(performance.overall)
    plain["baseline"] = {
        "class" if performance.per_class else "mean": performance.guess
    } | performance.baseline.values()
    if performance.per_class:
        plain["auc_basis"] = "pooled" if performance.pooled else "mean over splits"
        plain["per_class"] = {
            one.name: {"samples": one.samples} | one.to_dict() for one in performance.per_class
        }
        plain["confusion"] = list(map(list, performance.confusion))
    if performance.confusion_by_subject:
        plain["confusion_by_subject"] = list(map(list, performance.confusion_by_subject))
    if performance.operating_points:
        plain["operating_points"] = [point.to_dict() for point in performance.operating_points]
    plain |= _predictive_values(performance)
    splits = enumerate(performance.per_split)
    return plain | {"per_split": [{"split": n, "samples": one.samples} | one.values() for n, one in splits]}


def model_card(evaluation: Evaluation) -> Card:
    """What a model file says of itself."""
    outcome, tables, held_out = evaluation.outcome, evaluation.cohort.tables, evaluation.outcome.held_out
    overall, per_class = outcome.performance.overall, outcome.performance.per_class
    rates = (per_class[1]["sensitivity"], per_class[1]["specificity"]) if len(per_class) == 2 else ()
    scores = _defined(replace(overall, each=overall.each + rates))
    return Card(
        model=outcome.method.model,
        settings=deepcopy(dict(outcome.settings)),
        samples=len(tables.samples),
        subjects=evaluation.design.subjects,
        unit=tables.first.unit,
        profiler=tables.first.format if tables.first.tool else None,
        validation=evaluation.validation,
        seed=evaluation.seed,
        simulated=evaluation.simulated,
        versions=dict(versions()),
        wanted_specificity=evaluation.options["specificity"],
        trained=datetime.date.today().isoformat(),
        intervals=scores.pop("intervals"),
        scores=scores,
        class_sizes=[one.samples for one in per_class],
        studies=len(evaluation.design.study_names),
        held_out=in_bands(held_out),
        ahead=evaluation.options["ahead"],
        usual=None if per_class else Usual.learn(held_out.truth, held_out.probabilities, held_out.samples),
        findings=[finding.code for finding in outcome.findings],
        set_aside=[name for table in tables.values() for name in table.aside],
        kept_features=list(tables.first.kept),
        relabel=list(evaluation.options["relabel"] or ()),
        where=list(map(evaluation.shareable, evaluation.options["where"] or ())),
    )


def _predictive_values(performance: Performance) -> dict[str, Any]:
    if not (values := performance.predictive_values):
        return {}
    scores = Scores((values.positive, values.negative), performance.overall.samples)
    return {"predictive_values": {"prevalence": values.prevalence} | scores.to_dict()}


def _description(evaluation: Evaluation) -> dict[str, Any]:
    target, table = evaluation.cohort.target, evaluation.cohort.table
    return {
        "notes": list(map(str, evaluation.notes)),
        "label": target.label,
        "classes": list(target.classes),
        "positive": target.positive,
        "threshold": evaluation.threshold,
        "wanted_specificity": evaluation.options.get("specificity"),
        **{name: getattr(table, name) for name in ("source", "format", "unit", "rank")},
        "samples": len(table.samples),
        "subjects": evaluation.design.subjects,
        "subject_column": evaluation.design.subject_column,
        "groups": int(evaluation.design.groups.max()) + 1,
        "group_columns": list(evaluation.design.group_columns),
        "left_out": [{"reason": step.brief, "samples": len(step["samples"])} for step in evaluation.left_out],
        "features": sum(len(one.features) for one in evaluation.cohort.tables.values()),
        "validation": evaluation.validation,
        "seed": evaluation.seed,
        "simulated": evaluation.simulated,
        "command": str(evaluation.command or ""),
        "versions": dict(versions()),
    }


def _defined(scores: Scores) -> dict[str, Any]:
    return {name: value for name, value in scores.to_dict().items() if value is not None}


def _sizes(scores: Scores) -> dict[str, Any]:
    return {"samples": scores.samples, "subjects": scores.subjects}
