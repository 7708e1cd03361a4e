"""Which taxa moved a score, by one method for every predictor: occlusion.

A taxon's contribution on a sample is the score, minus the score with that taxon's input at its median in
training. Some predictors have a short cut to the same numbers.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from phenotax.data.matrices import Matrix, dense
from phenotax.model.ensemble import Ensemble, widen
from phenotax.model.fusion import Fusion
from phenotax.model.predictors.additive import Linear, Piecewise, Predictor
from phenotax.model.predictors.network import Network, activate
from phenotax.model.predictors.trees import Trees

# Numbers held at once, which bounds memory whatever the size of the table.
CELLS = 2_000_000


def contributions(fusion: Fusion, abundances: Matrix) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of rows with their (samples, features, outputs) contributions. They are weighted as the tables are."""
    (n, width), outputs = abundances.shape, len(fusion.weighting.neutral)
    step = 1 + CELLS // (width * outputs)
    for start in range(0, n, step):
        block = dense(abundances[start : start + step])
        total = np.zeros((len(block), width, outputs), np.float32)
        weights = fusion.weighting.of_parts(fusion.present(block)).astype(np.float32)
        for (part, span), weight in zip(fusion.parts(), weights.T, strict=True):
            if len(rows := np.flatnonzero(weight)):
                total[rows, span] += weight[rows, None, None] * ensemble_contributions(
                    part, block[rows, span]
                )
        yield slice(start, start + step), total


def ensemble_contributions(ensemble: Ensemble, abundances: np.ndarray) -> np.ndarray:
    """(samples, features, outputs), which sum to zero over classes."""
    outputs = len(ensemble.offset)
    # Two classes mirror each other, so one column of log-odds is worked out for both.
    total = np.zeros((*abundances.shape, 1 if outputs == 2 else outputs), np.float32)
    for member in ensemble.members:
        assert member.typical is not None
        part = input_contributions(member.predictor, member.transform.apply(abundances), member.typical)
        part = np.diff(part) if part.shape[-1] == 2 else part
        member.transform.credit(total, member.weight * part, abundances)
    return total - total.mean(axis=-1, keepdims=True) if outputs > 2 else widen(total, outputs)


def input_contributions(predictor: Predictor, x: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """(samples, inputs, outputs): each score, minus the score with one input made typical."""
    if isinstance(predictor, Linear):
        return (x - typical)[:, :, None] * predictor.weights
    if isinstance(predictor, Piecewise | Trees):
        return predictor.contributions(x, typical)
    if isinstance(predictor, Network) and predictor.weights[0].ndim == 2:
        # One changed input adds a row of weights to the first layer, which saves the widest product.
        weights, first = predictor.weights[0], x @ predictor.weights[0] + predictor.biases[0]
        rest = replace(predictor, weights=predictor.weights[1:], biases=predictor.biases[1:])

        def rescore(rows: np.ndarray, inputs: np.ndarray) -> np.ndarray:
            moved = first[rows] + (typical[inputs] - x[rows, inputs])[:, None] * weights[inputs]
            return rest.logits(activate(np, moved, predictor.activation))

        return _occlude(predictor.logits(x), x != typical, rescore, weights.shape[1])
    return rescored_contributions(predictor, x, typical)


def rescored_contributions(predictor: Predictor, x: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """`input_pushes` by its definition, for any predictor."""

    def rescore(rows: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        changed = x[rows]
        changed[np.arange(len(rows)), inputs] = typical[inputs]
        return predictor.logits(changed)

    return _occlude(predictor.logits(x), x != typical, rescore, x.shape[1])


def _occlude(
    logits: np.ndarray,
    differs: np.ndarray,
    rescore: Callable[[np.ndarray, np.ndarray], np.ndarray],
    width: int,
) -> np.ndarray:
    result = np.zeros((*differs.shape, logits.shape[1]))
    cells, step = np.argwhere(differs), 1 + CELLS // width
    for start in range(0, len(cells), step):
        rows, inputs = cells[start : start + step].T
        result[rows, inputs] = logits[rows] - rescore(rows, inputs)
    return result
