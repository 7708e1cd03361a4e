"""From scores to what users read: probabilities, calls and tables of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phenotax.model.mix import softmax


def answers(scores: np.ndarray) -> np.ndarray:
    """(samples, classes) probabilities, or one number for each sample."""
    return softmax(scores) if scores.shape[1] > 1 else scores[:, 0]


def call_weights(y: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's share in training, to the power −2/3.

    A power of 0 would maximise accuracy, and −1 balanced accuracy. F1 is best in between.
    """
    return (len(y) / np.bincount(y, minlength=n_classes).clip(1)) ** (2 / 3) if n_classes else np.ones(0)


def call(values: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """The class with the largest weighted probability; None for a numeric label."""
    return (values * weights).argmax(axis=1) if weights.size else None


def threshold(weights: np.ndarray) -> float | None:
    """The probability above which the second of two classes is called."""
    return float(weights[0] / weights.sum()) if len(weights) == 2 else None


def answer_frame(values: np.ndarray, calls: np.ndarray | None, classes: Sequence[str]) -> pd.DataFrame:
    """The columns `predicted` and `p_<class>`."""
    if calls is None:
        return pd.DataFrame({"predicted": values})
    probabilities = {f"p_{name}": values[:, position] for position, name in enumerate(classes)}
    return pd.DataFrame({"predicted": np.array(classes, object)[calls], **probabilities})
