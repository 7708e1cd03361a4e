"""Predict a host's phenotype from microbiome profiles. Each name loads its module on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phenotax.errors import InputError
from phenotax.version import __version__

if TYPE_CHECKING:
    from phenotax.datasets import augment, convert, inspect, simulate
    from phenotax.demonstration import demo
    from phenotax.estimators import Classifier, Regressor
    from phenotax.formats import read_table
    from phenotax.model.loading import load
    from phenotax.model.model import Model
    from phenotax.prediction import predict
    from phenotax.result import Comparison, Result
    from phenotax.table import Table
    from phenotax.training import compare, train

__all__ = [
    "Classifier", "Comparison", "InputError", "Model", "Regressor", "Result", "Table", "__version__",
    "augment", "compare", "convert", "demo", "inspect", "load", "predict", "read_table", "simulate", "train",
]  # fmt: skip

_HOMES = {
    "datasets": ("augment", "convert", "inspect", "simulate"),
    "demonstration": ("demo",),
    "estimators": ("Classifier", "Regressor"),
    "formats": ("read_table",),
    "model.loading": ("load",),
    "model.model": ("Model",),
    "prediction": ("predict",),
    "result": ("Comparison", "Result"),
    "table": ("Table",),
    "training": ("compare", "train"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"phenotax.{module}"), name)
    raise AttributeError(f"module 'phenotax' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
