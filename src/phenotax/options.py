"""Every option, with its one name, default and description, for the command line and Python alike.

This module imports nothing heavy, so that `--help` is quick.
"""

from dataclasses import dataclass, fields
from typing import Any, Literal

ModelName = Literal[
    "ensemble", "metann-mlp", "metann-cnn", "megad", "svm", "forest", "boosting", "naive-bayes", "lasso", "ridge"
]  # fmt: skip
TransformName = Literal["relative", "css", "log2", "clr", "log", "sqrt", "root4", "presence"]
Rescale = Literal["none", "standard", "minmax"]
DropoutPlace = Literal["input", "first", "all"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a model is fitted. None means the model's own default.

    Args:
        min_prevalence: Drop features found in less than this share of the training samples (0 to 1).
        min_abundance: Treat relative abundances below this share as zero (0.0003 is 0.03%).
        transform: What is done to relative abundances before the model sees them.
        rescale: Then standardise each feature, or rescale it to [0, 1].
        augment: Synthetic negative binomial samples to add for each training sample; 0 for none.
        layers: Hidden layers of a network.
        units: Units in each hidden layer: one number for all, or one for each layer.
        dropout: Share of units dropped in training; 0 for none.
        dropout_at: Drop inputs, the first hidden layer's units, or those of every hidden layer.
        learning_rate: Step size of the optimiser.
        weight_decay: Penalty on the size of a network's weights.
        batch_size: Samples in each training step.
        epochs: Passes over the training samples.
        calibrate: Calibrate probabilities by validation inside the training samples.
        search: Try up to this many random settings, chosen among inside the training samples.
        patience: End a search after this many trials without a gain.
    """

    min_prevalence: float | None = None
    min_abundance: float | None = None
    transform: TransformName | None = None
    rescale: Rescale | None = None
    augment: float | None = None
    layers: int | None = None
    units: tuple[int, ...] | None = None
    dropout: float | None = None
    dropout_at: DropoutPlace | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    batch_size: int | None = None
    epochs: int | None = None
    calibrate: bool | None = None
    search: int | None = None
    patience: int | None = None


def given(options: Any) -> dict[str, Any]:
    """The options of a group that have a value."""
    values = {field.name: getattr(options, field.name) for field in fields(options)}
    return {name: value for name, value in values.items() if value is not None}
