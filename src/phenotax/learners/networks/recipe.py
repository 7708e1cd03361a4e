"""A network's recipe, and its weights as padded arrays whose shapes many fits share.

Padding needs no mask. A dense unit whose weights in and out are all zero gives zero and gets no
gradient, so it stays that way.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from phenotax.model.predictors.network import SHRINK, Activation, Network

# Deeper networks than this stack their layers, so that compiling takes no longer for more of them.
SHALLOW = 12
# PyTorch's first weights shrink a signal by √3 in each layer, which more layers than this can't bear.
FADING = 3
# The floats in a processor's widest register. Products of whole registers are quicker than smaller ones.
LANES = 16


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A network and how to train it.

    Attributes:
        units: The width of each hidden layer, or its channels if `convolutional`.
        dropout: The shares dropped from the inputs, the first hidden layer and each later one.
        weight_decay: Added to the gradient as in PyTorch's Adam.
        room: Layers and units to pad a deep network to, so that a search's trials share a compilation.
    """

    units: tuple[int, ...]
    activation: Activation = "relu"
    convolutional: bool = False
    dropout: tuple[float, float, float] = (0.0, 0.0, 0.0)
    learning_rate: float = 0.001
    weight_decay: float = 0.0
    batch_size: int = 32
    epochs: int = 100
    room: tuple[int, int] = (0, 0)


class Parameters(NamedTuple):
    """Pairs of weights and biases: the first hidden layers, any others in one stack, and the output."""

    front: list[tuple[Any, Any]]
    stack: tuple[Any, Any] | None
    last: tuple[Any, Any]


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def bucket(size: int, steps: int) -> int:
    """Round up to one of `steps` sizes in each doubling."""
    return round_up(size, max(1, (1 << (size - 1).bit_length()) // (2 * steps)))


def padded_shape(n: int, width: int, recipe: Recipe) -> tuple[int, int]:
    """The rows and columns to pad inputs to. They depend on this fit alone, and so does its result."""
    multiple = max(4 * LANES, SHRINK ** len(recipe.units) if recipe.convolutional else 1)
    columns = round_up(bucket(width, 1 if any(recipe.room) else 4), multiple)
    # Spare rows are never visited, so they cost only memory, and a small table can have plenty.
    return max(bucket(n, 1 if n * columns < 2**24 else 4), 2**19 // columns), columns


def initialise(width: int, columns: int, outputs: int, recipe: Recipe, rng: np.random.Generator) -> Network:
    """Random weights within ±1/√inputs, as in the papers' PyTorch, but orthogonal inside a deep network."""
    sizes = recipe.units
    shapes: list[tuple[int, ...]] = list(pairwise((width, *sizes, outputs)))
    if recipe.convolutional:
        flat = columns // SHRINK ** len(sizes) * sizes[-1]
        shapes = [*((3, *pair) for pair in pairwise((1, *sizes))), (flat, outputs)]

    weights = [(2 * rng.random(s, np.float32) - 1) / np.float32(np.sqrt(np.prod(s[:-1]))) for s in shapes]
    if len(sizes) > FADING and not recipe.convolutional:
        weights[1:-1] = map(_orthogonal, weights[1:-1])
    return Network(tuple(weights), tuple(np.zeros(s[-1], np.float32) for s in shapes), recipe.activation)


def _orthogonal(weights: np.ndarray) -> np.ndarray:
    return np.linalg.qr(weights)[0] if len(weights) >= weights.shape[1] else np.linalg.qr(weights.T)[0].T


def pad(values: np.ndarray, *shape: int) -> np.ndarray:
    """A float32 copy with zeros after each axis's values."""
    padded = np.zeros(shape, np.float32)
    padded[tuple(map(slice, values.shape))] = values
    return padded


def pack(network: Network, columns: int, recipe: Recipe) -> Parameters:
    """Pad a network's weights for training."""
    *hidden, last = zip(network.weights, network.biases, strict=True)
    if recipe.convolutional:
        return Parameters(hidden, None, last)
    depth, units = max(len(hidden), recipe.room[0]), [round_up(units, LANES) for units in recipe.units]
    if depth > SHALLOW:
        units = [max(*units, round_up(recipe.room[1], LANES))] * len(hidden)
    shapes = pairwise((columns, *units, len(last[1])))
    *hidden, last = ((pad(w, *to), pad(b, to[1])) for (w, b), to in zip([*hidden, last], shapes, strict=True))
    if depth <= SHALLOW:
        return Parameters(hidden, None, last)
    weights = np.zeros((depth - 1, units[0], units[0]), np.float32)
    biases = np.zeros((depth - 1, units[0]), np.float32)
    for i, layer in enumerate(hidden[1:]):
        weights[i], biases[i] = layer
    return Parameters(hidden[:1], (weights, biases), last)


def unpack(parameters: Parameters, like: Network) -> Network:
    """Copy trained weights, without their padding, into a network of the same shapes as another."""
    stacked = list(zip(*map(np.asarray, parameters.stack), strict=True)) if parameters.stack else []
    layers = [*[*parameters.front, *stacked][: len(like.weights) - 1], parameters.last]
    weights, biases = (
        tuple(np.asarray(a)[tuple(map(slice, b.shape))].copy() for a, b in zip(padded, real, strict=True))
        for padded, real in zip(zip(*layers, strict=True), (like.weights, like.biases), strict=True)
    )
    return Network(weights, biases, like.activation)
