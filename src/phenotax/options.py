"""Every option's name, type, range, default and help, stated once.

A group of options is a TypedDict, so an editor completes a verb's keywords. `described` lists a group for the
command line or a form. This module imports nothing heavy, so that `--help` is quick.
"""

import math
import typing
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypedDict, TypeVar, cast, get_args, get_origin

from phenotax.errors import InputError, some

# Each model's name, and where its `Learner` is under `phenotax.learners`. Modules load on first use.
MODELS = {
    "ensemble": "ensemble.blend:ENSEMBLE",
    "metann-mlp": "networks.metann:MLP",
    "metann-cnn": "networks.metann:CNN",
    "megad": "networks.megad:MEGAD",
    "svm": "baselines.svm:SVM",
    "forest": "baselines.classic:FOREST",
    "boosting": "baselines.classic:BOOSTING",
    "naive-bayes": "baselines.classic:NAIVE_BAYES",
    "lasso": "baselines.penalised:LASSO",
    "ridge": "baselines.penalised:RIDGE",
}
# The model that --panel asks for.
PANEL = "panel"
# The settings that mean nothing for intensities or transformed values.
FOR_ABUNDANCES = ("min_prevalence", "min_abundance", "normalise")
Rank = Literal["domain", "kingdom", "phylum", "class", "order", "family", "genus", "species", "strain", "all"]
TransformName = Literal[
    "relative", "css", "log2", "clr", "log", "unit-log", "sqrt", "root4", "unit-root4", "presence"
]
Values = Literal["shares", "intensities", "transformed"]
# Shares in a unit that is stated. Only an assay of a panel's taxa needs one, since it doesn't hold the whole sample.
WHOLES = {"percent": 100, "fraction": 1}
KINDS_OF_VALUES = (*get_args(Values), *WHOLES)
Rescale = Literal["none", "standard", "minmax"]
Group = TypeVar("Group", bound=Mapping[str, Any])


@dataclass(frozen=True)
class Option:
    """What an option takes.

    Attributes:
        min, above, max, below: The ends of a number's range.
        kind: The type of one value, which `described` takes from the annotation. It is given here only for
            an option that takes objects in Python, such as a DataFrame in place of a file.
        many: Whether it takes several values.
    """

    help: str
    default: Any = None
    min: float | None = None
    above: float | None = None
    max: float | None = None
    below: float | None = None
    choices: tuple[str, ...] = ()
    kind: Any = None
    many: bool = False
    takes_objects: bool = False

    @property
    def rule(self) -> str:
        """The values that are allowed, in words."""
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        ends = {"at least": self.min, "above": self.above, "at most": self.max, "below": self.below}
        span = " and ".join(f"{words} {end:g}" for words, end in ends.items() if end is not None)
        noun = {int: "a whole number", float: "a number", bool: "True or False"}.get(self.kind, "a name")
        return f"{noun}, {span}" if span else noun

    def checked(self, name: str, value: Any) -> Any:
        """The value as a plain Python one, if it is allowed."""
        if self.takes_objects:
            return value
        value = value.tolist() if hasattr(value, "tolist") else value  # From NumPy or pandas
        if self.many and isinstance(value, Mapping):
            value = [f"{key}={'' if part is None else part}" for key, part in value.items()]
        values = value if self.many and _is_several(value) else [value]
        plain = tuple(map(self._plain, values))
        if None in plain:
            raise InputError(f"{flag(name)} must be {self.rule}, not {repr(value)[:60]}. {self.help}")
        return (plain or None) if self.many else plain[0]

    def _plain(self, value: Any) -> Any:
        if _is_several(value):
            return None
        if self.choices:
            return str(value).lower() if str(value).lower() in self.choices else None
        if self.kind is str:
            return str(value)
        if not isinstance(value, Real) or not math.isfinite(value) or self.kind(value) != value:
            return None
        number = self.kind(value)
        too_low = (self.min is not None and number < self.min) or (
            self.above is not None and number <= self.above
        )
        too_high = (self.max is not None and number > self.max) or (
            self.below is not None and number >= self.below
        )
        return None if too_low or too_high else number


