"""The verbs that fit models: `train` and `compare`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from phenotax import learners, provenance
from phenotax.errors import InputError
from phenotax.evaluation import checkpoints
from phenotax.evaluation.comparison import Entrant, compare_outcomes, entrants
from phenotax.evaluation.experiment import Experiment
from phenotax.evaluation.fits import Fold, Task, final_split
from phenotax.evaluation.outcome import Outcome
from phenotax.evaluation.runner import Progress, Runner
from phenotax.files import StrPath
from phenotax.formats import read_cohort
from phenotax.options import Labelling, Reading, Running, Settings, Validation, given, listed, sort_into
from phenotax.result import Comparison, Evaluated, Result
from phenotax.synthetic.marks import is_simulated, without_synthetic

COMPARED = ("ensemble", "forest", "lasso")


def train(
    table: Any,
    metadata: Any,
    label: str,
    *,
    model: str = "ensemble",
    out: StrPath | None = None,
    report: bool = True,
    keep_support_vectors: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Cross-validate a model, then fit it on every sample.

    Args:
        table: Anything that `read_table` takes.
        metadata: A file or DataFrame with a row for each sample.
        label: The metadata column to predict.
        model: The model's name.
        out: A folder for the results. With one, a stopped run resumes from its finished fits.
        report: Explain the model and, with `out`, write the report.
        keep_support_vectors: Save an svm, although its support vectors are training profiles.
        progress: Called with the numbers of finished fits and of all fits.
        **options: Those of the command line, with underscores; `phenotax.options` describes them.
    """
    learners.find(model)
    if keep_support_vectors and model != "svm":
        raise InputError(f"--keep-support-vectors is for the model svm, not {model}. Leave it out.")
    run = _Run(Result, table, {"metadata": metadata, "label": label, "model": model}, options, out, progress)
    experiment = run.experiment
    entrant = Entrant(model, model, learners.resolve(model, run.settings, len(experiment.cohort.classes)))
    everything = final_split(len(experiment.cohort.y))
    last = Task(
        model, entrant.settings, everything, experiment.seed, covariates=experiment.options.keep_covariates
    )
    (outcome,), (final,) = run.evaluate([entrant], report, [last])
    assert final.model is not None
    outcome.metrics["settings"] = final.settings
    trials = pd.DataFrame(
        [*outcome.trials.to_dict("records"), *({"split": everything.name} | t for t in final.trials)]
    )
    result = Result(
        outcomes=[outcome],
        metrics=outcome.metrics,
        predictions=experiment.predictions(outcome.held_out),
        splits=experiment.plan.to_frame(experiment.cohort.table.samples),
        model=replace(final.model, keep_host=run.keep_host, about=provenance.model_card(outcome.metrics)),
        trials=trials,
        keep_support_vectors=keep_support_vectors,
    )
    run.save(result)
    return result


def compare(
    table: Any,
    metadata: Any,
    label: str,
    *,
    model: Sequence[str] | None = None,
    ablate: bool = False,
    out: StrPath | None = None,
    report: bool = True,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Test several models on the same splits. The other arguments are those of `train`.

    Args:
        model: Their names; differences are from the first. A name may end in +D or +A, to have just dropout
            or augmentation on. By default the ensemble, the forest and the lasso.
        ablate: Test each model with and without dropout and augmentation.
    """
    names = listed(model) or list(COMPARED)
    named = {"metadata": metadata, "label": label, "model": names} | ({"ablate": True} if ablate else {})
    run = _Run(Comparison, table, named, options, out, progress)
    experiment = run.experiment
    outcomes, _ = run.evaluate(
        entrants(names, run.settings, ablate, len(experiment.cohort.classes)), report, []
    )
    first = outcomes[0].metrics
    common = ("findings", "notes", *experiment.description(), *run.about)
    frames = [experiment.predictions(o.held_out).assign(model=o.metrics["name"]) for o in outcomes]
    result = Comparison(
        outcomes=outcomes,
        metrics=compare_outcomes(experiment, outcomes) | {name: first[name] for name in common},
        predictions=pd.concat(frames, ignore_index=True),
        splits=experiment.plan.to_frame(experiment.cohort.table.samples),
    )
    run.save(result)
    return result


class _Run:
    """The steps that both verbs take: check, read, split, fit, score and save."""

    def __init__(
        self,
        kind: type[Evaluated],
        table: Any,
        named: dict[str, Any],
        options: dict[str, Any],
        out: StrPath | None,
        progress: Progress | None,
    ) -> None:
        groups = sort_into(options, Reading, Labelling, Validation, Settings, Running)
        reading, labelling, validation, settings, running = groups
        if running.seed < 0:
            raise InputError(f"--seed must be a whole number of 0 or more, not {running.seed!r}.")
        columns = {"--label": named["label"], "--subject": validation.subject, "--study": validation.study}
        for option, value in columns.items():
            if isinstance(value, bool | Collection) and not isinstance(value, str):
                raise InputError(
                    f"{option} takes the name of a metadata column, not a {type(value).__name__}."
                )
        self.out = None if out is None else kind.folder(out).path
        self.runner = Runner(running.jobs, running.scheduler, self.out, progress)
        self.settings, self.keep_host = given(settings), reading.keep_host
        cohort = read_cohort(table, named["metadata"], named["label"], **given(labelling), **given(reading))
        self.experiment = Experiment.set_up(without_synthetic(cohort), validation, running.seed)
        self.about = {
            "simulated": is_simulated(cohort.table),
            "command": provenance.command(kind.COMMAND, table, named, groups),
            "versions": provenance.versions(),
        }

    def evaluate(
        self, models: list[Entrant], explain: bool, extra: list[Task]
    ) -> tuple[list[Outcome], list[Fold]]:
        """Run every model's fits and the extra ones as one batch, so that all cores stay busy."""
        plans = [self.experiment.tasks(entrant.model, entrant.settings, explain) for entrant in models]
        tasks = [task for plan in plans for group in plan.values() for task in group]
        finished = iter(self.runner.run(self.experiment.data, [*tasks, *extra]))
        outcomes = []
        for entrant, plan in zip(models, plans, strict=True):
            folds = {purpose: list(islice(finished, len(group))) for purpose, group in plan.items()}
            about = {"model": entrant.model, "name": entrant.name, "settings": folds["splits"][0].settings}
            outcomes.append(self.experiment.outcome(plan, folds, about | self.about))
            if self.runner.resumed:
                outcomes[-1].metrics["notes"].append(
                    f"Resumed from {self.runner.resumed} fits of an earlier run."
                )
        return outcomes, list(finished)

    def save(self, result: Evaluated) -> None:
        if self.out:
            result.save(self.out)
            checkpoints.forget(self.out)
