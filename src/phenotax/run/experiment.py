"""A cohort with its splits: the fits that test a method on it, and the outcome that comes of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.sheet import column
from phenotax.data.target import need_two_classes
from phenotax.design.likeness import Space
from phenotax.design.plan import Plan, Split
from phenotax.design.roles import Design, find_design
from phenotax.design.splits import make_splits
from phenotax.errors import DOUBTS, InputError, is_at_chance, some
from phenotax.learners.contract import Examples
from phenotax.learners.method import Method
from phenotax.model.covariates import FEWEST_IN_LEVEL, Encoding
from phenotax.options import PANEL, Evaluating, Validation
from phenotax.run.curves import Curve, subjects_trained_on, with_fewer_subjects, with_other_panels
from phenotax.run.flattening import flattened
from phenotax.run.outcome import CovariateScores, Outcome, TableScore, Transfer
from phenotax.run.tasks import Fold, Task
from phenotax.run.transfer import transfer_splits
from phenotax.scoring.confounders import check_confounders
from phenotax.scoring.importance import importance_table
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess, by_study, chance_findings, point_scores, subject_calls
from phenotax.scoring.regrouping import regroup
from phenotax.scoring.scores import Difference, Score
from phenotax.scoring.significance import PermutationTest, paired_differences, permuted_labels

# Values with fewer samples than this, on average, are too small to be studies.
FEWEST_IN_STUDY = 10
# The share of samples with look-alikes from which each fit looks for them among its own.
SEARCH_AGAIN = 0.1
MOST_KEPT_LEVELS = 5


@dataclass(frozen=True)
class Schedule:
    """One method's tasks, by their purpose. Each shuffle of the labels has a task for every split."""

    splits: Sequence[Task]
    shuffles: Sequence[Sequence[Task]]
    studies: Sequence[Task]
    final: Task | None
    fewer_subjects: Sequence[Sequence[Task]] = ()
    other_panels: Sequence[Sequence[Task]] = ()

    def __iter__(self) -> Iterator[Task]:
        return chain(
            self.splits,
            *self.shuffles,
            *self.fewer_subjects,
            *self.other_panels,
            self.studies,
            [self.final] if self.final else [],
        )


