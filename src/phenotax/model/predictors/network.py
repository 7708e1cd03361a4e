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

    `h` is (channels, length, samples) and `weights` is (3, channels, new channels). With samples last,
    every slice is contiguous, which is what makes so small a convolution quick.
    """
    channels, length, n = h.shape
    a, b, c, d = xp.unstack(h.reshape(channels, length // SHRINK, SHRINK, n), axis=2)
    before = xp.pad(d[:, :-1], ((0, 0), (1, 0), (0, 0)))
    kernel = weights.reshape(3 * channels, -1).T
    even, odd = (
        (kernel @ xp.concatenate(taps).reshape(3 * channels, -1) + bias[:, None]).reshape(len(bias), -1, n)
        for taps in ([before, a, b], [b, c, d])
    )
    return even, odd


def forward(
    xp: Any, h: Any, layers: Sequence[tuple[Any, Any]], activation: Activation, drop: Callable[[Any], Any]
) -> Any:
    """Pass (samples, inputs) through hidden layers, all dense or all convolutional, and `drop` on each."""
    if not layers or layers[0][0].ndim == 2:
        for weights, bias in layers:
            h = drop(activate(xp, h @ weights + bias, activation))
        return h
    h = h.T[None]
    for weights, bias in layers:
        even, odd = drop(xp.stack([activate(xp, z, activation) for z in convolve(xp, h, weights, bias)]))
        h = xp.where(even >= odd, even, odd)
    return h.reshape(-1, h.shape[-1]).T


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
        return np.vstack([forward(np, chunk, layers, self.activation, lambda h: h) for chunk in chunks])

    def scores(self, x: np.ndarray) -> np.ndarray:
        return self.hidden(x) @ self.weights[-1] + self.biases[-1]
