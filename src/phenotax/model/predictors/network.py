"""Dense and convolutional networks. The forward pass takes NumPy or `jax.numpy` as `xp`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Activation = Literal["relu", "elu"]
# A convolution's stride of 2 and the pooling after it each halve the length.
SHRINK = 4
# Samples scored at once, which bounds the memory that a convolution takes.
CHUNK = 256


def activate(xp: Any, z: Any, name: Activation) -> Any:
    """Each of these keeps zero at zero, so a unit with no weights has no effect."""
    if name == "relu":
        return xp.where(z <= 0, 0, z)
    return xp.where(z > 0, z, xp.exp(xp.where(z > 0, 0, z)) - 1)


def convolve(xp: Any, h: Any, weights: Any, bias: Any) -> tuple[Any, Any]:
    """A convolution of width 3, stride 2 and padding 1: its even and its odd positions, ready to pool.

    `h` is (channels, 4, ...) as `_in_runs` lays it out, and `weights` is (3, channels, new channels). Each run
    of four values gives one odd position and, with the value before it, one even position.
    """
    runs, before = h.reshape(len(h) * SHRINK, -1), _previous(xp, h[:, -1]).reshape(len(h), -1)
    left, middle, right = weights
    unused = xp.zeros_like(left)
    even, odd = (
        xp.stack(kernel, axis=1).reshape(len(runs), -1).T @ runs + bias[:, None]
        for kernel in ([middle, right, unused, unused], [unused, left, middle, right])
    )
    return even + left.T @ before, odd


def _in_runs(x: Any, layers: int) -> Any:
    """(samples, inputs) as (1, 4, ..., 4, samples, length), with an axis of 4 for each layer.

    The first axis of 4 is a value's place in its run of four, the next is that run's place among four runs,
    and so on. Each layer can then read the last one's output as it lies, which makes so small a convolution quick.
    """
    return x.reshape(len(x), x.shape[1] // SHRINK**layers, *[SHRINK] * layers).T.swapaxes(-1, -2)[None]


def _previous(xp: Any, h: Any) -> Any:
    """The value before each one in the layout of `_in_runs`, and zero before the first."""
    if h.ndim == 3:
        return xp.pad(h[:, :, :-1], ((0, 0), (0, 0), (1, 0)))
    return xp.concatenate([_previous(xp, h[:, -1])[:, None], h[:, :-1]], axis=1)


def forward(
    xp: Any, h: Any, layers: Sequence[tuple[Any, Any]], activation: Activation, drop: Callable[..., Any]
) -> Any:
    """Pass (samples, inputs) through hidden layers, all dense or all convolutional.

    `drop` is given each layer's values and its number, and for a convolution also which half they are.
    """
    if not layers or layers[0][0].ndim == 2:
        for layer, (weights, bias) in enumerate(layers):
            h = drop(activate(xp, h @ weights + bias, activation), layer)
        return h
    h = _in_runs(h, len(layers))
    for layer, (weights, bias) in enumerate(layers):
        halves = enumerate(convolve(xp, h, weights, bias))
        even, odd = (drop(activate(xp, z, activation), layer, half) for half, z in halves)
        h = xp.where(even >= odd, even, odd).reshape(len(bias), *h.shape[2:])
    channels, n, length = h.shape
    return h.swapaxes(0, 1).reshape(n, channels * length)


@dataclass(frozen=True, eq=False)
class Network:
    """Hidden layers, then a linear one.

    Attributes:
        weights: (inputs, units) for a dense layer; (3, channels, new channels) for a convolution.
        biases: One array for each layer.
        activation: Of the hidden layers.
    """

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    activation: Activation

    def hidden(self, x: np.ndarray) -> np.ndarray:
        """(samples, inputs) float32 to the last hidden layer's (samples, units)."""
        *layers, (last, _) = zip(self.weights, self.biases, strict=True)
        if self.weights[0].ndim == 3:
            length = len(last) // len(layers[-1][1]) * SHRINK ** len(layers)
            x = np.pad(x, ((0, 0), (0, length - x.shape[1])))
        chunks = np.split(x, range(CHUNK, len(x), CHUNK))
        return np.vstack([forward(np, chunk, layers, self.activation, lambda h, *_: h) for chunk in chunks])

    def logits(self, x: np.ndarray) -> np.ndarray:
        return self.hidden(x) @ self.weights[-1] + self.biases[-1]
