"""What a model file holds: each part's tag and fields, by the names that they are stored under.

Stored names belong to the format, and attributes to the code, so either can change without the other. To change
what is stored, raise FORMAT and add the step that upgrades older files. CONTRIBUTING.md has the rest.
"""

from collections.abc import Callable
from typing import Any

from phenotax.data.scaling import Scaling
from phenotax.data.target import Classes, Number, class_names
from phenotax.model.covariates import Adjustment, Encoding
from phenotax.model.file import format_1
from phenotax.model.file.archive import Part
from phenotax.model.fitted import FittedModel
from phenotax.model.fusion import Weighing
from phenotax.model.guard import Guard
from phenotax.model.guard.levels import LevelGuard
from phenotax.model.guard.repairs import Repairs
from phenotax.model.guard.samples import Limits, Usual
from phenotax.model.guard.tables import Means
from phenotax.model.mix import Member, Mix
from phenotax.model.predictors.additive import Curves, Linear, Steps
from phenotax.model.predictors.network import Network
from phenotax.model.predictors.support_vectors import SupportVectors
from phenotax.model.predictors.trees import Trees
from phenotax.model.transform import Joined, Transform

FORMAT = 2
# For each earlier format, the function that turns its content into that of the next.
UPGRADES: dict[int, Callable[[Any], Any]] = {1: format_1.upgrade}


def _model(label: str, classes: tuple[str, ...], **others: Any) -> FittedModel:
    return FittedModel(Classes(label, classes) if classes else Number(label), **others)


GUARD = "samples usual limits means depths strangeness repairs"
PARTS = (
    Part(
        "Model",
        FittedModel,
        "label classes features lineages rank keep_host mix call_weights typical guard adjustment about"
        " usual companion name scaling also weighing",
        taken={"label": lambda model: model.target.label, "classes": lambda model: class_names(model.target)},
        build=_model,
    ),
    Part("Mix", Mix, "members offset"),
    Part("Member", Member, "transform predictor weight"),
    Part("Transform", Transform, "columns name min_abundance floor centre scale starts"),
    Part("Joined", Joined, "parts"),
    Part("Scaling", Scaling, "reference centre spread"),
    Part("Weighing", Weighing, "weights neutral joint typical"),
    Part("Linear", Linear, "weights intercept"),
    Part("Curves", Curves, "step weights intercept"),
    Part("Steps", Steps, "cuts weights intercept"),
    Part("Trees", Trees, "roots feature threshold children value intercept votes"),
    Part("Network", Network, "weights biases activation"),
    Part("SupportVectors", SupportVectors, "vectors weights intercept gamma"),
    Part(format_1.TAG, Guard, GUARD, build=format_1.guard),  # Only read: a type is written as its last part.
    Part("Guard", Guard, GUARD),
    Part("LevelGuard", LevelGuard, "samples least_coverage most_distance means"),
    Part("Usual", Usual, "prevalence few_found centre spread"),
    Part(
        "Limits",
        Limits,
        "least_coverage least_called least_placed least_likeness most_distance most_surplus most_smallest"
        " most_unknown most_species",
    ),
    Part("Means", Means, "centres people variance freedom tolerance"),
    Part("Repairs", Repairs, "detection_limit"),
    Part("Adjustment", Adjustment, "encoding linear"),
    Part("Encoding", Encoding, "numeric text"),
)


def upgraded(content: Any, written_in: int) -> Any:
    """A manifest's content as the current format would hold it."""
    for number in range(written_in, FORMAT):
        content = UPGRADES[number](content)
    return content
