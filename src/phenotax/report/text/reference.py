"""The card of a ready-made model, in the same words wherever it is shown."""

from phenotax.errors import counted
from phenotax.model.reference import Reference, mean_auc
from phenotax.report.wording import listed, number


def purpose(reference: Reference) -> str:
    return (
        f"{reference.name} tells people with {reference.case} from controls. It is for {reference.population},"
        " and is no diagnosis."
    )


def accuracy(reference: Reference) -> str:
    means = [
        f"{number(mean_auc(studies))} in {len(studies)} {test.replace(' ', '-')} {sequencing}"
        f" {'study' if len(studies) == 1 else 'studies'}"
        for (test, sequencing), studies in reference.groups().items()
    ]
    return f"Its mean AUC, unadapted, is {listed(means)}."


def reactions(reference: Reference) -> str:
    others = [f"{condition} ({number(auc)})" for condition, auc in reference.reacts_to.items()]
    return f"For other conditions, where 0.5 is no reaction, its AUC is: {listed(others)}."


def card(reference: Reference) -> dict[str, str]:
    """Its sentences, by their topics. The table of its studies goes with them wherever there is room."""
    trained = sum(study.samples for study in reference.studies if study.test == "held out")
    return {
        "Use": purpose(reference),
        "Accuracy": accuracy(reference),
        "Specificity": reactions(reference),
        "Data": f"It learned from {counted(trained, 'sample')}, of {reference.credit}.",
    }


def study_rows(reference: Reference) -> list[list[str]]:
    """A table of its AUC in each study, with a heading."""
    rows = (
        [study.study, study.test, study.sequencing, f"{study.samples:,}", number(study.auc)]
        for study in reference.studies
    )
    return [["Study", "Test", "Sequencing", "Samples", "AUC"], *rows]
