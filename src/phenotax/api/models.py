"""The verb that lists the ready-made models."""

from typing import Any

from phenotax.model.file.storage import read_model
from phenotax.model.reference import Reference, mean_auc, public_names


def models() -> list[dict[str, Any]]:
    """Each ready-made model's `name`, what its `case`s have, its `population`, and its mean `auc` in new studies.

    Give a name wherever a model file is taken. `inspect` has the whole card.
    """
    return [
        {
            "name": reference.name,
            "case": reference.case,
            "population": reference.population,
            "auc": {" ".join(kind): round(mean_auc(own), 3) for kind, own in reference.groups().items()},
        }
        for reference in references()
    ]


def references() -> list[Reference]:
    return [reference for name in public_names() if (reference := read_model(name).card.reference)]
