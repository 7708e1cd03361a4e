"""Where a report answers each item of TRIPOD+AI (Collins et al. 2024) on methods and results."""

from collections.abc import Collection

from phenotax.report.focus import Focus
from phenotax.report.pieces import Listing
from phenotax.run.outcome import CrossValidation

TITLE = "TRIPOD+AI checklist: where each answer is"
SOURCE = "The items are those of Collins et al. 2024, BMJ 385:e078378, doi:10.1136/bmj-2023-078378, in other words."
AUTHOR, METHODS = "Only you can say.", "Methods."
# Items for only the making of a model, or only its testing on other data.
DEVELOPMENT, EVALUATION = ("9a", "12a", "12b", "12c", "15", "22"), ("12f", "12g", "20c", "24")


def checklist(focus: Focus, figures: Collection[str]) -> Listing:
    """The items that apply to this kind of run."""
    run = focus.evaluation
    is_training = isinstance(run, CrossValidation)
    studies = (
        "Checks: scores by study."
        if run.design.studies is not None
        else "Not examined; --study COLUMN does so."
    )
    subgroups = (
        "Checks: scores in each subgroup." if run.options.get("by") else "For subgroups, add --by COLUMN."
    )
    flow = "Checks: who was left out, and why." if run.left_out else "No sample of the table was left out."
    size = (
        "Checks: the learning curve." if "learning-curve" in figures else "--learning-curve can support it."
    )
    splits = " splits.tsv has each split's." * is_training
    adapting = "Nothing was updated here. If you ran `phenotax adapt`, validate that model too."
    items = [
        ("5a", "Where the data came from, and whom they represent", AUTHOR),
        ("5b", "The dates of recruitment and follow-up", AUTHOR),
        ("6a", "The setting, and the centres", AUTHOR),
        ("6b", "Who was eligible", f"{AUTHOR} Methods give any choice of samples that was made here."),
        ("6c", "Any treatments, and how they were dealt with", AUTHOR),
        ("7", "Preparing and checking the data", "Methods and their notes. Add your sequencing and profiling."),
        ("8a", "The outcome, and how and when it was judged", f"Methods name it. For the rest: {AUTHOR.lower()}"),
        ("8b", "Who judged the outcome", AUTHOR),
        ("8c", "Whether they were blinded", AUTHOR),
        ("9a", "How the predictors were chosen", "Methods. Say if you filtered the table beforehand."),
        ("9b", "The predictors, and how they were measured", "Methods count them. Add your laboratory's methods."),
        ("9c", "Who judged any subjective predictors", AUTHOR),
        ("10", "Why there are this many samples", f"{AUTHOR} {size if is_training else ''}".strip()),
        ("11", "Missing data", f"Methods. {flow}"),
        ("12a", "How the data were divided", "Methods, and splits.tsv."),
        ("12b", "How the predictors were transformed", METHODS),
        ("12c", "The model, its tuning and its internal validation", METHODS),
        ("12d", "How differences between centres were handled", METHODS if run.design.studies is not None else studies),
        ("12e", "The measures of performance", METHODS),
        ("12f", "Any updating of the model", adapting),
        ("12g", "How the predictions were worked out", "Methods, and the command under them."),
        ("13", "What was done about unequal classes", METHODS if focus.classes else "It doesn't apply to a number."),
        ("14", "What was done about fairness", f"The model was not adjusted for it. {subgroups}"),
        ("15", "What the model gives, and its threshold", METHODS),
        ("16", "How the training and test data differ", _difference(focus, is_training)),
        ("17", "Ethical approval and consent", AUTHOR),
        ("20a", "The flow of participants", f"{flow} Add those who never reached the table."),
        ("20b", "Their characteristics", "Cohort: its table, which has the columns of your sheet."),
        ("20c", "How they compare with the training cohort", "Set the cohort's table beside the training report's."),
        ("21", "The numbers of people and events in each analysis", f"Methods, and the cohort's table.{splits}"),
        ("22", "The model, for others to use", "Share model.phenotax from `phenotax train`, and say on what terms."),
        ("23a", "Performance, with intervals, also in subgroups", f"Performance. {subgroups}"),
        ("23b", "Performance in each centre", studies),
        ("24", "The results of any updating", adapting),
    ]  # fmt: skip
    skipped = EVALUATION if is_training else DEVELOPMENT
    rows = [list(item) for item in items if item[0] not in skipped]
    return Listing("methods", TITLE, ["Item", "It asks for", "Where"], rows, prose=True)


def _difference(focus: Focus, is_training: bool) -> str:
    if is_training and focus.evaluation.design.studies is None:
        return "Both come from this cohort. To test on another, run `phenotax validate`."
    return AUTHOR
