"""Which taxa moved a score, by one method for every predictor: occlusion.

A taxon's push on a sample is the score, minus the score with that taxon's input at its median in
training. Some predictors have a short cut to the same numbers.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from phenotax.data.privacy import median
from phenotax.data.table import Matrix, dense
from phenotax.model.fusion import Fusion
from phenotax.model.mix import Mix, widen
from phenotax.model.predictors.additive import Linear, Piecewise, Predictor
from phenotax.model.predictors.network import Network, activate
from phenotax.model.predictors.trees import Trees

# Numbers held at once, which bounds memory whatever the size of the table.
CELLS = 2_000_000
MEDIAN_OF = 201
Typical = tuple[tuple[np.ndarray, ...], ...]


def typical_inputs(mix: Mix, shares: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each member's median input, over training samples taken at even steps."""
    sample = shares[:: 1 + len(shares) // MEDIAN_OF]
    return tuple(median(member.transform.apply(sample)) for member in mix.members)


def pushes(mix: Mix, typical: tuple[np.ndarray, ...], shares: Matrix) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of rows with their (samples, features, outputs) pushes, which sum to zero over classes."""
    (n, width), outputs = shares.shape, len(mix.offset)
    step = 1 + CELLS // (width * outputs)
    for start in range(0, n, step):
        rows = slice(start, start + step)
        block = dense(shares[rows])
        # Two classes mirror each other, so one column of log-odds is worked out for both.
        total = np.zeros((len(block), width, 1 if outputs == 2 else outputs), np.float32)
        for member, usual in zip(mix.members, typical, strict=True):
            part = input_pushes(member.predictor, member.transform.apply(block), usual)
            part = np.diff(part) if part.shape[-1] == 2 else part
            member.transform.credit(total, member.weight * part, block)
        yield rows, total - total.mean(axis=-1, keepdims=True) if outputs > 2 else widen(total, outputs)


def typical_of_each(mix: Mix | Fusion, shares: np.ndarray) -> Typical:
    """`typical_inputs` for each part of a fusion, from the samples that it can score, or for the one mix."""
    if isinstance(mix, Mix):
        return (typical_inputs(mix, shares),)
    present = mix.present(shares)
    rows = [*present.T, present.all(axis=1)]
    return tuple(
        typical_inputs(part, shares[has, span]) for (part, span), has in zip(mix.parts(), rows, strict=False)
    )


def all_pushes(mix: Mix | Fusion, typical: Typical, shares: Matrix) -> Iterator[tuple[slice, np.ndarray]]:
    """`pushes` of a mix or a fusion, in which each table's pushes are weighted as its scores are."""
    if isinstance(mix, Mix):
        yield from pushes(mix, typical[0], shares)
        return
    (n, width), outputs = shares.shape, len(mix.weighing.neutral)
    step = 1 + CELLS // (width * outputs)
    for start in range(0, n, step):
        block = dense(shares[start : start + step])
        total = np.zeros((len(block), width, outputs), np.float32)
        weights = mix.weighing.of_parts(mix.present(block))
        for (part, span), usual, weight in zip(mix.parts(), typical, weights.T, strict=True):
            rows = np.flatnonzero(weight)
            for some, push in pushes(part, usual, block[rows, span]):
                total[rows[some], span] += weight[rows[some], None, None] * push
        yield slice(start, start + step), total


def input_pushes(predictor: Predictor, x: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """(samples, inputs, outputs): each score, minus the score with one input made typical."""
    if isinstance(predictor, Linear):
        return (x - typical)[:, :, None] * predictor.weights
    if isinstance(predictor, Piecewise | Trees):
        return predictor.pushes(x, typical)
    if isinstance(predictor, Network) and predictor.weights[0].ndim == 2:
        # One changed input adds a row of weights to the first layer, which saves the widest product.
        weights, first = predictor.weights[0], x @ predictor.weights[0] + predictor.biases[0]
        rest = replace(predictor, weights=predictor.weights[1:], biases=predictor.biases[1:])

        def rescore(rows: np.ndarray, inputs: np.ndarray) -> np.ndarray:
            moved = first[rows] + (typical[inputs] - x[rows, inputs])[:, None] * weights[inputs]
            return rest.scores(activate(np, moved, predictor.activation))

        return _occlude(predictor.scores(x), x != typical, rescore, weights.shape[1])
    return rescored_pushes(predictor, x, typical)


def rescored_pushes(predictor: Predictor, x: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """`input_pushes` by its definition, for any predictor."""

    def rescore(rows: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        changed = x[rows]
        changed[np.arange(len(rows)), inputs] = typical[inputs]
        return predictor.scores(changed)

    return _occlude(predictor.scores(x), x != typical, rescore, x.shape[1])


def _occlude(
    scores: np.ndarray,
    differs: np.ndarray,
    rescore: Callable[[np.ndarray, np.ndarray], np.ndarray],
    width: int,
) -> np.ndarray:
    result = np.zeros((*differs.shape, scores.shape[1]))
    cells, step = np.argwhere(differs), 1 + CELLS // width
    for start in range(0, len(cells), step):
        rows, inputs = cells[start : start + step].T
        result[rows, inputs] = scores[rows] - rescore(rows, inputs)
    return result