@dataclass(frozen=True, eq=False)
class Experiment:
    """Everything about a run that is the same for each method."""

    cohort: Cohort
    space: Space
    design: Design
    plan: Plan
    examples: Examples
    search_again: bool
    options: Evaluating

    @classmethod
    def set_up(cls, cohort: Cohort, options: Evaluating) -> "Experiment":
        """Find the subjects and make the splits, checking the options against the cohort."""
        need_two_classes(cohort.target, specificity=options["specificity"], prevalence=options["prevalence"])
        space = Space.of(cohort)
        design = find_design(cohort, space, options["subject"], options["study"])
        covariates = _covariates(cohort, design, options)
        plan = make_splits(cohort, design, options, options["seed"])
        studies = _studies_held_out(cohort, design, plan)
        if options["splits"] is not None and studies is not None:
            design = replace(design, study_findings=())  # The given splits already do what those advise.
        # A few pairs of look-alikes hardly sway inner validation, so they aren't worth a search in every fit.
        by_profiles = design.source == "profiles"
        again = by_profiles and (np.bincount(design.groups)[design.groups] > 1).mean() >= SEARCH_AGAIN
        groups = np.arange(len(cohort.y)) if by_profiles else design.groups
        examples = Examples.of(cohort.table, cohort.target, cohort.y, groups)
        examples = replace(examples, studies=studies, covariates=covariates)
        examples = replace(examples, batches=_batches(cohort, design, studies))
        return cls(cohort, space, design, plan, examples, bool(again), options)

    def schedule(self, method: Method, final: bool) -> Schedule:
        """The fits that test a method and, if `final`, the one on every sample."""
        options, splits = self.options, self.plan.splits
        task = Task(method, options["seed"], regroup=self.search_again, covariates=options["keep_covariates"])
        called = replace(task, specificity=options["specificity"], adjusted=options["keep_covariates"])
        scored = replace(called, explain=options["report"], covariates=bool(options["covariate"]))
        plain = [replace(task, split=split) for split in splits]
        shuffles = (np.random.default_rng([task.seed, n]) for n in range(options["permutations"]))
        labels = (permuted_labels(self.cohort.y, self.design, rng) for rng in shuffles)
        return Schedule(
            splits=[replace(scored, split=split) for split in splits],
            shuffles=[[replace(task, split=split, labels=y) for split in splits] for y in labels],
            studies=[replace(task, split=split) for split in self._single_studies()],
            final=called if final else None,
            fewer_subjects=with_fewer_subjects(plain, self.cohort, self.design.groups)
            if options["learning_curve"]
            else (),
            other_panels=with_other_panels(plain, self.cohort)
            if method.model == PANEL and options["report"]
            else (),
        )

    def outcome(self, schedule: Schedule, folds: Mapping[Task, Fold]) -> Outcome:
        """Score a schedule's finished fits."""
        cohort, design, metric = self.cohort, self.design, self.cohort.target.headline
        held_out, own = self._held_out(schedule.splits, folds), [folds[task] for task in schedule.splits]
        seed, specificity, weights = (
            self.options["seed"],
            self.options["specificity"],
            cohort.target.call_weights(cohort.y),
        )
        if specificity:
            weights = np.mean([fold.call_weights for fold in own], axis=0)
        performance = assess(held_out, design.groups, seed, weights, self.options["prevalence"])
        columns = () if self.examples.covariates is None else tuple(self.examples.covariates)
        confounders, confounded = check_confounders(cohort, design, self.plan, held_out, columns)
        findings = chance_findings(performance.overall[metric]) + cohort.findings + self.plan.findings
        regroupings, fallen = regroup(cohort, self.space, design, not is_at_chance(findings))
        # A confounder's own finding says more than advice to hold its levels out.
        rivals = {column.name for column in confounders if column.within}
        advised = tuple(
            f for f in design.study_findings if f.code in DOUBTS or design.batch_column not in rivals
        )
        findings += design.findings + advised + fallen + confounded
        permutation = None
        if schedule.shuffles:
            shuffled = [
                point_scores(self._held_out(tasks, folds))[metric].value for tasks in schedule.shuffles
            ]
            permutation = PermutationTest.of(performance.overall[metric].value, shuffled)
            findings += permutation.findings
        effects = [fold.effects for fold in own if fold.effects]
        final = folds[schedule.final] if schedule.final else None
        if final and final.model and is_at_chance(findings):
            final = replace(
                final, model=flattened(final.model, final.own_scores, cohort.y, bool(specificity))
            )
        return Outcome(
            method=schedule.splits[0].method,
            settings=(final or own[0]).settings,
            held_out=held_out,
            performance=performance,
            findings=findings,
            confounders=confounders,
            regroupings=regroupings,
            studies=by_study(held_out, design),
            transfer=tuple(self._transfer(schedule.studies, folds)),
            covariates=self._covariate_scores(schedule, folds, columns) if columns else None,
            tables=self._table_scores(schedule.splits, folds),
            permutation=permutation,
            importance=importance_table(cohort, effects) if effects else None,
            history=self._stacked([fold.history for fold in own]),
            trials=self._stacked([fold.trials for fold in own]),
            hidden=own[0].hidden,
            final=final,
            call_weights=final.model.call_weights if final and final.model else weights,
            specificity=specificity,
            subjects=subject_calls(held_out, design, weights, seed),
            learning_curve=self._learning_curve(schedule, folds) if schedule.fewer_subjects else None,
            panel_curve=self._panel_curve(schedule, folds) if schedule.other_panels else None,
            chosen=tuple(fold.chosen for fold in own if fold.chosen is not None),
        )

    def _learning_curve(self, schedule: Schedule, folds: Mapping[Task, Fold]) -> Curve:
        steps = [*schedule.fewer_subjects, schedule.splits]
        sizes = (subjects_trained_on([task.split for task in tasks], self.design.groups) for tasks in steps)
        tested = [self._held_out(tasks, folds) for tasks in steps]
        return Curve(tuple(sizes), tuple(map(self._headline, tested)), self._gap(tested[-1], tested[1]))

    def _panel_curve(self, schedule: Schedule, folds: Mapping[Task, Fold]) -> Curve:
        *others, full = schedule.other_panels
        steps = {tasks[0].method.settings["panel"]: tasks for tasks in (*others, schedule.splits)}
        scores = (self._headline(self._held_out(steps[size], folds)) for size in sorted(steps))
        own, whole = (self._held_out(tasks, folds) for tasks in (schedule.splits, full))
        return Curve(tuple(sorted(steps)), tuple(scores), self._gap(own, whole), self._headline(whole))

    def _headline(self, held_out: HeldOut) -> Score:
        return assess(held_out, self.design.groups, self.options["seed"]).overall[self.cohort.target.headline]

    def _gap(self, a: HeldOut, b: HeldOut) -> Difference | None:
        """The headline score of one set of predictions minus another's."""
        gaps = paired_differences(a, b, self.plan.splits, self.design.groups, self.options["seed"])
        return next((gap for gap in gaps if gap.metric == self.cohort.target.headline), None)

    def _covariate_scores(
        self, schedule: Schedule, folds: Mapping[Task, Fold], columns: tuple[str, ...]
    ) -> CovariateScores:
        sources = [
            self._held_out(schedule.splits, folds, name) for name in ("microbiome", "covariates", "both")
        ]
        microbiome, alone, both = map(self._headline, sources)
        added = self._gap(sources[2], sources[1])
        return CovariateScores(columns, self.options["keep_covariates"], microbiome, alone, both, added)

    def _table_scores(self, tasks: Sequence[Task], folds: Mapping[Task, Fold]) -> tuple[TableScore, ...]:
        """Each table alone, and what the others add to it, on the samples that have it."""
        if not self.cohort.table.also:
            return ()
        together, scores = self._held_out(tasks, folds, "microbiome"), []
        weights = [one for task in tasks if (one := folds[task].table_weights) is not None]
        for k, table in enumerate(self.cohort.table.each):
            answers = np.concatenate([folds[task].alone[k] for task in tasks])
            calls = self.cohort.target.call(answers, self.cohort.target.call_weights(self.cohort.y))
            has = table.present()[together.rows]
            own = replace(together, answers=answers, calls=calls).take(has)
            score, gain = (
                (self._headline(own), self._gap(together.take(has), own)) if has.any() else (None, None)
            )
            share = float(np.mean([one[k] / one.sum() for one in weights])) if weights else None
            scores.append(TableScore(table.name, score or Score(self.cohort.target.headline), gain, share))
        return tuple(scores)

    def _held_out(self, tasks: Sequence[Task], folds: Mapping[Task, Fold], source: str = "") -> HeldOut:
        source = source or ("both" if self.options["keep_covariates"] else "microbiome")
        tested = [task.split.test for task in tasks if task.split]
        rows, split = np.concatenate(tested), np.repeat(np.arange(len(tasks)), list(map(len, tested)))
        answers = np.concatenate([getattr(folds[task], source) for task in tasks])
        calls = self.cohort.target.call(
            answers, np.array([folds[task].call_weights for task in tasks])[split]
        )
        y = self.cohort.y if tasks[0].labels is None else tasks[0].labels
        return HeldOut(self.cohort.target, rows, split, y[rows], answers, calls)

    def _single_studies(self) -> Iterable[Split]:
        """The transfer matrix's splits, when the user named the studies or gave each a sheet."""
        is_asked = self.options["study"] or self.design.study_column == self.cohort.study_column
        return transfer_splits(self.cohort, self.design, self.options["seed"]) if is_asked else ()

    def _transfer(self, tasks: Sequence[Task], folds: Mapping[Task, Fold]) -> Iterator[Transfer]:
        studies, names, metric = self.design.studies, self.design.study_names, self.cohort.target.headline
        for name in names:
            if studies is not None and (
                own := [task for task in tasks if task.split and task.split.name == name]
            ):
                held_out = self._held_out(own, folds)
                parts = (held_out.take(studies[held_out.rows] == n) for n in range(len(names)))
                yield Transfer(
                    name, tuple(point_scores(p)[metric].value if p.samples else None for p in parts)
                )

    def _stacked(self, records: Sequence[Sequence[dict[str, Any]]]) -> pd.DataFrame:
        named = zip(self.plan.splits, records, strict=True)
        return pd.DataFrame([{"split": split.name, **row} for split, rows in named for row in rows])