# One line an option reads as a table.
# fmt: off
class Reading(TypedDict, total=False):
    """How a table is read."""

    rank: Annotated[Rank | None, Option("Sum features to this rank. A table that lists every rank uses species.")]
    taxonomy: Annotated[Any, Option("A file with each feature's lineage.", kind=Path)]
    profiler: Annotated[str | None, Option("The tool behind a table that doesn't name it, such as taxpasta's.")]
    samples_in: Annotated[Literal["rows", "columns"] | None, Option("Where a plain table has its samples.")]
    keep_host: Annotated[bool, Option("Count host reads as a feature.", False)]
    set_aside: Annotated[Sequence[str] | None, Option("Treat these rows or columns as metadata.")]
    keep_feature: Annotated[Sequence[str] | None, Option("Treat these rows or columns as abundances.")]
    same_ids: Annotated[bool, Option("Trust that OTU1 is the same organism in every file.", False)]
    values: Annotated[
        Mapping[str, str] | Sequence[str] | None,
        Option(
            "What the table holds: shares, intensities or transformed; for a panel's assay, percent or fraction."
            " For an --also table, give NAME=KIND."
        ),
    ]


class Combining(TypedDict, total=False):
    also: Annotated[
        Any, Option("Other data on the same samples, such as metabolites=table.tsv.", kind=str, many=True)
    ]


class Choosing(TypedDict, total=False):
    """Choosing samples and classes without editing the metadata."""

    relabel: Annotated[Mapping[Any, Any] | Sequence[str] | None, Option("Rename or merge classes, as in CD=IBD.")]
    where: Annotated[Sequence[str] | None, Option("Keep only these samples: week=0, site!=ileum, 'age>=18'.")]


class Classing(Choosing, total=False):
    """How the label is understood."""

    classes: Annotated[Sequence[str] | None, Option("Compare only these classes.")]
    positive: Annotated[str | None, Option("Which of two classes counts as positive.")]
    task: Annotated[Literal["auto", "classification", "regression"], Option("The kind of label.", "auto")]


class CrossChecking(TypedDict, total=False):
    cross_check: Annotated[Sequence[str] | None, Option("Other diseases, to see how often they are called cases.")]


class Targeting(TypedDict, total=False):
    targets: Annotated[Any, Option("A table, such as metabolites, whose features are the labels.", kind=Path)]


class Labelling(Classing, CrossChecking, Targeting): ...


class Dividing(TypedDict, total=False):
    by: Annotated[Sequence[str] | None, Option("Also score each subgroup of these columns, such as sex.")]
    time: Annotated[str | None, Option("When each sample was taken: numbers, dates, or names such as D7.")]


class Judging(Dividing, total=False):
    prevalence: Annotated[float | None, Option("Judge it as a test at this prevalence.", above=0, below=1)]


class Splitting(TypedDict, total=False):
    """Which samples are trained on, and which are tested."""

    subject: Annotated[str | None, Option("The column of people or cages, or none. It is found if not given.")]
    study: Annotated[str | None, Option("Test on each study of this column in turn; none mixes the studies.")]
    ignore: Annotated[Sequence[str] | None, Option("Leave these metadata columns out of every guess and check.")]
    splits: Annotated[Any, Option("Use the splits in this file, which has the form of splits.tsv.", kind=Path)]
    folds: Annotated[int | None, Option("Folds of cross-validation; 5 by default.", min=2)]
    repeats: Annotated[int | None, Option("Times to repeat it; 2 by default, or 1 above 1,000 samples.", min=1)]


class Validation(Splitting, Judging, total=False):
    """How a model is put to the test."""

    ahead: Annotated[int | None, Option("With --time, predict the label of the subject's Nth later sample.", min=1)]
    covariate: Annotated[Sequence[str] | None, Option("Also score these columns or models, alone and with the taxa.")]
    keep_covariates: Annotated[bool, Option("Put the covariates in the model, which then needs them.", False)]
    holdout: Annotated[float | None, Option("Split once, with this share to test and to validate.", above=0, max=0.4)]
    permutations: Annotated[int, Option("Test against chance with this many shuffles of the label.", 0, min=0)]
    specificity: Annotated[float | None, Option("Set the threshold for a specificity, such as 0.9.", above=0, below=1)]
    learning_curve: Annotated[bool, Option("Also train on fewer subjects, to see whether more would help.", False)]


