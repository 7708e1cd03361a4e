"""The forms' fields, made from the verbs' options, and the way back from what was typed to a verb's arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from phenotax import options
from phenotax.options import Option, described
from phenotax.run.provenance import Command

GROUPS = {
    "train": options.TrainOptions,
    "screen": options.ScreenOptions,
    "predict": options.PredictOptions,
    "validate": options.ValidateOptions,
    "adapt": options.AdaptOptions,
}
# The verbs that take a saved model. They share one list of files, and the others share another.
WITH_MODEL = ("predict", "validate", "adapt")
# Where each verb's outputs go, inside a run's folder.
OUTPUTS = {
    "train": {"out": "."},
    "screen": {"out": "."},
    "predict": {"out": "predictions.csv", "pages": "pages"},
    "validate": {"out": "."},
    "adapt": {"out": "adapted.phenotax"},
}
# Options that name files get them from the uploads and never from typed text, so the page can read no other file.
# A scheduler would be sent the profiles, and the page always has a report and explanations.
NOT_OFFERED = ("scheduler", "report", "explain", "also")
LABEL = Option("The column to predict.", kind=str)
LABELS = Option("The columns to score. If you tick none, every usable one is scored.", kind=str, many=True)
TRUTH = Option("The column of the metadata with the known labels.", kind=str)
# The choice of label by which a user says that a sheet holds none to adapt with.
NO_LABELS = "(no labels)"
OTHER_HEADINGS = Option("The label's headings in sheets that call it something else.", kind=str, many=True)
IN_VIEW = {
    "train": ("label", "other_headings", "relabel", "subject", "study", "rank", "positive"),
    "screen": ("label", "subject", "study", "rank"),
    "predict": (),
    "validate": ("label", "relabel"),
    "adapt": ("label", "relabel", "prevalence"),
}
FOLDS = {
    options.Labelling: "Samples and classes",
    options.Reading: "Reading the files",
    options.Validation: "Testing",
    options.Training: "Model",
    options.Settings: "Model settings",
    options.Running: "Running",
}
# For options whose names are not plain words.
TITLES = {
    "relabel": "Classes",
    "classes": "Classes to compare",
    "positive": "Positive class",
    "subject": "Subject column",
    "study": "Study column",
    "ignore": "Columns to ignore",
    "covariate": "Covariates",
    "by": "Subgroups",
    "time": "Time column",
    "ahead": "Samples ahead",
    "where": "Only samples where",
    "same_ids": "Same IDs in every file",
    "task": "Kind of label",
    "jobs": "Fits at once",
    "min_prevalence": "Least prevalence",
    "min_abundance": "Least abundance",
}
# For options that are not entered here as they are on the command line.
HELPS = {
    "values": "Shares are counts or percentages. Intensities are levels, as of metabolites. Transformed values are"
    " CLRs, z-scores or logarithms.",
    "relabel": "Classes can be merged, renamed or left out. The sheet itself is not changed.",
    "where": "Conditions such as week=0, site!=ileum or age>=18.",
    "task": "Classification predicts classes, and regression a number.",
}
Entered = str | list[str]


@dataclass(frozen=True)
class Field:
    """An option in a form. Verbs that have the same option have equal fields, and so share what was entered."""

    name: str
    option: Option

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name.replace("_", " ").capitalize())

    @property
    def help(self) -> str:
        return HELPS.get(self.name, self.option.help)

    @property
    def fold(self) -> str:
        """The heading that it is folded under, unless it is in view."""
        return next((title for group, title in FOLDS.items() if self.name in described(group)), "Other")

    def value(self, entered: Entered) -> Any:
        """What was entered, as the verb takes it, or an InputError."""
        texts = (
            entered if isinstance(entered, list) else entered.splitlines() if self.option.many else [entered]
        )
        values = [self._typed(text.strip()) for text in texts if text.strip()]
        if not values:
            return None
        return self.option.checked(self.name, values if self.option.many else values[0])

    def _typed(self, text: str) -> Any:
        if self.option.kind is bool:
            return text == "yes"
        try:
            return self.option.kind(text)
        except ValueError:
            return text  # The option's own check says what is wrong with it.


@cache
def fields_of(verb: str) -> dict[str, Field]:
    """A verb's fields by name."""
    offered = {
        name: option
        for name, option in described(GROUPS[verb]).items()
        if option.kind is not Path and name not in NOT_OFFERED
    }
    if verb == "predict":  # Scoring against labels is the screen for validating.
        offered = {name: option for name, option in offered.items() if name in described(options.Reading)}
    else:
        offered["label"] = {"train": LABEL, "screen": LABELS}.get(verb, TRUTH)
    if verb == "train":
        offered["other_headings"] = OTHER_HEADINGS
    return {name: Field(name, option) for name, option in offered.items()}


def command(verb: str, arguments: Mapping[str, Any]) -> str:
    """The command line for a verb's arguments."""
    rest = dict(arguments)
    files = [*([rest.pop("model")] if verb in WITH_MODEL else []), *rest.pop("table", ())]
    outputs = {name: f"phenotax-{verb}" if path == "." else path for name, path in OUTPUTS[verb].items()}
    return str(Command(verb, files, rest | outputs))