def _covariates(cohort: Cohort, design: Design, options: Validation) -> pd.DataFrame | None:
    names = list(
        dict.fromkeys(column(cohort.metadata, name, "--covariate") for name in options["covariate"] or ())
    )
    if cohort.target.label in names:
        raise InputError(f"--covariate {cohort.target.label!r} is the label itself. Leave it out.")
    encoding = Encoding.learn(cohort.metadata[names], design.groups)
    if unusable := [name for name, levels in encoding.text if not levels]:
        raise InputError(
            f"--covariate {some(unusable)} holds neither numbers nor a value that {FEWEST_IN_LEVEL} subjects "
            "share, so nothing can be learned from it. Leave it out."
        )
    many = [name for name, levels in encoding.text if len(levels) > MOST_KEPT_LEVELS]
    if options["keep_covariates"] and many and options["subject"] is not None and not design.repeated:
        raise InputError(
            f"--covariate {some(many)} has so many values that they could be people's IDs, which the model file would"
            " then hold. Leave out --subject, so that phenotax can tell, or leave out --keep-covariates."
        )
    if options["keep_covariates"] and not names:
        raise InputError("--keep-covariates needs at least one --covariate COLUMN.")
    return cohort.metadata[names].reset_index(drop=True) if names else None


def _studies_held_out(cohort: Cohort, design: Design, plan: Plan) -> np.ndarray | None:
    """The studies, if no split tests one that it trains on. Given splits may hold out any column's values."""
    columns = (pd.factorize(values, use_na_sentinel=False)[0] for _, values in cohort.metadata.items())
    for codes in [design.studies] if design.studies is not None else columns:
        few = 2 <= codes.max() < min(len(cohort.y) / FEWEST_IN_STUDY, len(np.unique(design.groups)) / 2)
        if few and not any(np.isin(codes[split.test], codes[split.train]).any() for split in plan.splits):
            return codes
    return None


def _batches(cohort: Cohort, design: Design, held_out: np.ndarray | None) -> np.ndarray | None:
    """Each sample's study as far as that is known, even if the splits mix the studies."""
    if design.batch_column is not None:
        return pd.factorize(cohort.metadata[design.batch_column])[0]
    return held_out if design.studies is None else design.studies