class OtherSettings(TypedDict, total=False):
    """Those that the default model doesn't have."""

    normalise: Annotated[TransformName | None, Option("What is done to relative abundances first.")]
    rescale: Annotated[Rescale | None, Option("Then standardise each feature, or rescale it to [0, 1].")]
    layers: Annotated[int | None, Option("Hidden layers of a network.", min=1)]
    units: Annotated[int | Sequence[int] | None, Option("Units: one number for all layers, or one each.", min=1)]
    dropout: Annotated[float | None, Option("Share of units dropped in training.", min=0, below=1)]
    dropout_at: Annotated[Literal["input", "first", "all"] | None, Option("The layers that dropout acts on.")]
    learning_rate: Annotated[float | None, Option("Step size of the optimiser.", above=0)]
    weight_decay: Annotated[float | None, Option("Penalty on the size of a network's weights.", min=0)]
    batch_size: Annotated[int | None, Option("Samples in each training step.", min=1)]
    epochs: Annotated[int | None, Option("Passes over the training samples.", min=1)]
    max_features: Annotated[float | None, Option("Share of features that a tree tries at a split.", above=0, max=1)]


class Settings(OtherSettings, total=False):
    """How a model is fitted. None means the model's own default."""

    min_prevalence: Annotated[float | None, Option("Drop features in under this share of samples.", min=0, max=1)]
    min_abundance: Annotated[float | None, Option("Count lower abundances as 0 (0.0003 is 0.03%).", min=0, below=1)]
    augment: Annotated[float | None, Option("Synthetic samples to add for each real one.", min=0, max=100)]
    calibrate: Annotated[bool | None, Option("Calibrate probabilities inside the training samples.")]
    search: Annotated[int | None, Option("Tune the model with this many trials inside the training samples.", min=0)]
    patience: Annotated[int | None, Option("End a search after this many trials without a gain.", min=1)]


class Seeding(TypedDict, total=False):
    seed: Annotated[int, Option("Decides every random choice.", 0, min=0)]


class Running(Seeding, total=False):
    """How the work is done."""

    report: Annotated[bool, Option("Explain the model and write the report.", True)]
    jobs: Annotated[int | None, Option("Fits to run at once; by default one for each core.", min=-1)]
    scheduler: Annotated[Any, Option("Run the fits on the Dask scheduler at this address.", kind=str)]


class Training(TypedDict, total=False):
    model: Annotated[str, Option("The model to fit.", "ensemble", choices=tuple(MODELS))]
    panel: Annotated[int | None, Option("Fit a formula of this many taxa, for a targeted assay.", min=1, max=200)]
    keep_support_vectors: Annotated[bool, Option("Save an svm, although it holds training profiles.", False)]


class Comparing(TypedDict, total=False):
    model: Annotated[
        Sequence[str],
        Option(
            "The models; differences are from the first. +D or +A after a name turns on just dropout or augmentation.",
            ("ensemble", "forest", "lasso"),
        ),
    ]
    ablate: Annotated[bool, Option("Test each model with and without dropout and augmentation.", False)]


class Predicting(Choosing, Dividing, total=False):
    explain: Annotated[bool, Option("Name the taxa that pushed each call.", False)]
    pages: Annotated[Any, Option("Also explain, and write a page for each sample into this folder.", kind=Path)]
    metadata: Annotated[Any, Option("A sheet with true labels, or the covariates that the model needs.", kind=Path)]
    label: Annotated[str | None, Option("Score the predictions against this column of the metadata.")]


class Adapting(Choosing, total=False):
    prevalence: Annotated[float | None, Option("The positive class's share of unlabelled samples.", above=0, below=1)]
    keep_support_vectors: Annotated[bool, Option("Save an svm, although it holds training profiles.", False)]


