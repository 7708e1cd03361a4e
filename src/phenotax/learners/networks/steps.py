"""The one training loop of every network, compiled by JAX once for each padded shape."""

import os
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from phenotax.learners.networks.recipe import Parameters
from phenotax.model.predictors.network import Activation, forward

# Multiplications in one step from which a GPU should repay the cost of launching its kernels.
GPU_WORK = 10_000_000
# XLA leaves half of an AVX-512 register idle unless asked. Other processors are unaffected.
XLA_OPTIONS: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}
_COMPILING = threading.Lock()


class Rates(NamedTuple):
    """What may differ between fits without another compilation.

    Attributes:
        penalty: Weight decay added to the gradient.
        dropout: For the inputs, the first hidden layer and later ones. None spares drawing any bits.
        stacked: How many of the stacked layers are real.
    """

    learning: Any
    penalty: Any
    dropout: tuple[Any, ...]
    stacked: Any


def loss_and_hit(xp: Any, logits: Any, targets: Any) -> Any:
    """(2, samples): each one's loss, and whether its class has the top score."""
    if targets.shape[1] == 1:
        loss = (logits - targets)[:, 0] ** 2
        return xp.stack([loss, 0 * loss])
    top = logits.max(axis=1, keepdims=True)
    shifted = logits - (top if xp is np else jax.lax.stop_gradient(top))
    loss = xp.log(xp.exp(shifted).sum(axis=1)) - (targets * shifted).sum(axis=1)
    return xp.stack([loss, shifted.argmax(axis=1) == targets.argmax(axis=1)])


def _adam(rates: Rates) -> optax.GradientTransformation:
    return optax.chain(optax.add_decayed_weights(rates.penalty), optax.adam(rates.learning))


def _scramble(bits: jax.Array) -> jax.Array:
    """MurmurHash3's finaliser. JAX's own random bits would take longer than the rest of a step."""
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    return bits ^ (bits >> 16)


def drop(h: jax.Array, rate: Any, seed: jax.Array) -> jax.Array:
    """Zero a share of the values, and scale the others to keep the mean."""
    bits = _scramble(jnp.arange(h.size, dtype=jnp.uint32).reshape(h.shape) + _scramble(seed))
    return jnp.where(
        (bits >> 8).astype(jnp.int32) >= (rate * 2**24).astype(jnp.int32), h * (1 / (1 - rate)), 0
    )


def _scores(parameters: Parameters, x: jax.Array, activation: Activation, rates: Rates, seed: Any) -> Any:
    def drop_at(place: int, h: jax.Array, offset: Any = 0) -> jax.Array:
        rate = rates.dropout[min(place, 2)]
        return h if rate is None else drop(h, rate, seed + jnp.uint32(place + offset))

    def drop_in_front(h: jax.Array, layer: int, half: int = 0) -> jax.Array:
        return drop_at(1 + layer, h, half * len(parameters.front))

    def deeper(h: jax.Array, layer: Any) -> tuple[jax.Array, None]:
        i, weights, bias = layer
        after = forward(jnp, h, [(weights, bias)], activation, lambda h, _: drop_at(2, h, i))
        return jnp.where(i < rates.stacked, after, h), None

    h = forward(jnp, drop_at(0, x), parameters.front, activation, drop_in_front)
    if parameters.stack:
        h, _ = jax.lax.scan(deeper, h, (jnp.arange(len(parameters.stack[0])), *parameters.stack))
    return h @ parameters.last[0] + parameters.last[1]


def _loop(
    activation: Activation, state: Any, data: Any, rates: Rates, batches: Any, steps: Any, seed: Any
) -> Any:
    """Take a step for each of the first `steps` batches, and record its summed loss and right answers."""

    def step(i: jax.Array, carry: Any) -> Any:
        (parameters, moments), record = carry
        x, targets, weights = (values.at[batches[i]].get(mode="promise_in_bounds") for values in data)

        def loss(parameters: Parameters) -> tuple[jax.Array, jax.Array]:
            logits = _scores(parameters, x, activation, rates, _scramble(seed + jnp.uint32(i)))
            sums = (loss_and_hit(jnp, logits, targets) * weights).sum(axis=1)
            return sums[0] / len(weights), sums

        gradient, sums = jax.grad(loss, has_aux=True)(parameters)
        # Waiting for the last gradient to be computed lets XLA update the weights in place, with no copy.
        after = rates._replace(learning=rates.learning + 0 * gradient.front[0][1][0])
        updates, moments = _adam(after).update(gradient, moments, parameters)
        return (optax.apply_updates(parameters, updates), moments), record.at[i].set(sums)

    # This is a scan whose length is an argument, so that spare batches cost nothing.
    return jax.lax.fori_loop(0, steps, step, (state, jnp.zeros((len(batches), 2), jnp.float32)))


class Trainer:
    """Weights and Adam's moments on a device, and the compiled loop that advances them.

    Args:
        data: Inputs, targets and weights, with one row a sample.
        capacity: The most batches in one call of `advance`, and the samples in each.
    """

    def __init__(
        self,
        activation: Activation,
        parameters: Parameters,
        data: Any,
        rates: Rates,
        capacity: tuple[int, int],
    ) -> None:
        # JAX would otherwise take most of a GPU's memory when it starts.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        work = capacity[1] * sum(a.size for a in jax.tree.leaves(parameters))
        device = jax.devices(None if work >= GPU_WORK else "cpu")[0]
        rates = jax.tree.map(np.float32, rates)
        leaves, tree = jax.tree.flatten((parameters, data, rates))
        with _COMPILING:  # Threads wait for one compilation, and then share it.
            self.run, moments = _compile(activation, device, tree, tuple(a.shape for a in leaves), capacity)
        self.state = parameters, jax.tree.map(lambda a: np.zeros(a.shape, a.dtype), moments)
        self.data, self.rates = jax.device_put((data, rates), device)
        self.capacity = capacity

    def advance(self, batches: np.ndarray, seed: int) -> np.ndarray:
        """Step through (steps, batch) sample positions, seeding dropout with `seed`, `seed + 1`..."""
        padded = np.zeros(self.capacity, np.int32)
        padded[: len(batches)] = batches
        counts = np.int32(len(batches)), np.uint32(seed % 2**32)
        self.state, record = self.run(self.state, self.data, self.rates, padded, *counts)
        return np.asarray(record)[: len(batches)]


@cache
def _compile(
    activation: Activation, device: Any, tree: Any, shapes: tuple[Any, ...], capacity: tuple[int, int]
) -> tuple[Callable[..., Any], Any]:
    """The loop for arguments of these shapes, and the shapes of Adam's moments."""
    array = partial(jax.ShapeDtypeStruct, sharding=jax.device_put(np.float32(0), device).sharding)
    parameters, data, rates = tree.unflatten(array(shape, np.float32) for shape in shapes)
    moments = jax.eval_shape(lambda rates, parameters: _adam(rates).init(parameters), rates, parameters)
    counts = array(capacity, np.int32), array((), np.int32), array((), np.uint32)
    loop = jax.jit(partial(_loop, activation), donate_argnums=0).lower(
        (parameters, moments), data, rates, *counts
    )
    return loop.compile(XLA_OPTIONS), moments
