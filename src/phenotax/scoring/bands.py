"""Held-out answers counted in a few wide bands, which a shared model file can hold without any one sample's."""

import math
from typing import Any

import numpy as np

from phenotax.scoring.metrics import HeldOut

BANDS = 10


def in_bands(held_out: HeldOut) -> dict[str, Any]:
    """The bands' `edges`, and the whole percentage of predictions in each. The end bands take all beyond them.

    For classes, `own` has each class's probability among its own samples, and `others` among the rest. For a
    number there are the `true` and the `predicted` values.
    """
    truth, probabilities = held_out.truth, held_out.probabilities
    if held_out.target.classes:
        edges, classes = np.linspace(0, 1, BANDS + 1).round(6), range(held_out.target.outputs)
        return {
            "edges": edges.tolist(),
            "own": [_percentages(probabilities[truth == c, c], edges) for c in classes],
            "others": [_percentages(probabilities[truth != c, c], edges) for c in classes],
        }
    edges = _round_edges(truth)
    return {
        "edges": edges.tolist(),
        "true": _percentages(truth, edges),
        "predicted": _percentages(probabilities, edges),
    }


def _percentages(values: np.ndarray, edges: np.ndarray) -> list[int]:
    counts = np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
    return [round(100 * count / max(len(values), 1)) for count in counts.tolist()]


def _round_edges(values: np.ndarray) -> np.ndarray:
    """Round numbers around most of the values. The least and the greatest would each be one sample's."""
    low, high = np.quantile(values, [0.025, 0.975])
    min_step = ((high - low) or abs(high) or 1) / BANDS
    power = math.floor(math.log10(min_step))
    step = next(size * 10.0**power for size in (1, 2, 5, 10) if size * 10.0**power >= min_step)
    return (np.arange(math.floor(low / step), math.floor(high / step) + 2) * step).round(max(-power, 0))