class Validating(Choosing, CrossChecking, Judging, Seeding, total=False):
    subject: Annotated[str | None, Option("The column of people or cages, or none. It is found if not given.")]
    study: Annotated[str | None, Option("Also score each value of this column.")]
    ignore: Annotated[Sequence[str] | None, Option("Leave these metadata columns out of every guess and check.")]
    report: Annotated[bool, Option("Write the report.", True)]


class ScreenChoices(Targeting, Splitting, Seeding, total=False):
    where: Annotated[Sequence[str] | None, Option("Keep only these samples: week=0, site!=ileum, 'age>=18'.")]
    covariate: Annotated[Sequence[str] | None, Option("Also give what the microbiome adds to these columns.")]
    report: Annotated[bool, Option("Write the report.", True)]


class Augmenting(Seeding, total=False):
    augment: Annotated[float, Option("Synthetic samples for each real one.", 1.0, above=0, max=100)]


class Simulation(Seeding, total=False):
    """What MetaNN's generator makes."""

    design: Annotated[
        Literal["text", "script"],
        Option("Follow the paper's text, or its authors' script, in which --e2 and --e3 swap meanings.", "text"),
    ]
    classes: Annotated[int, Option("Classes, each with its own profile.", 8, min=2)]
    samples_per_class: Annotated[int, Option("Samples drawn from each profile.", 100, min=1)]
    features: Annotated[int, Option("Features in the table.", 100, min=1)]
    e1: Annotated[float, Option("The chance that a zero is read as 1 to 5.", 0.0, min=0, max=1)]
    e2: Annotated[float, Option("The chance that a count is read as zero.", 0.0, min=0, max=1)]
    e3: Annotated[float, Option("The chance that a count moves by 1 to count + 1.", 0.0, min=0, max=1)]


# fmt: on
class Evaluating(Combining, Reading, Labelling, Validation, Settings, Running): ...


class TrainOptions(Training, Evaluating): ...


class CompareOptions(Comparing, Evaluating): ...


class ScreenOptions(ScreenChoices, Reading): ...


class PredictOptions(Predicting, Combining, Reading): ...


class AdaptOptions(Adapting, Combining, Reading): ...


class ValidateOptions(Validating, Combining, Reading): ...


class AugmentOptions(Augmenting, Reading, Classing): ...


@cache
def described(group: type) -> dict[str, Option]:
    """A group's options by name, completed from their annotations."""
    options = {}
    for name, hint in typing.get_type_hints(group, include_extras=True).items():
        annotation, option = get_args(hint)
        forms = get_args(annotation) if get_origin(annotation) in (typing.Union, UnionType) else (annotation,)
        form = [form for form in forms if form is not NoneType][-1]
        if form is Any:
            options[name] = replace(option, takes_objects=True)
        elif get_origin(form) is Literal:
            options[name] = replace(option, kind=str, choices=get_args(form))
        elif get_origin(form) is Sequence:
            options[name] = replace(option, kind=get_args(form)[0], many=True)
        else:
            options[name] = replace(option, kind=form)
    return options


def check_options(given: Mapping[str, Any], group: type[Group]) -> Group:
    """Every option of a group, with a checked value or its default. None stands for the default."""
    options = described(group)
    if unknown := given.keys() - options.keys():
        from difflib import get_close_matches

        near = get_close_matches(min(unknown), options, 1)
        advice = f"Did you mean {near[0]!r}?" if near else f"The options are {', '.join(options)}."
        raise InputError(f"There is no option {some(sorted(unknown))}. {advice}")
    values = {name: options[name].checked(name, value) for name, value in given.items() if value is not None}
    return cast(
        Group, {n: option.default if values.get(n) is None else values[n] for n, option in options.items()}
    )


def pick(options: Mapping[str, Any], group: type[Group]) -> Group:
    """The options that belong to a group and have a value."""
    return cast(Group, {name: options[name] for name in described(group) if options.get(name) is not None})


def flag(name: str) -> str:
    """An option as the command line and messages spell it."""
    return "--" + name.replace("_", "-")


def _is_several(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)


def checked_kind(kind: str) -> Values:
    """One kind of values, as --values names it."""
    kind = Option("", choices=KINDS_OF_VALUES).checked("values", kind)
    return "shares" if kind in WHOLES else cast(Values, kind)
