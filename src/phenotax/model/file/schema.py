"""What a model file holds: each part's tag and fields.

To change what is stored, raise FORMAT and add the step that upgrades older files. CONTRIBUTING.md has the rest.
"""

from collections.abc import Callable
from typing import Any

from phenotax.data.scaling import Scaling
from phenotax.data.target import Classes, Continuous
from phenotax.model.abundance_model import AbundanceModel
from phenotax.model.card import Card
from phenotax.model.covariates import Adjustment, Encoding
from phenotax.model.ensemble import Ensemble, Member
from phenotax.model.file import format_1, format_2
from phenotax.model.file.archive import Layout
from phenotax.model.fitted import FittedModel
from phenotax.model.fusion import Weighting
from phenotax.model.measurement_model import MeasurementModel
from phenotax.model.predictors.additive import Curves, Linear, Steps
from phenotax.model.predictors.network import Network
from phenotax.model.predictors.support_vectors import SupportVectors
from phenotax.model.predictors.trees import Trees
from phenotax.model.shift.abundances import AbundanceDetector
from phenotax.model.shift.measurements import MeasurementDetector
from phenotax.model.shift.repairs import Repairs
from phenotax.model.shift.samples import Limits, Usual
from phenotax.model.shift.tables import Means
from phenotax.model.transform import Joined, Transform

FORMAT = 3
# For each earlier format, the function that turns its content into that of the next.
UPGRADES: dict[int, Callable[[Any], Any]] = {1: format_1.upgrade, 2: format_2.upgrade}


def _model(
    label: str,
    classes: tuple[str, ...],
    tables: tuple[tuple[str, Any], ...],
    card: dict[str, Any],
    **others: Any,
) -> FittedModel:
    target = Classes(label, classes) if classes else Continuous(label)
    return FittedModel(target, dict(tables), card=Card.from_dict(card), **others)


LAYOUTS = (
    Layout(
        "Model",
        FittedModel,
        "label classes tables weighting decision_weights prior adjustment genus_model card",
        taken={
            "label": lambda model: model.target.label,
            "classes": lambda model: model.target.classes,
            "tables": lambda model: tuple(model.tables.items()),
            "card": lambda model: model.card.to_dict(),
        },
        build=_model,
    ),
    Layout("AbundanceModel", AbundanceModel, "features lineages ensemble detector rank keep_host"),
    Layout("MeasurementModel", MeasurementModel, "features lineages ensemble detector scaling"),
    Layout("Ensemble", Ensemble, "members offset"),
    Layout("Member", Member, "transform predictor weight typical"),
    Layout("Transform", Transform, "columns name min_abundance floor centre scale starts"),
    Layout("Joined", Joined, "parts"),
    Layout("Scaling", Scaling, "reference centre spread"),
    Layout("Weighting", Weighting, "weights neutral joint"),
    Layout("Linear", Linear, "weights intercept"),
    Layout("Curves", Curves, "step weights intercept"),
    Layout("Steps", Steps, "cuts weights intercept"),
    Layout("Trees", Trees, "roots feature threshold children value intercept votes"),
    Layout("Network", Network, "weights biases activation"),
    Layout("SupportVectors", SupportVectors, "vectors weights intercept gamma"),
    Layout("AbundanceDetector", AbundanceDetector, "samples usual limits means depths strangeness repairs"),
    Layout("MeasurementDetector", MeasurementDetector, "samples min_coverage max_distance means"),
    Layout("Usual", Usual, "prevalence few_found centre spread"),
    Layout(
        "Limits",
        Limits,
        "min_coverage min_called min_placed min_similarity max_distance max_surplus max_smallest max_unknown"
        " max_species",
    ),
    Layout("Means", Means, "centres effective_size variance degrees_of_freedom tolerance"),
    Layout("Repairs", Repairs, "detection_limit"),
    Layout("Adjustment", Adjustment, "encoding linear"),
    Layout("Encoding", Encoding, "numeric text"),
)
# Parts that only an upgrade writes, since they are worked out from an older file's arrays.
BUILDERS: dict[str, Callable[..., Any]] = {
    format_1.TAG: format_1.detector,
    format_2.TAG: format_2.with_prior(_model),
}


def upgraded(content: Any, written_in: int) -> Any:
    """A manifest's content as the current format would hold it."""
    for number in range(written_in, FORMAT):
        content = UPGRADES[number](content)
    return content
