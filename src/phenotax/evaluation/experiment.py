"""A cohort with its splits: the fits that test a model on it, and the scores that come of them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from phenotax import metadata
from phenotax.cohort import Cohort
from phenotax.covariates import FEWEST_IN_LEVEL, Encoding
from phenotax.errors import Finding, InputError, some
from phenotax.evaluation.confounders import check_confounders
from phenotax.evaluation.fits import Data, Fold, Task
from phenotax.evaluation.importance import importance_table
from phenotax.evaluation.metrics import HeldOut, by_study, chance_finding, point_scores, score
from phenotax.evaluation.outcome import Outcome
from phenotax.evaluation.plan import Plan, Split
from phenotax.evaluation.significance import permuted_labels
from phenotax.evaluation.splits import make_splits
from phenotax.evaluation.subjects import Design, find_design
from phenotax.model import calls
from phenotax.options import Validation, listed

# A study trains a model of its own only with this many samples, and two of each of two classes.
FEWEST_TO_TRAIN = 10
SOURCES = ("microbiome", "covariates", "both")


@dataclass(frozen=True, eq=False)
class Experiment:
    """Everything about a run that is the same for each model."""

    cohort: Cohort
    design: Design
    plan: Plan
    data: Data
    options: Validation
    seed: int

    @classmethod
    def set_up(cls, cohort: Cohort, options: Validation, seed: int) -> "Experiment":
        """Find the subjects and make the splits, checking the options against the cohort."""
        named = (metadata.column(cohort.metadata, name, "--covariate") for name in listed(options.covariate))
        covariates = list(dict.fromkeys(named))
        if cohort.label in covariates:
            raise InputError(f"--covariate {cohort.label!r} is the label itself. Leave it out.")
        if unusable := [
            name for name, levels in Encoding.learn(cohort.metadata[covariates]).text if not levels
        ]:
            raise InputError(
                f"--covariate {some(unusable)} holds neither numbers nor a value that {FEWEST_IN_LEVEL} samples "
                "share, so nothing can be learned from it. Leave it out."
            )
        if options.keep_covariates and not covariates:
            raise InputError("--keep-covariates needs at least one --covariate COLUMN.")
        if options.permutations < 0:
            raise InputError(f"--permutations can't be negative, as {options.permutations} is.")
        design = find_design(cohort, options.subject, options.study)
        kinds = {name: getattr(options, name) for name in ("folds", "repeats", "holdout", "splits")}
        plan = make_splits(cohort, design, seed=seed, **kinds)
        data = Data.of(cohort, design, _studies_held_out(cohort, design, plan), covariates)
        return cls(cohort, design, plan, data, options, seed)

    @property
    def metric(self) -> str:
        """The headline score."""
        return "auc" if self.cohort.classes else "r2"

    def tasks(self, model: str, settings: dict[str, Any], explain: bool) -> dict[str, list[Task]]:
        """The fits that test a model, by their purpose."""
        plain = [Task(model, settings, split, self.seed) for split in self.plan.splits]
        shuffles = (np.random.default_rng([self.seed, n]) for n in range(self.options.permutations))
        labels = [permuted_labels(self.cohort.y, self.design, rng) for rng in shuffles]
        kept = self.options.keep_covariates
        return {
            "splits": [
                replace(task, explain=explain, covariates=bool(self.options.covariate)) for task in plain
            ],
            "shuffles": [replace(task, labels=y, covariates=kept) for y in labels for task in plain],
            "studies": [
                Task(model, settings, split, self.seed, covariates=kept) for split in self._single_studies()
            ],
        }

    def outcome(
        self, tasks: dict[str, list[Task]], folds: dict[str, list[Fold]], about: dict[str, Any]
    ) -> Outcome:
        """Score the finished `tasks`. The metrics end with what `about` says of the model."""
        cohort, design, splits, own = self.cohort, self.design, self.plan.splits, folds["splits"]
        held_out = self._held_out(splits, own)
        metrics = score(held_out, cohort.y, cohort.classes, design.groups, self.seed)
        for row in metrics["per_split"]:
            row["name"] = splits[row["split"]].name
        covariates = list(self.data.covariates)
        confounders, confounded = check_confounders(cohort, design, self.plan, held_out, covariates)
        findings = [chance_finding(metrics), *self.plan.findings, *design.findings, *confounded]
        if self.options.splits is not None and self.data.studies is not None:
            findings = [finding for finding in findings if finding and not finding.code.startswith("study-")]
        extras: dict[str, Any] = {"confounders": confounders}
        if design.studies is not None:
            extras["studies"] = by_study(held_out, cohort.y, cohort.classes, design)
            extras["transfer"] = self._transfer(tasks["studies"], folds["studies"], design.studies)
        if covariates:
            scores = {name: self._headline(self._held_out(splits, own, name)) for name in SOURCES}
            extras["covariates"] = {
                "columns": covariates,
                "saved": self.options.keep_covariates,
                "scores": scores,
            }
        if tasks["shuffles"]:
            extras["permutation"] = self._permutation(
                tasks["shuffles"], folds["shuffles"], metrics[self.metric]
            )
            findings.append(_permutation_finding(extras["permutation"]))
        # The plain numbers come first, then the findings, for whoever opens the file.
        numbers = {name: metrics.pop(name) for name in list(metrics)[: list(metrics).index("intervals")]}
        numbers["findings"] = [asdict(finding) for finding in findings if finding]
        effects = [fold.effects for fold in own if fold.effects]
        return Outcome(
            cohort=cohort,
            held_out=held_out,
            metrics=numbers | metrics | extras | self.description() | about,
            importance=importance_table(cohort, self.data.shares, effects) if effects else None,
            history=_stacked(splits, [fold.history for fold in own]),
            trials=_stacked(splits, [fold.trials for fold in own]),
            hidden=None if own[0].hidden is None else (splits[0].test, own[0].hidden),
        )

    def predictions(self, held_out: HeldOut) -> pd.DataFrame:
        """What predictions.tsv holds."""
        cohort = self.cohort
        frame = calls.answer_frame(held_out.values, held_out.calls, cohort.classes)
        truth = np.array(cohort.classes, object)[cohort.y] if cohort.classes else cohort.y
        frame.insert(0, "sample_id", np.array(cohort.table.samples, object)[held_out.rows])
        frame.insert(1, "split", np.array([split.name for split in self.plan.splits], object)[held_out.split])
        frame.insert(2, "true", truth[held_out.rows])
        return frame

    def _held_out(self, splits: Sequence[Split], folds: Sequence[Fold], source: str | None = None) -> HeldOut:
        position = SOURCES.index(source or ("both" if self.options.keep_covariates else "microbiome"))
        values = np.concatenate([fold.answers[position] for fold in folds])
        number = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        called = calls.call(values, np.array([fold.call_weights for fold in folds])[number])
        return HeldOut(np.concatenate([split.test for split in splits]), number, values, called)

    def _headline(self, held_out: HeldOut) -> dict[str, Any]:
        scores = score(held_out, self.cohort.y, self.cohort.classes, self.design.groups, self.seed)
        return {"score": scores[self.metric], "interval": scores["intervals"].get(self.metric)}

    def _single_studies(self) -> list[Split]:
        """Train on one study and test on the others' subjects, when the user named the column."""
        design, splits = self.design, []
        for number, name in enumerate(design.study_names if self.options.study else ()):
            train = np.flatnonzero(design.studies == number)
            test = np.flatnonzero(~np.isin(design.groups, design.groups[train]))
            varied = not self.cohort.classes or (np.bincount(self.cohort.y[train]) >= 2).sum() >= 2
            if len(train) >= FEWEST_TO_TRAIN and varied and len(test):
                splits.append(Split(name, train, test))
        return splits

    def _transfer(self, tasks: list[Task], folds: list[Fold], studies: np.ndarray) -> dict[str, Any]:
        table = {}
        for task, fold in zip(tasks, folds, strict=True):
            held_out = self._held_out([task.split], [fold])
            parts = (held_out.take(studies[held_out.rows] == n) for n in range(len(self.design.study_names)))
            scores = (
                point_scores(part, self.cohort.y)[self.metric] if len(part.rows) else None for part in parts
            )
            table[task.split.name] = dict(zip(self.design.study_names, scores, strict=True))
        return table

    def _permutation(self, tasks: list[Task], folds: list[Fold], observed: float | None) -> dict[str, Any]:
        splits, scores = self.plan.splits, []
        for start in range(0, len(tasks), len(splits)):
            held_out = self._held_out(splits, folds[start : start + len(splits)])
            scores.append(point_scores(held_out, np.asarray(tasks[start].labels))[self.metric])
        as_good = sum(observed is None or value is None or value >= observed for value in scores)
        return {"permutations": len(scores), "p_value": (1 + as_good) / (1 + len(scores)), "scores": scores}

    def description(self) -> dict[str, Any]:
        """What was read and how it was split."""
        cohort, table = self.cohort, self.cohort.table
        weights = calls.call_weights(cohort.y, len(cohort.classes))
        return {
            "notes": list(dict.fromkeys([*table.notes, *cohort.notes, *self.design.notes, *self.plan.notes])),
            "label": cohort.label,
            "classes": list(cohort.classes),
            "positive": cohort.classes[1] if len(cohort.classes) == 2 else None,
            "threshold": calls.threshold(weights),
            "source": table.source,
            "format": table.format,
            "unit": table.unit,
            "rank": table.rank,
            "samples": len(table.samples),
            "subjects": len(np.unique(self.design.groups)),
            "subject_column": self.design.subject_column,
            "features": len(table.features),
            "validation": self.plan.description,
            "seed": self.seed,
        }


def _studies_held_out(cohort: Cohort, design: Design, plan: Plan) -> np.ndarray | None:
    """The studies, if no split tests one that it trains on. Given splits may hold out any column's values."""
    columns = (pd.factorize(values, use_na_sentinel=False)[0] for _, values in cohort.metadata.items())
    for codes in [design.studies] if design.studies is not None else columns:
        few = 2 <= codes.max() < min(len(cohort.y) / FEWEST_TO_TRAIN, len(np.unique(design.groups)) / 2)
        if few and not any(np.isin(codes[split.test], codes[split.train]).any() for split in plan.splits):
            return codes
    return None


def _permutation_finding(test: dict[str, Any]) -> Finding | None:
    if test["p_value"] <= max(0.05, 1 / (1 + test["permutations"])):
        return None
    message = f"Shuffled labels often score as well (p = {test['p_value']:.2f}), so treat this as chance."
    return Finding("permutation", message)


def _stacked(splits: Sequence[Split], records: list[list[dict[str, Any]]]) -> pd.DataFrame:
    return pd.DataFrame(
        [{"split": s.name, **row} for s, rows in zip(splits, records, strict=True) for row in rows]
    )
