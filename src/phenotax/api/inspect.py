"""The verb that says what a file holds."""

from typing import Any, Unpack

from phenotax.api.model import load
from phenotax.files import StrPath
from phenotax.io.describe import describe
from phenotax.model.abundance_model import AbundanceModel
from phenotax.model.file.storage import is_model_file
from phenotax.options import Reading, check_options
from phenotax.report.text.reference import card


def inspect(path: StrPath, **options: Unpack[Reading]) -> dict[str, Any]:
    """What a table, a metadata sheet, a taxonomy or a model holds."""
    if not is_model_file(path):
        return describe(path, **check_options(options, Reading) | {"keep_host": True})
    model = load(path)
    first, genera = model.fitted.first, model.fitted.genus_model
    about = {name: value for name, value in model.about.items() if name != "held_out"}
    if reference := model.fitted.card.reference:
        del about["reference"]["controls"]
        about["card"] = list(card(reference).values())
    return {
        "kind": "model",
        "label": model.fitted.target.label,
        "classes": list(model.classes),
        "threshold": model.threshold,
        "features": len(model.features),
        "tables": model.tables,
        "rank": first.rank if isinstance(first, AbundanceModel) else None,
        "genera_in_companion": len(genera.first.features) if genera else None,
        "covariates": model.fitted.adjustment.encoding.columns if model.fitted.adjustment else [],
        **about,
    }
