"""The classes that --cross-check names, which a model is tried on but never learns from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phenotax.data.metadata import encode
from phenotax.data.target import Classes, Target, need_two_classes
from phenotax.errors import InputError, some


def other_classes(labels: pd.Series, names: Sequence[str]) -> tuple[Classes, np.ndarray]:
    """Those classes, and each sample's position among them, or -1."""
    others = Classes(str(labels.name), tuple(dict.fromkeys(names)))
    y = encode(labels, others.classes)
    if absent := [name for code, name in enumerate(others.classes) if code not in y]:
        raise InputError(
            f"Column {labels.name!r} has no class {some(absent)} for --cross-check."
            f" It has {some(labels.dropna().unique(), 12)}."
        )
    return others, y


def check_against(target: Target, others: Classes) -> None:
    """Refuse a model that has no cases to call, or that knows one of the other classes."""
    need_two_classes(target, cross_check=len(others.classes) or None)
    if own := [name for name in others.classes if encode(pd.Series([name]), target.classes)[0] >= 0]:
        raise InputError(f"{some(own)} is one of the model's own classes. Leave it out of --cross-check.")
