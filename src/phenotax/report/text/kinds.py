"""What is said of several kinds of data, and of values that are no shares."""

from phenotax.data.table import Table
from phenotax.errors import counted
from phenotax.report.focus import Focus
from phenotax.report.wording import listed

UNITS = {"counts": "read counts", "percent": "percentages", "fraction": "proportions", "other": "abundances"}
SCALED = {
    "intensities": "Intensities were divided by their sample's median quotient (Dieterle et al. 2006) to the power 0.8,"
    " where it had 30 or more. Each feature's logarithm was standardised in the training samples",
    "transformed": "The values had been transformed beforehand, outside the validation, and each feature was"
    " standardised in the training samples",
}

TESTED = {
    "shares": ("log abundance", "its log relative abundance, with zeros at half its least value"),
    "intensities": (
        "log intensity",
        "its log intensity, with zeros at half its least value and gaps at its median",
    ),
    "transformed": ("the value as given", "its value as given, with gaps at its median"),
}


def scaling(focus: Focus) -> list[str]:
    """How each table was scaled, for the methods."""
    if len(focus.cohort.tables) == 1:
        return [_scaling(focus.cohort.table)]
    return [
        f"The table “{name}” had {counted(len(table.features), 'feature')} in"
        f" {counted(int(table.present().sum()), 'sample')}. {_scaling(table)}"
        for name, table in focus.cohort.tables.items()
    ]


def _scaling(table: Table) -> str:
    if table.kind.is_relative:
        return f"Each sample's {UNITS[table.unit]} were scaled to sum to one."
    return f"{SCALED[table.kind.name]}, held within three standard deviations, and taken as its mean where missing."


def combining(focus: Focus) -> list[str]:
    """How the tables became one prediction, for the methods."""
    if len(focus.cohort.tables) == 1:
        return []
    weighting, joining = (
        [f"“{outcome.name}”" for outcome in focus.outcomes if outcome.method.learner.side_by_side == joins]
        for joins in (False, True)
    )
    sentences = []
    if weighting:
        sentences += [
            f"{f'In {listed(weighting)}, each' if focus.compares else 'Each'} table was fitted by itself, and their"
            " scores were added with weights that each split learned by inner validation."
        ]
    if joining:
        sentences += [
            f"{f'In {listed(joining)}, the' if focus.compares else 'The'} tables' inputs were scaled to equal total"
            " variance and set side by side."
        ]
    if not all(table.present().all() for table in focus.cohort.tables.values()):
        sentences += [
            "A sample that lacked a table was scored from the others. Each table's scores were calibrated to the labels"
            " of all training samples, so that lacking one carried no information."
        ]
    return sentences


def tested_scale(focus: Focus) -> str:
    """What an association's effect is measured on, for a caption."""
    return " or ".join(short for kind, (short, _) in TESTED.items() if kind in focus.kinds)


def tested_values(focus: Focus) -> str:
    """The same in full, for the methods."""
    return "; or ".join(full for kind, (_, full) in TESTED.items() if kind in focus.kinds)


def distance(focus: Focus) -> str:
    """What the principal coordinates show."""
    table = focus.cohort.table
    measure = (
        "Bray-Curtis dissimilarity" if table.kind.is_relative else "the distance between standardised values"
    )
    first, *others = focus.cohort.tables
    return f"{measure} in “{first}”" if others else measure
