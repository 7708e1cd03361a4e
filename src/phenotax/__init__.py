"""Predict a host's phenotype from microbiome profiles. Each name loads its module on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phenotax.errors import InputError
from phenotax.version import __version__

if TYPE_CHECKING:
    from phenotax.api.adapt import adapt
    from phenotax.api.demo import demo
    from phenotax.api.estimators import Classifier, Regressor
    from phenotax.api.model import Model, load
    from phenotax.api.models import models
    from phenotax.api.predict import predict
    from phenotax.api.results import Comparison, Result
    from phenotax.api.screen import Screening, screen
    from phenotax.api.train import train
    from phenotax.api.validate import Validated, validate
    from phenotax.data.table import Table
    from phenotax.io.read import read_table

__all__ = [
    "Classifier", "Comparison", "InputError", "Model", "Regressor", "Result", "Screening", "Table", "Validated",
    "__version__", "adapt", "augment", "compare", "convert", "demo", "inspect", "load", "models", "predict",
    "read_table", "screen", "simulate", "train", "validate",
]  # fmt: skip

# Any other name is a verb, whose module has its name.
_HOMES = {
    "Classifier": "api.estimators", "Regressor": "api.estimators", "Model": "api.model", "load": "api.model",
    "Comparison": "api.results", "Result": "api.results", "Table": "data.table", "read_table": "io.read",
    "Screening": "api.screen", "Validated": "api.validate",
}  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"phenotax.{_HOMES.get(name, f'api.{name}')}"), name)
    raise AttributeError(f"module 'phenotax' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
