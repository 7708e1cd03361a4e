"""Every option, with its one name, default and description, for the command line and Python alike.

This module imports nothing heavy, so that `--help` is quick.
"""

from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from phenotax.errors import InputError, some

# Each model's name, and where its `Learner` is. Modules load on first use.
MODELS = {
    "ensemble": "phenotax.learners.ensemble:ENSEMBLE",
    "metann-mlp": "phenotax.learners.metann:MLP",
    "metann-cnn": "phenotax.learners.metann:CNN",
    "megad": "phenotax.learners.megad:MEGAD",
    "svm": "phenotax.learners.svm:SVM",
    "forest": "phenotax.learners.baselines:FOREST",
    "boosting": "phenotax.learners.baselines:BOOSTING",
    "naive-bayes": "phenotax.learners.baselines:NAIVE_BAYES",
    "lasso": "phenotax.learners.penalised:LASSO",
    "ridge": "phenotax.learners.penalised:RIDGE",
}
Rank = Literal["domain", "phylum", "class", "order", "family", "genus", "species", "strain", "all"]
TransformName = Literal[
    "relative", "css", "log2", "clr", "log", "unit-log", "sqrt", "root4", "unit-root4", "presence"
]
Rescale = Literal["none", "standard", "minmax"]
DropoutPlace = Literal["input", "first", "all"]
KINDS: dict[Any, tuple[Any, str]] = {
    int: (int, "a whole number"),
    float: (int | float, "a number"),
    bool: (int, "True or False"),
}


@dataclass(kw_only=True)
class Reading:
    """How a table is read.

    Args:
        rank: Sum features to this rank, or use every rank. A table that lists them all uses species.
        taxonomy: A file with each feature's lineage.
        profiler: The tool behind a table that doesn't say what its numbers mean, such as taxpasta's.
        samples_in: Which way round a plain table is, if that can't be told.
        keep_host: Count host reads as a feature.
    """

    rank: Rank | None = None
    taxonomy: Path | None = None
    profiler: str | None = None
    samples_in: Literal["rows", "columns"] | None = None
    keep_host: bool = False


@dataclass(kw_only=True)
class Labelling:
    """How the label is understood.

    Args:
        classes: Compare only these classes.
        positive: Which of two classes is the positive one.
        task: Whether the label holds classes or numbers.
    """

    classes: list[str] | None = None
    positive: str | None = None
    task: Literal["auto", "classification", "regression"] = "auto"


@dataclass(kw_only=True)
class Validation:
    """How a model is put to the test.

    Args:
        subject: The column that says whose each sample is, or none. By default it is looked for.
        study: Leave out one value of this column at a time, or none.
        covariate: Also score these columns, alone and together with the microbiome.
        keep_covariates: Make the covariates part of the model, which then needs them to predict.
        splits: Use the splits in this file, which has the form of splits.tsv.
        folds: Folds of cross-validation; 5 by default.
        repeats: Repeats of it; 2 by default, or 1 above 1,000 samples.
        holdout: Make one training, validation and test split, with this share to test (MegaD's is 0.15).
        permutations: Test against chance with this many shuffles of the label.
    """

    subject: str | None = None
    study: str | None = None
    covariate: list[str] | None = None
    keep_covariates: bool = False
    splits: Path | None = None
    folds: int | None = None
    repeats: int | None = None
    holdout: float | None = None
    permutations: int = 0


@dataclass(kw_only=True)
class Running:
    """How the work is done.

    Args:
        seed: Decides every random choice.
        jobs: Fits to run at once; by default one for each core. It never changes a result.
        scheduler: Run the fits on the Dask scheduler at this address.
    """

    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """How a model is fitted. None means the model's own default.

    Args:
        min_prevalence: Drop features found in less than this share of the training samples (0 to 1).
        min_abundance: Treat relative abundances below this share as zero (0.0003 is 0.03%).
        normalise: What is done to relative abundances before the model sees them.
        rescale: Then standardise each feature, or rescale it to [0, 1].
        augment: Synthetic negative binomial samples to add for each training sample; 0 for none.
        layers: Hidden layers of a network.
        units: Units in each hidden layer: one number for all, or one for each layer.
        dropout: Share of units dropped in training; 0 for none.
        dropout_at: Drop inputs, the first hidden layer's units, or those of every hidden layer.
        learning_rate: Step size of the optimiser.
        weight_decay: Penalty on the size of a network's weights.
        batch_size: Samples in each training step.
        epochs: Passes over the training samples.
        calibrate: Calibrate probabilities by validation inside the training samples.
        search: Try up to this many random settings, chosen among inside the training samples.
        patience: End a search after this many trials without a gain.
    """

    min_prevalence: float | None = None
    min_abundance: float | None = None
    normalise: TransformName | None = None
    rescale: Rescale | None = None
    augment: float | None = None
    layers: int | None = None
    units: tuple[int, ...] | None = None
    dropout: float | None = None
    dropout_at: DropoutPlace | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    batch_size: int | None = None
    epochs: int | None = None
    calibrate: bool | None = None
    search: int | None = None
    patience: int | None = None


@dataclass(kw_only=True)
class Simulation:
    """What MetaNN's generator makes.

    Args:
        classes: Classes, each with its own profile.
        samples_per_class: Samples drawn from each profile.
        features: Features in the table.
        e1: The chance that a zero is read as 1 to 5.
        e2: The chance that a count is read as zero.
        e3: The chance that a count moves up or down by 1 to count + 1.
        seed: Decides every random choice.
    """

    classes: int = 8
    samples_per_class: int = 100
    features: int = 100
    e1: float = 0.0
    e2: float = 0.0
    e3: float = 0.0
    seed: int = 0


def given(options: Any) -> dict[str, Any]:
    """The options of a group that have a value."""
    values = {field.name: getattr(options, field.name) for field in fields(options)}
    return {name: value for name, value in values.items() if value is not None}


def sort_into(options: dict[str, Any], *groups: type) -> list[Any]:
    """Deal keyword options into their groups."""
    known = [field.name for group in groups for field in fields(group)]
    if unknown := options.keys() - known:
        raise InputError(f"There is no option {some(sorted(unknown))}. The options are {', '.join(known)}.")
    return [
        group(
            **{f.name: _plain(f, options[f.name]) for f in fields(group) if options.get(f.name) is not None}
        )
        for group in groups
    ]


def flag(name: str) -> str:
    """An option as the command line and messages spell it."""
    return "--" + name.replace("_", "-")


def _plain(field: Field, value: Any) -> Any:
    """NumPy's numbers and arrays as Python's own. Text for a number would fail later, and less clearly."""
    kind = (get_args(field.type) or [field.type])[0]
    if hasattr(value, "tolist") and kind is not Path:
        value = value.tolist()
    allowed, words = KINDS.get(kind, (object, ""))
    if not isinstance(value, allowed):
        raise InputError(f"{flag(field.name)} must be {words}, not {value!r}.")
    return value


def listed(value: Any) -> list[Any]:
    """An option that takes several values, given as none, one or many."""
    return [] if value is None else [value] if isinstance(value, str) else list(value)
