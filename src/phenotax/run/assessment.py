"""From one method's finished fits to its outcome: scores, checks and findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.cohort import Cohort
from phenotax.data.target import Metric
from phenotax.design.roles import Design
from phenotax.errors import COVARIATES_ONLY, DOUBTS, Finding, is_at_chance, some
from phenotax.options import Evaluating
from phenotax.run.curves import Curve, subjects_trained_on
from phenotax.run.experiment import Experiment, Schedule
from phenotax.run.outcome import CovariateScores, Outcome, TableScore, Transfer
from phenotax.run.tasks import Fold, Task
from phenotax.scoring.confounders import Confounder, check_confounders
from phenotax.scoring.importance import importance_table
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.performance import assess, by_study, chance_findings, point_scores, subject_calls
from phenotax.scoring.regrouping import regroup
from phenotax.scoring.scores import Difference, Score
from phenotax.scoring.significance import PermutationTest, paired_differences


@dataclass(frozen=True, eq=False)
class Assessment:
    """A schedule of an experiment, with the result of each of its tasks."""

    experiment: Experiment
    schedule: Schedule
    folds: Mapping[Task, Fold]

    @property
    def cohort(self) -> Cohort:
        return self.experiment.cohort

    @property
    def design(self) -> Design:
        return self.experiment.design

    @property
    def options(self) -> Evaluating:
        return self.experiment.options

    @property
    def metric(self) -> Metric:
        return self.cohort.target.headline

    def outcome(self) -> Outcome:
        cohort, design, plan, schedule = self.cohort, self.design, self.experiment.plan, self.schedule
        seed, specificity = self.options["seed"], self.options["specificity"]
        held_out = self._held_out(schedule.splits)
        own = [self.folds[task] for task in schedule.splits]
        weights = cohort.target.call_weights(cohort.y)
        if specificity:
            weights = np.mean([fold.call_weights for fold in own], axis=0)
        performance = assess(held_out, design.groups, seed, weights, self.options["prevalence"])
        headline = performance.overall[self.metric]

        covariates = self.experiment.examples.covariates
        columns = () if covariates is None else tuple(covariates)
        microbiome = self._held_out(schedule.splits, "microbiome")
        confounders, confounded = check_confounders(cohort, design, plan, microbiome, columns)
        findings = chance_findings(headline) + cohort.findings + plan.findings
        regroupings, fallen = regroup(cohort, self.experiment.space, design, not is_at_chance(findings))
        findings += design.findings + self._study_findings(confounders) + fallen + confounded
        permutation = self._permutation_test(headline) if schedule.shuffles else None
        findings += permutation.findings if permutation else ()

        by_source = self._covariate_scores(columns) if columns else None
        if (
            by_source
            and by_source.saved
            and not is_at_chance(findings)
            and chance_findings(by_source.microbiome)
        ):
            message = (
                f"The model's score comes from {some(columns)}, since the microbiome alone can't be told from chance."
                " Don't report it as the microbiome's, and don't rely on its taxa."
            )
            findings += (Finding(COVARIATES_ONLY, message),)

        effects = [fold.effects for fold in own if fold.effects]
        final = self.folds[schedule.final] if schedule.final else None
        return Outcome(
            method=schedule.splits[0].method,
            settings=(final or own[0]).settings,
            held_out=held_out,
            performance=performance,
            findings=findings,
            confounders=confounders,
            regroupings=regroupings,
            studies=by_study(held_out, design),
            transfer=tuple(self._transfer()),
            covariates=by_source,
            tables=tuple(self._table_scores()) if cohort.table.also else (),
            permutation=permutation,
            importance=importance_table(cohort, effects, final.chosen if final else None)
            if effects
            else None,
            history=self._stacked([fold.history for fold in own]),
            trials=self._stacked([fold.trials for fold in own]),
            hidden=own[0].hidden,
            final=final,
            call_weights=final.model.call_weights if final and final.model else weights,
            specificity=specificity,
            subjects=subject_calls(held_out, design, weights, seed),
            learning_curve=self._learning_curve() if schedule.fewer_subjects else None,
            panel_curve=self._panel_curve() if schedule.other_panels else None,
            chosen=tuple(fold.chosen for fold in own if fold.chosen is not None),
        )

    def _study_findings(self, confounders: Sequence[Confounder]) -> tuple[Finding, ...]:
        """Advice to hold a batch column out is dropped if that column has a finding as a confounder."""
        is_rival = self.design.batch_column in {column.name for column in confounders if column.within}
        return tuple(one for one in self.design.study_findings if one.code in DOUBTS or not is_rival)

    def _permutation_test(self, headline: Score) -> PermutationTest:
        shuffled = [point_scores(self._held_out(tasks))[self.metric] for tasks in self.schedule.shuffles]
        return PermutationTest.of(headline.value, [score.value for score in shuffled])

    def _learning_curve(self) -> Curve:
        steps = [*self.schedule.fewer_subjects, self.schedule.splits]
        sizes = (subjects_trained_on([task.split for task in tasks], self.design.groups) for tasks in steps)
        tested = [self._held_out(tasks) for tasks in steps]
        return Curve(tuple(sizes), tuple(map(self._headline, tested)), self._gap(tested[-1], tested[1]))

    def _panel_curve(self) -> Curve:
        *others, full = self.schedule.other_panels
        steps = {tasks[0].method.settings["panel"]: tasks for tasks in (*others, self.schedule.splits)}
        scores = (self._headline(self._held_out(steps[size])) for size in sorted(steps))
        own, whole = self._held_out(self.schedule.splits), self._held_out(full)
        return Curve(tuple(sorted(steps)), tuple(scores), self._gap(own, whole), self._headline(whole))

    def _covariate_scores(self, columns: tuple[str, ...]) -> CovariateScores:
        microbiome, alone, both = (
            self._held_out(self.schedule.splits, source) for source in ("microbiome", "covariates", "both")
        )
        return CovariateScores(
            columns,
            saved=self.options["keep_covariates"],
            microbiome=self._headline(microbiome),
            covariates=self._headline(alone),
            both=self._headline(both),
            added=self._gap(both, alone),
        )

    def _table_scores(self) -> Iterator[TableScore]:
        """Each table alone, and what the others add to it, on the samples that have it."""
        target, folds = self.cohort.target, [self.folds[task] for task in self.schedule.splits]
        together = self._held_out(self.schedule.splits, "microbiome")
        weights = [fold.table_weights for fold in folds if fold.table_weights is not None]
        for k, table in enumerate(self.cohort.table.each):
            share = float(np.mean([one[k] / one.sum() for one in weights])) if weights else None
            if not (has := table.present()[together.rows]).any():
                yield TableScore(table.name, Score(self.metric), None, share)
                continue
            answers = np.concatenate([fold.alone[k] for fold in folds])
            calls = target.call(answers, target.call_weights(self.cohort.y))
            alone = replace(together, answers=answers, calls=calls).take(has)
            yield TableScore(table.name, self._headline(alone), self._gap(together.take(has), alone), share)

    def _transfer(self) -> Iterator[Transfer]:
        studies, names = self.design.studies, self.design.study_names
        for name in names:
            own = [task for task in self.schedule.studies if task.split and task.split.name == name]
            if own and studies is not None:
                held_out = self._held_out(own)
                parts = (held_out.take(studies[held_out.rows] == n) for n in range(len(names)))
                scores = (point_scores(part)[self.metric].value if part.samples else None for part in parts)
                yield Transfer(name, tuple(scores))

    def _held_out(self, tasks: Sequence[Task], source: str = "") -> HeldOut:
        """The tasks' answers, stacked. `source` names the field of `Fold`; by default, that of the saved model."""
        source = source or ("both" if self.options["keep_covariates"] else "microbiome")
        target, folds = self.cohort.target, [self.folds[task] for task in tasks]
        tested = [task.split.test for task in tasks if task.split]
        rows, split = np.concatenate(tested), np.repeat(np.arange(len(tasks)), list(map(len, tested)))
        answers = np.concatenate([getattr(fold, source) for fold in folds])
        calls = target.call(answers, np.array([fold.call_weights for fold in folds])[split])
        y = self.cohort.y if tasks[0].labels is None else tasks[0].labels
        return HeldOut(target, rows, split, y[rows], answers, calls)

    def _headline(self, held_out: HeldOut) -> Score:
        return assess(held_out, self.design.groups, self.options["seed"]).overall[self.metric]

    def _gap(self, a: HeldOut, b: HeldOut) -> Difference | None:
        """The headline score of one set of predictions minus another's."""
        gaps = paired_differences(a, b, self.experiment.plan.splits, self.design.groups, self.options["seed"])
        return next((gap for gap in gaps if gap.metric == self.metric), None)

    def _stacked(self, records: Sequence[Sequence[dict[str, Any]]]) -> pd.DataFrame:
        named = zip(self.experiment.plan.splits, records, strict=True)
        return pd.DataFrame([{"split": split.name, **row} for split, rows in named for row in rows])
